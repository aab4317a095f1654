"""Reduces ten simulated years of 4 km monthly SST to the albacore cells, against open_mfdataset and coarsen."""

import shutil
import tempfile
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from benchmarks.logbook import in_fresh_process, measure
from warehouse.calendar import Calendar
from warehouse.config.ocean import OceanSource
from warehouse.grid import Grid
from warehouse.sources.ocean.reader import Target, reduce

MONTHS = np.arange("2010-01", "2020-01", dtype="datetime64[M]")
PER_DEGREE = 24
GRID = Grid.over((-40, -5), (110, -135), 5)
REPEATS = 2
# How providers store such fields: NASA packs and compresses the globe, and ERDDAP sends the box as plain floats.
PACKED = {"dtype": "int16", "scale_factor": 0.005, "_FillValue": -32767, "zlib": True, "chunksizes": (1, 512, 1024)}
LAYOUTS = {
    "global, packed and compressed": (Grid(-90, 0, 180, 360, 1), "NETCDF4", PACKED),
    "cut to the box, plain floats": (GRID, "NETCDF3_CLASSIC", {"dtype": "float32", "_FillValue": -999}),
}


def write_fields(folder: Path, layout: str) -> None:
    """One field with noise and clouds, copied under each month's date."""
    extent, kind, encoding = LAYOUTS[layout]
    chance = np.random.default_rng(0)
    lats = extent.north - (np.arange((extent.north - extent.south) * PER_DEGREE) + 0.5) / PER_DEGREE
    lons = extent.west + (np.arange((extent.east - extent.west) * PER_DEGREE) + 0.5) / PER_DEGREE
    sst = 29 * np.cos(np.radians(lats))[:, None] + chance.normal(0, 0.2, (1, len(lats), len(lons)))
    sst[:, np.kron(chance.random((len(lats) // 12, len(lons) // 12)) < 0.3, np.ones((12, 12), bool))] = np.nan
    time = ("time", [0.0], {"units": "days since 1970-01-01"})
    field = xr.Dataset(
        {"sst": (("time", "lat", "lon"), sst, {"units": "degC"})}, {"time": time, "lat": lats, "lon": lons}
    )
    field.to_netcdf(folder / "field", format=kind, encoding={"sst": encoding})
    for month in MONTHS:
        with netCDF4.Dataset(shutil.copy(folder / "field", folder / f"{month}.nc"), "a") as copy:
            copy["time"][0] = month.astype("datetime64[D]").astype(float)


def with_fishcast(folder: Path) -> np.ndarray:
    source, target = OceanSource(path="*.nc", variable="sst"), Target(GRID, Calendar("month"))
    return np.concatenate([each.values for each in reduce(list(folder.glob("*.nc")), "sst", source, [target])])


def with_xarray(folder: Path) -> np.ndarray:
    # The fastest of the plain ways: cutting after the files are joined is slower.
    sst = xr.open_mfdataset(sorted(folder.glob("*.nc")), preprocess=in_box, chunks=-1)["sst"]
    pixels = round(GRID.degrees * PER_DEGREE)
    return sst.coarsen(lat=pixels, lon=pixels).mean().values[:, ::-1]


def in_box(dataset: xr.Dataset) -> xr.Dataset:
    return dataset.sel(lat=slice(GRID.north, GRID.south), lon=slice(GRID.west, GRID.east))


def main() -> None:
    for layout in LAYOUTS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            in_fresh_process(write_fields, folder, layout)
            print(f"{len(MONTHS)} files of {(folder / 'field').stat().st_size / 1e6:.0f} MB, {layout}")
            ours, theirs = (
                min((in_fresh_process(measure, reader, folder) for _ in range(REPEATS)), key=lambda run: run[0])
                for reader in (with_fishcast, with_xarray)
            )
        np.testing.assert_allclose(ours[3], theirs[3], rtol=1e-4)
        for name, (wall, cpu, peak, _) in (("fishcast", ours), ("xarray", theirs)):
            print(f"  {name:9} {wall:5.2f} s, {cpu:5.2f} CPU s, {peak:5.0f} MB")
        print(f"  {theirs[0] / ours[0]:.1f}× as fast, {theirs[1] / ours[1]:.1f}× in CPU time; the means agree")


if __name__ == "__main__":
    main()
