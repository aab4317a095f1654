from datetime import date
from functools import partial

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.warehouse.sources.catch.logbooks import LOGBOOK, refusal, sums, write
from warehouse.sources.catch import dates, spelling

quick = settings(derandomize=True, max_examples=15, deadline=None)


def spelled(texts, reader, **options):
    return spelling.by_distinct(pl.Series(texts, dtype=pl.String), partial(reader, **options)).to_list()


def test_positions():
    south = ["-12.5", "12.5S", "12,5 s", "S12.5", "12°30'S", "12º30′00″S", "12 30 S", "12-30S", "−12.5", "(12.5)"]
    south += ["-12°30'", "12.5° South", "南纬12度30分", "１２．５Ｓ", "12:30:00S", "-12.5S"]
    assert spelled(south, spelling.degrees, positive="N", negative="S") == [-12.5] * len(south)
    assert spelled(["-0°30'", "0°30'N", " ", "n/a"], spelling.degrees, positive="N", negative="S") == [
        -0.5,
        0.5,
        None,
        None,
    ]
    wrong = ["12.5E", "-12.5N", "12°75'S", "N12S", "about 12", "12.5.1"]
    assert pl.Series(spelled(wrong, spelling.degrees, positive="N", negative="S")).is_nan().all(ignore_nulls=False)


@quick
@given(
    st.lists(st.tuples(st.integers(0, 179), st.integers(0, 59), st.integers(0, 59), st.sampled_from("EW")), min_size=1)
)
def test_any_degrees_minutes_and_seconds(angles):
    found = spelled(
        [f"{d:03}°{m:02}'{s}\"{side}" for d, m, s, side in angles], spelling.degrees, positive="E", negative="W"
    )
    assert found == pytest.approx([(d + m / 60 + s / 3600) * (1 if side == "E" else -1) for d, m, s, side in angles])


@quick
@given(st.lists(st.integers(0, 10**11), min_size=1), st.integers(0, 4), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_number_with_any_marks(integers, places, marks):
    values = [integer / 10**places for integer in integers]
    texts = [f"{value:,.{places}f}".translate(str.maketrans(",.", marks)) for value in values]
    assert spelled(texts, spelling.number, decimal=marks[1]) == values


def test_cwp_codes_name_the_corner_nearest_the_origin():
    squares = spelled(["6235140", "5100051 ", "6405175", "53100017000", "5,100,051"], spelling.cwp_square)
    assert [tuple(square.values()) for square in squares] == [
        (-37.5, 142.5, 5),
        (0.5, 51.5, 1),
        (7.5, -177.5, 5),
        (-10.5, -170.5, 1),
        (0.5, 51.5, 1),
    ]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("date;lat;lon;hooks;alb", "2019-07-01;12S;172E;2.400;30"),
        ("date,lat,lon,hooks,alb", '2019-07-01,12S,172E,"2,400",30'),
    ],
)
def test_a_doubtful_number_is_refused_until_the_mark_is_given(tmp_path, header, row):
    path = write(tmp_path, [row], header=header)
    assert "line 2: in `hooks`" in refusal(path)
    assert "400" not in refusal(path).removeprefix(str(path))
    assert list(sums(path, decimal="," if ";" in row else ".").values()) == [(2.4, 30)]


SPELLINGS = {
    "%Y-%m-%d": "mdy",
    "%Y/%m/%d 06:30": "dmy",
    "%Y-%m-%dT23:30:00+12:00": "dmy",
    "%Y%m%d": "dmy",
    "%Y年%m月%d日": "dmy",
    "%d %b %Y": "mdy",
    "%A, %B %d, %Y": "dmy",
    "%d-%b-%y": "mdy",
    "%d%b%Y": "ymd",
    "%d.%m.%Y": "dmy",
    "%m/%d/%y 6:30 PM": "mdy",
    "%y/%m/%d": "ymd",
}


@quick
@given(st.lists(st.dates(date(1960, 1, 1), date(2025, 12, 31)), min_size=1))
def test_any_date_in_any_spelling(days):
    texts = [day.strftime(spelling) for spelling in SPELLINGS for day in days]
    readings = dates.readings(pl.Series(texts))
    for place, order in enumerate(SPELLINGS.values()):
        assert readings[order].slice(place * len(days), len(days)).to_list() == days


def test_months_serial_numbers_and_nonsense():
    found = dates.readings(
        pl.Series(["2019-07", "7/2019", "July 2019", "201907", "43647", "2019-02-30", "Jul-19", "x"])
    )
    assert found["dmy"].to_list() == [date(2019, 7, 1)] * 5 + [None] * 3
    assert found["month"].to_list() == [True] * 4 + [False] * 4


def dated(folder, *days):
    return write(folder, [f"{day},A,-12,172,1000,5" for day in days])


def months(path, **keys):
    return sorted(month for month, _, _ in sums(path, **keys))


def test_one_telling_date_settles_the_order_for_the_file(tmp_path):
    assert months(dated(tmp_path, "01/02/2019", "13/03/2019")) == ["2019-02", "2019-03"]
    assert months(dated(tmp_path, "01/02/2019", "03/13/2019")) == ["2019-01", "2019-03"]
    assert months(dated(tmp_path, "02/02/2019")) == ["2019-02"]


def test_an_ambiguous_order_is_refused_with_the_key_that_settles_it(tmp_path):
    path = dated(tmp_path, "02/02/2019", "01/03/2019")
    assert "line 3" in refusal(path)
    assert "date_order" in refusal(path)
    assert months(path, date_order="mdy") == ["2019-01", "2019-02"]
    assert "date_order" in refusal(dated(tmp_path, "19-07-25"))


def test_mixed_orders_are_refused(tmp_path):
    assert "line 4" in refusal(dated(tmp_path, "13/02/2019", "14/02/2019", "02/15/2019"))
    assert "swapped" in refusal(dated(tmp_path, "2019-01-07", "2019-02-07", "13/07/2019"))


def test_year_month_and_day_in_columns_of_their_own(tmp_path):
    path = write(
        tmp_path, ["2019.0,Jul,20,-12,172,1000,5", "2019,7,21,-12,172,1000,6"], header="y,m,d,lat,lon,hooks,alb"
    )
    columns = LOGBOOK["columns"] | {"date": None, "year": "y", "month": "m"}
    assert months(path, columns=columns) == ["2019-07"]
    assert "8-day" in refusal(path, columns=columns, fishery={"period": "8day"})
    by_day = sums(path, columns=columns | {"day": "d"}, fishery={"period": "8day"})
    assert by_day == {("2019-07-20", -12.5, 172.5): (2, 11)}
