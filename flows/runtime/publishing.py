"""The last tasks of every flow: publish the snapshot, then write the report and the artifacts from it."""

import duckdb

from flows.monitoring.artifacts import create_artifacts
from flows.monitoring.events import announce_findings
from flows.runtime.failures import cause_of
from flows.runtime.run import Run, current_run
from flows.runtime.tasks import step
from warehouse.errors import Refusal
from warehouse.exports.withholding import screen_forecasts
from warehouse.ingest.files import forget_unused
from warehouse.ports.sync import sync_ports
from warehouse.report.page import write_report
from warehouse.services.folders import clear_abandoned
from warehouse.store import runs
from warehouse.store.database import insert, transaction
from warehouse.store.publish import publish
from warehouse.store.reading import published
from warehouse.store.states import prune_states


@step("publish", "publish")
def publish_run() -> None:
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
def report_run() -> None:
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
