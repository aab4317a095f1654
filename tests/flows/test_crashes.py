"""Whatever stops a run, the published file stays whole and the next run puts things right."""

import resource
import shutil
import signal
import subprocess
import sys
import time
from datetime import date

import duckdb
import pytest

from flows.runtime.failures import INTERRUPTED, is_interruption
from tests.flows.processes import Api, is_gone, program, started, until, without_server
from tests.flows.site import Site
from warehouse.home import Home
from warehouse.simulation.project import write_demo

AUGUST = ["run", "--issue", "2024-08", "--model", "climatology"]
HELD = (
    "SELECT issued, lead, lat, lon, round(cpue, 9) FROM forecasts ORDER BY ALL",
    "SELECT period_start, lat, lon, round(cpue, 9) FROM observations ORDER BY ALL",
    "SELECT variable, period_start, lat, lon, value FROM ocean ORDER BY ALL",
)
FILES = {"warehouse.duckdb", "warehouse.lock", "fishcast.duckdb", "report.html", "data-docs", "downloads"}
# The command, which stands still as soon as it has made a file. Python tells the hook before it renames or removes one.
PAUSING = """
import os, signal, sys
from flows.cli.main import main

def pause(*_, file=sys.argv.pop(1)):
    if os.path.exists(file):
        os.write(2, b"paused")
        os.kill(os.getpid(), signal.SIGSTOP)

sys.addaudithook(pause)
main()
"""


def held(site):
    return [site.rows(query) for query in HELD]


def copy_of(site, folder):
    shutil.copytree(site.home.folder, folder)
    return Site(site.config, Home(folder))


@pytest.fixture(scope="module")
def july(tmp_path_factory, in_process):
    """A home that has July's issue, and a project whose files have gained a month since."""
    folder = tmp_path_factory.mktemp("july")
    site = Site(write_demo(folder / "project", date(2024, 6, 1)), Home(folder / "home"))
    site.keep_only("albacore")
    site.run(models=["climatology"])
    write_demo(folder / "project", date(2024, 7, 1))
    site.keep_only("albacore")
    return site


@pytest.fixture(scope="module")
def august(july, tmp_path_factory):
    """What an undisturbed run publishes."""
    site = copy_of(july, tmp_path_factory.mktemp("august") / "home")
    site.run("2024-08", models=["climatology"])
    assert held(site) != held(july)
    return held(site)


@pytest.fixture
def site(july, tmp_path):
    return copy_of(july, tmp_path / "home")


@pytest.fixture
def start(prefect_environment, tmp_path):
    def start(site, name="run", environment=prefect_environment, pause_at=None):
        command = [program("python"), "-c", PAUSING, pause_at] if pause_at else [program("fishcast")]
        return started([*command, *site.options, *AUGUST], tmp_path / f"{name}.log", env=environment)

    return start


def assert_put_right(site, august):
    assert held(site) == august
    assert site.rows("SELECT arg_max(status, started_at), count(*) FILTER (status = 'running') FROM runs") == [
        ("succeeded", 0)
    ]
    assert {path.name for path in site.home.folder.iterdir()} - {"prefect"} == FILES


def test_a_kill_while_publishing_leaves_the_last_snapshot_and_no_server(site, july, august, start, prefect_environment):
    draft = site.home.scratch / "fishcast.duckdb"
    with start(site, environment=without_server(prefect_environment), pause_at=draft) as run:
        run.until_it_says("paused")
        run.kill()
        assert run.status() == -signal.SIGKILL
        assert run.family()
        until(lambda: all(map(is_gone, run.family())))
    assert draft.exists()
    assert held(site) == held(july)
    site.run("2024-08", models=["climatology"])
    assert_put_right(site, august)


def test_a_killed_run_is_closed_and_announced_by_the_next_which_waited_for_it(site, august, start, prefect_environment):
    with start(site, "first") as first:
        first.until_it_says("catch.longline ingested")
        first.send_signal(signal.SIGSTOP)
        with start(site, "second") as second:
            second.until_it_says(f"Waiting for `fishcast run` (process {first.pid} ")
            first.kill()
            assert second.status() == 0, second.output
    assert_put_right(site, august)
    api, killed = (
        Api(prefect_environment["PREFECT_API_URL"]),
        site.value("FROM runs SELECT run_id WHERE status = ?", "interrupted"),
    )
    assert api.flow_runs(id=killed, state_name="Crashed")
    (event,) = until(lambda: api.events("fishcast.run.failed", f"prefect.flow-run.{killed}"))
    assert "killed" in event["payload"]["message"]


def test_ctrl_c_stops_quietly_and_publishes_nothing(site, july, august, start):
    with start(site) as run:
        run.until_it_says("catch.longline ingested")
        run.send_signal(signal.SIGINT)
        assert run.status() == INTERRUPTED
        assert "Traceback" not in run.output
    assert held(site) == held(july)
    assert not site.home.scratch.exists()
    site.run("2024-08", models=["climatology"])
    assert_put_right(site, august)


INTERRUPTED_QUERY = """
import signal, duckdb
from flows.runtime.failures import cause_of

db = duckdb.connect(config={"threads": 1})
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.5)
try:
    db.execute("SELECT sum(hash(i)) FROM range(1_000_000_000_000) t(i)").fetchall()
except Exception as disguised:
    try:
        cause_of(disguised)
    except KeyboardInterrupt:
        print("still a Ctrl-C")
"""


def test_ctrl_c_inside_a_query_is_not_taken_for_a_fishery_failing():
    """In a process of its own, so that a lost signal fails the test and does not hang the suite."""
    done = subprocess.run([sys.executable, "-c", INTERRUPTED_QUERY], capture_output=True, text=True, timeout=60)
    assert done.stdout == "still a Ctrl-C\n", done.stderr


@pytest.mark.parametrize(
    "share",
    [0.5, *(pytest.param(share, marks=pytest.mark.slow) for share in (0, 0.001, 0.01, 0.05, 0.2, 0.8, 0.99))],
)
def test_a_full_disk_is_named_and_loses_nothing(site, july, august, fishcast, share):
    """No file may grow past a share of the published one's size."""
    most = int(share * site.home.published.stat().st_size)
    done = fishcast(
        *site.options, *AUGUST, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
    )
    assert "File too large" in done.stderr.partition("error: ")[2]
    assert "Traceback" not in done.stderr
    assert held(site) == held(july)
    site.run("2024-08", models=["climatology"])
    assert_put_right(site, august)


@pytest.mark.parametrize("writes", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_reader_neither_blocks_nor_corrupts_a_publish(site, august, fishcast, tmp_path, writes):
    """It holds the file throughout and then dies, leaving its changes in a log if it made any."""
    script = (
        f"import duckdb, sys, time; db = duckdb.connect(sys.argv[1], read_only={not writes});"
        f"db.execute('{'DELETE' if writes else ''} FROM observations'); print('holding', flush=True); time.sleep(1000)"
    )
    site.home.published.chmod(0o644)
    with started([program("python"), "-c", script, site.home.published], tmp_path / "reader.log") as reader:
        reader.until_it_says("holding")
        assert (site.home.folder / "fishcast.duckdb.wal").exists() == writes
        fishcast(*site.options, *AUGUST)
    assert_put_right(site, august)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_stop_at_any_point_loses_nothing(july, august, start, tmp_path, stop):
    points = 24 if stop == signal.SIGKILL else 8
    with start(copy_of(july, tmp_path / "timed")) as run:
        run.until_it_says("catch.longline ingested")
        began = time.monotonic()
        run.until_it_says("Published")
        seconds = time.monotonic() - began
    stopped = 0
    for point in range(points):
        site = copy_of(july, tmp_path / f"home-{point}")
        with start(site) as run:
            run.until_it_says("catch.longline ingested")
            time.sleep(seconds * point / points)
            run.send_signal(stop)
            stopped += run.status() != 0
            assert "Traceback" not in run.output
        assert held(site) in (held(july), august)
        site.run("2024-08", models=["climatology"])
        assert_put_right(site, august)
    assert stopped >= points / 4


@pytest.mark.slow
@pytest.mark.parametrize(
    "file", ["prefect/prefect.db", ".fishcast-scratch", "warehouse.duckdb", "warehouse.duckdb.wal"]
)
def test_a_kill_while_an_empty_home_is_set_up_loses_nothing(july, start, prefect_environment, tmp_path, file):
    site, environment = Site(july.config, Home(tmp_path / "home")), without_server(prefect_environment)
    with start(site, environment=environment, pause_at=site.home.folder / file) as run:
        run.until_it_says("paused")
        run.kill()
        again = subprocess.run([program("fishcast"), *site.options, *AUGUST], env=environment, capture_output=True)
    assert again.returncode == 0, again.stderr
    assert site.value("SELECT count(DISTINCT run_id) FROM forecasts") == 1
    assert {path.name for path in site.home.folder.iterdir()} - {"prefect"} == FILES


def test_ctrl_c_is_recognised_while_duckdb_reads_a_python_object():
    class Interrupted:
        def __arrow_c_stream__(self, requested_schema=None):
            raise KeyboardInterrupt

    with pytest.raises((duckdb.Error, KeyboardInterrupt)) as raised:
        duckdb.connect().register("rows", Interrupted()).sql("FROM rows").fetchall()
    assert is_interruption(raised.value)
