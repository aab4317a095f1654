"""Which periods the warehouse holds of a source, and for how much of the sea."""

import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.store.database import Database, frame, sql_beside


def held_periods(db: Database, name: str, fishery: Fishery, source: str) -> pl.DataFrame:
    """`period_start` and `share` of sea cells, from the source's first period to its last; null in gaps."""
    calendar = fishery.calendar
    held = frame(db, sql_beside(__file__, "extent.sql"), {"fishery": name, "source": source})
    numbers = held.select(calendar.numbers(pl.col("period_start"))).to_series()
    every = pl.DataFrame({"period": range(min(numbers, default=0), max(numbers, default=-1) + 1)})
    if source.startswith("catch."):
        every = every.filter(calendar.month_of(pl.col("period")).is_in(fishery.months))
    return every.select(period_start=calendar.starts(pl.col("period"))).join(
        held, on="period_start", how="left", maintain_order="left"
    )
