"""One builder per architecture; ablations are its options. Classifiers give the log-odds of a central ground.

A built network is cached and shared by every fit of that shape. The trainer passes it weights, and leaves its own.
"""

from functools import cache

from models.networks.backend import device, keras
from models.networks.layers import ConvolutionWithBars, Cross, ResponseNormalisation, Tensor

layers, ops = keras.layers, keras.ops


@cache
def cnn_cross(
    categories: tuple[int, ...], variables: int, convolution: bool = True, cross: bool = True, embed: bool = True
) -> keras.Model:
    """`categories` counts the months, longitudes and latitudes. Without `embed` they are scaled numbers."""
    inputs, embedded, first = _place_and_ocean(categories, variables, embed)
    branches = []
    if convolution:
        image = layers.Reshape((len(categories), -1, 1))(embedded)
        for _ in range(3):
            image = layers.Conv2D(32, 2, padding="same", activation="relu")(image)
        branches.append(layers.Flatten()(image))
    if cross:
        last = first
        for _ in range(5):
            last = Cross()(first, last)
        branches.append(last)
    return keras.Model(inputs, layers.Dense(1)(ops.concatenate(branches, axis=-1)))


@cache
def perceptron(categories: tuple[int, ...], variables: int, embed: bool = False) -> keras.Model:
    inputs, _, joined = _place_and_ocean(categories, variables, embed)
    return keras.Model(inputs, layers.Dense(1)(_dense(joined, 512)))


@cache
def f_acn(features: int, bins: int) -> keras.Model:
    """Each feature's bin is a one-hot row of an image; strides stand in for pooling."""
    binned = keras.Input((features,), dtype="int32", name="bins")
    image = layers.Reshape((features, bins, 1))(ops.one_hot(binned, bins))
    for filters, stride in ((16, 1), (16, 2), (32, 1), (32, 2)):
        image = layers.Conv2D(filters, 3, stride, padding="same", activation="relu")(image)
    return keras.Model({"bins": binned}, layers.Dense(1)(_dense(layers.Flatten()(image), 64, 64)))


@cache
def dual_modal(pixels: int, variables: int, values: int = 3) -> keras.Model:
    """With no `variables` there is no image branch, and with no `values` no dense one."""
    inputs, branches = {}, []
    if variables:
        inputs["patch"] = keras.Input((pixels, pixels, variables), name="patch")
        image = _centred(inputs["patch"])
        for _ in range(3):
            image = layers.Conv2D(32, 3, padding="same", activation="relu")(image)
        branches.append(layers.GlobalAveragePooling2D()(image))
    if values:
        inputs["values"] = keras.Input((values,), name="values")
        branches.append(_dense(_centred(inputs["values"]), 32, 32, 32))
    return keras.Model(inputs, layers.Dense(1)(_dense(ops.concatenate(branches, axis=-1), 64, 64)))


@cache
def alexnet(pixels: int, width: float, bars: tuple[int, ...] = (0, 1, 2)) -> keras.Model:
    """`width` is the share of the usual filters and units. `bars` picks from month, longitude and latitude."""

    def narrowed(size: int) -> int:
        return 8 * max(round(size * width / 8), 1)

    def convolved(image: Tensor, filters: int, size: int, stride: int = 1) -> Tensor:
        return layers.Conv2D(narrowed(filters), size, stride, padding="same", activation="relu")(image)

    def pooled(image: Tensor) -> Tensor:
        return ResponseNormalisation()(layers.MaxPooling2D(3, 2, padding="same")(image))

    inputs = {"patch": keras.Input((pixels, pixels, 1), name="patch")}
    image = _centred(inputs["patch"])
    if bars:
        inputs["values"] = keras.Input((3,), name="values")
        image = ConvolutionWithBars(narrowed(96), 11, 4)(image, ops.take(inputs["values"], list(bars), axis=1))
    else:
        image = convolved(image, 96, 11, 4)
    image = pooled(convolved(pooled(image), 256, 5))
    image = pooled(convolved(convolved(convolved(image, 384, 3), 384, 3), 256, 3))
    hidden = layers.Flatten()(image)
    for _ in range(2):
        hidden = layers.Dropout(0.5)(_dense(hidden, narrowed(4096)))
    scores = layers.Dense(2)(hidden)
    return keras.Model(inputs, scores[:, 1:] - scores[:, :1])  # a two-way softmax is the sigmoid of this


@cache
def emd_bilstm(
    steps: int, modes: int, factors: int, ahead: tuple[int, int], units: int, bidirectional: bool = True
) -> keras.Model:
    """Gives [row, target, mode], whose sum over modes is the forecast. `ahead` is (targets, factors of each)."""
    shapes = {"modes": (steps, modes), "factors": (steps, factors), "ahead": ahead}
    inputs = {name: keras.Input(shape, name=name) for name, shape in shapes.items()}
    forecasts = []
    for mode in range(modes):
        lstm = layers.LSTM(units, unroll=device() == "cpu")  # unrolled is faster there; a GPU has a fused kernel
        sequence = ops.concatenate([inputs["modes"][..., mode : mode + 1], inputs["factors"]], axis=-1)
        past = layers.Dense(units, use_bias=False)((layers.Bidirectional(lstm) if bidirectional else lstm)(sequence))
        forecasts.append(layers.Dense(1)(ops.relu(past[:, None] + layers.Dense(units)(inputs["ahead"]))))
    return keras.Model(inputs, ops.concatenate(forecasts, axis=-1))


def _place_and_ocean(categories: tuple[int, ...], variables: int, embed: bool) -> tuple[dict, Tensor, Tensor]:
    """The inputs; the categories as numbers; and those joined with the ocean values."""
    inputs = {}
    if categories:
        inputs["categories"] = codes = keras.Input((len(categories),), dtype="int32", name="categories")
        if embed:  # one table, in which each kind of category has its own examples
            starts = [sum(categories[:kind]) for kind in range(len(categories))]
            place = layers.Flatten()(layers.Embedding(sum(categories), 4)(ops.add(codes, ops.array(starts, "int32"))))
        else:
            place = layers.Rescaling([1 / max(count - 1, 1) for count in categories])(codes)
    if not variables:
        return inputs, place, place
    inputs["values"] = values = keras.Input((variables,), name="values")
    return (inputs, place, ops.concatenate([place, values], axis=-1)) if categories else (inputs, None, values)


def _dense(hidden: Tensor, *widths: int) -> Tensor:
    for width in widths:
        hidden = layers.Dense(width, activation="relu")(hidden)
    return hidden


def _centred(scaled: Tensor) -> Tensor:
    """0..1 to -1..1. The first layer could learn this, but only over many steps."""
    return layers.Rescaling(2, -1)(scaled)
