import tomllib
import zipfile
from datetime import date

import numpy as np
import polars as pl
import pytest
import xarray as xr

from tests.warehouse.sources.catch.logbooks import read
from warehouse.config.fishery import Fishery
from warehouse.simulation.project import write_demo
from warehouse.sources.indices import read_index

LAST = date(2017, 9, 1)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("demo"), LAST)


def observations(project, name):
    settings = tomllib.loads(project.read_text(encoding="utf-8"))
    fishery = settings["fishery"][name]
    source = settings["catch"][fishery["catch"]]
    warehouse = read(project.parent / source["path"], fishery=fishery | {"catch": "source", "ocean": ()}, **source)
    assert warehouse.quarantine.is_empty()
    rows, grid = warehouse.staged.rows.drop("file"), Fishery(**fishery).grid
    return rows.with_columns(start="period_start", cell=grid.cell_of(pl.col("lat"), pl.col("lon")))


def contents(project):
    return {path.name: path.read_bytes() for path in (project.parent / "data").iterdir()}


def test_the_seed_decides_every_byte(demo, tmp_path):
    write_demo(tmp_path, date(2018, 1, 1))
    assert contents(write_demo(tmp_path, LAST)) == contents(demo)
    other = contents(write_demo(tmp_path, LAST, seed=1))
    assert [name for name, content in contents(demo).items() if content == other[name]] == ["salinity.nc"]


def test_simulating_further_leaves_the_past_as_it_was(demo, tmp_path):
    later = write_demo(tmp_path, date(2018, 8, 1))
    for path in (demo.parent / "data").glob("*.nc"):
        before, after = xr.load_dataset(path), xr.load_dataset(tmp_path / "data" / path.name)
        assert "SIMULATED" in before.attrs["title"]
        xr.testing.assert_equal(before, after.sel(time=slice("2017-09-30")) if "time" in after else after)
    for name in ("albacore", "squid"):
        before, after = (
            observations(project, name).filter(pl.col("start") < date(2017, 9, 30)) for project in (demo, later)
        )
        assert before.equals(after)
    before, after = (read_index(project.parent / "data/oni.simulated.txt") for project in (demo, later))
    assert before.equals(after.filter(pl.col("month") <= LAST))


@pytest.mark.parametrize(
    ("name", "files", "best_sst"),
    [("albacore", "sst.nc", 21.5), ("bigeye", "sst.nc", 29), ("squid", "sst_daily.*", 15)],
)
def test_the_fish_follow_the_ocean_in_the_files(demo, name, files, best_sst):
    rows = observations(demo, name)
    sst = xr.concat([xr.load_dataarray(path) for path in sorted((demo.parent / "data").glob(files))], "time")
    points = {"time": rows["start"].cast(pl.Datetime), "lat": rows["lat"], "lon": rows["lon"] % 360}
    local = sst.sel({axis: xr.DataArray(values.to_numpy()) for axis, values in points.items()}, method="nearest")
    assert np.corrcoef(abs(local - best_sst), rows["cpue"])[0, 1] < -0.5


def test_the_files_have_the_gaps_of_real_ones(demo):
    with zipfile.ZipFile(next((demo.parent / "data").glob("*.zip"))) as archive:
        assert 0 < (pl.read_csv(archive.read(archive.namelist()[0]))["HHOOKS"] == 0).mean() < 0.2
    assert 0.1 < xr.load_dataarray(demo.parent / "data/chl.nc").isnull().mean() < 0.3
