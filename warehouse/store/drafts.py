"""Where DuckDB writes, and how a finished file takes its place in the home.

DuckDB takes a `?` in a path for the start of a URL's query, and would put its log outside the home. It resolves links
and relative paths first, and needs the log even to checkpoint. So in such a home it works on copies in a temporary
folder.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from warehouse.home import Home
from warehouse.store.database import Database, scalar


def log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")


def works_on_copies(home: Home) -> bool:
    return "?" in str(home.folder.resolve())


@contextmanager
def work_folder(home: Home) -> Iterator[Path]:
    """Empty, private and gone afterwards, as is the home's scratch folder."""
    shutil.rmtree(home.scratch, ignore_errors=True)
    home.folder.mkdir(parents=True, exist_ok=True)
    home.scratch.mkdir(0o700)
    try:
        if works_on_copies(home):
            with TemporaryDirectory(prefix="fishcast-") as folder:
                yield Path(folder)
        else:
            yield home.scratch
    finally:
        shutil.rmtree(home.scratch, ignore_errors=True)


def file_of(db: Database) -> Path:
    return Path(scalar(db, "SELECT path FROM duckdb_databases() WHERE database_name = current_database()"))


def staged(draft: Path, home: Home) -> Path:
    """The file in the scratch folder and on the disk, so that one rename puts it in place."""
    if draft.parent != home.scratch:
        draft = shutil.copyfile(draft, home.scratch / draft.name)
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    return draft


def save_copy(db: Database, home: Home) -> None:
    if works_on_copies(home):
        db.execute("CHECKPOINT")
        staged(file_of(db), home).replace(home.warehouse)
        log_of(home.warehouse).unlink(missing_ok=True)
