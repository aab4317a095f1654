"""Which versions of a catch or index source's files the warehouse has read. All fisheries share these sources."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from warehouse.ingest.files import Files
from warehouse.store.database import Database, frame, replace, scalar, select
from warehouse.store.hashes import digest

WITH_PATHS = ("files", "sheets", "quarantine", "index_months")


@dataclass(frozen=True)
class Version:
    file_id: int
    paths: Sequence[Path]  # one, unless a query joins several
    is_read_again: bool  # the same bytes, under other settings


def unread(db: Database, source: str, files: Files, settings: str, *, joined: bool = False) -> Iterator[Version]:
    """What is new, in the order of its names. Each is noted as read."""
    _follow_moves(db, source, files)
    held = select(db, "private.files", source=source)
    newest = pl.col("file_id") == (pl.col("file_id").max() if joined else pl.col("file_id").max().over("path"))
    known = {row["path"]: row for row in held.filter(newest).iter_rows(named=True)}
    paths = sorted(files, key=_with_numbers_in_order)
    for group in filter(None, [paths] if joined else [[path] for path in paths]):
        rows = [known.get(str(path), {}) for path in group]
        is_same = [row.get("sha256") for row in rows] == [files[path] for path in group]
        if is_same and rows[0]["settings"] == settings:
            continue
        if is_again := is_same and (not joined or len(group) == len(known)):
            file_id = rows[0]["file_id"]
            db.execute("UPDATE private.files SET settings = ? WHERE file_id = ?", [settings, file_id])
        else:
            file_id = scalar(db, "SELECT coalesce(max(file_id), 0) + 1 FROM private.files")
            rows = [{"source": source, "path": str(path), "sha256": files[path]} for path in group]
            replace(db, "private.files", [row | {"settings": settings} for row in rows], file_id=file_id)
        yield Version(file_id, group, is_again)


def mark_ingested(db: Database, fishery: str, source: str, *use: object) -> bool:
    """Notes that the fishery holds what the source now has, and says whether its rows must be derived again."""
    key = {"fishery": fishery, "source": source}
    query = "SELECT file_id, sha256, settings, path FROM private.files WHERE source = ? ORDER BY ALL"
    files, held = frame(db, query, [source]), select(db, "private.ingested", **key)
    settings = digest(files.drop("path").rows(), *use)
    rows = files.select("path", "sha256", settings=pl.lit(settings), layer=pl.lit("cells")).unique()
    if set(rows.rows()) != set(held.select(rows.columns).rows()):
        replace(db, "private.ingested", rows, **key)
    return set(held["settings"]) != {settings}


def _follow_moves(db: Database, source: str, files: Files) -> None:
    """A file that is gone, where a new one has the same bytes, was moved or renamed."""
    query = "SELECT path, arg_max(sha256, file_id) FROM private.files WHERE source = ? GROUP BY path"
    held, present = dict(db.execute(query, [source]).fetchall()), set(map(str, files))
    gone = {sha256: path for path, sha256 in held.items() if path not in present}
    for path, sha256 in files.items():
        if str(path) not in held and sha256 in gone:
            names = [str(path), gone.pop(sha256), source]
            db.execute(
                "UPDATE private.quarantine SET file = replace(file, $2, $1) WHERE (path, source) = ($2, $3)", names
            )
            for table in WITH_PATHS:
                db.execute(f"UPDATE private.{table} SET path = $1 WHERE (path, source) = ($2, $3)", names)


def _with_numbers_in_order(path: Path) -> str:
    """So that week9 comes before week10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))
