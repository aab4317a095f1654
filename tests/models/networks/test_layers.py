import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from models.networks.backend import keras
from models.networks.layers import ConvolutionWithBars, Cross, ResponseNormalisation, cut_patches


@pytest.fixture
def draw():
    random = np.random.default_rng(0)
    return lambda *shape: random.normal(size=shape).astype("float32")


def cut(field, *cuts, pixels):
    return np.asarray(cut_patches(keras.ops.array(field), keras.ops.array(cuts, "float32"), pixels))


def test_a_patch_is_the_square_around_its_centre(draw):
    field = draw(3, 9, 11, 2)
    np.testing.assert_allclose(cut(field, (2, 6, 4, 0), pixels=5)[0], field[2, 4:9, 2:7], atol=1e-6)
    np.testing.assert_allclose(cut(field, (1, 1.5, 8.5, 0), pixels=4)[0], field[1, :4, 7:], atol=1e-6)


def test_a_turned_and_shifted_patch_is_interpolated_and_repeats_the_edge(draw):
    field, angle = draw(2, 9, 11, 1), 0.17
    offsets = np.arange(-4, 5)
    turned = (offsets + 1j * offsets[:, None]) * np.exp(1j * angle)
    expected = map_coordinates(field[1, ..., 0], [2.3 + turned.imag, 7.6 + turned.real], order=1, mode="nearest")
    np.testing.assert_allclose(cut(field, (1, 2.3, 7.6, angle), pixels=9)[0, ..., 0], expected, atol=1e-5)


def test_bars_act_as_channels_that_fill_their_share_of_the_northern_rows(draw):
    patch, shares, layer = draw(1, 65, 65, 1), np.array([[0, 0.2, 1]], "float32"), ConvolutionWithBars(8, 11, 4)
    bars = np.full((1, 65, 65, 3), -1, "float32")
    bars[:, -13:, :, 1] = bars[..., 2] = 1
    image, plain = np.concatenate([patch, bars], axis=-1), keras.layers.Conv2D(8, 11, 4, "same", activation="relu")
    layer(patch, shares), plain(image)
    layer.set_weights([draw(11, 11, 4, 8), draw(8)])
    plain.set_weights(layer.get_weights())
    np.testing.assert_allclose(layer(patch, shares), plain(image), atol=1e-3)


def test_response_normalisation_is_krizhevskys(draw):
    image = 100 * draw(2, 3, 3, 8)
    sums = np.stack([np.square(image[..., max(at - 2, 0) : at + 3]).sum(axis=-1) for at in range(8)], axis=-1)
    np.testing.assert_allclose(ResponseNormalisation()(image), image / (2 + 1e-4 * sums) ** 0.75, rtol=1e-4)


def test_a_cross_layer_is_the_outer_product_of_the_paper(draw):
    first, last, kernel, bias, layer = draw(1, 5), draw(1, 5), draw(5, 1), draw(5), Cross()
    layer(first, last)
    layer.set_weights([kernel, bias])
    expected = np.outer(first, last) @ kernel[:, 0] + bias + last[0]
    np.testing.assert_allclose(layer(first, last)[0], expected, atol=1e-5)
