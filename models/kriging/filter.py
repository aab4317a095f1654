"""The fitted Gaussian process: it follows the catch period by period, and looks ahead from any point."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from models.history import History
from models.kriging.basis import Basis, fit_basis
from models.kriging.belief import EFFORT, RATE, SCORE, SURPRISE, Belief
from models.kriging.drivers import Drivers, fit_drivers
from models.kriging.processes import Part, Process, list_processes, multipliers, process_of_field
from models.kriging.rows import OWN, Rows, Scale, fit_scale
from models.kriging.tallies import Tallies
from models.kriging.variances import fit_variances, noise_variance
from models.series import Floats, Ints

YEARS = 30  # older catch adds nothing
LEAST_LEVERAGE = 0.2


@dataclass(frozen=True)
class Knowledge:
    """All that is kept of the catch up to `belief.period`."""

    belief: Belief
    tallies: Tallies


@dataclass(frozen=True)
class Outlook:
    """A forecast of some cells before calibration, on the scale of the square root of the rate."""

    root: Floats
    normal: Floats
    without_ocean: Floats
    variance: Floats  # at the cell's usual effort
    months: Floats  # since the newest catch
    clues: Floats  # [row, clue] whatever else may bear on the error

    @property
    def leverage(self) -> Floats:
        """In proportion to how much the rate changes with its root."""
        return self.root + LEAST_LEVERAGE


@dataclass(frozen=True)
class Filter:
    scale: Scale
    drivers: Drivers
    basis: Basis

    def ignorance(self, history: History) -> Knowledge:
        return Knowledge(Belief.prior(self.basis), Tallies.empty(history))

    def follow(self, history: History, knowledge: Knowledge, rows: Rows) -> Iterator[Knowledge]:
        """The knowledge after each period of `rows`."""
        anomalies, _ = self.drivers.at(history, rows.period, rows.cell, rows.period)
        factors = multipliers(history, self._processes(history), rows.period, anomalies, rows.source)
        for period in np.unique(rows.period):
            span = rows.span(period)
            belief, residual = knowledge.belief.after(self.basis, rows[span], factors[span])
            knowledge = Knowledge(belief, knowledge.tallies.after(history, rows[span], residual))
            yield knowledge

    def look(self, history: History, knowledge: Knowledge, target: int, cell: Ints, newest_ocean: int) -> Outlook:
        period = np.full(len(cell), target)
        processes = self._processes(history)
        anomalies, unknown_anomalies = self.drivers.at(history, period, cell, np.full(len(cell), newest_ocean))
        factors = multipliers(history, processes, period, anomalies, np.full(len(cell), OWN))
        unknown = np.zeros_like(factors)
        unknown[:, [processes[index].part == Part.OCEAN for index in process_of_field(processes)]] = unknown_anomalies
        estimate = knowledge.belief.estimate(self.basis, target, cell, factors, unknown)

        month = int(history.month_of(period[0]))
        score, rate, effort, surprise = estimate.quantities.T[[SCORE, RATE, EFFORT, SURPRISE]]
        root = self.scale.root(score)
        usual_effort = knowledge.tallies.usual_log_effort(month, cell)
        variance = self.scale.spread**2 * (estimate.variance + noise_variance(self.basis.noise, OWN, usual_effort))
        recent = score - estimate.normal - estimate.ocean
        general = [root, recent, np.log(variance), (rate + 1 - root**2) / (root + LEAST_LEVERAGE), effort, surprise]
        local = knowledge.tallies.clues(month, cell, root**2 + variance, root + LEAST_LEVERAGE)
        return Outlook(
            root=root,
            normal=self.scale.root(estimate.normal),
            without_ocean=self.scale.root(score - estimate.ocean),
            variance=variance,
            months=np.maximum((period - knowledge.belief.period) * 12 / history.periods_per_year, 1),
            clues=np.column_stack([*general, local]),
        )

    def _processes(self, history: History) -> list[Process]:
        return list_processes(history, len(self.drivers.names), len(self.scale.ratios))


def fit_filter(history: History) -> tuple[Filter, Rows]:
    """Also gives the rows that it was fitted to."""
    scale, drivers = fit_scale(history), fit_drivers(history)
    oldest_end = min(source.end for source in scale.sources(history))
    rows = scale.rows(history, max(oldest_end - YEARS * history.periods_per_year, 0))
    processes = list_processes(history, len(drivers.names), len(scale.ratios))
    anomalies, _ = drivers.at(history, rows.period, rows.cell, rows.period)
    factors = multipliers(history, processes, rows.period, anomalies, rows.source)
    variances = fit_variances(history, processes, rows, factors)
    return Filter(scale, drivers, fit_basis(history, processes, variances, rows)), rows
