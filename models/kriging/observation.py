"""How catch follows from the Gaussian field: a link for its mean, and a Tweedie variance that falls with effort.

Rates are CPUE over the fishery's mean, so nothing here depends on the unit or on how rare the species is.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from models.kriging.rows import Rows
from models.series import Floats

# The link is a log for low rates, which tells rare from absent, and a power for high ones, which cannot explode.
LINK_POWER = 0.3
BEND = 2.0
TWEEDIE_POWER = 1.4
LEAST_RATE = 0.15  # added in the variance: a stray fish can turn up anywhere
LOWEST_PREDICTOR = -8
MOST_DEVIATIONS = 4
_HEIGHT = np.logaddexp(0, BEND)
_STRETCH = LINK_POWER * _HEIGHT / expit(BEND)


def rate_of(predictor: Floats) -> Floats:
    """The mean rate. It is 1, with a slope of 1, where the predictor is 0."""
    return (np.logaddexp(0, _bent(predictor)) / _HEIGHT) ** (1 / LINK_POWER)


@dataclass(frozen=True)
class Linearised:
    """The rows as Gaussian observations of the predictor near a guess of it, as in reweighted least squares."""

    residual: Floats
    count_noise: Floats  # from fish coming whole, or in schools
    noise_parts: Floats  # [2, row] to be multiplied by the dispersions: a constant part, and one inverse to effort
    damping: Floats  # by which a catch far above the guess shortens the step toward it

    @classmethod
    def near(cls, predictor: Floats, rows: Rows) -> "Linearised":
        mean, bent = rate_of(predictor), _bent(predictor)
        slope = mean * expit(bent) * _STRETCH / np.logaddexp(0, bent) / LINK_POWER
        damping = np.maximum(1 + (TWEEDIE_POWER - 1) * (rows.rate / mean - 1), 1)
        return cls((rows.rate - mean) / slope, mean * rows.grain / slope**2, _parts(mean, rows) / slope**2, damping)


def most_believable(predictor: Floats, variance: Floats, rows: Rows, dispersion: Floats) -> Floats:
    """The highest rates that could come of a predictor so uncertain. One above them is likelier a slip than news."""
    mean = rate_of(predictor + MOST_DEVIATIONS * np.sqrt(variance / 2))
    noise = mean * rows.grain + (dispersion * _parts(mean, rows)).sum(axis=0)
    return np.maximum(mean + MOST_DEVIATIONS * (np.sqrt(noise / 2) + rows.grain), rows.precedent)


def _parts(mean: Floats, rows: Rows) -> Floats:
    return (mean + LEAST_RATE) ** TWEEDIE_POWER * np.exp(np.outer([0, -1], rows.log_effort))


def _bent(predictor: Floats) -> Floats:
    return BEND + _STRETCH * np.maximum(predictor, LOWEST_PREDICTOR)
