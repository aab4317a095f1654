"""The CPUE that may be observed around a mean: a delta-gamma, which is zero or else a gamma draw.

Its shape is fitted to hindcasts and never feeds back into the mean.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, gammaincc, gammainccinv, gammaln, logit, psi

from models.history import OLDEST_CATCH_MONTHS
from models.kriging.filter import Outlook
from models.series import Floats, Ints

LEVELS = np.array([0.9, 0.1])  # the chances of exceeding the interval's two ends
PRIOR_ROWS = 20  # what each slope's prior is worth
DOUBT_ROWS = 200
TINY = 1e-6
# Before any hindcast, a cell has catch as often as it had, and its catches scatter by 60% of their mean.
CATCH_PRIOR = np.array([0, 1, 0, 0, 0, 0, 0])
SHAPE_PRIOR = np.array([1, 0, 0, 0, 0, 0, 0])


@dataclass(frozen=True)
class DeltaGamma:
    mean: Floats
    p_catch: Floats
    shape: Floats

    def __getitem__(self, rows: Ints | slice) -> "DeltaGamma":
        return DeltaGamma(self.mean[rows], self.p_catch[rows], self.shape[rows])

    @property
    def scale(self) -> Floats:
        return np.maximum(self.mean, TINY) / self.p_catch / self.shape

    def chance_above(self, rate: Floats | float) -> Floats:
        return self.p_catch * gammaincc(self.shape, rate / self.scale)

    def exceeded_with(self, chance: float) -> Floats:
        return self.scale * gammainccinv(self.shape, np.minimum(chance / self.p_catch, 1))

    def exceeded_by(self, share: float) -> float:
        """The rate that this share of the rows is expected to exceed."""
        if self.p_catch.mean() <= share:
            return 0.0
        # No more than that share can exceed the mean over the share (Markov's inequality).
        return brentq(lambda rate: self.chance_above(rate).mean() - share, 0, self.mean.mean() / share + 1, rtol=1e-3)


@dataclass(frozen=True)
class Scatter:
    """Regressions for the chance of any catch, and for the gamma's shape."""

    catch_slopes: Floats
    shape_slopes: Floats
    levels: Floats  # `LEVELS`, moved so that the hindcasts fell outside as often as they should

    def around(self, mean: Floats, design: Floats) -> DeltaGamma:
        return DeltaGamma(mean, expit(design @ self.catch_slopes).clip(TINY), _shape(design @ self.shape_slopes))


def scatter_design(mean: Floats, outlook: Outlook, covariates: Mapping[str, Floats]) -> Floats:
    return np.column_stack(
        [
            np.ones(len(mean)),
            logit(covariates["catch_share"].clip(0.001, 0.999)),
            np.log(mean + 0.01),
            np.log(outlook.variance + 0.01) + 2,
            np.log(np.minimum(outlook.months, OLDEST_CATCH_MONTHS) / 4),
            covariates["usual_log_effort"],
            np.log(covariates["yearly_effort"] + 0.02) + 2,
        ]
    )


def fit_scatter(mean: Floats, design: Floats, rate: Floats, weights: Floats) -> Scatter:
    is_caught = rate > 0
    scatter = Scatter(logistic_slopes(design, is_caught, weights, CATCH_PRIOR), SHAPE_PRIOR, LEVELS)
    expected = scatter.around(mean, design)
    ratio = (rate * expected.p_catch / (mean + TINY))[is_caught].clip(0.01, 20)
    deviance = ratio - np.log(ratio)

    def gamma_loss(predictor: Floats) -> tuple[Floats, Floats]:
        shape = _shape(predictor)
        return gammaln(shape) + shape * (deviance - np.log(shape)), shape * (psi(shape) + deviance - np.log(shape) - 1)

    scatter = replace(scatter, shape_slopes=_slopes(gamma_loss, design[is_caught], weights[is_caught], SHAPE_PRIOR))
    # A zero stands for any chance between that of a catch and 1.
    expected = scatter.around(mean, design)
    chances = np.where(is_caught, expected.chance_above(rate), np.random.default_rng(0).uniform(expected.p_catch))
    levels = np.quantile(chances, LEVELS, weights=weights, method="inverted_cdf")
    return replace(scatter, levels=(len(rate) * levels + DOUBT_ROWS * LEVELS) / (len(rate) + DOUBT_ROWS))


def logistic_slopes(design: Floats, happened: np.ndarray, weights: Floats, prior: Floats) -> Floats:
    return _slopes(
        lambda odds: (np.logaddexp(0, odds) - happened * odds, expit(odds) - happened), design, weights, prior
    )


def _shape(predictor: Floats) -> Floats:
    return np.exp(predictor.clip(-3, 8))


def _slopes(loss: Callable[[Floats], tuple[Floats, Floats]], design: Floats, weights: Floats, prior: Floats) -> Floats:
    """`loss` gives each row's loss and its derivative. The slopes are shrunk toward `prior`."""
    total = weights.sum() + PRIOR_ROWS

    def penalised(change: Floats) -> tuple[float, Floats]:
        losses, derivatives = loss(design @ (prior + change))
        value = weights @ losses + PRIOR_ROWS * change @ change / 2
        return float(value / total), ((weights * derivatives) @ design + PRIOR_ROWS * change) / total

    return prior + minimize(penalised, np.zeros(len(prior)), jac=True, method="BFGS", tol=1e-4).x
