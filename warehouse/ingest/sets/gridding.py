"""Sums a source's sets to a fishery's cells and periods."""

from datetime import date

import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.errors import Refusal
from warehouse.grid import EDGE_TOLERANCE
from warehouse.ingest.sets.pairing import counted
from warehouse.store.database import Database, frame, scalar, sql_beside

FEWEST_TELLING_MONTHS = 6
MISFIT = -1
USUAL_SQUARE = """
    SELECT side, mode(lat), mode(lon) FROM private.sets_of(?, '') WHERE isfinite(side)
    GROUP BY side ORDER BY count(*) DESC, side LIMIT 1"""


def gridded(db: Database, query: str, source: str, fishery: Fishery, since: date, before: date) -> pl.DataFrame:
    """`query` reads `celled`, the sets of those days with their periods and cells."""
    grid = fishery.grid
    parameters = {key: getattr(grid, key) for key in ("south", "west", "rows", "columns", "degrees")} | {
        "source": source,
        "species": fishery.species.upper(),
        "since": max(since, date(fishery.start_year or 1, 1, 1)),
        "before": before,
        "is_by_month": fishery.period == "month",
        "tolerance": EDGE_TOLERANCE,
    }
    return frame(db, sql_beside(__file__, "celled.sql") + query, parameters)


def summed(db: Database, source: str, fishery: Fishery, since: date = date.min) -> pl.DataFrame:
    """The rows of sums.sql, each with the `file` and `line` of its first set."""
    sums = gridded(db, sql_beside(__file__, "sums.sql"), source, fishery, since, date.max)
    names = frame(db, "SELECT sheet::BIGINT AS sheet, path || part AS file FROM private.sheets")
    sums = sums.with_columns(sheet=pl.col("origin") // 2**32, line=pl.col("origin") % 2**32)
    return sums.join(names, "sheet").sort("origin").drop("sheet", "origin")


def as_source_sees(db: Database, source: str, fishery: Fishery) -> Fishery:
    """Support whose squares are larger than the cells is gridded on its own squares."""
    if source == f"catch.{fishery.catch}":
        return fishery
    ((side, lat, lon),) = db.execute(USUAL_SQUARE, [source]).fetchall() or [(0, 0, 0)]
    return fishery.on_squares(side, lat, lon) if side > fishery.cell_degrees else fishery


def in_cells(sums: pl.DataFrame) -> pl.DataFrame:
    return sums.filter(pl.col("cell") >= 0, "is_known", pl.col("effort") > 0)


def refuse_misfits(db: Database, name: str, source: str, fishery: Fishery, sums: pl.DataFrame) -> None:
    """Catch is never split, in time or in space."""
    misfits = sums.filter(cell=MISFIT)
    if misfits["sets"].sum() > sums.filter(pl.col("cell") >= 0)["sets"].sum():
        side = scalar(db, "SELECT mode(side) FROM private.sets_of(?, '') WHERE isfinite(side)", [source])
        raise Refusal(
            f"{_first(misfits)}: the file's {f'{side:g}° ' if side else ''}squares do not fit inside the "
            f"{fishery.cell_degrees:g}° cells of {name}, and catch is never split. Make cell_degrees a multiple of "
            "their side, and put the box's edges on theirs."
        )
    if fishery.period == "month":
        return
    mend = f'cannot be shared out among the 8-day periods of {name}. Set period = "month".'
    if sums["is_monthly"].any():
        raise Refusal(f"{_first(sums.filter('is_monthly'))}: catch by month {mend}")
    query = "SELECT count(DISTINCT day) >= ? AND max(day(day)) = 1 FROM private.sets_of(?, '')"
    if scalar(db, query, [FEWEST_TELLING_MONTHS, source]):
        raise Refusal(f"{source}: every date is the first of a month, so these are monthly totals, which {mend}")


def left_out(source: str, fishery: Fishery, sums: pl.DataFrame, *, is_logbook: bool) -> list[str]:
    """Notes on the sets that the fishery cannot use. A publisher's file always reaches past the box."""
    reasons = {
        "outside the box": pl.col("cell").is_null() & is_logbook,
        "square too large for the cells": pl.col("cell") == MISFIT,
        f"catch of {fishery.species.upper()} unknown": (pl.col("cell") >= 0) & ~pl.col("is_known"),
    }
    return [
        f"{source}: {counted(int(rows['sets'].sum()), 'row')} left out: {reason}; the first is in {_first(rows)}."
        for reason, holds in reasons.items()
        if (rows := sums.filter(holds)).height
    ]


def _first(sums: pl.DataFrame) -> str:
    return f"{sums['file'][0]}, line {sums['line'][0]}"
