"""Dual-modal (Yuan, Zhang and Chen 2021): the cell's ocean as an image, joined with its month and position."""

from typing import Any

import numpy as np

from models.history import History
from models.interface import Patch, Samples
from models.networks import inputs
from models.networks.classifier import Classifier, State
from models.networks.inputs import Places, Ranges
from models.networks.recipe import Examples, Recipe


class DualModal(Classifier):
    features = Patch(pixels=5, spans_cell=True)
    recipe = Recipe(rate=5e-3, batch=64, epochs=12, most_steps=1000)

    def encoding(self, samples: Samples, history: History) -> dict[str, np.ndarray]:
        pixels = round(history.cell_degrees / history.pixels.pixel_degrees) if history.pixels else 0
        return Ranges.of_pixels(history.pixels, samples.period).to_state() | {"pixels": np.array(pixels)}

    def examples(self, state: State, history: History, places: Places) -> Examples:
        columns, ranges = {"values": inputs.month_and_position(history, places)}, Ranges.from_state(state)
        if not ranges.names:
            return Examples(columns)
        field, cuts = inputs.patches(history, places, ranges)
        return Examples(columns | {"cut": cuts}, field)

    def network(self, state: State, history: History) -> Any:
        from models.networks import builders

        return builders.dual_modal(int(state["pixels"]), len(state["variables"]))
