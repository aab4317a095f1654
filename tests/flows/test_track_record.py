"""The track record, through the real flows, under what users do to it."""

from contextlib import ExitStack
from datetime import date

import polars as pl
import pytest

import models
from flows.forecasting.training import _shared_code
from flows.runtime.failures import RunFailed
from tests import clock
from tests.flows.boats import DATE, logbook, write

SCORES = "SELECT * FROM skill WHERE model = ? ORDER BY ALL"


@pytest.fixture
def on_day():
    with ExitStack() as days:
        yield lambda *day: days.enter_context(clock.on_day(date(*day)))


def test_a_short_backtest_of_one_model_leaves_the_score_of_another(fleet):
    write(fleet, logbook())
    fleet.backtest("2023-01", "2024-06", models=["kriging"])
    before = fleet.value(skill := "SELECT list(skill ORDER BY lead) FROM skill WHERE model = 'kriging'")
    fleet.backtest("2023-06", "2023-06", models=["persistence"])
    assert fleet.value(skill) == pytest.approx(before, abs=0.003)
    periods = fleet.rows("SELECT DISTINCT model, periods FROM skill WHERE skill NOTNULL ORDER BY 1")
    assert periods == [("climatology", 18), ("kriging", 18), ("persistence", 1)]


def test_a_mistyped_catch_in_a_training_year_is_not_skill(fleet):
    """The month is accepted, so the slip does reach the models."""
    fleet.edit('catch_unit = "fish"', 'catch_unit = "fish"\nfactors = []\naccept = ["2022-03"]')
    skills = []
    for times in (1, 1000):
        is_slip = (date(2022, 3, 9) == DATE) & (pl.col("vessel") == "Boat 1")
        sets = logbook(joining="2030-01-01").with_columns(hooks=200_000)
        write(fleet, sets.with_columns(pl.col("fish") * pl.when(is_slip).then(times).otherwise(1)))
        fleet.backtest("2023-02", "2023-12", models=["kriging"])
        skills.append(fleet.value("SELECT skill FROM skill WHERE model = 'kriging' AND lead = 1"))
    assert fleet.value("SELECT max(cpue) / median(cpue) FROM observations") > 30
    assert skills[1] == pytest.approx(skills[0], abs=0.05)


def test_a_live_forecast_is_scored_once_its_month_has_ended_and_a_replay_leaves_it_live(fleet, on_day):
    sets = logbook()
    write(fleet, sets.filter(date(2024, 6, 1) > DATE))
    on_day(2024, 6, 1)
    fleet.run(None)
    forecast = pl.DataFrame(fleet.rows("SELECT lat, lon, cpue FROM latest_forecasts WHERE lead = 1"), orient="row")

    write(fleet, sets.filter(date(2024, 6, 30) > DATE))
    live = "SELECT rmse FROM skill WHERE kind = 'live' AND model = 'ensemble'"
    on_day(2024, 6, 30)
    fleet.ingest()
    assert fleet.rows(live) == []
    on_day(2024, 7, 1)
    fleet.ingest()
    caught = fleet.rows("SELECT lat, lon, standardised_cpue FROM observations WHERE period_start = '2024-06-01'")
    both = forecast.join(pl.DataFrame(caught, orient="row"), ["column_0", "column_1"])
    assert fleet.value(live) == pytest.approx(((both[:, 2] - both[:, 3]) ** 2).mean() ** 0.5, rel=0.02)

    outcomes = "SELECT * FROM recent_outcomes WHERE kind = 'live'"
    before = fleet.rows(live), fleet.rows(outcomes)
    fleet.run("2024-06")
    assert (fleet.rows(live), fleet.rows(outcomes)) == before and len(before[1]) == 1
    assert fleet.value("SELECT count(*) FROM recent_outcomes WHERE kind = 'replay'") == 1


def test_forecasts_keep_their_meaning_when_the_settings_change(fleet):
    write(fleet, logbook().with_columns(other=pl.col("fish") // 3, copy="fish"))
    fleet.backtest("2023-06", "2023-07", models=["persistence"])
    original, before = fleet.config.read_text(), fleet.rows(SCORES, "persistence")
    for old, new in [
        ("leads = 2", 'leads = 2\nlabel = "median"'),
        ('ALB = "fish"', 'ALB = "other"'),
        ('catch_unit = "fish"', 'catch_unit = "fish"\nwhere = { vessel = ["Boat 1", "Boat 2"] }'),
    ]:
        fleet.config.write_text(original.replace(old, new))
        with pytest.raises(RunFailed, match=r"already has forecasts.*a new name"):
            fleet.ingest()
        assert fleet.rows(SCORES, "persistence") == before
    fleet.config.write_text(original.replace('ALB = "fish"', 'ALB = "copy"'))
    fleet.ingest()
    assert fleet.rows(SCORES, "persistence") == before


def test_a_backtest_past_the_end_of_the_catch_is_stored_at_its_true_delay(fleet):
    write(fleet, logbook().filter(date(2022, 7, 1) > DATE))
    for delay in (12, 13):
        fleet.backtest("2023-07", "2023-09", models=["climatology"], catch_delay=delay)
    stored = fleet.rows("SELECT month(issued), catch_delay, count(*) FROM backtests WHERE lead = 1 GROUP BY ALL")
    assert sorted(stored) == [(7, 12, 36), (7, 13, 36), (8, 13, 36), (9, 14, 36)]


def test_a_change_to_the_code_of_a_model_is_backtested_again(fleet, monkeypatch, tmp_path, capsys):
    write(fleet, logbook())
    monkeypatch.setattr(models, "__path__", [*models.__path__, tmp_path])
    for code, done in (("LEAF = 5", 0), ("LEAF = 5", 1), ("LEAF = 6", 0)):
        (tmp_path / "part.py").write_text(code)
        _shared_code.cache_clear()  # as in a new process
        fleet.backtest("2023-06", "2023-06", models=["climatology"])
        assert f"of which {done} were already done" in capsys.readouterr().err
    _shared_code.cache_clear()


def test_a_first_run_has_a_record_at_the_real_age_of_its_catch(site):
    site.run()
    record = site.rows("SELECT kind, catch_delay, actual_catch_delay, gain_over_fleet_low NOTNULL FROM latest_skill")
    assert record == [("holdout", 12, 12, True)] * 6
    assert "no track record" not in site.home.report.read_text().lower()


def test_holdouts_are_added_to_and_none_depends_on_later_catch(fleet):
    sets, figures = logbook(), "SELECT * EXCLUDE (run_id, set_id, work_hash) FROM holdouts WHERE {} ORDER BY ALL"
    write(fleet, sets.filter(date(2024, 3, 1) > DATE))
    fleet.run("2024-03")
    first, fits = fleet.value("SELECT run_id FROM runs"), "SELECT count(*) FROM models WHERE purpose = 'record'"
    fitted, kept = fleet.value(fits), fleet.rows(figures.format("issued < '2024-02-01'"))
    write(fleet, sets)
    fleet.run("2024-07")
    assert fleet.rows(figures.format(f"run_id = '{first}'")) == kept
    assert fleet.value(fits) == fitted and fleet.value("SELECT count(DISTINCT run_id) FROM holdouts") == 2

    # The ensemble's own holdouts too: its weights are those of their day.
    other, is_later = fleet.in_another_home("other"), date(2023, 7, 1) <= DATE
    write(other, sets.with_columns(fish=pl.when(is_later).then(pl.col("fish").reverse()).otherwise("fish")))
    other.run("2024-07")
    earlier, later = (figures.format(f"model = 'ensemble' AND issued {side} '2023-07-01'") for side in ("<=", ">"))
    assert other.rows(earlier) == fleet.rows(earlier) != []
    assert other.rows(later) != fleet.rows(later)


def test_a_run_forecasts_the_same_from_stored_holdouts_as_from_new_ones(fleet):
    write(fleet, logbook())
    fleet.run("2024-03")
    fresh, served = (
        fleet.in_another_home("fresh"),
        "SELECT cpue, p_central FROM latest_forecasts ORDER BY lead, lat, lon",
    )
    for each in (fleet, fresh):
        each.run("2024-07")
    assert fleet.rows(served) == fresh.rows(served)


def test_recent_catch_that_rests_on_two_vessels_is_withheld(fleet):
    sets = logbook(joining="2030-01-01")
    write(fleet, sets.filter((date(2024, 2, 1) > DATE) | pl.col("vessel").is_in(["Boat 1", "Boat 2"])))
    fleet.backtest("2024-01", "2024-02")
    query = "SELECT month(target_start), top_caught NOTNULL, all_caught NOTNULL FROM recent_outcomes WHERE lead = 1"
    assert fleet.rows(query) == [(1, True, True), (2, False, False)]
