from dataclasses import replace

import numpy as np
import pytest

from models.networks import inputs
from models.networks.inputs import Places, Ranges
from tests.models.networks.fleet import CELLS, LAND, fleet


@pytest.mark.parametrize("season", [(7, 8, 9, 10, 11), (11, 12, 1, 2, 3)])
def test_months_and_positions_span_the_season_and_the_box(season):
    places = Places(np.array(season) - 1, np.array([0, 5, 18, 23, 8]))
    month, lon, lat = inputs.month_and_position(fleet(1, season=season), places).T
    assert month.tolist() == [0, 0.25, 0.5, 0.75, 1]
    np.testing.assert_allclose([lon, lat], [[0, 1, 0, 1, 0.4], [0, 0, 1, 1, 1 / 3]])


def test_the_tables_own_ocean_comes_first_then_the_series_then_the_middle_of_the_range():
    history, ranges = fleet(2), Ranges(("sst",), np.array([[10.0, 30.0]]))
    places = Places(np.array([3, 3, 30, 3]), np.array([7, 7, 7, LAND]), {"sst": np.array([35, *[np.nan] * 3])})
    own, projected = (history.ocean["sst"].at(np.array([3, 30]))[:, 7] - 10) / 20
    np.testing.assert_allclose(inputs.ocean_values(history, places, ranges)[:, 0], [1, own, projected, 0.5], rtol=1e-6)


def test_ranges_ignore_a_freak_value_and_leave_out_a_variable_with_none():
    ranges = Ranges.of([("chl", np.append(np.linspace(0, 1, 999), [np.nan, 90])), ("ssh", np.full(3, np.nan))])
    assert ranges.names == ("chl",)
    np.testing.assert_allclose(ranges.bounds, [[0, 1]], atol=0.01)


def test_the_field_holds_a_frame_per_period_however_many_patches_are_cut():
    history = fleet(2)
    places = Places(np.repeat([4, 9], CELLS), np.tile(np.arange(CELLS), 2))
    field, cuts = inputs.patches(replace(history, ocean={}), places, Ranges(("sst",), np.array([[10.0, 30.0]])))
    expected = np.nan_to_num((history.pixels.variables["sst"].values[[4, 9]] - 10) / 20)
    np.testing.assert_allclose(field[..., 0], expected, atol=1e-6)
    assert cuts[CELLS + 7].tolist() == [1, 7, 7, 0]
