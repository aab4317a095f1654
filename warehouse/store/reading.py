"""Opens the published file. Light to import: `sql` and `status` need nothing else."""

import os

import duckdb

from warehouse.errors import Refusal
from warehouse.home import Home


def published(home: Home) -> duckdb.DuckDBPyConnection:
    if not home.published.exists():
        raise Refusal(f"nothing is published at {home.published}; use `fishcast run` or `fishcast demo`, or --home")
    if not os.access(home.published, os.R_OK):
        raise Refusal(f"{home.published} is for its owner and its group alone; ask to be added to that group")
    return duckdb.connect(home.published, read_only=True, config={"autoinstall_known_extensions": False})
