"""Fading sums for each cell on its own, which keep what is too local for the patterns."""

from dataclasses import dataclass

import numpy as np

from models.history import History
from models.kriging.rows import OWN, Rows
from models.series import Floats, Ints

COUNT, RESIDUAL, RATE, OWN_COUNT, OWN_EFFORT = SUMS = range(5)
LATELY_YEARS = 1
SEASON_YEARS = 6


@dataclass(frozen=True)
class Tallies:
    period: int
    lately: Floats  # [cell, sum]
    by_month: Floats  # [month - 1, cell, sum]

    @classmethod
    def empty(cls, history: History) -> "Tallies":
        shape = (len(history.lat), len(SUMS))
        return cls(-1, np.zeros(shape, np.float32), np.zeros((12, *shape), np.float32))

    def after(self, history: History, rows: Rows, residual: Floats) -> "Tallies":
        """Add rows that share a later period."""
        period = int(rows.period[0])
        years = (period - self.period) / history.periods_per_year
        is_own = rows.source == OWN
        entries = np.column_stack([np.ones(len(rows)), residual, rows.rate, is_own, is_own * rows.log_effort])
        added = np.zeros_like(self.lately)
        np.add.at(added, rows.cell, entries.astype(np.float32))
        by_month = self.by_month * np.float32(np.exp(-years / SEASON_YEARS))
        by_month[history.month_of(rows.period[0]) - 1] += added
        return Tallies(period, self.lately * np.float32(np.exp(-years / LATELY_YEARS)) + added, by_month)

    def usual_log_effort(self, month: int, cell: Ints) -> Floats:
        sums = self.lately[cell] + self.by_month[month - 1, cell]
        return sums[:, OWN_EFFORT] / (sums[:, OWN_COUNT] + 1)

    def clues(self, month: int, cell: Ints, rate: Floats) -> Floats:
        """[row, clue] how the cell's own past differs from the expected `rate`, and how much of a past it has."""
        seasons = self.by_month[:, cell]
        lately, season, always = self.lately[cell], seasons[month - 1], seasons.sum(axis=0)
        residuals = [sums[:, RESIDUAL] / (sums[:, COUNT] + 2) for sums in (lately, season, always)]
        excess = (season[:, RATE] - season[:, COUNT] * rate) / (season[:, COUNT] + 2) / (np.sqrt(rate) + 0.2)
        return np.column_stack([*residuals, excess, np.log1p(lately[:, COUNT]), np.log1p(season[:, COUNT])])
