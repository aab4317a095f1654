"""The model that every fishery gets."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from models.central import name_central
from models.history import History
from models.interface import Forecast, Model, Samples, Tabular, Trained, Training
from models.kriging.calibration import Calibration, central_margins, fit_calibration
from models.kriging.filter import Filter, Knowledge, fit_filter
from models.kriging.hindcasts import Hindcast, joined, make_hindcasts
from models.series import Ints

# The matrices are small: threads gain nothing, stall when cores are busy, and make results depend on their number.
one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


@dataclass(frozen=True)
class Fitted:
    kalman: Filter
    knowledge: Knowledge
    calibration: Calibration


class Kriging(Model):
    """Fitting learns the covariances and reads the catch so far; a forecast reads only what has come since."""

    features = Tabular()
    uses_other_sources = True

    @one_thread
    def fit(self, samples: Samples, history: History, training: Training) -> Trained:
        kalman, rows = fit_filter(history)
        hindcasts, knowledge = make_hindcasts(history, kalman, rows)
        calibration = fit_calibration(history, kalman.scale, hindcasts)
        settings: dict[str, float | str] = {"patterns": len(kalman.basis.field)}
        for name, ratio in zip(kalman.scale.support, kalman.scale.ratios[1:].tolist(), strict=True):
            settings[f"catch_ratio.{name}"] = ratio
        scores = _scores(calibration, hindcasts, kalman.scale.mean) if hindcasts else {}
        return Trained(_flatten(Fitted(kalman, knowledge, calibration)), scores=scores, settings=settings)

    @one_thread
    def predict(self, trained: Trained, history: History, targets: Ints) -> Forecast:
        fitted: Fitted = _restore(Fitted, trained.state)
        kalman, calibration, unit = fitted.kalman, fitted.calibration, fitted.kalman.scale.mean
        knowledge = _catch_up(kalman, fitted.knowledge, history)
        margins = central_margins(history, kalman.scale)
        figures = np.empty((6, len(targets), len(history.lat)))
        for index, target in enumerate(targets.tolist()):
            outlook = kalman.look(history, knowledge, target, np.arange(len(history.lat)), target)
            mean, spread = calibration.mean_and_spread(outlook)
            likely = knowledge.tallies.likely_cells(history.month_of(targets[index]).item())
            figures[:, index] = (
                unit * mean,
                *unit * calibration.interval(outlook, spread),
                unit * (outlook.normal**2 + spread**2),
                unit * (outlook.root**2 - outlook.without_ocean**2),
                calibration.chance(margins(target, mean, spread, likely)),
            )
        cpue, low, high, normal, ocean_part, p_central = figures
        return Forecast(cpue, low, high, p_central, name_central(p_central, history, targets), normal, ocean_part)


def _scores(calibration: Calibration, hindcasts: list[Hindcast], unit: float) -> dict[str, float]:
    """Over all ages of catch. The calibration has seen these rows, so they are no track record."""
    outlook, rate = joined(hindcasts)
    error = unit * (calibration.mean_and_spread(outlook)[0] - rate)
    return {"hindcast_rmse": float(np.sqrt(np.mean(error**2))), "hindcast_mae": float(np.abs(error).mean())}


def _catch_up(kalman: Filter, knowledge: Knowledge, history: History) -> Knowledge:
    if knowledge.belief.period >= max(source.end for source in kalman.scale.sources(history)):
        raise ValueError("kriging was fitted to catch that this history does not know yet")
    rows = kalman.scale.rows(history, knowledge.belief.period + 1)
    return deque(kalman.follow(history, knowledge, rows), maxlen=1)[0] if len(rows) else knowledge


def _flatten(value: Any, path: str = "") -> dict[str, np.ndarray]:
    """Nested dataclasses as arrays with dotted names."""
    if not is_dataclass(value):
        return {path[:-1]: np.asarray(value)}
    return {key: array for name, part in vars(value).items() for key, array in _flatten(part, f"{path}{name}.").items()}


def _restore(kind: Any, state: Mapping[str, np.ndarray], path: str = "") -> Any:
    if not (isinstance(kind, type) and is_dataclass(kind)):
        return kind(state[path[:-1]]) if kind in (int, float) else state[path[:-1]]
    return kind(*(_restore(each.type, state, f"{path}{each.name}.") for each in fields(kind)))
