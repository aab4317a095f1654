"""Where models are trained: in processes on this machine's cores, or on a Dask cluster. Both start on demand."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any

from prefect.task_runners import ProcessPoolTaskRunner, TaskRunner, ThreadPoolTaskRunner
from prefect.utilities.annotations import quote

from flows.runtime.tasks import train_and_forecast
from models.work import Done, Work
from warehouse.config.compute import Compute
from warehouse.errors import Refusal

BYTES_A_WORKER = 2 * 10**9

Wait = Callable[[], Done]


def local_workers() -> int:
    """As many as this process may use of the cores, and as its memory allows beside the flow itself."""
    from dask.system import cpu_count
    from distributed.system import memory_limit

    return max(min(cpu_count(), memory_limit() // BYTES_A_WORKER - 1), 1)


class Workers:
    def __init__(self, compute: Compute, stack: ExitStack) -> None:
        self._compute, self._stack, self._runners = compute, stack, dict[bool, TaskRunner]()

    @cached_property
    def count(self) -> int:
        return self._cluster.size if self._compute.dask_scheduler else self._compute.workers or local_workers()

    def start(self, title: str, work: Work) -> Wait:
        if self._compute.dask_scheduler:
            return self._cluster.start(title, work)
        # Networks take turns in a process of their own, which alone loads Keras and holds the GPU.
        is_apart = work.model.is_network and self.count > 1
        if is_apart not in self._runners:
            self._runners[is_apart] = self._stack.enter_context(_runner(self.count, is_apart))
        with _ctrl_c_held_back():
            future = self._runners[is_apart].submit(train_and_forecast, {"title": title, "work": quote(work)})
        return partial(self._result, future, self._runners[is_apart])

    def _result(self, future: Any, runner: TaskRunner) -> Done:
        try:
            return future.result()
        except BrokenExecutor:
            self._runners = {key: each for key, each in self._runners.items() if each is not runner}
            raise Refusal("a training process was killed; if memory ran out, lower compute.workers") from None

    @cached_property
    def _cluster(self) -> Any:
        from flows.runtime.cluster import joined

        return self._stack.enter_context(joined(str(self._compute.dask_scheduler)))


@contextmanager
def _runner(count: int, is_apart: bool) -> Iterator[TaskRunner]:
    runner: TaskRunner = ThreadPoolTaskRunner(1)
    if count > 1:
        runner = ProcessPoolTaskRunner(1 if is_apart else count, initializer=_prepare_worker)
    with runner:
        try:
            yield runner
        except BaseException:
            for worker in multiprocessing.active_children():  # or the runner would wait for their fits
                worker.kill()
            raise


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A terminal sends it to every process. Workers started in here never get it, and the flow stops them."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare_worker() -> None:
    from threadpoolctl import threadpool_limits

    def end_with_the_flow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    # One core each, also for the libraries that are loaded later.
    os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    threadpool_limits(1)
    threading.Thread(target=end_with_the_flow, daemon=True).start()
