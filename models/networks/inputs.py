"""Periods and cells turned into what networks take. Forecasts and the papers' experiments share these."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from models.history import Field, History
from models.interface import Samples
from models.series import Floats, Ints

TRIM_PERCENT = 0.5  # a few coastal blooms would otherwise take up all of chlorophyll's range
MOST_FRAMES_FOR_RANGE = 50


@dataclass(frozen=True)
class Places:
    """Cells at periods, with whatever a feature table says of their ocean."""

    period: Ints
    cell: Ints
    ocean: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, samples: Samples) -> "Places":
        return cls(samples.period, samples.cell, samples.ocean)

    def pick(self, by_period: Callable[[Ints], Floats]) -> Floats:
        """These places' values, from a function that gives [period, cell]."""
        periods, index = np.unique(self.period, return_inverse=True)
        return by_period(periods)[index.reshape(self.period.shape), self.cell]


@dataclass(frozen=True)
class Ranges:
    """The ocean variables that a network takes, and the values of each that become 0 and 1."""

    names: tuple[str, ...]
    bounds: Floats  # [variable, 2]

    @classmethod
    def of(cls, variables: Iterable[tuple[str, Floats]]) -> "Ranges":
        """Variables with no value at all are left out."""
        known = {name: values[np.isfinite(values)] for name, values in variables}
        names = tuple(sorted(name for name in known if known[name].size))
        bounds = [np.percentile(known[name], [TRIM_PERCENT, 100 - TRIM_PERCENT]) for name in names]
        return cls(names, np.reshape(bounds, (-1, 2)))

    @classmethod
    def of_pixels(cls, pixels: Field | None, periods: Ints) -> "Ranges":
        periods = np.unique(periods)
        some = np.random.default_rng(0).permutation(periods)[:MOST_FRAMES_FOR_RANGE]
        return cls.of((name, series.at(some)) for name, series in (pixels.variables if pixels else {}).items())

    @classmethod
    def from_state(cls, state: Mapping[str, np.ndarray]) -> "Ranges":
        return cls(tuple(state["variables"].tolist()), state["bounds"])

    def to_state(self) -> dict[str, np.ndarray]:
        return {"variables": np.array(self.names, dtype=str), "bounds": self.bounds}

    def scaled(self, shape: tuple[int, ...], values_of: Callable[[str], Floats], missing: float) -> Floats:
        """[*shape, variable] in 0..1."""
        scaled = np.empty((*shape, len(self.names)), "float32")
        for channel, (name, (low, high)) in enumerate(zip(self.names, self.bounds.tolist(), strict=True)):
            scaled[..., channel] = (values_of(name) - low) / (high - low or 1)
        return np.nan_to_num(scaled.clip(0, 1, out=scaled), copy=False, nan=missing)


def ocean_values(history: History, places: Places, ranges: Ranges) -> Floats:
    """[place, variable]: what the places hold, or else the ocean's normal plus its fading anomaly."""

    def values_of(name: str) -> Floats:
        held = places.ocean.get(name, np.full(places.period.shape, np.nan))
        if name not in history.ocean:
            return held
        return np.where(np.isnan(held), places.pick(history.ocean[name].at), held)

    return ranges.scaled(places.period.shape, values_of, missing=0.5)


def patches(history: History, places: Places, ranges: Ranges) -> tuple[Floats, Floats]:
    """The field that patches are cut from, with land at 0, and each place's cut."""
    pixels = history.pixels
    assert pixels, "a model that declares patches is given pixels"
    periods, frame = np.unique(places.period, return_inverse=True)
    shape = (len(periods), *pixels.variables[ranges.names[0]].values.shape[1:])
    cuts = np.stack([frame, pixels.rows[places.cell], pixels.columns[places.cell], np.zeros_like(frame)], axis=-1)
    return ranges.scaled(shape, lambda name: pixels.variables[name].at(periods), missing=0), cuts


def categories(history: History, places: Places) -> tuple[Ints, tuple[int, ...]]:
    """[place, 3]: the month, the grid's column and its row, each counted from 0; and how many of each there are."""
    (lons, column), (lats, row) = (np.unique(axis, return_inverse=True) for axis in (history.lon, history.lat))
    codes = np.stack([history.month_of(places.period) - 1, column[places.cell], row[places.cell]], axis=-1)
    return codes.astype("int32"), (12, len(lons), len(lats))


def month_and_position(history: History, places: Places) -> Floats:
    """[place, 3]: the month's place in the season, and the longitude's and latitude's in the box, each in 0..1."""
    codes, counts = categories(history, places)
    opening = next((month for month in sorted(history.season) if (month - 2) % 12 + 1 not in history.season), 1)
    codes[..., 0] = (codes[..., 0] + 1 - opening) % 12
    last_month = max((month - opening) % 12 for month in history.season)
    return (codes / np.maximum([last_month, counts[1] - 1, counts[2] - 1], 1)).clip(0, 1)
