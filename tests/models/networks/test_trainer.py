from dataclasses import replace

import numpy as np
import pytest

from models.networks import builders, trainer
from models.networks.backend import keras
from models.networks.recipe import Recipe, Rows

NETWORK = builders.perceptron((), 3)


def rows_of(count, seed=0):
    values = np.random.default_rng(seed).normal(size=(count, 3))
    return Rows({"values": values, "target": values[:, 0] * values[:, 1] > 0})


@pytest.mark.parametrize(
    ("optimizer", "stock"),
    [("adam", lambda: keras.optimizers.Adam(0.01)), ("sgd", lambda: keras.optimizers.SGD(0.01, momentum=0.9))],
)
def test_steps_are_those_of_keras_own_fit(optimizer, stock):
    rows, recipe = rows_of(32), Recipe(0.01, batch=32, epochs=50, optimizer=optimizer, schedule="constant")
    ours = trainer.outputs(NETWORK, trainer.train(NETWORK, rows, recipe, seed=3), rows)

    copy = builders.perceptron.__wrapped__((), 3)
    start = trainer.initial_weights(NETWORK, np.random.default_rng(3))
    parts = np.split(start, np.cumsum([weights.size for weights in copy.get_weights()])[:-1])
    copy.set_weights([part.reshape(weights.shape) for part, weights in zip(parts, copy.get_weights(), strict=True)])
    copy.compile(stock(), keras.losses.BinaryCrossentropy(from_logits=True))
    inputs = {"values": rows.columns["values"]}
    for _ in range(50):
        copy.train_on_batch(inputs, rows.columns["target"].astype("float32"))
    np.testing.assert_allclose(ours, copy(inputs), atol=0.02)


def test_rows_of_no_weight_teach_nothing():
    rows, recipe = rows_of(64).plus(weight=np.arange(64) % 2 * 1.0), Recipe(0.01, batch=32, epochs=20)
    flipped = rows.plus(target=rows.columns["target"] ^ (rows.columns["weight"] == 0))
    np.testing.assert_array_equal(trainer.train(NETWORK, rows, recipe, 0), trainer.train(NETWORK, flipped, recipe, 0))


def test_the_best_weights_on_the_validation_rows_can_be_kept():
    rows, recipe = rows_of(32), Recipe(0.01, batch=32, most_steps=300)
    opposite = rows.plus(target=~rows.columns["target"])
    last, best = (
        trainer.train(NETWORK, rows, replace(recipe, keeps_best=keep), 0, validation=opposite) for keep in (False, True)
    )
    assert trainer.mean_loss(NETWORK, best, opposite) < trainer.mean_loss(NETWORK, last, opposite)


def test_the_rate_falls_only_when_the_validation_loss_does_not():
    rows, recipe = rows_of(32), Recipe(0.01, batch=32, most_steps=2050, optimizer="sgd", schedule="plateau")
    steady = trainer.train(NETWORK, rows, replace(recipe, schedule="constant"), 0)
    assert (trainer.train(NETWORK, rows, recipe, 0, validation=rows) == steady).all()
    assert (
        trainer.train(NETWORK, rows, recipe, 0, validation=rows.plus(target=~rows.columns["target"])) != steady
    ).any()


def test_a_few_more_rows_compile_nothing_new():
    traces = []

    def loss(target, log_odds):
        traces.append(target.shape)
        return trainer.log_loss(target, log_odds)

    trainer.train(NETWORK, rows_of(130), Recipe(0.01, batch=32, epochs=1), 0, loss)
    first = len(traces)
    for count in range(140, 256, 10):
        trainer.train(NETWORK, rows_of(count), Recipe(0.02, batch=32, epochs=20), count, loss)
    assert len(traces) == first
