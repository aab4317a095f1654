"""How a network is trained, and on what."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from models.series import Floats

STEPS_PER_CALL = 50  # compiled as one loop; every training takes a whole number of these


@dataclass(frozen=True)
class Recipe:
    rate: float
    batch: int
    epochs: float = math.inf
    most_steps: float = math.inf
    optimizer: Literal["adam", "sgd"] = "adam"  # SGD has momentum 0.9
    schedule: Literal["cosine", "constant", "plateau"] = "cosine"
    keeps_best: bool = False  # gives the weights that did best on the validation rows, not the last

    def steps(self, rows: int) -> int:
        wanted = min(self.epochs * rows / self.batch, self.most_steps)
        return math.ceil(wanted / STEPS_PER_CALL) * STEPS_PER_CALL


@dataclass(frozen=True)
class Rows:
    """A column per input of the network, and `target` and optionally `weight` to train on.

    Patches are not held: with a `field` of [frame, row, column, variable], the column `cut` says where each lies.
    """

    columns: Mapping[str, np.ndarray]
    field: Floats | None = None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, rows: np.ndarray | slice) -> "Rows":
        return replace(self, columns={name: column[rows] for name, column in self.columns.items()})

    def plus(self, **columns: np.ndarray) -> "Rows":
        return replace(self, columns={**self.columns, **columns})
