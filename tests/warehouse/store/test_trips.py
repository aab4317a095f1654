import re
from datetime import date
from pathlib import Path

import duckdb
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.warehouse import handmade
from tests.warehouse.handmade import FIJI, RARELY_FISHED, UNFISHED, add_forecast, area, expected_cpue, feature, square
from warehouse.home import Home
from warehouse.store.reading import published

SUVA = (-18.13, 178.42)
CLOSED = (-22.5, 177.5)
COOKBOOK = Path(__file__).parents[3] / "docs" / "cookbook.md"


def bycatch(lat, lon, lead):
    return (lon % 360 - 170) ** 2 + lead


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    project = handmade.project_of(
        {
            "albacore": FIJI,
            "bigeye": FIJI,
            "northern": FIJI | {"lat": (-20, -10)},
            "coarse": {"lat": (-25, -10), "lon": (170, -175), "cell_degrees": 15},
        },
        {
            "reserve": area(folder / "reserve.json", "closure", feature(square(176, -24, 177, -23))),
            "licence": area(folder / "licence.json", "zone", feature(square(175, -25, -179, -15), name="Fiji")),
        },
    )
    with handmade.filling(folder, project) as db:
        add_forecast(db, project, "albacore")
        for month in (11, 12):
            add_forecast(db, project, "albacore", date(2018, month, 1))
        add_forecast(db, project, "bigeye", date(2018, 12, 1), leads=3, cpue=bycatch)
        add_forecast(db, project, "northern")
        add_forecast(db, project, "coarse")
        handmade.add_skill(db, "albacore", 3, 0.1)
    return Home(folder)


@pytest.fixture(scope="module")
def db(home):
    with published(home) as db:
        yield db


def miles(one, other):
    lat, lon = np.radians([one, other]).T
    a, b = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]).T
    return np.arctan2(np.linalg.norm(np.cross(a, b)), a @ b) * 6371.009 / 1.852


POSITIONS = st.tuples(st.floats(-90, 90), st.floats(-180, 360))


@settings(derandomize=True, deadline=None)
@given(POSITIONS, POSITIONS)
def test_distances_follow_the_great_circle(db, one, other):
    [(found,)] = db.execute("SELECT nautical_miles(?, ?, ?, ?)", [*one, *other]).fetchall()
    assert found == pytest.approx(miles(one, other), rel=1e-5, abs=0.01)


def test_best_grounds_are_the_open_fished_cells_in_range_on_both_sides_of_180(db):
    cells = db.execute("SELECT lat, lon FROM cells WHERE fishery = 'albacore'").fetchall()
    wanted = [cell for cell in cells if miles(SUVA, cell) <= 760 and cell not in (CLOSED, RARELY_FISHED, UNFISHED)]
    found = db.execute("SELECT lat, lon, distance_nm, cpue FROM best_grounds('albacore', ?, ?, 760, 2)", SUVA)
    assert max(miles(SUVA, cell) for cell in (CLOSED, RARELY_FISHED, UNFISHED)) < 760
    assert found.fetchall() == [
        (*cell, round(miles(SUVA, cell)), expected_cpue(*cell, 2))
        for cell in sorted(wanted, key=lambda cell: -expected_cpue(*cell, 2))
    ]


def test_a_callers_columns_are_not_taken_for_the_macros_own(db):
    ports = "(SELECT 'albacore' AS fishery, -18.13 AS lat, 178.42 AS lon, 2 AS lead)"
    joined = db.execute(f"SELECT g.* FROM {ports}, best_grounds(fishery, lat, lon, 600, lead) g ORDER BY rank")
    assert joined.fetchall() == db.execute("FROM best_grounds('albacore', -18.13, 178.42, 600, 2)").fetchall()


def test_zones_weigh_their_open_cells_by_area(db):
    cells = {(-17.5, 177.5): 1, (-17.5, -177.5): 0.2, (-22.5, -177.5): 0.2}
    weights = [share * np.cos(np.radians(lat)) for (lat, _), share in cells.items()]
    mean = np.average([expected_cpue(*cell, 1) for cell in cells], weights=weights)
    found = db.execute("SELECT zone, cells, cpue FROM zone_forecasts WHERE fishery = 'albacore' AND lead = 1")
    assert found.fetchall() == [("Fiji", 3, pytest.approx(mean))]


def test_the_trade_off_compares_the_same_period_in_relative_terms(db):
    query = "SELECT lat, lon, score FROM trade_off('albacore', MAP {'bigeye': 0.5}, 1)"
    lat, lon, score = np.array(db.execute(query).fetchall()).T
    target, avoided = expected_cpue(lat, lon, 1), bycatch(lat, lon, 2)  # bigeye was issued a month earlier
    assert len(score) == 13
    assert score == pytest.approx(target / target.mean() - 0.5 * avoided / avoided.mean())
    assert list(score) == sorted(score, reverse=True)


def test_cells_where_the_bycatch_is_unknown_are_not_offered(db):
    query = "SELECT DISTINCT lat FROM trade_off('albacore', MAP {'bigeye': 1, 'northern': 1}, 1) ORDER BY lat"
    assert db.execute(query).fetchall() == [(-17.5,), (-12.5,)]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("best_grounds('albacor', -18, 178, 600, 1)", "no forecast for the fishery albacor"),
        ("best_grounds('albacore', -18, 178, 600, 9)", "no forecast for the fishery albacore at lead 9"),
        ("best_grounds('albacore', 178, -18, 600, 1)", "latitude first"),
        ("trade_off('albacore', MAP {'bigeye': 1, 'shark': 1}, 1)", "shark has no forecast"),
        ("trade_off('albacore', MAP {'coarse': 1}, 1)", "coarse has no forecast for the same cells"),
        ("trade_off('albacore', MAP {'bigeye': 1}, 3)", "bigeye has no forecast for the same cells and period"),
    ],
)
def test_a_mistaken_question_is_an_error_and_not_an_empty_answer(db, query, cause):
    with pytest.raises(duckdb.Error, match=cause):
        db.execute(f"FROM {query}").fetchall()


def test_changes_compare_each_period_with_the_issue_before(db):
    query = "SELECT DISTINCT fishery, previous_issued, lead, change, normal_change, catch_change + ocean_change"
    assert db.execute(f"{query} FROM forecast_changes ORDER BY lead").fetchall() == [
        ("albacore", date(2018, 12, 1), lead, -1, -1, 0) for lead in (1, 2)
    ]


@pytest.mark.parametrize("query", re.findall(r"```sql\n(.*?)```", COOKBOOK.read_text(encoding="utf-8"), re.DOTALL))
def test_the_cookbook_has_answers_from_an_attached_file(home, tmp_path, query):
    (tmp_path / "copy.duckdb").write_bytes(home.published.read_bytes())
    with duckdb.connect() as db:
        db.execute(f"ATTACH '{tmp_path / 'copy.duckdb'}' AS other (READ_ONLY); USE other")
        assert db.execute(query).fetchall()


def test_every_macro_has_a_comment(db):
    query = "SELECT comment FROM duckdb_functions() WHERE database_name = current_database()"
    comments = [comment for (comment,) in db.execute(query).fetchall()]
    assert comments
    assert all(comments)
