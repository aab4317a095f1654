from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from models.networks import builders, trainer
from models.networks.backend import keras
from models.networks.recipe import Examples, Recipe

NETWORK = builders.perceptron((), 3)


def examples_of(count, seed=0):
    values = np.random.default_rng(seed).normal(size=(count, 3))
    return Examples({"values": values, "target": values[:, 0] * values[:, 1] > 0})


@pytest.mark.parametrize(
    ("optimizer", "stock"),
    [("adam", lambda: keras.optimizers.Adam(0.01)), ("sgd", lambda: keras.optimizers.SGD(0.01, momentum=0.9))],
)
def test_steps_are_those_of_keras_own_fit(optimizer, stock):
    examples, recipe = examples_of(32), Recipe(0.01, batch=32, epochs=50, optimizer=optimizer, schedule="constant")
    ours = trainer.outputs(NETWORK, trainer.train(NETWORK, examples, recipe, seed=3), examples)

    copy = builders.perceptron.__wrapped__((), 3)
    start = trainer.initial_weights(NETWORK, np.random.default_rng(3))
    parts = np.split(start, np.cumsum([weights.size for weights in copy.get_weights()])[:-1])
    copy.set_weights([part.reshape(weights.shape) for part, weights in zip(parts, copy.get_weights(), strict=True)])
    copy.compile(stock(), keras.losses.BinaryCrossentropy(from_logits=True))
    inputs = {"values": examples.columns["values"]}
    for _ in range(50):
        copy.train_on_batch(inputs, examples.columns["target"].astype("float32"))
    np.testing.assert_allclose(ours, copy(inputs), atol=0.02)


def test_examples_of_no_weight_teach_nothing():
    examples, recipe = examples_of(64).plus(weight=np.arange(64) % 2 * 1.0), Recipe(0.01, batch=32, epochs=20)
    flipped = examples.plus(target=examples.columns["target"] ^ (examples.columns["weight"] == 0))
    np.testing.assert_array_equal(
        trainer.train(NETWORK, examples, recipe, 0), trainer.train(NETWORK, flipped, recipe, 0)
    )


def test_examples_are_drawn_by_their_chance_and_an_epoch_is_that_much_shorter():
    values, target = np.ones((4000, 3)), np.arange(4000) % 2 == 1
    examples = Examples({"values": values, "target": target, "chance": np.where(target, 1, 0.25)})
    recipe = Recipe(0.01, batch=40, epochs=4)
    assert recipe.steps(examples) == 250
    log_odds = trainer.outputs(NETWORK, trainer.train(NETWORK, examples, recipe, 0), examples[:1])
    assert expit(log_odds) == pytest.approx(0.8, abs=0.03)


def test_the_best_weights_on_the_validation_rows_can_be_kept():
    examples, recipe = examples_of(32), Recipe(0.01, batch=32, most_steps=300)
    opposite = examples.plus(target=~examples.columns["target"])
    last, best = (
        trainer.train(NETWORK, examples, replace(recipe, keeps_best=keep), 0, validation=opposite)
        for keep in (False, True)
    )
    assert trainer.mean_loss(NETWORK, best, opposite) < trainer.mean_loss(NETWORK, last, opposite)


def test_the_rate_falls_only_when_the_validation_loss_does_not():
    examples, recipe = examples_of(32), Recipe(0.01, batch=32, most_steps=2050, optimizer="sgd", schedule="plateau")
    steady = trainer.train(NETWORK, examples, replace(recipe, schedule="constant"), 0)
    assert (trainer.train(NETWORK, examples, recipe, 0, validation=examples) == steady).all()
    assert (
        trainer.train(NETWORK, examples, recipe, 0, validation=examples.plus(target=~examples.columns["target"]))
        != steady
    ).any()


def test_more_rows_compile_nothing_new():
    traces = []

    def loss(target, log_odds):
        traces.append(target.shape)
        return trainer.log_loss(target, log_odds)

    trainer.train(NETWORK, examples_of(130), Recipe(0.01, batch=32, epochs=1), 0, loss)
    first = len(traces)
    for count in (20, 140, 1000):
        trainer.train(NETWORK, examples_of(count), Recipe(0.02, batch=32, epochs=20), count, loss)
    assert len(traces) == first
