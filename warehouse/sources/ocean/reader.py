"""Reduces a source's files to the cells and periods of any number of targets, in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, partial
from itertools import groupby, product
from pathlib import Path

import numpy as np

from warehouse.calendar import Calendar
from warehouse.config.ocean import OceanSource
from warehouse.grid import Grid
from warehouse.sources.ocean.file import OceanFile
from warehouse.sources.ocean.periods import Feed
from warehouse.sources.ocean.regridding import Regridder
from warehouse.sources.ocean.stack import FileStack, NoCompletePeriod
from warehouse.sources.ocean.steps import MONTH, days_covered

VALUES_AT_ONCE = 4_000_000
WORKERS = min(4, os.cpu_count() or 1)
GLOBE = Grid(-90, -180, 180, 360, 1)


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
    file = OceanFile(path, source)
    degrees = round(max(file.pixels.spacing), 4)
    if source.climatology:
        return Description(None, None, degrees)
    first, last = days_covered(file.timeline.steps(MONTH))
    if file.timeline.days is None:
        # A lone step learns its length from the files around it, so an update must read those with it.
        first, last = first - timedelta(1), last + timedelta(8)
    return Description(first, last, degrees)


def reduce(files: Sequence[Path], name: str, source: OceanSource, targets: Sequence[Target]) -> Iterator[Reduced]:
    """Each complete period of each target and variable once, a year or less at a time."""
    if not files:
        return
    stack, has_values = FileStack(files, name, source), set()
    for reduced in _batches(stack, targets):
        has_values.add(bool(reduced.coverage.any()))
        yield reduced
    # Files that hold values elsewhere are sound, and the checks will ask about the box.
    everywhere = (Target(GLOBE, target.calendar) for target in targets)
    if has_values == {False} and not any(each.coverage.any() for each in _batches(stack, list(everywhere))):
        where = "at depths_m" if source.depths_m else "anywhere"
        raise NoCompletePeriod(f"{stack.label}: {source.variable} is empty: it has no valid value {where}")


def _batches(stack: FileStack, targets: Sequence[Target]) -> Iterator[Reduced]:
    with ThreadPoolExecutor(WORKERS) as pool:
        running: deque[Future[Reduced]] = deque()
        for job in _jobs(stack, targets):
            running.append(pool.submit(job))
            if len(running) > WORKERS:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def _jobs(stack: FileStack, targets: Sequence[Target]) -> Iterator[Callable[[], Reduced]]:
    """A year at a time for all targets, so that each finds that year's file open and its chunks in the cache."""
    source, regridders = stack.source, cache(partial(stack.regridders, most_pixels=VALUES_AT_ONCE))
    feeds = {calendar: stack.periods(calendar) for calendar in dict.fromkeys(target.calendar for target in targets)}
    depths = dict(zip(source.variables(stack.name), source.depths_m or [None], strict=True))

    def reduced(target: Target, variable: str, batch: dict[int, Feed], bands: list[Regridder]) -> Reduced:
        fields = (stack.composites(list(batch.values()), depths[variable], band, VALUES_AT_ONCE) for band in bands)
        parts = zip(*map(Regridder.to_cells, bands, fields, strict=True), strict=True)
        values, coverage = (np.concatenate(each, axis=1) for each in parts)
        paths = [list(stack.holders[max(feed)])[-1].path for feed in batch.values()]
        return Reduced(target, variable, np.array(list(batch)), values, coverage, paths)

    years = sorted({period // calendar.per_year for calendar in feeds for period in feeds[calendar]})
    for year, target in product(years, dict.fromkeys(targets)):
        feed, per_year = feeds[target.calendar], target.calendar.per_year
        layouts = {
            period: stack.layouts(feed[period])
            for period in range(year * per_year, (year + 1) * per_year)
            if period in feed and (source.climatology or target.wants(period))
        }
        for layout, alike in groupby(layouts, layouts.get):
            periods, bands = list(alike), regridders(target.grid, layout)
            count = max(1, VALUES_AT_ONCE // max(target.grid.size, *(band.size for band in bands)))
            for first, variable in product(range(0, len(periods), count), depths):
                batch = {period: feed[period] for period in periods[first : first + count]}
                yield partial(reduced, target, variable, batch, bands)
