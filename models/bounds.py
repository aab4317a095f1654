"""What each cell and its neighbours have ever given, against which every model's forecasts are checked."""

import numpy as np
from scipy import sparse

from models.history import History
from models.sea import adjacency
from models.series import Floats

FEWEST_RECORDS = 30
WIDEST_CELLS = 8


def local_range(history: History) -> Floats:
    """[2, cell] the lowest and highest CPUE near each cell: within two cells by sea, or as far as holds 30 records.

    A cell never fished, or with too little catch around it, gets the whole fishery's. The highest is never below the
    fishery's mean, toward which forecasts rightly shrink.
    """
    cpue = history.catch.capped
    count = np.isfinite(cpue).sum(axis=0)
    fished = np.flatnonzero(count)
    low, high = np.nanmin(cpue[:, fished], axis=0), np.nanmax(cpue[:, fished], axis=0)
    found = np.repeat([[low.min()], [high.max()]], len(count), axis=1)
    step = adjacency(history) + sparse.eye_array(len(count), format="csr")
    near, waiting = step[fished], fished
    for _ in range(WIDEST_CELLS - 1):
        near = (near @ step).sign()
        is_enough = near @ count >= FEWEST_RECORDS
        enough = near[is_enough][:, fished]
        found[0, waiting[is_enough]] = high.max() - (enough * (high.max() - low)).max(axis=1).toarray()
        found[1, waiting[is_enough]] = (enough * high).max(axis=1).toarray()
        near, waiting = near[~is_enough], waiting[~is_enough]
        if not len(waiting):
            break
    return np.array([found[0], np.maximum(found[1], np.nanmean(cpue))])
