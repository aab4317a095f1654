import json
import shutil
import subprocess
import sys
from datetime import date, timedelta

import numpy as np
import pytest

from flows.runtime.failures import PARTIAL, RunFailed
from models.interface import CannotTrain, Forecast, Sequence
from models.registry import MODELS
from warehouse.simulation.project import write_demo

FIGURES = "SELECT model, lead, lat, lon, cpue, cpue_p10, cpue_p90, p_central FROM {} ORDER BY ALL"


def test_every_sea_cell_is_forecast_at_every_lead_and_leads_back_to_its_origins(site):
    site.run()
    sea = site.value("SELECT count(*) FROM cells WHERE is_sea")
    assert site.rows("SELECT model, count(*) FROM forecasts GROUP BY ALL ORDER BY ALL") == [
        (model, 6 * sea) for model in ("climatology", "ensemble", "kriging", "persistence", "trees")
    ]
    assert site.value("SELECT max(abs(normal + catch_part + ocean_part - cpue)) FROM latest_forecasts") < 1e-4
    assert site.value("SELECT bool_and(target_start = issued + to_months(lead - 1)) FROM forecasts")
    for table, key in [("models", "model_id"), *((name, "run_id") for name in ("runs", "run_inputs", "checks"))]:
        assert site.value(f"SELECT count(*) FROM forecasts ANTI JOIN {table} USING ({key})") == 0
    ages = dict(site.rows("SELECT source, age_months FROM input_ages"))
    assert ages == {"catch.longline": 13, "ocean.sst": 1, "ocean.ssh": 1, "ocean.chl": 2, "index.oni": 2}


def test_a_rerun_with_nothing_new_keeps_history_and_loads_no_heavy_library(site, prefect_environment):
    site.edit("cell_degrees = 5", 'cell_degrees = 5\nmodels = ["cnn_cross"]')
    site.run()
    first = site.rows(FIGURES.format("forecasts"))
    script = (
        "import atexit, sys; from flows.cli.main import main;"
        "atexit.register(lambda: print({'tensorflow', 'great_expectations', 'xarray'} & set(sys.modules))); main()"
    )
    command = [sys.executable, "-c", script, *site.options, "run", "--issue", "2024-07"]
    done = subprocess.run(command, env=prefect_environment, capture_output=True, text=True, check=True)
    assert done.stdout.endswith("set()\n")
    assert site.rows(FIGURES.format("forecasts")) == site.rows(FIGURES.format("forecast_history")) == first
    assert site.value("SELECT count(DISTINCT run_id) FROM checks WHERE subject = 'forecasts.ensemble'") == 2


def test_a_month_with_new_ocean_and_no_new_catch_trains_nothing(site):
    catch = next(site.data.glob("*.zip"))
    write_demo(site.config.parent, date(2023, 1, 1))
    old_catch = catch.read_bytes()
    for last_month, issue in ((date(2024, 5, 1), "2024-06"), (date(2024, 6, 1), "2024-07")):
        write_demo(site.config.parent, last_month)
        catch.write_bytes(old_catch)
        site.keep_only("albacore")
        site.run(issue)
    assert site.value("SELECT count(DISTINCT run_id) FROM models WHERE model <> 'ensemble'") == 1
    assert site.value("SELECT count(DISTINCT issued) FROM forecasts") == 2
    assert site.rows("SELECT DISTINCT issued FROM latest_forecasts") == [(date(2024, 7, 1),)]


def test_a_run_for_the_current_period_is_live_and_uses_all_it_has(site, today):
    this_month = today.replace(day=1)
    write_demo(site.config.parent, this_month)
    site.keep_only("albacore")
    site.run(None, models=["persistence"])
    assert site.rows("SELECT model, issued, kind FROM forecast_sets") == [("persistence", this_month, "live")]
    assert site.value("SELECT age_months FROM input_ages WHERE source = 'catch.longline'") == 1


@pytest.mark.parametrize("failure", ["fit", "predict"])
def test_a_member_that_fails_is_left_out_visibly(site, monkeypatch, failure):
    def broken(*arguments):
        if failure == "fit":
            raise CannotTrain("no luck")
        return Forecast(cpue=np.full((len(arguments[-1]), 42), np.nan))

    monkeypatch.setattr(MODELS["persistence"], failure, broken)
    with pytest.raises(RunFailed, match="persistence was left out of 2024-07") as failed:
        site.run()
    assert failed.value.exit_status == PARTIAL
    assert site.value("SELECT status FROM runs") == "partial"
    assert site.rows("SELECT member, cpue_weight FROM ensemble_weights WHERE left_out NOTNULL") == [("persistence", 0)]
    assert site.value("SELECT count(*) FROM forecasts WHERE model = 'persistence'") == 0
    assert site.value("SELECT count(*) FROM latest_forecasts") > 0


def test_data_past_its_age_limit_fails_the_run_beside_the_last_good_forecasts(site):
    site.run()
    with pytest.raises(RunFailed, match=r"ocean\.sst ends with 2024-06-01, 19 months before .* raise max_age_months"):
        site.run("2026-01")
    assert site.rows("SELECT DISTINCT issued FROM latest_forecasts") == [(date(2024, 7, 1),)]


def test_an_issue_before_any_published_catch_is_refused(site):
    with pytest.raises(RunFailed, match="no catch that was published before 2015-06"):
        site.run("2015-06")


def test_a_run_with_no_target_in_season_succeeds_and_says_so(site, capsys):
    site.edit("cell_degrees = 5", "cell_degrees = 5\nmonths = [2, 3]")
    site.run()
    assert "nothing to forecast" in capsys.readouterr().err
    assert site.rows("SELECT status, (SELECT count(*) FROM forecasts) FROM runs") == [("succeeded", 0)]


def test_a_support_source_informs_the_forecast_and_is_never_summed(site):
    site.run(models=["kriging"])
    alone, observations = site.rows(FIGURES.format("forecasts")), site.rows("FROM observations ORDER BY ALL")
    other = write_demo(site.config.parent / "other", date(2024, 6, 1)).parent / "data"
    site.edit("cell_degrees = 5", 'cell_degrees = 5\nsupport = ["fresh"]')
    site.edit("[ocean.sst]", f'[catch.fresh]\nformat = "wcpfc"\npath = "{other.as_posix()}/*.zip"\n[ocean.sst]')
    site.run(models=["kriging"])
    assert site.rows("FROM observations ORDER BY ALL") == observations
    assert site.rows(FIGURES.format("forecasts")) != alone


def test_names_stay_text_from_the_configuration_to_every_output_format(site, fishcast):
    name = "=长鳍 {x}'; [bold]"
    site.edit("[fishery.albacore]", f'[fishery."{name}"]')
    site.run()
    query = ["--home", site.home.folder, "sql", "SELECT DISTINCT fishery, lead FROM latest_forecasts WHERE lead = 1"]
    assert json.loads(fishcast(*query, "--format", "json").stdout) == [{"fishery": name, "lead": 1}]
    assert fishcast(*query, "--format", "csv").stdout == f"fishery,lead\n'{name},1\n"
    assert name in fishcast(*query).stdout
    assert name in fishcast("--home", site.home.folder, "status").stdout


def test_an_issue_that_has_not_begun_is_refused(site, today):
    with pytest.raises(RunFailed, match="has not begun"):
        site.run(f"{today + timedelta(31):%Y-%m}")


def test_a_renamed_catch_source_keeps_the_forecasts_served_and_unchanged_sources_keep_their_checks(site):
    site.run()
    site.edit("longline", "public")
    site.ingest()
    assert site.value("SELECT count(*) FROM latest_forecasts") == 6 * 42
    subjects = site.rows("SELECT subject FROM checks WHERE run_id = (SELECT arg_max(run_id, started_at) FROM runs)")
    assert {("catch.public",), ("ocean.sst",)} <= set(subjects)


def test_a_model_whose_features_fail_on_a_rerun_is_left_out_and_its_old_rows_retired(site, monkeypatch):
    site.run()
    site.edit("delay_months = 12", "delay_months = 11")
    monkeypatch.setattr(MODELS["persistence"], "features", Sequence(window=0, steps=0, modes=-1, most_samples=9))
    with pytest.raises(RunFailed, match="persistence was left out of 2024-07: its features could not be built"):
        site.run()
    served = {model for (model,) in site.rows("SELECT model FROM forecasts")}
    assert served == {"ensemble", "kriging", "trees", "climatology"}


def test_a_closure_reaches_another_projects_fishery_and_a_bad_area_stops_no_other(site):
    site.run()
    square = [[[160, -35], [179, -35], [179, 5], [160, 5], [160, -35]]]
    (site.config.parent / "west.json").write_text(json.dumps({"type": "Polygon", "coordinates": square}))
    site.config = shutil.copyfile(site.config, site.config.with_name("second.toml"))
    site.edit("[fishery.albacore]", '[area.west]\npath = "west.json"\nkind = "closure"\n[fishery.renamed]')
    site.ingest()
    assert site.value("SELECT max(lon) FROM latest_forecasts WHERE rank NOTNULL") < 0

    site.edit('path = "west.json"', 'path = "lost.json"\nfisheries = ["renamed"]')
    text = site.config.read_text()
    site.config.write_text(text + text[text.index("[fishery.renamed]") :].replace("renamed", "other"))
    with pytest.raises(RunFailed, match=r"^renamed: area.west.path: [^\n]*$"):
        site.run(models=["climatology"])
    assert site.value("SELECT count(*) FROM forecasts WHERE fishery = 'other'") > 0
