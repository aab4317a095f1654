"""NetCDF that follows the CF conventions."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
import xarray as xr

from warehouse.exports.grids import IN_CPUE_UNIT, WITHOUT_UNIT, description_of, layers_of, leads_of
from warehouse.exports.selection import ExportedForecast

# CF takes only UDUNITS, in which fish, sets and any other word are plain counts.
UDUNITS = {"kg": "kg", "tonnes": "t", "1000 hooks": "(1000 count)", "day": "day", "hour": "hour", "km": "km"}
DAYS = {"units": "days since 1970-01-01", "calendar": "standard"}
AXES = ("target_start", "lat", "lon")


def write_netcdf(forecasts: list[ExportedForecast], path: Path) -> None:
    [forecast] = forecasts
    about, layers = description_of(forecast), layers_of(forecast)
    units = "/".join(UDUNITS.get(word, "count") for word in about["unit"].split(" per ", 1))
    meanings = {name: {"long_name": f"{text}, {about['unit']}", "units": units} for name, text in IN_CPUE_UNIT.items()}
    meanings |= {name: {"long_name": text, "units": "1"} for name, text in WITHOUT_UNIT.items()}
    coordinates, bounds = _coordinates(forecast), _bounds(forecast)
    dataset = xr.Dataset(
        {name: (AXES, values, meanings[name]) for name, values in layers.items()} | bounds,
        coordinates,
        about | {"Conventions": "CF-1.8", "history": f"{datetime.now(UTC):%Y-%m-%dT%H:%MZ} fishcast export"},
    )
    for name in bounds:
        dataset[name].encoding["coordinates"] = None
    encoding = {name: {"_FillValue": None} for name in coordinates | bounds} | {name: {"zlib": True} for name in layers}
    dataset.to_netcdf(path, engine="netcdf4", encoding=encoding)


def _coordinates(forecast: ExportedForecast) -> dict[str, tuple]:
    """Longitudes rise past 180, since CF asks that a coordinate be monotonic."""
    leads = leads_of(forecast)
    axes = {
        "target_start": (leads["target_start"].to_physical(), {"standard_name": "time", "axis": "T", **DAYS}),
        "lat": (forecast.grid.lats, {"standard_name": "latitude", "axis": "Y", "units": "degrees_north"}),
        "lon": (forecast.grid.lons, {"standard_name": "longitude", "axis": "X", "units": "degrees_east"}),
    }
    issued = np.int32(forecast.rows["issued"].to_physical()[0])
    return {
        **{name: (name, np.array(at), about | {"bounds": f"{name}_bounds"}) for name, (at, about) in axes.items()},
        "lead": ("target_start", np.array(leads["lead"]), {"long_name": "lead in periods, from 1", "units": "1"}),
        "issued": ((), issued, {"standard_name": "forecast_reference_time", **DAYS}),
    }


def _bounds(forecast: ExportedForecast) -> dict[str, tuple]:
    grid, calendar, start = forecast.grid, forecast.calendar, pl.col("target_start")
    periods = leads_of(forecast).select(start, end=calendar.starts(calendar.numbers(start) + 1))
    sides = np.array([-0.5, 0.5]) * grid.degrees
    edges = periods.cast(pl.Int32).to_numpy(), grid.lats[:, None] + sides, grid.lons[:, None] + sides
    return {f"{axis}_bounds": ((axis, "edge"), values) for axis, values in zip(AXES, edges, strict=True)}
