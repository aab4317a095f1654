"""Forecasts of past periods from the catch before them, made on the way through the history."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from models.central import central_record
from models.history import History
from models.kriging.filter import Filter, Knowledge, Outlook
from models.kriging.rows import OWN, Rows
from models.series import Floats, Ints

YEARS = 12
MOST_TARGETS = 120
MOST_CELLS = 150  # of one target
OLDEST_MONTHS = 42
AGES = ((0, 2), (2, 8), (8, OLDEST_MONTHS))  # in months: each target is forecast once from within each range
OCEAN_MONTHS = 6  # the ocean is never staler than this, however late the catch
LATEST_SUPPORT_YEARS = 4


@dataclass(frozen=True)
class Hindcast:
    """One past forecast of a period's fished cells, and what they gave."""

    target: int
    outlook: Outlook  # of those cells, then of the cells that were likely to be fished
    rate: Floats
    is_central: Floats


def make_hindcasts(history: History, kalman: Filter, rows: Rows) -> tuple[list[Hindcast], Knowledge]:
    """Also gives the knowledge to resume from: that of the last period to which no source can still add."""
    random = np.random.default_rng(0)
    own = rows[np.flatnonzero(rows.source == OWN)]
    targets = np.unique(own.period)
    targets = targets[targets > targets[-1] - YEARS * history.periods_per_year]
    targets = np.sort(random.permutation(targets)[:MOST_TARGETS])
    labels = dict(zip(targets.tolist(), central_record(history, targets), strict=True))
    plan = _plan(history, np.unique(rows.period), targets, random)
    ends = [source.end for source in kalman.scale.sources(history)]
    settled = max(min(ends), max(ends) - LATEST_SUPPORT_YEARS * history.periods_per_year)

    hindcasts, kept = [], kalman.ignorance(history)
    for knowledge in kalman.follow(history, kept, rows):
        origin = knowledge.belief.period
        if origin < settled:
            kept = knowledge
        for target in plan[origin]:
            fished = own[own.span(target)]
            fished = fished[random.permutation(len(fished))[:MOST_CELLS]]
            lead = int(random.integers(OCEAN_MONTHS * history.periods_per_year // 12)) + 1
            cells = np.append(fished.cell, knowledge.tallies.likely_cells(history.month_of(np.array(target)).item()))
            outlook = kalman.look(history, knowledge, target, cells, max(origin, target - lead))
            hindcasts.append(Hindcast(target, outlook, fished.rate, labels[target][fished.cell]))
    return hindcasts, kept


def joined(hindcasts: list[Hindcast]) -> tuple[Outlook, Floats]:
    """The outlook of all their fished cells, and the rates that came."""
    fished = ([column[: len(each.rate)] for column in vars(each.outlook).values()] for each in hindcasts)
    return Outlook(*map(np.concatenate, zip(*fished, strict=True))), np.concatenate([each.rate for each in hindcasts])


def _plan(history: History, fished: Ints, targets: Ints, random: np.random.Generator) -> dict[int, list[int]]:
    """The targets to forecast after each fished period. The filter's first guesses say little of its later ones."""
    year = history.periods_per_year
    warm = fished[0] + min((fished[-1] - fished[0]) // 3, 2 * year)
    plan = defaultdict(list)
    for youngest, oldest in AGES:
        ages = np.maximum(random.uniform(youngest, oldest, len(targets)) * year // 12, 1)
        position = np.searchsorted(fished, targets - ages, side="right") - 1
        for origin, target in zip(fished[position[position >= 0]], targets[position >= 0], strict=True):
            if origin >= warm:
                plan[int(origin)].append(int(target))
    return plan
