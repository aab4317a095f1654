from datetime import date

import gpxpy
import pytest
from typer.testing import CliRunner

from flows.cli.main import app
from tests.warehouse import handmade
from tests.warehouse.handmade import FIJI, add_forecast, area, feature, square
from warehouse.config.port import Port
from warehouse.errors import Refusal
from warehouse.home import Home
from warehouse.ports.sync import sync_ports
from warehouse.store.database import insert
from warehouse.store.reading import published

AWKWARD = "<b>&é\x07]]>"
TRIP = "FROM plan_trip('suva', MAP {'albacore': 50}, 2500, 20, 8, 900, vessel := 'Moana')"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    project = handmade.project_of(
        {"albacore": FIJI, AWKWARD: {"lat": (-22, -20), "lon": (179, 181), "cell_degrees": 2}},
        {"reserve": area(folder / "reserve.json", "closure", feature(square(-179, -29, -178, -28)), months=[1])},
    )
    with handmade.filling(folder, project) as db:
        add_forecast(db, project, "albacore")
        add_forecast(db, project, AWKWARD, date(2018, 12, 1))
        insert(db, "factor_effects", [{"fishery": "albacore", "factor": "vessel", "level": "MOANA", "power": 2.0}])
        sync_ports(db, {"suva": Port(lat=-18.13, lon=178.42)})
    return folder


@pytest.fixture
def export(home, tmp_path):
    def export(*options, output="gpx"):
        arguments = ["--home", str(home), "export", "--format", output, "--out", str(tmp_path), *options]
        assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
        return gpxpy.parse((tmp_path / "forecasts.gpx").read_text(encoding="utf-8")).waypoints

    return export


def test_the_top_open_grounds_of_each_fishery_have_short_distinct_names(export):
    awkward, *albacore = export("--top", "2")
    assert [(point.name, point.latitude, point.longitude) for point in (awkward, *albacore)] == [
        ("ALB-01", -21, -180),
        ("ALB2-01", -27.5, 177.5),
        ("ALB2-02", -22.5, -172.5),
    ]
    assert awkward.description.startswith("<b>&é ]]> from 2018-12-01")
    assert albacore[1].description == "albacore from 2019-01-01, rank 2, 25.2 fish per 1000 hooks"


def test_a_later_lead_has_the_ground_that_has_opened(export):
    best, *others = export("--fishery", "albacore", "--lead", "2")
    assert (best.latitude, best.longitude, len(others)) == (-27.5, -177.5, 9)


def test_a_trips_grounds_keep_their_order_and_tell_nothing_of_the_vessel(export, home):
    points = export("--grounds", TRIP.replace("FROM", "SELECT *, 'Moana' AS name FROM") + ";", "--top", "3")
    with published(Home(home)) as db:
        wanted = db.execute(f"SELECT lat, lon, distance_nm, steaming_days, fishing_days {TRIP} LIMIT 3").fetchall()
    assert [(point.name, point.latitude, point.longitude, point.description) for point in points] == [
        (f"TRIP0{n}", lat, lon, f"choice {n}, {miles} nm, {steaming:.1f} days steaming, {fishing:.1f} days fishing")
        for n, (lat, lon, miles, steaming, fishing) in enumerate(wanted, 1)
    ]


def test_a_centre_on_land_moves_to_the_sea_beside_it(export):
    ashore, afloat = export("--grounds", "FROM (VALUES (-17.5, 177.9), (-22.5, 182.5)) t(lat, lon)")
    assert -17.45 < ashore.latitude < -17.2 and "moved off land" in ashore.description
    assert (afloat.latitude, afloat.longitude, afloat.description) == (-22.5, -177.5, "choice 2")


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("gpx", ["--lead", "4"], "no forecast at lead 4; its leads are 1, 2, 3"),
        ("gpx", ["--issue", "2018-12"], "only the newest issue"),
        ("gpx", ["--grounds", TRIP.replace("suva", "apia")], "there is no port apia"),
        ("gpx", ["--grounds", TRIP.replace("20", "0.1")], "gives no grounds"),
        ("gpx", ["--grounds", ""], "gives no grounds"),
        ("gpx", ["--grounds", "SELECT 1 AS lat"], "needs numbers in `lat` and `lon`"),
        ("gpx", ["--grounds", "SELECT 178 AS lat, -18 AS lon"], "swapped"),
        ("gpx", ["--grounds", TRIP, "--lead", "2"], "leave out --fishery and --lead"),
        ("csv", ["--top", "3"], "are for --format gpx"),
    ],
)
def test_a_mistake_is_refused_and_writes_nothing(export, tmp_path, output, options, cause):
    with pytest.raises(Refusal, match=cause):
        export(*options, output=output)
    assert not list(tmp_path.iterdir())
