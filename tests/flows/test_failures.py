"""Through the real command: what fails, fails alone, and what was forecast is kept."""

import shutil
from datetime import date
from types import SimpleNamespace

import duckdb
import pytest

from flows.cli.running import start_flow
from flows.runtime.failures import FAILED, PARTIAL, RunFailed
from models.bounds import local_range
from models.registry import MODELS
from tests.flows.processes import program, started, without_server
from warehouse.errors import Refusal
from warehouse.simulation.project import write_demo

JULY = ["run", "--issue", "2024-07", "--model", "climatology"]
COUNTS = "SELECT fishery, count(*) FROM {} GROUP BY ALL"


def test_bad_data_or_a_changed_grid_stops_only_its_own_fishery(site, fishcast):
    write_demo(site.config.parent, date(2024, 6, 1))
    site.keep_only("albacore", "bigeye", "squid")
    site.run(fisheries=["albacore", "bigeye"], models=["climatology"])
    before = dict(site.rows(COUNTS.format("forecasts")))
    site.config.write_text(site.config.read_text().replace("lat = [-30, 0]", "lat = [-25, 0]", 1))
    (site.data / "simulated_squid_logbook.csv").write_text("date,lat\n2024-07-01,41\n")

    errors = fishcast(*site.options, *JULY, status=FAILED).stderr.partition("error: ")[2].splitlines()
    assert [error.partition(":")[0] for error in errors] == ["albacore", "squid"]
    assert "give the changed fishery a new name" in errors[0]
    assert "simulated_squid_logbook.csv" in errors[1]
    assert dict(site.rows(COUNTS.format("forecasts"))) == before
    assert site.rows(COUNTS.format("forecast_history")) == [("bigeye", before["bigeye"])]


@pytest.mark.slow
def test_a_failed_model_leaves_the_others_and_the_exit_status_says_so(site, fishcast, prefect_environment):
    site.config.write_text(site.config.read_text() + "\n[compute]\nrequire_gpu = true\n")
    no_gpu = prefect_environment | {"CUDA_VISIBLE_DEVICES": ""}
    done = fishcast(*site.options, *JULY, "--model", "cnn_cross", status=PARTIAL, env=no_gpu)
    assert "cnn_cross was left out of 2024-07: a GPU is required" in done.stderr
    assert site.rows("SELECT DISTINCT model FROM forecasts") == [("climatology",)]
    assert site.value("SELECT status FROM runs") == "partial"


def test_a_forecast_far_above_its_cell_and_neighbours_is_refused_and_the_rest_is_served(site, monkeypatch):
    kriging, predict = MODELS["kriging"], MODELS["kriging"].predict

    def with_a_spike(trained, history, targets):
        found, highest = predict(trained, history, targets), local_range(history)[1]
        found.cpue[0, highest.argmin()] = 4 * highest.min()
        return found

    monkeypatch.setattr(kriging, "predict", with_a_spike)
    with pytest.raises(RunFailed, match=r"kriging was left out .* cell at lat .* its neighbours have ever given"):
        site.run()
    assert site.rows("SELECT member, cpue_weight FROM ensemble_weights WHERE left_out IS NOT NULL") == [("kriging", 0)]
    assert site.rows("SELECT count(cpue), count(p_catch) FROM latest_forecasts") == [(6 * 42, 6 * 42)]
    assert site.rows(
        "SELECT catch_age_months, round(sum(cpue_weight), 6) FROM ensemble_weights_by_age GROUP BY 1 ORDER BY 1"
    ) == [(age, 1) for age in range(13, 19)]


def test_the_warehouse_alone_restores_a_home(site, tmp_path):
    site.run(models=["climatology"])
    forecasts = site.rows("FROM forecasts ORDER BY ALL")
    backup = shutil.copy2(site.home.warehouse, tmp_path)
    shutil.rmtree(site.home.folder)
    site.home.folder.mkdir()
    shutil.copy2(backup, site.home.folder)
    site.ingest()
    assert site.rows("FROM forecasts ORDER BY ALL") == forecasts


def test_old_weights_are_pruned_and_forecasts_are_not(site):
    for month in range(1, 6):
        site.run(f"2024-{month}", models=["climatology"])
    with duckdb.connect(site.home.warehouse, read_only=True) as db:
        kept = db.execute("SELECT month(issued) FROM private.model_states JOIN models USING (model_id) ORDER BY 1")
        assert kept.fetchall() == [(3,), (4,), (5,)]
    assert site.value("SELECT count(DISTINCT issued) FROM forecasts JOIN models USING (model_id, issued)") == 5


def test_a_disk_that_is_full_already_is_refused_before_anything_starts(site, monkeypatch):
    site.home.folder.mkdir()
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=200_000))
    with pytest.raises(Refusal, match=r"No space left on device \(0.2 MB is free\)"):
        start_flow("ingest", site.config, site.home)
    assert not any(site.home.folder.iterdir())


@pytest.mark.slow
def test_losing_the_prefect_server_does_not_lose_the_forecasts(site, prefect_environment, tmp_path):
    environment = without_server(prefect_environment) | {"PREFECT_CLIENT_MAX_RETRIES": "0"}
    command = [program("fishcast"), *site.options, *JULY, "--model", "trees"]  # which needs a worker process
    with started(command, tmp_path / "log", env=environment) as run:
        run.until_it_says("catch.longline ingested")
        (server,) = (each for each in run.family() if "flows.runtime.server" in each.cmdline())
        server.kill()
        assert run.status() == FAILED
    assert "error: the Prefect server at" in run.output
    assert site.rows("SELECT DISTINCT status FROM forecasts JOIN runs USING (run_id)") == [("succeeded",)]
