"""The run under way: its project, its connection to the warehouse, and what has gone wrong so far."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from prefect.logging import get_run_logger
from prefect.runtime import flow_run
from prefect.states import State

from flows.monitoring.progress import Progress
from flows.runtime.failures import cause_of, is_foreseen
from flows.runtime.notices import Cause, set_notice
from flows.runtime.workers import Workers
from warehouse.config.project import Project
from warehouse.errors import Refusal
from warehouse.home import Home
from warehouse.store.database import Database

if TYPE_CHECKING:
    from validation.verdicts import Verdict

CURRENT_RUN: ContextVar[Run] = ContextVar("run")


def current_run() -> Run:
    """For tasks in the flow's own process, which alone writes the warehouse."""
    return CURRENT_RUN.get()


def current_id() -> str:
    attempt = flow_run.get_run_count()  # a retry from the UI keeps the flow run's id
    return f"{flow_run.get_id()}.{attempt}" if attempt > 1 else str(flow_run.get_id())


class Run:
    def __init__(self, project: Project, home: Home, db: Database, progress: Progress) -> None:
        self.id = current_id()
        self.project, self.home, self.db, self.progress = project, home, db, progress
        self.workers = Workers(project.compute)
        self.today = date.today()
        self.selected: list[str] = []
        self.fisheries: list[str] = []  # those of them that have been begun
        self.downloads: dict[Path, Any] = {}  # by folder
        self.readings: dict[tuple[str, tuple[Path, ...]], Any] = {}  # by ocean source and files
        self.ingested: dict[str, State] = {}  # by fishery, for the graph of tasks
        self.due: list[str] = []  # those that get a notice unless their forecast is made
        self.verdicts: list[tuple[str, Verdict]] = []  # by fishery; stored last, so that a rollback loses none
        self.failures: list[str] = []
        self.left_out: list[str] = []

    def judge(self, fishery: str, verdicts: Sequence[Verdict]) -> None:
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
        self.fisheries.append(fishery)
        try:
            yield
        except duckdb.IOException, duckdb.FatalException, duckdb.TransactionException:
            raise
        except Exception as error:
            self.fail(error, f"{fishery}: ")
            is_late = any(
                own == fishery and each.refuses and each.subject == "freshness" for own, each in self.verdicts
            )
            self.settle(fishery, "late data" if is_late else "error", cause_of(error))
        else:
            left_out = "\n".join(each for each in self.left_out if each.startswith(f"{fishery}: "))
            self.settle(fishery, "partial" if left_out else None, left_out)

    def settle(self, fishery: str, cause: Cause | None, message: str) -> None:
        if fishery in self.due:
            set_notice(self.db, fishery, self.id, cause, message)

    def fail(self, error: Exception, where: str = "") -> None:
        if (failure := where + cause_of(error)) not in self.failures:
            self.failures.append(failure)
        if not is_foreseen(error):
            get_run_logger().error("%s", failure, exc_info=error)
