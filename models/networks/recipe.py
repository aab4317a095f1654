"""How a network is trained, and on what."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from models.series import Floats, Ints

STEPS_PER_CALL = 50  # compiled as one loop; every training takes a whole number of these
WARM_UP_SHARE = 0.05


@dataclass(frozen=True)
class Recipe:
    rate: float
    batch: int
    epochs: float = math.inf
    most_steps: float = math.inf
    optimizer: Literal["adam", "sgd"] = "adam"  # SGD has momentum 0.9
    schedule: Literal["cosine", "constant", "plateau"] = "cosine"
    keeps_best: bool = False  # gives the weights that did best on the validation examples, not the last

    def steps(self, examples: "Examples") -> int:
        wanted = min(self.epochs * float(examples.chances.sum()) / self.batch, self.most_steps)
        return math.ceil(wanted / STEPS_PER_CALL) * STEPS_PER_CALL

    def rates(self, steps: int) -> Floats:
        if self.schedule != "cosine":
            return np.full(steps, self.rate)
        warm_up = np.minimum(np.arange(1, steps + 1) / (WARM_UP_SHARE * steps), 1)
        return self.rate * warm_up * (1 + np.cos(np.pi * np.arange(steps) / steps)) / 2


@dataclass(frozen=True)
class Examples:
    """A column per input of the network, and a `target` to train on.

    Optionally, `weight` multiplies each loss, and `chance` is how often an example is drawn beside the others.
    Patches are not held: with a `field` of [frame, row, column, variable], the column `cut` says where each lies.
    """

    columns: Mapping[str, np.ndarray]
    field: Floats | None = None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, index: np.ndarray | slice) -> "Examples":
        return replace(self, columns={name: column[index] for name, column in self.columns.items()})

    @property
    def chances(self) -> Floats:
        """The probability that an epoch includes each example."""
        chance = self.columns.get("chance", np.ones(len(self)))
        return chance / chance.max()

    def shuffled(self, batches: int, size: int, random: np.random.Generator) -> Ints:
        """[batch, place] indices of examples, epoch after epoch and each in a new order."""
        epochs = range(math.ceil(batches * size / self.chances.sum()))
        drawn = [random.permutation(np.flatnonzero(random.random(len(self)) < self.chances)) for _ in epochs]
        return np.resize(np.concatenate(drawn), (batches, size))

    def plus(self, **columns: np.ndarray) -> "Examples":
        return replace(self, columns={**self.columns, **columns})
