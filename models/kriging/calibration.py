"""From the filter's outlook to a mean, an interval and a chance, by how its hindcasts turned out.

Every regression here is shrunk toward the filter's own answer, which stands where there are no hindcasts.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, ndtri

from models.central import TERCILE, monthly_medians
from models.history import History
from models.kriging.filter import Outlook
from models.kriging.hindcasts import OLDEST_MONTHS, Hindcast, joined
from models.kriging.regressions import lasting_slopes, log_spread_slopes, logistic_slopes
from models.kriging.rows import Scale
from models.series import Floats, Ints

FADING_YEARS = 6  # of a hindcast's weight
DOUBT_MONTHS = 12  # the filter's own answer counts as much as this many months of hindcasts
DOUBT_ROWS = 200
TAILS = np.array([0.1, 0.9])
DRAWS = ndtri((np.arange(9) + 0.5) / 9)


@dataclass(frozen=True)
class Calibration:
    bounds: Floats  # [2, clue] the range that the hindcasts covered
    centres: Floats  # [clue]
    spreads: Floats
    mean_slopes: Floats
    spread_slopes: Floats
    tails: Floats  # the 10th and 90th percentiles of errors, in spreads
    odds: Floats  # intercept and slope on the margin over the central threshold

    def design(self, outlook: Outlook) -> Floats:
        """A constant, the age of the catch, and the clues fading with it slowly and fast."""
        clues = (np.clip(outlook.clues, *self.bounds) - self.centres) / self.spreads
        months = np.minimum(outlook.months, OLDEST_MONTHS)[:, None]
        return np.hstack(
            [np.ones_like(months), np.log(months / 4) / 2, clues / months**0.5, clues * np.exp(1 - months)]
        )

    def mean_and_spread(self, outlook: Outlook) -> tuple[Floats, Floats]:
        """The mean of the rate, and the standard deviation of its root."""
        design = self.design(outlook)
        spread = np.sqrt(outlook.variance) * np.exp((design * self.spread_slopes).sum(axis=1))
        change = (design * self.mean_slopes).sum(axis=1) * outlook.leverage
        return np.maximum(outlook.root**2 + spread**2 + change, 0), spread

    def interval(self, outlook: Outlook, spread: Floats) -> Floats:
        """[2, row]"""
        return np.maximum(outlook.root + self.tails[:, None] * spread, 0) ** 2

    def chance(self, margin: Floats) -> Floats:
        return expit(self.odds[0] + self.odds[1] * margin)


# With these odds the logistic curve follows the normal distribution's.
UNCALIBRATED = Calibration(
    np.zeros((2, 1)), np.zeros(1), np.ones(1), np.zeros(1), np.zeros(1), ndtri(TAILS), np.array([0, 1.7])
)


def central_margins(history: History, scale: Scale) -> Callable[[int, Floats, Floats, Ints], Floats]:
    """A function that tells how far above the central threshold each cell of a period lies, in spreads."""
    medians = np.sqrt(monthly_medians(history) / scale.mean) if history.label == "median" else None

    def margins(period: int, mean: Floats, spread: Floats, likely: Ints) -> Floats:
        root = np.sqrt(np.maximum(mean - spread**2, 0))
        if medians is not None:
            return (root - medians[history.month_of(np.array(period)) - 1]) / spread
        # The tercile is that of what the cells likely to be fished will give, so it includes their scatter.
        tercile = np.quantile(root[likely] + DRAWS[:, None] * spread[likely], TERCILE)
        return (root - max(tercile, 0)) / spread

    return margins


def fit_calibration(history: History, scale: Scale, hindcasts: list[Hindcast]) -> Calibration:
    if not hindcasts:
        return UNCALIBRATED
    outlook, rate = joined(hindcasts)
    sizes = [len(each.rate) for each in hindcasts]
    target = np.repeat([each.target for each in hindcasts], sizes)
    weights = np.exp((target - target.max()) / history.periods_per_year / FADING_YEARS)
    months = len(np.unique(target)) * 12 / history.periods_per_year
    trust_in_rows = len(rate) / (len(rate) + DOUBT_ROWS)
    trust = trust_in_rows * months / (months + DOUBT_MONTHS)

    centres = np.average(outlook.clues, axis=0, weights=weights)
    spreads = np.sqrt(np.average((outlook.clues - centres) ** 2, axis=0, weights=weights)) + 1e-2
    bounds = np.quantile(outlook.clues, [0.005, 0.995], axis=0)
    fitted = replace(UNCALIBRATED, bounds=bounds, centres=centres, spreads=spreads)
    design = fitted.design(outlook)
    error = np.sqrt(rate) - outlook.root
    fitted = replace(
        fitted, spread_slopes=trust * log_spread_slopes(design, error / np.sqrt(outlook.variance), weights)
    )

    mean, spread = fitted.mean_and_spread(outlook)
    year = np.unique((target.max() - target) // history.periods_per_year, return_inverse=True)[1]
    slopes = lasting_slopes(design, (rate - mean) / outlook.leverage, weights * outlook.leverage, year)
    tails = np.quantile(error / spread, TAILS, weights=weights, method="inverted_cdf")
    fitted = replace(fitted, mean_slopes=trust * slopes, tails=fitted.tails + trust_in_rows * (tails - fitted.tails))

    margins = central_margins(history, scale)
    margin = np.concatenate(
        [
            margins(each.target, *fitted.mean_and_spread(each.outlook), np.arange(size, len(each.outlook.root)))[:size]
            for each, size in zip(hindcasts, sizes, strict=True)
        ]
    )
    is_central = np.concatenate([each.is_central for each in hindcasts])
    return replace(fitted, odds=logistic_slopes(margin, is_central, weights, UNCALIBRATED.odds))
