"""Ingest, features, `kriging` and publish on a simulated fleet of the skipjack fishery's size, and of ten times it."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import xarray as xr

from benchmarks.measure import Cost, fishcast, show

MONTHS = np.arange("1990-01", "2019-01", dtype="datetime64[M]")
FISHED_SHARE = 0.2  # which gives the real fishery's hundred thousand rows
PROJECT = """
simulated = true
[catch.fleet]
format = "table"
path = "catch.parquet"
columns = {{ date = "date", lat = "lat", lon = "lon", effort = "days" }}
species = {{ SKJ = "tonnes" }}
effort_unit = "days"
catch_unit = "tonnes"
[ocean.sst]
path = "sst.nc"
variable = "sst"
[fishery.skipjack]
catch = "fleet"
species = "SKJ"
lat = [{south}, {north}]
lon = [{west}, {east}]
cell_degrees = {degrees}
"""


def cost_of(folder: Path, rows: int, columns: int, degrees: float) -> Cost:
    """The box lies in the open South Pacific."""
    folder.mkdir()
    chance, south, west = np.random.default_rng(0), -60, 180
    lat, lon = south + (np.arange(rows) + 0.5) * degrees, west + (np.arange(columns) + 0.5) * degrees
    step = np.arange(len(MONTHS))[:, None, None]
    wave = np.sin(lon / 9 + step / 7) * np.cos(lat[:, None] / 5 + step * np.pi / 6)
    sst = xr.DataArray(15 + 2 * wave, {"time": MONTHS.astype("datetime64[ns]"), "lat": lat, "lon": lon}, name="sst")
    sst.astype(np.float32).assign_attrs(units="degC").to_netcdf(folder / "sst.nc")
    month, row, column = np.nonzero(chance.random(wave.shape) < FISHED_SHARE)
    days = chance.integers(1, 30, len(month))
    tonnes = chance.gamma(days / 4, 4 * (20 + 8 * wave[month, row, column]))
    catch = {"date": MONTHS[month].astype("datetime64[D]"), "lat": lat[row], "lon": lon[column]}
    pl.DataFrame(catch | {"days": days, "tonnes": tonnes}).write_parquet(folder / "catch.parquet")
    box = {"south": south, "north": south + rows * degrees, "west": west, "east": west + columns * degrees}
    (folder / "fishcast.toml").write_text(PROJECT.format(**box, degrees=degrees))
    print(f"{len(month):,} rows in {rows * columns:,} cells of {degrees}°")
    return fishcast(folder / "fishcast.toml", folder / "home", "run", "--issue", "2019-01", "--model", "kriging")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small = cost_of(Path(folder, "small"), 20, 70, 1)
        show("skipjack's size", small)
        show("ten times that", cost_of(Path(folder, "large"), 80, 175, 0.5), small, "the time")


if __name__ == "__main__":
    main()
