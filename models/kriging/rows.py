"""The fished cells of the fishery and of its support, on one scale."""

from dataclasses import dataclass

import numpy as np

from models.history import Catch, History, cap_of, grain_of
from models.kriging.squares import footprints, middle_cells, summed_to
from models.normals import recent_periods
from models.series import Floats, Ints, mean_of_known

OWN = 0  # the source that is forecast; its support follows
MOST_EFFORT_RATIO = 100
FEWEST_PAIRS = 30


@dataclass(frozen=True)
class Rows:
    """One entry per source, period and fished cell, in order of period."""

    period: Ints
    area: Ints  # a cell, or a square of coarse support, as in `footprints`
    cell: Ints  # the area's middle
    source: Ints
    rate: Floats  # CPUE in the fishery's own terms, over its mean
    log_effort: Floats  # 0 at the source's median
    grain: Floats  # the rate that one fish or school would give
    precedent: Floats  # the rate that the cell has reached twice
    uncapped: Floats

    def __len__(self) -> int:
        return len(self.period)

    def __getitem__(self, index: Ints | slice) -> "Rows":
        return Rows(**{name: column[index] for name, column in vars(self).items()})

    def span(self, period: int) -> slice:
        return slice(*np.searchsorted(self.period, [period, period + 1]))


@dataclass(frozen=True)
class Scale:
    """Fixed when the model is fitted, so that later rows are read as the earlier ones were."""

    support: np.ndarray  # names
    ratios: Floats  # [source] own CPUE over the source's
    efforts: Floats  # [source] median
    grains: Floats  # [source] in CPUE at that effort
    mean: float  # 0 for a species never caught

    def sources(self, history: History) -> list[Catch]:
        return [history.catch, *(history.support[name] for name in self.support)]

    def rows(self, history: History, first: int) -> Rows:
        """The rows from period `first` on."""
        found, first_square = [], len(history.lat)
        middles = middle_cells(history, footprints(history, self.sources(history)))
        for source, catch in enumerate(self.sources(history)):
            period, cell = np.nonzero(np.isfinite(catch.cpue[first:]))
            period, area = period + first, cell
            if catch.square_of is not None:
                area, first_square = first_square + cell, first_square + catch.cpue.shape[1]
            unit = (self.mean or np.inf) / self.ratios[source]
            rate, uncapped = catch.capped[period, cell] / unit, catch.cpue[period, cell] / unit
            effort = np.clip(
                catch.effort[period, cell] / self.efforts[source], 1 / MOST_EFFORT_RATIO, MOST_EFFORT_RATIO
            )
            grain, precedent = self.grains[source] / effort / (self.mean or np.inf), catch.precedent[cell] / unit
            place = (period, area, middles[area], np.full(len(cell), source))
            found.append((*place, rate, np.log(effort), grain, precedent, uncapped))
        rows = Rows(*map(np.concatenate, zip(*found, strict=True)))
        return rows[np.argsort(rows.period, kind="stable")]


def fit_scale(history: History) -> Scale:
    own = history.catch
    first = recent_periods(history)[0]
    ratios = {name: catch_ratio(own, catch) for name, catch in history.support.items() if catch.end}
    support = {name: ratio for name, ratio in ratios.items() if ratio > 0}
    sources = [own, *(history.support[name] for name in support)]
    factors = np.array([1, *support.values()])
    cpue = np.concatenate([_known(each.capped[first:]) * factor for each, factor in zip(sources, factors, strict=True)])
    efforts = np.array([np.median(each.effort[np.isfinite(each.cpue)]) for each in sources])
    return Scale(
        support=np.array(list(support), str),
        ratios=factors,
        efforts=efforts,
        grains=factors * [grain_of(_known(each.capped[first:] * each.effort[first:])) for each in sources] / efforts,
        mean=cpue.mean(),
    )


def catch_ratio(own: Catch, other: Catch) -> float:
    """Own CPUE over the other's, or 0 if either caught nothing.

    They are compared where they fished the same cell in the same period, or failing that the same cell, or anywhere.
    """
    cpue = own.cpue if other.square_of is None else summed_to(other, own)
    shared = min(len(cpue), len(other.cpue))
    ours, theirs = cpue[:shared], other.cpue[:shared]
    if np.isfinite(ours + theirs).sum() < FEWEST_PAIRS:
        ours, theirs = cpue, np.broadcast_to(mean_of_known(other.cpue), cpue.shape)
    if not np.isfinite(ours + theirs).any():
        theirs = np.full(ours.shape, np.nanmean(other.cpue))
    is_pair = np.isfinite(ours + theirs)
    our_total, their_total = (
        np.minimum(each, cap_of(each)).sum(dtype=float) for each in (ours[is_pair], theirs[is_pair])
    )
    return float(our_total / their_total) if their_total > 0 else 0.0


def _known(values: Floats) -> Floats:
    return values[np.isfinite(values)].astype(float)
