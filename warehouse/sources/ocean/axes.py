"""Which of a variable's coordinates is which, and where its pixels and levels lie."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import xarray as xr
from cf_xarray.criteria import coordinate_criteria

from warehouse.errors import Refusal
from warehouse.sources.ocean.units import unpacked

MOST_POINTS_ON_AN_AXIS = 200_000
MOST_CURVILINEAR_PIXELS = 20_000_000
SURFACE_M = 10
# Wider than the stretch of any model's uneven rows: such a gap between centres lies outside the files.
HOLE_PIXELS = 3.5
# Each axis's name in cf-xarray, its letter and its usual names.
AXES = {
    "lat": ("latitude", "Y", r"(nav_|geo|t)?lat(itude)?s?(_\w+|\d*)"),
    "lon": ("longitude", "X", r"(nav_|geo|t)?lon(g|gitude)?s?(_\w+|\d*)"),
    "time": ("time", "T", r"(valid_)?time(_counter|\d*)|dates?|months?"),
    "depth": ("vertical", "Z", r"depth\w*|z?lev(el)?s?\d*|altitude|pres(sure)?|st_ocean"),
}
RELEASE = "expver"  # ERA5 holds each step in its final or its preliminary release, which lie along this axis


def find_axes(dataset: xr.Dataset, variable: str) -> dict[str, str]:
    """The coordinate that gives `lat`, `lon` and, where there are such, `time` and `depth`."""
    field = dataset.variables[variable]
    own = [*field.dims, *str(field.attrs.get("coordinates")).split()]
    candidates = {
        str(name): each
        for name, each in sorted(dataset.variables.items(), key=lambda item: (item[0] not in own, -item[1].ndim))
        if name != variable and (set(each.dims) <= set(field.dims) or each.size == 1)
    }
    ranked = sorted(
        (rank, place, axis, name)
        for place, (name, each) in enumerate(candidates.items())
        for axis in AXES
        if each.ndim in ((1, 2) if axis in ("lat", "lon") else (0, 1)) and (rank := _match_rank(axis, name, each))
    )
    axes: dict[str, str] = {}
    for *_, axis, name in ranked:
        if name not in axes.values():
            axes.setdefault(axis, name)
    plane = {dim for axis in ("lat", "lon") if axis in axes for dim in candidates[axes[axis]].dims}
    if not {"lat", "lon"} <= set(axes) or len(plane & set(field.dims)) != 2:
        raise Refusal(f"{variable} has no latitude and longitude axes among {', '.join(map(str, field.dims))}")
    known = {RELEASE, *(dim for name in axes.values() for dim in candidates[name].dims)}
    for dim, size in field.sizes.items():
        if not 0 < size <= MOST_POINTS_ON_AN_AXIS:
            raise Refusal(f"axis {dim} has {size:,} points; it must have from 1 to {MOST_POINTS_ON_AN_AXIS:,}")
        if dim not in known and size > 1:
            raise Refusal(f"{variable} has an axis {dim} of {size} points that is not a time, depth or position")
    return axes


def _match_rank(axis: str, name: str, candidate: xr.Variable) -> int:
    """1 for CF metadata, 2 for a usual name, 3 for a letter alone, and 0 for none."""
    (cf_name, letter, usual), stated = AXES[axis], candidate.attrs
    by_metadata = any(str(stated.get(key)) in values for key, values in coordinate_criteria[cf_name].items())
    if axis == "time":
        by_metadata = " since " in str(stated.get("units")) and "reference" not in str(stated.get("standard_name"))
    tests = [by_metadata, re.fullmatch(usual, name, re.IGNORECASE), letter in (name.upper(), stated.get("axis"))]
    return next((rank for rank, matches in enumerate(tests, 1) if matches), 0)


@dataclass(frozen=True, eq=False)
class Pixels:
    """The centres of a file's pixels: one for each row and column or, if it is curvilinear, for each pixel."""

    lats: np.ndarray
    lons: np.ndarray

    @cached_property
    def spacing(self) -> tuple[float, float]:
        """Degrees between rows and between columns. A single row or column is taken to have square pixels."""
        if self.lats.ndim == 2:
            gaps = (np.hypot(np.diff(self.lats, axis=axis), np.diff(self.lons, axis=axis)) for axis in (0, 1))
        else:
            gaps = (np.diff(np.unique(centres)) for centres in (self.lats, self.lons))
        rows, columns = (_usual(each[each > 0]) for each in gaps)
        return rows or columns, columns or rows


def _usual(gaps: np.ndarray) -> float:
    """The mean of the ordinary gaps, which is free of the rounding in any one of them."""
    median = np.quantile(gaps, 0.5, method="lower") if gaps.size else 0
    return float(median and gaps[np.abs(gaps - median) < 0.1 * median].mean())


def find_pixels(lat: xr.Variable, lon: xr.Variable) -> tuple[Pixels, tuple]:
    """With the dimensions of their rows and columns. Files on the same pixels share one instance."""
    if max(lat.size, lon.size) > MOST_CURVILINEAR_PIXELS:
        raise Refusal(f"its curvilinear grid has {lat.size:,} pixels, and the limit is {MOST_CURVILINEAR_PIXELS:,}")
    lat, lon = _degrees(lat, "latitudes", -90.01, 90.01), _degrees(lon, "longitudes", -360, 720)
    if lat.ndim + lon.ndim > 2:
        lat, lon = (each.set_dims(dict(lat.sizes) | dict(lon.sizes)) for each in (lat, lon))
    pixels = _shared(lat.values.tobytes(), lon.values.tobytes(), lat.shape if lat.ndim == 2 else (-1,))
    if len(dims := tuple(dict.fromkeys(lat.dims + lon.dims))) < 2 or not pixels.spacing[0]:
        raise Refusal("it holds a single point or line, not a grid")
    return pixels, dims


@lru_cache(maxsize=64)
def _shared(lats: bytes, lons: bytes, shape: tuple[int, ...]) -> Pixels:
    return Pixels(np.frombuffer(lats).reshape(shape), np.frombuffer(lons).reshape(shape))


def _degrees(coordinate: xr.Variable, what: str, low: float, high: float) -> xr.Variable:
    """Rounded so that single precision cannot move a centre off a cell's edge, and with no constant dimension."""
    degrees = np.round(unpacked(coordinate.values, coordinate.attrs).astype(float), 4)
    units, known = str(coordinate.attrs.get("units", "degrees")), degrees[~np.isnan(degrees) | (degrees.ndim == 1)]
    is_projected = units.lower().startswith(("m", "km", "rad")) or "grid_" in coordinate.attrs.get("standard_name", "")
    if is_projected or not low <= known.min() <= known.max() <= high:
        raise Refusal(f"its {what} run from {known.min():g} to {known.max():g} {units}: not places on the globe")
    whole = xr.Variable(coordinate.dims, degrees)
    constant = [dim for axis, dim in enumerate(whole.dims) if whole.ndim == 2 and not np.ptp(degrees, axis).any()]
    return whole.isel(dict.fromkeys(constant[:1], 0))


def levels_m(coordinate: xr.Variable) -> np.ndarray:
    """Depths below the surface. Decibars pass for metres, and so do other labels, which providers get wrong."""
    in_centimetres = str(coordinate.attrs.get("units")).lower().startswith(("cm", "centim"))
    return np.abs(np.atleast_1d(coordinate.values).astype(float)) / (100 if in_centimetres else 1)


def levels_around(levels: np.ndarray, depth: float) -> dict[int, float]:
    """The weight of each level that gives a depth: the level itself, or the two around it."""
    depth = max(depth, levels.min()) if levels.min() <= SURFACE_M else depth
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
