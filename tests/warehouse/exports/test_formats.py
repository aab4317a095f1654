import csv
import json
from datetime import date

import cf_xarray  # noqa: F401
import numpy as np
import pyarrow.parquet
import pyogrio
import pytest
import rasterio
import shapely
import xarray as xr
from typer.testing import CliRunner

from flows.cli.main import app
from tests.warehouse import handmade
from tests.warehouse.handmade import FIJI, UNIT, add_forecast, area, expected_cpue, feature, square
from warehouse.errors import Refusal

AWKWARD = '=1+1,"x"/../é'
CELLS = [(lat, lon) for lat in (-27.5, -22.5, -17.5, -12.5) for lon in (172.5, 177.5, -177.5, -172.5)]
FORECASTS = {(*cell, lead): expected_cpue(*cell, lead) for cell in CELLS for lead in (1, 2, 3)}
CLOSED = (-22.5, -177.5)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    project = handmade.project_of(
        {
            "albacore": FIJI,
            AWKWARD: {"lat": (-20, -18), "lon": (177, 183), "cell_degrees": 2, "period": "8day"},
            "unforecast": FIJI,
        },
        {
            "reserve": area(folder / "reserve.json", "closure", feature(square(-179, -24, -178, -23))),
            "@licence": area(folder / "licence.json", "zone", feature(square(175, -20, 180, -15))),
        },
    )
    with handmade.filling(folder, project, is_simulated=True) as db:
        add_forecast(db, project, "albacore")
        add_forecast(db, project, "albacore", date(2018, 12, 1), leads=2)
        add_forecast(db, project, AWKWARD, date(2018, 12, 27))
    return folder


@pytest.fixture
def export(home, tmp_path):
    def export(output, *options, out=tmp_path / "new" / "out.x"):
        arguments = ["--home", str(home), "export", "--format", output, "--out", str(out), *options]
        assert "SIMULATED" in CliRunner().invoke(app, arguments, catch_exceptions=False).output
        return out

    return export


def test_netcdf_is_read_by_its_cf_attributes(export):
    with xr.open_dataset(export("netcdf", "--fishery", "albacore"), engine="netcdf4") as dataset:
        assert list(dataset.cf["longitude"]) == [172.5, 177.5, 182.5, 187.5]
        assert dataset.cf.get_bounds("time").values[-1, 1] == np.datetime64("2019-04-01")
        assert dataset.cf["forecast_reference_time"] == np.datetime64("2019-01-01")
        for (lat, lon, lead), cpue in FORECASTS.items():
            cell = dataset.cf.sel(latitude=lat, longitude=lon % 360, time=f"2019-0{lead}-01")
            assert (cell["cpue"], cell["lead"], cell["is_closed"]) == (cpue, lead, (lat, lon) == CLOSED)
        assert dataset["cpue"].attrs["units"] == "count/(1000 count)"
        assert "SIMULATED" in dataset.title


def test_geotiff_pixels_lie_where_their_cells_do(export):
    with rasterio.open(export("geotiff", "--fishery", "albacore")) as raster:
        assert (raster.crs.to_epsg(), tuple(raster.bounds)) == (4326, (170, -30, 190, -10))
        for (lat, lon, lead), cpue in FORECASTS.items():
            band = raster.descriptions.index(f"cpue lead {lead} 2019-0{lead}-01")
            assert next(raster.sample([(lon % 360, lat)]))[band] == cpue
        assert (raster.units[0], raster.tags()["is_simulated"]) == (UNIT, "true")


def test_geojson_squares_surround_their_centres(export):
    about, table = pyogrio.read_arrow(export("geojson", "--fishery", "albacore"))
    rows = table.to_pylist()
    assert about["crs"] == "EPSG:4326"
    assert {(row["lat"], row["lon"], row["lead"]): row["cpue"] for row in rows} == FORECASTS
    for row in rows:
        shape = shapely.from_wkb(row["wkb_geometry"])
        assert (shape.centroid.y, shape.centroid.x, shape.area) == (row["lat"], row["lon"], 25)
        assert shape.exterior.is_ccw
        assert row["is_simulated"]


def test_a_cell_on_180_is_cut_in_two(export):
    features = json.loads(export("geojson", "--fishery", AWKWARD).read_bytes())["features"]
    geometry = next(found["geometry"] for found in features if found["properties"]["lon"] == -180)
    halves = shapely.box(179, -20, 180, -18) | shapely.box(-180, -20, -179, -18)
    assert shapely.geometry.shape(geometry).equals(halves)


def test_parquet_keeps_types_and_names(export):
    rows = pyarrow.parquet.read_table(export("parquet")).to_pylist()
    assert {(row["fishery"], row["issued"], row["is_simulated"]) for row in rows} == {
        ("albacore", date(2019, 1, 1), True),
        (AWKWARD, date(2018, 12, 27), True),
    }
    assert {(r["lat"], r["lon"], r["lead"]): r["cpue"] for r in rows if r["fishery"] == "albacore"} == FORECASTS


def test_csv_keeps_names_as_text_and_negative_numbers_as_numbers(export):
    with export("csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["fishery"] for row in rows} == {"albacore", f"'{AWKWARD}"}
    assert {row["zone"] for row in rows} == {"", "'@licence"}
    albacore = [row for row in rows if row["fishery"] == "albacore"]
    assert {(float(r["lat"]), float(r["lon"]), int(r["lead"])): float(r["cpue"]) for r in albacore} == FORECASTS


def test_an_earlier_issue_is_found_by_any_of_its_days_and_shows_closures(export):
    rows = pyarrow.parquet.read_table(export("parquet", "--issue", "2018-12-15")).to_pylist()
    assert {(row["fishery"], row["issued"], row["rank"]) for row in rows} == {("albacore", date(2018, 12, 1), None)}
    assert [(row["lat"], row["lon"]) for row in rows if row["is_closed"]] == [CLOSED, CLOSED]


def test_grids_get_a_file_each_inside_the_folder_that_was_named(export, tmp_path):
    export("netcdf", out=tmp_path)
    awkward, albacore = sorted(tmp_path.iterdir())
    assert albacore.name == "forecasts-albacore.nc"
    with xr.open_dataset(awkward) as dataset:
        assert dataset.fishery == AWKWARD
        assert dataset["target_start_bounds"].values[0, 1] == np.datetime64("2019-01-01")
        assert not dataset["cpue"].isnull().any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--fishery", "albacor"], "did you mean 'albacore'"),
        (["--fishery", "albacore", "--fishery", "unforecast"], "unforecast has no forecast yet"),
        (["--issue", "2017-01"], "its issues lie between 2018-12-01 and 2019-01-01"),
        (["--issue", "soon"], "neither a month nor a date"),
    ],
)
def test_a_choice_with_no_forecast_is_refused_and_writes_nothing(export, tmp_path, options, cause):
    with pytest.raises(Refusal, match=cause):
        export("csv", *options)
    assert not list(tmp_path.iterdir())


def test_the_warehouse_is_never_overwritten(export, home):
    with pytest.raises(Refusal, match="never overwritten"):
        export("csv", out=home / "warehouse.duckdb")
