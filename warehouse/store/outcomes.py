"""Forecasts beside what was then caught, from which every score comes, and how far they have been scored."""

from datetime import date

import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.ingest.sets.vessels import vessels_of
from warehouse.rows import with_places
from warehouse.store.database import Database, frame, registered, replace, scalar, sql_beside
from warehouse.store.hashes import digest

FORECAST_OUTCOMES = sql_beside(__file__, "outcomes.sql")
# A repeated run makes new sets of equal rows, so sets count by their work.
STATE = """
    SELECT (SELECT bit_xor(hash(observations)) FROM observations WHERE fishery = $1),
           (SELECT bit_xor(DISTINCT hash(work_hash, kind, is_current)) FROM (
               FROM forecast_sets WHERE fishery = $1 AND issued < $2
               QUALIFY kind = 'backtest' OR set_id = max(set_id) OVER (PARTITION BY model, issued, kind))),
           (SELECT max(set_id) FROM forecast_sets WHERE fishery = $1 AND kind = 'backtest'),
           (SELECT bit_xor(DISTINCT hash(work_hash)) FROM holdouts WHERE fishery = $1)"""


def scoring_state(db: Database, name: str, fishery: Fishery, today: date) -> dict:
    """The row of `scored_periods` that scoring would write now. A period is scored once it has ended."""
    newest = scalar(db, "SELECT max(period_start) FROM observations WHERE fishery = ?", [name]) or today
    calendar = fishery.calendar
    before = calendar.start(min(calendar.number(today), calendar.number(newest) + 1))
    return {"fishery": name, "scored_before": before, "work_hash": digest(db.execute(STATE, [name, before]).fetchall())}


def forecast_outcomes(db: Database, state: dict) -> pl.DataFrame:
    replace(db, "scored_periods", [state], fishery=state["fishery"])
    return frame(db, f"SELECT * EXCLUDE (fishery) FROM ({FORECAST_OUTCOMES}) WHERE fishery = ?", [state["fishery"]])


def mark_central(db: Database, table: str, rows: pl.DataFrame) -> None:
    """`rows` have the table's key, and `is_central`."""
    key = " AND ".join(f"{table}.{column} = marked.{column}" for column in rows.columns if column != "is_central")
    with registered(db, "marked", rows):
        db.execute(
            f"UPDATE {table} SET is_central = marked.is_central FROM marked "
            f"WHERE {key} AND {table}.is_central IS DISTINCT FROM marked.is_central"
        )


def with_vessels(db: Database, fishery: Fishery, pairs: pl.DataFrame) -> pl.DataFrame:
    """Adds the `vessels` and `sets` behind each outcome."""
    calendar = fishery.calendar

    def between(since: date, before: date) -> pl.DataFrame:
        rows = with_places(vessels_of(db, fishery, since, before), fishery)
        return rows.select("lat", "lon", "vessels", "sets", since=pl.col("period_start").clip(since))

    parts = pairs.filter(pl.col("since") > pl.col("target_start"))["since"].unique()
    found = [between(day, calendar.start(calendar.number(day) + 1)) for day in parts]
    found.append(between(min(pairs["target_start"].unique(), default=date.max), date.max))
    return pairs.join(pl.concat(found), ["since", "lat", "lon"], "left")
