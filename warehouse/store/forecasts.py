"""Writes forecasts and backtests in sets. No forecast is ever dropped: a rerun moves it to the history."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import date

import numpy as np
import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.rows import with_places
from warehouse.store.database import Database, frame, insert, registered, scalar


@dataclass(frozen=True)
class ForecastSet:
    fishery: str
    model: str
    issued: date
    kind: str  # "live", "replay" or "backtest"
    catch_delay: int
    run_id: str
    work_hash: str
    fleet_as_of: date | None = None
    sets_before: date | None = None


def forecast_rows(
    fishery: Fishery, issues: np.ndarray, targets: np.ndarray, is_sea: np.ndarray, figures: Mapping[str, np.ndarray]
) -> pl.DataFrame:
    """`is_sea` and each figure are [row, cell], and `issues` and `targets` number each row's periods."""
    row, cell = np.nonzero(is_sea)
    rows = pl.DataFrame({"issue": issues[row], "period": targets[row], "cell": cell})
    rows = rows.with_columns(**{name: values[row, cell] for name, values in figures.items()})
    rows = with_places(rows, fishery).select(
        "lat",
        "lon",
        *figures,
        issued=fishery.calendar.starts(pl.col("issue")),
        lead=pl.col("period") - pl.col("issue") + 1,
        target_start="period_start",
    )
    if "normal" in figures:
        ocean_part = pl.col("ocean_part") if "ocean_part" in figures else pl.lit(0.0)
        rows = rows.with_columns(ocean_part=ocean_part, catch_part=pl.col("cpue") - pl.col("normal") - ocean_part)
    return rows


def earlier_run(db: Database, wanted: ForecastSet) -> str | None:
    """The run that did this very work, if its rows still stand."""
    query = "SELECT run_id FROM forecast_sets WHERE is_current AND (fishery, model, work_hash) = (?, ?, ?)"
    return scalar(db, query, [wanted.fishery, wanted.model, wanted.work_hash])


def newest_issue(db: Database, fishery: str) -> date | None:
    query = "SELECT max(issued) FROM forecast_sets WHERE is_current AND kind <> 'backtest' AND model = 'ensemble'"
    return scalar(db, f"{query} AND fishery = ?", [fishery])


def store_forecasts(db: Database, new: ForecastSet, model_id: str, rows: pl.DataFrame) -> None:
    retire(db, new)
    _add(db, "forecasts", new, model_id, rows)


def repeat_forecasts(db: Database, new: ForecastSet) -> None:
    rows = frame(db, "SELECT * EXCLUDE (run_id, set_id) FROM forecasts WHERE set_id = ?", [_current_set(db, new)])
    store_forecasts(db, new, rows["model_id"][0], rows)


def store_backtest(db: Database, new: ForecastSet, model_id: str, rows: pl.DataFrame) -> None:
    """Replaces any earlier backtest of the same issue, lead and `catch_delay`, which the rows may give."""
    rows = rows if "catch_delay" in rows else rows.with_columns(catch_delay=new.catch_delay)
    overlap = (
        "FROM backtests WHERE fishery = $1 AND model = $2 AND issued BETWEEN $3 AND $4 "
        "AND (issued, target_start, catch_delay) IN (SELECT (issued, target_start, catch_delay) FROM replaced)"
    )
    key = [new.fishery, new.model, rows["issued"].min(), rows["issued"].max()]
    with registered(db, "replaced", rows.select("issued", "target_start", "catch_delay").unique()):
        db.execute(f"UPDATE forecast_sets SET is_current = false WHERE set_id IN (SELECT set_id {overlap})", key)
        db.execute(f"DELETE {overlap}", key)
    _add(db, "backtests", new, model_id, rows)


def _current_set(db: Database, like: ForecastSet) -> int | None:
    query = "SELECT set_id FROM forecast_sets WHERE is_current AND kind <> 'backtest'"
    return scalar(db, f"{query} AND (fishery, model, issued) = (?, ?, ?)", [like.fishery, like.model, like.issued])


def retire(db: Database, like: ForecastSet) -> None:
    if (set_id := _current_set(db, like)) is not None:
        db.execute("INSERT INTO forecast_history FROM forecasts WHERE set_id = ?", [set_id])
        db.execute("DELETE FROM forecasts WHERE set_id = ?", [set_id])
        db.execute("UPDATE forecast_sets SET is_current = false WHERE set_id = ?", [set_id])


def _add(db: Database, table: str, new: ForecastSet, model_id: str, rows: pl.DataFrame) -> None:
    ids = {"set_id": scalar(db, "SELECT nextval('private.set_ids')"), "model_id": model_id}
    insert(db, "forecast_sets", [asdict(new)], **ids, is_current=True)
    insert(db, table, rows, **ids, fishery=new.fishery, model=new.model, run_id=new.run_id)
