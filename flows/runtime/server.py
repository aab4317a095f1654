"""Gives a flow a Prefect server: the user's own, that of `serve`, or a temporary one over the same database."""

import atexit
import os
import re
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from warehouse.errors import Refusal
from warehouse.home import Home, claim
from warehouse.permissions import OWNER_ONLY, keep_private

LOOPBACK = "127.0.0.1"
START_SECONDS, STOP_SECONDS = 300, 20
QUIET = {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
}
# The UI would fetch logos from other hosts.
OWN_CONTENT_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
OWN_DATABASE = re.compile(r"PREFECT_(API|SERVER)_DATABASE_(CONNECTION_URL|DRIVER)")

Wait = Callable[[], None]


def prefect_server(home: Home) -> Wait:
    """Call before importing Prefect, which reads the environment once.

    Returns a call that waits until the server answers, so that the caller can import while it starts.
    """
    set_environment(home)
    if os.environ.get("PREFECT_API_URL"):
        return lambda: None
    if port := _served_port(home):
        os.environ["PREFECT_API_URL"] = _api(port)
        return lambda: _wait(port, lambda: bool(_served_port(home)), "`fishcast serve` does not answer; restart it")
    return child_server(home, "temporary", free_port())[1]


def set_environment(home: Home) -> None:
    # Its database holds the runs' logs, and the passwords of notification blocks.
    claim(home.prefect, private=True)
    keep_private(*home.prefect.glob("prefect.db*"), *home.prefect.glob("*-server.log"))
    for name, value in (QUIET | {"PREFECT_HOME": str(home.prefect)}).items():
        os.environ.setdefault(name, value)
    proxies_skip = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if proxies_skip != "*":
        os.environ["no_proxy"] = f"{proxies_skip},{LOOPBACK}".lstrip(",")


def free_port(wanted: int = 0) -> int:
    try:
        with socket.create_server((LOOPBACK, wanted)) as free:
            return free.getsockname()[1]
    except OSError as error:
        raise Refusal(f"port {wanted}: {os.strerror(error.errno or 0)}; choose another with --port") from None


@contextmanager
def announced(home: Home, wanted_port: int) -> Iterator[int]:
    """Tells this home's runs where `serve` listens. They believe it while the lock is held, which a kill ends."""
    try:
        lock = FileLock(home.prefect / "serve.lock").acquire(timeout=2)
    except Timeout:
        raise Refusal(f"{home.folder} is served already, at http://{LOOPBACK}:{_served_port(home)}") from None
    with lock:
        card = home.prefect / "serve.port"
        card.write_text(str(port := free_port(wanted_port)))
        try:
            yield port
        finally:
            card.unlink(missing_ok=True)


def child_server(home: Home, kind: str, port: int) -> tuple[subprocess.Popen, Wait]:
    """`kind` is "temporary", or "full" for one with a scheduler and the UI."""
    log = home.prefect / f"{kind}-server.log"
    os.environ["PREFECT_API_URL"] = _api(port)
    settings = {
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
        "PREFECT_SERVER_UI_ENABLED": str(kind == "full"),
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home.prefect / "ui"),  # the installed package may be read-only
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://{LOOPBACK}:{port}",
    }
    if os.environ["PREFECT_HOME"] == str(home.prefect) and not any(map(OWN_DATABASE.fullmatch, os.environ)):
        # Prefect would put the folder's path in a URL as it is, where `%20` and `?` mean something else.
        settings["PREFECT_SERVER_DATABASE_CONNECTION_URL"] = (
            f"sqlite+aiosqlite:///{quote(str(home.prefect))}/prefect.db"
        )
    with log.open("w") as output:
        keep_private(log)
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, kind, str(port)],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env=os.environ | settings,
            start_new_session=True,
            umask=OWNER_ONLY,
        )
    failure = (
        f"the Prefect server did not start; see {log}. Unless the disk is full, "
        f"move {home.prefect} away and try again: it holds the UI's history and no forecasts"
    )
    # It stops only after Prefect, at exit, has sent it the logs and events that are still queued.
    atexit.register(server.communicate)
    return server, lambda: _wait(port, lambda: server.poll() is None, failure)


def _api(port: int) -> str:
    return f"http://{LOOPBACK}:{port}/api"


def _served_port(home: Home) -> int | None:
    card = home.prefect / "serve.port"
    try:
        if card.exists():
            with FileLock(home.prefect / "serve.lock", timeout=0):
                card.unlink(missing_ok=True)
    except Timeout:
        return int(card.read_text() or 0)
    return None


def _wait(port: int, is_alive: Callable[[], bool], failure: str) -> None:
    deadline, opener = time.monotonic() + START_SECONDS, urllib.request.build_opener()
    while is_alive() and time.monotonic() < deadline:
        try:
            opener.open(f"{_api(port)}/health", timeout=5).close()
            return
        except OSError:
            time.sleep(0.05)
    raise Refusal(failure)


def _serve_until_parent_ends(kind: str, port: int) -> None:
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    # Whoever reaches the API can run code, so a web page that renames itself to this address is turned away.
    app = TrustedHostMiddleware(create_app(ephemeral=kind == "temporary"), [LOOPBACK, "localhost"])
    headers = [("Content-Security-Policy", OWN_CONTENT_ONLY)]
    server = uvicorn.Server(uvicorn.Config(app, LOOPBACK, port, headers=headers, log_level="error"))

    # Two servers, such as a killed run's and the next run's, must not set the database up at once.
    starting = FileLock(Path(os.environ["PREFECT_HOME"], "starting.lock"), thread_local=False)
    starting.acquire()

    def watch() -> None:
        while not server.started:
            time.sleep(0.05)
        starting.release()
        sys.stdin.read()  # the pipe closes however the parent ends, even if it is killed
        server.should_exit = True
        time.sleep(STOP_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    server.run()
    os._exit(0)


if __name__ == "__main__":
    _serve_until_parent_ends(sys.argv[1], int(sys.argv[2]))
