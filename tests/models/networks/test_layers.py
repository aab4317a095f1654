import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from models.networks.backend import keras
from models.networks.layers import Bars, Cross, LstmPerMode, ResponseNormalisation, cut_patches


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


def test_bars_fill_their_share_of_the_northern_rows(draw):
    patch = draw(1, 10, 10, 1)
    image = np.asarray(Bars()(patch, np.array([[0, 0.3, 1]], "float32")))[0]
    np.testing.assert_array_equal(image[..., :1], patch[0])
    assert image[..., 1:].mean(axis=1).T.tolist() == [[0] * 10, [0] * 7 + [1] * 3, [1] * 10]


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


def test_each_mode_has_what_keras_own_bidirectional_lstm_computes(draw):
    modes, factors, layer = draw(3, 6, 2), draw(3, 6, 4), LstmPerMode(8, bidirectional=True)
    states = np.asarray(layer(modes, factors))
    kernel, bias = layer.get_weights()
    reference = keras.layers.Bidirectional(keras.layers.LSTM(8))
    reference.build((None, 6, 5))
    np.testing.assert_array_equal(bias[0, 0], reference.get_weights()[2])
    for mode in range(2):
        own = [part for at in (mode, mode + 2) for part in (kernel[at, :5], kernel[at, 5:], bias[at, 0])]
        reference.set_weights(own)
        expected = reference(np.concatenate([modes[..., [mode]], factors], axis=-1))
        np.testing.assert_allclose(states[:, mode], expected, atol=1e-5)
