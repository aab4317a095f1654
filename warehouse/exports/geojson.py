"""GeoJSON as RFC 7946 asks: longitudes within ±180, outer rings anticlockwise, and shapes cut at 180°."""

from pathlib import Path

import numpy as np
import polars as pl
import shapely

from warehouse.exports.selection import ExportedForecast


def write_geojson(forecasts: list[ExportedForecast], path: Path) -> None:
    features = pl.concat(_features(forecast) for forecast in forecasts).str.join(",\n").item()
    path.write_text('{"type":"FeatureCollection","features":[\n' + features + "\n]}\n", encoding="utf-8")


def _features(forecast: ExportedForecast) -> pl.Series:
    rows = forecast.rows
    geometries = pl.Series(shapely.to_geojson(_squares(rows, forecast.grid.degrees)), dtype=pl.String)
    properties = rows.to_struct().struct.json_encode()
    return '{"type":"Feature","geometry":' + geometries + ',"properties":' + properties + "}"


def _squares(rows: pl.DataFrame, degrees: float) -> np.ndarray:
    lon, lat = rows["lon"].to_numpy(), rows["lat"].to_numpy()
    # Centres are rounded to six decimals, so the sixth of an edge is noise.
    west, east, south, north = np.round([centre + side * degrees / 2 for centre in (lon, lat) for side in (-1, 1)], 5)
    squares = shapely.box(np.maximum(west, -180), south, np.minimum(east, 180), north)
    beyond = shapely.box(np.where(west < -180, west + 360, -180), south, np.where(east > 180, east - 360, 180), north)
    is_cut = (west < -180) | (east > 180)
    return np.where(is_cut, shapely.multipolygons(np.column_stack([squares, beyond])), squares)
