from concurrent.futures import ThreadPoolExecutor

import netCDF4
import numpy as np
import pytest

from tests.warehouse.sources.ocean.netcdf import field, saved
from warehouse.sources.ocean.storage import Storage

SHAPE = (5, 11, 13)
DEFLATED = {"compression": "zlib", "chunksizes": (2, 4, 5)}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["i1", "i2", "f4", "f8"])
@pytest.mark.parametrize(
    ("layout", "options"),
    [
        ("NETCDF3_CLASSIC", {}),
        ("NETCDF3_64BIT_DATA", {}),
        ("NETCDF4", {}),
        ("NETCDF4", DEFLATED),
        ("NETCDF4", DEFLATED | {"chunksizes": (1, 4, 5)}),
        ("NETCDF4", DEFLATED | {"shuffle": False}),
        ("NETCDF4", DEFLATED | {"endian": "big"}),
        ("NETCDF4", DEFLATED | {"fletcher32": True}),
    ],
)
def test_every_layout_reads_as_the_netcdf_library_reads_it(tmp_path, dtype, layout, options):
    """Some chunks are never written, and the last step exists only on the time axis."""
    with netCDF4.Dataset(tmp_path / "file.nc", "w", format=layout) as file:
        for name, size in zip("tyx", (None, *SHAPE[1:]), strict=True):
            file.createDimension(name, size)
        file.createVariable("t", "f8", "t")[:] = range(SHAPE[0])
        stored_as = f">{dtype}" if "endian" in options else dtype
        variable = file.createVariable("v", stored_as, tuple("tyx"), fill_value=-99, **options)
        variable[:4, 4:] = np.random.default_rng(0).uniform(-90, 120, (4, 7, 13))
        expected = variable[:].filled(-99)
    storage = Storage("v")
    for block in (np.s_[0:4, 0:11, 0:13], np.s_[1:2, 3:9, 4:11], np.s_[3:4, 10:11, 12:13], np.s_[3:5, 0:11, 2:3]):
        np.testing.assert_array_equal(storage.read(tmp_path / "file.nc", block), expected[block])


def test_threads_can_read_compressed_files_at_once(tmp_path):
    noise = np.random.default_rng(0).random((2, 200, 400))
    dataset = field(noise, lats=np.arange(200) / 4, lons=np.arange(400) / 4)
    paths = saved(tmp_path, *[dataset] * 4, encoding={"v": {"zlib": True, "chunksizes": (1, 200, 400)}})
    storage = Storage("v")
    with ThreadPoolExecutor(8) as pool:
        blocks = pool.map(lambda path: storage.read(path, np.s_[0:2, 0:9, 0:9]), paths * 150)
        assert all(np.array_equal(block, noise[:, :9, :9]) for block in blocks)
