"""From the pixels around a grid, in however many files, to the means and coverage of its cells."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.sparse import csr_array

from warehouse.errors import Refusal
from warehouse.grid import EDGE_TOLERANCE, Grid
from warehouse.sources.ocean.axes import HOLE_PIXELS, Pixels
from warehouse.sources.ocean.curvilinear import curvilinear_weights

MOST_PIXELS_IN_A_ROW_OF_CELLS = 40_000_000


class Axis:
    """The rising centres, of all the files together, that cells along one direction draw on, and their weights."""

    def __init__(self, files: Sequence[np.ndarray], spacing: float, cells: np.ndarray, degrees: float) -> None:
        self.spacing = spacing
        centres = np.unique(np.concatenate(files))
        centres = centres[np.diff(centres, prepend=-np.inf) > spacing / 10]
        if spacing <= degrees * 1.001:
            weights = self._means(centres, cells, degrees)
            weights += self._interpolation(centres, cells, np.diff(weights.indptr) == 0, 0)
        else:
            weights = self._interpolation(centres, cells, np.ones(len(cells), bool), spacing / 2)
        used = slice(weights.indices.min(), weights.indices.max() + 1) if weights.nnz else slice(0, 0)
        self.centres, self.weights = centres[used], weights[:, used].astype(np.float32)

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
        """Linear between two centres; at the files' edge, the last pixel is used as far as its `reach`."""
        padded = np.concatenate([[-1e9], centres, [1e9]])
        after = np.searchsorted(padded, cells)
        back, on = cells - padded[after - 1], padded[after] - cells
        between = back + on <= HOLE_PIXELS * self.spacing
        shares = np.where(between, np.stack([on, back]) / (back + on), np.stack([back, on]) < reach) * wanted
        side, cell = np.nonzero(shares > 1e-6)
        return csr_array((shares[side, cell], (cell, after[cell] + side - 2)), shape=(len(cells), len(centres)))

    def runs(self, axis: np.ndarray) -> list[tuple[slice, slice]]:
        """Each stretch of a file's axis that is needed, and where it lies among the centres."""
        slack, ends = self.spacing / 10, (self.centres.min(initial=np.inf), self.centres.max(initial=-np.inf))
        stored = np.flatnonzero((axis >= ends[0] - slack) & (axis <= ends[1] + slack))
        placed = np.searchsorted(self.centres, axis[stored] - slack)
        way = 1 if np.sign(np.diff(placed)).sum() >= 0 else -1
        breaks = np.flatnonzero((np.diff(stored) != 1) | (np.diff(placed) != way)) + 1
        return [
            (slice(source[0], source[-1] + 1), slice(place[0], place[-1] + way if place[-1] + way >= 0 else None, way))
            for source, place in zip(np.split(stored, breaks), np.split(placed, breaks), strict=True)
            if source.size
        ]


class Regridder:
    """The files' `windows`, each as stored and as placed, make up a mosaic of `shape`, which `to_cells` reduces."""

    def __init__(self, grid: Grid, layouts: Sequence[Pixels]) -> None:
        self.grid, first = grid, layouts[0]
        if first.lats.ndim == 2:
            window, self._weights = curvilinear_weights(grid, first)
            self.shape = first.lats[window].shape
            self.windows = {first: [(window, np.s_[:, :])] if self._weights.nnz else []}
        else:
            laps = {each: [each.lons + turn for turn in range(-1080, 1081, 360)] for each in layouts}
            rows = Axis([each.lats for each in layouts], first.spacing[0], grid.lats, grid.degrees)
            columns = Axis([np.concatenate(each) for each in laps.values()], first.spacing[1], grid.lons, grid.degrees)
            self._weights, self.shape = (rows.weights, columns.weights), (len(rows.centres), len(columns.centres))
            self.windows = {}
            for each, lons in laps.items():
                runs = product(rows.runs(each.lats), [run for lap in lons for run in columns.runs(lap)])
                self.windows[each] = [((row[0], column[0]), (row[1], column[1])) for row, column in runs]
        self.size = self.shape[0] * self.shape[1]

    def reach(self, layouts: Sequence[Pixels]) -> np.ndarray:
        """Which of the mosaic's pixels some of these layouts hold."""
        reached = np.zeros(self.shape, bool)
        for _, placed in (window for layout in layouts for window in self.windows[layout]):
            reached[placed] = True
        return reached

    def to_cells(self, mosaics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From [period, pixel row, pixel column] to each cell's value and coverage."""
        valid = ~np.isnan(mosaics)
        total, coverage = self._weighed(np.where(valid, mosaics, 0)), self._weighed(valid.astype(np.float32))
        means = np.divide(total, coverage, out=np.full_like(total, np.nan), where=coverage > 0)
        return means, np.where(coverage > 1 - 1e-5, np.float32(1), coverage)

    def _weighed(self, mosaics: np.ndarray) -> np.ndarray:
        if isinstance(self._weights, tuple):
            return np.stack([(self._weights[1] @ (self._weights[0] @ each).T).T for each in mosaics])
        return np.stack([(self._weights @ each.ravel()).reshape(self.grid.rows, -1) for each in mosaics])


def bands(grid: Grid, layouts: Sequence[Pixels], most_pixels: int) -> list[Regridder]:
    """One for each band of the grid's rows, from the south, each of `most_pixels` or one row at most."""
    whole, half = Regridder(grid, layouts), grid.rows // 2
    if half and whole.size > most_pixels:
        north = replace(grid, south=grid.south + half * grid.degrees, rows=grid.rows - half)
        return bands(replace(grid, rows=half), layouts, most_pixels) + bands(north, layouts, most_pixels)
    if whole.size > (most := MOST_PIXELS_IN_A_ROW_OF_CELLS):
        raise Refusal(f"a row of cells holds {whole.size:,} pixels, and the limit is {most:,}; use a coarser product")
    return [whole]


def fit_together(one: Pixels, other: Pixels) -> bool:
    """Whether two layouts are cut from the same lattice, judged where they come closest."""
    if one.lats.ndim + other.lats.ndim > 2:
        return False
    for mine, theirs, spacing, other_spacing in zip(
        (one.lats, one.lons), (other.lats, other.lons), one.spacing, other.spacing, strict=True
    ):
        around = np.sort(np.concatenate([mine % 360 + turn for turn in (-360, 0, 360)]))
        after = np.searchsorted(around, theirs % 360)
        apart = np.minimum(around[after] - theirs % 360, theirs % 360 - around[after - 1]).min() / spacing
        if abs(spacing / other_spacing - 1) > 0.02 or 0.1 < apart < 0.9:
            return False
    return True
