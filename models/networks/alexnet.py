"""AlexNet (Zhu, Wu, Tang, Jin, Pei and Cui 2020): a wide picture of SST, with a network per stage of the season."""

from typing import Any

import numpy as np

from models.history import History
from models.interface import CannotTrain, Patch, Samples
from models.networks import inputs
from models.networks.classifier import Classifier, State
from models.networks.inputs import Places, Ranges
from models.networks.recipe import Examples, Recipe

PIXELS = 65
COPIES, MOST_TURN_DEGREES, MOST_SHIFT_DEGREES = 5, 10, 0.1

# An epoch passes over every copy.
QUICK, QUICK_WIDTH = Recipe(rate=2e-3, batch=32, epochs=0.6, most_steps=1500), 1 / 12
ON_GPU = Recipe(rate=1e-4, batch=64, epochs=4, most_steps=80_000)


class AlexNet(Classifier):
    features = Patch(pixels=PIXELS, spans_cell=False, variables=("sst",), margin=7)

    def encoding(self, samples: Samples, history: History) -> dict[str, np.ndarray]:
        ranges = Ranges.of_pixels(history.pixels, samples.period)
        if not ranges.names:
            raise CannotTrain("it needs an ocean source, best SST, with values in the fishery's box")
        only = ranges.names.index("sst") if "sst" in ranges.names else 0
        return Ranges((ranges.names[only],), ranges.bounds[[only]]).to_state()

    def examples(self, state: State, history: History, places: Places) -> Examples:
        field, cuts = inputs.patches(history, places, Ranges.from_state(state))
        return Examples({"cut": cuts, "values": inputs.month_and_position(history, places)}, field)

    def network(self, state: State, history: History) -> Any:
        from models.networks import builders

        return builders.alexnet(PIXELS, float(state["width"]))

    def recipe_for(self, device: str) -> tuple[Recipe, dict[str, float]]:
        return (ON_GPU, {"width": 1.0}) if device == "gpu" else (QUICK, {"width": QUICK_WIDTH})

    def stages(self, history: History) -> tuple[tuple[int, ...], ...]:
        return history.stages or (history.season,)

    def augmented(self, examples: Examples, history: History, seed: int) -> Examples:
        """The examples, then copies whose patch is turned and shifted. Only the cuts are copied."""
        assert history.pixels
        shift = MOST_SHIFT_DEGREES / history.pixels.pixel_degrees
        copies = examples[np.tile(np.arange(len(examples)), COPIES)]
        jitter = np.random.default_rng(seed).uniform(-1, 1, (len(copies), 4))
        jitter[: len(examples)] = 0
        return copies.plus(cut=copies.columns["cut"] + jitter * [0, shift, shift, np.radians(MOST_TURN_DEGREES)])
