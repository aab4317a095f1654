"""What each ocean variable and climate index does to a forecast, found by forecasting under other oceans."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from models.blend import weights_at
from models.central import fished_in_season
from models.history import History
from models.interface import Forecast, Model, Trained
from models.normals import recent_periods
from models.series import Floats, Ints

if TYPE_CHECKING:
    from models.work import Done

QUANTILES = np.linspace(0.02, 0.98, 9)
CURVE_CELLS = 200


@dataclass(frozen=True)
class OceanEffects:
    cells: Ints  # those in season
    parts: Mapping[str, Floats]  # [target, cell] the CPUE that is lost if that variable alone is at its normal
    curves: Mapping[str, Floats]  # [2, level] a value, and the first target's mean CPUE if it were so everywhere


class Scenarios:
    """The oceans to try, over the cells that are in season."""

    def __init__(self, history: History, targets: Ints) -> None:
        self.history, self.targets = history, targets
        self.cells = np.flatnonzero(fished_in_season(history, targets).any(axis=0))
        self.curve_cells = self.cells[:: max(-(-len(self.cells) // CURVE_CELLS), 1)]
        self._series = {
            prefix + name: (kind, name, series)
            for prefix, kind in (("", "ocean"), ("index.", "indices"))
            for name, series in getattr(history, kind).items()
            if series.end and len(self.cells)
        }
        self.varying = [key for key, (*_, series) in self._series.items() if not series.is_normal]
        recent = recent_periods(history)
        period, cell = np.nonzero(np.isfinite(history.catch.cpue[recent]))
        self.levels = {}  # the values in which the fleet usually fishes
        for name in (name for name in history.ocean if name in self._series):
            values = history.ocean[name].normal[recent[period] % history.periods_per_year, cell]
            if np.isfinite(values).any():
                self.levels[name] = np.unique(np.nanquantile(values, QUANTILES))

    def effects_in(self, model: Model, trained: Trained) -> OceanEffects | None:
        if not self._series or not (cpue_under := model.ocean_response(trained, self.history)):
            return None
        actual = cpue_under(self.history, self.targets, self.cells)
        parts = {key: actual - cpue_under(self._with(key), self.targets, self.cells) for key in self.varying}
        curves = {
            key: [cpue_under(self._with(key, each), self.targets[:1], self.curve_cells).mean() for each in levels]
            for key, levels in self.levels.items()
        }
        return OceanEffects(self.cells, parts, {key: np.array([self.levels[key], curves[key]]) for key in curves})

    def blended(self, weights: Trained, members: Mapping[str, "Done"], ensemble: Forecast) -> OceanEffects:
        """The parts sum to the ensemble's `ocean_part`. A member that knows no ocean has flat curves."""
        assert ensemble.ocean_part is not None
        alone = np.zeros((len(self.varying), len(self.targets), len(self.cells)))
        curves = {key: np.array([levels, 0 * levels]) for key, levels in self.levels.items()}
        for name, weight in weights_at(weights, "cpue", self.history.catch_ages(self.targets)).items():
            cpue, effects = members[name].forecast.cpue, members[name].effects
            if cpue is None:
                continue
            for key, curve in curves.items():
                curve[1] += weight[0] * (effects.curves[key][1] if effects else cpue[0, self.curve_cells].mean())
            for key, part in zip(self.varying, alone, strict=True):
                part += weight[:, None] * (effects.parts[key] if effects else 0)
        # What the variables do only together is shared out by the size of what each does alone.
        size = np.abs(alone) + 1e-30
        parts = alone + (ensemble.ocean_part[:, self.cells] - alone.sum(axis=0)) * size / size.sum(axis=0)
        return OceanEffects(self.cells, dict(zip(self.varying, parts, strict=True)), curves)

    def _with(self, key: str, level: float | None = None) -> History:
        """That variable at its normal, or at one level."""
        kind, name, series = self._series[key]
        steady = replace(series, values=series.normal if level is None else np.full_like(series.normal, level))
        changed: dict[str, Any] = {kind: {**getattr(self.history, kind), name: steady}}
        return replace(self.history, **changed)
