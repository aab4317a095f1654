"""The model that every fishery gets."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np

from models.central import chance_of_fishing, name_central
from models.history import History
from models.interface import Forecast, Model, Samples, Tabular, Trained, Training
from models.kriging.calibration import Calibration, fit_calibration, thresholds
from models.kriging.field import Field, Knowledge, fit_field
from models.kriging.rehearsal import rehearse
from models.series import Ints


@dataclass(frozen=True)
class Fitted:
    field: Field
    knowledge: Knowledge
    calibration: Calibration


class Kriging(Model):
    """Fitting learns the covariances and reads the catch so far; a forecast reads only what has come since."""

    features = Tabular()

    def fit(self, samples: Samples, history: History, training: Training) -> Trained:
        field, rows = fit_field(history)
        rehearsals, knowledge = rehearse(history, field, rows)
        clues = field.look(history, knowledge, history.catch.end, rows.cell[:1], 0).clues.shape[1]
        calibration = fit_calibration(history, field.scale, rehearsals, clues)
        settings: dict[str, float | str] = {"patterns": len(field.basis.field)}
        for name, ratio in zip(field.scale.support, field.scale.ratios[1:].tolist(), strict=True):
            settings[f"catch_ratio.{name}"] = ratio
        return Trained(_flatten(Fitted(field, knowledge, calibration)), settings=settings)

    def predict(self, trained: Trained, history: History, targets: Ints) -> Forecast:
        fitted: Fitted = _restore(Fitted, trained.state)
        field, calibration, unit = fitted.field, fitted.calibration, fitted.field.scale.mean
        fishing = chance_of_fishing(history, targets)
        knowledge = _catch_up(field, fitted.knowledge, history)
        threshold = thresholds(history, field.scale)
        figures = np.empty((6, *fishing.shape))
        for index, target in enumerate(targets.tolist()):
            outlook = field.look(history, knowledge, target, np.arange(len(history.lat)), target)
            figures[:, index] = (
                unit * calibration.mean(outlook),
                *unit * calibration.interval(outlook),
                unit * (outlook.normal**2 + outlook.variance),
                unit * (outlook.root**2 - outlook.without_ocean**2),
                calibration.chance(calibration.margin(outlook, threshold(target), fishing[index])),
            )
        cpue, low, high, normal, ocean_part, p_central = figures
        return Forecast(cpue, low, high, p_central, name_central(p_central, history, targets), normal, ocean_part)


def _catch_up(field: Field, knowledge: Knowledge, history: History) -> Knowledge:
    if knowledge.belief.period >= max(source.end for source in field.scale.sources(history)):
        knowledge = field.ignorance(history)  # it has read catch that `history` must not know
    rows = field.scale.rows(history, knowledge.belief.period + 1)
    return deque(field.follow(history, knowledge, rows), maxlen=1)[0] if len(rows) else knowledge


def _flatten(value: Any, path: str = "") -> dict[str, np.ndarray]:
    """Nested dataclasses as arrays with dotted names."""
    if not is_dataclass(value):
        return {path[:-1]: np.asarray(value)}
    return {key: array for name, part in vars(value).items() for key, array in _flatten(part, f"{path}{name}.").items()}


def _restore(kind: Any, state: Mapping[str, np.ndarray], path: str = "") -> Any:
    if not (isinstance(kind, type) and is_dataclass(kind)):
        return kind(state[path[:-1]]) if kind in (int, float) else state[path[:-1]]
    return kind(*(_restore(each.type, state, f"{path}{each.name}.") for each in fields(kind)))
