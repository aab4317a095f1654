from datetime import date

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from models import normals
from warehouse.calendar import Calendar
from warehouse.normals import NORMAL_YEARS


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(["month", "8day"]), st.dates(date(1950, 1, 1), date(2100, 1, 1)))
def test_every_day_lies_in_its_period_in_python_and_in_polars(period, day):
    calendar = Calendar(period)
    number = calendar.number(day)
    assert calendar.start(number) <= day < calendar.start(number + 1)
    numbers = calendar.numbers(pl.lit(day))
    assert pl.select(number=numbers, start=calendar.starts(numbers)).row(0) == (number, calendar.start(number))


def test_eight_day_periods_restart_each_year():
    calendar = Calendar("8day")
    last = calendar.number(date(2020, 12, 31))
    assert [calendar.start(last + step) for step in range(3)] == [
        date(2020, 12, 26),
        date(2021, 1, 1),
        date(2021, 1, 9),
    ]
    assert calendar.periods_in(12) == 46


def test_the_fishing_history_spans_the_years_that_climatology_averages():
    """The packages may not import each other. If these differed, a figure could rest on sets that nobody screened."""
    assert NORMAL_YEARS == normals.NORMAL_YEARS
