"""A GeoTIFF with one band per figure and lead."""

from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import Affine

from warehouse.exports.grids import IN_CPUE_UNIT, description_of, layers_of, leads_of
from warehouse.exports.selection import ExportedForecast


def write_geotiff(forecasts: list[ExportedForecast], path: Path) -> None:
    [forecast] = forecasts
    grid, layers, about = forecast.grid, layers_of(forecast), description_of(forecast)
    bands = [(name, lead, start) for name in layers for lead, start in leads_of(forecast).rows()]
    with rasterio.open(
        path,
        "w",
        driver="GTiff",
        width=grid.columns,
        height=grid.rows,
        count=len(bands),
        dtype="float32",
        nodata=np.nan,
        crs="EPSG:4326",
        transform=Affine(grid.degrees, 0, grid.west, 0, -grid.degrees, grid.north),
        compress="deflate",
        interleave="band",
    ) as raster:
        raster.write(np.concatenate(list(layers.values()), dtype=np.float32)[:, ::-1])
        raster.descriptions = [f"{name} lead {lead} {start}" for name, lead, start in bands]
        raster.units = [about["unit"] if name in IN_CPUE_UNIT else "" for name, _, _ in bands]
        raster.update_tags(**about, issued=forecast.rows["issued"][0])
