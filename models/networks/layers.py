"""The layers that Keras lacks, in `keras.ops` alone."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from models.networks.backend import compiled, keras

ops = keras.ops
Tensor = Any
Shape = tuple[int, ...]


def cut_patches(field: Tensor, cuts: Tensor, pixels: int) -> Tensor:
    """Squares of `field` [frame, row, column, variable], interpolated, with the field's edge repeated beyond it.

    `cuts` is [patch, 4]: the frame, the centre's row and column, and a rotation in radians.
    """
    return _cutter(pixels)(field, cuts)


@cache
def _cutter(pixels: int) -> Callable:
    return compiled(partial(_cut, pixels), always_fuse=True)


def _cut(pixels: int, field: Tensor, cuts: Tensor) -> Tensor:
    _, height, width, variables = field.shape
    offsets = np.arange(pixels, dtype="float32") - (pixels - 1) / 2
    north, east = offsets[:, None], offsets[None, :]
    frame, row, column, angle = ops.unstack(ops.reshape(cuts, (-1, 4, 1, 1)), axis=1)
    cos, sin = ops.cos(angle), ops.sin(angle)
    rows = ops.clip(row + cos * north + sin * east, 0, height - 1)
    columns = ops.clip(column - sin * north + cos * east, 0, width - 1)

    south, west = ops.clip(ops.floor(rows), 0, height - 2), ops.clip(ops.floor(columns), 0, width - 2)
    corner = (ops.cast(frame, "int32") * height + ops.cast(south, "int32")) * width + ops.cast(west, "int32")
    flat = ops.reshape(field, (-1, variables))
    sw, se, nw, ne = (ops.take(flat, corner + step, axis=0) for step in (0, 1, width, width + 1))
    up, right = ops.expand_dims(rows - south, -1), ops.expand_dims(columns - west, -1)
    lower, upper = sw + right * (se - sw), nw + right * (ne - nw)
    return lower + up * (upper - lower)


class Bars(keras.Layer):
    """Appends a channel per share, in which that share of the rows is 1 and the rest 0."""

    def call(self, patch: Tensor, shares: Tensor) -> Tensor:
        return _with_bars(patch, shares)


@partial(compiled, always_fuse=True)
def _with_bars(patch: Tensor, shares: Tensor) -> Tensor:
    pixels = patch.shape[1]
    depth = (np.arange(pixels, dtype="float32")[::-1] + 0.5) / pixels  # rows go north, so the top is last
    bars = ops.cast(ops.greater(shares[:, None, None, :], depth[:, None, None]), patch.dtype)
    return ops.concatenate([patch, ops.tile(bars, (1, 1, pixels, 1))], axis=-1)


class ResponseNormalisation(keras.Layer):
    """Local response normalisation over five neighbouring channels, with Krizhevsky's constants."""

    def call(self, image: Tensor) -> Tensor:
        channels = np.arange(image.shape[-1])
        neighbours = (abs(channels[:, None] - channels) <= 2).astype("float32")
        root = ops.rsqrt(2 + 1e-4 * ops.matmul(ops.square(image), neighbours))
        return image * root * ops.sqrt(root)  # the power -0.75


class Cross(keras.Layer):
    """One layer of a cross network: `first * (last · w) + b + last`."""

    def build(self, first_shape: Shape, last_shape: Shape) -> None:
        self.kernel = self.add_weight(shape=(first_shape[-1], 1), name="kernel")
        self.bias = self.add_weight(shape=(first_shape[-1],), initializer="zeros", name="bias")

    def call(self, first: Tensor, last: Tensor) -> Tensor:
        return first * ops.matmul(last, self.kernel) + self.bias + last


class LstmPerMode(keras.Layer):
    """A separate LSTM per mode and direction, over the mode and the factors, all advanced by one matrix product.

    Takes [row, step, mode] and [row, step, factor]; gives the final states as [row, mode, direction × unit].
    """

    def __init__(self, units: int, bidirectional: bool) -> None:
        super().__init__()
        self.units, self.directions = units, 2 if bidirectional else 1

    def build(self, modes_shape: Shape, factors_shape: Shape) -> None:
        count = self.directions * modes_shape[-1]
        opens_forget_gate = keras.initializers.Constant(np.repeat([0, 1, 0, 0], self.units))
        self.kernel = self.add_weight(shape=(count, 1 + factors_shape[-1] + self.units, 4 * self.units), name="kernel")
        self.bias = self.add_weight(shape=(count, 1, 4 * self.units), initializer=opens_forget_gate, name="bias")

    def call(self, modes: Tensor, factors: Tensor) -> Tensor:
        count = modes.shape[-1]
        own = ops.expand_dims(ops.transpose(modes, (2, 0, 1)), -1)
        inputs = ops.concatenate([own, ops.tile(ops.expand_dims(factors, 0), (count, 1, 1, 1))], axis=-1)
        if self.directions == 2:
            inputs = ops.concatenate([inputs, ops.flip(inputs, axis=2)], axis=0)

        state = memory = ops.tile(ops.zeros_like(inputs[:, :, 0, :1]), (1, 1, self.units))
        for step in ops.unstack(inputs, axis=2):
            gates = ops.matmul(ops.concatenate([step, state], axis=-1), self.kernel) + self.bias
            enter, forget, candidate, leave = ops.split(gates, 4, axis=-1)
            memory = ops.sigmoid(forget) * memory + ops.sigmoid(enter) * ops.tanh(candidate)
            state = ops.sigmoid(leave) * ops.tanh(memory)
        return ops.transpose(ops.concatenate(ops.split(state, self.directions), axis=-1), (1, 0, 2))

    def compute_output_shape(self, modes_shape: Shape, factors_shape: Shape) -> Shape:
        return modes_shape[0], modes_shape[-1], self.directions * self.units
