"""Where each kind of layer is stored."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.grid import wrapped
from warehouse.ingest.layers import CELLS, Layer
from warehouse.store.database import Database, insert, registered, select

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
    keeps_gaps: bool  # files are gone, so a place that the others lack may have come from those

    def write(self, layer: Layer, reduced: Reduced) -> pl.DataFrame:
        """Replaces the periods that have values.

        Returns the rows to validate: all the cells, but only each period's extremes of the larger layers.
        """
        values = reduced.values.reshape(len(reduced.periods), -1).astype(np.float32)
        is_known = ~np.isnan(values)
        if layer.name == CELLS:
            rows = self._rows(layer, reduced, is_known)
            table, time = ("ocean_normals", "period_of_year") if self.is_normal else ("ocean_series", "period_start")
            place = ["lat", "lon"] if self.keeps_gaps else []
            self._replace(
                table, rows.select(time, "lat", "lon", "value", "coverage"), [time, *place], variable=reduced.variable
            )
            return rows.select(*CHECKED)

        periods = pl.DataFrame({"period": reduced.periods})
        if layer.is_basin:
            weights = reduced.coverage.reshape(values.shape)
            means = periods.select(
                period_start=self.fishery.calendar.starts(pl.col("period")),
                value=np.nansum(values * weights, axis=1, dtype=float) / weights.sum(axis=1, dtype=float).clip(1e-9),
            )
            spanned = means.filter(is_known.mean(axis=1) >= LEAST_BASIN_SHARE)
            self._replace("indices", spanned, ["period_start"], variable=layer.name)
        else:
            key = {"layer": layer.name, "variable": reduced.variable}
            pixels = [
                self._filled(field, int(period), key).tobytes()
                for period, field in zip(reduced.periods, values, strict=True)
            ]
            fields = periods.with_columns(pixels=pl.Series(pixels)).filter(is_known.sum(axis=1) > 0)
            self._replace("private.fields", fields, ["period"], **key)
        is_extreme = np.zeros_like(is_known)
        for sign in (1, -1):
            is_extreme[np.arange(len(values)), np.where(is_known, sign * values, -np.inf).argmax(axis=1)] = True
        return self._rows(layer, reduced, is_extreme & is_known).select(*CHECKED)

    def nothing_to_check(self) -> pl.DataFrame:
        return pl.DataFrame(schema=CHECKED)

    def _replace(self, table: str, rows: pl.DataFrame, by: list[str], **key: str) -> None:
        """`by` starts with the column of time."""
        if rows.is_empty():
            return
        key |= {"fishery": self.name, "source": self.source}
        same = [*(f"{column} = ${column}" for column in key), *(f"old.{column} = new.{column}" for column in by)]
        with registered(self.db, "new", rows.select(by).unique()):
            self.db.execute(f"DELETE FROM {table} AS old USING new WHERE {' AND '.join(same)}", key)
        insert(self.db, table, rows, **key)

    def _filled(self, field: np.ndarray, period: int, key: dict[str, str]) -> np.ndarray:
        if self.keeps_gaps:
            for old in select(self.db, "private.fields", fishery=self.name, source=self.source, period=period, **key)[
                "pixels"
            ]:
                return np.where(np.isnan(field), np.frombuffer(old, np.float32), field)
        return field

    def _rows(self, layer: Layer, reduced: Reduced, chosen: np.ndarray) -> pl.DataFrame:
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
