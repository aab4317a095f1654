"""Opens the published file. Light to import: `sql` and `status` need nothing else."""

import os

import duckdb

from warehouse.errors import Refusal
from warehouse.home import Home

# What `status` and `report` need of a snapshot that no run has replaced since an upgrade.
SINCE_SCHEMA_1 = {
    "latest_forecasts": "NULL::DOUBLE AS p_catch, false AS is_out_of_season",
    "latest_skill": "NULL::DOUBLE AS catch_skill, NULL::DOUBLE AS gain_over_fleet",
    "inputs": "false AS is_missing",
}
NEWER_TABLES = {
    "withheld_cells": "set_id BIGINT, fishery VARCHAR, lead INTEGER, lat DOUBLE, lon DOUBLE",
    "dropped_fisheries": "fishery VARCHAR",
    "notices": "fishery VARCHAR, run_id VARCHAR, cause VARCHAR, message VARCHAR",
}


def published(home: Home) -> duckdb.DuckDBPyConnection:
    if not home.published.exists():
        raise Refusal(f"nothing is published at {home.published}; use `fishcast run` or `fishcast demo`, or --home")
    if not os.access(home.published, os.R_OK):
        raise Refusal(f"{home.published} is for its owner and its group alone; ask to be added to that group")
    db = duckdb.connect(home.published, read_only=True, config={"autoinstall_known_extensions": False})
    if db.execute("FROM schema_version").fetchall() == [(1,)]:
        for table, columns in SINCE_SCHEMA_1.items():
            db.execute(f"CREATE TEMP VIEW {table} AS SELECT *, {columns} FROM {home.published.stem}.main.{table}")
    for table, columns in NEWER_TABLES.items():
        if not db.execute("FROM duckdb_tables() WHERE table_name = ?", [table]).fetchall():
            db.execute(f"CREATE TEMP TABLE {table} ({columns})")
    return db
