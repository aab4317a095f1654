"""What is published of the standardisation: each level's effect, and a yearly index of abundance."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from models.catchability.strata import WHOLE_BOX, Strata, fit_strata
from models.series import Bools, Floats, Ints

DRAWS = 40
DEVIATIONS_OF_90_PERCENT = 1.645
INDEX_PLACES = 1500


@dataclass(frozen=True)
class Estimates:
    """Figures are [3, ...]: the estimate, and the ends of its 90% interval."""

    effects: list[Floats]  # each [3, level]; a row's product is 1 for today's average vessel
    is_comparable: list[Bools]  # each [level]
    years: Ints  # counted as the periods are
    index: Floats  # [3, year] that vessel's CPUE, over the same cells and seasons every year


def estimate(strata: Strata) -> Estimates:
    year, step = np.divmod(strata.period, strata.periods_per_year)
    years, places = np.unique(year), np.unique(np.column_stack([step, strata.cell]), axis=0)
    places = np.random.default_rng(0).permutation(places)[:INDEX_PLACES]
    every_year = np.vstack([places + np.array([each * strata.periods_per_year, 0]) for each in years])
    found = fit_strata(strata, DRAWS, every_year)

    fleet, member = np.unique(strata.levels[strata.in_last_year], axis=0, return_inverse=True)
    share = np.bincount(member, strata.effort[strata.in_last_year]) / strata.effort[strata.in_last_year].sum()
    effects = [np.exp(each) for each in found.factors]
    today = [each[codes] for each, codes in zip(effects, fleet.T, strict=True)]
    average, means = share @ np.prod(today, axis=0), [share @ each for each in today[1:]]
    # The first factor takes up whatever the others' own means leave of the average.
    means = [average / np.prod(means, axis=0), *means]
    index = np.exp(found.field).reshape(len(years), len(places), -1).mean(axis=1) * average
    return Estimates(
        effects=[_with_interval(each / mean) for each, mean in zip(effects, means, strict=True)],
        is_comparable=[_is_comparable(strata, codes, year) for codes in strata.levels.T],
        years=years,
        index=_with_interval(index),
    )


def _with_interval(values: Floats) -> Floats:
    spread = np.sqrt(np.mean(np.log(values[:, 1:] / values[:, :1]) ** 2, axis=1))
    return values[:, 0] * np.exp(np.outer([0, -1, 1], DEVIATIONS_OF_90_PERCENT * spread))


def _is_comparable(strata: Strata, codes: Ints, year: Ints) -> Bools:
    """Whether a chain of levels that fished the same cell in the same year leads to most of the fishing."""
    meeting = np.unique(year * WHOLE_BOX + strata.cell, return_inverse=True)[1] + (levels := int(codes.max()) + 1)
    graph = sparse.coo_array((np.ones(len(codes)), (codes, meeting)), (int(meeting.max()) + 1,) * 2)
    group = connected_components(graph, directed=False)[1][:levels]
    return group == np.bincount(group[codes], strata.effort).argmax()
