"""What every flow does around its own work: take the warehouse, keep the record, publish, and say how it went."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run
from warehouse.report.page import write_report

from flows.outcome import RunFailed, cause_of
from flows.progress import Progress
from warehouse.config.project import Project, load_project
from warehouse.errors import Refusal
from warehouse.home import Home
from warehouse.ingest.definition import refuse_mixing
from warehouse.ingest.files import forget_unused
from warehouse.store import lock, runs
from warehouse.store.database import Database, insert
from warehouse.store.opening import opened
from warehouse.store.publish import publish
from warehouse.store.reading import published
from warehouse.store.states import prune_states

if TYPE_CHECKING:
    from validation.verdicts import Verdict


def step(name: str, title: str):  # type: ignore[no-untyped-def]
    """A Prefect task. The warehouse is what remembers finished work, so Prefect's own cache is off."""
    return task(name=name, task_run_name=title, cache_policy=NO_CACHE, persist_result=False)


class Run:
    """Not a dataclass, so that Prefect passes it to tasks as it is, without searching or copying it."""

    def __init__(self, project: Project, home: Home, db: Database, progress: Progress) -> None:
        self.id = str(flow_run.get_id())
        self.project, self.home, self.db, self.progress = project, home, db, progress
        self.today = date.today()
        self.verdicts: list[tuple[str, Verdict]] = []  # by fishery; stored last, so that a rollback loses none
        self.failures: list[str] = []
        self.left_out: list[str] = []

    def judge(self, fishery: str, verdicts: Sequence["Verdict"]) -> None:
        """Records the verdicts, and refuses if any says so."""
        self.verdicts += [(fishery, verdict) for verdict in verdicts]
        for verdict in verdicts:
            if not verdict.success and not verdict.refuses:
                self.progress.warn(f"{fishery}: {verdict.message}")
        if refusals := [str(verdict.message) for verdict in verdicts if verdict.refuses]:
            raise Refusal("; ".join(refusals))

    @contextmanager
    def apart(self, fishery: str) -> Iterator[None]:
        """One fishery's failure does not stop the others. That of the disk or the warehouse stops all."""
        try:
            yield
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException):
            raise
        except Exception as error:
            self.failures.append(f"{fishery}: {cause_of(error)}")


@contextmanager
def running(command: str, config: str, home_folder: str) -> Iterator[Run]:
    project, home = load_project(Path(config)), Home(Path(home_folder))
    with Progress() as progress, lock.holding(home, command, progress.say), opened(home) as db:
        refuse_mixing(db, project)
        run = Run(project, home, db, progress)
        runs.start_run(db, run.id, command, project.simulated)
        try:
            yield run
        except duckdb.FatalException:
            raise  # nothing more can be written, so the next run marks this one as interrupted
        except Exception as error:
            run.failures.append(cause_of(error))
        _publish(run)
    if run.failures or run.left_out:
        raise RunFailed(run.failures, run.left_out)


@step("publish", "publish")
def _publish(run: Run) -> None:
    run.progress.show("publishing")
    _store_verdicts(run)
    prune_states(run.db)
    forget_unused(run.db)
    status = "failed" if run.failures else "partial" if run.left_out else "succeeded"
    runs.finish_run(run.db, run.id, status, "\n".join([*run.failures, *run.left_out]) or None)
    try:
        publish(run.db, run.home)
    except (OSError, duckdb.Error) as error:
        runs.finish_run(run.db, run.id, "failed", f"could not publish: {cause_of(error)}")
        raise
    with published(run.home) as snapshot:
        write_report(snapshot, run.home.report)


def _store_verdicts(run: Run) -> None:
    checks, values = [], []
    for fishery, verdict in run.verdicts:
        key = {"fishery": fishery, "subject": verdict.subject, "expectation": verdict.expectation}
        checks.append(
            key | {name: getattr(verdict, name) for name in ("severity", "success", "failed_rows", "message")}
        )
        values += [key | {"content": str(example)} for example in verdict.examples]
    insert(run.db, "checks", checks, run_id=run.id)
    insert(run.db, "private.failed_values", values, run_id=run.id)
