"""Finds the forecasts that would give away the catch of fewer than three vessels.

Each issue is screened once, by the sets that it was made from: those that come or go later do not change it.
"""

from collections.abc import Collection
from typing import Any

import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.config.project import Project
from warehouse.ingest.definition import as_stored
from warehouse.ingest.sets.vessels import too_few_vessels, vessels_of
from warehouse.normals import NORMAL_YEARS
from warehouse.store.database import Database, frame, insert, select

UNSCREENED = """
    SELECT set_id, fishery, coalesce(newest_period, issued) AS newest_catch,
           (SELECT arg_max(member, cpue_weight) FILTER (cpue_weight >= 0.5) FROM ensemble_weights w
            WHERE (w.fishery, w.model_id) = (s.fishery, s.model_id)) AS main_member
    FROM forecast_sets s LEFT JOIN (FROM input_ages WHERE is_own_catch) USING (run_id, fishery, issued)
    WHERE model = 'ensemble' AND kind <> 'backtest' AND is_current AND NOT is_screened
"""

PERIOD, IS_THIN = pl.col("period"), too_few_vessels()


def screen_forecasts(db: Database, project: Project, public_sources: Collection[str]) -> None:
    """Fills `withheld_cells`. What a publisher has made public needs no screening."""
    unscreened = frame(db, UNSCREENED)
    for (name,), issues in unscreened.group_by("fishery"):
        stored = select(db, "fisheries", fishery=name).row(0, named=True)
        if stored["catch_source"] not in public_sources:
            fishery = as_stored(stored, project)
            observed = _numbered(select(db, "observations", fishery=name), fishery, "period_start")
            # An observation whose sets are no longer held has a row with none.
            sets = observed.join(vessels_of(db, fishery), ["period", "cell"], "left")
            for issue in issues.iter_rows(named=True):
                insert(db, "withheld_cells", _withheld(db, fishery, sets, issue), fishery=name)
        query = "UPDATE forecast_sets SET is_screened = true WHERE set_id IN (SELECT unnest(?))"
        db.execute(query, [issues["set_id"].to_list()])


def _withheld(db: Database, fishery: Fishery, sets: pl.DataFrame, issue: dict[str, Any]) -> pl.DataFrame:
    query = "SELECT set_id, lead, lat, lon, target_start FROM forecasts WHERE set_id = ?"
    rows = _numbered(frame(db, query, [issue["set_id"]]), fishery, "target_start")
    newest = fishery.calendar.number(issue["newest_catch"])
    known = sets.filter(newest >= PERIOD)
    recent = known.filter(newest - NORMAL_YEARS * fishery.calendar.per_year < PERIOD)
    # The sets that a figure may rest on. A baseline with most of the weight passes on the few that it copies.
    pools = [(recent, ["cell"])]
    if issue["main_member"] == "climatology":
        pools.append((recent, ["cell", "month"]))
    if issue["main_member"] == "persistence":
        pools.append((known.filter(PERIOD.max().over("cell") == PERIOD), ["cell"]))
    # Even an unfished cell's forecast is the mean of the whole fleet.
    if not recent.select(IS_THIN).item():
        rows = pl.concat(rows.join(pool.group_by(keys).having(IS_THIN).len(), keys, "semi") for pool, keys in pools)
    return rows.select("set_id", "lead", "lat", "lon").unique()


def _numbered(rows: pl.DataFrame, fishery: Fishery, day: str) -> pl.DataFrame:
    period = fishery.calendar.numbers(pl.col(day)).cast(pl.Int32)
    cell = fishery.grid.cell_of(pl.col("lat"), pl.col("lon"))
    return rows.with_columns(period=period, month=fishery.calendar.month_of(period), cell=cell)
