"""Training in worker processes, through the real command."""

import os
import signal

import pytest

from flows.runtime.failures import FAILED, INTERRUPTED, PARTIAL
from tests.flows.boats import PROJECT, logbook, write
from tests.flows.processes import Api, is_gone, program, started, until

MODELS = """
import gc, os, time
from multiprocessing.queues import Queue
from pathlib import Path

from models.baselines import Climatology

HERE = Path(__file__).parent

class Endless(Climatology):
    def fit(self, *given):
        (HERE / f"{os.getpid()}.fitting").touch()
        while not (HERE / "seen").exists():
            time.sleep(0.1)
        # The worst moment to die: halfway through sending a message.
        for queue in [each for each in gc.get_objects() if type(each) is Queue]:
            queue._wlock.acquire()
        (HERE / "sending").touch()
        time.sleep(1000)

class Meeting(Climatology):
    def fit(self, *given):
        (HERE / f"{os.getpid()}.fitting").touch()
        for _ in range(3000):
            if len(list(HERE.glob("*.fitting"))) > 1:
                return super().fit(*given)
            time.sleep(0.1)

class Leaving(Climatology):
    def fit(self, *given):
        raise SystemExit(2)

class Flaky(Climatology):
    def fit(self, *given):
        if not (HERE / "failed").exists():
            (HERE / "failed").touch()
            raise MemoryError
        time.sleep(1)
        return super().fit(*given)
"""
SECTIONS = "".join(
    f'[model.{name.lower()}]\nestimator = "own.py:{name}"\n' for name in ("Endless", "Meeting", "Flaky", "Leaving")
)
RUN = ["run", "--issue", "2024-07"]


@pytest.fixture
def fleet(fleet):
    write(fleet, logbook())
    fleet.config.with_name("own.py").write_text(MODELS)
    second = PROJECT[PROJECT.index("[fishery.tuna]") :].replace("tuna", "other")
    fleet.config.write_text(f"{PROJECT}{second}{SECTIONS}[compute]\nworkers = 2\n")
    return fleet


def fitting(site):
    return [int(path.stem) for path in site.config.parent.glob("*.fitting")]


def test_fisheries_train_side_by_side_and_a_failed_fit_is_tried_again(fleet, fishcast, prefect_environment):
    done = fishcast(*fleet.options, *RUN, "--model=meeting", "--model=flaky", "--model=leaving", status=PARTIAL)
    assert "leaving was left out of 2024-07: it called exit(2)" in done.stderr
    assert len(fitting(fleet)) == 2
    assert fleet.value("SELECT count(DISTINCT (fishery, model)) FROM forecasts") == 4

    api, run_id = Api(prefect_environment["PREFECT_API_URL"]), fleet.value("SELECT run_id FROM runs")

    def finished():
        tasks = api.of_run("task_runs", run_id)
        tasks = [task for task in tasks if task["name"].startswith("flaky for") and task["state_name"] == "Completed"]
        return len(tasks) == 2 and tasks

    tasks = until(finished)
    assert sorted(task["run_count"] for task in tasks) == [1, 2]
    assert all(task["total_run_time"] >= 1 for task in tasks)


@pytest.mark.parametrize("stop", ["ctrl-c", "kill", "kill a worker"])
def test_a_stop_does_not_wait_for_the_fits_and_leaves_no_process(fleet, prefect_environment, tmp_path, stop):
    command = [program("fishcast"), *fleet.options, *RUN, "--fishery", "tuna", "--model", "endless"]
    api = Api(prefect_environment["PREFECT_API_URL"])

    def states():
        (newest,) = api.post("flow_runs/filter", {"sort": "EXPECTED_START_TIME_DESC", "limit": 1})
        return {task["name"]: task["state_name"] for task in api.of_run("task_runs", newest["id"])}

    with started([*command, "--model", "climatology"], tmp_path / "log", env=prefect_environment) as run:
        (worker,) = run.until(lambda: fitting(fleet))
        run.until(lambda: states().get("endless for tuna, issue 2024-07") == "Running")
        fleet.config.with_name("seen").touch()
        run.until(fleet.config.with_name("sending").exists)
        if stop == "ctrl-c":
            for process in {run.pid, worker}:  # as a terminal does
                os.kill(process, signal.SIGINT)
        else:
            os.kill(run.pid if stop == "kill" else worker, signal.SIGKILL)
        assert run.status() == {"ctrl-c": INTERRUPTED, "kill": -signal.SIGKILL}.get(stop, FAILED)
        assert "Traceback" not in run.output
        assert ("a training process was killed" in run.output) == (stop == "kill a worker")
        until(lambda: all(map(is_gone, run.family())))
    if stop == "ctrl-c":
        until(lambda: set(states().values()) == {"Completed", "Crashed"})
        assert states()["ingest tuna"] == "Completed"
