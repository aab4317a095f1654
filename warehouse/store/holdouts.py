"""Reads and adds to the holdout forecasts. Here `issue` and `period` count from the calendar's `first_period`."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.store.database import Database, frame, insert, scalar

FIGURES = ("cpue", "cpue_p10", "cpue_p90", "p_central", "p_catch")
ROWS: dict[Any, Any] = {"model": pl.String, "work_hash": pl.String}
ROWS |= dict.fromkeys(("issue", "period", "cell"), pl.Int32) | dict.fromkeys(FIGURES, pl.Float64)
AMONG = "work_hash IN (SELECT unnest(?::VARCHAR[]))"


def stored_holdouts(
    db: Database, name: str, fishery: Fishery, first_period: int, hashes: Sequence[str]
) -> pl.DataFrame:
    rows = frame(db, f"FROM holdouts WHERE fishery = ? AND {AMONG}", [name, hashes]).with_columns(
        issue=fishery.calendar.numbers(pl.col("issued")) - first_period,
        period=fishery.calendar.numbers(pl.col("target_start")) - first_period,
        cell=fishery.grid.cell_of(pl.col("lat"), pl.col("lon")),
    )
    return rows.select(*ROWS).cast(ROWS)


def keep_holdouts(db: Database, name: str, fishery: Fishery, first_period: int, rows: pl.DataFrame, run: str) -> None:
    """`rows` also have `catch_delay` and `fleet_as_of`. Earlier issues stay, if their catch was as late."""
    if rows.is_empty():
        return
    starts = {"issued": "issue", "target_start": "period"}
    rows = rows.join(fishery.grid.centres(), "cell").with_columns(
        **{day: fishery.calendar.starts(pl.col(number) + first_period) for day, number in starts.items()},
        lead=pl.col("period") - pl.col("issue") + 1,
    )
    db.execute(
        f"DELETE FROM holdouts WHERE fishery = ? AND (catch_delay <> ? OR issued >= ? AND NOT {AMONG})",
        [name, rows["catch_delay"][0], rows["issued"].min(), rows["work_hash"].unique().to_list()],
    )
    held = frame(db, "SELECT DISTINCT work_hash FROM holdouts WHERE fishery = ?", [name])
    new = rows.join(held, "work_hash", "anti").drop("issue", "period", "cell").sort("model", "issued", "lead")
    insert(db, "holdouts", new, fishery=name, run_id=run, set_id=scalar(db, "SELECT nextval('private.set_ids')"))
