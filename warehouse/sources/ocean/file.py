"""One variable of one NetCDF file, read a window at a time."""

import gc
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import numpy as np
import xarray as xr

from warehouse.config.ocean import OceanSource, quantity_of
from warehouse.errors import Refusal
from warehouse.sources.ocean.axes import Pixels, find_axes, levels_around, levels_m, positions
from warehouse.sources.ocean.steps import Timeline
from warehouse.sources.ocean.times import months_of_normal, read_stamps, timeline_of_attributes, timeline_of_axis
from warehouse.sources.ocean.units import Decoder, decoder

SURFACE_QUANTITIES = ("sst", "ssh", "chl")


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Names the file in whatever goes wrong while it is read."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from None
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise Refusal(f"{path}: it is not a whole, readable NetCDF file ({cause}); fetch it again") from None


def open_netcdf(path: Path) -> xr.Dataset:
    """With nothing decoded: xarray would widen packed values, and leave undeclared fills in."""
    with path.open("rb") as file:
        is_classic = file.read(4) in (b"CDF\x01", b"CDF\x02")
    if is_classic:
        _check_length(path)
    return xr.open_dataset(path, engine="netcdf4", decode_cf=False, cache=False, create_default_indexes=False)


def _check_length(path: Path) -> None:
    """The NetCDF library reads zeros past the end of a classic file that was cut short; SciPy's notices."""
    from scipy.io import netcdf_file

    with warnings.catch_warnings(action="ignore"):
        with suppress(ValueError, IndexError, TypeError, KeyError):
            return netcdf_file(path, mmap=True).close()
        gc.collect()  # the half-opened file warns when it is collected
    raise OSError("it is cut short")


@lru_cache(maxsize=64)
def _shared_pixels(lats: bytes, lons: bytes) -> Pixels:
    return Pixels(np.frombuffer(lats), np.frombuffer(lons))


class OceanFile:
    """Stays usable after `close`: xarray opens the file again when it is next read."""

    def __init__(self, path: Path, source: OceanSource) -> None:
        self.path, self.source = path, source
        with blaming(path), open_netcdf(path) as dataset:
            if source.variable not in dataset.variables or dataset.variables[source.variable].dtype.kind not in "iuf":
                fields = ", ".join(str(name) for name, each in dataset.variables.items() if each.ndim > 1)
                raise Refusal(f"it has no numeric variable {source.variable!r}; it has {fields or 'no grids'}")
            self.field = dataset.variables[source.variable]
            names = find_axes(dataset, source.variable)
            axes = {axis: dataset.variables[name] for axis, name in names.items()}
            self.dims = {axis: each.dims[0] for axis, each in axes.items() if set(each.dims) & set(self.field.dims)}
            lats, lons = (
                positions(axes["lat"], names["lat"], -90.01, 90.01),
                positions(axes["lon"], names["lon"], -360, 720),
            )
            self.pixels = _shared_pixels(lats.tobytes(), lons.tobytes())
            if not self.pixels.spacing[0]:
                raise Refusal("it holds a single point, not a grid")
            self.levels = levels_m(axes["depth"]) if "depth" in axes else np.zeros(1)
            self.months = months_of_normal(axes.get("time")) if source.climatology else []
            self._stamps, self.timeline = [], Timeline([], [])
            if "time" in axes and not source.climatology:
                self._stamps = read_stamps(axes["time"].values, axes["time"].attrs)
                self.timeline = timeline_of_axis(dataset, names["time"], self._stamps, source.step)
            elif not source.climatology:
                self.timeline = timeline_of_attributes(dataset.attrs, source.step)
        self.close = dataset.close
        self._decoders: dict[str, Decoder] = {}

    @property
    def stamps(self) -> list[datetime]:
        """The time axis as a service lists it."""
        return [datetime.fromisoformat(stamp.isoformat(timespec="seconds")) for stamp in self._stamps]

    def read(
        self, name: str, depth: float | None, steps: Sequence[int], rows: slice, columns: slice
    ) -> tuple[np.ndarray, np.ndarray]:
        """Values, zero where missing, and which are valid, as [step, row, column]."""
        with blaming(self.path):
            if name not in self._decoders:
                self._decoders[name] = decoder(name, self.source.units, self.field.attrs, self.field.dtype)
            levels = self._levels(name, depth)
            layers = [self._decoders[name](self._stored(steps, level, rows, columns)) for level in levels]
        if len(layers) == 1:
            return layers[0]
        (above, valid_above), (below, valid_below) = layers
        share_above, share_below = levels.values()
        valid = valid_above & valid_below
        return (above * share_above + below * share_below) * valid, valid

    def _levels(self, name: str, depth: float | None) -> dict[int, float]:
        if depth is not None:
            return levels_around(self.levels, depth)
        if self.levels.size == 1:
            return {0: 1.0}
        if quantity_of(name) in SURFACE_QUANTITIES:
            return levels_around(self.levels, 0)
        raise Refusal(f"it holds {self.levels.min():g} to {self.levels.max():g} m; set depths_m in [ocean.{name}]")

    def _stored(self, steps: Sequence[int], level: int, rows: slice, columns: slice) -> np.ndarray:
        in_a_row = list(steps) == list(range(steps[0], steps[0] + len(steps)))
        times = slice(steps[0], steps[-1] + 1) if in_a_row else list(steps)
        wanted = {"time": times, "depth": level, "lat": rows, "lon": columns}
        window = self.field.isel(
            dict.fromkeys(self.field.dims, 0) | {dim: wanted[axis] for axis, dim in self.dims.items()}
        )
        order = [window.dims.index(self.dims[axis]) for axis in ("time", "lat", "lon") if axis in self.dims]
        stored = window.values.transpose(order)
        return stored if stored.ndim == 3 else stored[np.newaxis]
