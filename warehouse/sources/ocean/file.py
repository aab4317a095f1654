"""One variable of one file: where and when it lies, and its values a window at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import reduce
from pathlib import Path

import numpy as np

from warehouse.config.ocean import OceanSource, quantity_of
from warehouse.errors import Refusal
from warehouse.sources.ocean.axes import RELEASE, find_axes, find_pixels, levels_around, levels_m
from warehouse.sources.ocean.steps import Timeline
from warehouse.sources.ocean.storage import Storage, open_grids
from warehouse.sources.ocean.times import months_of_normal, read_stamps, timeline_of_attributes, timeline_of_axis
from warehouse.sources.ocean.units import converted

SURFACE_QUANTITIES = ("sst", "ssh", "chl")


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Names the file in whatever goes wrong while it is read."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from None
    except (OSError, RuntimeError) as error:
        cause = str(getattr(error, "strerror", None) or error.__cause__ or error)
        is_damaged = any(sign in cause for sign in ("HDF error", "TIFF", "header"))
        what = "is not a whole file, or is damaged" if is_damaged else "cannot be read as NetCDF or GeoTIFF"
        raise Refusal(f"{path}: it {what} ({cause})") from None


def filled(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), others, values)


class OceanFile:
    def __init__(self, path: Path, source: OceanSource) -> None:
        self.path, self.source = path, source
        with blaming(path), open_grids(path, source) as dataset:
            if source.variable not in dataset or dataset.variables[source.variable].dtype.kind not in "iuf":
                fields = ", ".join(str(name) for name, each in dataset.variables.items() if each.ndim > 1)
                raise Refusal(f"it has no numeric variable {source.variable!r}; it has {fields or 'no grids'}")
            names = find_axes(dataset, source.variable)
            axes = {axis: dataset.variables[name] for axis, name in names.items()}
            self._dims = {axis: coordinate.dims[0] for axis, coordinate in axes.items() if coordinate.ndim}
            self.pixels, self._plane = find_pixels(axes["lat"], axes["lon"])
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

    def read(self, storage: Storage, name: str, depth: float | None, steps: list[int], window: tuple) -> np.ndarray:
        """[step, row, column], NaN where missing."""
        where, layers = {self._dims.get("time"): steps, **dict(zip(self._plane, window, strict=True))}, []
        with blaming(self.path):
            for level, weight in self._levels(name, depth).items():
                block = storage.read(self.path, where | {self._dims.get("depth"): level}).transpose(..., *self._plane)
                releases = [block[{RELEASE: each}] for each in range(block.sizes.get(RELEASE, 0))] or [block]
                values = reduce(filled, (converted(each, name, self.source.units) for each in releases))
                layers.append(values if weight == 1 else values * weight)
        return reduce(np.add, layers).reshape(len(steps), *block.shape[-2:])

    def _levels(self, name: str, depth: float | None) -> dict[int, float]:
        if depth is None and self.levels.size == 1:
            return {0: 1.0}
        if depth is None and quantity_of(name) not in SURFACE_QUANTITIES:
            raise Refusal(f"it holds {self.levels.min():g} to {self.levels.max():g} m; set depths_m in [ocean.{name}]")
        return levels_around(self.levels, depth or 0)
