"""One variable of one NetCDF file: where and when it lies, and its values a window at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import numpy as np

from warehouse.config.ocean import OceanSource, quantity_of
from warehouse.errors import Refusal
from warehouse.sources.ocean.axes import Pixels, find_axes, levels_around, levels_m, positions
from warehouse.sources.ocean.steps import Timeline
from warehouse.sources.ocean.storage import Storage, open_netcdf
from warehouse.sources.ocean.times import months_of_normal, read_stamps, timeline_of_attributes, timeline_of_axis
from warehouse.sources.ocean.units import decoder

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


@lru_cache(maxsize=64)
def _shared_pixels(lats: bytes, lons: bytes) -> Pixels:
    return Pixels(np.frombuffer(lats), np.frombuffer(lons))


class OceanFile:
    def __init__(self, path: Path, source: OceanSource) -> None:
        self.path, self.source = path, source
        with blaming(path), open_netcdf(path) as dataset:
            field = dataset.variables.get(source.variable)
            if field is None or field.dtype.kind not in "iuf":
                fields = ", ".join(str(name) for name, each in dataset.variables.items() if each.ndim > 1)
                raise Refusal(f"it has no numeric variable {source.variable!r}; it has {fields or 'no grids'}")
            self._attributes, self._dtype = field.attrs, field.dtype
            names = find_axes(dataset, source.variable)
            axes = {axis: dataset.variables[name] for axis, name in names.items()}
            by_dim = {dim: axis for axis, coordinate in axes.items() for dim in coordinate.dims}
            self._order = [by_dim.get(dim, "") for dim in field.dims]

            lats = positions(axes["lat"], names["lat"], -90.01, 90.01)
            self.pixels = _shared_pixels(lats.tobytes(), positions(axes["lon"], names["lon"], -360, 720).tobytes())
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

    @property
    def stamps(self) -> list[datetime]:
        """The time axis as a service lists it."""
        return [datetime.fromisoformat(stamp.isoformat(timespec="seconds")) for stamp in self._stamps]

    def read(
        self, storage: Storage, name: str, depth: float | None, steps: Sequence[int], rows: slice, columns: slice
    ) -> tuple[np.ndarray, np.ndarray]:
        """Values, zero where missing, and which are valid, as [step, row, column]."""
        with blaming(self.path):
            decode, levels = decoder(name, self.source.units, self._attributes, self._dtype), self._levels(name, depth)
            layers = [decode(self._stored(storage, steps, level, rows, columns)) for level in levels]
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

    def _stored(self, storage: Storage, steps: Sequence[int], level: int, rows: slice, columns: slice) -> np.ndarray:
        kept = [self._order.index(axis) for axis in ("time", "lat", "lon") if axis in self._order]
        blocks = []
        for run in np.split(steps, np.flatnonzero(np.diff(steps) != 1) + 1):
            wanted = {"time": slice(run[0], run[-1] + 1), "depth": slice(level, level + 1), "lat": rows, "lon": columns}
            block = storage.read(self.path, tuple(wanted.get(axis, slice(0, 1)) for axis in self._order))
            block = np.moveaxis(block, kept, range(-len(kept), 0))
            blocks.append(block.reshape(len(run), *block.shape[-2:]))
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
