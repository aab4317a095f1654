"""Finds and hashes a source's files, and remembers which versions a fishery's tables hold."""

import glob
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from warehouse.config.section import Source
from warehouse.errors import Refusal
from warehouse.store.database import Database, insert, replace, select
from warehouse.store.stamps import digest, file_stamp

Files = Mapping[Path, str]  # each file's SHA-256

# A moved folder changes nothing, but a new name can: where files overlap, the last by name wins.
FILE_NAME = pl.col("path").str.extract(r"([^/\\]*)$")
MOST_FILES = 100_000
READER_VERSION = 1  # raise it when a reader's results change, so that every file is read again


@dataclass(frozen=True)
class Staged:
    """What a source put into the open transaction, for validation before it is committed."""

    rows: pl.DataFrame  # with the `file` that each came from
    unit: str = ""
    notes: Sequence[str] = ()


def matching(source: str, pattern: str) -> list[Path]:
    path = Path(pattern)
    if not path.is_file():
        # The project's own folder may have brackets in its name.
        folder = next(parent for parent in path.parents if parent.is_dir())
        pattern = str(Path(glob.escape(str(folder)), path.relative_to(folder)))
    found = [path] if path.is_file() else map(Path, glob.glob(pattern, recursive=True))  # noqa: PTH207
    # Excel keeps a "~$" file beside each open workbook.
    files = sorted({file.resolve() for file in found if file.is_file() and not file.name.startswith("~$")})
    if not files:
        mend = "it is a folder; add a pattern such as /*.nc" if path.is_dir() else "no file matches"
        raise Refusal(f"{source}: {path}: {mend}")
    if len(files) > MOST_FILES:
        raise Refusal(f"{source}: {path} matches {len(files):,} files, and the limit is {MOST_FILES:,}")
    return files


def register(db: Database, source: str, paths: Sequence[Path], run_id: str) -> Files:
    """Lists the files in `inputs`. Only those whose size or times have changed are read."""
    known = {row["path"]: row for row in select(db, "inputs", source=source).iter_rows(named=True)}
    hashes, changed = {}, []
    for path in paths:
        row, stamp = known.get(str(path), {}), file_stamp(path)
        if row.get("file_stamp") != stamp:
            with path.open("rb") as file:
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            first_run = row["run_id"] if row.get("sha256") == sha256 else run_id
            row = {"path": str(path), "sha256": sha256, "bytes": path.stat().st_size, "file_stamp": stamp}
            changed.append(row | {"run_id": first_run})
        hashes[path] = row["sha256"]
    if changed:
        paths_changed = [row["path"] for row in changed]
        db.execute("DELETE FROM inputs WHERE source = ? AND path IN (SELECT unnest(?))", [source, paths_changed])
        insert(db, "inputs", changed, source=source)
    return hashes


def forget_unused(db: Database) -> None:
    db.execute("DELETE FROM inputs WHERE (source, path) NOT IN (SELECT source, path FROM private.absorbed)")


def reading_settings(source: Source, *others: object) -> str:
    """Equal whenever equal files would be read into equal rows."""
    return digest(READER_VERSION, source.model_dump(exclude={"path", "delay_months", "max_age_months"}), *others)


def absorb_whole(db: Database, fishery: str, source: str, settings: str, files: Files) -> bool:
    """For sources that are always read whole: notes `files` as held, and says whether they need reading."""
    key = {"fishery": fishery, "source": source}
    held = select(db, "private.absorbed", **key, settings=settings)
    if dict(held.select("path", "sha256").iter_rows()) != {str(path): sha256 for path, sha256 in files.items()}:
        rows = [{"path": str(path), "sha256": sha256} for path, sha256 in files.items()]
        replace(db, "private.absorbed", [row | {"layer": "cells", "settings": settings} for row in rows], **key)
    return sorted(held.select(FILE_NAME, "sha256").rows()) != sorted((path.name, sha) for path, sha in files.items())


def held_files(db: Database, fishery: str) -> pl.DataFrame:
    absorbed = select(db, "private.absorbed", fishery=fishery, layer="cells")
    return absorbed.select("source", "path", "sha256").sort("source", "sha256", "path")
