"""Blocks of numbers as a NetCDF file stores them, read in a way that threads can share.

The NetCDF library serves one thread at a time and inflates slowly, so the usual layouts are read around it.
"""

import gc
import math
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import deflate
import h5py
import numpy as np
import xarray as xr
from cachetools import LRUCache
from scipy.io import netcdf_file

CLASSIC = (b"CDF\x01", b"CDF\x02")
HDF5 = b"\x89HDF"
CACHED_BYTES = 400_000_000
DEFLATED = ([h5py.h5z.FILTER_DEFLATE], [h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE])

Block = tuple[slice, ...]
Corner = tuple[int, ...]

# Neither HDF5 nor NetCDF is safe in threads, and h5py's own lock does not cover reading a chunk directly.
_libraries = threading.Lock()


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


@dataclass(frozen=True)
class Chunks:
    """The chunks that a block touches, by corner: still deflated, or as the byte planes that `planes` makes."""

    sizes: tuple[int, ...]
    dtype: np.dtype
    is_shuffled: bool
    contents: dict[Corner, bytes | np.ndarray]

    def planes(self, corner: Corner) -> np.ndarray:
        """The first bytes of all the chunk's numbers, then the second bytes and so on, as shuffling leaves them."""
        content, width = self.contents[corner], self.dtype.itemsize
        if isinstance(content, np.ndarray):
            return content
        try:
            inflated = np.frombuffer(deflate.zlib_decompress(content, width * math.prod(self.sizes)), np.uint8)
            if self.is_shuffled:
                return inflated.reshape(width, *self.sizes)
            return np.moveaxis(inflated.reshape(*self.sizes, width), -1, 0)
        except (deflate.DeflateError, ValueError):
            raise OSError("its compressed data is damaged") from None


class Storage:
    """Reads one variable from any number of files. It holds none open."""

    def __init__(self, variable: str) -> None:
        self.variable = variable
        self._inflated: LRUCache = LRUCache(CACHED_BYTES, lambda planes: planes.nbytes)

    def read(self, path: Path, block: Block) -> np.ndarray:
        signature = _signature(path)
        if signature in CLASSIC:
            with netcdf_file(path, mmap=True) as classic:
                return _native_copy(classic.variables[self.variable].data[block])
        with _libraries:
            found = self._from_hdf5(path, block) if signature == HDF5 else None
            if found is None:
                with open_netcdf(path) as dataset:
                    return dataset.variables[self.variable][block].values
        return self._assembled(path, found, block) if isinstance(found, Chunks) else found

    def _from_hdf5(self, path: Path, block: Block) -> np.ndarray | Chunks | None:
        with h5py.File(path) as file:
            stored = file.get(self.variable)
            if not _holds(stored, block):
                return None
            if (filters := _filters(stored)) not in DEFLATED:
                return None if filters else stored[block]
            sizes = stored.chunks
            starts = (
                range(part.start // size * size, part.stop, size) for part, size in zip(block, sizes, strict=True)
            )
            contents = {
                corner: self._inflated[path, corner] if (path, corner) in self._inflated else _content(stored, corner)
                for corner in product(*starts)
            }
            return Chunks(sizes, stored.dtype, stored.shuffle, contents)

    def _assembled(self, path: Path, chunks: Chunks, block: Block) -> np.ndarray:
        result = np.empty([part.stop - part.start for part in block], chunks.dtype)
        as_bytes = result.view(np.uint8).reshape(*result.shape, result.itemsize)
        is_deep = sum(size > 1 for size in chunks.sizes) > 2  # of several steps or levels, so it will be wanted again
        for corner in chunks.contents:
            planes = chunks.planes(corner)
            if is_deep and planes.nbytes <= CACHED_BYTES:
                with _libraries:
                    self._inflated[path, corner] = planes
            shared = [
                (max(part.start, first), min(part.stop, first + size))
                for part, first, size in zip(block, corner, chunks.sizes, strict=True)
            ]
            source, target = _counted_from(corner, shared), _counted_from([part.start for part in block], shared)
            for place, plane in enumerate(planes):
                as_bytes[target][..., place] = plane[source]
        return result


def _native_copy(values: np.ndarray) -> np.ndarray:
    return values.astype(values.dtype.newbyteorder("="))


def _holds(stored: object, block: Block) -> bool:
    """A variable may be shorter than an unlimited axis that it shares, which only the NetCDF library makes up for."""
    if not isinstance(stored, h5py.Dataset) or stored.ndim != len(block):
        return False
    return all(part.stop <= size for part, size in zip(block, stored.shape, strict=True))


def _filters(stored: h5py.Dataset) -> list[int]:
    properties = stored.id.get_create_plist()
    return [properties.get_filter(place)[0] for place in range(properties.get_nfilters())]


def _counted_from(origin: Sequence[int], spans: Sequence[tuple[int, int]]) -> tuple[slice, ...]:
    return tuple(slice(start - zero, stop - zero) for zero, (start, stop) in zip(origin, spans, strict=True))


def _content(stored: h5py.Dataset, corner: Corner) -> bytes | np.ndarray:
    with suppress(RuntimeError, OSError):
        skipped_filters, deflated = stored.id.read_direct_chunk(corner)
        if not skipped_filters:
            return deflated
    # Never written, left uncompressed or damaged: HDF5 knows which, and fills, reads or raises.
    values = stored[tuple(slice(first, first + size) for first, size in zip(corner, stored.chunks, strict=True))]
    return np.moveaxis(values.view(np.uint8).reshape(*values.shape, values.itemsize), -1, 0)
