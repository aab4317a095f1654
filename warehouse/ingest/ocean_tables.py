"""Where each kind of layer is stored."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.grid import wrapped
from warehouse.ingest.layers import CELLS, Layer
from warehouse.store.database import Database, delete, insert

if TYPE_CHECKING:
    from warehouse.sources.ocean.reader import Reduced

# A basin's mean counts only where the files span its box, or it would depend on how wide they are.
LEAST_BASIN_SHARE = 0.95
CHECKED = {
    "file": pl.Categorical,
    "layer": pl.Categorical,
    "variable": pl.Categorical,
    "period_start": pl.Date,
    "lat": pl.Float64,
    "lon": pl.Float64,
    "value": pl.Float32,
}
NORMAL_YEAR = 2001  # dates a climatology's periods in messages


@dataclass(frozen=True)
class OceanTables:
    db: Database
    name: str
    fishery: Fishery
    source: str
    is_normal: bool

    def clear(self) -> None:
        for table in ("ocean_series", "ocean_normals", "indices", "private.fields", "private.absorbed"):
            delete(self.db, table, fishery=self.name, source=self.source)

    def delete(self, layer: Layer, periods: range) -> None:
        own = "fishery = ? AND source = ?"
        if layer.name == CELLS and self.is_normal:
            delete(self.db, "ocean_normals", fishery=self.name, source=self.source)
        elif layer.name == CELLS or layer.is_basin:
            calendar = self.fishery.calendar
            days = [calendar.start(max(period, calendar.per_year)) for period in (periods.start, periods.stop)]
            table = "indices" if layer.is_basin else "ocean_series"
            where = f"{own} AND period_start >= ? AND period_start < ?"
            self.db.execute(f"DELETE FROM {table} WHERE {where}", [self.name, self.source, *days])
        else:
            self.db.execute(
                f"DELETE FROM private.fields WHERE {own} AND layer = ? AND period >= ? AND period < ?",
                [self.name, self.source, layer.name, periods.start, periods.stop],
            )

    def write(self, layer: Layer, reduced: "Reduced") -> pl.DataFrame:
        """Returns the rows to validate: all the cells, but only each period's extremes of the larger layers."""
        values = reduced.values.reshape(len(reduced.periods), -1).astype(np.float32)
        is_known = ~np.isnan(values)
        key = {"fishery": self.name, "source": self.source}
        if layer.name == CELLS:
            rows = self._rows(layer, reduced, is_known)
            table, time = ("ocean_normals", "period_of_year") if self.is_normal else ("ocean_series", "period_start")
            insert(self.db, table, rows.select("variable", time, "lat", "lon", "value", "coverage"), **key)
            return rows.select(*CHECKED)

        periods = pl.DataFrame({"period": reduced.periods})
        if layer.is_basin:
            weights = reduced.coverage.reshape(values.shape)
            means = periods.select(
                period_start=self.fishery.calendar.starts(pl.col("period")),
                value=np.nansum(values * weights, axis=1, dtype=float) / weights.sum(axis=1, dtype=float).clip(1e-9),
            )
            insert(
                self.db, "indices", means.filter(is_known.mean(axis=1) >= LEAST_BASIN_SHARE), **key, variable=layer.name
            )
        else:
            fields = periods.with_columns(pixels=pl.Series([field.tobytes() for field in values]))
            insert(self.db, "private.fields", fields, **key, layer=layer.name, variable=reduced.variable)
        is_extreme = np.zeros_like(is_known)
        for sign in (1, -1):
            is_extreme[np.arange(len(values)), np.where(is_known, sign * values, -np.inf).argmax(axis=1)] = True
        return self._rows(layer, reduced, is_extreme & is_known).select(*CHECKED)

    def nothing_to_check(self) -> pl.DataFrame:
        return pl.DataFrame(schema=CHECKED)

    def _rows(self, layer: Layer, reduced: "Reduced", chosen: np.ndarray) -> pl.DataFrame:
        step, row, column = np.nonzero(chosen.reshape(reduced.values.shape))
        calendar = self.fishery.calendar
        steps = pl.DataFrame(
            {"period_of_year": reduced.periods, "file": [str(path) for path in reduced.files]},
            schema_overrides={"file": pl.Categorical},
        ).with_columns(
            period_start=calendar.starts(pl.col("period_of_year") + self.is_normal * NORMAL_YEAR * calendar.per_year)
        )
        return steps[step].with_columns(
            layer=pl.lit(layer.name, pl.Categorical),
            variable=pl.lit(reduced.variable, pl.Categorical),
            lat=layer.grid.lats[row],
            lon=wrapped(layer.grid.lons)[column],
            value=reduced.values[step, row, column].astype(np.float32),
            coverage=reduced.coverage[step, row, column],
        )
