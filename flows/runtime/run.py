"""What every flow does around its own work: take the warehouse, keep the record, publish, and say how it went."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from prefect import flow
from prefect.logging import get_run_logger
from prefect.runtime import deployment, flow_run
from prefect.states import State

from flows.monitoring.artifacts import create_artifacts
from flows.monitoring.events import announce_failure, announce_findings, close_killed, close_tasks
from flows.monitoring.names import run_name
from flows.monitoring.progress import Progress
from flows.runtime.failures import RunFailed, cause_of, is_foreseen
from flows.runtime.notices import Cause, Request, periods_named_by, prune_notices, set_notice
from flows.runtime.tasks import step
from flows.runtime.workers import Workers
from warehouse.areas.sync import sync_areas
from warehouse.config.project import Project, load_project
from warehouse.errors import Refusal
from warehouse.exports.screening import screen_forecasts
from warehouse.home import Home
from warehouse.ingest.definition import refuse_mixing
from warehouse.ingest.files import forget_unused
from warehouse.ports.sync import sync_ports
from warehouse.report.page import write_report
from warehouse.services.folders import clear_abandoned
from warehouse.store import lock, runs
from warehouse.store.database import Database, insert, select, transaction
from warehouse.store.opening import opened
from warehouse.store.projects import follow_project
from warehouse.store.publish import CATCH_SOURCES, publish
from warehouse.store.reading import published
from warehouse.store.states import prune_states

if TYPE_CHECKING:
    from validation.verdicts import Verdict

_CURRENT: ContextVar["Run"] = ContextVar("run")


def current_run() -> "Run":
    """For tasks in the flow's own process, which alone writes the warehouse."""
    return _CURRENT.get()


def command_flow(command: str) -> Any:
    """The Prefect flow behind a command."""
    hooks: dict[str, Any] = {"on_failure": [announce_failure], "on_crashed": [announce_failure, close_tasks]}
    name = partial(run_name, command)
    return flow(name=command, flow_run_name=name, persist_result=False, on_cancellation=[close_tasks], **hooks)


class Run:
    def __init__(self, project: Project, home: Home, db: Database, progress: Progress) -> None:
        self.id = _run_id()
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
        self.fisheries.append(fishery)
        try:
            yield
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException):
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


@contextmanager
def running(command: str, config: str, home_folder: str, request: Request | None = None) -> Iterator[Run]:
    if deployment.get_id() and not Path(home_folder).is_absolute():
        raise Refusal(f"home: {home_folder!r} would be deleted with the worker's own folder; give an absolute path")
    home = Home(Path(home_folder))
    try:
        project = load_project(Path(config))
    except (Refusal, OSError) as error:
        if home.published.exists():
            _publish_refusal(command, Path(config), home, request, str(error))
        raise
    with Progress() as progress, lock.holding(home, command, progress.say), opened(home) as db:
        refuse_mixing(db, project)
        run = Run(project, home, db, progress)
        _CURRENT.set(run)
        _start(db, command, project.simulated)
        if request:
            run.due = request.due(
                db, {name: fishery.period for name, fishery in project.fishery.items()}, project.model
            )
        for name in run.due:  # it stands if the process is killed
            set_notice(db, name, run.id, "interrupted")
        try:
            for name in follow_project(db, Path(config), project.fishery):
                progress.warn(f"{name} is in no project file, so it is no longer served; its archive stays")
            prune_notices(db)
            _apply_areas(run)
            with run.workers:
                yield run
        except duckdb.FatalException:
            raise  # nothing more can be written, so the next run marks this one as interrupted
        except Exception as error:
            run.fail(error)
        (published_state := _publish(return_state=True)).result()
        _report(wait_for=[published_state])
    if run.failures or run.left_out:
        raise RunFailed(run.failures, run.left_out)


def _run_id() -> str:
    attempt = flow_run.get_run_count()  # a retry from the UI keeps the flow run's id
    return f"{flow_run.get_id()}.{attempt}" if attempt > 1 else str(flow_run.get_id())


def _start(db: Database, command: str, is_simulated: bool) -> None:
    killed = runs.start_run(db, _run_id(), command, is_simulated)
    close_killed({run_id.partition(".")[0] for run_id in killed} - {flow_run.get_id()})


def _publish_refusal(command: str, config: Path, home: Home, request: Request | None, message: str) -> None:
    """With no project to read, the warehouse says which fisheries there are."""
    with Progress() as progress, lock.holding(home, command, progress.say), opened(home) as db:
        _start(db, command, select(db, "fisheries")["is_simulated"].any())
        for name in request.due(db, periods_named_by(db, config)) if request else ():
            set_notice(db, name, _run_id(), "project file", message)
        runs.finish_run(db, _run_id(), "failed", message)
        with published(home) as snapshot:  # whoever may read these now may go on
            sources = [name for (name,) in snapshot.execute(CATCH_SOURCES).fetchall()]
        publish(db, home, sources)
        with published(home) as snapshot:
            write_report(snapshot, home.report)


def _apply_areas(run: Run) -> None:
    """A closure must reach all that is served, even of fisheries that this run skips or another project names."""
    project = run.project
    for name in select(run.db, "fisheries")["fishery"]:
        if name in project.fishery or any(area.applies_to(name) for area in project.area.values()):
            try:
                with transaction(run.db):
                    sync_areas(run.db, project, name)
            except Refusal as refusal:
                run.fail(refusal, f"{name}: ")


@step("publish", "publish")
def _publish() -> None:
    run = current_run()
    run.progress.show("publishing")
    clear_abandoned(run.project, run.home, run.today)
    try:
        with transaction(run.db):
            sync_ports(run.db, run.project.port)
    except Refusal as refusal:
        run.fail(refusal)
    public = [f"catch.{key}" for key, each in run.project.catch.items() if each.format != "table"]
    status = "failed" if run.failures else "partial" if run.left_out else "succeeded"
    with transaction(run.db):
        _store_verdicts(run)
        screen_forecasts(run.db, run.project, public)
        prune_states(run.db)
        forget_unused(run.db)
        runs.finish_run(run.db, run.id, status, "\n".join([*run.failures, *run.left_out]) or None)
    try:
        publish(run.db, run.home, public)
    except (OSError, duckdb.Error) as error:
        runs.finish_run(run.db, run.id, "failed", f"could not publish: {cause_of(error)}")
        raise


@step("report", "report")
def _report() -> None:
    run = current_run()
    run.progress.show("writing the report")
    home, is_simulated = run.home, run.project.simulated
    with published(home) as snapshot:
        announce_findings(snapshot, run.id, run.fisheries)
        write_report(snapshot, home.report)
        if run.verdicts:  # otherwise nothing has changed, and Great Expectations stays unloaded
            from flows.monitoring.docs import write_data_docs

            write_data_docs(snapshot, home, run.verdicts, is_simulated)
        create_artifacts(snapshot, run.id, run.fisheries, is_simulated)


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
