"""CNN-Cross (Yuan, Wang, Liu and Chen 2021): embedded month and position, convolved and crossed with the ocean."""

from typing import Any

import numpy as np

from models.history import History
from models.interface import Samples, Tabular
from models.networks import inputs
from models.networks.classifier import Classifier, State
from models.networks.inputs import Places, Ranges
from models.networks.recipe import Examples, Recipe


class CnnCross(Classifier):
    features = Tabular()
    recipe = Recipe(rate=5e-3, batch=64, epochs=30, most_steps=2000)

    def encoding(self, samples: Samples, history: History) -> dict[str, np.ndarray]:
        # A month, column or row that was never fished has no trained embedding, so the nearest one stands in.
        codes, counts = inputs.categories(history, Places.of(samples))
        nearest = [seen[abs(np.arange(max(counts))[:, None] - seen).argmin(axis=1)] for seen in map(np.unique, codes.T)]
        return Ranges.of(samples.ocean.items()).to_state() | {"nearest": np.stack(nearest), "counts": np.array(counts)}

    def examples(self, state: State, history: History, places: Places) -> Examples:
        codes, _ = inputs.categories(history, places)
        values = inputs.ocean_values(history, places, Ranges.from_state(state))
        return Examples({"categories": state["nearest"][np.arange(3), codes], "values": values})

    def network(self, state: State, history: History) -> Any:
        from models.networks import builders

        return builders.cnn_cross(tuple(state["counts"].tolist()), len(state["variables"]))
