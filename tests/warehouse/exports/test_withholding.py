from datetime import date

import pytest

from tests.warehouse import handmade
from warehouse.exports.withholding import screen_forecasts
from warehouse.home import Home
from warehouse.ingest.definition import define
from warehouse.store.database import insert, select
from warehouse.store.opening import opened

PROJECT = handmade.project_of({"tuna": {"lat": (-24, -23), "lon": (177, 180), "cell_degrees": 1}})
BUSY, TRIED, UNFISHED = 177.5, 178.5, 179.5
JANUARY, JUNE, LONG_AGO, LATER = date(2018, 1, 5), date(2018, 6, 5), date(2008, 6, 5), date(2019, 1, 5)
FLEET = [(BUSY, day, vessel) for day in (JANUARY, JUNE) for vessel in "ABC"]
BOTH_LEADS = {(TRIED, 1), (TRIED, 2)}


@pytest.fixture
def db(tmp_path):
    with opened(Home(tmp_path)) as db:
        define(db, PROJECT, "tuna")
        insert(db, "private.sheets", [{"sheet": 1, "source": "catch.logs", "species": ["ALB"], "effort_divisor": 1}])
        handmade.add_forecast(db, PROJECT, "tuna", leads=2)
        db.execute("UPDATE forecast_sets SET is_screened = false")
        yield db


def withheld(db, sets, main_member="kriging", public=()):
    rows = [dict(zip(("lon", "day", "vessel"), each, strict=True)) | {"catches": [5]} for each in sets]
    insert(db, "private.set_rows", rows, sheet=1, lat=-23.5, side=0, effort=1, is_replaced=False)
    db.execute(
        "INSERT INTO observations BY NAME SELECT DISTINCT 'tuna' AS fishery, lat, lon, "
        "date_trunc('month', day) AS period_start FROM private.set_rows"
    )
    insert(db, "ensemble_weights", [{"member": main_member}], fishery="tuna", model_id="model-1", cpue_weight=0.6)
    screen_forecasts(db, PROJECT, public)
    return set(select(db, "withheld_cells")["lon", "lead"].rows())


@pytest.mark.parametrize(
    ("sets", "wanted"),
    [
        ([(JUNE, "A"), (JUNE, "B"), (JANUARY, "C")], set()),
        ([(JUNE, "A"), (JUNE, "B")] * 9, BOTH_LEADS),
        ([(JUNE, "NO 1"), (JUNE, "NO. 1"), (JUNE, "B")], BOTH_LEADS),
        ([(JUNE, "A"), (JUNE, "B"), (JUNE, None)], BOTH_LEADS),
        ([(JUNE, "A"), (JUNE, "B"), (LONG_AGO, "C")], BOTH_LEADS),
        ([(JUNE, "A"), (JUNE, "B"), (LATER, "C")], BOTH_LEADS),
        ([(JUNE, None)] * 3, BOTH_LEADS),
    ],
)
def test_a_cell_needs_three_vessels_that_the_forecast_read(db, sets, wanted):
    assert withheld(db, FLEET + [(TRIED, *each) for each in sets]) == wanted


@pytest.mark.parametrize(("sets", "wanted"), [(2, BOTH_LEADS), (3, set())])
def test_sets_count_instead_in_a_logbook_that_names_no_vessel(db, sets, wanted):
    assert withheld(db, [(lon, day, None) for lon, day, _ in FLEET] + [(TRIED, JUNE, None)] * sets) == wanted


@pytest.mark.parametrize(
    ("main_member", "last_by_one_boat", "wanted"),
    [
        ("kriging", JANUARY, set()),
        ("climatology", JANUARY, {(TRIED, 1)}),
        ("persistence", JANUARY, set()),
        ("persistence", date(2018, 9, 5), BOTH_LEADS),
    ],
)
def test_a_baseline_with_most_weight_is_judged_by_the_sets_that_it_copies(db, main_member, last_by_one_boat, wanted):
    sets = [*FLEET, *((TRIED, JUNE, vessel) for vessel in "ABC"), (TRIED, last_by_one_boat, "A")]
    assert withheld(db, sets, main_member) == wanted


def test_a_fleet_of_two_is_withheld_even_where_it_never_fished(db):
    assert {lon for lon, _ in withheld(db, FLEET[:2])} == {BUSY, TRIED, UNFISHED}


def test_a_publishers_figures_are_public_already(db):
    assert withheld(db, FLEET[:1], public=["catch.logs"]) == set()


def test_a_sum_whose_sets_are_not_held_is_withheld(db):
    insert(db, "observations", [{"period_start": date(2017, 1, 1)}], fishery="tuna", lat=-23.5, lon=TRIED)
    assert withheld(db, FLEET) == BOTH_LEADS


def test_a_fishery_with_no_sets_at_all_is_withheld_whole(db):
    assert len(withheld(db, [])) == 6


def test_sets_that_come_later_do_not_open_an_earlier_forecast(db):
    assert withheld(db, [*FLEET, (TRIED, JUNE, "A")]) == withheld(db, [(TRIED, JUNE, name) for name in "BC"])
    assert select(db, "withheld_cells").height == 2
