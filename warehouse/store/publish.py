"""Builds the snapshot that readers open, and puts it in place with one rename."""

import os
import shutil
import stat
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path

from warehouse.home import Home
from warehouse.normals import NORMAL_YEARS
from warehouse.store.database import Database, literal, quoted, replace, scalar, transaction
from warehouse.store.dictionary import comment_on_everything
from warehouse.store.drafts import file_of, log_of, save_copy, staged, works_on_copies
from warehouse.store.hashes import file_signature
from warehouse.store.opening import schema_version
from warehouse.store.outcomes import FORECAST_OUTCOMES

DERIVED = Path(__file__).with_name("published")
# These only grow, so a new snapshot starts from the last one and takes just the sets that differ.
ARCHIVES = ("forecasts", "forecast_history", "backtests", "holdouts")
OLDEST_READER = "v1.0.0"
CATCH_SOURCES = "SELECT catch_source FROM fisheries UNION SELECT source FROM support_observations"


def publish(db: Database, home: Home, public_sources: Collection[str] = ()) -> None:
    """`public_sources` are the catch sources, like `catch.longline`, whose figures anyone on the machine may read."""
    draft = (file_of(db).parent if works_on_copies(home) else home.scratch) / home.published.name
    draft.unlink(missing_ok=True)
    if home.published.exists() and _signature(db, home) == scalar(db, "FROM private.last_snapshot"):
        shutil.copyfile(home.published, draft)

    with closing(db.cursor()) as snapshot:
        warehouse = quoted(scalar(snapshot, "SELECT current_database()"))
        snapshot.execute(f"ATTACH {literal(draft)} AS snapshot (STORAGE_VERSION {literal(OLDEST_READER)})")
        try:
            snapshot.execute("USE snapshot")
            with transaction(snapshot):
                _fill(snapshot, warehouse)
            snapshot.execute("CHECKPOINT snapshot")
        finally:
            snapshot.execute(f"USE {warehouse}; DETACH snapshot")

    save_copy(db, home)  # the warehouse is never behind what it has published
    draft = staged(draft, home)
    _set_readers(draft, home.published, {name for (name,) in db.execute(CATCH_SOURCES).fetchall()} <= {*public_sources})
    log_of(home.published).unlink(missing_ok=True)  # of a reader that wrote; DuckDB would replay it on the new file
    draft.replace(home.published)
    replace(db, "private.last_snapshot", [{"signature": _signature(db, home)}])


def _set_readers(draft: Path, last: Path, is_public: bool) -> None:
    """A snapshot keeps the last one's group. Once closed to others it stays so, for a logbook's figures stay too."""
    if last.exists():
        is_public = is_public and bool(last.stat().st_mode & stat.S_IROTH)
        with suppress(PermissionError):
            os.chown(draft, -1, last.stat().st_gid)
    draft.chmod(0o444 if is_public else 0o440)


def _signature(db: Database, home: Home) -> str:
    return f"{schema_version(db)}:{file_signature(home.published)}"


def _fill(snapshot: Database, warehouse: str) -> None:
    snapshot.execute("CREATE SCHEMA IF NOT EXISTS features")
    tables = snapshot.execute(
        "SELECT schema_name, table_name FROM duckdb_tables() "
        "WHERE database_name NOT IN ('snapshot', 'temp') AND schema_name IN ('main', 'features')"
    ).fetchall()
    for schema, name in tables:
        table = f"{schema}.{quoted(name)}"
        if name in ARCHIVES:
            _take_changed_sets(snapshot, f"{warehouse}.{table}", table)
        else:
            snapshot.execute(f"CREATE OR REPLACE TABLE {table} AS FROM {warehouse}.{table}")
    snapshot.execute(f"CREATE OR REPLACE VIEW forecast_outcomes AS {FORECAST_OUTCOMES}")
    snapshot.execute(f"SET VARIABLE normal_years = {NORMAL_YEARS}")
    for script in sorted(DERIVED.glob("*.sql")):
        snapshot.execute(script.read_text(encoding="utf-8"))
    comment_on_everything(snapshot)


def _take_changed_sets(snapshot: Database, original: str, copy: str) -> None:
    """A set's rows are never edited, only removed, so equal counts mean equal rows."""
    snapshot.execute(f"CREATE TABLE IF NOT EXISTS {copy} AS FROM {original} LIMIT 0")
    held, wanted = (
        set(snapshot.execute(f"SELECT set_id, count(*) FROM {table} GROUP BY set_id").fetchall())
        for table in (copy, original)
    )
    for statement, sets in (
        (f"DELETE FROM {copy}", held - wanted),
        (f"INSERT INTO {copy} FROM {original}", wanted - held),
    ):
        if ids := [set_id for set_id, _ in sets]:
            # The bound lets DuckDB skip the older row groups unread.
            snapshot.execute(f"{statement} WHERE set_id >= ? AND set_id IN (SELECT unnest(?))", [min(ids), ids])
