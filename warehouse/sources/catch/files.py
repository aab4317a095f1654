"""Opens a catch file as its sheets: one for CSV or Parquet, any number for a workbook or a zip."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from uuid import uuid4

import fastexcel
import polars as pl

from warehouse.config.catch import CatchSource
from warehouse.errors import Refusal
from warehouse.sources.catch.delimited import delimited_sheet
from warehouse.sources.catch.sheet import MOST_ROWS_ABOVE_HEADER, Sheet, count_matches, folded, numbered

MOST_BYTES = 10 * 10**9  # of a file, and of all that a zip holds
MOST_WORKBOOK_BYTES = 10**9  # unpacked; a workbook is read whole
MOST_WORKBOOK_CELLS = 100_000_000
MOST_ROWS = 200_000_000  # of a Parquet file or a query
MOST_MEMBERS = 10_000
MOST_EXPANSION = 200  # for what unpacks to over 100 MB; real catch files expand about tenfold

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".parquet", ".zip")
UNREAD_KINDS = {
    (b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!", b"BZh9", b"\xfd7zXZ"): "of archives, only zip is read. Unpack this one first",
    (b"\0\1\0\0Standard", b"SQLite format"): "this is a database. Export its table as CSV",
    (b"%PDF",): "this is a PDF, not a table",
}


@contextmanager
def damage_refused(name: object) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise Refusal(
            f'{name}: the text is not in the expected encoding (UTF-8 by default). Set `encoding`, such as "cp1252" '
            'for Western Windows, "gbk" for Chinese or "utf-16", or save the file as UTF-8.'
        ) from None
    except NotImplementedError:
        raise Refusal(f"{name}: the zip's method of compression is not supported. Unpack it first.") from None
    except fastexcel.FastExcelError:
        raise Refusal(f"{name}: the workbook has a password, is of another kind, or is damaged.") from None
    except zipfile.BadZipFile, zlib.error, EOFError, pl.exceptions.ComputeError:
        raise Refusal(f"{name}: the file is damaged or cut short.") from None


def sheets_in(path: Path, expected: Collection[str], source: CatchSource, scratch: Path) -> list[Sheet]:
    """Every sheet, each with the row that has the most of the expected names as its header."""
    limit(str(path), "the file", path.stat().st_size, MOST_BYTES, "bytes")
    if not path.stat().st_size:
        raise Refusal(f"{path}: the file is empty.")
    sheets = list(_sheets(str(path), "", path, expected, source, scratch))
    if not sheets:
        raise Refusal(f"{path}: it holds no table. CSV, Excel and Parquet files are read, and zips of them.")
    if source.sheet is None or not sheets[0].part:
        return sheets
    if named := [sheet for sheet in sheets if folded(re.split(r"[(/]", sheet.part)[-1]) == folded(source.sheet)]:
        return named
    raise Refusal(f"{path}: there is no sheet `{source.sheet}`. It has{','.join(sheet.part for sheet in sheets)}.")


def limit(name: str, what: str, size: int, most: int, unit: str) -> None:
    if size > most:
        raise Refusal(f"{name}: {what} has {size:,} {unit} and the limit is {most:,}. Split it into smaller files.")


def _sheets(
    path: str, part: str, file: Path, expected: Collection[str], source: CatchSource, scratch: Path
) -> Iterator[Sheet]:
    name = path + part
    with file.open("rb") as raw:
        start = raw.read(16)
    if cause := next((cause for starts, cause in UNREAD_KINDS.items() if start.startswith(starts)), None):
        raise Refusal(f"{name}: {cause}.")
    if start.startswith(b"PAR1"):
        rows = pl.scan_parquet(file, glob=False)
        limit(name, "the file", rows.select(pl.len()).collect().item(), MOST_ROWS, "rows")
        yield Sheet(path, part, list(rows.collect_schema()), numbered(rows))
    elif start.startswith(b"\xd0\xcf\x11\xe0"):  # Excel before 2007
        yield from _worksheets(path, part, file, expected)
    elif not start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        yield delimited_sheet(path, part, file, scratch / uuid4().hex, expected, source.encoding)
    else:
        with zipfile.ZipFile(file) as archive:
            _check_expansion(name, archive)
            if "xl/workbook.xml" in archive.namelist():
                _check_extent(name, archive)
                yield from _worksheets(path, part, file, expected)
            elif part:
                raise Refusal(f"{name}: a zip within a zip is not read. Unpack the outer one first.")
            for member in sorted(name for name in archive.namelist() if _may_hold_a_table(name, source.sheet)):
                with damage_refused(f"{path} ({member})"):
                    with archive.open(member) as packed, (unpacked := scratch / uuid4().hex).open("wb") as out:
                        shutil.copyfileobj(packed, out)
                    yield from _sheets(path, f" ({member})", unpacked, expected, source, scratch)


def _may_hold_a_table(member: str, wanted: str | None) -> bool:
    path = PurePosixPath(member)
    is_unwanted = wanted and path.suffix.lower() == ".txt" and folded(path.name) != folded(wanted)
    is_note = is_unwanted or re.match(r"\.|~\$|read_?me|licen[cs]e", path.name, re.IGNORECASE)
    return path.suffix.lower() in TABLE_SUFFIXES and not is_note and not member.startswith("xl/")


def _check_expansion(name: str, archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    limit(name, "the zip", len(members), MOST_MEMBERS, "files")
    unpacked, packed = sum(member.file_size for member in members), sum(member.compress_size for member in members)
    limit(name, "unpacked, it", unpacked, min(MOST_BYTES, max(10**8, MOST_EXPANSION * packed)), "bytes")
    if any(member.flag_bits & 1 for member in members):
        raise Refusal(f"{name}: the zip is locked with a password. Unpack it first.")


def _check_extent(name: str, workbook: zipfile.ZipFile) -> None:
    """One stray value in a far corner makes the reader allocate every cell up to it."""
    limit(name, "unpacked, it", sum(part.file_size for part in workbook.infolist()), MOST_WORKBOOK_BYTES, "bytes")
    for part in workbook.namelist():
        with workbook.open(part) as xml:
            if corner := re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', xml.read(4096)):
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
                limit(name, "a worksheet's used range", columns * int(corner[2]), MOST_WORKBOOK_CELLS, "cells")


def _worksheets(path: str, part: str, file: Path, expected: Collection[str]) -> Iterator[Sheet]:
    workbook = fastexcel.read_excel(file.read_bytes())
    for title in workbook.sheet_names:
        cells = workbook.load_sheet(title, header_row=None, skip_rows=0, dtypes="string").to_polars()
        if head := cells.head(MOST_ROWS_ABOVE_HEADER + 1).fill_null("").rows():
            header = max(head, key=lambda row: count_matches(row, expected))
            yield Sheet(path, f"{part} ({title})", header, numbered(cells.lazy()).slice(head.index(header) + 1))
