"""Central grounds: which cells were, and which a forecast names."""

import numpy as np

from models.history import History
from models.normals import recent_periods, seasonal_mean
from models.series import Bools, Floats, Ints

TERCILE = 2 / 3


def thresholds(label: str, calendar_months: Ints, period: Ints, cpue: Floats, wanted: Ints) -> Floats:
    """[wanted] the CPUE that a central ground exceeds, given the fished cells' `period`, rising, and `cpue`.

    It is the period's upper tercile, or the median of its calendar month in earlier years. A month that no earlier
    year had takes the median of all up to the period's end. No threshold depends on a later period.
    """
    year, month = len(calendar_months), calendar_months[period % len(calendar_months)]

    def threshold(each: int) -> float:
        start, stop, new_year = np.searchsorted(period, [each, each + 1, each - each % year])
        if label == "tercile":
            # Nothing exceeds the value below the interpolated tercile without exceeding the tercile too.
            return np.sort(cpue[start:stop])[2 * (stop - start - 1) // 3] if stop > start else np.nan
        earlier = cpue[:new_year][month[:new_year] == calendar_months[each % year]]
        return float(np.median(earlier if len(earlier) else cpue[:stop])) if stop else np.nan

    distinct, place = np.unique(wanted, return_inverse=True)
    return np.array([threshold(each) for each in distinct.tolist()])[place]


def thresholds_of(history: History, periods: Ints) -> Floats:
    period, cell = np.nonzero(np.isfinite(history.catch.cpue))
    return thresholds(history.label, history.calendar_months, period, history.catch.cpue[period, cell], periods)


def central_labels(history: History, periods: Ints) -> Floats:
    """[period, cell] 1 where the cell was a central ground, 0 where it was not, NaN where it was not fished."""
    cpue = history.catch.cpue[periods]
    return np.where(np.isnan(cpue), np.nan, cpue > thresholds_of(history, periods)[:, None])


def _chance_of_fishing(history: History, targets: Ints) -> Floats:
    """[target, cell] how often the cell is fished at that time of year. Never quite zero."""
    periods = recent_periods(history)
    is_fished = np.isfinite(history.catch.cpue[periods])
    is_open = is_fished.any(axis=1, keepdims=True)
    return seasonal_mean(history, periods, np.where(is_open, is_fished, np.nan), targets)


def fished_in_season(history: History, targets: Ints) -> Bools:
    """[target, cell] whether the cell was fished in that calendar month or one beside it, in the last ten years."""
    periods = recent_periods(history)
    is_near = (history.month_of(targets)[:, None] - history.month_of(periods) + 1) % 12 <= 2
    return is_near.astype(np.float32) @ np.isfinite(history.catch.cpue[periods]) > 0


def name_central(p_central: Floats, history: History, targets: Ints) -> Bools:
    """The likeliest cells in season, as many as make the central share of those that will be fished.

    Any share of them may pass a median that earlier years fixed, so there it is those more likely than not.
    """
    is_in_season = fished_in_season(history, targets)
    if history.label == "median":
        return is_in_season & (p_central > 0.5)
    weights = _chance_of_fishing(history, targets) * (is_in_season + 1e-9)
    bar = np.quantile(p_central, TERCILE, axis=1, weights=weights, method="inverted_cdf")
    return is_in_season & ((p_central > bar[:, None]) | (p_central == 1))
