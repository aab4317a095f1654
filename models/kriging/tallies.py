"""Fading sums for each cell on its own, which keep what is too local for the patterns."""

from dataclasses import dataclass

import numpy as np

from models.history import History
from models.kriging.rows import OWN, Rows
from models.series import Floats, Ints

COUNT, RESIDUAL, RATE, OWN_COUNT, OWN_EFFORT = SUMS = range(5)
LATEST_PERIODS = 1.5
LATELY_YEARS = 1
SEASON_YEARS = 6
LIKELY_CELLS = 48


@dataclass(frozen=True)
class Tallies:
    period: int
    latest: Floats  # [cell, sum]
    lately: Floats
    by_month: Floats  # [month - 1, cell, sum]

    @classmethod
    def empty(cls, history: History) -> "Tallies":
        zeros = np.zeros((12, len(history.lat), len(SUMS)), np.float32)
        return cls(-1, zeros[0], zeros[0], zeros)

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
        latest = self.latest * np.float32(np.exp((self.period - period) / LATEST_PERIODS)) + added
        return Tallies(period, latest, self.lately * np.float32(np.exp(-years / LATELY_YEARS)) + added, by_month)

    def likely_cells(self, month: int) -> Ints:
        """An even sample of cells, each as often as the fleet is likely to fish it in that month."""
        counts = self.lately[:, OWN_COUNT] + 2 * self.by_month[month - 1, :, OWN_COUNT] + 1e-9
        running = np.cumsum(counts, dtype=float)
        return np.searchsorted(running, (np.arange(LIKELY_CELLS) + 0.5) / LIKELY_CELLS * running[-1])

    def usual_log_effort(self, month: int, cell: Ints) -> Floats:
        sums = self.lately[cell] + self.by_month[month - 1, cell]
        return sums[:, OWN_EFFORT] / (sums[:, OWN_COUNT] + 1)

    def clues(self, month: int, cell: Ints, rate: Floats, leverage: Floats) -> Floats:
        """[row, clue] how the cell's own past differs from the expected `rate`, and how often it is fished."""
        seasons = self.by_month[:, cell]
        season, always = seasons[month - 1], seasons.sum(axis=0)
        residuals = [sums[:, RESIDUAL] / (sums[:, COUNT] + 2) for sums in (self.latest[cell], season, always)]
        excess = (season[:, RATE] - season[:, COUNT] * rate) / (season[:, COUNT] + 2) / leverage
        # Beside the most fished cell, since plain counts grow with the length of the history.
        shares = [sums[cell, COUNT] / (sums[:, COUNT].max() + 0.1) for sums in (self.lately, self.by_month[month - 1])]
        return np.column_stack([*residuals, excess, *shares])
