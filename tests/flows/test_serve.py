"""`fishcast serve` with its real server, scheduler and worker."""

import json
import re
import signal
import socket
import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest
import yaml
from prefect.client.schemas.schedules import RRuleSchedule
from prefect.server.schemas.schedules import RRuleSchedule as ServedSchedule

from tests.flows.processes import Api, is_gone, program, started, until, without_server
from warehouse.calendar import Calendar

ROOT = Path(__file__).parents[2]
DEPLOYMENTS = {"monthly", "eight-day", "ingest", "backtest"}
TWO_AHEAD = {f"PREFECT_SERVER_SERVICES_SCHEDULER_{name}": "2" for name in ("MIN_RUNS", "MAX_RUNS", "LOOP_SECONDS")}


def shipped():
    return yaml.safe_load((ROOT / "prefect.yaml").read_text())


@pytest.fixture
def environment(prefect_environment):
    return without_server(prefect_environment)


@pytest.fixture
def serve(site, environment, tmp_path):
    """The simulated files end in 2024, and a schedule makes today's issue."""
    site.edit("\npath = ", "\nmax_age_months = 1200\npath = ")

    @contextmanager
    def serve(monthly_schedule, **settings):
        document = shipped()
        monthly, eight_day = document["deployments"][:2]
        monthly["parameters"] = monthly["parameters"] | {"models": ["climatology"]}
        monthly["schedules"], eight_day["schedules"] = [monthly_schedule], []
        (file := tmp_path / "prefect.yaml").write_text(yaml.safe_dump(document))
        command = [program("fishcast"), *site.options, "serve", "--port", 0, "--prefect-file", file]
        settings = environment | {"PREFECT_WORKER_QUERY_SECONDS": "1"} | settings
        with started(command, tmp_path / "serve.log", env=settings, cwd=tmp_path) as process:
            process.until_it_says("Ctrl-C stops")
            yield process, Api(re.search(r"Prefect UI: (http://127.0.0.1:\d+)", process.output)[1] + "/api")

    return serve


@pytest.fixture
def inbox():
    """A webhook on loopback: its address, and what it has received."""
    received = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", received
        server.shutdown()


def add_the_documented_automation(api, address):
    kind = httpx.get(f"{api.url}/block_types/slug/custom-webhook", timeout=60, trust_env=False).json()["id"]
    (schema,) = api.post("block_schemas/filter", {"block_schemas": {"block_type_id": {"any_": [kind]}}})
    data = {"name": "inbox", "url": address, "json_data": {"subject": "{{subject}}", "body": "{{body}}"}}
    block = {"name": "inbox", "block_type_id": kind, "block_schema_id": schema["id"], "data": data}
    documented = re.search(r"```yaml\n(.*?)```", (ROOT / "docs" / "schedule.md").read_text(), re.S)[1]
    api.post("automations/", yaml.safe_load(documented.replace("BLOCK_ID", api.post("block_documents/", block)["id"])))


NEVER_SOON = {"rrule": "DTSTART:21000101T000000\nRRULE:FREQ=YEARLY"}


def test_runs_missed_while_the_machine_was_off_make_the_current_issue(site, serve, environment, fishcast, inbox):
    address, received = inbox
    # The worker of this first start looks for work once, before any is due.
    with serve({"interval": 4}, PREFECT_WORKER_QUERY_SECONDS="9999", **TWO_AHEAD) as (process, api):
        assert {each["name"] for each in api.post("deployments/filter")} == DEPLOYMENTS
        add_the_documented_automation(api, address)
        missed = process.until(lambda: api.flow_runs(auto_scheduled=True, state_type="SCHEDULED"))
        process.kill()
        until(lambda: all(map(is_gone, process.family())))
    assert (site.home.prefect / "serve.port").exists()
    fishcast(*site.options, "run", "--issue", "2024-07", "--model", "climatology", env=environment)
    until(lambda: all(datetime.fromisoformat(run["expected_start_time"]) < datetime.now(UTC) for run in missed))

    months = {date.today().replace(day=1)}
    with serve(NEVER_SOON) as (process, api):
        process.until(lambda: all(api.flow_runs(id=run["id"], state_type="COMPLETED") for run in missed))
        assert api.flow_runs(name="run albacore · 2024-07 · climatology", state_type="COMPLETED")
        process.until(lambda: received)
        assert received[0]["subject"] == "fishcast.inputs.stale"
        assert received[0]["body"].startswith("albacore: freshness: catch.longline ends with 2024-06-01")

        assert "served already, at " + api.url.removesuffix("/api") in fishcast(*site.options, "serve", status=1).stderr
        (site.home.prefect / "temporary-server.log").unlink()
        fishcast(*site.options, "run", "--issue", "2024-07", "--model", "climatology", env=environment)
        assert not (site.home.prefect / "temporary-server.log").exists()
        assert len(api.flow_runs(name="run albacore · 2024-07 · climatology")) == 2

        with httpx.Client(timeout=60, trust_env=False) as browser:
            elsewhere = browser.get(f"{api.url}/health", headers={"Origin": "http://example.org"})
            assert "access-control-allow-origin" not in elsewhere.headers
            assert browser.get(f"{api.url}/health", headers={"Host": "example.org"}).status_code == 400
            assert browser.get(f"{api.url}/admin/settings").json()["server"]["analytics_enabled"] is False

        children = process.family()
        process.terminate()
        assert process.status() == 0
        assert all(map(is_gone, children))
        assert "Traceback" not in process.output
    # The scheduler keeps the real time, so a month may end between two of its runs.
    ((issues, rows, cells),) = site.rows(
        "SELECT list(DISTINCT issued), count(*), count(DISTINCT (issued, lead, lat, lon)) FROM forecasts "
        "WHERE set_id IN (SELECT set_id FROM forecast_sets WHERE kind = 'live')"
    )
    assert issues and set(issues) <= months | {date.today().replace(day=1)}
    assert rows == cells


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["shutdown", "power cut"])
def test_a_run_that_was_cut_short_is_made_again(site, serve, stop):
    with serve(NEVER_SOON) as (process, api):
        (monthly,) = api.post("deployments/filter", {"deployments": {"name": {"any_": ["monthly"]}}})
        api.post(f"deployments/{monthly['id']}/create_flow_run", {"state": {"type": "SCHEDULED"}})
        process.until(lambda: api.post("task_runs/filter"))
        if stop == "shutdown":
            process.send_signal(signal.SIGINT)
            assert process.status() == 0
            assert "Traceback" not in process.output
            assert all(map(is_gone, process.family()))
            with closing(sqlite3.connect(site.home.prefect / "prefect.db")) as prefect:
                assert not prefect.execute("SELECT name FROM task_run WHERE state_type = 'RUNNING'").fetchall()
    assert not site.home.published.exists()
    with serve(NEVER_SOON) as (process, api):
        process.until(lambda: api.flow_runs(state_type="COMPLETED"))
        assert len(api.flow_runs(state_type="CRASHED")) == 1
    assert site.rows("SELECT DISTINCT kind FROM forecast_sets") == [("live",)]


@pytest.mark.slow
def test_a_run_killed_under_the_worker_is_announced(site, serve):
    with serve(NEVER_SOON) as (process, api):
        (ingest,) = api.post("deployments/filter", {"deployments": {"name": {"any_": ["ingest"]}}})
        run = api.post(f"deployments/{ingest['id']}/create_flow_run", {"state": {"type": "SCHEDULED"}})
        process.until(site.home.warehouse.exists)
        holder = int(re.search(r"process (\d+)", (site.home.folder / "warehouse.holder").read_text())[1])
        next(child for child in process.family() if child.pid == holder).kill()
        process.until(lambda: api.events("fishcast.run.failed", f"prefect.flow-run.{run['id']}"))

        elsewhere = {"state": {"type": "SCHEDULED"}, "parameters": {"home": "fishcast-home"}}
        run = api.post(f"deployments/{ingest['id']}/create_flow_run", elsewhere)
        (failed,) = process.until(lambda: api.flow_runs(id=run["id"], state_type="FAILED"))
        assert "give an absolute path" in failed["state"]["message"]


def test_a_port_in_use_is_named(site, fishcast, environment):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = fishcast(*site.options, "serve", "--port", port, status=1, env=environment)
    assert done.stderr == f"error: port {port}: Address already in use; choose another with --port\n"


@pytest.mark.slow
def test_the_shipped_file_deploys_to_any_server(prefect_environment, tmp_path):
    environment = prefect_environment | {"FISHCAST_CONFIG": "/srv/fishcast.toml", "FISHCAST_HOME": "/srv/home"}
    for command in ("work-pool create fishcast --type process", "deploy --all"):
        subprocess.run([program("prefect"), *command.split()], env=environment, cwd=ROOT, check=True)
    deployments = Api(environment["PREFECT_API_URL"]).post("deployments/filter")
    assert {each["name"] for each in deployments} == DEPLOYMENTS
    for each in deployments:
        assert each["parameters"]["home"] == "/srv/home"
        assert each["job_variables"]["env"]["DO_NOT_TRACK"] == "1"
        assert not each["pull_steps"]


def test_the_eight_day_schedule_starts_once_in_each_period_in_every_time_zone():
    (schedule,) = shipped()["deployments"][1]["schedules"]
    rule = ServedSchedule(**RRuleSchedule(rrule=schedule["rrule"], timezone=schedule["timezone"]).model_dump())
    starts = rule.to_rrule().between(datetime(2091, 1, 1, tzinfo=UTC), datetime(2094, 1, 1, tzinfo=UTC))
    for hours in (-12, 14):
        periods = [Calendar("8day").number((start + timedelta(hours=hours)).date()) for start in starts]
        assert periods == list(range(2091 * 46, 2094 * 46))


def test_the_eight_day_schedule_leaves_monthly_fisheries_alone(site):
    site.run(period="8day")
    assert not site.home.folder.exists()
