import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.warehouse.sources.ocean.netcdf import field, plain_means, reduced, saved
from warehouse.errors import Refusal
from warehouse.grid import Grid
from warehouse.sources.ocean import reader, regridding

JANUARY = "2020-01"


def globe(spacing=2.0, west=0.0, centred=True, cloud=0.3):
    random = np.random.default_rng(0)
    lats, lons = (
        np.arange(start, start + span, spacing) + centred * spacing / 2 for start, span in ((-90, 180), (west, 360))
    )
    values = random.uniform(5, 30, (2, len(lats), len(lons)))
    return field(np.where(random.random(values.shape) < cloud, np.nan, values), lats=lats, lons=lons)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    west=st.sampled_from([0, -180, 20]),
    centred=st.booleans(),
    steps=st.tuples(st.sampled_from([1, -1]), st.sampled_from([1, -1])),
    order=st.permutations(["time", "lat", "lon"]),
    grid=st.builds(
        Grid,
        st.integers(-100, 80),
        st.integers(-180, 179),
        st.integers(1, 4),
        st.sampled_from([1, 7, 36]),
        st.sampled_from([2, 5, 10]),
    ),
)
def test_coarse_cells_hold_the_plain_mean_however_the_file_is_laid_out(
    tmp_path_factory, west, centred, steps, order, grid
):
    dataset = globe(west=west, centred=centred)
    stored = dataset.isel(lat=slice(None, None, steps[0]), lon=slice(None, None, steps[1])).transpose(*order)
    found = reduced(saved(tmp_path_factory.mktemp("globe"), stored), grid)
    np.testing.assert_allclose(found[JANUARY], plain_means(dataset["v"][0], grid), rtol=1e-5)


def test_single_precision_does_not_move_a_centre_off_its_edge(tmp_path):
    lons = (np.arange(10) / 10 + 200).astype("float32")
    files = saved(tmp_path, field(np.arange(10.0), lats=[0, 0.1], lons=lons))
    np.testing.assert_allclose(reduced(files, Grid(0, -160, 1, 5, 0.2))[JANUARY], [[0.5, 2.5, 4.5, 6.5, 8.5]])


def test_a_repeated_seam_column_counts_once(tmp_path):
    lons = np.arange(-180, 181)
    files = saved(tmp_path, field(np.where(abs(lons) == 180, 20.0, 10), lons=lons))
    assert reduced(files, Grid(0, 179, 1, 1, 2))[JANUARY] == 15


def test_coverage_counts_clouds_and_pixels_beyond_the_file(tmp_path):
    files = saved(tmp_path, field([[1, np.nan, 1], [1, 1, 1]], lons=[10.5, 11.5, 12.5]))
    assert reduced(files, Grid(0, 10, 1, 3, 2), what="coverage")[JANUARY].tolist() == [[0.75, 0.5, 0]]


def test_fine_cells_are_interpolated_across_the_seam(tmp_path):
    lats, lons = np.arange(-10, 11, 2), np.arange(0, 360, 2)
    files = saved(tmp_path, field(20 + lats[:, None] / 2 + ((lons + 180) % 360 - 180) / 20, lats=lats, lons=lons))
    grid = Grid(-3, -4, 12, 16, 0.5)
    np.testing.assert_allclose(reduced(files, grid)[JANUARY], 20 + grid.lats[:, None] / 2 + grid.lons / 20, rtol=1e-6)


def test_fine_cells_survive_beside_land_and_stop_at_the_files_edge(tmp_path):
    files = saved(tmp_path, field([10, 20, np.nan], lats=[0, 2], lons=[10, 12, 14]))
    expected = [np.nan, 10, 12.5, 17.5, 20, 20, np.nan, np.nan]
    np.testing.assert_allclose(reduced(files, Grid(0, 8, 1, 8, 1))[JANUARY][0], expected)


def test_a_file_cut_across_the_dateline_is_not_bridged_the_long_way(tmp_path):
    files = saved(tmp_path, field([30, 40, 10, 20], lats=[0, 2], lons=[-179, -177, 177, 179]))
    row = reduced(files, Grid(0, 0, 1, 360, 1))[JANUARY][0]
    assert np.flatnonzero(~np.isnan(row)).tolist() == list(range(176, 184))
    assert row[179:181].tolist() == [22.5, 27.5]


def test_rows_are_averaged_while_columns_are_interpolated(tmp_path):
    lats = np.arange(8) / 4 + 0.125
    files = saved(tmp_path, field(lats[:, None] ** 2 + np.array([0, 4]), lats=lats, lons=[10, 12]))
    np.testing.assert_allclose(
        reduced(files, Grid(0, 10, 1, 2, 1))[JANUARY][0], np.mean(lats[:4] ** 2) + np.array([1, 3])
    )


@pytest.mark.parametrize("degrees", [0.5, 2, 5])
@pytest.mark.parametrize("what", ["values", "coverage"])
def test_width_tiling_and_banding_change_nothing(tmp_path, monkeypatch, degrees, what):
    whole, grid = globe(), Grid.over((-10, 10), (170, -170), degrees)
    expected = reduced(saved(tmp_path, whole), grid, what=what)[JANUARY]
    narrow = whole.sel(lat=slice(-12, 12), lon=slice(168, 192))
    east = narrow.sel(lon=slice(180, None))
    tiles = [
        narrow.sel(lon=slice(180)),
        east.assign_coords(lon=east["lon"] - 360),
        whole.sel(lat=slice(0, 30), lon=slice(175, 185)),
    ]
    for datasets in ([narrow], tiles):
        np.testing.assert_array_equal(reduced(saved(tmp_path, *datasets), grid, what=what)[JANUARY], expected)
    monkeypatch.setattr(reader, "VALUES_AT_ONCE", 40)
    np.testing.assert_array_equal(reduced(saved(tmp_path, *tiles), grid, what=what)[JANUARY], expected)


def test_products_may_follow_each_other_but_not_share_a_period(tmp_path):
    finer = {"lats": np.arange(4) / 2 + 0.25, "lons": np.arange(4) / 2 + 10.25}
    assert len(reduced(saved(tmp_path, field(), field(times=["2020-03-01", "2020-04-01"], **finer)))) == 4
    for other in (field(**finer), field(lons=[10, 11])):
        with pytest.raises(Refusal, match=r"000\.nc and .*001\.nc cover the same period on different pixels"):
            reduced(saved(tmp_path, field(), other))


def test_too_many_pixels_in_a_row_of_cells_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "VALUES_AT_ONCE", 10)
    monkeypatch.setattr(regridding, "MOST_PIXELS_IN_A_ROW_OF_CELLS", 100)
    with pytest.raises(Refusal, match=r"000\.nc: a row of cells holds 900 pixels"):
        reduced(saved(tmp_path, globe()), Grid(0, 0, 2, 36, 10))
