"""Forecasts of past periods from the catch before them, made on the way through the history."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from models.central import central_labels
from models.covariates import CatchSums
from models.history import OLDEST_CATCH_MONTHS, OLDEST_OCEAN_MONTHS, History
from models.kriging.filter import Filter, Outlook
from models.kriging.rows import OWN, Rows
from models.kriging.state import State
from models.series import Floats, Ints, joined

YEARS = 12
MOST_TARGETS = 120
MOST_CELLS = 150  # of one target
AGES = ((0, 2), (2, 8), (8, OLDEST_CATCH_MONTHS))  # in months: each target is forecast once from within each range
LATEST_SUPPORT_YEARS = 4


@dataclass(frozen=True)
class Hindcasts:
    """Each past forecast has a row for each cell that was fished, then for each that was likely to be."""

    maps: Sequence[Ints]  # each forecast's rows
    outlook: Outlook
    covariates: dict[str, Floats]
    target: Ints
    rate: Floats  # what the cell gave; NaN for the likely ones
    is_central: Floats


def make_hindcasts(history: History, kalman: Filter, rows: Rows) -> tuple[Hindcasts, State]:
    """Also gives the state to resume from: that of the last period to which no source can still add."""
    random, sums = np.random.default_rng(0), CatchSums(history)
    own = rows[np.flatnonzero(rows.source == OWN)]
    targets = np.unique(own.period)
    targets = targets[targets > targets[-1] - YEARS * history.periods_per_year]
    targets = np.sort(random.permutation(targets)[:MOST_TARGETS])
    labels = dict(zip(targets.tolist(), central_labels(history, targets), strict=True))
    # A single period can only be forecast from the prior.
    by_origin = _targets_by_origin(history, np.unique(rows.period), targets, random) or {-1: targets.tolist()}
    ends = [source.end for source in kalman.scale.sources(history)]
    settled = max(min(ends), max(ends) - LATEST_SUPPORT_YEARS * history.periods_per_year)

    found, kept = [], State.prior(kalman.basis)
    for state in chain([kept], kalman.follow(history, kept, rows)):
        if state.period < settled:
            kept = state
        if state.period not in by_origin:
            continue
        covariates = sums.up_to(state.period)
        for target in by_origin[state.period]:
            fished, month = own[own.span(target)], history.month_of(np.array(target)).item()
            fished = fished[random.permutation(len(fished))[:MOST_CELLS]]
            lead = int(random.integers(OLDEST_OCEAN_MONTHS * history.periods_per_year // 12)) + 1
            cells = np.append(fished.cell, covariates.likely_cells(month))
            outlook = kalman.look(history, state, target, cells, max(state.period, target - lead))
            rate = np.append(fished.rate, np.full(len(cells) - len(fished), np.nan))
            outcome = {"target": np.full(len(cells), target), "rate": rate, "is_central": labels[target][cells]}
            found.append((vars(outlook), covariates.at(month, cells), outcome))
    outlooks, known, outcomes = map(joined, zip(*found, strict=True))
    maps = np.split(np.arange(len(outcomes["rate"])), np.cumsum([len(each["rate"]) for *_, each in found])[:-1])
    return Hindcasts(maps, Outlook(**outlooks), known, **outcomes), kept


def _targets_by_origin(
    history: History, fished: Ints, targets: Ints, random: np.random.Generator
) -> dict[int, list[int]]:
    """The targets to forecast after each fished period. The filter's first guesses say little of its later ones."""
    year = history.periods_per_year
    warm = fished[0] + min((fished[-1] - fished[0]) // 3, 2 * year)
    by_origin = defaultdict(list)
    for youngest, oldest in AGES:
        ages = np.maximum(random.uniform(youngest, oldest, len(targets)) * year // 12, 1)
        position = np.searchsorted(fished, targets - ages, side="right") - 1
        for origin, target in zip(fished[position[position >= 0]], targets[position >= 0], strict=True):
            if origin >= warm:
                by_origin[int(origin)].append(int(target))
    return by_origin
