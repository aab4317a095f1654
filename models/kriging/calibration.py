"""From the process's outlook to a mean, an interval and a chance, by how its past forecasts turned out.

Every regression here is shrunk toward the process's own answer, which stands where there is no past.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, ndtri

from models.central import CENTRAL_SHARE, monthly_medians
from models.history import History
from models.kriging.field import Outlook
from models.kriging.rehearsal import Rehearsal
from models.kriging.rows import Scale
from models.series import Floats

MEAN_YEARS = 10  # a rehearsal's weight fades over this time
SPREAD_YEARS = 4
MEAN_PENALTY = 0.5
SPREAD_PENALTY = 0.05
DOUBT_MONTHS = 12  # the process's own answer counts as much as this many months of rehearsals
MOST_DEVIATIONS = 4
TAILS = np.array([0.1, 0.9])
LOGIT_PER_DEVIATION = 1.7
DRAWS = ndtri((np.arange(9) + 0.5) / 9)


@dataclass(frozen=True)
class Calibration:
    centres: Floats  # [clue]
    spreads: Floats
    mean_slopes: Floats
    spread_slopes: Floats
    tails: Floats  # the 10th and 90th percentiles of errors, in spreads
    odds: Floats  # intercept and slope on the margin over the central threshold

    def mean(self, outlook: Outlook) -> Floats:
        plain = outlook.root**2 + outlook.variance
        change = _design(outlook, self.centres, self.spreads) @ self.mean_slopes * _leverage(outlook)
        return np.maximum(plain + change, 0)

    def spread(self, outlook: Outlook) -> Floats:
        return np.sqrt(outlook.variance) * np.exp(_design(outlook, self.centres, self.spreads) @ self.spread_slopes)

    def interval(self, outlook: Outlook) -> Floats:
        """[2, row]"""
        return np.maximum(outlook.root + self.tails[:, None] * self.spread(outlook), 0) ** 2

    def margin(self, outlook: Outlook, threshold: float | None, weights: Floats) -> Floats:
        """How far each cell lies above the central threshold, in spreads.

        With no `threshold` it is the upper tercile of what cells will give, if fished as often as `weights`.
        """
        root, spread = np.sqrt(np.maximum(self.mean(outlook) - outlook.variance, 0)), self.spread(outlook)
        if threshold is None:
            draws, share = (root + DRAWS[:, None] * spread).ravel(), CENTRAL_SHARE["tercile"]
            threshold = np.quantile(draws, 1 - share, weights=np.tile(weights, len(DRAWS)), method="inverted_cdf")
        return (root - threshold) / spread

    def chance(self, margin: Floats) -> Floats:
        return expit(self.odds[0] + self.odds[1] * margin)


def thresholds(history: History, scale: Scale) -> Callable[[int], float | None]:
    """The root of the rate that makes a central ground in a period, if the label fixes it in advance."""
    if history.label != "median":
        return lambda period: None
    roots = np.sqrt(monthly_medians(history) / scale.mean)
    return lambda period: roots[history.month_of(np.array(period)) - 1]


def fit_calibration(history: History, scale: Scale, rehearsals: list[Rehearsal], clues: int) -> Calibration:
    slopes = np.zeros(2 * clues + 2)
    plain = Calibration(
        np.zeros(clues), np.ones(clues), slopes, slopes, ndtri(TAILS), np.array([0, LOGIT_PER_DEVIATION])
    )
    if not rehearsals:
        return plain
    outlook = Outlook(*map(np.concatenate, zip(*(vars(each.outlook).values() for each in rehearsals), strict=True)))
    rate = np.concatenate([each.rate for each in rehearsals])
    target = np.concatenate([np.full(len(each.rate), each.target) for each in rehearsals])
    years = (target.max() - target) / history.periods_per_year
    months = min(len(np.unique(target)) * 12 / history.periods_per_year, len(target) / 30)
    trust = months / (months + DOUBT_MONTHS)

    weights = np.exp(-years / MEAN_YEARS)
    centres = np.average(outlook.clues, axis=0, weights=weights)
    spreads = np.sqrt(np.average((outlook.clues - centres) ** 2, axis=0, weights=weights)) + 1e-3
    design = _design(outlook, centres, spreads)
    leverage = _leverage(outlook)
    miss = (rate - outlook.root**2 - outlook.variance) / leverage
    limit = MOST_DEVIATIONS * miss.std()
    mean_slopes = trust * _ridge(design, np.clip(miss, -limit, limit), weights * leverage, MEAN_PENALTY)

    weights = np.exp(-years / SPREAD_YEARS)
    error = (np.sqrt(rate) - outlook.root) / np.sqrt(outlook.variance)
    size = np.abs(error) * np.sqrt(np.pi / 2)
    for _ in range(4):  # scoring steps of a gamma regression
        fitted = design @ slopes
        slopes = _ridge(
            design, fitted + np.minimum(size * np.exp(-fitted), MOST_DEVIATIONS) - 1, weights, SPREAD_PENALTY
        )
    slopes = trust * slopes
    tails = np.quantile(error * np.exp(-design @ slopes), TAILS, weights=weights, method="inverted_cdf")
    sure = len(target) / (len(target) + 200)
    fitted = Calibration(centres, spreads, mean_slopes, slopes, sure * tails + (1 - sure) * plain.tails, plain.odds)

    threshold = thresholds(history, scale)
    margin = [fitted.margin(each.outlook, threshold(each.target), np.ones(len(each.rate))) for each in rehearsals]
    is_central = np.concatenate([each.is_central for each in rehearsals])
    return replace(fitted, odds=_logistic(np.concatenate(margin), is_central, weights, plain.odds))


def _leverage(outlook: Outlook) -> Floats:
    """How much the rate changes with its root."""
    return outlook.root + 0.2


def _design(outlook: Outlook, centres: Floats, spreads: Floats) -> Floats:
    """A constant and the clues, each also times the age of the catch. Clues are bounded, so nothing extrapolates."""
    clues = np.clip((outlook.clues - centres) / spreads, -MOST_DEVIATIONS, MOST_DEVIATIONS)
    age = np.log(np.minimum(outlook.months, 42) / 4)[:, None] / 1.5
    return np.column_stack([np.ones_like(age), age, clues, clues * age])


def _ridge(design: Floats, outcome: Floats, weights: Floats, penalty: float) -> Floats:
    """The constant is not penalised."""
    weighted = design.T * (weights / weights.sum())
    penalties = np.append(1e-6, np.full(design.shape[1] - 1, penalty))
    return np.linalg.solve(weighted @ design + np.diag(penalties), weighted @ outcome)


def _logistic(margin: Floats, is_central: Floats, weights: Floats, prior: Floats) -> Floats:
    design = np.column_stack([np.ones_like(margin), margin])

    def loss(odds: Floats) -> tuple[float, Floats]:
        logit = design @ odds
        value = weights @ (np.logaddexp(0, logit) - is_central * logit) + 10 * np.square(odds - prior).sum()
        return value, (weights * (expit(logit) - is_central)) @ design + 20 * (odds - prior)

    return minimize(loss, prior, jac=True, method="L-BFGS-B").x
