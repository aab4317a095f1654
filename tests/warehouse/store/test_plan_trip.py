from datetime import date, timedelta

import duckdb
import polars as pl
import pytest

from tests.warehouse import handmade
from tests.warehouse.handmade import FIJI, RARELY_FISHED, UNFISHED, add_forecast, area, expected_cpue, feature, square
from warehouse.config.port import Port
from warehouse.home import Home
from warehouse.ports.sync import sync_ports
from warehouse.store.database import frame, insert
from warehouse.store.reading import published

CLOSED_IN_FEBRUARY, CLOSED_TO_BIGEYE, NOT_FISHED_IN_SUMMER = (-22.5, 177.5), (-22.5, -177.5), (-12.5, 172.5)
UNITS = {"bigeye": "kg per 1000 hooks", "fine": "tonnes per 1000 hooks", "seine": "tonnes per day"}
USUAL = {"port": "'suva'", "prices": "MAP {'albacore': 50}", "effort": 2500, "days": 20, "knots": 8, "cost": 900}


def bigeye(lat, lon, lead):
    return lon % 360 - 170 + 10 * lead


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    project = handmade.project_of(
        {
            "albacore": FIJI,
            "bigeye": FIJI,
            "seine": FIJI,
            "fine": {"lat": (-12, -8), "lon": (179, -179), "cell_degrees": 1, "period": "8day"},
            "shifted": {"lat": (-29, -9), "lon": (170, -170), "cell_degrees": 5},
            "even": {"lat": (-30, -10), "lon": (170, -170), "cell_degrees": 2},
        },
        {
            "spawning": area(folder / "1.json", "closure", feature(square(176, -24, 177, -23)), months=[2]),
            "quota": area(folder / "2.json", "closure", feature(square(-179, -24, -178, -23)), fisheries=["bigeye"]),
        },
    )
    with handmade.filling(folder, project) as db:
        for name in project.fishery.keys() - {"bigeye"}:
            add_forecast(db, project, name)
        add_forecast(db, project, "bigeye", date(2018, 12, 1), leads=4, cpue=bigeye)
        db.executemany("UPDATE fisheries SET unit = $2 WHERE fishery = $1", list(UNITS.items()))
        db.execute(
            f"DELETE FROM observations WHERE (lat, lon) = {NOT_FISHED_IN_SUMMER} AND month(period_start) IN (2, 3, 4)"
        )
        powers = [{"fishery": "albacore", "power": 1.5}, {"fishery": "bigeye", "power": 0.5}]
        insert(db, "factor_effects", powers, factor="vessel", level="OCEANSPRIDE")
        sync_ports(db, {"suva": Port(lat=-18.13, lon=178.42), "auckland": Port(lat=-36.84, lon=174.77)})
    return Home(folder)


@pytest.fixture(scope="module")
def db(home):
    with published(home) as db:
        yield db


def plan(db, *named, **changes):
    arguments = ", ".join(map(str, [*(USUAL | changes).values(), *named]))
    rows = db.execute(f"FROM plan_trip({arguments})")
    names = [column[0] for column in rows.description]
    return {row[1:3]: dict(zip(names, row, strict=True)) for row in rows.fetchall()}


def one_way(db, cell, fishery="albacore"):
    query = "SELECT distance_nm / 8 / 24 FROM sea_distances WHERE (port, fishery, lat, lon) = ('suva', ?, ?, ?)"
    return frame(db, query, [fishery, *cell]).item()


def test_value_is_the_priced_catch_of_the_days_left_for_fishing_less_the_cost(db):
    grounds = plan(db, prices="MAP {'albacore': 50, 'bigeye': 7.5}")
    assert len(grounds) == 13
    for cell, ground in grounds.items():
        fishing_days = 20 - 2 * one_way(db, cell)
        catch = {"albacore": expected_cpue(*cell, 1), "bigeye": bigeye(*cell, 2)}  # bigeye was issued a month earlier
        catch = {name: cpue * 2.5 * fishing_days for name, cpue in catch.items()}
        assert ground["catch"] == pytest.approx(catch, abs=0.001)
        assert ground["value"] == pytest.approx(50 * catch["albacore"] + 7.5 * catch["bigeye"] - 20 * 900)
        assert ground["catch_unit"] == {"albacore": "fish", "bigeye": "kg"}
    values = [ground["value"] for ground in grounds.values()]
    assert values == sorted(values, reverse=True)
    assert [ground["rank"] for ground in grounds.values()] == list(range(1, 14))


def test_a_trip_leaves_today_while_the_forecast_lasts(tmp_path):
    today, project = duckdb.sql("SELECT today()").fetchall()[0][0], handmade.project_of({"albacore": FIJI})
    with handmade.filling(tmp_path, project) as db:
        add_forecast(db, project, "albacore", (today - timedelta(40)).replace(day=1), leads=5)
        sync_ports(db, {"suva": Port(lat=-18.13, lon=178.42)})
    with published(Home(tmp_path)) as db:
        terms = "SELECT departure FROM trip_terms('suva', MAP {'albacore': 1}, 2500, 9, 8, 0, NULL, NULL)"
        assert db.sql(terms).fetchall()[0][0] - today in (timedelta(0), timedelta(1))  # midnight may pass


def test_a_trip_over_two_months_takes_each_ones_rate_for_its_days(db):
    cell = (-27.5, 177.5)
    ground, steaming = plan(db, "leaving := '2019-01-25'")[cell], one_way(db, cell)
    days = {1: 7 - steaming, 2: 13 - steaming}
    assert ground["revenue"] == pytest.approx(sum(50 * 2.5 * days[lead] * expected_cpue(*cell, lead) for lead in days))
    assert ground["arrives"] == date(2019, 1, 27)


@pytest.mark.parametrize(
    ("named", "changes", "left_out"),
    [
        ([], {}, set()),
        ([], {"prices": "MAP {'albacore': 50, 'bigeye': -1}"}, {CLOSED_TO_BIGEYE}),
        (["leaving := '2019-01-13'"], {}, set()),  # it is steaming home when the closure begins
        (["leaving := '2019-01-14'"], {}, {CLOSED_IN_FEBRUARY}),
        (["leaving := '2019-03-01'"], {}, {NOT_FISHED_IN_SUMMER}),
    ],
)
def test_a_ground_is_offered_only_if_it_has_a_rank_on_every_day_fished(db, named, changes, left_out):
    cells = set(db.execute("SELECT lat, lon FROM cells WHERE fishery = 'albacore'").fetchall())
    assert cells - set(plan(db, *named, **changes)) == {UNFISHED, RARELY_FISHED, *left_out}


def test_a_short_trip_keeps_to_the_grounds_that_leave_time_to_fish(db):
    assert set(plan(db, days=4)) == {cell for cell in plan(db) if one_way(db, cell) < 2} != set(plan(db))
    assert set(plan(db, port="'auckland'", days=7)) == {(-27.5, 177.5)}


def test_finer_cells_and_shorter_periods_take_the_rate_of_the_cell_that_holds_them(db):
    grounds = plan(db, prices="MAP {'albacore': 1, 'fine': 1}", days=16)
    assert set(grounds) == {(lat, lon) for lat in (-11.5, -10.5) for lon in (179.5, -179.5)}
    for cell, ground in grounds.items():
        half = 2.5 * ground["fishing_days"] / 2
        coarse = expected_cpue(-12.5, 177.5 if cell[1] > 0 else -177.5, 1)
        fine = expected_cpue(*cell, 1) + expected_cpue(*cell, 2)
        assert ground["catch"] == pytest.approx({"albacore": 2 * half * coarse, "fine": half * fine}, abs=0.001)


def test_a_vessel_has_its_own_edge_in_each_fishery(db):
    prices, cell = "MAP {'albacore': 50, 'bigeye': 7.5}", (-27.5, 177.5)
    usual, own = (plan(db, *named, prices=prices)[cell]["catch"] for named in ([], ["vessel := 'Ocean''s Pride'"]))
    assert own == pytest.approx({"albacore": 1.5 * usual["albacore"], "bigeye": usual["bigeye"] / 2}, abs=0.01)


def test_a_callers_columns_are_not_taken_for_the_macros_own(db):
    query = """SELECT port, t.lat, t.lon, value FROM (SELECT port, 20 AS effort, 8 AS price FROM ports),
               plan_trip(port, MAP {'albacore': 50}, 2500, effort, price, 900) t"""
    found = frame(db, query).filter(pl.col("port") == "auckland").drop("port").rows()
    wanted = {cell: ground["value"] for cell, ground in plan(db, port="'auckland'").items()}
    assert {(lat, lon): value for lat, lon, value in found} == wanted


@pytest.mark.parametrize(
    ("named", "changes", "cause"),
    [
        ([], {"port": "'Suva'"}, "no port Suva; the ports are: auckland, suva"),
        ([], {"port": "NULL"}, "no port"),
        ([], {"prices": "MAP {'albacore': 1, 'shark': 2}"}, "no forecast for the fishery shark"),
        ([], {"prices": "MAP {'shark': 2}"}, "no forecast for the fishery shark"),
        ([], {"prices": "MAP {}"}, "give prices by fishery"),
        ([], {"prices": "MAP {'albacore': NULL}"}, "price of albacore must be a number"),
        ([], {"prices": "MAP {'albacore': 1, 'seine': 1}"}, "per 1000 hooks and per day"),
        ([], {"prices": "MAP {'albacore': 1, 'shifted': 1}"}, "cells of albacore do not fit inside those of shifted"),
        ([], {"prices": "MAP {'albacore': 1, 'even': 1}"}, "cells of even do not fit inside those of albacore"),
        ([], {"prices": "MAP {'seine': 1}"}, "at most 1"),
        ([], {"effort": 2.5}, "single hooks"),
        ([], {"knots": 0}, "must be above 0"),
        ([], {"days": "NULL"}, "must be above 0"),
        ([], {"cost": -1}, "0 or more"),
        ([], {"days": 91}, "albacore has no forecast for some days"),
        (["leaving := '2018-12-31'"], {}, "start between 2019-01-01 and 2019-03-01"),
        (["vessel := 'Nobody'"], {}, "albacore has no vessel Nobody"),
        (["vessel := 'Nobody'"], {"days": 0.01}, "albacore has no vessel Nobody"),
    ],
)
def test_a_mistaken_question_is_an_error_and_not_an_empty_answer(db, named, changes, cause):
    with pytest.raises(duckdb.Error, match=cause):
        plan(db, *named, **changes)
