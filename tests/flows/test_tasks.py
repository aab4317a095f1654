"""The tasks of a run, as the Prefect UI shows them, and the work that fisheries share."""

import re
from itertools import pairwise

import pytest

from flows.runtime.failures import RunFailed
from tests.flows.boats import logbook, write
from tests.flows.processes import Api, until

OCEAN = "SELECT variable, period_start, lat, lon, value FROM ocean WHERE fishery = ? ORDER BY ALL"


def add_fishery(site, name, lat):
    own = re.search(r"\[fishery\.albacore\].*?(?=^\[|\Z)", site.config.read_text(), re.S | re.M)[0]
    other = re.sub(r"lat = .*", f"lat = {lat}", own.replace("albacore", name, 1))
    site.config.write_text(f"{site.config.read_text()}\n{other}")


def tasks_of(site, environment):
    api, run_id = Api(environment["PREFECT_API_URL"]), site.value("SELECT arg_max(run_id, started_at) FROM runs")

    def ended():
        tasks = api.of_run("task_runs", run_id)
        return any(each["name"] == "report" for each in tasks) and all(each["end_time"] for each in tasks) and tasks

    return until(ended)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_shared_source_is_read_once_and_gives_what_it_would_alone(site, prefect_environment, monkeypatch, workers):
    monkeypatch.setattr("flows.ingesting.reading.LEAST_BYTES_FOR_A_WORKER", 0)
    for name in (name for name in prefect_environment if name.startswith(("PREFECT_", "DO_NOT_TRACK"))):
        monkeypatch.setenv(name, prefect_environment[name])  # for the worker processes
    add_fishery(site, "north", [-15, 0])
    site.config.write_text(f"{site.config.read_text()}\n[compute]\nworkers = {workers}\n")
    site.ingest()
    reads = [each["name"] for each in tasks_of(site, prefect_environment) if each["name"].startswith("read ")]
    assert sorted(reads) == ["read ocean.chl", "read ocean.ssh", "read ocean.sst"]
    site.keep_only("north")
    (alone := site.in_another_home("alone")).ingest()
    assert site.rows(OCEAN, "north") == alone.rows(OCEAN, "north") != []


def test_a_shared_read_that_fails_for_one_fishery_does_not_fail_the_other(site, monkeypatch):
    from warehouse.sources.ocean import reader

    def failing(paths, key, ocean, targets, reduce=reader.reduce):
        if any(target.grid.south == -15 for target in targets):
            raise MemoryError
        return reduce(paths, key, ocean, targets)

    monkeypatch.setattr(reader, "reduce", failing)
    add_fishery(site, "north", [-15, 0])
    with pytest.raises(RunFailed, match=r"^north: MemoryError: $"):
        site.ingest()
    assert site.rows("SELECT DISTINCT fishery FROM ocean") == [("albacore",)]


def test_each_fisherys_tasks_are_grouped_and_follow_what_they_need(site, prefect_environment):
    add_fishery(site, "north", [-15, 0])
    site.run(models=["climatology"])
    tasks = tasks_of(site, prefect_environment)
    names, by_name = {each["id"]: each["name"] for each in tasks}, {each["name"]: each for each in tasks}

    def inputs(name, *keys):
        return {names[each["id"]] for key in keys for each in by_name[name]["task_inputs"].get(key, ())}

    for fishery in ("albacore", "north"):
        fit = f"climatology for {fishery}, issue 2024-07"
        chain = [f"ingest {fishery}", f"features of {fit}", fit, f"check {fit}"]
        assert all(inputs(name, "__parents__") == {fishery} for name in chain)
        for before, name in pairwise(chain):
            assert before in inputs(name, *by_name[name]["task_inputs"])
    assert by_name["north"]["start_time"] < by_name["albacore"]["end_time"]
    assert {each["state_name"] for each in tasks} == {"Completed"}


def test_a_holdout_and_a_fold_that_start_together_share_their_fits(fleet, capsys):
    write(fleet, logbook())
    fleet.backtest("2023-02", "2024-01")
    said = capsys.readouterr().err
    assert "kriging for tuna, holdout from 2023-01: trained on" in said
    assert "kriging for tuna, issue 2023-01: same training data" in said
