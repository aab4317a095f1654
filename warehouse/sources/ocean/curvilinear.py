"""Weights for a model's grid, on which each pixel has its own latitude and longitude."""

from itertools import product

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from warehouse.grid import EDGE_TOLERANCE, Grid
from warehouse.sources.ocean.axes import HOLE_PIXELS, Pixels


def curvilinear_weights(grid: Grid, pixels: Pixels) -> tuple[tuple[slice, slice], csr_array]:
    """The window that the grid draws on, and the weights as [cell, pixel of the window]."""
    # Places are counted in cells, north and east of the grid's corner.
    spacing, size = max(pixels.spacing) / grid.degrees, np.array([grid.rows, grid.columns])
    reach, beyond = HOLE_PIXELS * spacing, (360 - grid.east + grid.west) / 2 + 1000 * EDGE_TOLERANCE
    places = np.dstack([pixels.lats - grid.south, (pixels.lons - grid.west + beyond) % 360 - beyond]) / grid.degrees
    is_near = ((places >= -reach) & (places <= size + reach)).all(axis=-1)
    if not is_near.any():
        return np.s_[:0, :0], csr_array((grid.size, 0), dtype=np.float32)
    rows, columns = (slice(max(held.min() - 1, 0), held.max() + 2) for held in np.nonzero(is_near))
    places, near = places[rows, columns], np.flatnonzero(is_near[rows, columns])
    # A model repeats the columns at its seam, and may put all its land at one position.
    points, first = np.unique(places.reshape(-1, 2)[near], axis=0, return_index=True)
    near, shape = near[first], (grid.size, places.size // 2)

    held = np.floor(points + 1000 * EDGE_TOLERANCE).astype(int)
    is_inside = ((held >= 0) & (held < size)).all(axis=1) & (spacing <= 1.001)
    cell = held[is_inside] @ [grid.columns, 1]
    counts = np.bincount(cell, minlength=grid.size)
    weights = csr_array((1 / counts[cell], (cell, near[is_inside])), shape)

    # The other cells lie between four pixels, which the slope of the rows and columns at the nearest one finds.
    centres = np.argwhere(counts.reshape(size) == 0) + 0.5
    distance, nearest = KDTree(points).query(centres, distance_upper_bound=reach)
    centres, nearest, last = centres[distance < reach], nearest[distance < reach], np.array(places.shape[:2]) - 1
    slopes = np.nan_to_num(np.stack(np.gradient(places, axis=(0, 1)), axis=-1).reshape(-1, 2, 2)[near[nearest]])
    index = np.column_stack(np.divmod(near[nearest], last[1] + 1)).astype(float)
    index += np.einsum("nij,nj->ni", np.linalg.pinv(slopes), centres - points[nearest])
    is_held = ((index > -0.5) & (index < last + 0.5)).all(axis=1)
    cell, index = centres[is_held].astype(int) @ [grid.columns, 1], index[is_held].clip(0, last)
    for step in product((0, 1), repeat=2):
        corner = np.minimum(index.astype(int), last - 1) + step
        weights += csr_array(((1 - abs(index - corner)).prod(axis=1), (cell, corner @ [last[1] + 1, 1])), shape)
    return (rows, columns), weights.astype(np.float32)
