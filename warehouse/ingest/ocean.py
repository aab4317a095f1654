"""Ocean files into a fishery's layers. Only the periods that new or changed files fill are replaced."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.config.ocean import OceanSource
from warehouse.config.project import Project
from warehouse.errors import Refusal
from warehouse.ingest.archive import archive, restore
from warehouse.ingest.files import FILE_NAME, MOST_FILES, Files, Staged, reading_settings
from warehouse.ingest.layers import BASINS, CELLS, Layer, PatchSize, layers_of
from warehouse.ingest.ocean_tables import OceanTables
from warehouse.services.registry import is_remote
from warehouse.store.database import Database, insert, replace, scalar, select

if TYPE_CHECKING:
    from warehouse.sources.ocean.reader import Reduced, Target

Reader = Callable[[tuple[Path, ...], list["Target"]], Iterable["Reduced"]]

DESCRIPTION = {
    "path": pl.String,
    "sha256": pl.String,
    "first_day": pl.Date,
    "last_day": pl.Date,
    "pixel_degrees": float,
}
SAME_FILE = [pl.col("sha256"), FILE_NAME]
EVERY_PERIOD = range(0, 9000 * 12)
UNREAD = "unread "  # before the settings of a file that is to be read if it turns up


@dataclass(frozen=True)
class Changes:
    """How a source's files differ from those that a fishery holds."""

    settings: str
    is_first: bool  # nothing is held under these settings
    present: pl.DataFrame
    has_lost_files: bool
    stale: dict[Layer, range]  # the periods to read again
    ingested: dict[str, pl.DataFrame]  # by layer, the new rows of `private.ingested`


def changes_of(
    db: Database, project: Project, name: str, source: str, files: Files, patches: Sequence[PatchSize]
) -> Changes:
    """Writes nothing."""
    fishery, key = project.fishery[name], source.removeprefix("ocean.")
    ocean = project.ocean[key]
    settings = reading_settings(ocean, fishery.grid, fishery.period, fishery.start_year)
    held = select(db, "private.ingested", fishery=name, source=source)
    if is_first := not held["settings"].str.ends_with(settings).any():
        held = held.clear()
    present = _described(files, held, ocean)
    gone = held.filter(
        ~pl.col("path").is_in(present["path"].implode()), ~pl.col("sha256").is_in(present["sha256"].implode())
    )
    if is_downloaded := is_remote(ocean.path):  # a service's newest files make way for others as a matter of course
        gone = gone.join(present.select(end=pl.col("last_day").max()), how="cross")
        gone = gone.filter((pl.col("last_day") > pl.col("end")) | pl.col("end").is_null()).drop("end")

    stale, ingested = {}, {}
    degrees = pl.concat([present, gone.select(*DESCRIPTION)]).sort("first_day", "sha256")["pixel_degrees"]
    for layer in layers_of(project, name, key, patches, degrees[0]) if files else ():
        before = held.filter(layer=layer.name, settings=settings).select(*DESCRIPTION)
        if (changed := present.join(before, SAME_FILE, "anti")).height:
            stale[layer] = EVERY_PERIOD if before.is_empty() or ocean.climatology else _touched(changed, fishery)
        rows = present.with_columns(settings=pl.lit(settings))
        rows = pl.concat([rows, gone.filter(layer=layer.name).select(rows.columns)])
        if set(rows.rows()) != set(held.filter(layer=layer.name).select(rows.columns).rows()):
            ingested[layer.name] = rows
    return Changes(settings, is_first, present, bool(gone.height) and not is_downloaded, stale, ingested)


def stage_ocean(
    db: Database, project: Project, name: str, source: str, files: Files, patches: Sequence[PatchSize], read: Reader
) -> Staged | None:
    """None if the fishery already holds these files in every layer."""
    fishery, key = project.fishery[name], source.removeprefix("ocean.")
    ocean, changes = project.ocean[key], changes_of(db, project, name, source, files, patches)
    if changes.is_first:
        archive(db, name, source)
    for layer, rows in changes.ingested.items():
        replace(db, "private.ingested", rows, fishery=name, source=source, layer=layer)
    if not changes.stale and not changes.is_first:
        return None

    tables = OceanTables(db, name, fishery, source, ocean.climatology, keeps_gaps=changes.has_lost_files)
    checked, incomplete = _write(tables, read, *reading_for(changes, fishery, ocean))
    notes = _restore(tables, key, ocean, changes.settings, files) if changes.is_first else []
    if incomplete and changes.is_first and not notes:  # later on, the first days of a new period are no error
        raise incomplete
    return Staged(checked, notes=notes)


def _restore(tables: OceanTables, key: str, ocean: OceanSource, settings: str, files: Files) -> list[str]:
    db, name, source = tables.db, tables.name, tables.source
    variables = [*ocean.variables(key), *(index for index, _ in BASINS.values())]
    donors, periods = restore(db, name, tables.fishery, source, variables, from_fisheries=not is_remote(ocean.path))
    if not periods:
        return []
    theirs = select(db, "private.ingested", source=source, layer=CELLS).filter(pl.col("fishery").is_in(donors))
    theirs = theirs.filter(~pl.col("path").is_in(list(map(str, files))), ~pl.col("sha256").is_in(list(files.values())))
    insert(db, "private.ingested", theirs.unique("path"), fishery=name, settings=UNREAD + settings)
    return [
        f"{source}: no file gives {periods:,} periods, so they were filled from the cell means held before. Those are "
        "no finer than their old cells and end with their old box. Put the files back to read them anew."
    ]


def source_degrees(db: Database, name: str, source: str) -> float:
    """The pixel size of the source's earliest file."""
    query = "SELECT pixel_degrees FROM private.ingested WHERE (fishery, source, layer) = (?, ?, ?)"
    return scalar(db, f"{query} ORDER BY first_day, sha256", [name, source, CELLS])


def _described(files: Files, held: pl.DataFrame, ocean: OceanSource) -> pl.DataFrame:
    """A GeoTIFF's date is in its name, so equal bytes are not enough."""
    known = {row[:2]: row[2:] for row in held.select(*SAME_FILE, "first_day", "last_day", "pixel_degrees").iter_rows()}
    for path, sha256 in files.items():
        if (sha256, path.name) not in known:
            known[sha256, path.name] = _description(path, sha256, ocean)
    rows = [(str(path), sha256, *known[sha256, path.name]) for path, sha256 in files.items()]
    return pl.DataFrame(rows, schema=DESCRIPTION, orient="row")


@lru_cache(MOST_FILES)
def _description(path: Path, _sha256: str, ocean: OceanSource) -> tuple:
    """Fisheries that share a file ask in turn."""
    from warehouse.sources.ocean.reader import describe

    return astuple(describe(path, ocean))


def _lag(fishery: Fishery) -> timedelta:
    """How long after its last day a step can still feed a period: 8-day periods reuse the last whole month."""
    return timedelta(days=0 if fishery.period == "month" else 40)


def _touched(changed: pl.DataFrame, fishery: Fishery) -> range:
    first, last = min(changed["first_day"]), max(changed["last_day"]) + _lag(fishery)
    return range(fishery.calendar.number(first), fishery.calendar.number(last) + 1)


def reading_for(
    changes: Changes, fishery: Fishery, ocean: OceanSource
) -> tuple[tuple[Path, ...], dict[Target, list[Layer]]]:
    """The files to read, and the layers that each target fills."""
    from warehouse.sources.ocean.reader import Target

    calendar, present, stale = fishery.calendar, changes.present, changes.stale
    earliest = 0 if ocean.climatology else (fishery.start_year or 1) * calendar.per_year
    targets: dict[Target, list[Layer]] = {}
    for layer, periods in stale.items():
        target = Target(layer.grid, calendar, max(periods.start, earliest), periods.stop - 1)
        targets.setdefault(target, []).append(layer)

    if stale and EVERY_PERIOD not in stale.values():
        first = calendar.start(min(periods.start for periods in stale.values())) - _lag(fishery)
        end = calendar.start(max(periods.stop for periods in stale.values()))
        present = present.filter(pl.col("last_day") >= first, pl.col("first_day") < end)
    return tuple(map(Path, present["path"])), targets


def _write(
    tables: OceanTables, read: Reader, paths: tuple[Path, ...], targets: dict[Target, list[Layer]]
) -> tuple[pl.DataFrame, Refusal | None]:
    """The rows to validate; and the reader's complaint, if the files fill no period."""
    from warehouse.sources.ocean.stack import NoCompletePeriod

    checked = [tables.nothing_to_check()]
    try:
        for reduced in read(paths, list(targets)) if targets else ():
            checked += [tables.write(layer, reduced) for layer in targets[reduced.target]]
    except NoCompletePeriod as incomplete:
        return pl.concat(checked), incomplete
    return pl.concat(checked), None
