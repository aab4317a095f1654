"""What is usual for a cell and time of year, from the last ten years of catch."""

import numpy as np

from models.history import History
from models.interface import CannotTrain
from models.series import Floats, Ints

NORMAL_YEARS = 10


def recent_periods(history: History) -> Ints:
    """The ten years up to the newest catch."""
    end = history.catch.end
    if not end:
        raise CannotTrain("no catch had been published yet")
    return np.arange(max(end - NORMAL_YEARS * history.periods_per_year, 0), end)


def seasonal_mean(history: History, periods: Ints, values: Floats, targets: Ints) -> Floats:
    """[target, cell] the mean of `values` [period, cell] in each target's calendar month.

    It is shrunk by one observation toward the cell's mean, and that toward the fishery's.
    """
    is_known = np.isfinite(values)
    known = np.where(is_known, values, 0).astype(float)
    count = is_known.sum(axis=0)
    cell_mean = (known.sum(axis=0) + known.sum() / count.sum()) / (count + 1)
    same_month = (history.month_of(targets)[:, None] == history.month_of(periods)).astype(float)
    return (same_month @ known + cell_mean) / (same_month @ is_known + 1)
