"""`fishcast serve`: a Prefect server in a child process, the deployments, and a worker in this one."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import anyio

from flows.runtime.server import LOOPBACK, announced, child_server, set_environment
from warehouse.errors import Refusal
from warehouse.home import Home

POOL = "fishcast"
DEPLOYMENTS = Path(__file__).parents[1] / "prefect.yaml"


def serve(config: Path, home: Home, wanted_port: int, deployments: Path) -> None:
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "ERROR")
    os.environ |= {"FISHCAST_CONFIG": str(config), "FISHCAST_HOME": str(home.folder)}
    set_environment(home)
    _on_stop(signal.default_int_handler)
    with suppress(KeyboardInterrupt), announced(home, wanted_port) as port:
        print("Starting Prefect.", flush=True)
        server, wait = child_server(home, "full", port)
        wait()
        _register(deployments, home)
        _repeat_unfinished()
        print(f"Prefect UI: http://{LOOPBACK}:{port}\nForecasting {config} on schedule. Ctrl-C stops.", flush=True)
        anyio.run(_work_until_stopped, server)
        if server.poll() is not None:
            raise Refusal(f"the Prefect server stopped; see {home.prefect / 'full-server.log'}")
        _close_newest_runs()
    print("Stopped.")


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


def _close_newest_runs() -> list[tuple[Any, Any]]:
    """Each deployment with its newest run that was due, as it was found. With no worker at work, none is running."""
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter
    from prefect.client.schemas.sorting import FlowRunSort

    from flows.monitoring.events import close_killed

    found = []
    with get_client(sync_client=True) as client:
        for deployment in client.read_deployments():
            due = {"deployment_id": {"any_": [deployment.id]}, "expected_start_time": {"before_": datetime.now(UTC)}}
            newest = client.read_flow_runs(
                flow_run_filter=FlowRunFilter.model_validate(due), sort=FlowRunSort.EXPECTED_START_TIME_DESC, limit=1
            )
            found += [(deployment, run) for run in newest]
    close_killed(str(run.id) for _, run in found)
    return found


def _repeat_unfinished() -> None:
    """Prefect starts a run that was missed, but not one that a shutdown cut short."""
    from prefect import get_client

    with get_client(sync_client=True) as client:
        for deployment, run in _close_newest_runs():
            is_scheduled = not deployment.paused and any(schedule.active for schedule in deployment.schedules)
            if is_scheduled and run.state_type in ("PENDING", "RUNNING", "CRASHED"):
                client.create_flow_run_from_deployment(deployment.id, parameters=run.parameters)


async def _work_until_stopped(server: subprocess.Popen) -> None:
    from prefect.workers.process import ProcessWorker

    # A signal only asks: the worker then ends its flow's process, while the server is still there to hear of it.
    asked = threading.Event()
    _on_stop(lambda *_: asked.set())
    # The warehouse takes one run at a time, so the others wait in Prefect's queue, where they show.
    worker = ProcessWorker(work_pool_name=POOL, name="fishcast serve", limit=1)
    async with anyio.create_task_group() as working:
        working.start_soon(partial(worker.start, printer=lambda *_: None))
        while server.poll() is None and not asked.is_set():
            await anyio.sleep(0.2)
        working.cancel_scope.cancel()


def _on_stop(handler: Callable[..., None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)
