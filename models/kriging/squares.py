"""Support that is coarser than the cells: each of its squares observes the mean of the cells inside it."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from models.history import Catch, History
from models.series import Floats, Ints


def footprints(history: History, sources: Sequence[Catch]) -> sparse.csr_array:
    """[area, cell] the weights of each area's mean. The areas are the cells, then each coarse source's squares."""
    squares = [averaging(each) for each in sources if each.square_of is not None]
    return sparse.vstack([sparse.eye_array(len(history.lat)), *squares], "csr", np.float32)


def averaging(catch: Catch) -> sparse.csr_array:
    """[square, cell]"""
    assert catch.square_of is not None
    cell = np.flatnonzero(catch.square_of >= 0)
    square = catch.square_of[cell]
    shape = (catch.cpue.shape[1], len(catch.square_of))
    return sparse.csr_array((1 / np.bincount(square)[square], (square, cell)), shape)


def middle_cells(history: History, areas: sparse.csr_array) -> Ints:
    """[area] its cell nearest the middle, whose ocean stands for the area's."""
    area, cell = areas.nonzero()
    offset = np.hypot(*(axis[cell] - (areas @ axis)[area] for axis in (history.lat, history.lon)))
    middles, order = np.zeros(areas.shape[0], int), np.argsort(-offset, kind="stable")
    middles[area[order]] = cell[order]
    return middles


def thinned(areas: sparse.csr_array, most: int) -> sparse.csr_array:
    """Each area's mean over no more than so many of its cells, drawn at random."""
    area, cell = areas.nonzero()
    order = np.lexsort([np.random.default_rng(0).random(len(area)), area])
    kept = order[np.arange(len(area)) - areas.indptr[area] < most]
    area, cell = area[kept], cell[kept]
    return sparse.csr_array((1 / np.bincount(area)[area], (area, cell)), areas.shape, np.float32)


def summed_to(squares: Catch, fine: Catch) -> Floats:
    """[period, square] the CPUE of the fine catch."""
    inside = averaging(squares).sign().T
    catch, effort = (np.nan_to_num(each) @ inside for each in (fine.cpue * fine.effort, fine.effort))
    return catch / np.where(effort > 0, effort, np.nan)
