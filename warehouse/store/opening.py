"""Opens the private warehouse for writing, and brings its schema up to date."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb

from warehouse.errors import Refusal
from warehouse.home import Home
from warehouse.store.database import Database, literal, scalar, transaction

MIGRATIONS = Path(__file__).with_name("migrations")


@contextmanager
def opened(home: Home, migrations: Path = MIGRATIONS) -> Iterator[Database]:
    """The caller holds the home's lock."""
    shutil.rmtree(home.scratch, ignore_errors=True)
    home.scratch.mkdir(parents=True)
    try:
        steps = sorted(migrations.glob("*.sql"))
        if not home.warehouse.exists():
            _create(home)
        with closing(_connect(home, len(steps))) as db:
            db.execute(f"SET temp_directory = {literal(home.scratch / 'spill')}; SET enable_progress_bar = false")
            for version, step in list(enumerate(steps, 1))[schema_version(db) :]:
                _migrate(db, home, version, step)
            yield db
    finally:
        shutil.rmtree(home.scratch, ignore_errors=True)


def schema_version(db: Database) -> int:
    return scalar(db, "SELECT version FROM schema_version")


def _migrate(db: Database, home: Home, version: int, step: Path) -> None:
    try:
        with transaction(db):
            db.execute(step.read_text(encoding="utf-8"))
            db.execute("UPDATE schema_version SET version = ?", [version])
    except duckdb.Error as error:
        raise Refusal(f"{home.warehouse} stays at schema version {version - 1}: {step.name} failed: {error}") from None


def _create(home: Home) -> None:
    if home.published.exists():
        raise Refusal(
            f"{home.warehouse} is missing, and a run would replace the forecasts in {home.published} with an empty "
            "archive; restore the warehouse from a backup, or move the published file away"
        )
    draft = home.scratch / home.warehouse.name
    with duckdb.connect(draft) as db:
        db.execute("CREATE TABLE schema_version AS SELECT 0 AS version")
    draft.chmod(0o600)  # it holds quarantined logbook rows
    draft.replace(home.warehouse)


def _connect(home: Home, newest_known: int) -> Database:
    try:
        # Read-only first: opening a newer warehouse for writing could already change its file.
        with duckdb.connect(home.warehouse, read_only=True) as db:
            version = schema_version(db)
        if version > newest_known:
            raise Refusal(
                f"{home.warehouse} has schema version {version}, and this fishcast knows up to {newest_known}; "
                "upgrade fishcast. The file was not changed."
            )
        return duckdb.connect(home.warehouse, config={"autoinstall_known_extensions": False})
    except duckdb.Error as error:
        raise Refusal(
            f"{home.warehouse} cannot be opened: {error}\n"
            f"If another program has it open, close that and read {home.published} instead."
        ) from None
