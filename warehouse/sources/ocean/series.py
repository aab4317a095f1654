"""A source's files as one series of steps, each held by one file or shared out among several."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from warehouse.calendar import Calendar
from warehouse.config.ocean import OceanSource
from warehouse.errors import Refusal
from warehouse.grid import Grid
from warehouse.sources.ocean.axes import Pixels
from warehouse.sources.ocean.canvas import Canvas, bands, fit_together
from warehouse.sources.ocean.file import OceanFile, blaming
from warehouse.sources.ocean.periods import Feed, complete_periods
from warehouse.sources.ocean.steps import LONGEST_MONTH, MONTH, Step, days_covered, usual_days


class NoCompletePeriod(Refusal):
    """The files are sound, but fill no period."""


class Series:
    def __init__(self, paths: Sequence[Path], name: str, source: OceanSource) -> None:
        self.name, self.source = name, source
        self.files = [OceanFile(path, source) for path in sorted(paths)]
        self.holders: dict[Step, dict[OceanFile, int]] = defaultdict(dict)
        spacing = usual_days([stamp for file in self.files for stamp in file.timeline.stamps])
        if source.step == "month" and spacing and spacing < 13:
            raise Refusal(f'{self._label}: step = "month", but the steps are {spacing:g} days apart; remove step')
        for file in self.files:
            for index, step in enumerate(self._steps(file, spacing)):
                self.holders[step][file] = index

    @property
    def _label(self) -> str:
        return f"{self.files[0].path}" + (f" and {len(self.files) - 1} more" if len(self.files) > 1 else "")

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
                    f"{self._label}: a climatology needs 12 months or one annual mean, not {len(steps)} months"
                )
            return {place: {steps[(month - 1) % len(steps)]: 1.0} for place, month in enumerate(calendar.months())}
        if periods := complete_periods(steps, calendar):
            return periods
        first, last = days_covered(steps)
        period = "month" if calendar.period == "month" else "8-day period"
        raise NoCompletePeriod(
            f"{self._label}: no {period} is fully covered by its {steps[0].days:g}-day steps "
            f"({len(steps)} from {first} to {last}); add the missing days, or use a product of whole periods"
        )

    def layouts(self, feed: Feed) -> tuple[Pixels, ...]:
        """The distinct sets of pixels in the files that feed a period."""
        files = {file.pixels: file for step in feed for file in self.holders[step]}
        return tuple(files)

    def canvases(self, grid: Grid, layouts: Sequence[Pixels], most_pixels: int) -> list[Canvas]:
        paths = {file.pixels: file.path for file in reversed(self.files)}
        for other in layouts[1:]:
            if not fit_together(layouts[0], other):
                raise Refusal(
                    f"{paths[layouts[0]]} and {paths[other]} cover the same period on different pixels; "
                    "keep one of the two products"
                )
        with blaming(paths[layouts[0]]):
            return bands(grid, layouts, most_pixels)

    def read(self, steps: Sequence[Step], depth: float | None, canvas: Canvas) -> tuple[np.ndarray, np.ndarray]:
        """The steps painted on the canvas. Where files overlap, the valid pixels of the last by name stay."""
        places: dict[OceanFile, dict[int, int]] = defaultdict(dict)
        for place, step in enumerate(steps):
            for file, index in self.holders[step].items():
                places[file][place] = index
        values, valid = np.zeros((len(steps), *canvas.shape), np.float32), np.zeros((len(steps), *canvas.shape), bool)
        for file in sorted(places, key=lambda file: file.path):
            for rows, columns in canvas.windows[file.pixels]:
                pieces = file.read(self.name, depth, list(places[file].values()), rows.stored, columns.stored)
                for place, piece, is_valid in zip(places[file], *pieces, strict=True):
                    np.copyto(values[place, rows.placed, columns.placed], piece, where=is_valid)
                    valid[place, rows.placed, columns.placed] |= is_valid
            if len(file.timeline.stamps) == 1:  # there may be thousands, and each open file keeps a cache
                file.close()
        return values, valid

    def close(self) -> None:
        for file in self.files:
            file.close()
