import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PyEMD import EMD

from warehouse.features.decomposition import decompose, windows

NAN = np.nan
CPUE = np.array([[1.0, NAN, NAN], [NAN, NAN, NAN], [5.0, 9.0, NAN], [100.0, 100.0, 100.0]])


def test_gaps_take_the_cells_mean_so_far_or_else_the_fleets():
    values, is_filled = windows(CPUE, np.array([2, 2, 2]), np.arange(3), 4)
    assert values.tolist() == [[3, 1, 3, 5], [9, 9, 9, 9], [5, 5, 5, 5]]
    assert is_filled.tolist() == [[True, False, True, False], [True, True, True, False], [True] * 4]


def test_origins_outside_the_record_give_filled_windows():
    values, is_filled = windows(CPUE[:3], np.array([-1, 4]), np.array([0, 0]), 2)
    assert values.tolist() == [[0, 0], [3, 3]]
    assert is_filled.all()
    assert windows(CPUE[:0], np.array([0]), np.array([1]), 2)[0].tolist() == [[0, 0]]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 1000), st.integers(0, 29), st.integers(1, 40))
def test_a_window_ignores_what_came_after_its_origin(seed, origin, length):
    random = np.random.default_rng(seed)
    cpue = np.where(random.random((30, 5)) < 0.6, NAN, random.gamma(2, size=(30, 5)))
    where = np.full(5, origin), np.arange(5), length
    np.testing.assert_array_equal(windows(cpue, *where), windows(cpue[: origin + 1], *where))


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from([0.0, 1.0, 2.5]) | st.floats(0, 1e4), max_size=40), st.integers(1, 7))
def test_any_series_gives_the_same_number_of_modes_and_they_sum_to_it(series, modes):
    values = np.array([series])
    parts = decompose(values, modes)
    assert parts.shape == (1, len(series), modes)
    np.testing.assert_allclose(parts.sum(axis=-1), values, atol=1e-7)


def test_two_waves_and_a_trend_come_apart_in_any_unit():
    time = np.arange(120)
    fast, slow = np.sin(time * 2 * np.pi / 6), np.sin(time * 2 * np.pi / 30)
    values = (fast + slow + 5 + time / 50)[None]
    parts = decompose(values, 4)[0]
    assert np.corrcoef(parts[:, 0], fast)[0, 1] > 0.95
    away_from_the_ends = slice(20, -20)
    assert np.corrcoef(parts[away_from_the_ends, 1], slow[away_from_the_ends])[0, 1] > 0.9
    np.testing.assert_allclose(decompose(values / 1e5, 4)[0] * 1e5, parts, atol=1e-6)


def test_the_modes_are_those_of_pyemd_with_its_own_splines():
    values = np.random.default_rng(0).gamma(2, size=(20, 36))
    values = (values - values.mean(axis=1, keepdims=True)) / np.ptp(values, axis=1, keepdims=True)
    for series, parts in zip(values, decompose(values, 3), strict=True):
        np.testing.assert_allclose(parts[:, :2].T, EMD().emd(series, max_imf=2)[:2], atol=1e-9)


def test_a_constant_series_is_all_residue_and_no_series_gives_nothing():
    assert decompose(np.full((1, 2), 3.0), 3).tolist() == [[[0, 0, 3], [0, 0, 3]]]
    assert decompose(np.empty((0, 36)), 4).shape == (0, 36, 4)


def test_gaps_are_not_decomposed_silently():
    with pytest.raises(ValueError, match="gaps"):
        decompose(np.array([[1, NAN, 2, 0]]), 3)
