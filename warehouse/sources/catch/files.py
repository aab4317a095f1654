"""Opens a catch file as its sheets: one for CSV or Parquet, any number for a workbook or a zip."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

import fastexcel
import polars as pl
import polars.selectors as cs

from warehouse.config.catch import CatchSource
from warehouse.errors import Refusal
from warehouse.sources.catch.delimited import Opener, delimited_sheet
from warehouse.sources.catch.sheet import BLOCK_ROWS, MOST_ROWS_ABOVE_HEADER, Sheet, count_matches, folded

MOST_BYTES = 10 * 10**9  # of a file, and of all that a zip holds
MOST_WORKBOOK_BYTES = 10**9  # unpacked; a workbook is read whole
MOST_WORKBOOK_CELLS = 100_000_000
MOST_PARQUET_ROWS = 200_000_000
MOST_MEMBERS = 10_000
MOST_EXPANSION = 200  # for what unpacks to over 100 MB; real catch files expand about tenfold

ZIP, OLD_EXCEL, PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
OTHER_ARCHIVES = (b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".parquet", ".zip")


@contextmanager
def damage_refused(name: object) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, fastexcel.FastExcelError) as error:
        raise Refusal(f"{name}: the file is damaged, locked or cut short. Fetch or save it again.") from error
    except OSError as error:
        raise Refusal(f"{name}: the file cannot be read ({error.strerror or 'it is damaged'}).") from error


def sheets_in(path: Path, expected: Collection[str], source: CatchSource) -> list[Sheet]:
    """Every sheet, each with the row that has the most of the expected names as its header."""
    with damage_refused(path):
        _limit(str(path), "the file", path.stat().st_size, MOST_BYTES, "bytes")
        sheets = _sheets(str(path), lambda: path.open("rb"), expected, source, in_zip=False)
    if source.sheet is None or [sheet.name for sheet in sheets] == [str(path)]:
        return sheets
    if named := [sheet for sheet in sheets if folded(re.split(r"[(/]", sheet.name)[-1]) == folded(source.sheet)]:
        return named
    raise Refusal(f"{path}: there is no sheet `{source.sheet}`, only {', '.join(sheet.name for sheet in sheets)}.")


def _sheets(name: str, opener: Opener, expected: Collection[str], source: CatchSource, in_zip: bool) -> list[Sheet]:
    with opener() as raw:
        start = raw.read(4)
        raw.seek(0)
        if start == PARQUET:
            return [_parquet(name, opener)]
        if start == OLD_EXCEL:
            return _worksheets(name, raw, expected)
        if start.startswith(OTHER_ARCHIVES):
            raise Refusal(f"{name}: of archives, only zip is read. Unpack this one first.")
        if start != ZIP:
            return [delimited_sheet(name, opener, expected, source.encoding)]
        with zipfile.ZipFile(raw) as archive:
            _check_expansion(name, archive)
            if "xl/workbook.xml" in archive.namelist():
                _check_extent(name, archive)
                return _worksheets(name, raw, expected)
            members = sorted(filter(_may_hold_a_table, archive.namelist()))
    if in_zip:
        raise Refusal(f"{name}: a zip within a zip is not read. Unpack the outer one first.")
    return [
        sheet
        for member in members
        for sheet in _sheets(f"{name} ({member})", partial(_member, opener, member), expected, source, in_zip=True)
    ]


def _may_hold_a_table(member: str) -> bool:
    path = PurePosixPath(member)
    return path.suffix.lower() in TABLE_SUFFIXES and not path.name.startswith((".", "~$"))


@contextmanager
def _member(opener: Opener, member: str) -> Iterator[IO[bytes]]:
    with opener() as raw, zipfile.ZipFile(raw) as archive, archive.open(member) as stream:
        yield stream


def _limit(name: str, what: str, size: int, most: int, unit: str) -> None:
    if size > most:
        raise Refusal(f"{name}: {what} has {size:,} {unit} and the limit is {most:,}. Split it into smaller files.")


def _check_expansion(name: str, archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    _limit(name, "the zip", len(members), MOST_MEMBERS, "files")
    unpacked, packed = sum(member.file_size for member in members), sum(member.compress_size for member in members)
    _limit(name, "unpacked, it", unpacked, min(MOST_BYTES, max(10**8, MOST_EXPANSION * packed)), "bytes")
    if any(member.flag_bits & 1 for member in members):
        raise Refusal(f"{name}: the zip is locked with a password. Unpack it first.")


def _check_extent(name: str, workbook: zipfile.ZipFile) -> None:
    """One stray value in a far corner makes the reader allocate every cell up to it."""
    _limit(name, "unpacked, it", sum(part.file_size for part in workbook.infolist()), MOST_WORKBOOK_BYTES, "bytes")
    for part in workbook.namelist():
        with workbook.open(part) as xml:
            if corner := re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', xml.read(4096)):
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
                _limit(name, "a worksheet's used range", columns * int(corner[2]), MOST_WORKBOOK_CELLS, "cells")


def _worksheets(name: str, raw: IO[bytes], expected: Collection[str]) -> list[Sheet]:
    raw.seek(0)
    workbook = fastexcel.read_excel(raw.read())
    sheets = []
    for title in workbook.sheet_names:
        cells = workbook.load_sheet(title, header_row=None, skip_rows=0, dtypes="string").to_polars()
        if cells.is_empty():
            continue
        head = cells.head(MOST_ROWS_ABOVE_HEADER + 1).fill_null("").rows()
        header = max(head, key=lambda row: count_matches(row, expected))
        rows = _numbered(cells, first_line=1).slice(head.index(header) + 1)
        sheets.append(Sheet(f"{name} ({title})", header, partial(_slices, rows)))
    return sheets


def _numbered(rows: pl.DataFrame, first_line: int) -> pl.DataFrame:
    rows = rows.rename({name: str(place) for place, name in enumerate(rows.columns)})
    return rows.with_columns(line=pl.int_range(first_line, first_line + rows.height), overflows=False)


def _slices(rows: pl.DataFrame, columns: Collection[str], numbers: Collection[str]) -> Iterator[pl.DataFrame]:
    return rows.select(*set(columns), "line", "overflows").iter_slices(BLOCK_ROWS)


def _parquet(name: str, opener: Opener) -> Sheet:
    import pyarrow
    import pyarrow.parquet

    @contextmanager
    def opened() -> Iterator[pyarrow.parquet.ParquetFile]:
        with opener() as raw:
            try:
                yield pyarrow.parquet.ParquetFile(raw if isinstance(raw, io.BufferedReader) else io.BytesIO(raw.read()))
            except pyarrow.ArrowException as error:
                raise EOFError from error

    def blocks(columns: Collection[str], numbers: Collection[str]) -> Iterator[pl.DataFrame]:
        places, line = {header[int(column)]: column for column in columns}, 1
        with opened() as file:
            for batch in file.iter_batches(BLOCK_ROWS, columns=list(places)):
                rows = pl.DataFrame(batch).rename(places).with_columns(cs.datetime().dt.date())
                # By way of text, a single-precision 12.1 stays 12.1.
                exact = cs.by_name(*numbers) & (cs.integer() | cs.by_dtype(pl.Float64))
                yield rows.select(
                    exact.cast(pl.Float64),
                    cs.date(),
                    (~exact & ~cs.date() & ~cs.nested()).cast(pl.String, strict=False),
                    *(pl.lit("?").alias(column) for column in rows.select(cs.nested()).columns),
                    line=pl.int_range(line, line + rows.height),
                    overflows=False,
                )
                line += rows.height

    with opened() as file:
        _limit(name, "the file", file.metadata.num_rows, MOST_PARQUET_ROWS, "rows")
        header = file.schema_arrow.names
    return Sheet(name, header, blocks)
