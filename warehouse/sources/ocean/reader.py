"""Reduces a source's NetCDF files to the cells and periods of any number of targets, in bounded memory."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from warehouse.calendar import Calendar
from warehouse.config.ocean import OceanSource
from warehouse.grid import Grid
from warehouse.sources.ocean.axes import Pixels
from warehouse.sources.ocean.canvas import Canvas
from warehouse.sources.ocean.file import OceanFile
from warehouse.sources.ocean.periods import Feed
from warehouse.sources.ocean.series import Series
from warehouse.sources.ocean.steps import MONTH, days_covered

VALUES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Description:
    first: date | None  # the first and last day that the steps cover; None for a climatology
    last: date | None
    pixel_degrees: float


@dataclass(frozen=True)
class Target:
    grid: Grid
    calendar: Calendar
    first_period: int | None = None
    last_period: int | None = None

    def wants(self, period: int) -> bool:
        return (self.first_period or 0) <= period <= (period if self.last_period is None else self.last_period)


@dataclass(frozen=True)
class Reduced:
    target: Target
    variable: str
    periods: np.ndarray  # calendar numbers; for a climatology, places in the year
    values: np.ndarray  # [period, row, column], NaN where nothing is valid
    coverage: np.ndarray
    files: list[Path]  # the last file that fed each period


def describe(path: Path, source: OceanSource) -> Description:
    """A lone step of unstated length is given all the days it might cover; `reduce` learns from its neighbours."""
    file = OceanFile(path, source)
    steps = file.timeline.steps(MONTH) + ([] if file.timeline.days else file.timeline.steps(8))
    first, last = days_covered(steps) if steps else (None, None)
    return Description(first, last, round(max(file.pixels.spacing), 4))


def reduce(files: Sequence[Path], name: str, source: OceanSource, targets: Sequence[Target]) -> Iterator[Reduced]:
    """Each complete period of each target and variable once, a year or less at a time."""
    if not files:
        return
    series = Series(files, name, source)
    feeds = {calendar: series.periods(calendar) for calendar in {target.calendar for target in targets}}
    depths = dict(zip(source.variables(name), source.depths_m or [None], strict=True))

    @cache
    def bands(grid: Grid, layouts: tuple[Pixels, ...]) -> list[Canvas]:
        return series.canvases(grid, layouts, VALUES_AT_ONCE)

    for year in sorted({period // calendar.per_year for calendar in feeds for period in feeds[calendar]}):
        with closing(series):
            for target in dict.fromkeys(targets):
                feed, per_year = feeds[target.calendar], target.calendar.per_year
                periods = [p for p in range(year * per_year, (year + 1) * per_year) if p in feed]
                periods = periods if source.climatology else list(filter(target.wants, periods))
                for layouts, alike in groupby(periods, lambda period: series.layouts(feed[period])):  # noqa: B023
                    for batch in _batches(list(alike), target.grid, bands(target.grid, layouts)):
                        fed = [feed[period] for period in batch]
                        paths = [list(series.holders[max(steps)])[-1].path for steps in fed]
                        for variable, depth in depths.items():
                            parts = [
                                band.to_cells(*_composites(series, fed, depth, band))
                                for band in bands(target.grid, layouts)
                            ]
                            values, coverage = (np.concatenate(each, axis=1) for each in zip(*parts, strict=True))
                            yield Reduced(target, variable, np.array(batch), values, coverage, paths)


def _batches(periods: list[int], grid: Grid, bands: Sequence[Canvas]) -> list[list[int]]:
    count = max(1, VALUES_AT_ONCE // max(grid.size, *(band.size for band in bands)))
    return [periods[first : first + count] for first in range(0, len(periods), count)]


def _composites(
    series: Series, feeds: Sequence[Feed], depth: float | None, canvas: Canvas
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's mean over each period's steps, and whether it has one."""
    steps = sorted({step for feed in feeds for step in feed})
    if all(len(feed) == 1 for feed in feeds):
        values, valid = series.read(steps, depth, canvas)
        places = [steps.index(step) for feed in feeds for step in feed]
        return (values, valid) if len(steps) == len(feeds) else (values[places], valid[places])
    total, weight = np.zeros((2, len(feeds), *canvas.shape), np.float32)
    count = max(1, VALUES_AT_ONCE // max(canvas.size, 1))
    for place, feed in enumerate(feeds):
        for first in range(0, len(feed), count):
            some = list(feed)[first : first + count]
            values, valid = series.read(some, depth, canvas)
            days = np.array([feed[step] for step in some], np.float32)
            total[place] += np.einsum("s,srx->rx", days, values)
            weight[place] += np.einsum("s,srx->rx", days, valid)
        # A place that the files hold for only some of the steps has no complete period.
        for layouts in {series.layouts({step: 1}) for step in feed}:
            weight[place] *= canvas.reach(layouts)
    return np.divide(total, weight, out=np.zeros_like(total), where=weight > 0), weight > 0
