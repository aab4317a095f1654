"""What every model declares, takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from models.history import History, Windows
from models.series import Bools, Floats, Ints


class CannotTrain(Exception):
    """The data or the machine does not allow this model. The message says why, in the user's terms."""


@dataclass(frozen=True)
class Tabular:
    """A row per fished cell and period, with that period's cell means of the ocean."""

    ocean: bool = True


@dataclass(frozen=True)
class AllCatch:
    """The tabular rows with the climate indices, and with those of months out of season and of the support."""


@dataclass(frozen=True)
class Patch:
    """The tabular rows, each pointing at a square of `pixels` a side in `History.pixels`."""

    pixels: int
    spans_cell: bool  # whether the square is the cell itself; if not, a pixel is the fishery's `patch_degrees`
    variables: tuple[str, ...] | None = None  # None is all; the first configured one stands in if none of these is
    margin: int = 0  # further pixels on each side, for augmentation


@dataclass(frozen=True)
class Sequence:
    """At most `most_samples` tabular rows, each with the decomposition of its cell's CPUE up to that row."""

    window: int  # periods decomposed
    steps: int  # the last periods of the window, which are kept
    modes: int  # the residue included
    most_samples: int


@dataclass(frozen=True)
class Habitat:
    """The tabular rows of the last years, each with the columns of `models.habitat`."""

    years: int = 15


Features = Tabular | AllCatch | Patch | Sequence | Habitat


@dataclass(frozen=True)
class Samples:
    """A model's feature table as columns, ordered by source, period and cell."""

    period: Ints
    cell: Ints
    effort: Floats
    cpue: Floats
    is_central: Bools
    ocean: Mapping[str, Floats] = field(default_factory=dict)  # NaN in gaps; for sequences, what passed the screen
    windows: Windows | None = None  # for sequences, one per row
    habitat: dict[str, Floats] = field(default_factory=dict)
    source: Ints | int = 0  # the fishery's own catch is 0, and its support follows; a coarse one's `cell` is a square

    def as_catch_of(self, history: History) -> History:
        """The history with no catch but these rows."""
        catches = []
        for source, catch in enumerate((history.catch, *history.support.values())):
            rows = np.broadcast_to(self.source == source, self.cell.shape)
            effort, cpue = np.full((2, *catch.cpue.shape), np.nan, catch.cpue.dtype)
            place = self.period[rows], self.cell[rows]
            effort[place], cpue[place] = self.effort[rows], self.cpue[rows]
            catches.append(replace(catch, effort=effort, cpue=cpue))
        return replace(history, catch=catches[0], support=dict(zip(history.support, catches[1:], strict=True)))


@dataclass(frozen=True)
class Training:
    seed: int = 0
    require_gpu: bool = False


@dataclass(frozen=True)
class Trained:
    """A fitted model as plain arrays, which any process, backend and device can load."""

    state: Mapping[str, np.ndarray]
    device: str = "cpu"
    scores: Mapping[str, float] = field(default_factory=dict)
    settings: Mapping[str, float | str] = field(default_factory=dict)  # such as width and steps, for the record


@dataclass(frozen=True)
class Forecast:
    """Each figure as [target, cell], finite in every cell, or None where the model does not give it."""

    cpue: Floats | None = None
    cpue_p10: Floats | None = None
    cpue_p90: Floats | None = None
    p_central: Floats | None = None
    is_central: Bools | None = None
    normal: Floats | None = None  # the part of `cpue` that is usual for the place and season
    ocean_part: Floats | None = None  # the part that the ocean adds; recent catches add the rest
    p_catch: Floats | None = None  # the chance of catching any at the cell's usual effort


OceanResponse = Callable[[History, Ints, Ints], Floats]  # a history's ocean, targets and cells to CPUE [target, cell]


class Model(ABC):
    """The methods are pure: the same arguments give the same result on a CPU."""

    features: ClassVar[Features] = Tabular(ocean=False)
    uses_other_sources: ClassVar[bool] = False  # whether `fit` gets the history's indices and support
    is_network: ClassVar[bool] = False  # networks go to a GPU where there is one
    version: ClassVar[int | str] = 1  # for what its code does not show, such as a library whose pickles it keeps

    @abstractmethod
    def fit(self, samples: Samples, history: History, training: Training) -> Trained:
        """Learn what does not depend on the age of the data. `history` stops at the newest catch."""

    @abstractmethod
    def predict(self, trained: Trained, history: History, targets: Ints) -> Forecast:
        """Forecast the periods `targets` from `history`, which may hold years that `fit` did not see."""

    def ocean_response(self, trained: Trained, history: History) -> OceanResponse | None:
        """For response curves: the forecast from the catch of `history`, under the ocean of another."""
        return None
