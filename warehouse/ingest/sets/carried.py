"""Observations from before the warehouse kept sets. They stand in for sets whose files are gone."""

from datetime import timedelta

import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.ingest.sets.gridding import in_cells, summed
from warehouse.ingest.sets.pairing import counted
from warehouse.store.database import Database, delete, scalar, select

KEY = ["period", "cell"]
ROUNDING = 1e-5  # of the cells' centres, in degrees
UNREAD = "SELECT count(*) FROM private.files WHERE source = ? AND is_carried AND settings = ''"
LAST_DAY_READ_AGAIN = """
    SELECT max(last_day) FROM private.sheets
    WHERE source = $1 AND file_id IN (SELECT file_id FROM private.files WHERE source = $1 AND is_carried)"""


def with_carried(
    db: Database, name: str, source: str, fishery: Fishery, unit: str, sums: pl.DataFrame, notes: list[str]
) -> pl.DataFrame:
    """Where a cell has both, the sets count if they hold at least as much effort; they repeat what was carried."""
    if not scalar(db, UNREAD, [source]) and scalar(db, LAST_DAY_READ_AGAIN, [source]):
        delete(db, "private.carried", source=source)
    carried = _on_grid(db, name, source, fishery, unit, notes)
    if carried.is_empty():
        return sums
    both = carried.join(sums.select(*KEY, "first_day", "is_monthly", of_sets="effort"), KEY, "left")
    effort, of_sets = pl.col("effort"), pl.col("of_sets").fill_null(0)
    is_equal, is_held = (of_sets - effort).abs() <= 1e-9 * effort, of_sets >= effort * (1 - 1e-9)
    is_restated = (is_equal.mean() >= 0.5) & (of_sets.sum() >= effort.sum() * (1 - 1e-9))
    is_replaced = is_held | pl.col("is_monthly").fill_null(False) | is_restated.over("period")

    # The last period may have been unfinished, and then later sets add to it.
    last = max(both["period"])
    start, is_last = fishery.calendar.start(last), pl.col("period") == last
    until = scalar(db, LAST_DAY_READ_AGAIN, [source])
    begins = min(sums.filter(is_last)["first_day"], default=start)
    is_repeated = is_restated | (is_held.all() & ((begins - start) * 4 < fishery.calendar.start(last + 1) - start))
    if (not until or until < start) and begins > start and not both.filter(is_last).select(is_repeated).item():
        until = start
    if until and until >= start and not sums["is_monthly"].any():
        later = in_cells(summed(db, source, fishery, until + timedelta(1))).filter(is_last)
        added = pl.concat([carried, later.select(carried.columns)]).group_by(KEY).sum()
        both = added.join(both.drop("effort", "catch"), KEY, "left")
    kept = both.filter(~is_replaced).select(*KEY, "effort", "catch", file=pl.lit(f"{source}, as held before"))
    return pl.concat([sums.join(kept, KEY, "anti"), kept], how="diagonal")


def _on_grid(db: Database, name: str, source: str, fishery: Fishery, unit: str, notes: list[str]) -> pl.DataFrame:
    """The fishery's own rows; for a new one, those of the fishery that has most to give it."""
    rows = select(db, "private.carried", source=source, species=fishery.species.upper(), unit=unit)
    rows = rows.filter(pl.col("period_start").dt.year() >= (fishery.start_year or 0))
    lat, lon, reach = pl.col("lat"), pl.col("lon"), pl.col("side") / 2 - ROUNDING
    cell = fishery.grid.cell_of(lat - reach, lon - reach)
    fits = (cell == fishery.grid.cell_of(lat + reach, lon + reach)) & (pl.col("period") == fishery.period)
    rows = rows.filter(fishery.grid.cell_of(lat, lon).is_not_null()).with_columns(cell=cell, fits=fits.fill_null(False))
    donors = rows.group_by("fishery").agg(
        pl.col("fits").sum(), is_own=(pl.col("fishery") == name).any() & pl.col("fits").all()
    )
    rows = rows.join(donors.sort("is_own", "fits", "fishery").tail(1), "fishery", "semi")
    if misfits := rows.filter(~pl.col("fits")).height:
        notes.append(
            f"{source}: {counted(misfits, 'observation')} from before sets were kept do not fit these cells and "
            "periods, and are not used. Put their files back to grid them anew."
        )
    period = fishery.calendar.numbers(pl.col("period_start")).cast(pl.Int32)
    return rows.filter("fits").group_by(period.alias("period"), "cell").agg(pl.col("effort", "catch").sum())
