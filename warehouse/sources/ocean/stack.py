"""A source's files as one series of steps, each held by one file or shared out among several."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from warehouse.calendar import Calendar
from warehouse.config.ocean import OceanSource
from warehouse.errors import Refusal
from warehouse.grid import Grid
from warehouse.sources.ocean.axes import Pixels
from warehouse.sources.ocean.file import OceanFile, blaming, filled
from warehouse.sources.ocean.periods import Feed, complete_periods
from warehouse.sources.ocean.regridding import Regridder, bands, fit_together
from warehouse.sources.ocean.steps import LONGEST_MONTH, MONTH, Step, days_covered, usual_days
from warehouse.sources.ocean.storage import Storage


class NoCompletePeriod(Refusal):
    """The files are sound, but fill no period."""


class FileStack:
    def __init__(self, paths: Sequence[Path], name: str, source: OceanSource) -> None:
        self.name, self.source, self.storage = name, source, Storage(source)
        self.files = [OceanFile(path, source) for path in sorted(paths)]
        self.label = f"{self.files[0].path}" + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
        self.holders: dict[Step, dict[OceanFile, int]] = defaultdict(dict)
        spacing = usual_days([stamp for file in self.files for stamp in file.timeline.stamps])
        if source.step == "month" and spacing and spacing < 13:
            raise Refusal(f'{self.label}: step = "month", but the steps are {spacing:g} days apart; remove step')
        for file in self.files:
            for index, step in enumerate(self._steps(file, spacing)):
                self.holders[step][file] = index

    def _steps(self, file: OceanFile, spacing: float | None) -> list[Step]:
        if self.source.climatology:
            return [Step(month, month + 1, month + 2, MONTH) for month in file.months]
        if file.timeline.days is None and spacing is None:
            raise Refusal(
                f"{file.path}: it has one time step and does not say how long that is; "
                f'set step = "day", "8day" or "month" in [ocean.{self.name}]'
            )
        steps = file.timeline.steps(spacing or MONTH)
        if (longest := max(step.days for step in steps)) > LONGEST_MONTH:
            raise Refusal(
                f"{file.path}: a step covers {longest:.0f} days, and so long a mean cannot stand for a month; "
                "use monthly or shorter steps or, for an annual normal, set climatology = true"
            )
        return steps

    def periods(self, calendar: Calendar) -> dict[int, Feed]:
        steps = sorted(self.holders)
        if self.source.climatology:
            if len(steps) not in (1, 12):
                raise Refusal(
                    f"{self.label}: a climatology needs 12 months or one annual mean, not {len(steps)} months"
                )
            if len(steps) == len(self.layouts(steps)) == 1 and len(self.files) >= 12:
                raise Refusal(f"{self.label}: they do not say which month each holds; join them in one file of 12")
            return {place: {steps[(month - 1) % len(steps)]: 1.0} for place, month in enumerate(calendar.months())}
        if periods := complete_periods(steps, calendar):
            return periods
        first, last = days_covered(steps)
        period = "month" if calendar.period == "month" else "8-day period"
        raise NoCompletePeriod(
            f"{self.label}: no {period} is fully covered by its {steps[0].days:g}-day steps "
            f"({len(steps)} from {first} to {last}); add the missing days, or use a product of whole periods"
        )

    def layouts(self, steps: Iterable[Step]) -> tuple[Pixels, ...]:
        """The distinct sets of pixels in the files that hold these steps."""
        return tuple(dict.fromkeys(file.pixels for step in steps for file in self.holders[step]))

    def regridders(self, grid: Grid, layouts: Sequence[Pixels], most_pixels: int) -> list[Regridder]:
        paths = {file.pixels: file.path for file in reversed(self.files)}
        for other in layouts[1:]:
            if not fit_together(layouts[0], other):
                raise Refusal(
                    f"{paths[layouts[0]]} and {paths[other]} cover the same period on different pixels; "
                    "keep one of the two products"
                )
        with blaming(paths[layouts[0]]):
            return bands(grid, layouts, most_pixels)

    def composites(self, feeds: Sequence[Feed], depth: float | None, band: Regridder, most_values: int) -> np.ndarray:
        """Each pixel's mean over each period's steps."""
        steps, count = sorted({step for feed in feeds for step in feed}), max(1, most_values // max(band.size, 1))
        if all(len(feed) == 1 for feed in feeds):
            mosaics = self._mosaics(steps, depth, band)
            return mosaics if len(steps) == len(feeds) else mosaics[[steps.index(min(feed)) for feed in feeds]]
        total, weight = np.zeros((2, len(feeds), *band.shape), np.float32)
        for some in (steps[first : first + count] for first in range(0, len(steps), count)):
            for step, mosaic in zip(some, self._mosaics(some, depth, band), strict=True):
                valid = ~np.isnan(mosaic)
                for each, days in ((each, feed[step]) for each, feed in enumerate(feeds) if step in feed):
                    total[each] += np.where(valid, mosaic, 0) * days
                    weight[each] += valid * np.float32(days)
        for each, feed in enumerate(feeds):  # a place that the files hold for only some of the steps has no period
            for layouts in {self.layouts([step]) for step in feed}:
                weight[each] *= band.reach(layouts)
        return np.divide(total, weight, out=np.full_like(total, np.nan), where=weight > 0)

    def _mosaics(self, steps: Sequence[Step], depth: float | None, band: Regridder) -> np.ndarray:
        """Where files overlap, the valid pixels of the last by name stay."""
        places: dict[OceanFile, dict[int, int]] = defaultdict(dict)
        for place, step in enumerate(steps):
            for file, index in self.holders[step].items():
                places[file][place] = index
        windows = [(file, *each) for file in sorted(places, key=lambda f: f.path) for each in band.windows[file.pixels]]
        mosaics = np.broadcast_to(np.float32("nan"), (len(steps), *band.shape))
        for file, stored, placed in windows:
            pieces = file.read(self.storage, self.name, depth, list(places[file].values()), stored)
            if len(windows) == 1 and pieces.shape == mosaics.shape:
                return pieces[:, *placed]
            mosaics = np.require(mosaics, requirements="W")
            mosaics[list(places[file]), *placed] = filled(pieces, mosaics[list(places[file]), *placed])
        return mosaics
