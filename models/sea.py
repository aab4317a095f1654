"""Nearness by sea, so that catch on one side of a continent says nothing about the other."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from models.history import History
from models.series import Floats, Ints

SOURCES_AT_ONCE = 50


def adjacency(history: History) -> sparse.csr_array:
    """[cell, cell] 1 for neighbours that the sea joins."""
    links = sparse.coo_array((np.ones(history.links.shape[1]), tuple(history.links)), (len(history.lat),) * 2)
    return (links + links.T).tocsr().sign()


def diffusion(history: History) -> sparse.csr_array:
    """[cell, cell] one step that hands a fifth of each cell's amount to each of its neighbours."""
    neighbours = adjacency(history)
    share = 1 / max(neighbours.sum(axis=1).max() + 1, 5)
    return (share * neighbours + sparse.diags_array(1 - share * neighbours.sum(axis=1))).tocsr()


def detours(history: History, cells: Ints) -> Floats:
    """[every cell, one of `cells`] the degrees that land adds to the way between them; infinite if there is none."""
    neighbours, found = adjacency(history), []
    for some in np.array_split(cells, len(cells) // SOURCES_AT_ONCE + 1):
        by_sea = shortest_path(neighbours, unweighted=True, indices=some).T * history.cell_degrees
        straight = sum(np.abs(axis[:, None] - axis[some]) for axis in (history.lat, history.lon))
        found.append(np.maximum(by_sea - straight, 0).astype(np.float32))
    return np.hstack(found)
