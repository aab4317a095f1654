"""What the three networks that give a probability of a central ground share."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from models.central import name_central
from models.history import History
from models.interface import CannotTrain, Forecast, Model, Samples, Trained, Training
from models.networks.inputs import Places
from models.networks.recipe import Examples, Recipe
from models.series import Ints

State = Mapping[str, np.ndarray]

HALF_LIFE_YEARS = 5  # grounds drift, so older samples are drawn less often
MOST_SCORED = 1024


class Classifier(Model):
    is_network = True
    recipe: ClassVar[Recipe]

    @abstractmethod
    def encoding(self, samples: Samples, history: History) -> dict[str, np.ndarray]:
        """What `examples` and `network` need to know of the training samples."""

    @abstractmethod
    def examples(self, state: State, history: History, places: Places) -> Examples: ...

    @abstractmethod
    def network(self, state: State, history: History) -> Any: ...

    def recipe_for(self, device: str) -> tuple[Recipe, dict[str, float]]:
        """The recipe for all stages together, and any sizes of the network that depend on the device."""
        return self.recipe, {}

    def stages(self, history: History) -> tuple[tuple[int, ...], ...]:
        return (history.season,)

    def augmented(self, examples: Examples, history: History, seed: int) -> Examples:
        return examples

    def fit(self, samples: Samples, history: History, training: Training) -> Trained:
        from models.networks import backend, trainer

        device = backend.required_device(training)
        if samples.is_central.all() or not samples.is_central.any():
            raise CannotTrain("the catch so far does not hold both central and other grounds")
        recipe, sizes = self.recipe_for(device)
        state = self.encoding(samples, history) | {name: np.array(size) for name, size in sizes.items()}
        years_old = (samples.period.max() - samples.period) / history.periods_per_year
        chance = 0.5 ** (years_old / HALF_LIFE_YEARS)
        examples = self.examples(state, history, Places.of(samples)).plus(target=samples.is_central, chance=chance)

        network, stages = self.network(state, history), self.stages(history)
        recipe = replace(recipe, most_steps=recipe.most_steps / len(stages))
        stage_of = _stage_of(stages, history.month_of(samples.period))
        weights, losses, steps = [], [], 0
        for stage in range(len(stages)):
            own = examples[stage_of == stage] or examples  # a stage that was never fished learns from the others
            augmented = self.augmented(own, history, training.seed)
            weights.append(trainer.train(network, augmented, recipe, training.seed))
            scored = own[:: len(own) // MOST_SCORED + 1]
            losses.append(trainer.mean_loss(network, weights[-1], scored.plus(weight=scored.chances)))
            steps += recipe.steps(augmented)
        state["weights"] = np.stack(weights)
        settings = {"rate": recipe.rate, "batch": recipe.batch, "steps": steps, "stages": len(stages), **sizes}
        return Trained(state, device, {"training_log_loss": float(np.mean(losses))}, settings)

    def predict(self, trained: Trained, history: History, targets: Ints) -> Forecast:
        from models.networks import trainer

        state = trained.state
        network = self.network(state, history)
        p_central = np.zeros((len(targets), len(history.lat)))
        row, cell = np.nonzero(history.wanted_of(targets))
        stage_of = _stage_of(self.stages(history), history.month_of(targets[row]))
        for stage in np.unique(stage_of):
            own = stage_of == stage
            examples = self.examples(state, history, Places(targets[row[own]], cell[own]))
            p_central[row[own], cell[own]] = expit(trainer.outputs(network, state["weights"][stage], examples)).ravel()
        return Forecast(p_central=p_central, is_central=name_central(p_central, history, targets))


def _stage_of(stages: tuple[tuple[int, ...], ...], months: Ints) -> Ints:
    stage_of_month = np.zeros(13, int)
    for stage, its_months in enumerate(stages):
        stage_of_month[list(its_months)] = stage
    return stage_of_month[months]
