"""Reads a source's new files into the table of sets."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import polars as pl
import pyarrow

from warehouse.config.catch import CatchSource
from warehouse.errors import Refusal
from warehouse.ingest.files import Files, matching, reading_settings
from warehouse.ingest.sets.overlap import settle, settle_all
from warehouse.ingest.sets.pairing import counted
from warehouse.ingest.sets.revision import revise
from warehouse.ingest.versions import Version, unread
from warehouse.store.database import Database, insert, scalar

if TYPE_CHECKING:
    from warehouse.sources.catch.screening import Screening

ROW_GROUP = 122_880  # DuckDB's
INSERT = """
    INSERT INTO private.set_rows BY NAME
    SELECT * REPLACE (md5_number_lower(label) AS label), $1 AS sheet, $2 AS arrival, false AS is_replaced FROM block"""


def load(db: Database, source: str, settings: CatchSource, files: Files, scratch: Path, notes: list[str]) -> list[int]:
    """Returns the sheets that are new."""
    joined = {} if isinstance(settings.path, str) else settings.path
    tables = {table: [file for file in matching(source, path, []) if file in files] for table, path in joined.items()}
    if not all(tables.values()):
        return []
    new: list[int] = []
    is_any_read_again = False
    for version in unread(db, source, files, reading_settings(settings), joined=bool(joined)):
        from warehouse.sources.catch.reader import open_catch

        if version.is_read_again:
            is_any_read_again = True
            drop_files(db, [version.file_id])
        # What the files that a query joins have given is one table, whichever of them comes first.
        path = _first_path(db, source, version) if joined else str(version.paths[0])
        db.execute("DELETE FROM private.quarantine WHERE (source, path) = (?, ?) AND sheet IS NULL", [source, path])
        with TemporaryDirectory(dir=scratch) as folder:
            screenings = open_catch(tables or {"rows": version.paths}, settings, Path(folder), notes)
            sheets = [_store(db, source, version, path, each, Path(folder), notes) for each in screenings]
        new += sheets
        if not version.is_read_again:
            notes += revise(db, source, settings, path, version.file_id)
        for sheet in () if is_any_read_again else sheets:
            notes += settle(db, source, settings, version.file_id, sheet, new)
    if is_any_read_again:
        notes += settle_all(db, source, settings)
    if new:
        _refuse_mixtures(db, source, settings)
    return new


def drop_files(db: Database, file_ids: Sequence[int]) -> None:
    """Removes their sets and sheets."""
    sheets = "SELECT sheet FROM private.sheets WHERE file_id IN (SELECT unnest(?::INTEGER[]))"
    for table in ("set_rows", "quarantine", "sheets"):
        db.execute(f"DELETE FROM private.{table} WHERE sheet IN ({sheets})", [file_ids])


def _first_path(db: Database, source: str, version: Version) -> str:
    db.execute(
        "UPDATE private.sheets SET path = ? WHERE source = ? AND part = ' (query)'", [str(version.paths[0]), source]
    )
    db.execute("DELETE FROM private.quarantine WHERE source = ? AND sheet IS NULL", [source])
    return str(version.paths[0])


def _store(
    db: Database, source: str, version: Version, path: str, screening: Screening, scratch: Path, notes: list[str]
) -> int:
    from warehouse.sources.catch.reader import sets_in

    parser, layout, name = screening.parser, screening.parser.layout, screening.parser.sheet.name
    sheet, days = scalar(db, "SELECT coalesce(max(sheet), 0) + 1 FROM private.sheets"), pl.Series(dtype=pl.Date)
    vessels: set[str | None] = set()
    for block in _read_ahead(_in_row_groups(sets_in(screening, scratch, notes))):
        # A registered table would stay in memory until the transaction ends; a stream is let go once it is read.
        db.register("block", pyarrow.RecordBatchReader.from_batches(*_streamed(block)))
        db.execute(INSERT, [sheet, version.file_id])
        days = pl.concat([days, pl.Series([block["day"].min(), block["day"].max()], dtype=pl.Date)])
        vessels.update(block["vessel"].unique().str.replace_all(r"[^\pL\pN]", ""))
    about = {
        "sheet": sheet,
        "file_id": version.file_id,
        "path": path,
        "part": parser.sheet.part,
        "unit": layout.unit,
        "effort_divisor": layout.effort_divisor,
        "species": sorted(layout.catch),
        "factors": list(dict.fromkeys(parser.source.factors or ())),
        "labelled_by": ", ".join([*sorted(layout.labels), *["time of day"] * parser.has_clock]),
        "ends_open": parser.sheet.ends_open or bool(layout.species),
        "first_day": days.min(),
        "last_day": days.max(),
        "vessels": None if None in vessels else list(vessels),
    }
    insert(db, "private.sheets", [about], source=source)
    insert(db, "private.quarantine", screening.quarantine, source=source, path=path)
    notes += [f"{name}: {counted(count, 'row')} left out: {reason}." for reason, count in screening.left_out.items()]
    if days.min() is None and not screening.left_out:
        notes.append(f"{name}: there is no row with effort under the header.")
    return sheet


def _in_row_groups(blocks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """DuckDB would write a table of part-filled row groups all over again at its next checkpoint."""
    rest = pl.DataFrame()
    for block in blocks:
        rows = pl.concat([rest, block]) if rest.height else block
        if whole := rows.height - rows.height % ROW_GROUP:
            yield rows[:whole].rechunk()
        rest = rows[whole:]
    if rest.height:
        yield rest


def _read_ahead(blocks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The next block is read while this one is stored."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(lambda: next(blocks, None))
        while (block := coming.result()) is not None:
            coming = pool.submit(lambda: next(blocks, None))
            yield block


def _streamed(block: pl.DataFrame) -> tuple[pyarrow.Schema, Iterator[pyarrow.RecordBatch]]:
    table = block.to_arrow()
    return table.schema, (batch for batch in table.to_batches())


def _refuse_mixtures(db: Database, source: str, settings: CatchSource) -> None:
    # A publisher's files of 1° and 5° squares hold the same catch.
    side = "side" if settings.format in ("wcpfc", "iattc") else "NULL"
    kinds = db.execute(
        f"SELECT min(path || part), unit FROM private.sheets JOIN (SELECT DISTINCT sheet, {side} AS side "
        "FROM private.set_rows) USING (sheet) WHERE source = ? GROUP BY unit, effort_divisor, side ORDER BY min(sheet)",
        [source],
    ).fetchall()
    if len(kinds) > 1:
        (one, unit), (other, other_unit) = kinds[:2]
        differ = "squares of different sizes" if unit == other_unit else f"{unit} and {other_unit}"
        raise Refusal(
            f"{one} and {other} give {differ}, which are never summed. Make each a catch source of its own, or "
            f"remove one and `fishcast forget {source} --file` it."
        )
