"""What a cell's own catch and that of the sea around it say about a later period."""

from dataclasses import dataclass

import numpy as np

from models.history import Catch, History
from models.sea import diffusion
from models.series import Floats, Ints

YEARS = 15
FADING_YEARS = 6
MEMORIES = {"latest": 1.5, "yearly": 12}  # in months
RUN_YEARS = 3  # older catch has faded out of both
DIFFUSION_STEPS = 4
LIKELY_CELLS = 48
# A month's catch counts half for the months beside it.
SEASONS = sum(share * np.roll(np.eye(12), shift, 0) for shift, share in ((-1, 0.5), (0, 1), (1, 0.5)))


@dataclass(frozen=True)
class Covariates:
    """As known at one period. CPUE is in the fishery's unit, and effort is relative to the usual."""

    normals: dict[str, Floats]  # [month - 1, cell] what is usual for the place and season
    runs: dict[str, Floats]  # [cell] recent catch over what the normals expected: 1 is an ordinary run

    def at(self, month: Ints | int, cell: Ints) -> dict[str, Floats]:
        normals = {name: values[month - 1, cell] for name, values in self.normals.items()}
        return normals | {name: values[cell] for name, values in self.runs.items()}

    def likely_cells(self, month: int) -> Ints:
        """An even sample of cells, each as often as the fleet is likely to fish it in that month."""
        running = np.cumsum(2 * self.normals["season_visits"][month - 1] + self.normals["yearly_effort"][0] + 1e-9)
        return np.searchsorted(running, (np.arange(LIKELY_CELLS) + 0.5) / LIKELY_CELLS * running[-1])


class CatchSums:
    """Fading sums over the fishery's own catch, up to any period."""

    def __init__(self, history: History) -> None:
        catch, self._year, self._diffusion = history.catch, history.periods_per_year, diffusion(history)
        self._period, self._cell = place = np.nonzero(np.isfinite(catch.cpue))
        self._month = history.month_of(self._period) - 1
        self._cpue, self._effort = catch.capped[place], catch.effort[place] / np.median(catch.effort[place])
        self._weight = effort_weight(self._effort, catch)
        self._mean = self._cpue.mean() or 1.0

    def up_to(self, origin: int) -> Covariates:
        first, recent, end = np.searchsorted(self._period, origin + 1 - self._year * np.array([YEARS, RUN_YEARS, 0]))
        normals = self._normals(origin, slice(first, end))
        rows = slice(recent, end)
        expected = normals["season_cpue"][self._month[rows], self._cell[rows]]
        amounts = [self._weight[rows] * self._cpue[rows], self._weight[rows] * expected, self._effort[rows]]
        runs = {}
        for name, months in MEMORIES.items():
            sums = self._sums(origin, rows, months, amounts, self._cell[rows], 1)[:, 0]
            for scale, (caught, usual) in {"cell": sums[:2], "area": self._around(sums[:2])}.items():
                runs[f"{name}_{scale}_run"] = (caught + self._mean) / (usual + self._mean)
            runs[f"{name}_box_run"] = np.full_like(caught, (sums[0].sum() + self._mean) / (sums[1].sum() + self._mean))
            normals[f"{name}_effort"] = np.broadcast_to(_share(sums[2]), (12, len(caught)))
        return Covariates(normals, runs)

    def _normals(self, origin: int, rows: slice) -> dict[str, Floats]:
        """Each mean is shrunk by one observation toward a wider one."""
        weight, cpue, effort = self._weight[rows], self._cpue[rows], self._effort[rows]
        amounts = [weight, weight * cpue, weight * (cpue > 0), np.ones(len(cpue)), np.log(effort.clip(0.01, 100))]
        place = self._month[rows] * self._diffusion.shape[0] + self._cell[rows]
        monthly = self._sums(origin, rows, 12 * FADING_YEARS, amounts, place, 12)
        season, always = SEASONS @ monthly[:3], monthly[:3].sum(axis=1, keepdims=True)
        means = np.array([self._mean, 0.5])[:, None, None]
        nested = []
        for sums in (always.sum(axis=2, keepdims=True), self._around(always), always, self._around(season), season):
            nested.append(means := (sums[1:] + means) / (sums[0] + 1))
        visits, log_effort = monthly[3:]
        return {
            "cell_cpue": np.broadcast_to(nested[2][0], visits.shape),
            "area_cpue": nested[3][0],
            "season_cpue": means[0],
            "month_cpue": (monthly[1] + 2 * means[0]) / (monthly[0] + 2),
            "catch_share": means[1],
            "season_visits": _share(visits),
            "usual_log_effort": (log_effort + log_effort.sum(axis=0) / (visits.sum(axis=0) + 1)) / (visits + 1),
        }

    def _sums(self, origin: int, rows: slice, months: float, amounts: list, place: Ints, maps: int) -> Floats:
        """[amount, map, cell]"""
        fading = np.exp((self._period[rows] - origin) * 12 / self._year / months)
        sums = [np.bincount(place, fading * amount, maps * self._diffusion.shape[0]) for amount in amounts]
        return np.reshape(sums, (len(amounts), maps, -1)).astype(float)

    def _around(self, sums: Floats) -> Floats:
        """Sums over the sea near each cell, in which the cell itself counts about once."""
        spread = sums.reshape(-1, sums.shape[-1]).T
        for _ in range(DIFFUSION_STEPS):
            spread = self._diffusion @ spread
        return 2 * DIFFUSION_STEPS * spread.T.reshape(sums.shape)


def effort_weight(effort: Floats, catch: Catch) -> Floats:
    """CPUE is noisy on little effort, and hardly less so past the usual effort, 1, unless catches are few."""
    return effort / (effort + 0.5 + catch.count_noise)


def _share(amounts: Floats) -> Floats:
    """Beside the most fished cell, since plain sums grow with the length of the history."""
    return amounts / (amounts.max(axis=-1, keepdims=True) + 0.1)
