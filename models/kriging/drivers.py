"""Ocean anomalies and climate indices as inputs that stay bounded and fade where they are not yet known."""

from dataclasses import dataclass

import numpy as np

from models.history import History
from models.series import Floats, Ints, Series

MOST_DEVIATIONS = 2.0  # slopes are learnt from ordinary years, so a record anomaly counts as no more than a large one


@dataclass(frozen=True)
class Drivers:
    names: np.ndarray
    spreads: Floats

    def at(self, history: History, period: Ints, cell: Ints, newest: Ints) -> tuple[Floats, Floats]:
        """[row, driver] the anomaly expected from the periods up to `newest`, and the variance still unknown."""
        available = _series(history)
        expected = np.zeros((len(period), len(self.names)))
        unknown = np.zeros_like(expected)
        for column, (name, spread) in enumerate(zip(self.names, self.spreads, strict=True)):
            series = available[name]
            known = np.clip(np.minimum(period, newest), 0, series.end - 1)
            place = (cell,) if series.values.ndim > 1 else ()
            anomaly = series.values[known, *place] - series.normal[known % series.periods_per_year, *place]
            left = series.persistence ** (period - known)
            expected[:, column] = left * MOST_DEVIATIONS * np.tanh(np.nan_to_num(anomaly) / spread / MOST_DEVIATIONS)
            unknown[:, column] = 1 - left**2
        return expected, unknown


def fit_drivers(history: History) -> Drivers:
    """The series that change from year to year."""
    spreads = {
        name: float(series.anomalies(np.arange(series.end)).std())
        for name, series in _series(history).items()
        if series.end and not series.is_normal
    }
    varying = {name: spread for name, spread in spreads.items() if spread > 0}
    return Drivers(np.array(list(varying), str), np.array(list(varying.values())))


def _series(history: History) -> dict[str, Series]:
    kinds = {"ocean": history.ocean, "index": history.indices}
    return {f"{kind}.{name}": series for kind, named in kinds.items() for name, series in named.items()}
