"""Ingests and validates a fishery's sources in one transaction."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from flows.forecasting.selection import selected_models
from flows.ingesting.downloads import files_of
from flows.ingesting.reading import reduced, start_reading
from flows.ingesting.scoring import update_scores
from flows.ingesting.standardising import update_standardised
from flows.runtime.run import Run, current_run
from flows.runtime.tasks import step
from warehouse.areas.sync import sync_areas
from warehouse.config.ocean import quantity_of
from warehouse.errors import Refusal
from warehouse.ingest.definition import define, drop_unused_sources, follow_renaming
from warehouse.ingest.extent import held_periods
from warehouse.ingest.files import Files, Staged, is_held, mark_missing, register
from warehouse.ingest.indices import stage_index
from warehouse.ingest.meaning import same_meaning
from warehouse.ingest.ocean import stage_ocean
from warehouse.ingest.sets.stage import stage_catch
from warehouse.services.registry import is_remote
from warehouse.store.database import replace, scalar, transaction
from warehouse.store.runs import repeat_source_checks

MOST_PROBLEMS_SHOWN = 5


def ingest_fishery(run: Run, name: str, chosen: Sequence[str] = ()) -> None:
    """The `chosen` models decide which pixel fields are needed."""
    selected_models(run.project, name, chosen)  # a misspelt one is refused before anything is downloaded
    found = {source: files_of(run, name, source, chosen) for source in run.project.sources_of(name)}
    run.ingested[name] = _ingest(name, found, chosen, return_state=True)
    run.ingested[name].result()


@step("ingest", "ingest {name}")
def _ingest(name: str, found: Mapping[str, tuple[Sequence[Path], list[str]]], chosen: Sequence[str]) -> None:
    run, sources = current_run(), list(found)
    project, db = run.project, run.db
    run.progress.expect(len(sources))
    with transaction(db), same_meaning(db, project, name):
        follow_renaming(db, project, name)
        define(db, project, name)
        sync_areas(db, project, name)
        drop_unused_sources(db, project, name)
        files = {source: register(db, source, paths, run.id, problems) for source, (paths, problems) in found.items()}
        for source in (each for each in sources if each.startswith("ocean.")):
            start_reading(run, name, source, files[source], chosen)
        for source in sources:
            if staged := _load(name, source, files[source], found[source][1], chosen):
                _validate(name, source, staged)
                validated = [{"run_id": run.id, "changed_by": run.id}]
                replace(db, "private.validated", validated, fishery=name, source=source)
            if staged and source == f"catch.{project.fishery[name].catch}":
                define(db, project, name, staged.unit)
                update_standardised(name, wait_for=[staged])
            run.progress.advance(f"{name}: {source} {'ingested' if staged else 'is unchanged'}")
        update_scores(run, name)
        repeat_source_checks(db, run.id, name)
    query = "SELECT count(*) FROM private.quarantine WHERE source IN (SELECT unnest(?))"
    if quarantined := scalar(db, query, [sources]):
        run.progress.warn(
            f"{name}: {quarantined:,} impossible or wild rows are in quarantine; see `status --quarantine`"
        )


@step("load", "load {source} for {name}")
def _load(name: str, source: str, files: Files, problems: list[str], chosen: Sequence[str]) -> Staged | None:
    run = current_run()
    db, project = run.db, run.project
    is_local = not is_remote(project.sources_of(name)[source].path)
    run.progress.show(f"{name}: loading {source}")
    if problems and not is_held(db, source) and (is_local or not files):
        raise Refusal("; ".join(problems[:MOST_PROBLEMS_SHOWN]))
    for problem in problems[:MOST_PROBLEMS_SHOWN]:
        run.progress.warn(f"{name}: {problem}; going on with what the warehouse holds")

    if source.startswith("ocean."):
        patches = selected_models(project, name, chosen).patches
        staged = stage_ocean(db, project, name, source, files, patches, partial(reduced, run, source))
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
def _validate(name: str, source: str, staged: Staged) -> None:
    run = current_run()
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
