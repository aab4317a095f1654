"""From the grids that are wanted to the requests that cover them."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import combinations, groupby
from typing import NamedTuple

import numpy as np

from warehouse.grid import Grid
from warehouse.services.service import Catalogue
from warehouse.sources.ocean.axes import Pixels, levels_around

# A stride samples and never averages, so a cell's mean needs many pixels.
FEWEST_PIXELS_ACROSS = 4
WIDEST_SAMPLING_DEGREES = 0.5
MOST_STEPS_IN_A_REQUEST = 31
MOST_VALUES_IN_A_REQUEST = 25_000_000


class Box(NamedTuple):
    south: float
    north: float
    west: float
    east: float  # greater than west

    @property
    def area(self) -> float:
        return (self.north - self.south) * (self.east - self.west)

    def joined(self, other: Box) -> Box:
        """The smallest box around both, whichever way round the globe that is."""
        spans = [(min(self.west, other.west + turn), max(self.east, other.east + turn)) for turn in (0, -360, 360)]
        west, east = min(spans, key=lambda span: span[1] - span[0])
        return Box(min(self.south, other.south), max(self.north, other.north), west, min(east, west + 360))


def boxes(grids: Iterable[Grid]) -> list[Box]:
    """Boxes are joined where that adds little sea, since each costs its own requests."""
    found = sorted({Box(*(round(float(edge), 4) for edge in (g.south, g.north, g.west, g.east))) for g in grids})
    while pair := next(
        (p for p in combinations(found, 2) if p[0].joined(p[1]).area <= 1.2 * (p[0].area + p[1].area)), None
    ):
        found = [box for box in found if box not in pair] + [pair[0].joined(pair[1])]
    return found


def stride_for(catalogue: Catalogue, degrees: float) -> int:
    lat, lon = Pixels(catalogue.lats, catalogue.lons).spacing
    widest = max(1, int(min(degrees / FEWEST_PIXELS_ACROSS, WIDEST_SAMPLING_DEGREES) / max(lat, lon) + 0.01))
    # The sampled pixels stay evenly spaced across the seam only if the stride divides the circle.
    return next(stride for stride in range(widest, 0, -1) if round(360 / lon) % stride == 0)


def windows(catalogue: Catalogue, box: Box, stride: int) -> list[tuple[range, range]]:
    """Rows and columns of the box and a pixel around it: two windows at the seam, none beyond the dataset."""
    lat, lon = (1.01 * stride * spacing for spacing in Pixels(catalogue.lats, catalogue.lons).spacing)
    rows = _runs((catalogue.lats >= box.south - lat) & (catalogue.lats <= box.north + lat), stride)
    columns = _runs((catalogue.lons - box.west + lon) % 360 <= box.east - box.west + 2 * lon, stride)
    return [(row, column) for row in rows for column in columns]


def _runs(inside: np.ndarray, stride: int) -> list[range]:
    """On multiples of the stride, so that all boxes sample the same pixels."""
    indices = np.flatnonzero(inside[::stride]) * stride
    runs = np.split(indices, np.flatnonzero(np.diff(indices) > stride) + 1)
    # A lone pixel at the seam takes a neighbour along, or its file would not show how wide pixels are.
    starts = [run[0] - stride if run.size == 1 and run[0] else run[0] for run in runs if run.size]
    return [range(start, max(run[-1], start + stride) + 1, stride) for start, run in zip(starts, runs, strict=False)]


def levels_for(catalogue: Catalogue, depths_m: Sequence[float]) -> range:
    if not depths_m and catalogue.levels_m.size == 1:
        return range(1)
    levels = [level for depth in depths_m or [0] for level in levels_around(catalogue.levels_m, depth)]
    return range(min(levels), max(levels) + 1)


def requests(
    stamps: Sequence[datetime], wanted: set[datetime], values_in_a_step: int, most_steps: int
) -> list[list[datetime]]:
    """The wanted stamps in unbroken runs, cut at the ends of years, or of months if a year has too many."""
    most = max(1, min(most_steps, MOST_VALUES_IN_A_REQUEST // values_in_a_step))
    is_daily = len(stamps) > 1 and (stamps[-1] - stamps[0]).days < 4 * len(stamps)
    grouped = groupby(stamps, lambda stamp: (stamp in wanted, stamp.year, is_daily and stamp.month))
    runs = [list(run) for (is_wanted, *_), run in grouped if is_wanted]
    return [run[first : first + most] for run in runs for first in range(0, len(run), most)]
