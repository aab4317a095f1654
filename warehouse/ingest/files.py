"""Finds and hashes a source's files, and says which of them a fishery's tables hold."""

import glob
import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from warehouse.config.section import Source
from warehouse.errors import Refusal
from warehouse.store.database import Database, frame, insert, select
from warehouse.store.hashes import digest, file_signature

Files = Mapping[Path, str]  # each file's SHA-256

# A moved folder changes nothing, but a new name can: where ocean files overlap, the last by name wins.
FILE_NAME = pl.col("path").str.extract(r"([^/\\]*)$")
MOST_FILES = 100_000
READER_VERSION = 1  # raise it when a reader's results change, so that every file is read again
HELD = "SELECT source, path FROM private.ingested UNION SELECT source, path FROM private.files"
NOT_FOR_READING = {"path", "fallback", "delay_months", "max_age_months", "accept"}


@dataclass(frozen=True)
class Staged:
    """What a source put into the open transaction, for validation before it is committed."""

    rows: pl.DataFrame  # with the `file` that each came from
    unit: str = ""
    notes: Sequence[str] = ()
    new_months: pl.DataFrame | None = None  # of catch, beside what the source's history leads one to expect


def matching(source: str, location: str | Mapping[str, str], problems: list[str]) -> list[Path]:
    """The files at a source's `path`. What kept any from being found is added to `problems`."""
    if not isinstance(location, str):
        return sorted({file for pattern in location.values() for file in matching(source, pattern, problems)})
    path = Path(location)
    # Unlike pathlib's, these tests answer no for what may not be entered. The folder may have brackets in its name.
    is_file, is_folder = os.path.isfile, os.path.isdir
    folder = next(parent for parent in path.parents if is_folder(parent))
    pattern = Path(glob.escape(str(folder)), path.relative_to(folder))
    found = [path] if is_file(path) else _glob(pattern)
    # Excel keeps a "~$" file beside each open workbook.
    files = sorted({file.resolve() for file in found if is_file(file) and not file.name.startswith("~$")})
    if len(files) > MOST_FILES:
        raise Refusal(f"{source}: {path} matches {len(files):,} files, and the limit is {MOST_FILES:,}")
    folders = {each for parent in pattern.parents[: len(path.parts) - len(folder.parts)] for each in _glob(parent)}
    if not is_file(path) and (closed := sorted(filter(_is_closed, folders))):
        problems.append(f"{source}: {closed[0]}: the folder cannot be read")
    elif not files:
        mend = "it is a folder; add a pattern such as /*.nc" if is_folder(path) else "no file matches"
        problems.append(f"{source}: {path}: {mend}")
    return files


def _glob(pattern: Path) -> list[Path]:
    return list(map(Path, glob.glob(str(pattern), recursive=True)))  # noqa: PTH207


def _is_closed(folder: Path) -> bool:
    return os.path.isdir(folder) and not os.access(folder, os.R_OK | os.X_OK)  # noqa: PTH112


def register(db: Database, source: str, paths: Sequence[Path], run_id: str, problems: list[str]) -> Files:
    """Lists the files in `inputs`. Only those whose size or times have changed are read."""
    known = {row["path"]: row for row in select(db, "inputs", source=source).iter_rows(named=True)}
    hashes, changed = {}, []
    for path in paths:
        try:
            row, signature = known.get(str(path), {}), file_signature(path)
            if row.get("file_stamp") != signature:
                with path.open("rb") as file:
                    sha256 = hashlib.file_digest(file, "sha256").hexdigest()
                first_run = row["run_id"] if row.get("sha256") == sha256 else run_id
                row = {"path": str(path), "sha256": sha256, "bytes": path.stat().st_size, "file_stamp": signature}
                changed.append(row | {"run_id": first_run})
            hashes[path] = row["sha256"]
        except OSError as error:
            problems.append(f"{source}: {path}: the file cannot be read ({error.strerror})")
    if changed:
        paths_changed = [row["path"] for row in changed]
        db.execute("DELETE FROM inputs WHERE source = ? AND path IN (SELECT unnest(?))", [source, paths_changed])
        insert(db, "inputs", changed, source=source)
    return hashes


def mark_missing(db: Database, fishery: str, source: str, files: Files) -> list[str]:
    """The files that the fishery holds data of, and that are no longer there to be read."""
    held = select(db, "private.ingested", fishery=fishery, source=source)["path"]
    missing = sorted(set(held) - set(map(str, files)))
    db.execute(
        "UPDATE inputs SET is_missing = path IN (SELECT unnest(?::VARCHAR[])) WHERE source = ?", [missing, source]
    )
    return missing


def is_held(db: Database, source: str) -> bool:
    return source in frame(db, HELD)["source"]


def forget_unused(db: Database) -> None:
    db.execute(f"DELETE FROM inputs WHERE (source, path) NOT IN ({HELD})")


def reading_settings(source: Source, *others: object) -> str:
    """Equal whenever equal files would be read into equal rows."""
    return digest(READER_VERSION, source.model_dump(exclude=NOT_FOR_READING), *others)


def held_files(db: Database, fishery: str) -> pl.DataFrame:
    """Equal files can leave different data, as after `forget`, so each comes with the run that last changed that."""
    query = """
        SELECT source, path, sha256, changed_by
        FROM private.ingested LEFT JOIN private.validated USING (fishery, source)
        WHERE fishery = ? AND layer = 'cells' ORDER BY source, sha256, path"""
    return frame(db, query, [fishery])
