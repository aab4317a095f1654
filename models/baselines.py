"""The two forecasts that need no model, which every other must beat."""

import numpy as np

from models.central import central_labels, fished_in_season, name_central
from models.history import History
from models.interface import Forecast, Model, Samples, Trained, Training
from models.normals import recent_periods, seasonal_mean
from models.series import Floats, Ints


class Climatology(Model):
    """The cell's mean for that calendar month over the last ten years."""

    def fit(self, samples: Samples, history: History, training: Training) -> Trained:
        """The interval is the normal times the range that catches have had around theirs."""
        periods = recent_periods(history)
        cpue = history.catch.capped[periods]
        normal = seasonal_mean(history, periods, cpue, periods)
        is_usable = np.isfinite(cpue) & (normal > 0)
        ratios = cpue[is_usable] / normal[is_usable] if is_usable.any() else np.ones(1)
        return Trained({"interval": np.quantile(ratios, [0.1, 0.9])})

    def predict(self, trained: Trained, history: History, targets: Ints) -> Forecast:
        periods = recent_periods(history)
        cpue = seasonal_mean(history, periods, history.catch.capped[periods], targets)
        p_central = seasonal_mean(history, periods, central_labels(history, periods), targets)
        low, high = trained.state["interval"]
        return Forecast(
            cpue=cpue,
            cpue_p10=low * cpue,
            cpue_p90=high * cpue,
            p_central=p_central,
            is_central=name_central(p_central, history, targets),
            normal=cpue,
            ocean_part=np.zeros_like(cpue),
            p_catch=seasonal_mean(history, periods, np.sign(history.catch.cpue[periods]), targets),
        )


class Persistence(Model):
    """What the cell gave when it was last fished, or its climatology if it never was."""

    def fit(self, samples: Samples, history: History, training: Training) -> Trained:
        return Trained({})

    def predict(self, trained: Trained, history: History, targets: Ints) -> Forecast:
        recent = recent_periods(history)
        periods = np.arange(history.catch.end)

        def latest(values: Floats) -> Floats:
            last = values[len(values) - 1 - np.isfinite(values)[::-1].argmax(axis=0), np.arange(values.shape[1])]
            return np.where(np.isnan(last), seasonal_mean(history, recent, values[recent], targets), last)

        p_central = latest(central_labels(history, periods))
        is_central = fished_in_season(history, targets) & (p_central > 0.5)
        return Forecast(cpue=latest(history.catch.capped[periods]), p_central=p_central, is_central=is_central)
