import pytest

from tests.warehouse.sources.catch.logbooks import HEADER, LOGBOOK, ROWS, SUMS, read, refusal, sums, write


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("2019-07-01,A,-24.731,133.917,2000,7", "on land far from any sea"),
        ("2019-07-01,A,39.731,260.917,2000,7", "on land far from any sea"),
        ("2019-07-01,A,-12,172,-2000,7", "negative effort"),
        ("2019-07-01,A,-12,172,2000,-7", "negative catch of ALB"),
        ("2019-07-01,A,,172,2000,7", "no position"),
        ("2019-07-01,A,0,0,2000,7", "no position"),
        ("2019-07-01,A,172,-12,2000,7", "position off the globe (lat, lon)"),
        ("2019-07-01,A,-12,1e30,2000,7", "position off the globe (lat, lon)"),
        ("2019-07-01,A,12X,172,2000,7", "unreadable position (lat, lon)"),
        ("2019-02-30,A,-12,172,2000,7", "no readable date (date)"),
        ("Total,,,,9600,1252.5", "no readable date (date)"),
        ("2919-07-01,A,-12,172,2000,7", "date before 1900 or over a year ahead"),
        ("2019-07-01,A,-12,172,2000,7 lb", "catch of ALB is not a number"),
        ("2019-07-01,A,-12,172,inf,7", "effort above a billion"),
        ("2019-07-01,A,-12,172,2,000,7", "more fields than the header has"),
    ],
)
def test_an_impossible_row_is_quarantined_and_the_rest_count(tmp_path, row, reason):
    path = write(tmp_path, [*ROWS[:2], "", row, *ROWS[2:]])
    batch = read(path)
    assert batch.quarantine.drop("content").rows() == [(str(path), 5, reason)]
    assert f"date={row.split(',')[0]}; lat=" in batch.quarantine["content"][0]
    assert sums(path) == SUMS


def test_a_position_just_ashore_counts(tmp_path):
    assert sums(write(tmp_path, ["2019-07-01,A,-33.87,151.0,2000,7"])) == {("2019-07", -32.5, 152.5): (2, 7)}


def test_many_impossible_rows_refuse_the_file_without_quoting_it(tmp_path):
    inland = "2019-07-01,A,-24.731,133.917,2468,1357"
    assert read(write(tmp_path, ROWS * 100 + [inland] * 20)).quarantine.height == 20
    path = write(tmp_path, ROWS * 100 + [inland] * 22)
    message = refusal(path).removeprefix(str(path))
    assert "22 of 422 rows" in message
    assert "on land far from any sea in 22, first on line 402" in message
    assert not any(secret in message for secret in ("24.7", "133", "2468", "1357"))


def test_no_effort_and_blank_catch_are_unknown_not_zero(tmp_path):
    path = write(tmp_path, [*ROWS, "2019-07-02,A,-12,172,0,9", "2019-07-03,A,,,,", "2019-07-04,A,-12,172,1000,"])
    assert sums(path) == SUMS
    assert read(path).staged.notes == [
        f"{path}: 2 rows left out: no effort.",
        f"catch.source: 1 row left out: catch of ALB unknown; the first is in {path}, line 8.",
    ]
    assert sums(path, blank_catch="zero")["2019-07", -12.5, 172.5] == (5, 42.5)


def test_blanks_are_doubtful_in_a_logbook_that_never_writes_zero(tmp_path):
    path = write(tmp_path, ["2019-07-04,A,-12,172,1000,", "2019-07-04,A,-12,172,1000,8"] * 20)
    assert "blank_catch" in refusal(path)
    assert list(sums(path, blank_catch="unknown").values()) == [(20, 160)]


def test_units_of_effort_are_never_summed(tmp_path):
    rows = [f"{row},HOOKS " for row in ROWS] + ["2019-07-01,A,-12,172,3,9,DAYS", "2019-07-01,A,-12,172,4,1,FDAYS"]
    path = write(tmp_path, rows, header=HEADER + ",Effort Units")
    assert sums(path) == SUMS
    assert list(sums(path, effort_unit="days").values()) == [(3, 9)]
    assert list(sums(path, effort_unit="days", where={"effort units": "fdays"}).values()) == [(4, 1)]
    assert "never summed" in refusal(path, effort_unit="days", where={"Effort Units": ["DAYS", "FDAYS"]})
    assert "left out: other values of `Effort Units`" in refusal(path, effort_unit="sets")


def test_unit_columns_are_known_by_what_they_hold(tmp_path):
    rows = [f"{row},hooks,nr,East" for row in ROWS] + [f"{ROWS[0]},trips,nr,West", f"{ROWS[0]},hooks,kg,West"]
    assert sums(write(tmp_path, rows, header=HEADER + ",unit,CatchUnit,business unit")) == SUMS


@pytest.mark.parametrize("header", ["management unit", "Unit"])
@pytest.mark.parametrize("names", ["ABCD", "DDDD", "TTDH"])
def test_letters_are_not_units(tmp_path, header, names):
    rows = [f"{row},{name}" for row, name in zip(ROWS, names, strict=True)]
    assert sums(write(tmp_path, rows, header=f"{HEADER},{header}")) == SUMS


def test_effort_in_any_unit(tmp_path):
    rows = ["2019-07-01,A,-12,172,2.5 km (net),7,Km (net)", "2019-07-01,A,-12,172,3,9,hours"]
    found = read(write(tmp_path, rows, header=HEADER + ",unit"), effort_unit="Km (net)")
    assert (list(found.sums.values()), found.staged.unit) == ([(2.5, 7)], "fish per km (net)")


def test_totals_of_several_months_are_left_out(tmp_path):
    rows = ["2019,7,7,-12,172,1000,5", "2019,7,9,-12,172,9000,1"]
    path = write(tmp_path, rows, header="Year,MonthStart,MonthEnd,lat,lon,hooks,alb")
    columns = LOGBOOK["columns"] | {"date": None, "year": "Year", "month": "MonthStart"}
    assert list(sums(path, columns=columns).values()) == [(1, 5)]


def test_where_picks_rows(tmp_path):
    assert sums(write(tmp_path), where={"vessel": "AÏDA"}) == {("2019-07", -12.5, 172.5): (4, 42.5)}
