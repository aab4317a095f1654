"""Columns that every table of a fishery's cells and periods derives in the same way."""

import polars as pl

from warehouse.config.fishery import Fishery


def with_places(rows: pl.DataFrame, fishery: Fishery) -> pl.DataFrame:
    """Adds `period_start`, `lat` and `lon` to rows numbered by `period` and `cell`."""
    rows = rows.with_columns(pl.col("cell").cast(pl.Int32), period_start=fishery.calendar.starts(pl.col("period")))
    return rows.join(fishery.grid.centres(), on="cell", maintain_order="left")
