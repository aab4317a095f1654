"""The features of a GeoJSON file, shapefile or GeoPackage, each with its `properties` and `geometry` in degrees."""

import json
import math
import zipfile
from pathlib import Path
from typing import Any

from warehouse.config.area import Area
from warehouse.errors import Refusal, likely_mend

MOST_GEOJSON_MEGABYTES, MOST_MEGABYTES = 100, 500
MOST_FEATURES = 10_000
LAYERED = (".shp", ".gpkg", ".zip")


def files_of(area: Area) -> list[Path]:
    """A shapefile keeps its names and projection in files beside it."""
    path = Path(area.path)
    if path.suffix.lower() != ".shp":
        return [path]
    parts = (".shx", ".dbf", ".prj", ".cpg")
    return [path, *filter(Path.exists, (path.with_suffix(each) for part in parts for each in (part, part.upper())))]


def read_features(area: Area) -> list[Any]:
    path = Path(area.path)
    try:
        features = _of_layer(area) if path.suffix.lower() in LAYERED else _of_geojson(path)
    except (ValueError, RuntimeError, zipfile.BadZipFile) as error:
        raise Refusal(f"{path}: {error}") from None
    if not features:
        raise Refusal(f"{path}: it is empty: it holds no features")
    return features


def _of_geojson(path: Path) -> list[Any]:
    _limit(path.stat().st_size / 1e6, MOST_GEOJSON_MEGABYTES, "MB")
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not GeoJSON ({error}); a shapefile or GeoPackage ends in {', '.join(LAYERED)}") from None
    match document:
        case {"features": [*features]}:
            _limit(len(features), MOST_FEATURES, "features")
            return features
        case {"geometry": _}:
            return [document]
        case {"coordinates": _} | {"geometries": _}:
            return [{"geometry": document}]
    raise ValueError("it is JSON, but not GeoJSON")


def _of_layer(area: Area) -> list[Any]:
    import pyogrio
    import shapely
    from pyproj import CRS, Transformer

    layers = {
        name: (source, str(kind)) for source in _sources(area) for name, kind in pyogrio.list_layers(source) if kind
    }
    if not layers:
        raise ValueError("it holds no shapefile or GeoPackage layer")
    usable = [name for name, (_, kind) in layers.items() if "Line" not in kind and "Point" not in kind] or list(layers)
    if area.layer not in layers and (area.layer or len(usable) != 1):
        raise ValueError(f"set layer to one of its layers of polygons; {likely_mend(area.layer or '', usable)}")
    layer = area.layer or usable[0]
    _limit(pyogrio.read_info(layers[layer][0], layer, force_feature_count=True)["features"], MOST_FEATURES, "features")
    about, _, outlines, columns = pyogrio.raw.read(layers[layer][0], layer, force_2d=True)
    if len(outlines) and not columns and layers[layer][0].lower().endswith(".shp"):
        raise ValueError("its .dbf, which holds the names, is damaged")
    shapes = shapely.from_wkb(outlines, on_invalid="fix")
    if about["crs"] and (crs := CRS(about["crs"])).is_projected:
        # An edge that is straight on the file's map is curved in degrees.
        shapes = shapely.segmentize(shapes, (shapely.length(shapes) / 1000).clip(1))
        to_degrees = Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform
        shapes = shapely.transform(shapes, to_degrees, interleaved=False)
    rows = zip(shapes, *(map(_plain, column.tolist()) for column in columns), strict=True)
    return [{"geometry": shape, "properties": dict(zip(about["fields"], row, strict=True))} for shape, *row in rows]


def _plain(value: object) -> object:
    """Whole numbers come as floats where their column has a gap, and the gap as NaN."""
    if isinstance(value, float):
        return None if math.isnan(value) else int(value) if value.is_integer() else value
    return value


def _sources(area: Area) -> list[str]:
    """What GDAL is to open: the file, or each shapefile and GeoPackage in a zip."""
    sizes = {str(each): each.stat().st_size for each in files_of(area)}
    if area.path.lower().endswith(".zip"):
        with zipfile.ZipFile(area.path) as archive:
            members = (each for each in archive.infolist() if not each.filename.startswith("__MACOSX"))
            sizes = {f"/vsizip/{area.path}/{each.filename}": each.file_size for each in members}
    _limit(sum(sizes.values()) / 1e6, MOST_MEGABYTES, "MB")
    held = {name.lower() for name in sizes}
    for part in (name[:-4] + part for name in sizes if name.lower().endswith(".shp") for part in (".shx", ".dbf")):
        if part.lower() not in held:
            raise ValueError(f"{Path(part).name} is missing; a shapefile's parts must stay together")
    return [name for name in sizes if name.lower().endswith((".shp", ".gpkg"))]


def _limit(amount: float, most: int, unit: str) -> None:
    if amount > most:
        raise ValueError(f"it has {amount:,.0f} {unit} and the limit is {most:,} {unit}; cut it to your waters")
