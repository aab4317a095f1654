"""Fishing summed by period, cell and factors, and the model of its catch rate."""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from models.catchability.glmm import Posterior, Rates, fit_glmm
from models.history import cap_of, grain_of
from models.series import Bools, Floats, Ints

WHOLE_BOX = 10**6
# The field's terms: the side of a block of cells, and the time within which its effect is the same.
TERMS = {
    1: ("always", "quarter", "year", "period"),
    3: ("always", "month", "year", "period"),
    9: ("always", "month"),
    WHOLE_BOX: ("always", "month", "year", "period"),
}


@dataclass(frozen=True)
class Strata:
    """One row per period, cell and combination of levels, in order of period."""

    period: Ints
    cell: Ints
    levels: Ints  # [row, factor]
    sets: Ints
    effort: Floats
    catch: Floats
    columns: int  # of the grid
    calendar_months: Ints  # as in `History`

    @property
    def periods_per_year(self) -> int:
        return len(self.calendar_months)

    @property
    def in_last_year(self) -> Bools:
        """The fishing whose mean is today's average vessel."""
        return self.period > self.period[-1] - self.periods_per_year

    def before(self, period: int) -> "Strata":
        end = np.searchsorted(self.period, period)
        rows = ("period", "cell", "levels", "sets", "effort", "catch")
        return replace(self, **{name: getattr(self, name)[:end] for name in rows})


def fit_strata(strata: Strata, draws: int = 0, also: Ints | None = None) -> Posterior:
    """The field is in units of CPUE, for each (period, cell) of `also`. Each factor has a row per code of a level.

    A level that was never seen gets 0, and so does every level where nothing can be learnt.
    """
    also = np.zeros((0, 2), int) if also is None else also
    seen = [np.unique(column, return_inverse=True) for column in strata.levels.T]
    factors = [np.zeros((codes[-1] + 1, 1 + draws)) for codes, _ in seen]
    varied = [index for index, (codes, _) in enumerate(seen) if len(codes) > 1]
    rate = np.minimum(strata.catch / strata.effort, cap_of(strata.catch / strata.effort))
    if not varied or not rate.any():
        return Posterior(np.full((len(also), 1 + draws), np.nan), factors)

    period, cell = np.vstack([also, np.column_stack([strata.period, strata.cell])]).T
    _, first, place = np.unique(period * WHOLE_BOX + cell, return_index=True, return_inverse=True)
    grain = grain_of(rate * strata.effort) / strata.effort / rate.mean()
    size = np.sqrt(strata.sets * strata.effort * strata.sets.sum() / strata.effort.sum())
    terms = _terms(strata, period[first], cell[first])
    levels: list[Ints] = [seen[index][1] for index in varied]
    with threadpool_limits(1, "blas"):  # or the result would depend on the number of cores
        found = fit_glmm(terms, place[len(also) :], levels, Rates(rate / rate.mean(), grain, size), draws)
    for index, effects in zip(varied, found.factors, strict=True):
        factors[index][seen[index][0]] = effects
    return Posterior(found.field[place[: len(also)]] + np.log(rate.mean()), factors)


def _terms(strata: Strata, period: Ints, cell: Ints) -> list[Ints]:
    year, step = np.divmod(period, strata.periods_per_year)
    month = strata.calendar_months[step] - 1
    times = {"always": 0 * year, "quarter": month // 3, "month": month, "year": year, "period": period}
    row, column = np.divmod(cell, strata.columns)
    keys = (
        times[time] * WHOLE_BOX + row // side * strata.columns + column // side
        for side, spans in TERMS.items()
        for time in spans
    )
    return [np.unique(key, return_inverse=True)[1] for key in keys]
