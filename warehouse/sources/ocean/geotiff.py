"""A GeoTIFF laid out like a NetCDF file. It has no time axis, so dates come from its bands' names or its own."""

import re
import warnings
from pathlib import Path

import numpy as np
import rasterio
import rioxarray
import xarray as xr

from warehouse.config.ocean import OceanSource
from warehouse.errors import Refusal

DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(0[1-9]|1[0-2])(?:[-_.]?(0[1-9]|[12]\d|3[01])(?:\d{6})?)?(?!\d)")


def open_geotiff(path: Path, source: OceanSource) -> xr.Dataset:
    with warnings.catch_warnings(action="ignore"), rasterio.open(path, driver="GTiff") as file:
        if file.transform.is_identity or file.transform.b or file.transform.d or (file.crs and file.crs.is_projected):
            raise Refusal("its pixels are not laid out by latitude and longitude; use `gdalwarp -t_srs EPSG:4326`")
        names = [name or f"Band{number}" for number, name in enumerate(file.descriptions, 1)]
        bands = _bands(names, source)
        stated = {(file.scales[band], file.offsets[band], file.units[band] or "") for band in bands}
        if len(stated) > 1:
            raise Refusal("its bands differ in scale or units")
        attributes = file.tags(bands[0] + 1) | dict(zip(("scale_factor", "add_offset", "units"), *stated, strict=True))
        raster = rioxarray.open_rasterio(file, masked=True, cache=False, decode_times=False)
    assert isinstance(raster, xr.DataArray)
    field = raster.variable[bands]
    field.attrs = attributes | {"units": attributes["units"] or raster.attrs.get("units", "")}
    dataset = xr.Dataset({source.variable: field}, {"y": raster["y"].values, "x": raster["x"].values})
    dataset.set_close(raster.close)
    dates = [DATE.findall(names[band]) or DATE.findall(path.name) for band in bands]
    is_dated = len({each[0] for each in dates if len(each) == 1}) == len(bands)
    if source.climatology and not is_dated:
        return dataset.assign(month=(field.dims[0], range(1, len(bands) + 1)))
    if not is_dated:
        raise Refusal("its name holds no date, or two; name it like sst_2019-01.tif, or set climatology = true")
    days = [np.datetime64(f"{year}-{month}", "D").astype(int) + int(day or 1) - 1 for ((year, month, day),) in dates]
    about = {"units": "days since 1970-01-01"} | ({} if dates[0][0][2] else {"avg_period": "0000-01-00"})
    return dataset.assign(time=(field.dims[0], days, about))


def _bands(names: list[str], source: OceanSource) -> list[int]:
    """The band that `variable` names, or all if they are steps in time, of which `Band1` names the one variable."""
    wanted, are_dated = source.variable.lower(), all(map(DATE.search, names))
    are_months = source.climatology and len(names) == 12
    named = [band for band, name in enumerate(names) if wanted in (name.lower(), f"band{band + 1}")]
    if named and not (wanted == "band1" and (are_dated or are_months)):
        return named[:1]
    if are_dated or are_months or names == ["Band1"]:
        return list(range(len(names)))
    raise Refusal(f"it has no band {source.variable!r}; it has {', '.join(names[:20])}")
