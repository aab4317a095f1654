"""Shrinks the processes of which the whole record shows less than the blocks' variances allowed.

Where catches are few, a few thousand rows cannot tell a small variance from none, and its noise would enter the map.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from models.kriging.basis import Basis
from models.kriging.state import State
from models.series import Ints

PRIOR_INFORMATION = 4
LEAST_SHARE = 0.15


def shrunk(basis: Basis, states: Iterable[State], process: Ints) -> Basis:
    """One scoring step on the variance of each pattern's `process`, from the filter's states after each period.

    A coefficient of which the share r is known has a mean square of r + r²(s - 1), if its true variance is s.
    """
    sums, periods = np.zeros((2, len(process))), 0
    for state in states:
        known = 1 - state.covariance.diagonal()
        sums, periods = sums + np.array([state.mean**2 - known, known**2]), periods + 1
    independent = np.maximum(-np.log(basis.decay), 1 / periods)  # looks at a coefficient, per period
    excess, information = (np.bincount(process, each * independent) for each in sums)
    share = np.clip(1 + excess / (information + PRIOR_INFORMATION), LEAST_SHARE, 1)
    return replace(basis, patterns=basis.patterns * np.sqrt(share[process]).astype(np.float32))
