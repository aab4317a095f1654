"""Ocean files into a fishery's layers. Only the periods that changed files touch are reduced again."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.config.ocean import OceanSource
from warehouse.config.project import Project
from warehouse.ingest.files import FILE_NAME, Files, Staged, reading_settings
from warehouse.ingest.layers import CELLS, Layer, PatchSize, layers_of
from warehouse.ingest.ocean_tables import OceanTables
from warehouse.store.database import Database, replace, scalar, select

DESCRIPTION = {
    "path": pl.String,
    "sha256": pl.String,
    "first_day": pl.Date,
    "last_day": pl.Date,
    "pixel_degrees": float,
}
SAME_FILE = [pl.col("sha256"), FILE_NAME]
EVERY_PERIOD = range(0, 9000 * 12)


def stage_ocean(
    db: Database, project: Project, name: str, source: str, files: Files, patches: Sequence[PatchSize]
) -> Staged | None:
    """None if the fishery already holds these files in every layer."""
    fishery, key = project.fishery[name], source.removeprefix("ocean.")
    ocean = project.ocean[key]
    settings = reading_settings(ocean, fishery.grid, fishery.period, fishery.start_year)
    tables = OceanTables(db, name, fishery, source, ocean.climatology)
    held = select(db, "private.absorbed", fishery=name, source=source, settings=settings)
    if held.is_empty():
        tables.clear()
    present = _described(files, held, ocean)

    stale: dict[Layer, range] = {}
    for layer in layers_of(project, name, key, patches, present.sort("first_day", "sha256")["pixel_degrees"][0]):
        before = held.filter(layer=layer.name).select(*DESCRIPTION)
        changed = pl.concat([present.join(before, SAME_FILE, "anti"), before.join(present, SAME_FILE, "anti")])
        if len(changed):
            stale[layer] = EVERY_PERIOD if before.is_empty() or ocean.climatology else _touched(changed, fishery)
        if not before.sort("path").equals(present.sort("path")):
            rows = present.with_columns(settings=pl.lit(settings))
            replace(db, "private.absorbed", rows, fishery=name, source=source, layer=layer.name)
    if not stale:
        return None
    return Staged(_reduce_again(tables, key, ocean, present, stale))


def source_degrees(db: Database, name: str, source: str) -> float:
    """The pixel size of the source's earliest file."""
    query = "SELECT pixel_degrees FROM private.absorbed WHERE (fishery, source, layer) = (?, ?, ?)"
    return scalar(db, f"{query} ORDER BY first_day, sha256", [name, source, CELLS])


def _described(files: Files, held: pl.DataFrame, ocean: OceanSource) -> pl.DataFrame:
    known = {row[0]: row[1:] for row in held.select("sha256", "first_day", "last_day", "pixel_degrees").iter_rows()}
    for path, sha256 in files.items():
        if sha256 not in known:
            from warehouse.sources.ocean.reader import describe

            found = describe(path, ocean)
            known[sha256] = (found.first, found.last, found.pixel_degrees)
    rows = [(str(path), sha256, *known[sha256]) for path, sha256 in files.items()]
    return pl.DataFrame(rows, schema=DESCRIPTION, orient="row")


def _lag(fishery: Fishery) -> timedelta:
    """How long after its last day a step can still feed a period: 8-day periods reuse the last whole month."""
    return timedelta(days=0 if fishery.period == "month" else 40)


def _touched(changed: pl.DataFrame, fishery: Fishery) -> range:
    first, last = min(changed["first_day"]), max(changed["last_day"]) + _lag(fishery)
    return range(fishery.calendar.number(first), fishery.calendar.number(last) + 1)


def _reduce_again(
    tables: OceanTables, key: str, ocean: OceanSource, present: pl.DataFrame, stale: dict[Layer, range]
) -> pl.DataFrame:
    from warehouse.sources.ocean.reader import Target, reduce
    from warehouse.sources.ocean.series import NoCompletePeriod

    fishery, calendar = tables.fishery, tables.fishery.calendar
    earliest = 0 if ocean.climatology else (fishery.start_year or 1) * calendar.per_year
    targets: dict[Target, list[Layer]] = {}
    for layer, periods in stale.items():
        tables.delete(layer, periods)
        target = Target(layer.grid, calendar, max(periods.start, earliest), periods.stop - 1)
        targets.setdefault(target, []).append(layer)

    is_update = EVERY_PERIOD not in stale.values()
    if is_update:
        first = calendar.start(min(periods.start for periods in stale.values())) - _lag(fishery)
        end = calendar.start(max(periods.stop for periods in stale.values()))
        present = present.filter(pl.col("last_day") >= first, pl.col("first_day") < end)

    checked = [tables.nothing_to_check()]
    try:
        for reduced in reduce([Path(path) for path in present["path"]], key, ocean, list(targets)):
            checked += [tables.write(layer, reduced) for layer in targets[reduced.target]]
    except NoCompletePeriod:
        if not is_update:  # the first days of a new period are no error
            raise
    return pl.concat(checked)
