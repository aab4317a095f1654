"""A running mean is unknown to every forecast until its last month has ended."""

import re
from datetime import date

import duckdb
import pytest

from flows.forecasting.data import FisheryData
from flows.monitoring.progress import Progress
from flows.runtime.run import Run
from warehouse.config.project import load_project
from warehouse.simulation.project import write_demo
from warehouse.store.opening import MIGRATIONS, opened

FIGURES = "SELECT lead, lat, lon, cpue FROM {} WHERE model = 'kriging' AND issued = '2024-01-01' ORDER BY ALL"
DELAY = 'oni.simulated.txt"\ndelay_months = 1'


@pytest.fixture
def site(site):
    site.edit(DELAY, 'oni.simulated.txt"')
    return site


def test_januarys_issue_follows_the_season_that_ends_in_december_and_not_the_next(site):
    def forecasts(changed):
        oni = site.data / "oni.simulated.txt"
        oni.write_text(re.sub(rf"({changed} +\S+) +\S+", r"\1 2.9", oni.read_text()))
        site.run("2024-01", models=["kriging"])
        site.backtest("2024-01", "2024-01", models=["kriging"])
        return [site.rows(FIGURES.format(table)) for table in ("forecasts", "backtests")]

    first = forecasts("no season")
    assert forecasts("NDJ 2023") == first
    assert all(new != old for new, old in zip(forecasts("OND 2023"), first, strict=True))


def newest_known(site, name, days, is_current=False):
    """For the issue of each day, the number of the newest month of ONI that a model is given."""
    with opened(site.home) as db:
        run = Run(load_project(site.config), site.home, db, Progress())
        calendar = run.project.fishery[name].calendar
        data = FisheryData(run, name, calendar.number(date(2024, 6, 1)), is_current=is_current)
        known = [data.history.known_at(calendar.number(day) - data.first_period).indices["oni"] for day in days]
        return [int(each.values[each.end - 1]) for each in known]


def number_the_months(site):
    oni = site.data / "oni.simulated.txt"
    _, *rows = oni.read_text().splitlines()
    oni.write_text("".join(f"{row[:10]} {place % 12 + 1}.5\n" for place, row in enumerate(rows)))


@pytest.mark.parametrize(("delay", "past", "current"), [(0, 4, 4), (1, 4, 4), (2, 3, 4)])
def test_a_delay_counts_from_the_middle_month_and_a_current_run_waits_too(site, delay, past, current):
    site.edit('oni.simulated.txt"', f'oni.simulated.txt"\ndelay_months = {delay}')
    number_the_months(site)
    site.ingest()
    june = [date(2024, 6, 1)]
    assert [newest_known(site, "albacore", june, each) for each in (False, True)] == [[past], [current]]


def test_an_8_day_issue_waits_for_the_seasons_end(site):
    write_demo(site.config.parent, date(2024, 6, 1))
    site.keep_only("squid")
    site.edit(DELAY, 'oni.simulated.txt"')
    number_the_months(site)
    site.ingest()
    days = [date(2024, 1, 25), date(2024, 2, 2), date(2024, 2, 26), date(2024, 3, 5)]
    assert newest_known(site, "squid", days, is_current=True) == [11, 12, 12, 1]


@pytest.mark.parametrize("is_file_gone", [False, True])
def test_seasons_that_an_earlier_version_stored_wait_too(site, is_file_gone):
    number_the_months(site)
    site.ingest()
    with duckdb.connect(site.home.warehouse) as db:
        db.execute("ALTER TABLE private.index_months DROP COLUMN months_ahead")
        db.execute(next(MIGRATIONS.glob("*_running_seasons.sql")).read_text())
    if is_file_gone:
        (site.data / "oni.simulated.txt").unlink()
    site.ingest()
    assert newest_known(site, "albacore", [date(2024, 6, 1)]) == [4]
