from datetime import date

import pytest

from flows import backtest
from flows.runtime.failures import RunFailed

FIGURES = "SELECT model, lead, lat, lon, cpue, cpue_p10, cpue_p90, p_central FROM {} WHERE issued = ? ORDER BY ALL"


def test_a_backtest_covers_each_target_and_lead_and_equals_the_run_of_its_issue(site):
    site.backtest("2022-11", "2023-06")
    assert site.rows(
        "SELECT min(target_start), max(target_start), count(*), max(catch_delay) "
        "FROM backtests WHERE model = 'ensemble'"
    ) == [(date(2022, 11, 1), date(2023, 6, 1), 8 * 6 * 42, 12)]
    site.run("2023-01")
    issued = date(2023, 1, 1)
    assert site.rows(FIGURES.format("backtests"), issued) == site.rows(FIGURES.format("forecasts"), issued)

    rmse = site.value(
        "SELECT sqrt(avg((b.cpue - o.cpue) ^ 2)) FROM backtests b JOIN observations o "
        "ON (target_start, b.lat, b.lon) = (period_start, o.lat, o.lon) WHERE model = 'kriging' AND lead = 3"
    )
    assert site.value("SELECT rmse FROM skill WHERE (model, lead, kind) = ('kriging', 3, 'backtest')") == pytest.approx(
        rmse
    )
    assert site.rows("SELECT kind, count(*) FROM skill GROUP BY 1 ORDER BY 1") == [("backtest", 30), ("holdout", 30)]


def test_each_catch_delay_is_kept_apart_and_hides_that_much(site):
    for delay in (0, 17):
        site.backtest("2023-06", "2023-06", models=["persistence"], catch_delay=delay)
    assert site.rows("SELECT DISTINCT age_months FROM input_ages WHERE source LIKE 'catch%' ORDER BY 1") == [
        (1,),
        (18,),
    ]
    assert site.rows("SELECT catch_delay, count(*) FROM skill GROUP BY 1 ORDER BY 1") == [(0, 12), (17, 12)]


def test_finished_folds_are_reused_after_an_interruption(site, monkeypatch, capsys):
    store = backtest.store_backtest

    def fail_in_the_last_fold(db, new, *others):
        if new.issued.year == 2023:
            raise RuntimeError("power cut")
        store(db, new, *others)

    with monkeypatch.context() as patch, pytest.raises(RunFailed, match="power cut"):
        patch.setattr(backtest, "store_backtest", fail_in_the_last_fold)
        site.backtest("2022-01", "2023-03", models=["persistence"])
    site.backtest("2022-01", "2023-03", models=["persistence"])
    assert "3 folds, of which 2 were already done" in capsys.readouterr().err
    assert site.value("SELECT count(*) FROM backtests") == 2 * 15 * 6 * 42


def test_an_overlapping_backtest_replaces_its_rows_and_leaves_the_rest(site):
    for first, last in (("2023-01", "2023-09"), ("2023-06", "2023-12"), ("2023-01", "2023-09")):
        site.backtest(first, last, models=["climatology"])
    assert site.rows("SELECT count(*), count(DISTINCT (issued, lead, lat, lon)) FROM backtests") == [(12 * 6 * 42,) * 2]
