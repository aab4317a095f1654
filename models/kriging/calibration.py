"""Corrects the filter's rates by what its hindcasts missed year after year, such as a very local season."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from models.history import OLDEST_CATCH_MONTHS
from models.kriging.filter import Outlook
from models.series import Floats, Ints

SMALL_RATE = 0.05  # below this share of the fishery's mean, ratios say little
SKEW = 0.2  # the filter gives modes, and the mean of an uncertain rate lies above its mode
PENALTY = 0.2
DISAGREEMENT_PENALTY = 2
FEWEST_YEARS = 3


@dataclass(frozen=True)
class Calibration:
    """A factor between 0 and 2, so that a rate near zero stays near zero."""

    centres: Floats  # [covariate]
    spreads: Floats
    slopes: Floats

    def factor(self, covariates: Floats, outlook: Outlook) -> Floats:
        return _skew(outlook) * (1 + np.tanh(self.design(covariates, outlook.months) @ self.slopes))

    def design(self, covariates: Floats, months: Floats) -> Floats:
        """A constant, the age of the catch, and each covariate as it is and fading with that age."""
        bounded = 2 * np.tanh((covariates - self.centres) / self.spreads / 2)
        age = np.minimum(months, OLDEST_CATCH_MONTHS)[:, None]
        return np.hstack([np.ones_like(age), np.log(age / 4) / 2, bounded, bounded / age])


def fit_calibration(covariates: Floats, outlook: Outlook, rate: Floats, weights: Floats, year: Ints) -> Calibration:
    """A ridge regression of the relative errors, in which each slope shrinks by how much the years disagree on it."""
    calibration = Calibration(
        covariates.mean(axis=0), covariates.std(axis=0) + 0.01, np.zeros(2 + 2 * covariates.shape[1])
    )
    year = np.unique(year, return_inverse=True)[1]
    if year.max() + 1 < FEWEST_YEARS:
        return calibration
    design, mean = calibration.design(covariates, outlook.months), _skew(outlook) * outlook.rate
    error, weights = (rate - mean) / (mean + SMALL_RATE), weights * (mean + SMALL_RATE)
    weighted = design.T * (weights / weights.sum())
    influence = np.linalg.solve(weighted @ design + PENALTY * np.eye(design.shape[1]), weighted)
    slopes = influence @ error
    pulls = np.array([np.bincount(year, each) for each in influence * (error - design @ slopes)])
    variance = pulls.shape[1] * pulls.var(axis=1)
    return replace(calibration, slopes=slopes**3 / (slopes**2 + DISAGREEMENT_PENALTY * variance + 1e-12))


def _skew(outlook: Outlook) -> Floats:
    return 1 + SKEW * np.tanh(outlook.variance)


def calibration_covariates(outlook: Outlook, covariates: Mapping[str, Floats], unit: float) -> Floats:
    own_month, recent = (
        (rate + SMALL_RATE) / (outlook.normal + SMALL_RATE)
        for rate in (covariates["month_cpue"] / (unit or np.inf), outlook.without_ocean)
    )
    return np.log([own_month, recent, covariates["latest_cell_run"], covariates["latest_effort"] + 0.02]).T
