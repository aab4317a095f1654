"""Blocks of numbers as a NetCDF file stores them, read in a way that threads can share.

The NetCDF library serves one thread at a time and inflates slowly, so the usual layouts are read around it.
"""

import gc
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

import deflate
import h5py
import numpy as np
import xarray as xr
from cachetools import LRUCache, cached
from scipy.io import netcdf_file

CLASSIC = (b"CDF\x01", b"CDF\x02")
CACHED_BYTES = 400_000_000
DEFLATED = ([h5py.h5z.FILTER_DEFLATE], [h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE])

_library = threading.Lock()


def open_netcdf(path: Path) -> xr.Dataset:
    """With nothing decoded: xarray would widen packed values, and leave undeclared fills in."""
    if _signature(path) in CLASSIC:
        _check_length(path)
    return xr.open_dataset(path, engine="netcdf4", decode_cf=False, cache=False, create_default_indexes=False)


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _check_length(path: Path) -> None:
    """The NetCDF library reads zeros past the end of a classic file that was cut short; SciPy's reader notices."""
    with warnings.catch_warnings(action="ignore"):
        with suppress(ValueError, IndexError, TypeError, KeyError):
            return netcdf_file(path, mmap=True).close()
        gc.collect()  # the half-opened file warns when it is collected
    raise OSError("it is cut short")


class Storage:
    """Reads one variable from any number of files. It holds none open."""

    def __init__(self, variable: str) -> None:
        self.variable = variable
        self._remembered = cached(
            LRUCache(CACHED_BYTES, lambda chunk: chunk.nbytes),
            key=lambda path, _stored, corner: (path, corner),
            condition=threading.Condition(),
        )(lambda _path, stored, corner: _chunk(stored, corner))

    def read(self, path: Path, block: tuple[slice, ...]) -> np.ndarray:
        signature = _signature(path)
        if signature in CLASSIC:
            with netcdf_file(path, mmap=True) as classic:
                return _native_copy(classic.variables[self.variable].data[block])
        if signature == b"\x89HDF":
            with h5py.File(path) as file:
                stored = file.get(self.variable)
                if _holds(stored, block) and not _filters(stored):
                    return stored[block]
                if _holds(stored, block) and _filters(stored) in DEFLATED:
                    return self._inflated(path, stored, block)
        with _library, open_netcdf(path) as dataset:
            return dataset.variables[self.variable][block].values

    def _inflated(self, path: Path, stored: h5py.Dataset, block: tuple[slice, ...]) -> np.ndarray:
        sizes, result = stored.chunks, np.empty([part.stop - part.start for part in block], stored.dtype)
        as_bytes = result.view(np.uint8).reshape(*result.shape, result.itemsize)
        # A chunk of several steps or levels will be asked for again.
        is_deep = sum(size > 1 for size in sizes) > 2
        starts = (range(part.start // size * size, part.stop, size) for part, size in zip(block, sizes, strict=True))
        for corner in product(*starts):
            planes = self._remembered(path, stored, corner) if is_deep else _chunk(stored, corner)
            shared = [
                (max(part.start, first), min(part.stop, first + size))
                for part, first, size in zip(block, corner, sizes, strict=True)
            ]
            source, target = _counted_from(corner, shared), _counted_from([part.start for part in block], shared)
            for place, plane in enumerate(planes):
                as_bytes[target][..., place] = plane[source]
        return result


def _native_copy(values: np.ndarray) -> np.ndarray:
    return values.astype(values.dtype.newbyteorder("="))


def _holds(stored: object, block: Sequence[slice]) -> bool:
    """A variable may be shorter than an unlimited axis that it shares, which only the NetCDF library makes up for."""
    if not isinstance(stored, h5py.Dataset) or stored.ndim != len(block):
        return False
    return all(part.stop <= size for part, size in zip(block, stored.shape, strict=True))


def _filters(stored: h5py.Dataset) -> list[int]:
    properties = stored.id.get_create_plist()
    return [properties.get_filter(place)[0] for place in range(properties.get_nfilters())]


def _counted_from(origin: Sequence[int], spans: Sequence[tuple[int, int]]) -> tuple[slice, ...]:
    return tuple(slice(start - zero, stop - zero) for zero, (start, stop) in zip(origin, spans, strict=True))


def _chunk(stored: h5py.Dataset, corner: tuple[int, ...]) -> np.ndarray:
    """The first bytes of all the chunk's numbers, then the second bytes and so on, which is how they are shuffled."""
    sizes, width = stored.chunks, stored.dtype.itemsize
    with suppress(RuntimeError, OSError, deflate.DeflateError):
        skipped_filters, packed = stored.id.read_direct_chunk(corner)
        if not skipped_filters:
            content = np.frombuffer(deflate.zlib_decompress(packed, width * int(np.prod(sizes))), np.uint8)
            return (
                content.reshape(width, *sizes) if stored.shuffle else np.moveaxis(content.reshape(*sizes, width), -1, 0)
            )
    # Never written, left uncompressed or damaged: HDF5 knows which, and fills, reads or raises.
    values = stored[tuple(slice(first, first + size) for first, size in zip(corner, sizes, strict=True))]
    return np.moveaxis(values.view(np.uint8).reshape(*values.shape, width), -1, 0)
