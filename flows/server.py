"""Gives a flow a Prefect server: the user's own, or a temporary one over this home's Prefect database."""

import os
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from warehouse.errors import Refusal
from warehouse.home import Home

START_SECONDS = 300
QUIET = {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
}


@contextmanager
def prefect_server(home: Home) -> Iterator[Callable[[], None]]:
    """Call before importing Prefect, which reads the environment once.

    Yields a call that waits until the server answers, so that the caller can import while it starts.
    """
    for name, value in (QUIET | {"PREFECT_HOME": str(home.prefect)}).items():
        os.environ.setdefault(name, value)
    home.prefect.mkdir(parents=True, exist_ok=True)
    if os.environ.get("PREFECT_API_URL"):
        yield lambda: None
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = home.prefect / "temporary-server.log"
    with log.open("w") as output:
        command = [sys.executable, "-m", __name__, str(port)]
        server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True)
    os.environ["PREFECT_API_URL"] = api = f"http://127.0.0.1:{port}/api"

    def wait() -> None:
        deadline = time.monotonic() + START_SECONDS
        while not answers(api):
            if server.poll() is not None or time.monotonic() > deadline:
                raise Refusal(f"the temporary Prefect server did not start; see {log}")
            time.sleep(0.05)

    with server:
        try:
            yield wait
        finally:
            _send_what_is_queued()


def _send_what_is_queued() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (APILogWorker, EventsWorker):
        worker.drain_all(timeout=10)


def answers(api: str) -> bool:
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{api}/health", timeout=5):
            return True
    except OSError:
        return False


def _serve_until_parent_ends(port: int) -> None:
    import uvicorn
    from prefect.server.api.server import create_app

    server = uvicorn.Server(uvicorn.Config(create_app(ephemeral=True, final=True), port=port, log_level="error"))

    def watch() -> None:
        sys.stdin.read()  # the pipe closes however the parent ends, even if it is killed
        server.should_exit = True

    threading.Thread(target=watch, daemon=True).start()
    server.run()
    os._exit(0)


if __name__ == "__main__":
    _serve_until_parent_ends(int(sys.argv[1]))
