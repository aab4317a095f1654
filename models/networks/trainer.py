"""The one trainer. A network's weights are one flat vector, its rows stay on the device, and steps run compiled."""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from models.networks.backend import compiled, keras
from models.networks.layers import Tensor, cut_patches
from models.networks.recipe import STEPS_PER_CALL, Recipe, Rows
from models.series import Floats, Ints

ops = keras.ops
Loss = Callable[[Tensor, Tensor], Tensor]

PLATEAU_STEPS, PLATEAU_DECAY = 1000, 0.96
WARM_UP_SHARE = 0.05
ROWS_PER_FORWARD = 256


def log_loss(target: Tensor, log_odds: Tensor) -> Tensor:
    return ops.softplus(log_odds[:, 0]) - target * log_odds[:, 0]


def squared_error(target: Tensor, output: Tensor) -> Tensor:
    return ops.square(ops.reshape(output, target.shape) - target)


def squared_error_of_sum(target: Tensor, modes: Tensor) -> Tensor:
    return ops.square(ops.sum(modes, axis=-1) - target)


def train(
    network: keras.Model, rows: Rows, recipe: Recipe, seed: int, loss: Loss = log_loss, validation: Rows | None = None
) -> Floats:
    """The trained weights. A recipe that watches the loss does so on `validation`, or on `rows` if there is none."""
    random = np.random.default_rng(seed)
    weights = initial_weights(network, random)
    steps = recipe.steps(len(rows))
    order = _shuffled(len(rows), steps * recipe.batch, random).reshape(steps, recipe.batch)
    rates = _rates(recipe, steps)
    draws = random.integers(2**31, size=(steps, len(network.non_trainable_variables), 2), dtype="int32")

    advance = _compiled_steps(network, loss, recipe.optimizer)
    columns, field = _on_device(rows)
    state = tuple(map(ops.convert_to_tensor, (weights, np.zeros_like(weights), np.zeros_like(weights))))
    watches_every = STEPS_PER_CALL if recipe.keeps_best else PLATEAU_STEPS if recipe.schedule == "plateau" else math.inf
    best_loss, best_weights = math.inf, state[0]
    for start in range(0, steps, STEPS_PER_CALL):
        now = slice(start, start + STEPS_PER_CALL)
        state = advance(state, columns, field, *map(ops.convert_to_tensor, (order[now], rates[now], draws[now])))
        if now.stop % watches_every == 0:
            latest = mean_loss(network, state[0], validation or rows, loss)
            if latest < best_loss:
                best_loss, best_weights = latest, state[0]
            elif recipe.schedule == "plateau":
                rates *= PLATEAU_DECAY
    return ops.convert_to_numpy(best_weights if recipe.keeps_best else state[0])


def outputs(network: keras.Model, weights: Floats, rows: Rows) -> Floats:
    """The network's output for every row, in batches of one size so that it is compiled once."""
    forward, on_device = _compiled_forward(network), ops.convert_to_tensor(weights)
    field = None if rows.field is None else _padded(rows.field)
    batches = np.resize(np.arange(len(rows)), (math.ceil(len(rows) / ROWS_PER_FORWARD), ROWS_PER_FORWARD))
    wanted = {"cut" if name == "patch" else name for name in network.input}
    parts = [forward(on_device, {name: _tensor(rows.columns[name][at]) for name in wanted}, field) for at in batches]
    return np.concatenate([ops.convert_to_numpy(part) for part in parts])[: len(rows)]


def mean_loss(network: keras.Model, weights: Floats, rows: Rows, loss: Loss = log_loss) -> float:
    losses = loss(_tensor(rows.columns["target"]), _tensor(outputs(network, weights, rows)))
    return float(np.average(ops.convert_to_numpy(losses), weights=rows.columns.get("weight")))


def initial_weights(network: keras.Model, random: np.random.Generator) -> Floats:
    """Drawn in NumPy, so that a seed means the same on every backend, whatever the process did before."""

    def draw(variable: keras.Variable) -> Floats:
        shape = tuple(variable.shape)
        if variable.name == "bias":
            return ops.convert_to_numpy(variable)
        if variable.name == "embeddings":
            return random.uniform(-0.5, 0.5, shape)
        # Glorot's bound. A kernel of three axes is a stack of matrices, and one of four is a convolution's.
        bound = math.sqrt(6 / (sum(shape[-2:]) * (math.prod(shape[:2]) if len(shape) == 4 else 1)))
        return random.uniform(-bound, bound, shape)

    return np.concatenate([draw(variable).ravel() for variable in network.trainable_variables], dtype="float32")


@cache
def _compiled_steps(network: keras.Model, loss: Loss, optimizer: str) -> Callable:
    def batch_loss(weights: Tensor, batch: dict, field: Tensor, draws: Tensor) -> Tensor:
        output = _call(network, weights, batch, field, draws)
        return ops.mean(loss(batch["target"], output) * batch.get("weight", 1.0))

    def advance(state: tuple, columns: dict, field: Tensor, order: Tensor, rates: Tensor, draws: Tensor) -> tuple:
        def step(index: Tensor, state: tuple) -> tuple:
            weights, mean, square = state
            batch = {name: ops.take(column, order[index], axis=0) for name, column in columns.items()}
            gradient = ops.grad(batch_loss)(weights, batch, field, draws[index])
            if optimizer == "sgd":
                mean = 0.9 * mean - rates[index] * gradient
                return weights + mean, mean, square
            mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient * gradient
            return weights - rates[index] * mean / (ops.sqrt(square) + 1e-7), mean, square

        return ops.fori_loop(0, STEPS_PER_CALL, step, state)

    return compiled(advance)


@cache
def _compiled_forward(network: keras.Model) -> Callable:
    return compiled(partial(_call, network))


def _call(network: keras.Model, weights: Tensor, batch: dict, field: Tensor, draws: Tensor = None) -> Tensor:
    """`draws` seeds the dropout layers while training."""
    shapes = [tuple(variable.shape) for variable in network.trainable_variables]
    parts = ops.split(weights, np.cumsum([math.prod(shape) for shape in shapes])[:-1].tolist())
    if "patch" in network.input:
        batch = {**batch, "patch": cut_patches(field, batch["cut"], network.input["patch"].shape[1])}
    seeds = [
        ops.zeros(2, state.dtype) if draws is None else ops.cast(draws[layer], state.dtype)
        for layer, state in enumerate(network.non_trainable_variables)
    ]
    inputs = {name: batch[name] for name in network.input}
    return network.stateless_call(list(map(ops.reshape, parts, shapes)), seeds, inputs, training=draws is not None)[0]


def _rates(recipe: Recipe, steps: int) -> Floats:
    count = np.arange(1, steps + 1)
    rates = np.full(steps, recipe.rate)
    if recipe.schedule == "cosine":
        rates *= np.minimum(count / (WARM_UP_SHARE * steps), 1) * (1 + np.cos(np.pi * (count - 1) / steps)) / 2
    if recipe.optimizer == "adam":  # its two running means start at zero
        rates *= np.sqrt(1 - 0.999**count) / (1 - 0.9**count)
    return rates.astype("float32")


def _shuffled(rows: int, count: int, random: np.random.Generator) -> Ints:
    return np.concatenate([random.permutation(rows) for _ in range(math.ceil(count / rows))], dtype="int32")[:count]


def _on_device(rows: Rows) -> tuple[dict, Tensor]:
    columns = {name: _padded(column) for name, column in rows.columns.items()}
    return columns, None if rows.field is None else _padded(rows.field)


def _padded(array: np.ndarray) -> Tensor:
    """Every new shape is compiled anew and kept for good, so lengths are rounded up to a power of two."""
    spare = (1 << (len(array) - 1).bit_length()) - len(array)
    return _tensor(np.pad(array, [(0, spare)] + [(0, 0)] * (array.ndim - 1)))


def _tensor(array: np.ndarray) -> Tensor:
    return ops.convert_to_tensor(array.astype("int32" if array.dtype.kind == "i" else "float32", copy=False))
