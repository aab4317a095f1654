"""The pixels around a grid, gathered from however many files hold them, and their reduction to its cells."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from warehouse.errors import Refusal
from warehouse.grid import EDGE_TOLERANCE, Grid
from warehouse.sources.ocean.axes import Pixels

# Wider than the stretch of any model's uneven rows: such a gap between centres lies outside the files.
HOLE_PIXELS = 3.5
MOST_PIXELS_IN_A_ROW_OF_CELLS = 40_000_000


class Run(NamedTuple):
    """Neighbouring pixels of a file's axis, and where they lie on the canvas, which may run the other way."""

    stored: slice
    placed: slice


class Axis:
    """The centres, of all the files together, that cells along one direction draw on."""

    def __init__(
        self, files: Sequence[np.ndarray], spacing: float, cells: np.ndarray, degrees: float, turns: Sequence[int]
    ) -> None:
        self.spacing = spacing
        centres = np.unique(np.concatenate([axis + turn for axis in files for turn in turns]))
        centres = centres[np.diff(centres, prepend=-np.inf) > spacing / 10]
        weights = self._means(centres, cells, degrees) if spacing <= degrees * 1.001 else None
        lacking = np.ones(len(cells), bool) if weights is None else np.diff(weights.indptr) == 0
        if weights is None or lacking.any():
            reach = spacing / 2 if weights is None else 0
            interpolated = self._interpolation(centres, cells, lacking, reach)
            weights = interpolated if weights is None else weights + interpolated
        used = slice(weights.indices.min(), weights.indices.max() + 1) if weights.nnz else slice(0, 0)
        self.centres, self.weights = centres[used], weights[:, used].astype(np.float32)
        self.falls = files[0][0] > files[0][-1]  # running the way the files do saves turning every field over
        self.weights = self.weights[:, ::-1] if self.falls else self.weights
        self.runs = [[run for turn in turns for run in self._runs(axis + turn)] for axis in files]

    def _means(self, centres: np.ndarray, cells: np.ndarray, degrees: float) -> csr_array:
        cell = np.floor((centres - cells[0] + degrees / 2 + 1000 * EDGE_TOLERANCE) / degrees).astype(int)
        pixel = np.flatnonzero((cell >= 0) & (cell < len(cells)))
        cell = cell[pixel]
        count = np.bincount(cell, minlength=len(cells))
        # Where the files stop inside a cell, the pixels that they lack count against its coverage.
        hole = np.diff(centres, prepend=-np.inf, append=np.inf) > HOLE_PIXELS * self.spacing
        cut = np.bincount(cell, hole[pixel] | hole[pixel + 1], len(cells)) > 0
        count = np.where(cut, np.maximum(count, int(degrees / self.spacing + 0.01)), count)
        return csr_array((1 / count[cell], (cell, pixel)), shape=(len(cells), len(centres)))

    def _interpolation(self, centres: np.ndarray, cells: np.ndarray, wanted: np.ndarray, reach: float) -> csr_array:
        """Linear between two centres; at the files' edge, the last pixel serves as far as its `reach`."""
        padded = np.concatenate([[-1e9], centres, [1e9]])
        after = np.searchsorted(padded, cells)
        back, on = cells - padded[after - 1], padded[after] - cells
        between = back + on <= HOLE_PIXELS * self.spacing
        shares = np.where(between, np.stack([on, back]) / (back + on), np.stack([back, on]) < reach) * wanted
        side, cell = np.nonzero(shares > 1e-6)
        return csr_array((shares[side, cell], (cell, after[cell] + side - 2)), shape=(len(cells), len(centres)))

    def _runs(self, axis: np.ndarray) -> list[Run]:
        if not self.centres.size:
            return []
        slack = self.spacing / 10
        stored = np.flatnonzero((axis >= self.centres[0] - slack) & (axis <= self.centres[-1] + slack))
        placed = np.searchsorted(self.centres, axis[stored] - slack)
        placed = len(self.centres) - 1 - placed if self.falls else placed
        direction = 1 if np.median(np.diff(placed, append=placed[-1:] + 1) if stored.size else 1) >= 0 else -1
        breaks = np.flatnonzero((np.diff(stored) != 1) | (np.diff(placed) != direction)) + 1
        return [
            Run(
                slice(source[0], source[-1] + 1),
                slice(place[0], place[-1] + direction if place[-1] + direction >= 0 else None, direction),
            )
            for source, place in zip(np.split(stored, breaks), np.split(placed, breaks), strict=True)
            if source.size
        ]


class Canvas:
    def __init__(self, grid: Grid, layouts: Sequence[Pixels]) -> None:
        lat, lon = layouts[0].spacing
        self.rows = Axis([each.lats for each in layouts], lat, grid.lats, grid.degrees, [0])
        self.columns = Axis([each.lons for each in layouts], lon, grid.lons, grid.degrees, range(-1080, 1081, 360))
        self.shape = (len(self.rows.centres), len(self.columns.centres))
        self.size = self.shape[0] * self.shape[1]
        self.windows = {
            layout: list(product(rows, columns))
            for layout, rows, columns in zip(layouts, self.rows.runs, self.columns.runs, strict=True)
        }

    def reach(self, layouts: Sequence[Pixels]) -> np.ndarray:
        """Which of the canvas's pixels some of these layouts hold."""
        reached = np.zeros(self.shape, bool)
        for rows, columns in (window for layout in layouts for window in self.windows[layout]):
            reached[rows.placed, columns.placed] = True
        return reached

    def to_cells(self, values: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From [period, pixel row, pixel column], zero where not valid, to each cell's value and coverage."""
        total, coverage = self._weighed(values), self._weighed(valid.astype(np.float32))
        means = np.divide(total, coverage, out=np.full_like(total, np.nan), where=coverage > 0)
        return means, np.where(coverage > 1 - 1e-5, np.float32(1), coverage)

    def _weighed(self, fields: np.ndarray) -> np.ndarray:
        count, rows, columns = len(fields), self.rows.weights, self.columns.weights
        by_row = rows @ fields.transpose(1, 0, 2).reshape(self.shape[0], count * self.shape[1])
        by_cell = columns @ by_row.reshape(rows.shape[0] * count, self.shape[1]).T
        return by_cell.reshape(columns.shape[0], rows.shape[0], count).transpose(2, 1, 0)


def bands(grid: Grid, layouts: Sequence[Pixels], most_pixels: int) -> list[Canvas]:
    """One for each band of the grid's rows, from the south, each of about `most_pixels` at most."""
    whole = Canvas(grid, layouts)
    if whole.size <= most_pixels:
        return [whole]
    per_row = whole.shape[1] * max(grid.degrees / whole.rows.spacing, whole.shape[0] / grid.rows)
    if per_row > MOST_PIXELS_IN_A_ROW_OF_CELLS:
        raise Refusal(
            f"a row of cells holds {per_row:,.0f} pixels, and the limit is {MOST_PIXELS_IN_A_ROW_OF_CELLS:,}; "
            "use a coarser product"
        )
    rows = max(1, int(most_pixels / per_row))
    return [
        Canvas(replace(grid, south=grid.south + first * grid.degrees, rows=min(rows, grid.rows - first)), layouts)
        for first in range(0, grid.rows, rows)
    ]


def fit_together(one: Pixels, other: Pixels) -> bool:
    """Whether two layouts are cut from the same lattice, judged where they come closest."""
    for mine, theirs, spacing, other_spacing in zip(
        (one.lats, one.lons), (other.lats, other.lons), one.spacing, other.spacing, strict=True
    ):
        around = np.sort(np.concatenate([mine % 360 + turn for turn in (-360, 0, 360)]))
        after = np.searchsorted(around, theirs % 360)
        apart = np.minimum(around[after] - theirs % 360, theirs % 360 - around[after - 1]).min() / spacing
        if abs(spacing / other_spacing - 1) > 0.02 or 0.1 < apart < 0.9:
            return False
    return True
