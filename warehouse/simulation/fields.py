"""The simulated ocean as NetCDF files and an ONI table."""

from pathlib import Path

import numpy as np
import xarray as xr

from warehouse.simulation.ocean import FIRST_YEAR, Ocean, months_since_start
from warehouse.sources.index_layout import SEASONS

# The basin reaches the boxes of the basin-wide predictors; the others are the fisheries' boxes with a margin.
BASIN = {"lat": np.arange(-38.75, 15, 2.5), "lon": np.arange(121.25, 280, 2.5)}
TUNA_GROUNDS = {"lat": np.arange(-38.75, 10, 2.5), "lon": np.arange(156.25, 210, 2.5)}
SQUID_GROUNDS = {"lat": np.arange(38.125, 46, 0.25), "lon": np.arange(150.125, 159, 0.25)}
DEPTHS = {"depth": np.array([0.0, 100, 200, 300])}
CLOUD_COVER = 0.2

AXES = {
    "depth": {"standard_name": "depth", "units": "m", "positive": "down"},
    "lat": {"standard_name": "latitude", "units": "degrees_north"},
    "lon": {"standard_name": "longitude", "units": "degrees_east"},
}


def write_fields(folder: Path, ocean: Ocean, last_month: np.datetime64) -> None:
    end = last_month + np.timedelta64(1, "M")
    months = np.arange(f"{FIRST_YEAR}-01", end, dtype="datetime64[M]")
    middles, stamps = np.arange(len(months)) + 0.5, {"time": months}

    _write(folder / "sst.nc", "sst", "degC", ocean.sst(*np.ix_(middles, *BASIN.values())), stamps | BASIN)
    _write(folder / "ssh.nc", "ssh", "m", ocean.ssh(*np.ix_(middles, *BASIN.values())), stamps | BASIN)

    chl = ocean.chl(*np.ix_(middles, *TUNA_GROUNDS.values()))
    chl[ocean.chance("clouds").random(chl.shape) < CLOUD_COVER] = np.nan
    _write(folder / "chl.nc", "chlor_a", "mg m-3", chl, stamps | TUNA_GROUNDS)

    volume = DEPTHS | TUNA_GROUNDS
    kelvin = ocean.temperature(*np.ix_(middles, *volume.values())) + 273.15
    _write(folder / "temperature.nc", "pottmp", "K", kelvin, stamps | volume)
    salinity = ocean.salinity(*np.ix_(np.arange(12) + 0.5, *volume.values()))
    _write(folder / "salinity.nc", "salinity", "psu", salinity, {"month": np.arange(1, 13, dtype="i4")} | volume)

    for year in np.unique(months.astype("datetime64[Y]")):
        days = np.arange(year, min(year + np.timedelta64(1, "Y"), end), dtype="datetime64[D]")
        sst = ocean.frontal_sst(*np.ix_(months_since_start(days), *SQUID_GROUNDS.values()))
        _write(folder / f"sst_daily.{year}.nc", "sst", "degC", sst, {"time": days} | SQUID_GROUNDS)

    oni = np.mean([ocean.enso(middles + step) for step in (-1, 0, 1)], axis=0)
    rows = [f"  {SEASONS[n % 12]} {FIRST_YEAR + n // 12} {27 + value:6.2f} {value:6.2f}" for n, value in enumerate(oni)]
    (folder / "oni.simulated.txt").write_text("\n".join([" SEAS  YR   TOTAL   ANOM", *rows, ""]), newline="\n")


def _write(path: Path, variable: str, units: str, values: np.ndarray, axes: dict[str, np.ndarray]) -> None:
    dataset = xr.Dataset(
        {variable: (list(axes), values.round(3).astype("f4"), {"units": units})},
        coords={name: (name, points, AXES.get(name)) for name, points in axes.items()},
        attrs={"title": "SIMULATED by fishcast demo; not an observation", "Conventions": "CF-1.8"},
    )
    if "time" in axes:
        dataset["time"].encoding = {"units": "days since 1800-01-01", "dtype": "f8"}
    # The classic format holds no timestamps, so equal data gives equal hashes.
    dataset.to_netcdf(path, format="NETCDF3_64BIT", engine="netcdf4")
