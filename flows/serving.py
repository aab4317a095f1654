"""`fishcast serve`: a Prefect server in a child process, the deployments, and a worker in this one."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from flows.server import LOOPBACK, announced, child_server, set_environment
from warehouse.errors import Refusal
from warehouse.home import Home

POOL = "fishcast"
DEPLOYMENTS = Path(__file__).with_name("prefect.yaml")


def serve(config: Path, home: Home, wanted_port: int, deployments: Path) -> None:
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "ERROR")
    os.environ |= {"FISHCAST_CONFIG": str(config), "FISHCAST_HOME": str(home.folder)}
    set_environment(home)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
    print("Starting Prefect.", flush=True)
    try:
        with announced(home, wanted_port) as port, child_server(home, "full", port) as (server, wait):
            from prefect.workers.process import ProcessWorker  # noqa: F401 (loaded while the server starts)

            wait()
            _register(deployments, home)
            _repeat_unfinished()
            print(f"Prefect UI: http://{LOOPBACK}:{port}\nForecasting {config} on schedule. Ctrl-C stops.", flush=True)
            asyncio.run(_work_while_alive(server))
    except KeyboardInterrupt:
        print("Stopped.")
    else:
        raise Refusal(f"the Prefect server stopped; see {home.prefect / 'full-server.log'}")


def _register(deployments: Path, home: Home) -> None:
    from prefect import get_client
    from prefect.client.schemas.actions import WorkPoolCreate
    from prefect.exceptions import ObjectAlreadyExists
    from prefect.workers.process import ProcessWorker

    template = ProcessWorker.get_default_base_job_template()
    with get_client(sync_client=True) as client, suppress(ObjectAlreadyExists):
        client.create_work_pool(WorkPoolCreate(name=POOL, type="process", base_job_template=template))
    command = [sys.executable, "-P", "-m", "prefect", "--no-prompt", "deploy", "--all", "--prefect-file", deployments]
    done = subprocess.run(list(map(str, command)), cwd=home.prefect, capture_output=True, text=True)
    if done.returncode:
        raise Refusal(f"{deployments}: could not be deployed:\n{(done.stdout + done.stderr).strip()}")


def _repeat_unfinished() -> None:
    """Prefect starts a run that was missed, but not one that a shutdown cut short."""
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter
    from prefect.client.schemas.sorting import FlowRunSort

    with get_client(sync_client=True) as client:
        for deployment in client.read_deployments():
            due = {"deployment_id": {"any_": [deployment.id]}, "expected_start_time": {"before_": datetime.now(UTC)}}
            newest = client.read_flow_runs(
                flow_run_filter=FlowRunFilter.model_validate(due), sort=FlowRunSort.EXPECTED_START_TIME_DESC, limit=1
            )
            is_scheduled = not deployment.paused and any(schedule.active for schedule in deployment.schedules)
            if is_scheduled and newest and newest[0].state_type in ("PENDING", "RUNNING", "CRASHED"):
                client.create_flow_run_from_deployment(deployment.id, parameters=newest[0].parameters)


async def _work_while_alive(server: subprocess.Popen) -> None:
    from prefect.workers.process import ProcessWorker

    # The warehouse takes one run at a time, so the others wait in Prefect's queue, where they show.
    worker = ProcessWorker(work_pool_name=POOL, name="fishcast serve", limit=1)
    working = asyncio.create_task(worker.start(printer=lambda *_: None))
    while server.poll() is None and not working.done():
        await asyncio.wait([working], timeout=1)
    if working.done():
        working.result()
