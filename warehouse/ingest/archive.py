"""Ocean rows outlive a change of grid or settings: they are archived, and fill the periods whose files are gone."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.grid import Grid
from warehouse.store.database import Database, replace, scalar, select, sql_beside
from warehouse.store.hashes import digest

GRID = ("south", "north", "west", "east", "cell_degrees", "period")
PUBLISHED = ("ocean_series", "ocean_normals", "indices")
# Rows of fisheries and of archives alike. A basin's mean has no `lat`.
ALL_ROWS = " UNION ALL BY NAME ".join(f"FROM {table}" for table in (*PUBLISHED, "private.archived_ocean"))
SAME_ROW = ("variable", "period_start", "period_of_year", "lat", "lon")


def archive(db: Database, name: str, source: str) -> None:
    """Takes an ocean source's rows out of the fishery, whose stored grid must still be the one that they are on."""
    (stored,) = select(db, "fisheries", fishery=name).select(GRID).iter_rows(named=True)
    kept = {"fishery": name, "archive": _archive_name(stored), "source": source}
    replace(db, "private.archives", [stored], fishery=kept["archive"])
    _drop_archived_twins(db, kept)
    own = "fishery = $fishery AND source = $source"
    db.execute(
        "INSERT INTO private.archived_ocean BY NAME "
        f"SELECT * REPLACE ($archive AS fishery) FROM ({ALL_ROWS}) WHERE {own}",
        kept,
    )
    for table in PUBLISHED:
        db.execute(f"DELETE FROM {table} WHERE fishery = ? AND source = ?", [name, source])
    for table in ("private.fields", "private.ingested"):
        db.execute(f"UPDATE {table} SET fishery = $archive WHERE {own}", kept)


def restore(
    db: Database, name: str, fishery: Fishery, source: str, variables: Sequence[str], *, from_fisheries: bool
) -> tuple[list[str], int]:
    """Fills the periods that the fishery lacks. Returns those that gave rows, and the number of periods."""
    grid, since = fishery.grid, date(fishery.start_year or 1, 1, 1)
    tables = ("private.archives", "fisheries") if from_fisheries else ("private.archives",)
    others = [row for table in tables for row in select(db, table, period=fishery.period).iter_rows(named=True)]
    own = {"fishery": name, "source": source}
    donors, periods = list[str](), 0
    for donor in sorted((row for row in others if row["fishery"] != name), key=lambda row: _unfitness(row, grid)):
        given = own | {"donor": donor["fishery"], "since": since, "variables": list(variables)}
        sides = {"side": grid.degrees, "donor_side": donor["cell_degrees"]}
        edges = {key: donor[key] for key in ("south", "north", "west", "east")}
        db.execute(sql_beside(__file__, "regrid.sql").format(rows=ALL_ROWS), given | sides | edges)
        db.execute(sql_beside(__file__, "restore.sql"))
        if Grid.stored(donor) == grid:
            first = {"donor": donor["fishery"], "first": (fishery.start_year or 0) * fishery.calendar.per_year}
            db.execute(
                sql_beside(__file__, "restore_fields.sql"), own | first | {"per_year": fishery.calendar.per_year}
            )
        count = "SELECT count(DISTINCT (period_start, period_of_year)) FROM regridded WHERE lat NOTNULL"
        if filled := scalar(db, count):
            donors, periods = [*donors, donor["fishery"]], periods + filled
    (stored,) = select(db, "fisheries", fishery=name).select(GRID).iter_rows(named=True)
    _drop_archived_twins(db, own | {"archive": _archive_name(stored)})
    return donors, periods


def _archive_name(stored: Mapping[str, Any]) -> str:
    return f"archive {digest(*stored.values())}"


def _drop_archived_twins(db: Database, names: Mapping[str, str]) -> None:
    """What the fishery has needs no second copy in the archive of its grid."""
    for table, rows, key in (
        ("private.archived_ocean", f"({ALL_ROWS})", SAME_ROW),
        ("private.fields", "private.fields", ("layer", "variable", "period")),
    ):
        same = " AND ".join(f"old.{column} IS NOT DISTINCT FROM new.{column}" for column in ("source", *key))
        db.execute(
            f"DELETE FROM {table} AS old USING {rows} AS new "
            f"WHERE old.fishery = $archive AND new.fishery = $fishery AND new.source = $source AND {same}",
            names,
        )


def _unfitness(donor: Mapping[str, Any], grid: Grid) -> tuple[int, bool, float]:
    """Best is what spans most of the box; then cells of the same size, then the finest."""
    outside = grid.centres().select(Grid.stored(donor).cell_of(pl.col("lat"), pl.col("lon")).null_count()).item()
    return outside, donor["cell_degrees"] != grid.degrees, donor["cell_degrees"]
