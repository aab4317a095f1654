from datetime import date, timedelta

import pytest

from tests.warehouse.sources.catch.logbooks import SOURCE, read, write
from warehouse.calendar import Calendar
from warehouse.ingest.sets.completeness import period_ends


def stopping_early(tmp_path, days, period="month"):
    db, calendar = read(write(tmp_path, [f"{day},A,-12,172,2000,3" for day in days])).db, Calendar(period)
    return [calendar.name(each) for each in period_ends(db, SOURCE, calendar).filter("stops_early")["period"]]


def days(first, last, step=1):
    return [first + timedelta(count) for count in range(0, (last - first).days + 1, step)]


@pytest.mark.parametrize(("period", "found"), [("month", ["2020-06"]), ("8day", ["2020-06-09"])])
def test_an_export_that_ends_in_mid_period(tmp_path, period, found):
    assert stopping_early(tmp_path, days(date(2020, 1, 1), date(2020, 6, 11)), period) == found


def test_a_fleet_that_fishes_now_and_then_or_writes_monthly_totals(tmp_path):
    assert stopping_early(tmp_path, days(date(2020, 1, 1), date(2020, 12, 24), 9)) == []
    assert stopping_early(tmp_path, [date(2020, month, 1) for month in range(1, 13)]) == []


def test_a_season_that_ends_when_it_did_before(tmp_path):
    seasons = [day for year in (2019, 2020) for day in days(date(year, 7, 1), date(year, 10, 14))]
    assert stopping_early(tmp_path, seasons) == ["2019-10"]
