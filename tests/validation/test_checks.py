import re
from datetime import date

import numpy as np
import polars as pl
import pytest

from validation.data_docs import subject_page
from validation.expectations import known
from validation.inputs import check_catch, check_ocean, check_periods
from validation.outputs import check_features, check_forecasts
from validation.verdicts import judge

DAY = date(2020, 1, 1)
CELLS = pl.DataFrame({"lat": [2.5, 7.5], "lon": 172.5, "period_start": DAY, "file": "input.csv", "line": [2, 3]})
CATCH = CELLS.with_columns(effort=100.0, catch=500.0, cpue=5.0)
OCEAN = CELLS.drop("line").with_columns(layer=pl.lit("cells"), variable=pl.lit("sst"), value=28.0)
FORECASTS = CELLS.drop("file", "line").with_columns(
    issued=DAY, target_start=DAY, lead=1, cpue=5.0, cpue_p10=1.0, cpue_p90=9.0, p_central=0.5, p_catch=0.9
)
RANGE = np.array([[0, 2], [1000, 20]])  # the lowest and highest catch near each cell


def second_row(rows, **values):
    return pl.concat([rows[0], rows[1].with_columns(**{k: pl.lit(v, rows.schema[k]) for k, v in values.items()})])


def refusals(verdicts):
    return " ".join(verdict.message for verdict in verdicts if verdict.refuses)


def test_sound_data_passes():
    verdicts = [
        *check_catch("catch.a", CATCH, "fish per 1000 hooks"),
        *check_ocean("ocean.sst", second_row(OCEAN, value=-1.9), "sst"),
        *check_forecasts("kriging", FORECASTS, *RANGE),
    ]
    assert all(verdict.success for verdict in verdicts)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"catch": -731.5}, "not negative"), ({"effort": 0}, "above 0"), ({"cpue": float("nan")}, "never missing")],
)
def test_bad_catch_is_refused_with_its_place_and_without_its_value(change, cause):
    verdicts = check_catch("catch.a", second_row(CATCH, **change), "tonnes per day")
    assert "input.csv, line 3, 2020-01-01, cell at lat 7.5, lon 172.5" in refusals(verdicts)
    assert cause in refusals(verdicts)
    page = subject_page("tuna: catch.a", "today", verdicts, is_simulated=False)
    assert "731" not in refusals(verdicts) + page
    assert re.search(rf"✗ error</td>\s*<td>[^<]*{cause}</td>\s*<td>2</td>\s*<td>1</td>", page)


def test_one_cell_over_a_fish_a_hook_warns_but_a_whole_file_is_refused():
    one_cell = check_catch("catch.a", second_row(CATCH, effort=0.1, cpue=5000), "fish per 1000 hooks")
    assert not refusals(one_cell)
    assert not all(verdict.success for verdict in one_cell)
    assert "check the units" in refusals(check_catch("catch.a", CATCH.with_columns(effort=0.1), "fish per 1000 hooks"))


def test_empty_doubled_and_unphysical_batches_are_refused():
    assert "some fishing lies in" in refusals(check_catch("catch.a", CATCH.clear(), "tonnes per day"))
    assert "one row per period" in refusals(check_catch("catch.a", pl.concat([CATCH, CATCH]), "tonnes per day"))
    assert "between -4 and 46 °C" in refusals(check_ocean("ocean.sst", second_row(OCEAN, value=301), "sst"))


def test_gaps_and_thin_coverage_only_warn():
    periods = pl.DataFrame({"period_start": [DAY, date(2020, 2, 1)], "share": [0.1, None]})
    failed = [verdict for verdict in check_periods("ocean.chl", periods, over_the_sea=True) if not verdict.success]
    assert [verdict.severity for verdict in failed] == ["warning", "warning"]


@pytest.mark.parametrize(
    "change",
    [
        {"cpue": float("nan")},
        {"cpue": -1},
        {"cpue": 61},
        {"cpue": 0.1},
        {"p_catch": -1},
        {"cpue_p10": 10},
        {"p_central": 1.1},
        {"lat": 2.5},
    ],
)
def test_an_unsound_forecast_is_refused(change):
    assert "forecasts.kriging: 2020-01-01" in refusals(
        check_forecasts("kriging", second_row(FORECASTS, **change), *RANGE)
    )


def test_a_sample_from_the_issue_period_is_refused():
    assert "before the issue" in refusals(check_features("kriging", CATCH.with_columns(is_central=True), DAY))


def test_a_crashed_expectation_says_so():
    assert "could not check" in refusals(judge("catch.a", CATCH, [known("absent")], str))
