"""Which of a variable's dimensions is which, and where its pixels and levels lie."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr
from cf_xarray.criteria import coordinate_criteria

from warehouse.errors import Refusal

MOST_POINTS_ON_AN_AXIS = 200_000
SURFACE_M = 10

CF_NAMES = {"lat": "latitude", "lon": "longitude", "time": "time", "depth": "vertical"}
LETTERS = {"lat": "Y", "lon": "X", "time": "T", "depth": "Z"}
USUAL_NAMES = {
    "lat": r"(nav_)?lat(itude)?s?(_\w+|\d*)",
    "lon": r"(nav_)?lon(g|gitude)?s?(_\w+|\d*)",
    "time": r"(valid_)?time(_counter|\d*)|dates?|months?",
    "depth": r"depth\w*|z?lev(el)?s?\d*|altitude|pres(sure)?|st_ocean",
}


def find_axes(dataset: xr.Dataset, variable: str) -> dict[str, str]:
    """The coordinate that gives `lat`, `lon` and, where there are such, `time` and `depth`."""
    field = dataset.variables[variable]
    unclaimed = {
        str(name): candidate
        for name, candidate in sorted(dataset.variables.items(), key=lambda item: item[0] not in field.dims)
        if candidate.ndim <= 1 and (set(candidate.dims) <= set(field.dims) or candidate.size == 1)
    }
    axes: dict[str, str] = {}
    # Where latitude varies along both directions, axes called X and Y only count rows and columns.
    is_curvilinear = any(
        _by_metadata("lat", str(name), each) or _by_name("lat", str(name), each)
        for name, each in dataset.variables.items()
        if each.ndim == 2 and set(each.dims) <= set(field.dims)
    )
    for matches in (_by_metadata, _by_name, *([] if is_curvilinear else [_by_letter])):
        for axis in CF_NAMES:
            found = next((name for name, each in unclaimed.items() if matches(axis, name, each)), None)
            if found and axis not in axes:
                axes[axis] = found
                del unclaimed[found]
    planar = {dataset.variables[axes[axis]].dims for axis in ("lat", "lon") if axis in axes}
    if len(planar - {()}) < 2 or not all(set(dims) <= set(field.dims) for dims in planar):
        raise Refusal(
            f"{variable} has no latitude and longitude axes among {', '.join(map(str, field.dims))}; "
            "swaths, stations and curvilinear grids must first be put on a latitude-longitude grid"
        )
    known = {dim for name in axes.values() for dim in dataset.variables[name].dims}
    for dim, size in field.sizes.items():
        if not 0 < size <= MOST_POINTS_ON_AN_AXIS:
            raise Refusal(f"axis {dim} has {size:,} points; it must have from 1 to {MOST_POINTS_ON_AN_AXIS:,}")
        if dim not in known and size > 1:
            raise Refusal(f"{variable} has an axis {dim} of {size} points that is not a time, depth or position")
    return axes


def _by_metadata(axis: str, _name: str, candidate: xr.Variable) -> bool:
    if axis == "time":
        is_issue_time = "reference" in str(candidate.attrs.get("standard_name"))
        return " since " in str(candidate.attrs.get("units")) and not is_issue_time
    return any(str(candidate.attrs.get(key)) in values for key, values in coordinate_criteria[CF_NAMES[axis]].items())


def _by_name(axis: str, name: str, _candidate: xr.Variable) -> bool:
    return re.fullmatch(USUAL_NAMES[axis], name, re.IGNORECASE) is not None


def _by_letter(axis: str, name: str, candidate: xr.Variable) -> bool:
    return LETTERS[axis] in (name.upper(), candidate.attrs.get("axis"))


@dataclass(frozen=True, eq=False)
class Pixels:
    """The centres of a file's pixels, in the file's order. Files with the same axes share one instance."""

    lats: np.ndarray
    lons: np.ndarray

    @cached_property
    def spacing(self) -> tuple[float, float]:
        """Degrees of latitude and of longitude. A single row or column is taken to have square pixels."""
        lat, lon = (_usual_gap(axis) for axis in (self.lats, self.lons))
        return lat or lon, lon or lat


def _usual_gap(centres: np.ndarray) -> float:
    gaps = np.diff(np.unique(centres))
    if not gaps.size:
        return 0.0
    # The mean of the ordinary gaps is free of the rounding in any one of them.
    median = np.quantile(gaps, 0.5, method="lower")
    return float(gaps[np.abs(gaps - median) < 0.1 * median].mean())


def positions(coordinate: xr.Variable, name: str, low: float, high: float) -> np.ndarray:
    """Degrees, rounded so that single precision cannot move a centre off a cell's edge."""
    scale, offset = coordinate.attrs.get("scale_factor", 1), coordinate.attrs.get("add_offset", 0)
    degrees = np.round(coordinate.values.astype(float) * scale + offset, 4)
    units = str(coordinate.attrs.get("units", "degrees"))
    projected = units.lower().startswith(("m", "km", "rad")) or "grid_" in coordinate.attrs.get("standard_name", "")
    if projected or not np.all((degrees >= low) & (degrees <= high)):
        raise Refusal(f"axis {name} runs from {degrees.min():g} to {degrees.max():g} {units}: not places on the globe")
    return degrees


def levels_m(coordinate: xr.Variable) -> np.ndarray:
    """Depths below the surface. Decibars pass for metres, and so do other labels, which providers get wrong."""
    in_centimetres = str(coordinate.attrs.get("units")).lower().startswith(("cm", "centim"))
    return np.abs(np.atleast_1d(coordinate.values).astype(float)) / (100 if in_centimetres else 1)


def levels_around(levels: np.ndarray, depth: float) -> dict[int, float]:
    """The weight of each level that gives a depth: the level itself, or the two around it."""
    if depth < levels.min() <= SURFACE_M:
        depth = levels.min()
    nearest = int(np.abs(levels - depth).argmin())
    if abs(levels[nearest] - depth) < 0.01:
        return {nearest: 1.0}
    if not levels.min() < depth < levels.max():
        held = f"only {levels[0]:g} m" if levels.size == 1 else f"{levels.min():g} to {levels.max():g} m"
        raise Refusal(f"depths_m asks for {depth:g} m, but the data holds {held}")
    above = int(np.where(levels < depth, levels, -1).argmax())
    below = int(np.where(levels > depth, levels, np.inf).argmin())
    share = float((depth - levels[above]) / (levels[below] - levels[above]))
    return {above: 1 - share, below: share}
