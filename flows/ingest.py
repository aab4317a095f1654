"""Ingests and validates a fishery's sources in one transaction."""

from collections.abc import Sequence

from flows.forecasting.data import FisheryData
from flows.forecasting.selection import SelectedModels, selected_models
from flows.ingesting.downloads import files_of
from flows.ingesting.scoring import update_scores
from flows.ingesting.standardising import update_standardised
from flows.runtime.run import Run, command_flow, running
from flows.runtime.tasks import step
from models.interface import Patch
from warehouse.areas.sync import sync_areas
from warehouse.config.ocean import quantity_of
from warehouse.errors import Refusal
from warehouse.ingest.definition import define, drop_unused_sources, follow_renaming
from warehouse.ingest.extent import held_periods
from warehouse.ingest.files import Staged, is_held, mark_missing, register
from warehouse.ingest.indices import stage_index
from warehouse.ingest.meaning import same_meaning
from warehouse.ingest.ocean import stage_ocean
from warehouse.ingest.sets.stage import stage_catch
from warehouse.services.registry import is_remote
from warehouse.store.database import replace, scalar, transaction
from warehouse.store.runs import repeat_source_checks

MOST_PROBLEMS_SHOWN = 5


@command_flow("ingest")
def ingest_flow(config: str, home: str, fisheries: list[str] | None = None) -> None:
    """Ingest, validate and publish, with no training."""
    with running("ingest", config, home) as run:
        for name in run.project.select(fisheries or ()):
            with run.apart(name):
                ingest_fishery(run, name, selected_models(run.project, name))
                issue = run.project.fishery[name].calendar.number(run.today)
                FisheryData(run, name, issue, is_current=True).check_freshness(must_be_fresh=False)


def ingest_fishery(run: Run, name: str, models: SelectedModels) -> None:
    """`models` decide which pixel fields are needed."""
    project, db = run.project, run.db
    sources, own_catch = project.sources_of(name), f"catch.{project.fishery[name].catch}"
    run.progress.expect(len(sources))
    with transaction(db), same_meaning(db, project, name):
        follow_renaming(db, project, name)
        define(db, project, name)
        sync_areas(db, project, name)
        drop_unused_sources(db, project, name)
        for source in sources:
            staged = _ingest(run, name, source, models.patches)
            if staged:
                _validate(run, name, source, staged)
                replace(
                    db, "private.validated", [{"run_id": run.id, "changed_by": run.id}], fishery=name, source=source
                )
            if staged and source == own_catch:
                define(db, project, name, staged.unit)
                update_standardised(run, name)
            run.progress.advance(f"{name}: {source} {'ingested' if staged else 'is unchanged'}")
        update_scores(run, name)
        repeat_source_checks(db, run.id, name)
    query = "SELECT count(*) FROM private.quarantine WHERE source IN (SELECT unnest(?))"
    if quarantined := scalar(db, query, [list(sources)]):
        run.progress.warn(
            f"{name}: {quarantined:,} impossible or wild rows are in quarantine; see `status --quarantine`"
        )


@step("ingest", "ingest {source} for {name}")
def _ingest(run: Run, name: str, source: str, patches: Sequence[Patch]) -> Staged | None:
    db, project, problems = run.db, run.project, list[str]()
    is_local = not is_remote(project.sources_of(name)[source].path)
    paths = files_of(run, name, source, patches, problems)
    run.progress.show(f"{name}: reading {source}")
    files = register(db, source, paths, run.id, problems)
    if problems and not is_held(db, source) and (is_local or not files):
        raise Refusal("; ".join(problems[:MOST_PROBLEMS_SHOWN]))
    for problem in problems[:MOST_PROBLEMS_SHOWN]:
        run.progress.warn(f"{name}: {problem}; going on with what the warehouse holds")

    if source.startswith("ocean."):
        staged = stage_ocean(db, project, name, source, files, patches)
    elif source.startswith("catch."):
        staged = stage_catch(db, project, name, source, files, run.home.scratch)
    else:
        staged = stage_index(db, project, name, source, files)
    if problems and not files and staged and held_periods(db, name, project.fishery[name], source).is_empty():
        raise Refusal("; ".join(problems))
    if is_local and (missing := mark_missing(db, name, source, files)) and (files or not problems):
        more = f" (and {len(missing) - 1:,} more)" if missing[1:] else ""
        run.progress.warn(
            f"{name}: {source}: {missing[0]}{more} is missing or unreadable; the warehouse keeps its data"
        )
    return staged


@step("validate", "validate {source} for {name}")
def _validate(run: Run, name: str, source: str, staged: Staged) -> None:
    run.progress.show(f"{name}: validating {source}")
    from validation import inputs

    kind, _, key = source.partition(".")
    if staged.new_months is not None:
        run.judge(name, inputs.check_history(source, staged.new_months))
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
