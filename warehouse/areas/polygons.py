"""Reads an area's file into named polygons."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from shapely.errors import ShapelyError
from shapely.geometry import shape

from warehouse.areas.features import read_features
from warehouse.areas.rings import Rings, may_reach, rings_of
from warehouse.config.area import Area
from warehouse.errors import Refusal, likely_mend
from warehouse.grid import Grid


def read_polygons(name: str, area: Area, grids: Sequence[Grid]) -> dict[str, list[Rings]]:
    """By the name of their feature, without those far from the grids. Features of one name are one place."""
    polygons: dict[str, list[Rings]] = defaultdict(list)
    names = []
    for number, feature in enumerate(read_features(area), 1):
        try:
            names.append(_name_of(feature, area.name_property) or name)
            if area.only is None or names[-1] in area.only:
                polygons[names[-1]] += [rings_of(part) for part in _parts_of(feature) if may_reach(part, grids)]
        except (ValueError, ShapelyError) as error:
            raise Refusal(f"{area.path}: feature {number}: {error}") from None
        except AttributeError, LookupError, TypeError, OverflowError, RecursionError:
            raise Refusal(f"{area.path}: feature {number} is not a feature with polygons") from None
    for wanted in set(area.only or ()) - set(names):
        mend = likely_mend(wanted, set(names))
        raise Refusal(f"{area.path}: area.{name}.only: no feature is named {wanted!r}; {mend}")
    return polygons


def _name_of(feature: Any, key: str | None) -> str:
    properties = {found.lower(): value for found, value in (feature.get("properties") or {}).items()}
    value = properties.get((key or "name").lower())
    if key and value is None:
        raise ValueError(f"it has no value for name_property = {key!r}; {likely_mend(key, properties)}")
    return "" if value is None else str(value).strip()


def _parts_of(feature: Any) -> np.ndarray:
    geometry = feature["geometry"]
    with np.errstate(invalid="ignore"):  # NaN is refused with the other positions that are not degrees
        parts = shapely.get_parts(shapely.get_parts(geometry if shapely.is_geometry(geometry) else shape(geometry)))
    if others := {part.geom_type for part in parts} - {"Polygon"}:
        raise ValueError(f"a {others.pop()} encloses nothing; draw it as a polygon, or remove it")
    if not len(parts) or shapely.is_empty(parts).any():
        raise ValueError("it is empty; remove it")
    return parts
