"""A fold is one fit and the issues forecast with it. A live run is a fold of one issue, a backtest one per year."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from itertools import groupby

import numpy as np

from models.central import central_record
from models.history import History
from models.interface import Forecast
from models.series import Floats, Ints, joined
from models.weights import Record

# The ensemble's record comes from a fit that has not seen the last years of catch.
HELD_OUT_YEARS = 4
RECORD_YEARS = 3
RECORD_ISSUES = 12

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


@dataclass(frozen=True)
class Rehearsal:
    """The present issue played again in the last years, with every source as old as it is now."""

    history: History
    fit_issue: int
    fold: Fold

    @classmethod
    def before(cls, issue: int, leads: int, known: History) -> "Rehearsal":
        history, year, end = known.as_old_as_at(issue), known.periods_per_year, known.catch.end
        fished = np.isfinite(known.catch.cpue).sum(axis=1) > 0
        # The cut depends on the catch alone, so a month with no new catch needs no new fit.
        cut = end - min(HELD_OUT_YEARS * year, (end - int(fished.argmax())) // 2) if end else 0
        fit_issue = cut + history.catch.hidden
        every = fold_of(range(max(fit_issue, end - RECORD_YEARS * year), end), leads, history, range(end))
        issues = [each for each, targets in every.items() if fished[targets].any()]
        chosen = np.linspace(0, len(issues) - 1, min(RECORD_ISSUES, len(issues))).round().astype(int)
        return cls(history, fit_issue, {issues[index]: every[issues[index]] for index in chosen})

    def record(self, members: Mapping[str, Forecast]) -> Record:
        """`members` are stacked over the fold's issues."""
        _, targets = issues_and_targets(self.fold)
        catch = self.history.catch
        row, cell = np.nonzero(np.isfinite(catch.cpue[targets]))
        period = targets[row]
        return Record(
            period=period,
            age=catch_ages(self.history, self.fold)[row],
            observed=catch.capped[period, cell],
            is_central=central_record(self.history, targets)[row, cell] > 0 if len(row) else np.zeros(0, bool),
            members={name: part_of(forecast, (row, cell)) for name, forecast in members.items()},
        )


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
