"""No forecast sees the future, with 8-day periods, the median label, support, factors and default delays."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from tests.flows.boats import DATE, SUPPORT, logbook, write

SEASONS = ["DJF", "JFM", "FMA", "MAM", "AMJ", "MJJ", "JJA", "JAS", "ASO", "SON", "OND", "NDJ"]
INDEX = '\n[index.oni]\npath = "oni.txt"\n'
FORECASTS = "SELECT * EXCLUDE (run_id, set_id) FROM {} WHERE issued = '2023-01-01' ORDER BY ALL"
ISSUE = date(2023, 1, 1)


def write_sources(site, change):
    """With `change`, all differs that the issue cannot know: catches, vessels, gear, and the season NDJ."""
    is_later = pl.lit(change) & (DATE >= ISSUE)
    sets = logbook(joining="2022-06-01").filter(DATE.is_between(date(2021, 10, 1), date(2023, 3, 31))).with_row_index()
    sets = sets.with_columns(
        fish=pl.when(is_later).then(2 * pl.col("fish").reverse()).otherwise("fish"),
        vessel=pl.when(is_later).then(pl.col("vessel").str.replace("Boat 3", "New")).otherwise("vessel"),
        gear=pl.when(is_later).then(pl.col("index") % 3).otherwise(pl.col("index") // 24 % 2),
    )
    write(site, sets.filter(pl.col("lat") < -26))
    corners = [pl.col(name) // 5 * 5 for name in ("lat", "lon")]
    sets.group_by("date", *corners).agg(pl.col("hooks", "fish").sum()).write_csv(site.config.with_name("public.csv"))
    values = np.random.default_rng(0).normal(size=39)
    values[23:] += change
    rows = [f"{SEASONS[step % 12]} {2021 + step // 12} 27.00 {value:.2f}" for step, value in enumerate(values)]
    site.config.with_name("oni.txt").write_text("\n".join(["SEAS YR TOTAL ANOM", *rows]))


@pytest.mark.parametrize("settings", ['period = "8day"\nlabel = "median"', 'period = "month"'])
def test_changing_what_came_later_moves_neither_a_run_nor_a_backtest(fleet, settings):
    support = SUPPORT.replace('year = "year", month = "month"', 'date = "date"')
    fleet.edit('catch_unit = "fish"', 'catch_unit = "fish"\nfactors = ["gear"]')
    fleet.edit("leads = 2\n", f"leads = 2\n{settings}\n{support}{INDEX}")
    changed = fleet.in_another_home("changed")
    write_sources(fleet, change=False)
    fleet.run(str(ISSUE))
    write_sources(changed, change=True)
    changed.backtest("2023-01-01", "2023-02-01")

    columns = "SELECT model, lead, lat, lon, cpue, cpue_p10, cpue_p90, p_central, is_central, p_catch FROM ({})"
    served = fleet.rows(columns.format(FORECASTS.format("forecasts")))
    assert served == changed.rows(columns.format(FORECASTS.format("backtests"))) and len(served) == 5 * 2 * 36
    for total in ("cpue) FROM observations", "cpue) FROM support_observations", "value) FROM indices"):
        assert fleet.value(f"SELECT sum({total}") != changed.value(f"SELECT sum({total}")
    labels = "SELECT is_central FROM observations WHERE period_start < '2023-01-01' ORDER BY period_start, lat, lon"
    agreed = np.equal(fleet.rows(labels), changed.rows(labels)).mean()
    assert agreed > 0.97  # rates are standardised by all that is known, which moves a few across the bar
