"""The one trainer. A network's weights are one flat vector, and its steps run in a compiled loop.

On networks this small, that is faster than Keras's `fit`; `benchmarks/training.py` measures by how much.
"""

import math
import threading
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from models.networks.backend import compiled, compiled_loop, device, keras
from models.networks.layers import Tensor, cut_patches
from models.networks.recipe import STEPS_PER_CALL, Examples, Recipe
from models.series import Floats

ops = keras.ops
Loss = Callable[[Tensor, Tensor], Tensor]

PLATEAU_STEPS, PLATEAU_DECAY = 1000, 0.96
FORWARD_BATCH = 256
OPTIMIZERS = {"adam": keras.optimizers.Adam, "sgd": partial(keras.optimizers.SGD, momentum=0.9)}
INITIALIZERS = {
    "kernel": keras.initializers.GlorotUniform,
    "recurrent_kernel": keras.initializers.Orthogonal,
    "embeddings": partial(keras.initializers.RandomUniform, -0.5, 0.5),
}
_ONE_AT_A_TIME = threading.Lock()  # fits of one shape share the variables of their compiled loop


def log_loss(target: Tensor, log_odds: Tensor) -> Tensor:
    return ops.softplus(log_odds[:, 0]) - target * log_odds[:, 0]


def squared_error(target: Tensor, output: Tensor) -> Tensor:
    return ops.square(ops.reshape(output, target.shape) - target)


def squared_error_of_sum(target: Tensor, modes: Tensor) -> Tensor:
    return ops.square(ops.sum(modes, axis=-1) - target)


def train(
    network: keras.Model,
    examples: Examples,
    recipe: Recipe,
    seed: int,
    loss: Loss = log_loss,
    validation: Examples | None = None,
) -> Floats:
    """The trained weights. A recipe that watches the loss does so on `validation`, or else on `examples`."""
    random = np.random.default_rng(seed)
    best_weights, best_loss = initial_weights(network, random), math.inf
    steps = recipe.steps(examples)
    order, rates = examples.shuffled(steps, recipe.batch, random), recipe.rates(steps)
    dropout_seeds = random.integers(2**31, size=(steps, len(network.non_trainable_variables), 2))
    field = _padded(examples.field)
    checks_every = STEPS_PER_CALL if recipe.keeps_best else PLATEAU_STEPS if recipe.schedule == "plateau" else math.inf

    with _ONE_AT_A_TIME:
        weights, optimizer, advance = _compiled_training(network, loss, recipe.optimizer)
        weights.assign(best_weights)
        optimizer.set_weights([np.zeros(variable.shape) for variable in optimizer.variables])
        for start in range(0, steps, STEPS_PER_CALL):
            now = slice(start, start + STEPS_PER_CALL)
            advance(_tensors(examples[order[now]]), field, _tensor(rates[now]), _tensor(dropout_seeds[now]))
            if now.stop % checks_every == 0:
                latest = mean_loss(network, weights.numpy(), validation or examples, loss)
                if latest < best_loss:
                    best_loss, best_weights = latest, weights.numpy()
                elif recipe.schedule == "plateau":
                    rates *= PLATEAU_DECAY
        return best_weights if recipe.keeps_best else weights.numpy()


def outputs(network: keras.Model, weights: Floats, examples: Examples) -> Floats:
    """The network's output for every example, in batches of one size so that it is compiled once."""
    forward, on_device, field = _compiled_forward(network), _tensor(weights), _padded(examples.field)
    names = ("cut" if name == "patch" else name for name in network.input)
    wanted = Examples({name: examples.columns[name] for name in names})
    batches = np.resize(np.arange(len(examples)), (math.ceil(len(examples) / FORWARD_BATCH), FORWARD_BATCH))
    parts = [forward(on_device, _tensors(wanted[batch]), field) for batch in batches]
    return np.concatenate([ops.convert_to_numpy(part) for part in parts])[: len(examples)]


def mean_loss(network: keras.Model, weights: Floats, examples: Examples, loss: Loss = log_loss) -> float:
    losses = loss(_tensor(examples.columns["target"]), _tensor(outputs(network, weights, examples)))
    return float(np.average(ops.convert_to_numpy(losses), weights=examples.columns.get("weight")))


def initial_weights(network: keras.Model, random: np.random.Generator) -> Floats:
    """Each initialiser gets a seed of its own, since Keras's global seed would be shared with other threads."""
    parts = [
        each if each.name == "bias" else INITIALIZERS[each.name](seed=int(random.integers(2**31 - 2)))(each.shape)
        for each in network.trainable_variables
    ]
    return np.concatenate([ops.convert_to_numpy(part).ravel() for part in parts])


@cache
def _compiled_training(network: keras.Model, loss: Loss, name: str) -> tuple[keras.Variable, keras.Optimizer, Callable]:
    weights, optimizer = keras.Variable("zeros", (network.count_params(),)), OPTIMIZERS[name]()
    optimizer.build([weights])

    def batch_loss(weights: Tensor, batch: dict, field: Tensor, dropout_seeds: Tensor) -> Tensor:
        output = _call(network, weights, batch, field, dropout_seeds)
        return ops.mean(loss(batch["target"], output) * batch.get("weight", 1.0))

    def step(index: Tensor, batches: dict, field: Tensor, rates: Tensor, dropout_seeds: Tensor) -> None:
        batch = {name: column[index] for name, column in batches.items()}
        optimizer.learning_rate = rates[index]
        optimizer.apply([ops.grad(batch_loss)(weights.value, batch, field, dropout_seeds[index])])

    loop = compiled_loop(step, STEPS_PER_CALL, [weights, *optimizer.variables], xla=_suits_xla(network))
    return weights, optimizer, loop


@cache
def _compiled_forward(network: keras.Model) -> Callable:
    return compiled(partial(_call, network), xla=_suits_xla(network))


def _suits_xla(network: keras.Model) -> bool:
    """On a CPU its convolutions are slow inside a loop, and on a GPU it cannot call cuDNN's fused LSTM."""
    is_recurrent = any(isinstance(layer, keras.layers.RNN | keras.layers.Bidirectional) for layer in network.layers)
    return device() == "gpu" and not is_recurrent


def _call(network: keras.Model, weights: Tensor, batch: dict, field: Tensor, dropout_seeds: Tensor = None) -> Tensor:
    is_training = dropout_seeds is not None
    shapes = [tuple(variable.shape) for variable in network.trainable_variables]
    parts = ops.split(weights, np.cumsum([math.prod(shape) for shape in shapes])[:-1].tolist())
    if "patch" in network.input:
        batch = {**batch, "patch": cut_patches(field, batch["cut"], network.input["patch"].shape[1])}
    seeds = [
        ops.cast(dropout_seeds[layer], state.dtype) if is_training else state.value
        for layer, state in enumerate(network.non_trainable_variables)
    ]
    inputs = {name: batch[name] for name in network.input}
    return network.stateless_call(list(map(ops.reshape, parts, shapes)), seeds, inputs, training=is_training)[0]


def _padded(field: Floats | None) -> Tensor:
    """Every new shape is compiled anew and kept for good, so the frames are rounded up to a power of two."""
    if field is None:
        return None
    spare = (1 << (len(field) - 1).bit_length()) - len(field)
    return _tensor(np.pad(field, [(0, spare), (0, 0), (0, 0), (0, 0)]))


def _tensors(examples: Examples) -> dict[str, Tensor]:
    return {name: _tensor(column) for name, column in examples.columns.items()}


def _tensor(array: np.ndarray) -> Tensor:
    return ops.convert_to_tensor(array.astype("int32" if array.dtype.kind == "i" else "float32", copy=False))
