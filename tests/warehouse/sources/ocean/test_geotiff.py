import numpy as np
import pytest
import rasterio
from rasterio.transform import Affine

from tests.warehouse.sources.ocean.netcdf import EIGHT_DAYS, reduced, series
from warehouse.errors import Refusal
from warehouse.grid import Grid

NORTH_UP = Affine(1, 0, 10, 0, -1, 2)


def tiff(path, *bands, dtype="float32", mask=None, about=(), **profile):
    """Each band is a number, or rows of them from the north."""
    values = np.array([np.broadcast_to(band, np.shape(band) or (2, 2)) for band in bands], dtype)
    count, height, width = values.shape
    profile = {"crs": "EPSG:4326", "transform": NORTH_UP} | profile
    with rasterio.open(path, "w", "GTiff", width, height, count, dtype=dtype, **profile) as file:
        file.write(values)
        if mask is not None:
            file.write_mask(np.array(mask, bool))
        for key, value in dict(about).items():
            setattr(file, key, value)
    return path


def normal(*paths, **keys):
    return series(paths, **{"variable": "Band1", "units": "degC", "climatology": True} | keys)


@pytest.mark.parametrize(
    ("rows", "profile"),
    [
        ([[3, 4], [1, 2]], {"transform": Affine(1, 0, 179, 0, -1, 2)}),
        ([[3, 4], [1, 2]], {"transform": Affine(1, 0, -181, 0, -1, 2), "crs": None, "BIGTIFF": "YES"}),
        ([[1, 2], [3, 4]], {"transform": Affine(1, 0, 179, 0, 1, 0), "tiled": True, "compress": "deflate"}),
    ],
)
def test_pixels_lie_where_the_file_puts_them(tmp_path, rows, profile):
    folder = tmp_path / "a b?c#d%20é!"
    folder.mkdir()
    path = tiff(tmp_path / "a.tif", rows, **profile).rename(folder / "a.nc")
    found = reduced([path], Grid(0, 179, 2, 2, 1), name="depth", variable="Band1", climatology=True)
    assert found[0].tolist() == found[11].tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("band", "options"),
    [
        ([[20, 20], [20, 7]], {"nodata": 7, "dtype": "uint8"}),
        ([[20, 20], [20, 7]], {"mask": [[1, 1], [1, 0]]}),
        ([[20, np.nan], [-3.4e38, 99999]], {}),
        ([[100, 100], [100, 7]], {"nodata": 7, "dtype": "int16", "about": {"scales": [0.1], "offsets": [10]}}),
        (293.15, {"about": {"units": ["K"]}}),
    ],
)
def test_gaps_packing_and_units_are_honoured(tmp_path, band, options):
    units = None if "units" in options.get("about", ()) else "degC"
    assert normal(tiff(tmp_path / "a.tif", band, **options), units=units)[0] == 20


def test_a_band_is_chosen_by_name_or_number(tmp_path):
    path = tiff(tmp_path / "a.tif", 1, 2, 3, about={"descriptions": ["chl", "SST", "ssh"]})
    assert [normal(path, variable=name)[0] for name in ("sst", "Band3")] == [2, 3]
    with pytest.raises(Refusal, match="no band 'sea'; it has chl, SST, ssh"):
        normal(path, variable="sea")


def test_twelve_bands_or_twelve_dated_files_are_a_monthly_normal(tmp_path):
    months = {month - 1: month for month in range(1, 13)}
    path = tiff(tmp_path / "normal_2020-01.tif", *range(1, 13))
    assert normal(path, variable="sst") == normal(path, variable="Band1") == months
    from_july = [*range(7, 13), *range(1, 7)]
    dated = {"descriptions": [f"2000-{month:02}" for month in from_july]}
    assert normal(tiff(tmp_path / "a.tif", *from_july, about=dated)) == months
    assert normal(*(tiff(tmp_path / f"sst_2000-{month:02}.tif", month) for month in range(1, 13))) == months


def test_tiles_are_joined(tmp_path):
    west, east = tiff(tmp_path / "w.tif", 10), tiff(tmp_path / "e.tif", 20, transform=Affine(1, 0, 12, 0, -1, 2))
    assert normal(west, east, grid=Grid(0, 11, 1, 1, 2))[0] == 15


@pytest.mark.parametrize("name", ["sst_2020-{:02}.tif", "MYD28M_2020{:02}.FLOAT.TIFF", "v2.1_2020.{:02}.01.tif"])
def test_files_are_dated_by_their_names(tmp_path, name):
    paths = [tiff(tmp_path / name.format(month), month) for month in (1, 2, 4)]
    assert series(paths, variable="sst", units="degC") == {"2020-01": 1, "2020-02": 2, "2020-04": 4}


def test_a_lone_month_and_daily_bands_are_dated(tmp_path):
    assert series([tiff(tmp_path / "2020-03.tif", 3)], units="degC") == {"2020-03": 3}
    days = {"descriptions": [f"202001{day:02}_sst" for day in range(1, 10)]}
    path = tiff(tmp_path / "stack.tif", *range(1, 10), about=days)
    assert series([path], calendar=EIGHT_DAYS, units="degC") == {"2020-01-01": 4.5}


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("sst.tif", {}, "holds no date.*climatology = true"),
        ("sst_2020-01_2020-12.tif", {}, "holds no date, or two"),
        ("2020-01.tif", {"crs": "EPSG:3857"}, "gdalwarp"),
        ("2020-01.tif", {"crs": None, "transform": None}, "not laid out by latitude and longitude"),
        ("2020-01.tif", {"transform": Affine(1, 0.2, 10, 0.2, -1, 2)}, "not laid out"),
        ("2020-01.tif", {"nodata": 1}, "is empty"),
    ],
)
def test_a_geotiff_that_cannot_be_placed_or_dated_is_refused(tmp_path, name, options, cause):
    with pytest.raises(Refusal, match=rf"\.tif: .*{cause}"):
        series([tiff(tmp_path / name, 1, **options)], units="degC")


@pytest.mark.parametrize("kept", [20, -4000])
def test_a_geotiff_cut_short_is_refused(tmp_path, kept):
    path = tiff(tmp_path / "a.tif", np.ones((50, 50)), transform=Affine(0.04, 0, 10, 0, -0.04, 2))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(Refusal, match=r"a\.tif: it is not a whole file"):
        normal(path)
