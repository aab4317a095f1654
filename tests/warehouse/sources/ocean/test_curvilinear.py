import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.warehouse.sources.ocean.netcdf import field, reduced, saved
from warehouse.errors import Refusal
from warehouse.grid import Grid
from warehouse.sources.ocean import axes, reader

JANUARY = "2020-01"


def model_grid(values, lats, lons, names=("nav_lat", "nav_lon")):
    """With axes `y` and `x` that only count rows and columns."""
    rows, columns = map(np.arange, lats.shape)
    positions = {name: (("y", "x"), each) for name, each in zip(names, (lats, (lons + 180) % 360 - 180), strict=True)}
    return field(values, lats=rows, lons=columns).rename(lat="y", lon="x").assign_coords(positions)


def turned(angle, west=180.0):
    """Half-degree pixels, 30° across, turned about a point on the equator."""
    y, x = np.mgrid[-15:15:0.5, -15:15:0.5] + 0.013
    return (y * np.cos(angle) + x * np.sin(angle)).round(4), (west + x * np.cos(angle) - y * np.sin(angle)).round(4)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(angle=st.floats(0.1, 3), west=st.sampled_from([0, 73, 180]), at_once=st.sampled_from([100, 10**6]))
def test_coarse_cells_hold_the_mean_of_the_pixels_in_them(tmp_path_factory, angle, west, at_once):
    (lats, lons), grid, random = turned(angle, west), Grid(-4, west - 6, 4, 6, 2), np.random.default_rng(0)
    values = np.where(random.random(lats.shape) < 0.3, np.nan, random.uniform(5, 30, lats.shape))
    files = saved(tmp_path_factory.mktemp("model"), model_grid(values, lats, lons))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "VALUES_AT_ONCE", at_once)
        means, coverage = (reduced(files, grid, what=what)[JANUARY] for what in ("values", "coverage"))
    for row, column in np.ndindex(means.shape):
        inside = values[((lats - grid.south) // 2 == row) & ((lons - grid.west) // 2 == column)]
        assert (means[row, column], coverage[row, column]) == pytest.approx(
            (np.nanmean(inside), np.isfinite(inside).mean()), rel=1e-5
        )


@pytest.mark.parametrize("degrees", [0.1, 0.4])
@pytest.mark.parametrize("names", [("nav_lat", "nav_lon"), ("lat_rho", "lon_rho"), ("TLAT", "TLONG")])
def test_fine_cells_are_interpolated_and_stop_at_the_files_edge(tmp_path, degrees, names):
    lats, lons = turned(0.5)
    files = saved(tmp_path, model_grid(20 + lats / 2 + (lons - 180) / 4, lats, lons, names))
    grid = Grid(-2, 178, 10, 10, degrees)
    expected = 20 + grid.lats[:, None] / 2 + (grid.lons - 180) / 4
    np.testing.assert_allclose(reduced(files, grid)[JANUARY], expected, rtol=1e-5)
    for beyond in (Grid(15, 191, 2, 2, degrees), Grid(60, 0, 2, 2, degrees)):
        assert np.isnan(reduced(files, beyond)[JANUARY]).all()


@pytest.mark.parametrize("order", [("y", "x"), ("x", "y")])
def test_a_plain_grid_written_pixel_by_pixel_reads_as_a_plain_one(tmp_path, order):
    lats, lons = np.mgrid[0.5:4, 178.5:182]
    values, grid = lats * lons / 50, Grid(-1, 177, 12, 12, 0.5)
    expected = reduced(saved(tmp_path, field(values, lats=lats[:, 0], lons=lons[0])), grid)[JANUARY]
    found = reduced(saved(tmp_path, model_grid(values, lats, lons).transpose(..., *order)), grid)[JANUARY]
    np.testing.assert_array_equal(found, expected)


def test_repeated_and_unplaced_pixels_change_nothing(tmp_path):
    (lats, lons), grid = turned(0.3), Grid(-4, 176, 4, 4, 2)
    whole = model_grid(20 + lats / 2, lats, lons)
    expected = reduced(saved(tmp_path, whole), grid)[JANUARY]
    padded = xr.concat([whole, whole.isel(x=[30, 31])], "x")
    padded["nav_lat"][:3, :3] = np.nan
    np.testing.assert_allclose(reduced(saved(tmp_path, padded), grid)[JANUARY], expected, rtol=1e-6)


def test_the_variables_own_positions_are_chosen_on_a_staggered_grid(tmp_path):
    lats, lons = turned(0.3)
    dataset = model_grid(20 + lats, lats + 1, lons, ("lat_u", "lon_u")).reset_coords()
    dataset = dataset.assign_coords(lat_rho=dataset["lat_u"] - 1, lon_rho=dataset["lon_u"])
    assert reduced(saved(tmp_path, dataset), Grid(0, 180, 1, 1, 0.2))[JANUARY] == pytest.approx(20.1)


def test_too_large_a_grid_and_two_grids_for_one_period_are_refused(tmp_path, monkeypatch):
    files = saved(tmp_path, model_grid(20.0, *turned(0.3)), model_grid(20.0, *turned(0.4)))
    with pytest.raises(Refusal, match="same period on different pixels"):
        reduced(files)
    monkeypatch.setattr(axes, "MOST_CURVILINEAR_PIXELS", 1000)
    with pytest.raises(Refusal, match="3,600 pixels, and the limit is 1,000"):
        reduced(files)
