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


def summed(db: Database, source: str, fishery: Fishery, since: date = date.min) -> pl.DataFrame:
    """The rows of grid.sql, each with the `file` and `line` of its first set."""
    grid = fishery.grid
    parameters = {key: getattr(grid, key) for key in ("south", "west", "rows", "columns", "degrees")} | {
        "source": source,
        "species": fishery.species.upper(),
        "since": max(since, date(fishery.start_year or 1, 1, 1)),
        "is_by_month": fishery.period == "month",
        "tolerance": EDGE_TOLERANCE,
    }
    sums = frame(db, sql_beside(__file__, "grid.sql"), parameters)
    names = frame(db, "SELECT sheet::BIGINT AS sheet, path || part AS file FROM private.sheets")
    sums = sums.with_columns(sheet=pl.col("origin") // 2**32, line=pl.col("origin") % 2**32)
    return sums.join(names, "sheet").sort("origin").drop("sheet", "origin")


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
