"""Columns that every table of a fishery's cells and periods derives in the same way."""

import polars as pl

from warehouse.config.fishery import Fishery


def is_central(fishery: Fishery, rate: str = "cpue") -> pl.Expr:
    """Over a frame of `period` and `rate`. The median is that of the frame's rows, so cut them in time first."""
    cpue, period = pl.col(rate), pl.col("period")
    if fishery.label == "median":
        return cpue > cpue.median().over(fishery.calendar.month_of(period))
    return cpue > cpue.quantile(2 / 3, "linear").over(period)


def with_places(rows: pl.DataFrame, fishery: Fishery) -> pl.DataFrame:
    """Adds `period_start`, `lat` and `lon` to rows numbered by `period` and `cell`."""
    rows = rows.with_columns(pl.col("cell").cast(pl.Int32), period_start=fishery.calendar.starts(pl.col("period")))
    return rows.join(fishery.grid.centres(), on="cell", maintain_order="left")
