"""Small NetCDF files, and their reduction gathered into plain arrays."""

import numpy as np
import xarray as xr

from warehouse.calendar import Calendar
from warehouse.config.ocean import OceanSource
from warehouse.grid import Grid
from warehouse.sources.ocean.reader import Target, reduce

MONTH, EIGHT_DAYS = Calendar("month"), Calendar("8day")
ONE_CELL = Grid(0, 10, 1, 1, 2)


def field(
    values=None, times=("2020-01-01", "2020-02-01"), lats=(0.5, 1.5), lons=(10.5, 11.5), units="degC", **attributes
):
    """With no values, each step holds its own number, from 1."""
    values = np.arange(1.0, len(times) + 1)[:, None, None] if values is None else values
    values = np.broadcast_to(values, (len(times), len(lats), len(lons))).copy()
    days = (np.array(times, "datetime64[s]") - np.datetime64("2000-01-01")) / np.timedelta64(1, "D")
    return xr.Dataset(
        {"v": (("time", "lat", "lon"), values, {"units": units} | attributes)},
        {"time": ("time", days, {"units": "days since 2000-01-01"}), "lat": np.array(lats), "lon": np.array(lons)},
    )


def saved(folder, *datasets, **options):
    paths = [folder / f"{number:03}.nc" for number in range(len(datasets))]
    for path, dataset in zip(paths, datasets, strict=True):
        dataset.to_netcdf(path, **options)
    return paths


def reduced(files, grid=ONE_CELL, calendar=MONTH, name="sst", what="values", only=None, **keys):
    """By the period's name, or for a climatology its place in the year."""
    source = OceanSource(**{"path": "unused", "variable": "v"} | keys)
    pairs = [
        (period if source.climatology else calendar.name(period), array)
        for batch in reduce(files, name, source, [Target(grid, calendar)])
        if only in (None, batch.variable)
        for period, array in zip(batch.periods, getattr(batch, what), strict=True)
    ]
    assert len(dict(pairs)) == len(pairs)
    return dict(pairs)


def series(files, **keys):
    return {period: round(float(array.item()), 3) for period, array in reduced(files, **keys).items()}


def plain_means(pixels, grid):
    """The mean of the valid pixels whose centres fall in each cell, one cell at a time."""
    means = np.full((grid.rows, grid.columns), np.nan)
    lats, lons = (pixels[dim].values.astype(float) for dim in pixels.dims)
    for row, column in np.ndindex(means.shape):
        north_of, east_of = lats - grid.south - row * grid.degrees, (lons - grid.west - column * grid.degrees) % 360
        inside = pixels.values[(north_of >= 0) & (north_of < grid.degrees)][:, east_of < grid.degrees]
        if np.isfinite(inside).any():
            means[row, column] = np.nanmean(inside.astype(float))
    return means
