"""Logbooks that are not one row per set with signed positions."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.warehouse.sources.catch.logbooks import HEADER, LOGBOOK, ROWS, SUMS, read, refusal, sums, write
from warehouse.ingest.sets import loading
from warehouse.sources.catch import sheet

JULY = ("2019-07", -12.5, 172.5)
LONG = "haul,date,vessel,lat,lon,hooks,species,number,fate"
BY_SPECIES = LOGBOOK["columns"] | {"species": "species", "catch": "number"}
LONG_KEYS = {"columns": BY_SPECIES | {"set": "haul"}, "species": {"ALB": ["Albacore", "ALB"]}}


def long_log(folder, *rows):
    rows = [f"{haul},2019-07-01,A,-12,172,{rest}" for haul, rest in rows]
    return write(folder, rows, header=LONG)


@settings(derandomize=True, max_examples=10, deadline=None)
@given(
    st.lists(st.tuples(st.integers(1, 5), st.sampled_from(["ALB", "albacore", "YFT"]), st.integers(0, 9)), min_size=1)
)
def test_each_sets_effort_counts_once_wherever_its_rows_lie(tmp_path_factory, rows):
    rows = [*rows, (1, "ALB", 1)]
    path = long_log(tmp_path_factory.mktemp("log"), *((haul, f"1000,{kind},{n},kept") for haul, kind, n in rows))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sheet, "BLOCK_ROWS", 2)
        found = sums(path, **LONG_KEYS)
    assert found == {JULY: (len({haul for haul, *_ in rows}), sum(n for _, kind, n in rows if kind != "YFT"))}


def test_effort_written_once_an_empty_set_and_a_bad_row(tmp_path):
    sound = [(1, "1000,YFT,4,"), (1, ",ALB,5,"), (2, "1000,,,"), (3, "1000,ALB,,"), (3, "1000,YFT,1,")]
    found = read(long_log(tmp_path, *sound, (4, "1000,ALB,9,"), (4, "1000,ALB,-1,")), **LONG_KEYS)
    assert found.sums == {JULY: (2, 5)}
    assert found.quarantine.select("line", "reason").rows() == [(7, "negative catch of ALB")]


@pytest.mark.parametrize("place", [",", "-125,172", "inf,172", "-12,?"])
def test_untidy_rows_stay_with_their_set_and_unnamed_fish_are_no_zero(tmp_path, place):
    rows = [f"1,2019-07-01,A.,{place},1000,ALB.,5,", "1,2019-07-01,A,-12,172,1000,YFT,1,"]
    rows.append("2,2019-07-01,A,-12,172,1000,,3,")
    assert sums(write(tmp_path, rows, header=LONG), **LONG_KEYS) == {JULY: (1, 5)}


@pytest.mark.parametrize(
    ("keys", "second", "cause"),
    [
        (LONG_KEYS | {"species": {"ALB": "Germon"}}, "1000,YFT,1,kept", "no set has any ALB"),
        (LONG_KEYS | {"where": {"species": "ALB"}}, "1000,ALB,1,kept", "would lose the sets that caught none"),
        (LONG_KEYS, "2000,YFT,1,kept", "line 2: the rows of this set differ in effort"),
        (LONG_KEYS | {"columns": BY_SPECIES}, "1000,ALB,1,kept", "Map `set`"),
        (LONG_KEYS | {"where": {"fate": "kept"}}, "1000,YFT,1,lost", "keeps only some rows of this set"),
        ({"species": {"ALB": "number"}}, "1000,YFT,1,kept", "`species` shows a row per set and species"),
        ({"species": {"ALB": "number"}, "where": {"species": "ALB"}}, "1000,YFT,1,kept", "`species` shows a row"),
    ],
)
def test_what_would_miscount_sets_is_refused(tmp_path, keys, second, cause):
    assert cause in refusal(long_log(tmp_path, (1, "1000,ALB,5,kept"), (1, second)), **keys)


def test_where_may_pick_the_target_species_but_not_the_one_caught(tmp_path):
    rows = [*(f"{row},ALB" for row in ROWS), f"{ROWS[0]},BET"]
    assert sums(write(tmp_path, rows, header=f"{HEADER},Target"), where={"Target": "ALB"}) == SUMS
    assert "`art` shows a row" in refusal(write(tmp_path, rows, header=f"{HEADER},art"), where={"art": "ALB"})


def test_hemispheres_in_columns_of_their_own(tmp_path):
    places = ["12°30',s,172.5,East", "-12.5,S,172.5,E", "-12.5,,172.5,E", "12.5,N,172.5,W"] * 2
    rows = [f"2019-07-01,{place},1000,5" for place in [*places, "12.5,,172.5,E", "-12.5,N,172.5,E", "1,E,2,N"]]
    path = write(tmp_path, rows, header="date,lat,N/S,lon,E/W,hooks,alb")
    found = read(path, columns=LOGBOOK["columns"] | {"north_south": "N/S", "east_west": "E/W"})
    assert found.sums == {JULY: (6, 30), ("2019-07", 12.5, -172.5): (2, 10)}
    assert found.quarantine["line"].to_list() == [10, 11, 12]
    assert "`N/S`. Map that as `north_south`" in refusal(path)


def test_a_quadrant_refuses_only_positions_that_have_no_sign(tmp_path):
    header = f"{HEADER},Quadrant"
    assert "`Quadrant`" in refusal(write(tmp_path, ["2019-07-01,A,0,5,1000,5,2"], header=header))
    assert sums(write(tmp_path, ["2019-07-01,A,-12,172,1000,5,2"], header=header)) == {JULY: (1, 5)}


@pytest.mark.parametrize(("blank_catch", "expected"), [(None, (2, 7)), ("zero", (3, 7)), ("unknown", (1, 3))])
def test_columns_are_summed(tmp_path, blank_catch, expected):
    path = write(tmp_path, [f"2019-07-01,A,-12,172,1000,{two}" for two in ("1,2", ",4", ",")], header=f"{HEADER},more")
    assert sums(path, species={"ALB": ["alb", "more"]}, blank_catch=blank_catch) == {JULY: expected}


def test_a_set_is_stored_with_all_that_names_it(tmp_path):
    path = write(
        tmp_path, ["2019-07-01,O'Hara  2,-12.5,172.25,2400,30,4,T-17,deep"], header=f"{HEADER},bet,Set ID,gear"
    )
    warehouse = read(path, species={"BET": "bet", "ALB": "alb"}, factors=["gear"])
    query = (
        "SELECT day::VARCHAR, lat, lon, side, effort, catch, vessel, set_code, factors, file, line FROM private.sets"
    )
    assert warehouse.db.execute(query).fetchall() == [
        ("2019-07-01", -12.5, 172.25, 0, 2.4, {"ALB": 30, "BET": 4}, "O'HARA 2", "T-17", {"gear": "DEEP"}, str(path), 2)
    ]


@pytest.mark.parametrize("row_group", [1, 2, 3, 4, 5])
def test_no_set_is_lost_between_blocks_and_row_groups(tmp_path, monkeypatch, row_group):
    monkeypatch.setattr(sheet, "BLOCK_ROWS", 3)
    monkeypatch.setattr(loading, "ROW_GROUP", row_group)
    assert sums(write(tmp_path, [ROWS[0], "2019-07-02,A,-12,172,0,0", *ROWS[1:]])) == SUMS
