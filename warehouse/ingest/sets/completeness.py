"""Tells a period whose export stops short from one in which the fleet went home as usual."""

import polars as pl

from warehouse.calendar import Calendar
from warehouse.store.database import Database, frame

PERIODS_COMPARED = 12
SEASON_LEEWAY_DAYS = 3


def period_ends(db: Database, source: str, calendar: Calendar) -> pl.DataFrame:
    """Each `period` with dated sets, and whether it `stops_early`. That depends on no later period."""
    days = frame(db, "SELECT DISTINCT day FROM private.sets_of(?, '') WHERE NOT is_monthly", [source])
    day, period, idle = pl.col("day"), pl.col("period"), pl.col("idle")
    by_period = days.group_by(period=calendar.numbers(day))
    ends = by_period.agg(day.max(), pause=day.sort().diff().max().dt.total_days() - 1).sort("period")
    ends = ends.with_columns(idle=(calendar.starts(period + 1) - day).dt.total_days() - 1)
    usual = pl.max_horizontal(idle, "pause").shift().rolling_median(PERIODS_COMPARED, min_samples=1)
    in_season = usual.over(period % calendar.per_year) + SEASON_LEEWAY_DAYS
    stops_early = (idle > 2 * usual + 1).fill_null(False) & (idle > in_season).fill_null(True)
    return ends.select(period, stops_early=stops_early)
