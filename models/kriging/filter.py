"""The fitted Gaussian process: it follows the catch period by period, and looks ahead from any point."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from models.history import History
from models.kriging.basis import Basis, fit_basis
from models.kriging.drivers import Drivers, fit_drivers
from models.kriging.observation import rate_of
from models.kriging.processes import list_processes, multipliers, process_of_field
from models.kriging.rows import OWN, Rows, Scale, fit_scale
from models.kriging.shrinkage import shrunk
from models.kriging.squares import footprints
from models.kriging.state import State
from models.kriging.variances import VARIANCE_YEARS, fit_variances
from models.series import Floats, Ints

YEARS = 30  # older catch adds nothing


@dataclass(frozen=True)
class Outlook:
    """The rates that the filter expects of some cells, before calibration."""

    rate: Floats
    without_ocean: Floats
    normal: Floats
    variance: Floats  # of the predictor
    months: Floats  # since the newest catch

    def __getitem__(self, rows: Ints) -> "Outlook":
        return Outlook(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class Filter:
    scale: Scale
    drivers: Drivers
    basis: Basis

    def follow(self, history: History, state: State, rows: Rows) -> Iterator[State]:
        """The state after each period of `rows`."""
        factors = self._multipliers(history, rows.period, rows.cell, rows.source, rows.period)
        for period in np.unique(rows.period):
            span = rows.span(period)
            yield (state := state.after(self.basis, rows[span], factors[span]))

    def look(self, history: History, state: State, target: int, cell: Ints, newest_ocean: int) -> Outlook:
        cell, given = np.unique(cell, return_inverse=True)
        basis, (period, source, newest) = self.basis, np.full((len(cell), 3), [target, OWN, newest_ocean]).T
        factors = self._multipliers(history, period, cell, source, newest)
        design, mean = basis.design(cell, factors), state.mean_at(basis, target)
        ordinary = basis.design(cell, self._multipliers(history, period, cell, source, None))
        predictors = np.array([design @ mean, ordinary @ mean, ordinary @ (mean * ~basis.is_recent)], float)
        variance = state.variance_at(basis, target, design) + basis.leftover_of(cell, factors)
        months = np.maximum((period - state.period) * 12 / history.periods_per_year, 1)
        rate, without_ocean, normal = rate_of(predictors)
        return Outlook(rate, without_ocean, normal, variance, months)[given]

    def _multipliers(self, history: History, period: Ints, cell: Ints, source: Ints, newest: Ints | None) -> Floats:
        processes = list_processes(history, self.drivers, len(self.scale.ratios))
        return multipliers(history, processes, period, self.drivers.at(history, period, cell, newest), source)


def fit_filter(history: History) -> tuple[Filter, Rows]:
    """Also gives the rows that it was fitted to."""
    scale = fit_scale(history)
    oldest_end = min(source.end for source in scale.sources(history))
    rows = scale.rows(history, max(oldest_end - YEARS * history.periods_per_year, 0))
    drivers = fit_drivers(history, rows.period, rows.cell)
    processes = list_processes(history, drivers, len(scale.ratios))
    ocean = drivers.at(history, rows.period, rows.cell, rows.period)
    factors = multipliers(history, processes, rows.period, ocean, rows.source)
    areas = footprints(history, scale.sources(history))
    variances = fit_variances(history, processes, rows, factors, areas)
    first = Filter(scale, drivers, basis := fit_basis(history, processes, variances, rows, areas))
    recent = np.flatnonzero(rows.period > rows.period[-1] - VARIANCE_YEARS * history.periods_per_year)
    states = first.follow(history, State.prior(basis), rows[recent])
    return replace(first, basis=shrunk(basis, states, process_of_field(processes)[basis.field])), rows
