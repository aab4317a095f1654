"""Opens the private warehouse for writing, and brings its schema up to date."""

import mmap
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb

from warehouse.errors import Refusal
from warehouse.home import Home, claim, has_words
from warehouse.permissions import keep_private, private_by_default
from warehouse.store.database import Database, literal, scalar, transaction
from warehouse.store.drafts import log_of, save_copy, staged, work_folder, works_on_copies

MIGRATIONS = Path(__file__).with_name("migrations")
MEND = "it was left as it is. Move it away, or choose another --home"


@contextmanager
def opened(home: Home, migrations: Path = MIGRATIONS) -> Iterator[Database]:
    """The caller holds the home's lock."""
    _refuse_foreign_snapshot(home)
    home.folder.mkdir(parents=True, exist_ok=True)
    with private_by_default(), work_folder(home) as folder:
        steps = sorted(migrations.glob("*.sql"))
        if not home.warehouse.exists():
            _create(home, folder)
        with closing(_connect(home, folder, len(steps))) as db:
            claim(home.downloads, private=True)
            db.execute(f"SET temp_directory = {literal(folder / 'spill')}; SET enable_progress_bar = false")
            # Each checkpoint writes all the stored fits again, and by default every few new ones would start one.
            db.execute("SET checkpoint_threshold = '256MB'")
            for version, step in list(enumerate(steps, 1))[schema_version(db) :]:
                _migrate(db, home, version, step)
            yield db
            save_copy(db, home)


def schema_version(db: Database) -> int:
    return scalar(db, "SELECT version FROM schema_version")


def _migrate(db: Database, home: Home, version: int, step: Path) -> None:
    try:
        with transaction(db):
            db.execute(step.read_text(encoding="utf-8"))
            db.execute("UPDATE schema_version SET version = ?", [version])
    except duckdb.Error as error:
        raise Refusal(f"{home.warehouse} stays at schema version {version - 1}: {step.name} failed: {error}") from None


def _refuse_foreign_snapshot(home: Home) -> None:
    """By its bytes, since a reader may hold a lock on it and a damaged one is still ours to replace."""
    if has_words(home.published, b"DUCK"):
        with home.published.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if content.rfind(b"forecast_sets") >= 0:
                return
    if home.published.exists():
        raise Refusal(f"{home.published} is not a file that fishcast published; {MEND}")


def _create(home: Home, folder: Path) -> None:
    if home.published.exists():
        raise Refusal(
            f"{home.warehouse} is missing, and a run would replace the forecasts in {home.published} with an empty "
            "archive; restore the warehouse from a backup, or move the published file away"
        )
    draft = folder / home.warehouse.name
    with duckdb.connect(draft) as db:
        db.execute("CREATE TABLE schema_version AS SELECT 0 AS version")
    staged(draft, home).replace(home.warehouse)


def _connect(home: Home, folder: Path, newest_known: int) -> Database:
    path, files = home.warehouse, [home.warehouse, log_of(home.warehouse)]
    if works_on_copies(home):
        path, *_ = (shutil.copyfile(file, folder / file.name) for file in files if file.exists())
    try:
        # Read-only first: opening a newer warehouse or a stranger's for writing could already change its file.
        with duckdb.connect(path, read_only=True) as db:
            tables = {name for (name,) in db.execute("SELECT table_name FROM duckdb_tables()").fetchall()}
            if tables != {"schema_version"} and not tables >= {"schema_version", "forecast_sets"}:
                raise Refusal(f"{home.warehouse} is not fishcast's warehouse; {MEND}")
            version = schema_version(db)
        if version > newest_known:
            raise Refusal(
                f"{home.warehouse} has schema version {version}, and this fishcast knows up to {newest_known}; "
                "upgrade fishcast. The file was not changed."
            )
        keep_private(
            *files, *home.folder.glob("scratch/fishcast.duckdb*")
        )  # the last are drafts of a killed release 0.1
        return duckdb.connect(path, config={"autoinstall_known_extensions": False})
    except duckdb.Error as error:
        raise Refusal(
            f"{home.warehouse} cannot be opened: {error}\n"
            f"If another program has it open, close that and read {home.published} instead."
        ) from None
