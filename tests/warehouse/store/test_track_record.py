from datetime import date

import pytest

from tests.warehouse.handmade import FIJI, add_forecast, add_skill, filling, project_of
from warehouse.home import Home
from warehouse.store.reading import published


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    folder, project = tmp_path_factory.mktemp("home"), project_of({"albacore": FIJI})
    with filling(folder, project) as db:
        add_forecast(db, project, "albacore", age=20)
        add_forecast(db, project, "albacore", date(2018, 12, 1), "live")
        add_forecast(db, project, "albacore", date(2018, 6, 1), "backtest", leads=1, cpue=lambda lat, *_: 40 + lat)
        for lead, skill in enumerate((0.1, 0.02, -0.1), 1):
            add_skill(db, "albacore", lead, 0.5, catch_delay=0)
            add_skill(db, "albacore", lead, skill, catch_delay=24)
    with published(Home(folder)) as db:
        yield db


def test_a_forecast_from_old_catch_is_judged_by_the_backtest_with_old_catch(db):
    assert db.execute("SELECT lead, catch_delay, actual_catch_delay, verdict FROM latest_skill").fetchall() == [
        (1, 24, 19, "better than climatology"),
        (2, 24, 19, "not clearly better than climatology"),
        (3, 24, 19, "worse than climatology"),
    ]


def test_outcomes_follow_the_cells_that_were_forecast_best_and_not_those_that_turned_out_best(db):
    query = "SELECT kind, target_start, samples, top_forecast, top_caught, all_caught, coverage FROM recent_outcomes"
    average = (4 * (12.5 + 17.5 + 22.5) + 2 * 27.5) / 14
    assert db.execute(query).fetchall() == [
        ("backtest", date(2018, 6, 1), 14, 27.5, 12.5, pytest.approx(average), pytest.approx(8 / 14)),
        ("live", date(2018, 12, 1), 14, 29.5, 27.5, pytest.approx(average), 1),
    ]
