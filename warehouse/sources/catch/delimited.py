"""CSV files. Polars scans a copy in UTF-8, with plain line ends and quotes."""

import csv
import io
import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path

import polars as pl

from warehouse.errors import Refusal
from warehouse.sources.catch.sheet import MOST_ROWS_ABOVE_HEADER, Sheet, count_matches

SEPARATORS = ",;\t|"
HEAD_CHARACTERS = 100_000
MOST_LINE_CHARACTERS = 1_000_000


def delimited_sheet(
    path: str, part: str, file: Path, copy: Path, expected: Collection[str], encoding: str | None
) -> Sheet:
    name, has_quotes = path + part, False
    with file.open(encoding=encoding or "utf-8") as text, copy.open("w", encoding="utf-8", newline="") as out:
        head = last = piece = text.read(HEAD_CHARACTERS).lstrip("\ufeff")
        if head.lstrip().lower().startswith(("<!doctype", "<html", "<?xml")):
            raise Refusal(f"{name}: this is a web page or XML, not a table. Save the table as CSV or xlsx.")
        header, separator, header_line = _find_header(head, expected)
        out.write(separator * len(header) + "\n")  # gives Polars the width: the header's, and a field for overflow
        while piece:
            if len(piece) == MOST_LINE_CHARACTERS and "\n" not in piece:
                raise Refusal(f"{name}: a line is longer than the limit of {MOST_LINE_CHARACTERS:,} characters.")
            out.write(piece)
            has_quotes, last, piece = has_quotes or '"' in piece, piece, text.read(MOST_LINE_CHARACTERS)
    if has_quotes and not _has_plain_quotes(copy, separator):
        copy = _requoted(name, copy, separator)

    schema = {str(place): pl.String for place in range(len(header) + 1)}
    rows = pl.scan_csv(
        copy, has_header=False, separator=separator, schema=schema, truncate_ragged_lines=True, glob=False
    )
    rows = rows.with_row_index("line").slice(header_line + 1)
    rows = rows.with_columns(overflows=pl.col(str(len(header))).str.contains(r"\S").fill_null(False))
    return Sheet(path, part, header, rows, point_is_decimal=separator == ",", ends_open=not last.endswith("\n"))


def _find_header(head: str, expected: Collection[str]) -> tuple[list[str], str, int]:
    """The first row, and the separator, that give the most of the expected names; and the row's number."""
    rows = [
        (row, separator, line)
        for separator in SEPARATORS
        for reader in [csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)]
        for line, row in enumerate(islice(reader, MOST_ROWS_ABOVE_HEADER + 1), 1)
    ]
    return max(rows, key=lambda found: count_matches(found[0], expected))


def _has_plain_quotes(file: Path, separator: str) -> bool:
    field = f'("([^"]|"")*"|[^"{separator}]*)'
    is_plain = pl.first().str.contains(f"^{field}([{separator}]{field})*$")
    return pl.scan_lines(file, glob=False).select(is_plain.all()).collect().item()


def _requoted(name: str, file: Path, separator: str) -> Path:
    """Polars takes an inch mark for the start of a quotation, and a space beside one for text."""
    copy = file.with_suffix(".requoted")
    with file.open(encoding="utf-8") as text, copy.open("w", encoding="utf-8", newline="") as out:
        lines = (re.sub(f'" +(?=[{separator}]|$)', '"', line) for line in text)
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            csv.writer(out, delimiter=separator).writerows(rows)
        except csv.Error:
            place = f"{name}, line {rows.line_num - 1}"
            raise Refusal(f"{place}: a quotation mark on or before this line is not closed properly.") from None
    return copy
