"""Ingests and validates a fishery's sources in one transaction."""

from collections.abc import Sequence

from flows.histories import Plan
from flows.lineup import lineup, patches_of
from flows.run import Run, command_flow, running, step
from flows.skill import update_skill
from flows.sources import files_of
from models.interface import Patch
from warehouse.areas.sync import sync_areas
from warehouse.config.ocean import quantity_of
from warehouse.ingest.catch import stage_catch
from warehouse.ingest.definition import define, drop_unused_sources
from warehouse.ingest.extent import held_periods
from warehouse.ingest.files import Staged, register
from warehouse.ingest.indices import stage_index
from warehouse.ingest.ocean import stage_ocean
from warehouse.store.database import replace, scalar, transaction
from warehouse.store.runs import repeat_source_checks


@command_flow("ingest")
def ingest_flow(config: str, home: str, fisheries: list[str] | None = None) -> None:
    """Ingest, validate and publish, with no training."""
    with running("ingest", config, home) as run:
        for name in run.project.select(fisheries or ()):
            with run.apart(name):
                ingest_fishery(run, name, lineup(run.project, name))
                issue = run.project.fishery[name].calendar.number(run.today)
                Plan(run, name, issue, is_current=True).check_freshness(must_be_fresh=False)


def ingest_fishery(run: Run, name: str, models: Sequence[str]) -> None:
    """`models` decide which pixel fields are needed."""
    project, db = run.project, run.db
    sources, own_catch = project.sources_of(name), f"catch.{project.fishery[name].catch}"
    run.progress.expect(len(sources))
    with transaction(db):
        define(db, project, name)
        sync_areas(db, project, name)
        drop_unused_sources(db, project, name)
        for source in sources:
            staged = _ingest(run, name, source, patches_of(models))
            if staged:
                _validate(run, name, source, staged)
                replace(db, "private.validated", [{"run_id": run.id}], fishery=name, source=source)
            if staged and source == own_catch:
                define(db, project, name, staged.unit)
                update_skill(run, name)
            run.progress.advance(f"{name}: {source} {'ingested' if staged else 'is unchanged'}")
        repeat_source_checks(db, run.id, name)
    if quarantined := scalar(db, "SELECT count(*) FROM private.quarantine WHERE fishery = ?", [name]):
        run.progress.warn(f"{name}: {quarantined:,} impossible rows are in quarantine; see `status --quarantine`")


@step("ingest", "ingest {source} for {name}")
def _ingest(run: Run, name: str, source: str, patches: Sequence[Patch]) -> Staged | None:
    paths = files_of(run, name, source, patches)
    run.progress.show(f"{name}: reading {source}")
    files = register(run.db, source, paths, run.id)
    if source.startswith("ocean."):
        return stage_ocean(run.db, run.project, name, source, files, patches)
    stage = stage_catch if source.startswith("catch.") else stage_index
    return stage(run.db, run.project, name, source, files)


@step("validate", "validate {source} for {name}")
def _validate(run: Run, name: str, source: str, staged: Staged) -> None:
    run.progress.show(f"{name}: validating {source}")
    from validation import inputs

    kind, _, key = source.partition(".")
    if kind == "catch":
        run.judge(name, inputs.check_catch(source, staged.rows, staged.unit))
    elif kind == "ocean":
        run.judge(name, inputs.check_ocean(source, staged.rows, quantity_of(key)))
    else:
        run.judge(name, inputs.check_index(source, staged.rows))
    periods = held_periods(run.db, name, run.project.fishery[name], source)
    run.judge(name, inputs.check_periods(source, periods, over_the_sea=kind == "ocean"))
    for note in staged.notes:
        run.progress.warn(f"{name}: {note}")
