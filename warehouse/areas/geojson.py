"""Reads an area's file into named polygons."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.errors import ShapelyError
from shapely.geometry import shape

from warehouse.areas.rings import Rings, rings_of
from warehouse.config.area import Area
from warehouse.errors import Refusal, likely_mend

MOST_MEGABYTES = 100
MOST_FEATURES = 10_000


def read_polygons(name: str, area: Area) -> dict[str, list[Rings]]:
    """By the name of their feature. Features of one name are one place."""
    path = Path(area.path)
    features = _features(path)
    polygons: dict[str, list[Rings]] = defaultdict(list)
    names = []
    for number, feature in enumerate(features, 1):
        try:
            names.append(_name_of(feature, area.name_property) or name)
            if area.only is None or names[-1] in area.only:
                polygons[names[-1]] += _polygons_of(feature)
        except (ValueError, ShapelyError) as error:
            raise Refusal(f"{path}: feature {number}: {error}") from None
        except (AttributeError, LookupError, TypeError, OverflowError, RecursionError):
            raise Refusal(f"{path}: feature {number} is not a GeoJSON feature with polygons") from None
    for wanted in set(area.only or ()) - set(names):
        raise Refusal(f"{path}: area.{name}.only: no feature is named {wanted!r}; {likely_mend(wanted, set(names))}")
    return polygons


def _features(path: Path) -> list[Any]:
    if path.stat().st_size > MOST_MEGABYTES * 1e6:
        raise Refusal(f"{path}: the limit is {MOST_MEGABYTES} MB; cut the file to your waters, or simplify it")
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{path}: not GeoJSON ({error}); convert other formats with `ogr2ogr -f GeoJSON`") from None
    match document:
        case {"features": [_, *_] as features} if len(features) > MOST_FEATURES:
            raise Refusal(f"{path}: it has {len(features):,} features and the limit is {MOST_FEATURES:,}")
        case {"features": [_, *_] as features}:
            return list(features)
        case {"geometry": _}:
            return [document]
        case {"coordinates": _} | {"geometries": _}:
            return [{"geometry": document}]
    raise Refusal(f"{path}: it holds no GeoJSON features")


def _name_of(feature: Any, key: str | None) -> str:
    properties = {found.lower(): value for found, value in (feature.get("properties") or {}).items()}
    value = properties.get((key or "name").lower())
    if key and value is None:
        raise ValueError(f"it has no value for name_property = {key!r}; {likely_mend(key, properties)}")
    return "" if value is None else str(value).strip()


def _polygons_of(feature: Any) -> list[Rings]:
    with np.errstate(invalid="ignore"):  # NaN is refused with the other positions that are not degrees
        parts = shapely.get_parts(shapely.get_parts(shape(feature["geometry"])))
    if others := {part.geom_type for part in parts} - {"Polygon"}:
        raise ValueError(f"a {others.pop()} encloses nothing; draw it as a polygon, or remove it")
    if not len(parts) or shapely.is_empty(parts).any():
        raise ValueError("it is empty; remove it")
    return [rings_of(part) for part in parts]
