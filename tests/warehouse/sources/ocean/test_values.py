import numpy as np
import pytest
import xarray as xr

from tests.warehouse.sources.ocean.netcdf import field, reduced, saved, series
from warehouse.errors import Refusal
from warehouse.grid import Grid


def january(folder, dataset, **keys):
    return series(saved(folder, dataset), **keys)["2020-01"]


def layered(levels=(5, 95, 105), **attributes):
    """The value is a tenth of the depth."""
    layers = [field(abs(level) / 10) for level in levels]
    return xr.concat(layers, xr.DataArray(list(levels), dims="level", attrs=attributes))


@pytest.mark.parametrize(
    ("name", "stored", "units", "expected"),
    [
        ("sst", 293.15, "Kelvin", 20),
        ("sst", 293.15, "degK", 20),
        ("sst", 68.0, "deg. F", 20),
        ("sst", 20.0, "°C", 20),
        ("temperature", -1.9, "degrees_Celsius", -1.9),
        ("ssh", -99.0, "cm", -0.99),
        ("ssh", -999.0, "mm", -0.999),
        ("chl", 255.0, "mg m^-3", 255),
        ("chl", 2.0, "milligram m-3", 2),
        ("chl", 2e-6, "kg m**-3", 2),
        ("salinity", 0.035, "kg/kg", 35),
        ("salinity", 35.0, "1e-3", 35),
        ("sst_daily", 293.15, "K", 20),
        ("sst_anomaly", 1.5, "K", 1.5),
        ("oxygen", 210.0, "mmol m-3", 210),
        ("depth", -5000.0, "", -5000),
    ],
)
def test_units_are_converted(tmp_path, name, stored, units, expected):
    assert january(tmp_path, field(stored, units=units), name=name) == expected


def test_the_units_key_overrides_the_file(tmp_path):
    assert january(tmp_path, field(293.15, units="degC"), units="K") == 20


@pytest.mark.parametrize("fill", [np.nan, np.inf, 9.969209968386869e36, -1.5e34, 1e20, -999, -99.9, -9999, 32767, 9999])
def test_undeclared_fills_are_missing(tmp_path, fill):
    assert january(tmp_path, field(np.array([20, fill], "float32"))) == 20


def test_an_impossible_value_that_is_no_fill_is_left_for_the_checks(tmp_path):
    assert january(tmp_path, field([20.0, 80])) == 50


@pytest.mark.parametrize(
    ("stored", "attributes"),
    [
        (np.int16([1000, 7]), {"scale_factor": 0.01, "add_offset": 10.0, "_FillValue": np.int16(7)}),
        (np.int16([2000, 7]), {"scale_factor": 0.01, "missing_value": np.int16([6, 7])}),
        (np.int16([2000, -32767]), {"scale_factor": 0.01}),
        (np.int16([2000, 4600]), {"scale_factor": 0.01, "valid_range": np.int16([-300, 4500])}),
        (np.int16([2000, 4600]), {"scale_factor": 0.01, "valid_range": np.float32([-3, 45])}),
        (np.int16([2000, -400]), {"scale_factor": 0.01, "valid_min": np.int16(-300)}),
        (np.int8([-56, -1]), {"scale_factor": 0.1, "_Unsigned": "true", "_FillValue": np.int8(-1)}),
        (np.int16([20, 7]), {"scale_factor": 1, "_FillValue": np.int16(7)}),
        (np.int16([-2000, -4600]), {"scale_factor": -0.01, "valid_min": np.int16(-4500)}),
        (np.int16([4500, -500]), {"scale_factor": 0.01, "valid_range": np.float32([-5, 45])}),
        (np.uint16([2000, 65535]), {"scale_factor": 0.001, "add_offset": 18.0, "valid_max": np.uint16(60000)}),
        (np.float32([20, 0.1]), {"missing_value": 0.1}),
        (np.float32([20, -5]), {"missing_value": "-5."}),
        (np.float32([20, 50]), {"valid_range": "-3, 45"}),
    ],
)
def test_packing_and_declared_gaps_are_honoured(tmp_path, stored, attributes):
    assert january(tmp_path, field(stored, **attributes)) == 20


@pytest.mark.parametrize(
    "dataset",
    [
        field().rename(lat="LATITUDE", lon="Longitude", time="TAX"),
        field()
        .rename(lat="b", lon="a")
        .pipe(lambda d: d.assign_coords(b=d.b.assign_attrs(units="degrees_north"), a=d.a.assign_attrs(axis="X"))),
        field().rename_dims(lat="y", lon="x").reset_coords().assign_coords(y=[0, 1], x=[0, 1]),
        field().expand_dims(member=1, altitude=[0.0]),
        field().assign_coords(reference=((), 0, {"units": "days since 1990-01-01"})),
    ],
)
def test_axes_are_found_by_metadata_or_name(tmp_path, dataset):
    assert january(tmp_path, dataset) == 1


@pytest.mark.parametrize("dataset", [layered(), layered((-105, -95, -5), positive="up")])
def test_depths_are_interpolated_and_the_top_level_is_the_surface(tmp_path, dataset):
    found = [january(tmp_path, dataset, name="t", depths_m=[0, 97, 105], only=f"t_{depth}m") for depth in (0, 97, 105)]
    assert found == [0.5, 9.7, 10.5]
    assert january(tmp_path, dataset, name="sst") == 0.5


def test_a_depth_below_the_sea_floor_is_missing(tmp_path):
    shallow = layered().where(lambda dataset: (dataset["level"] < 100) | (dataset["lon"] > 11))
    found = reduced(saved(tmp_path, shallow), Grid(0, 10, 1, 2, 1), depths_m=[100])
    np.testing.assert_allclose(found["2020-01"], [[np.nan, 10]], rtol=1e-6)


def test_a_box_on_land_is_not_taken_for_an_empty_file(tmp_path):
    assert np.isnan(series(saved(tmp_path, field([np.nan, 20])), grid=Grid(0, 10, 1, 1, 1))["2020-01"])


@pytest.mark.parametrize(
    ("stored", "units", "ends"),
    [([293.15, 340], "K", (-5, 45)), ([293.15, 340], "K", (270, 320)), ([20.0, 20], "degC", (270, 320))],
)
def test_a_valid_range_in_other_units_hides_no_sea(tmp_path, stored, units, ends):
    assert january(tmp_path, field(stored, units=units, valid_min=ends[0], valid_max=ends[1])) == 20


def test_a_sea_floor_at_999_m_is_no_fill(tmp_path):
    assert january(tmp_path, field([-999.0, -1001], units="m"), name="bathymetry") == -1000
    assert january(tmp_path, field([-999.0, 40], units="m"), name="mld") == 40


def test_each_step_comes_from_the_first_release_that_holds_it(tmp_path):
    months = ["2020-01-01", "2020-02-01", "2020-03-01"]
    final, early = (field(np.reshape(each, (3, 1, 1)), months) for each in ([1, 2, np.nan], [np.nan, 9, 3]))
    both = xr.concat([final, early], xr.DataArray([1, 5], dims="expver")).transpose("time", ...)
    assert list(series(saved(tmp_path, both)).values()) == [1, 2, 3]


@pytest.mark.parametrize(
    ("dataset", "keys", "cause"),
    [
        (field(), {"variable": "sst"}, "no numeric variable 'sst'; it has v"),
        (field(units=""), {}, r"states no units; set units in \[ocean.sst\]"),
        (field(units="m"), {}, "'m', are not known for sst"),
        (field(scale_factor="much"), {}, "scale_factor"),
        (field(), {"depths_m": [100]}, "asks for 100 m, but the data holds only 0 m"),
        (layered(), {"depths_m": [200]}, "asks for 200 m, but the data holds 5 to 105 m"),
        (layered(), {"name": "temperature"}, "set depths_m"),
        (field().expand_dims(member=3), {}, "an axis member of 3 points"),
        (field().isel(time=[]), {}, "axis time has 0 points"),
        (field(lats=[0.5], lons=[10.5]), {}, "a single point"),
        (field(lats=[4e5, 5e5]), {}, "not places on the globe"),
        (field(lons=np.arange(200_001) / 1000), {}, "axis lon has 200,001 points"),
        (field().drop_vars("lat").rename(lat="row"), {}, "no latitude and longitude axes"),
        (field().stack(station=["lat", "lon"]).reset_index("station"), {}, "no latitude and longitude axes"),
        (field(np.nan), {}, "v is empty: it has no valid value anywhere"),
        (layered().where(lambda dataset: dataset["level"] < 100), {"depths_m": [100]}, "no valid value at depths_m"),
    ],
)
def test_a_file_that_cannot_be_read_rightly_is_refused(tmp_path, dataset, keys, cause):
    with pytest.raises(Refusal, match=rf"000\.nc: .*{cause}"):
        january(tmp_path, dataset, **keys)
