"""The model that every fishery gets."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit
from threadpoolctl import ThreadpoolController

from models.central import TERCILE, name_central, thresholds_of
from models.covariates import FADING_YEARS, CatchSums
from models.history import History
from models.interface import AllCatch, Forecast, Model, OceanResponse, Samples, Trained, Training
from models.kriging.calibration import Calibration, calibration_covariates, fit_calibration
from models.kriging.distribution import DeltaGamma, Scatter, fit_scatter, logistic_slopes, scatter_design
from models.kriging.filter import Filter, Outlook, fit_filter
from models.kriging.hindcasts import make_hindcasts
from models.kriging.state import State
from models.series import Floats, Ints

# The matrices are small: threads gain nothing, stall when cores are busy, and make results depend on their number.
one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


@dataclass(frozen=True)
class Fitted:
    kalman: Filter
    state: State
    calibration: Calibration
    scatter: Scatter
    central_slopes: Floats  # from the distribution's log odds of a central ground to those that came true


class Kriging(Model):
    """Fitting learns the covariances and reads the catch so far; a forecast reads only what has come since."""

    features = AllCatch()
    uses_other_sources = True

    @one_thread
    def fit(self, samples: Samples, history: History, training: Training) -> Trained:
        history = samples.as_catch_of(history)
        kalman, rows = fit_filter(history)
        past, state = make_hindcasts(history, kalman, rows)
        unit, fished = kalman.scale.mean, np.flatnonzero(np.isfinite(past.rate))
        years_old = (past.target.max() - past.target[fished]) / history.periods_per_year
        rate, weights = past.rate[fished], np.exp(-years_old / FADING_YEARS)
        covariates = calibration_covariates(past.outlook, past.covariates, unit)
        calibration = fit_calibration(covariates[fished], past.outlook[fished], rate, weights, years_old.astype(int))

        mean = past.outlook.rate * calibration.factor(covariates, past.outlook)
        design = scatter_design(mean, past.outlook, past.covariates)
        scatter = fit_scatter(mean[fished], design[fished], rate, weights)
        expected = scatter.around(mean, design)
        odds = np.vstack(
            [
                _central_odds(
                    history, unit, expected[each], past.target[each[0]], np.flatnonzero(np.isnan(past.rate[each]))
                )
                for each in past.maps
            ]
        )
        central_slopes = logistic_slopes(odds[fished], past.is_central[fished], weights, np.array([0, 1]))

        settings: dict[str, float | str] = {"patterns": len(kalman.basis.field)}
        for name, ratio in zip(kalman.scale.support, kalman.scale.ratios[1:].tolist(), strict=True):
            settings[f"catch_ratio.{name}"] = ratio
        # The calibration has seen these rows, so they are no track record.
        error = unit * (mean[fished] - rate)
        scores = {"hindcast_rmse": float(np.sqrt(np.mean(error**2))), "hindcast_mae": float(np.abs(error).mean())}
        fitted = Fitted(kalman, state, calibration, scatter, central_slopes)
        return Trained(_flatten(fitted), scores=scores, settings=settings)

    @one_thread
    def predict(self, trained: Trained, history: History, targets: Ints) -> Forecast:
        posterior = _Posterior(trained, history)
        fitted, known, unit = posterior.fitted, posterior.known, posterior.fitted.kalman.scale.mean
        figures, wanted = np.zeros((7, len(targets), len(history.lat))), history.wanted_of(targets)
        for index, (target, month) in enumerate(zip(targets.tolist(), history.month_of(targets).tolist(), strict=True)):
            likely = known.likely_cells(month)
            cells = np.union1d(np.flatnonzero(wanted[index]), likely)
            (outlook, factor), covariates = posterior.look(history, target, cells), known.at(month, cells)
            mean = factor * outlook.rate
            expected = fitted.scatter.around(mean, scatter_design(mean, outlook, covariates))
            odds = _central_odds(history, unit, expected, target, np.searchsorted(cells, likely))
            figures[:, index, cells] = (
                unit * mean,
                *(unit * expected.exceeded_with(level) for level in fitted.scatter.levels),
                unit * factor * outlook.normal,
                unit * factor * (outlook.rate - outlook.without_ocean),
                expit(odds @ fitted.central_slopes),
                expected.p_catch,
            )
        cpue, low, high, normal, ocean_part, p_central, p_catch = figures
        is_central = name_central(p_central, history, targets)
        return Forecast(cpue, low, high, p_central, is_central, normal, ocean_part, p_catch)

    @one_thread
    def ocean_response(self, trained: Trained, history: History) -> OceanResponse:
        posterior = _Posterior(trained, history)

        @one_thread
        def cpue_under(ocean: History, targets: Ints, cells: Ints) -> Floats:
            looks = (posterior.look(ocean, target, cells) for target in targets.tolist())
            return posterior.fitted.kalman.scale.mean * np.array([factor * outlook.rate for outlook, factor in looks])

        return cpue_under


class _Posterior:
    """A fit, brought up to the newest catch of a history."""

    def __init__(self, trained: Trained, history: History) -> None:
        self.fitted: Fitted = _restore(Fitted, trained.state)
        self._state = _catch_up(self.fitted.kalman, self.fitted.state, history.with_sets_so_far())
        self.known = CatchSums(history).up_to(history.catch.end - 1)

    def look(self, history: History, target: int, cells: Ints) -> tuple[Outlook, Floats]:
        """Under the ocean of that history; with the calibration's factor."""
        kalman, month = self.fitted.kalman, history.month_of(np.array(target))
        outlook = kalman.look(history, self._state, target, cells, target)
        covariates = calibration_covariates(outlook, self.known.at(month, cells), kalman.scale.mean)
        return outlook, self.fitted.calibration.factor(covariates, outlook)


def _central_odds(history: History, unit: float, expected: DeltaGamma, period: int, likely: Ints) -> Floats:
    """A constant, and each row's log odds of passing the median, or the tercile of the `likely` rows."""
    threshold: Floats | float
    if history.label == "median":
        threshold = thresholds_of(history, np.array([period]))[0] / (unit or np.inf)
    else:
        threshold = expected[likely].exceeded_by(1 - TERCILE)
    odds = logit(expected.chance_above(threshold).clip(0.001, 0.999))
    return np.column_stack([np.ones_like(odds), odds])


def _catch_up(kalman: Filter, state: State, history: History) -> State:
    if state.period >= max(source.end for source in kalman.scale.sources(history)):
        raise ValueError("kriging was fitted to catch that this history does not know yet")
    rows = kalman.scale.rows(history, state.period + 1)
    return deque(kalman.follow(history, state, rows), maxlen=1)[0] if len(rows) else state


def _flatten(value: Any, path: str = "") -> dict[str, np.ndarray]:
    """Nested dataclasses as arrays with dotted names."""
    if not is_dataclass(value):
        return {path[:-1]: np.asarray(value)}
    return {key: array for name, part in vars(value).items() for key, array in _flatten(part, f"{path}{name}.").items()}


def _restore(kind: Any, state: Mapping[str, np.ndarray], path: str = "") -> Any:
    if not (isinstance(kind, type) and is_dataclass(kind)):
        return kind(state[path[:-1]]) if kind in (int, float) else state[path[:-1]]
    return kind(*(_restore(each.type, state, f"{path}{each.name}.") for each in fields(kind)))
