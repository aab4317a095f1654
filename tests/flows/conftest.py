import os
import subprocess
import sys
from datetime import date
from pathlib import Path
from unittest import mock

import pytest

from flows.runtime.server import prefect_server
from tests import clock
from tests.flows.boats import PROJECT
from tests.flows.site import Site
from warehouse.home import Home
from warehouse.simulation.project import write_demo


@pytest.fixture(scope="session")
def prefect_environment(tmp_path_factory):
    """One real Prefect server for all tests, as the environment that points a process to it."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "FISHCAST_"))}
    with mock.patch.dict(os.environ, clean, clear=True):
        prefect_server(Home(tmp_path_factory.mktemp("server")))()
        return dict(os.environ)


@pytest.fixture(scope="session")
def in_process(prefect_environment):
    """Lets a test call flows as functions, which saves the seconds that a new process spends on imports."""
    from prefect.settings import PREFECT_API_URL, temporary_settings

    one_worker = mock.patch("flows.runtime.workers.local_workers", lambda: 1)  # and those of its worker processes
    with temporary_settings({PREFECT_API_URL: prefect_environment["PREFECT_API_URL"]}), one_worker:
        yield


@pytest.fixture(scope="session")
def fishcast(prefect_environment):
    """Runs the real command; with `fixed_day`, on the day of the `today` fixture."""

    def run(*arguments, status=0, fixed_day=False, **options):
        program = [sys.executable, "-P", clock.__file__] if fixed_day else [Path(sys.executable).with_name("fishcast")]
        command = [*program, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, **{"env": prefect_environment} | options)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def site(tmp_path, in_process):
    """The demo's files through June 2024, with its albacore alone and no networks."""
    site = Site(tmp_path / "project" / "fishcast.toml", Home(tmp_path / "home"))
    write_demo(site.config.parent, date(2024, 6, 1))
    site.keep_only("albacore")
    return site


@pytest.fixture
def fleet(tmp_path, in_process):
    """A logbook's project, whose file the test writes."""
    (tmp_path / "fishcast.toml").write_text(PROJECT)
    return Site(tmp_path / "fishcast.toml", Home(tmp_path / "home"))
