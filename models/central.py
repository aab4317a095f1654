"""Central grounds: which cells were, and which a forecast names."""

import numpy as np

from models.history import History
from models.normals import recent_periods, seasonal_mean
from models.series import Bools, Floats, Ints

TERCILE = 2 / 3


def monthly_medians(history: History) -> Floats:
    """[month - 1] the median CPUE of all known years; that of all months for a month never fished."""
    cpue = history.catch.cpue
    period, cell = np.nonzero(np.isfinite(cpue))
    values, month = cpue[period, cell], history.month_of(period)
    return np.array([np.median(values[month == each] if each in month else values) for each in range(1, 13)])


def central_record(history: History, periods: Ints) -> Floats:
    """[period, cell] 1 where the cell was a central ground, 0 where it was not, NaN where it was not fished."""
    cpue = history.catch.cpue[periods]
    if history.label == "median":
        threshold = monthly_medians(history)[history.month_of(periods) - 1]
    else:
        # Nothing exceeds the order statistic below the interpolated tercile without exceeding the tercile too.
        rank = 2 * np.maximum(np.isfinite(cpue).sum(axis=1) - 1, 0) // 3
        threshold = np.sort(cpue, axis=1)[np.arange(len(cpue)), rank]
    return np.where(np.isnan(cpue), np.nan, cpue > threshold[:, None])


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
