"""CSV files, read a block at a time so that memory does not grow with the file."""

import csv
import io
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import IO

import polars as pl

from warehouse.errors import Refusal
from warehouse.sources.catch.sheet import MOST_ROWS_ABOVE_HEADER, Sheet, count_matches
from warehouse.sources.text import open_text

SEPARATORS = ",;\t|"
HEAD_CHARACTERS = 100_000
BLOCK_BYTES = 12_000_000
MOST_LINE_BYTES = 1_000_000
MOST_LINES_IN_A_FIELD = 1000

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


def delimited_sheet(name: str, opener: Opener, expected: Collection[str], encoding: str | None) -> Sheet:
    with opener() as raw:
        text = open_text(raw, encoding)
        head = text.read(HEAD_CHARACTERS).lstrip("\ufeff")
    if head.lstrip().lower().startswith(("<!doctype", "<html", "<?xml")):
        raise Refusal(f"{name}: this is a web page, not a table. Download the data again, or save it as CSV.")
    header, separator, header_line = _find_header(head, expected)
    line_ends = text.newlines if isinstance(text.newlines, tuple) else (text.newlines,)
    is_plain = text.encoding in ("utf_8", "utf-8") and "\r" not in line_ends
    body = _Body(name, opener, text.encoding, is_plain, separator, header_line, len(header))
    return Sheet(name, header, body.blocks, point_is_decimal=separator == ",")


def _find_header(head: str, expected: Collection[str]) -> tuple[list[str], str, int]:
    """The row and the separator that give the most of the expected names, and the row's last line."""
    most, best = 0, (list[str](), ",", 0)
    for separator in SEPARATORS:
        rows = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
        for row in islice(rows, MOST_ROWS_ABOVE_HEADER + 1):
            if (matches := count_matches(row, expected)) > most:
                most, best = matches, (row, separator, rows.line_num)
            if most == len(expected):
                return best
    return best


@dataclass(frozen=True)
class _Body:
    name: str
    opener: Opener
    encoding: str
    is_plain: bool  # Polars can take the bytes as they are
    separator: str
    header_line: int
    width: int

    def blocks(self, columns: Collection[str], numbers: Collection[str]) -> Iterator[pl.DataFrame]:
        line = self.header_line + 1
        with self.opener() as raw:
            stream: IO = raw if self.is_plain else open_text(raw, self.encoding)
            for _ in range(self.header_line):
                stream.readline()
            while block := self._next_block(stream, line):
                rows = self._parse(block, columns, numbers, line)
                spare = rows[str(self.width)]
                yield rows.with_columns(
                    line=pl.int_range(line, line + rows.height),
                    overflows=spare.str.strip_chars().ne("").fill_null(False) if spare.count() else False,
                )
                line += rows.height

    def _next_block(self, stream: IO, line: int) -> bytes:
        """Whole rows, under an empty one that tells Polars the width: the header's, and a field to catch overflow."""

        def as_bytes(piece: str | bytes) -> bytes:
            return piece.encode() if isinstance(piece, str) else piece

        pieces = [as_bytes(stream.read(BLOCK_BYTES)), as_bytes(stream.readline(MOST_LINE_BYTES))]
        if len(pieces[1]) >= MOST_LINE_BYTES:
            raise Refusal(f"{self.name}: a line from {line} on is longer than the limit of {MOST_LINE_BYTES:,} bytes.")
        quotes = sum(piece.count(b'"') for piece in pieces if b'"' in piece)
        while quotes % 2 and len(pieces) < MOST_LINES_IN_A_FIELD:
            pieces.append(as_bytes(stream.readline(MOST_LINE_BYTES)))
            quotes += pieces[-1].count(b'"')
        return pieces[0] and b"".join([self.separator.encode() * self.width, b"\n", *pieces])

    def _parse(self, block: bytes, columns: Collection[str], numbers: Collection[str], line: int) -> pl.DataFrame:
        """The fastest reading that the block allows: with numbers, as text, or with its quotes put in order."""
        for floats in (numbers, ()) if numbers else ((),):
            with suppress(pl.exceptions.ComputeError):
                rows = self._read(block, columns, floats)
                if b'"' not in block or (rows.height == block.count(b"\n", 0, -1) and b' "' not in block):
                    return rows
                break
        text, tidy = io.StringIO(block.decode(errors="replace"), newline=None), io.StringIO()
        reader = csv.reader(text, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            csv.writer(tidy, delimiter=self.separator).writerows(reader)
        except csv.Error:
            place = f"{self.name}, line {line + reader.line_num - 2}"
            raise Refusal(f"{place}: a quotation mark on or before this line is not closed properly.") from None
        return self._read(tidy.getvalue().encode(), columns, ())

    def _read(self, block: bytes, columns: Collection[str], floats: Collection[str]) -> pl.DataFrame:
        places = map(str, range(self.width + 1))
        return pl.read_csv(
            block,
            has_header=False,
            separator=self.separator,
            schema={place: pl.Float64 if place in floats else pl.String for place in places},
            columns=sorted({self.width, *map(int, columns)}),
            truncate_ragged_lines=True,
        ).slice(1)
