"""Holdouts: past issues forecast again by fits that had not seen their catch, with every source as old as it is now.

They weigh the ensemble's members, and are a first run's track record. A fishery's life is cut into spans with a fit
each. Cuts and issues never move, so later runs only add to what earlier ones made.
"""

import hashlib
import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from models.folds import Fold, fold_of
from models.history import History

SPAN_YEARS = 4  # a young fishery's spans double up to this
SPANS = 2
ISSUES_A_SPAN = 16


@dataclass(frozen=True)
class Holdout:
    """One span. The history stops at the present issue, and the last targets may lie beyond it."""

    history: History
    fit_issue: int
    fold: Fold

    @property
    def key(self) -> tuple[int, ...]:
        """Equal for the same span at a later issue, if every source is as late."""
        series = [each for each in (*self.history.ocean.values(), *self.history.indices.values()) if not each.is_normal]
        sources: list = [self.history.catch, *self.history.support.values(), *series]
        return self.fit_issue, *(source.hidden if source.end else -1 for source in sources)

    @cached_property
    def newest_catch(self) -> dict[int, int]:
        return {issue: self.history.known_at(issue).catch.end - 1 for issue in self.fold}

    def fingerprints(self) -> dict[int, str]:
        """For each issue, equal whenever it knew equal data and the same cells have been fished in its targets."""
        digest, lengths, found = hashlib.sha256(f"{self.fit_issue}".encode()), dict[str, int](), {}
        for issue, targets in self.fold.items():
            for name, values in self.history.known_at(issue).arrays().items():
                digest.update(f"{name}{len(values)}".encode() + values[lengths.get(name, 0) :].tobytes())
                lengths[name] = len(values)
            own = digest.copy()
            own.update(targets.tobytes() + self.history.catch.fished(targets).tobytes())
            found[issue] = own.hexdigest()
        return found


def holdouts_before(issue: int, leads: int, history: History) -> list[Holdout]:
    known = history.known_at(issue)
    if not known.catch.end:
        return []
    late = replace(known, catch=replace(known.catch, so_far=None)).as_old_as_at(issue)
    year, end, hidden = late.periods_per_year, late.catch.end, late.catch.hidden
    first = int(np.isfinite(late.catch.cpue).any(axis=1).argmax())
    longest = SPAN_YEARS * year
    lengths = {math.ceil(longest / 2**halvings) for halvings in range(7)} | {*range(longest, end + longest, longest)}
    starts = [first + length + hidden for length in sorted(lengths)]
    holdouts = []
    for start, stop in pairwise(starts):
        every = list(fold_of(range(start, stop), leads, late).items()) if start < end else []
        # Not a fixed step, so that each lead meets every season.
        chosen = [every[index] for index in np.linspace(0, len(every) - 1, min(ISSUES_A_SPAN, len(every)), dtype=int)]
        if fold := {each: targets for each, targets in chosen if late.catch.fished(targets).any()}:
            holdouts.append(Holdout(late, start, fold))
    return holdouts[-SPANS:]
