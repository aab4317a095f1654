"""The ocean and the climate indices as inputs that stay bounded, and fade to their normal where not yet known."""

from dataclasses import dataclass

import numpy as np

from models.history import History
from models.series import Floats, Ints, Series

MOST_DEVIATIONS = 2.0  # slopes are learnt from ordinary years, so a record anomaly counts as no more than a large one
CURVE_KNOTS = 6


@dataclass(frozen=True)
class Drivers:
    """Each series that changes from year to year gets a slope, and each ocean variable a response curve."""

    varying: np.ndarray  # names
    spreads: Floats
    curved: np.ndarray
    quantiles: Floats  # [curved, step] of the variable where there was fishing

    def at(self, history: History, period: Ints, cell: Ints, newest: Ints | None) -> Floats:
        """[row, field] as expected from the periods up to `newest`; with None, in an ordinary year."""
        available = _series(history)

        def anomaly(name: str) -> Floats:
            return np.zeros((2, len(cell))) if newest is None else available[name].last_anomaly(period, cell, newest)

        columns = [np.zeros((len(cell), 0))]
        for name, spread in zip(self.varying, self.spreads, strict=True):
            last, left = anomaly(name)
            columns.append(left * MOST_DEVIATIONS * np.tanh(last / spread / MOST_DEVIATIONS))
        for name, quantiles in zip(self.curved, self.quantiles, strict=True):
            value = available[name].normal[period % history.periods_per_year, cell] + np.multiply(*anomaly(name))
            place = np.interp(value, quantiles, np.linspace(0, CURVE_KNOTS - 1, len(quantiles)))
            columns.append(np.nan_to_num(np.exp(-((place[:, None] - range(CURVE_KNOTS)) ** 2) / 1.5)))
        return np.column_stack(columns)


def fit_drivers(history: History, period: Ints, cell: Ints) -> Drivers:
    """`period` and `cell` are those of the catch."""
    available = {name: series for name, series in _series(history).items() if series.end}
    spreads = {name: float(series.anomalies(np.arange(series.end)).std()) for name, series in available.items()}
    varying = {name: spread for name, spread in spreads.items() if spread > 0}
    curved = {}
    for name in (name for name in available if name.startswith("ocean.")):
        values = available[name].normal[period % history.periods_per_year, cell]
        if len(np.unique(values := values[np.isfinite(values)])) > 1:
            curved[name] = np.quantile(values, np.linspace(0, 1, 21))
    return Drivers(*(np.array(list(part)) for named in (varying, curved) for part in (named, named.values())))


def _series(history: History) -> dict[str, Series]:
    kinds = {"ocean": history.ocean, "index": history.indices}
    return {f"{kind}.{name}": series for kind, named in kinds.items() for name, series in named.items()}
