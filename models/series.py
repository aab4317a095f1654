"""A quantity through time, with its seasonal normal and its projection past the newest known period."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]

MOST_PERSISTENCE = 0.98


def mean_of_known(values: Floats, axis: int | None = 0) -> Floats:
    """`nanmean` that gives NaN, with no warning, where nothing is known."""
    count = np.isfinite(values).sum(axis=axis)
    return np.where(count > 0, np.nansum(values, axis=axis) / np.maximum(count, 1), np.nan).astype(values.dtype)


def joined(parts: Sequence[Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Tables of the same columns, one after another."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@dataclass(frozen=True)
class Series:
    """Values as [period, ...], NaN where missing. Periods count from the first one of `History.first_year`."""

    values: Floats
    periods_per_year: int
    hidden: int = 0  # periods before an issue that were not published by then
    is_normal: bool = False  # a climatology: `values` holds one year, which stands for every year

    def before(self, period: int) -> "Series":
        return self if self.is_normal else replace(self, values=self.values[: max(period, 0)])

    @cached_property
    def end(self) -> int:
        """The period after the newest one with any value."""
        known = np.flatnonzero(np.isfinite(self.values).any(axis=tuple(range(1, self.values.ndim))))
        return int(known[-1]) + 1 if len(known) else 0

    @cached_property
    def normal(self) -> Floats:
        """[period of the year, ...]. A season never seen takes the all-year mean; NaN where nothing was ever seen."""
        year = self.periods_per_year
        seasons = np.stack([mean_of_known(self.values[season::year]) for season in range(year)])
        return np.where(np.isnan(seasons), mean_of_known(seasons), seasons)

    @cached_property
    def persistence(self) -> float:
        """The share of an anomaly that is left one period later."""
        recent = np.arange(max(self.end - 10 * self.periods_per_year, 0), self.end)
        anomalies = self.anomalies(recent)
        variance = float(np.square(anomalies[:-1], dtype=np.float64).sum())
        carried = float((anomalies[1:] * anomalies[:-1]).sum(dtype=np.float64))
        return float(np.clip(carried / variance, 0, MOST_PERSISTENCE)) if variance else 0.0

    def anomalies(self, periods: Ints) -> Floats:
        """Departures from the normal: 0 in gaps, and the newest one fading in periods not yet known."""
        last, left = self._last_anomaly(periods, periods, ())
        return last * (left * (periods >= 0)).reshape(-1, *[1] * (last.ndim - 1)).astype(last.dtype)

    def last_anomaly(self, period: Ints, cell: Ints, newest: Ints) -> Floats:
        """[2, row] the last anomaly up to `newest` and `period`, and the share of it that is left by `period`."""
        return np.array(self._last_anomaly(period, newest, (cell,) if self.values.ndim > 1 else ()))

    def _last_anomaly(self, period: Ints, newest: Ints, place: tuple) -> tuple[Floats, Floats]:
        if self.is_normal or not self.end:
            return np.zeros((len(period), *self.values.shape[1 + len(place) :]), self.values.dtype), 0.0 * period
        known = np.clip(np.minimum(period, newest), 0, self.end - 1)
        anomaly = np.nan_to_num(self.values[known, *place] - self.normal[known % self.periods_per_year, *place])
        gap = np.maximum(period - known, 0)
        return anomaly, (self.persistence if gap.any() else 1.0) ** gap  # persistence is itself made of anomalies

    def at(self, periods: Ints) -> Floats:
        """The best estimate for any period, past or future. NaN only where nothing was ever seen, as on land."""
        return self.normal[periods % self.periods_per_year] + self.anomalies(periods)
