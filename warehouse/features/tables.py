"""Builds `features.MODEL` from arrays that are already cut to what was known."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.grid import Grid
from warehouse.ingest.layers import Layer
from warehouse.rows import with_places
from warehouse.store.database import Database, quoted, registered, replace

LEAST_CORRELATION = 0.1
MOST_FACTORS = 8


def tabular_rows(
    fishery: Fishery,
    first_period: int,
    effort: np.ndarray,
    cpue: np.ndarray,
    central: np.ndarray | None = None,
    cells: np.ndarray | None = None,
) -> pl.DataFrame:
    """A row per fished cell and period. `step` counts periods as the arrays do, and `cells` says where columns lie."""
    step, column = place = np.nonzero(np.isfinite(cpue))
    rows = pl.DataFrame(
        {"step": step, "period": step + first_period, "cell": column if cells is None else cells[column]}
    )
    rows = rows.with_columns(month=fishery.calendar.month_of(pl.col("period")), effort=effort[place], cpue=cpue[place])
    return with_places(rows.with_columns(is_central=None if central is None else central[place] > 0), fishery)


def ocean_column(rows: pl.DataFrame, values: np.ndarray, is_normal: bool) -> pl.Series:
    """The variable in each row's own cell and period; null where it is missing or was not published yet."""
    step, cell = rows["step"].to_numpy(), rows["cell"].to_numpy()
    if is_normal:
        step = step % len(values)
    column = np.full(len(rows), np.nan, np.float32)
    known = step < len(values)
    column[known] = values[step[known], cell[known]]
    return pl.Series(column, nan_to_null=True)


def patch_centres(cells: Grid, layer: Layer) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's centre as a row and column of the layer's pixels."""
    pixels = layer.grid
    rows = np.repeat((cells.lats - pixels.south) / pixels.degrees - 0.5, cells.columns)
    columns = np.tile((cells.lons - pixels.west) / pixels.degrees - 0.5, cells.rows)
    return rows.round(6), columns.round(6)


def screen(rows: pl.DataFrame, ocean: Mapping[str, pl.Series]) -> pl.DataFrame:
    """Keeps the variables that correlate most with CPUE, and the best one whatever its correlation."""
    pairs = {
        name: pl.DataFrame({"factor": column, "cpue": rows["cpue"]}).drop_nulls() for name, column in ocean.items()
    }
    table = pl.DataFrame(
        [
            (name, pair.select(pl.corr(pl.col("factor").cast(float), "cpue")).item(), len(pair))
            for name, pair in pairs.items()
        ],
        schema={"variable": pl.String, "correlation": pl.Float64, "samples": pl.Int32},
        orient="row",
    ).fill_nan(None)
    strength = pl.col("correlation").abs()
    place = strength.rank("ordinal", descending=True)
    is_kept = (place == 1) | ((strength >= LEAST_CORRELATION) & (place <= MOST_FACTORS))
    return table.with_columns(is_kept=is_kept.fill_null(False))


def store_table(db: Database, model: str, fishery: str, rows: pl.DataFrame) -> None:
    """Fisheries share the table, so it has the ocean columns of them all."""
    table = f"features.{quoted(model)}"
    db.execute(f"CREATE TABLE IF NOT EXISTS {table} (fishery VARCHAR)")
    with registered(db, "shape", rows.clear()):
        columns = db.execute("DESCRIBE shape").fetchall()
    for name, kind, *_ in columns:
        # Fixed-size arrays would tie the table to today's window.
        db.execute(f"ALTER TABLE {table} ADD COLUMN IF NOT EXISTS {quoted(name)} {re.sub(r'[0-9]+]', ']', kind)}")
    replace(db, table, rows, fishery=fishery)
