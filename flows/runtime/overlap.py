"""Runs a task for each fishery, so that the next is read while the last one trains."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from contextvars import Context, copy_context

from prefect.transactions import CommitMode, transaction

from flows.runtime.run import Run
from flows.runtime.tasks import step

FITS_A_FISHERY = 3  # the long ones, which keep a core busy

Job = Generator[None]


@step("fishery", "{name}")
def _fishery(name: str, work: Callable[[str], Job]) -> Job:
    # Prefect would show all its tasks as rolled back when one fails, though the warehouse keeps their work.
    with transaction(commit_mode=CommitMode.EAGER) as around_its_tasks:
        around_its_tasks.commit()
        yield from work(name)


def for_each_fishery(run: Run, names: Sequence[str], work: Callable[[str], Job]) -> None:
    """`work` yields once its last fit is submitted. All of it runs in this thread, which is the warehouse's writer."""

    def kept_apart(name: str) -> Job:
        with run.apart(name):
            yield from _fishery(name, work)

    run.selected = list(names)
    # Prefect keeps the task under way in the context, so each fishery needs its own.
    started = deque[tuple[Context, Job]]()

    def finish_oldest() -> None:
        context, job = started.popleft()
        context.run(next, job, None)

    try:
        for name in names:
            context, job = copy_context(), kept_apart(name)
            if context.run(next, job, "ended") is None:
                started.append((context, job))
            if len(started) > max(run.workers.count // FITS_A_FISHERY, 1):
                finish_oldest()
        while started:
            finish_oldest()
    finally:
        for context, job in started:  # Prefect would show a task that is merely closed as completed
            with suppress(KeyboardInterrupt):
                context.run(job.throw, KeyboardInterrupt())
