"""The cautious regressions behind the calibration. The first column of each design is the constant."""

import numpy as np
from scipy.special import expit

from models.series import Floats, Ints

MEAN_PENALTY = 0.2
SPREAD_PENALTY = 0.02
ODDS_PENALTY = 20
MOST_DEVIATIONS = 4
DISAGREEMENT_PENALTY = 2


def lasting_slopes(design: Floats, miss: Floats, weights: Floats, year: Ints) -> Floats:
    """Slopes that hold from year to year. One upheaval, such as a new fleet, must not pass for a standing bias.

    So wild years count for less, and each slope is shrunk by how much the years disagree about it.
    """
    limit = MOST_DEVIATIONS * miss.std()
    miss = np.clip(miss, -limit, limit)
    wildness = np.bincount(year, weights * miss**2) / np.bincount(year, weights) + 1e-12
    weights = weights / np.maximum(wildness / np.median(wildness), 1)[year] ** 2
    influence = _influence(design, weights, MEAN_PENALTY)
    slopes = influence @ miss
    pulls = np.array([np.bincount(year, each) for each in influence * (miss - design @ slopes)])
    variance = pulls.shape[1] * pulls.var(axis=1)
    return slopes**3 / (slopes**2 + DISAGREEMENT_PENALTY * variance + 1e-12)


def log_spread_slopes(design: Floats, error: Floats, weights: Floats) -> Floats:
    """Scoring steps of a gamma regression of the errors' sizes, which outliers sway less than their squares."""
    size = np.abs(error) * np.sqrt(np.pi / 2)
    influence = _influence(design, weights, SPREAD_PENALTY)
    slopes: Floats = np.zeros(design.shape[1])
    for _ in range(3):
        log_spread = design @ slopes
        slopes = influence @ (log_spread + np.minimum(size * np.exp(-log_spread), MOST_DEVIATIONS) - 1)
    return slopes


def logistic_slopes(margin: Floats, happened: Floats, weights: Floats, prior: Floats) -> Floats:
    """Intercept and slope, by Newton steps whose curvature is held up so that they cannot overshoot."""
    design = np.column_stack([np.ones_like(margin), np.clip(margin, -MOST_DEVIATIONS, MOST_DEVIATIONS)])
    slopes = prior
    for _ in range(12):
        chance = expit(design @ slopes)
        gradient = (weights * (happened - chance)) @ design - ODDS_PENALTY * (slopes - prior)
        curvature = (design.T * weights * np.maximum(chance * (1 - chance), 0.05)) @ design + ODDS_PENALTY * np.eye(2)
        slopes = slopes + np.linalg.solve(curvature, gradient)
    return slopes


def _influence(design: Floats, weights: Floats, penalty: float) -> Floats:
    """[slope, row] what turns outcomes into the slopes of a ridge regression that leaves the constant free."""
    weighted = design.T * (weights / weights.sum())
    penalties = np.append(0, np.full(design.shape[1] - 1, penalty))
    return np.linalg.inv(weighted @ design + np.diag(penalties)) @ weighted
