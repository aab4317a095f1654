"""Real data as the models get it, for the benchmarks that time a model and not a command."""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.measure import PACIFIC


def read_from(project: str, read: Callable[[Any], Any]) -> Any:
    """What `read` takes from a run of that real project, in a new home."""
    from flows.runtime.server import prefect_server
    from warehouse.home import Home

    atexit.register(shutil.rmtree, server := tempfile.mkdtemp())  # after the server has stopped
    wait, found = prefect_server(Home(Path(server))), []
    with tempfile.TemporaryDirectory() as home:
        from prefect import flow

        from flows.runtime.lifecycle import running

        @flow
        def load() -> None:
            with running("reproduce", str(PACIFIC.with_stem(project)), home) as run:
                found.append(read(run))

        wait()
        load()
    return found[0]
