"""The layers that Keras lacks, in `keras.ops` alone."""

from functools import partial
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
    return _cut(field, cuts, np.arange(pixels, dtype="float32") - (pixels - 1) / 2)


@partial(compiled, xla=True)  # which does the many small operations in one pass
def _cut(field: Tensor, cuts: Tensor, offsets: Tensor) -> Tensor:
    _, height, width, variables = field.shape
    north, east = offsets[:, None], offsets[None, :]
    frame, row, column, angle = ops.unstack(ops.reshape(cuts, (-1, 4, 1, 1)), axis=1)
    cos, sin = ops.cos(angle), ops.sin(angle)
    rows = ops.clip(row + cos * north + sin * east, 0, height - 1)
    columns = ops.clip(column - sin * north + cos * east, 0, width - 1)

    south, west = ops.clip(ops.floor(rows), 0, height - 2), ops.clip(ops.floor(columns), 0, width - 2)
    corner = (ops.cast(frame, "int32") * height + ops.cast(south, "int32")) * width + ops.cast(west, "int32")
    flat, first = ops.reshape(field, (-1,)), corner[..., None] * variables + np.arange(variables, dtype="int32")
    sw, se, nw, ne = (ops.take(flat, first + step * variables) for step in (0, 1, width, width + 1))
    up, right = ops.expand_dims(rows - south, -1), ops.expand_dims(columns - west, -1)
    lower, upper = sw + right * (se - sw), nw + right * (ne - nw)
    return lower + up * (upper - lower)


class ConvolutionWithBars(keras.Layer):
    """A padded convolution with ReLU over the patch and a channel per share: 1 in that share of the rows, else -1.

    Those channels do not change along a row, so the kernel is summed along it and they are never drawn in full.
    """

    def __init__(self, filters: int, size: int, stride: int) -> None:
        super().__init__()
        self.filters, self.size, self.stride = filters, size, stride

    def build(self, patch_shape: Shape, shares_shape: Shape) -> None:
        self.kernel = self.add_weight(shape=(self.size, self.size, 1 + shares_shape[-1], self.filters), name="kernel")
        self.bias = self.add_weight(shape=(self.filters,), initializer="zeros", name="bias")

    def call(self, patch: Tensor, shares: Tensor) -> Tensor:
        pixels = patch.shape[1]
        under = np.arange(0, pixels, self.stride)[:, None] + np.arange(self.size) - self.size // 2  # [output, kernel]
        is_inside = ((under >= 0) & (under < pixels)).astype("float32")
        depth = (1 - (under + 0.5) / pixels).astype("float32")  # rows go north, so the top is last
        bars = ops.where(shares[:, None, None, :] > depth[..., None], 1.0, -1.0) * is_inside[..., None]
        summed = ops.einsum("xv,uvcf->ucxf", is_inside, self.kernel[:, :, 1:])
        of_patch = ops.conv(patch, self.kernel[:, :, :1], self.stride, padding="same")
        return ops.relu(of_patch + ops.einsum("byuc,ucxf->byxf", bars, summed) + self.bias)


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
