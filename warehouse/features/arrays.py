"""A fishery's stored data as dense arrays [period, ...], NaN where unknown."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.ingest.layers import Layer
from warehouse.store.database import Database, scalar, select

FIRST_YEAR = """
    SELECT year(min(period_start)) FROM (
        SELECT period_start FROM observations WHERE fishery = $1
        UNION ALL SELECT period_start FROM support_observations WHERE fishery = $1
        UNION ALL SELECT period_start FROM ocean_series WHERE fishery = $1
    )
"""


@dataclass(frozen=True)
class Arrays:
    """Period 0 opens the first year with data, and every series stops just before the period numbered `end`."""

    db: Database
    name: str
    fishery: Fishery
    end: int

    @cached_property
    def first_year(self) -> int:
        return scalar(self.db, FIRST_YEAR, [self.name])

    @property
    def first_period(self) -> int:
        return self.first_year * self.fishery.calendar.per_year

    def is_sea(self) -> np.ndarray:
        cells = select(self.db, "cells", fishery=self.name)
        return cells.sort(self._cell)["is_sea"].to_numpy()

    def catch(self, source: str) -> tuple[np.ndarray, np.ndarray]:
        """Effort and nominal CPUE."""
        is_own = source == f"catch.{self.fishery.catch}"
        rows = self._select("observations") if is_own else self._select("support_observations", source=source)
        return self._on_cells(rows, "effort"), self._on_cells(rows, "cpue")

    def ocean(self, variable: str, is_normal: bool) -> np.ndarray:
        if is_normal:
            rows = select(self.db, "ocean_normals", fishery=self.name, variable=variable)
            return self._on_cells(rows.rename({"period_of_year": "period"}), "value", self.fishery.calendar.per_year)
        return self._on_cells(self._select("ocean_series", variable=variable), "value")

    def indices(self, source: str) -> Mapping[str, np.ndarray]:
        found = {}
        for (variable,), rows in self._select("indices", source=source).group_by("variable"):
            found[str(variable)] = values = np.full(self._length, np.nan, np.float32)
            values[rows["period"].to_numpy()] = rows["value"].to_numpy()
        return found

    def pixels(self, layer: Layer, variable: str, is_normal: bool) -> np.ndarray:
        first, length = (0, self.fishery.calendar.per_year) if is_normal else (self.first_period, self._length)
        values = np.full((length, layer.grid.rows, layer.grid.columns), np.nan, np.float32)
        self.db.execute(
            "SELECT period, pixels FROM private.fields WHERE fishery = ? AND layer = ? AND variable = ? "
            "AND period >= ? AND period < ?",
            [self.name, layer.name, variable, first, first + length],
        )
        while field := self.db.fetchone():
            values[field[0] - first] = np.frombuffer(field[1], np.float32).reshape(values.shape[1:])
        return values

    @property
    def _length(self) -> int:
        return max(self.end - self.first_period, 0)

    @property
    def _cell(self) -> pl.Expr:
        return self.fishery.grid.cell_of(pl.col("lat"), pl.col("lon"))

    def _select(self, table: str, **equal: str) -> pl.DataFrame:
        rows = select(self.db, table, fishery=self.name, **equal)
        period = self.fishery.calendar.numbers(pl.col("period_start")) - self.first_period
        return rows.with_columns(period=period).filter(pl.col("period").is_between(0, self._length, "left"))

    def _on_cells(self, rows: pl.DataFrame, column: str, length: int | None = None) -> np.ndarray:
        known = rows[column].to_numpy()
        values = np.full((length or self._length, self.fishery.grid.size), np.nan, known.dtype)
        values[rows["period"].to_numpy(), rows.select(self._cell).to_series().to_numpy()] = known
        return values
