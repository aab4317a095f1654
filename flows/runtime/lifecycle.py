"""What every flow does around its own work: take the warehouse, log the run, publish, and say how it went."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
from prefect import flow
from prefect.runtime import deployment, flow_run

from flows.monitoring.events import announce_failure, close_killed, close_tasks
from flows.monitoring.names import run_name
from flows.monitoring.progress import Progress
from flows.runtime.failures import RunFailed
from flows.runtime.notices import Request, periods_named_by, prune_notices, set_notice
from flows.runtime.publishing import publish_run, report_run
from flows.runtime.run import CURRENT_RUN, Run, current_id
from warehouse.areas.sync import sync_areas
from warehouse.config.project import load_project
from warehouse.errors import Refusal
from warehouse.home import Home
from warehouse.ingest.definition import refuse_mixing
from warehouse.report.page import write_report
from warehouse.store import lock, runs
from warehouse.store.database import Database, select, transaction
from warehouse.store.opening import opened
from warehouse.store.projects import follow_project
from warehouse.store.publish import CATCH_SOURCES, publish
from warehouse.store.reading import published


def command_flow(command: str) -> Any:
    """The Prefect flow behind a command."""
    hooks: dict[str, Any] = {"on_failure": [announce_failure], "on_crashed": [announce_failure, close_tasks]}
    name = partial(run_name, command)
    return flow(name=command, flow_run_name=name, persist_result=False, on_cancellation=[close_tasks], **hooks)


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
        CURRENT_RUN.set(run)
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
        (published_state := publish_run(return_state=True)).result()
        report_run(wait_for=[published_state])
    if run.failures or run.left_out:
        raise RunFailed(run.failures, run.left_out)


def _start(db: Database, command: str, is_simulated: bool) -> None:
    killed = runs.start_run(db, current_id(), command, is_simulated)
    close_killed({run_id.partition(".")[0] for run_id in killed} - {flow_run.get_id()})


def _publish_refusal(command: str, config: Path, home: Home, request: Request | None, message: str) -> None:
    """With no project to read, the warehouse says which fisheries there are."""
    with Progress() as progress, lock.holding(home, command, progress.say), opened(home) as db:
        _start(db, command, select(db, "fisheries")["is_simulated"].any())
        for name in request.due(db, periods_named_by(db, config)) if request else ():
            set_notice(db, name, current_id(), "project file", message)
        runs.finish_run(db, current_id(), "failed", message)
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
