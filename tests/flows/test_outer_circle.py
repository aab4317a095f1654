"""A small logbook through a real run, and what every export then lets out."""

from datetime import date

import duckdb
import gpxpy
import numpy as np
import polars as pl
import pytest
import rasterio
import xarray as xr
from typer.testing import CliRunner

from flows.cli.main import app
from tests.flows.site import Site
from warehouse.home import Home

PROJECT = """
[catch.fleet]
format = "table"
path = "covert-log.csv"
columns = { date = "date", lat = "lat", lon = "lon", effort = "hooks" }
species = { ALB = "fish" }
effort_unit = "hooks"
catch_unit = "fish"

[port.suva]
lat = -18.13
lon = 178.42

[fishery.tuna]
catch = "fleet"
species = "ALB"
lat = [-24, -22]
lon = [178, -178]
cell_degrees = 1
leads = 2
"""
SECRET = (-22.5, -179.5)
FORMATS = ("csv", "parquet", "geojson", "netcdf", "geotiff", "gpx", "duckdb")


@pytest.fixture(scope="module")
def site(tmp_path_factory, in_process):
    """Four boats share the southern row, and one has the best ground to itself."""
    folder, chance = tmp_path_factory.mktemp("covert-folder"), np.random.default_rng(0)
    days = pl.date_range(date(2022, 1, 1), date(2024, 6, 30), eager=True).to_numpy().repeat(5)
    boat = np.arange(len(days)) % 5
    sets = {"date": days, "vessel": np.char.mod("Covert Star %d", boat % 4), "hooks": 2000}
    sets |= {"lat": np.where(boat < 4, -23.5, SECRET[0]), "fish": chance.poisson(np.where(boat < 4, 20, 60))}
    sets |= {"lon": np.where(boat < 4, chance.uniform(178, 181.99, len(days)), SECRET[1])}
    pl.DataFrame(sets).write_csv(folder / "covert-log.csv")
    (folder / "fishcast.toml").write_text(PROJECT)
    site = Site(folder / "fishcast.toml", Home(folder / "home"))
    site.run()
    return site


@pytest.fixture(scope="module")
def files(site, tmp_path_factory):
    files = {name: tmp_path_factory.mktemp("out") / f"sent.{name}" for name in FORMATS}
    for name, path in files.items():
        arguments = ["--home", str(site.home.folder), "export", "--format", name, "--out", str(path)]
        printed = CliRunner().invoke(app, arguments, catch_exceptions=False).output
        assert ("fewer than three vessels are withheld" in printed) == (name != "gpx")
    return files


@pytest.mark.parametrize("name", FORMATS)
def test_no_byte_names_a_vessel_or_a_path(site, files, name):
    assert b"covert" in site.home.published.read_bytes().lower()
    content = files[name].read_bytes().lower()
    assert [word for word in (b"covert", b"/tmp", b"pytest", b"fishcast-") if word in content] == []


def test_one_boats_ground_has_no_figures_in_any_table(site, files):
    assert site.rows("SELECT lat, lon FROM grounds('tuna', 1) LIMIT 1") == [SECRET]
    with duckdb.connect(files["duckdb"], read_only=True) as db:
        tables = [db.sql("FROM latest_forecasts").pl()]
        trip = db.execute("SELECT DISTINCT lat FROM plan_trip('suva', MAP {'tuna': 50}, 2000, 14, 8, 900)")
        assert trip.fetchall() == [(-23.5,)]
    features = pl.read_json(files["geojson"])["features"][0].struct.field("properties").struct.unnest()
    for rows in (*tables, features, pl.read_csv(files["csv"]), pl.read_parquet(files["parquet"])):
        secret = rows.filter("is_withheld")
        assert secret["lat", "lon"].rows() == [SECRET] * 2
        numbers = secret.select(pl.selectors.numeric() | pl.selectors.boolean())
        told = {column.name for column in numbers if column.count()}
        assert told == {"lead", "lat", "lon", "is_closed", "is_simulated", "is_withheld"}
        assert rows["cpue"].count() == 14
        assert sorted(rows.filter(lead=1)["rank"].drop_nulls()) == [1, 2, 3, 4]


def test_nor_in_a_grid(files):
    with xr.open_dataset(files["netcdf"], engine="netcdf4") as dataset:
        cell = dataset.sel(lat=SECRET[0], lon=SECRET[1] % 360)
        told = {name for name in cell if "bounds" not in name and cell[name].notnull().any()}
    with rasterio.open(files["geotiff"]) as raster:
        bands = zip(raster.descriptions, next(raster.sample([(SECRET[1] % 360, SECRET[0])])), strict=True)
        assert {name.split()[0] for name, value in bands if not np.isnan(value)} == told == {"is_closed", "is_withheld"}


def test_waypoints_then_give_the_order_and_no_catch_rate(files):
    points = gpxpy.parse(files["gpx"].read_text(encoding="utf-8")).waypoints
    assert (points[0].latitude, points[0].longitude) == SECRET
    assert [point.description for point in points] == [f"tuna from 2024-07-01, rank {rank}" for rank in range(1, 6)]


def test_a_port_inland_fails_the_run_and_keeps_what_was_served(site):
    site.edit("lat = -18.13\nlon = 178.42", "lat = -25\nlon = 135")
    with pytest.raises(Exception, match=r"port\.suva lies \d+ nautical miles inland"):
        site.ingest()
    assert site.rows("SELECT lat, lon FROM ports") == [(-18.13, 178.42)]
