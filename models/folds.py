"""A fold is one fit and the issues forecast with it. A live run is a fold of one issue, a backtest one per year."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from itertools import groupby

import numpy as np

from models.history import History
from models.interface import Forecast
from models.series import Floats, Ints, joined

Fold = Mapping[int, Ints]  # each issue's targets, in order; the fit is at the first issue


def fold_of(issues: Iterable[int], leads: int, history: History, wanted: range | None = None) -> Fold:
    """Leaves out targets that are not `wanted` or out of season, and issues with none left."""
    fold = {}
    for issue in issues:
        targets = np.arange(issue, issue + leads)
        keep = np.isin(history.month_of(targets), history.season)
        if wanted is not None:
            keep &= (targets >= wanted.start) & (targets < wanted.stop)
        if keep.any():
            fold[issue] = targets[keep]
    return fold


def yearly_folds(wanted: range, leads: int, history: History) -> list[Fold]:
    every = fold_of(range(wanted.start - leads + 1, wanted.stop), leads, history, wanted)
    return [dict(year) for _, year in groupby(every.items(), key=lambda item: item[0] // history.periods_per_year)]


def issues_and_targets(fold: Fold) -> tuple[Ints, Ints]:
    """One entry per row of a stacked forecast."""
    pairs = np.array([(issue, target) for issue, targets in fold.items() for target in targets], int).reshape(-1, 2)
    return pairs[:, 0], pairs[:, 1]


def catch_ages(history: History, fold: Fold) -> Floats:
    """One entry per row of a stacked forecast."""
    return np.concatenate([[], *(history.known_at(issue).catch_ages(targets) for issue, targets in fold.items())])


def figures_of(forecast: Forecast) -> dict[str, np.ndarray]:
    return {each.name: value for each in fields(forecast) if (value := getattr(forecast, each.name)) is not None}


def stacked(forecasts: Iterable[Forecast]) -> Forecast:
    return Forecast(**joined([figures_of(forecast) for forecast in forecasts]))


def part_of(forecast: Forecast, index: np.ndarray | tuple) -> Forecast:
    return Forecast(**{name: values[index] for name, values in figures_of(forecast).items()})
