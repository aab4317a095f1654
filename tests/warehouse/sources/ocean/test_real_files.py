"""Providers' own files, against xarray's decoding and a cell-by-cell mean."""

import numpy as np
import pytest
import xarray as xr

from tests.warehouse.sources.ocean.netcdf import EIGHT_DAYS, plain_means, reduced
from warehouse.errors import Refusal
from warehouse.grid import Grid

pytestmark = pytest.mark.realdata

ALBACORE, KUROSHIO = Grid.over((-40, -5), (110, -135), 5), Grid.over((30, 45), (135, 160), 1)


def decoded(path, variable):
    return xr.load_dataset(path, decode_times=False)[variable].squeeze(drop=True)


def assert_means(found, pixels, grid):
    expected = plain_means(pixels, grid)
    assert np.isfinite(expected).any()
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize(
    ("file", "name", "variable", "grid", "count", "last"),
    [
        ("ersst/sst.2018.nc", "sst", "sst", ALBACORE, 12, "2018-12"),
        ("godas/sshg.2018.nc", "ssh", "sshg", ALBACORE, 12, "2018-12"),
        ("godas/sshg.2018.nc", "ssh", "sshg", KUROSHIO, 12, "2018-12"),
        ("north_pacific/altimetry_adt.nc", "ssh", "adt", KUROSHIO, 313, "2019-01"),
        ("north_pacific/globcolour_chl.nc", "chl", "CHL1_mean", KUROSHIO, 265, "2019-09"),
        ("climatology/chl.nc", "chl", "chl", ALBACORE, 12, 11),
    ],
)
def test_monthly_series(real_data, file, name, variable, grid, count, last):
    path = real_data / "ocean" / file
    found = reduced([path], grid, name=name, variable=variable, climatology="climatology" in file)
    assert (len(found), max(found)) == (count, last)
    assert_means(found[last], decoded(path, variable)[-1], grid)


@pytest.mark.parametrize("name", ["temperature", "salinity"])
def test_normals_by_depth(real_data, name):
    path = real_data / f"ocean/climatology/{name}.nc"
    found = reduced([path], ALBACORE, name=name, variable=name, climatology=True, depths_m=[200])
    assert_means(found[6], decoded(path, name).sel(depth=200).isel(month=6, missing_dims="ignore"), ALBACORE)


def test_daily_oisst_with_partial_months_at_both_ends(real_data):
    path = real_data / "ocean/north_pacific/oisst_daily_2018.nc"
    months, periods = reduced([path], KUROSHIO, variable="sst"), reduced([path], KUROSHIO, EIGHT_DAYS, variable="sst")
    assert (list(months), min(periods), max(periods)) == (["2018-05"], "2018-04-15", "2018-06-02")
    assert_means(months["2018-05"], decoded(path, "sst")[21:52].mean("time"), KUROSHIO)
    assert_means(periods["2018-04-15"], decoded(path, "sst")[5:13].mean("time"), KUROSHIO)


def test_ersst_changes_calendar_and_stamp_between_files(real_data):
    paths = sorted(real_data.glob("formats/ersst.*.nc"))
    found = reduced(paths, ALBACORE, variable="sst")
    assert list(found) == ["2011-12", "2012-01"]
    for month, path in zip(found, paths, strict=True):
        assert_means(found[month], decoded(path, "sst"), ALBACORE)


def test_ghrsst_is_one_day_in_kelvin(real_data):
    path = real_data / "formats/ghrsst_mur25_20181231.nc"
    with pytest.raises(Refusal, match="no month is fully covered by its 1-day steps"):
        reduced([path], ALBACORE, variable="analysed_sst")
    found = reduced([path], ALBACORE, variable="analysed_sst", climatology=True)
    assert_means(found[0], decoded(path, "analysed_sst") - 273.15, ALBACORE)


def test_godas_with_no_units_and_unmasked_land(real_data):
    path, grid = real_data / "formats/erddap_godas_105m.nc", Grid.over((55, 60), (-155, -143), 1)
    with pytest.raises(Refusal, match="states no units"):
        reduced([path], grid, name="temperature", variable="potdsl")
    found = reduced([path], grid, name="temperature", variable="potdsl", units="K", depths_m=[105])
    assert_means(found["2019-12"], decoded(path, "potdsl")[479] - 273.15, grid)
    assert_means(found["2020-01"], decoded(path, "potdsl")[480].where(lambda kelvin: kelvin > 0) - 273.15, grid)


def test_an_eight_day_composite_with_an_altitude_axis(real_data):
    path, grid = real_data / "formats/erddap_modis_chl.nc", Grid(32.503, -120.997, 4, 6, 0.5)
    found = reduced([path], grid, EIGHT_DAYS, name="chl", variable="chlorophyll")
    assert list(found) == ["2022-02-18"]
    assert_means(found["2022-02-18"], decoded(path, "chlorophyll"), grid)
    with pytest.raises(Refusal, match="no month is fully covered by its 8-day steps"):
        reduced([path], grid, name="chl", variable="chlorophyll")


def test_a_yearly_mean_passes_only_for_a_normal(real_data):
    path, grid = real_data / "formats/modis_l3m_sst_2021.nc", Grid.over((15, 50), (-100, -60), 5)
    with pytest.raises(Refusal, match="a step covers 365 days"):
        reduced([path], grid, variable="sst")
    assert_means(reduced([path], grid, variable="sst", climatology=True)[0], decoded(path, "sst"), grid)
