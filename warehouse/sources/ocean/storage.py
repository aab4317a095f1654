"""Opens NetCDF and GeoTIFF files lazily and undecoded, and says what any other file is."""

import re
import threading
import warnings
from functools import lru_cache, partial
from pathlib import Path

import netCDF4
import xarray as xr

from warehouse.config.ocean import OceanSource
from warehouse.errors import Refusal

CHUNK_CACHE_BYTES = 256_000_000  # a chunk of many steps is inflated once, though they are read a few at a time
CLASSIC = (b"CDF\x01", b"CDF\x02")
TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
OTHER_KINDS = {
    rb"\Z": "it is an empty file",
    rb"PK\x03\x04": "it is a zip archive; unpack it, and give the NetCDF or GeoTIFF files in it as path",
    rb"\x1f\x8b|BZh|\xfd7zXZ|7z\xbc": "it is compressed; unpack it, and give the NetCDF or GeoTIFF file as path",
    rb"GRIB|\x0e\x03\x13\x01": "it is GRIB or HDF4; ask its provider for NetCDF, or convert it",
    rb"[\t\n\r -~]{8,}\Z": "it is text, not NetCDF or GeoTIFF",
}

# SciPy's reader complains when what is left of a file that it could not open is collected.
warnings.filterwarnings("ignore", "Cannot close a netcdf_file opened with mmap")


class Storage:
    """Reads blocks of a source's variable for one thread at a time, as the NetCDF library requires."""

    def __init__(self, source: OceanSource) -> None:
        self._variable, self._lock = source.variable, threading.Lock()
        self._opened = lru_cache(maxsize=1)(partial(open_grids, source=source))  # xarray closes what is let go

    def read(self, path: Path, where: dict) -> xr.Variable:
        with self._lock:
            block = self._opened(path).variables[self._variable].isel(where, missing_dims="ignore").compute()
            if _start(path).startswith(CLASSIC):  # or all that was read of it would stay in memory
                self._opened.cache_clear()
            return block


def open_grids(path: Path, source: OceanSource) -> xr.Dataset:
    start = _start(path)
    if cause := next((cause for pattern, cause in OTHER_KINDS.items() if re.match(pattern, start)), None):
        raise Refusal(cause)
    if start.startswith(TIFF):
        from warehouse.sources.ocean.geotiff import open_geotiff

        return open_geotiff(path, source)
    return open_netcdf(path)


def open_netcdf(path: Path) -> xr.Dataset:
    netCDF4.set_chunk_cache(CHUNK_CACHE_BYTES, 10_007)
    # The NetCDF library reads zeros past the end of a classic file that was cut short; SciPy notices.
    engine = "scipy" if _start(path).startswith(CLASSIC) else "netcdf4"
    try:
        return xr.open_dataset(path, engine=engine, decode_cf=False, cache=False, create_default_indexes=False)
    except (ValueError, LookupError, TypeError) as error:
        raise OSError("its contents do not match its header" if engine == "scipy" else str(error)) from None


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)
