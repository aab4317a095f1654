import gc
import gzip
import zipfile

import netCDF4
import numpy as np
import pytest

from tests.warehouse.sources.ocean.netcdf import field, reduced, saved, series
from warehouse.errors import Refusal
from warehouse.grid import Grid

SHAPE = (5, 11, 13)
DEFLATED = {"compression": "zlib", "chunksizes": (2, 4, 5)}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["i1", "i2", "f4", "f8"])
@pytest.mark.parametrize(
    ("layout", "options"),
    [
        ("NETCDF3_CLASSIC", {}),
        ("NETCDF3_64BIT_DATA", {}),
        ("NETCDF4", DEFLATED),
        ("NETCDF4", DEFLATED | {"endian": "big", "fletcher32": True}),
    ],
)
def test_every_layout_reads_as_the_netcdf_library_reads_it(tmp_path, dtype, layout, options):
    """Some chunks are never written, and the last step exists only on the time axis."""
    with netCDF4.Dataset(tmp_path / "file.nc", "w", format=layout) as file:
        for name, centres in zip("tyx", map(np.arange, SHAPE), strict=True):
            file.createDimension(name, None if name == "t" else len(centres))
            file.createVariable(name, "f8", name)[:] = centres + 0.5
        file["t"].units = "months since 2020-01-01"
        stored_as = f">{dtype}" if "endian" in options else dtype
        variable = file.createVariable("v", stored_as, tuple("tyx"), fill_value=-99, **options)
        variable[:4, 4:] = np.random.default_rng(0).uniform(-90, 120, (4, 7, 13))
        expected = variable[:].astype(float).filled(np.nan)
    found = reduced([tmp_path / "file.nc"], Grid(0, 0, *SHAPE[1:], 1), name="other")
    np.testing.assert_allclose(list(found.values()), expected, rtol=1e-6)


@pytest.mark.parametrize(
    "options",
    [{"format": "NETCDF4"}, {"format": "NETCDF3_CLASSIC"}, {"format": "NETCDF3_64BIT", "unlimited_dims": ["time"]}],
)
@pytest.mark.parametrize("kept", [20, 100, -4])
def test_a_file_cut_short_is_refused(tmp_path, options, kept):
    (path,) = saved(tmp_path, field(), **options)
    assert len(series([path])) == 2
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(Refusal, match=r"000\.nc: it is not a whole file"):
        series([path])
    gc.collect()


def test_damage_inside_compressed_data_is_refused(tmp_path):
    noise = field(
        np.random.default_rng(0).random((2, 100, 100)), lats=np.arange(100) / 50, lons=10 + np.arange(100) / 50
    )
    (path,) = saved(tmp_path, noise, encoding={"v": {"zlib": True}})
    content = path.read_bytes()
    path.write_bytes(content[:60_000] + bytes(100) + content[60_100:])
    with pytest.raises(Refusal, match="not a whole file, or is damaged"):
        series([path])


def test_a_whole_file_of_another_kind_is_named_for_what_it_is(tmp_path):
    (path,) = saved(tmp_path, field())
    with zipfile.ZipFile(tmp_path / "zipped", "w") as archive:
        archive.write(path, "data.nc")
    for content, cause in [
        ((tmp_path / "zipped").read_bytes(), "is a zip archive; unpack it"),
        (gzip.compress(path.read_bytes()), "is compressed; unpack it"),
        (b"GRIB\0\0\0\2" + bytes(100), "is GRIB"),
        (b"time,lat,lon,sst\n2020-01-01,0.5,10.5,20\n", "is text"),
        (b"", "is an empty file"),
        (bytes(range(256)), "cannot be read as NetCDF or GeoTIFF"),
    ]:
        path.write_bytes(content)
        with pytest.raises(Refusal, match=rf"000\.nc: it {cause}") as refusal:
            series([path])
        assert "damaged" not in str(refusal.value)
