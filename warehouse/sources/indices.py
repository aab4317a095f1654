"""Climate indices as they are published: a row per year, or a row per month or three-month season."""

import csv
import re
from datetime import date
from pathlib import Path
from statistics import mode

import polars as pl

from warehouse.errors import Refusal
from warehouse.sources.index_layout import BLANK, NAMES, NUMBER, SEASONS, YEAR, fields_of, layout_of

MOST_BYTES, MOST_LINES = 5_000_000, 10_000
USUAL_MARKS = [9, 9.9, 9.99, 9.999, 99, 99.9, 99.99, 99.999, 999, 999.9, 999.99, 9999, 9999.9, 99999, 32767, 32768]
DECLARED = r"MISSING[ _]?(?:VALUES?|DATA|CODE|FLAG)?(?: IS| ARE)?[ :=]*((?:-\d|9)\d*(?:[.,]\d+)?)"

Rows = list[list[str]]
Cell = tuple[int, date, str]  # a line, a month, and the text of its value


def read_index(path: Path, column: str | int | None = None, encoding: str | None = None) -> pl.DataFrame:
    """`month` (its first day), `value` and `line`, oldest first, without the months marked missing."""
    if path.stat().st_size > MOST_BYTES or path.read_bytes().count(b"\n") > MOST_LINES:
        raise Refusal(f"{path}: an index has at most {MOST_LINES:,} lines and {MOST_BYTES // 10**6} MB")
    try:
        text = path.read_text(encoding or "utf-8-sig")
    except UnicodeError, LookupError:
        raise Refusal(f'{path}: it is not {encoding or "UTF-8"} text; set encoding, such as "cp1252"') from None
    # Stars mark provisional numbers, and web pages have their own minus signs.
    text = re.sub(r"(?<=\d)\*+", "", text.upper()).translate({0x2212: "-", 0x2013: "-", 0xFEFF: ""})
    try:
        cells, marks = _cells(text.split("\n"), column)
        return _values(cells, [*marks, *re.findall(DECLARED, text)])
    except (ValueError, csv.Error) as error:
        raise Refusal(f"{path}: {error}") from None


def _cells(lines: list[str], column: str | int | None) -> tuple[list[Cell], list[str]]:
    """With the number that PSL puts on the line after the last year, to say what marks a missing value."""
    layout = layout_of(lines)
    rows = {number: row for number, line in enumerate(lines, 1) if any(row := fields_of(line, layout.delimiter))}
    dates = {number: day for number, row in rows.items() if (day := layout.date_of(row))}
    if not dates:
        cause = "it holds no climate index" if rows else "it is empty"
        raise ValueError(f"{cause}; a row has a year and twelve values, or a date like 2019-01 and a value")
    first, last, newest, by_year = min(dates), max(dates), max(dates.values()), layout.spelling == YEAR
    headers = [row[row[0] == "#" :] for number, row in rows.items() if number < first]
    width, start = mode(len(rows[number]) for number in dates), layout.dated_by[0] + 1
    if by_year:
        width, end = max(width, start + 12), start + 12
        for names in ([each[:3] for each in header] for header in headers):
            if set(names) >= set(NAMES) and NAMES not in (names, names[start:end]):
                raise ValueError("the twelve columns after the year must run from January to December")
    else:
        data, headers = [rows[number] for number in dates], [header for header in headers if len(header) == width]
        start = _column(data, headers, layout.dated_by, column)
        end = start + 1
    for number, row in rows.items():
        # The newest year may stop short, unless its last field could be the year's mean.
        may_stop = by_year and dates.get(number) == newest and (layout.delimiter != " " or width == end)
        if number in dates and len(row) != width and not (may_stop and len(row) < width):
            raise ValueError(f"line {number}: the row has {len(row)} fields, and should have {width}")
        if number in dates or len(row) != width or row[0].startswith("#"):
            continue
        is_no_header = first < number < last or re.search(r"\d", "".join(row[place] for place in layout.dated_by))
        if is_no_header and all(map(NUMBER.fullmatch, row[start:end])):
            raise ValueError(f"line {number}: its date cannot be read")
    cells = [
        (number, dates[number].replace(month=dates[number].month + later), text)
        for number in (_table(dates, column) if by_year else dates)
        for later, text in enumerate(rows[number][start:end])
    ]
    after = [row for number, row in rows.items() if number > last][:1]
    return cells, [row[0] for row in after if NUMBER.fullmatch(row[0]) and not any(row[1:])]


def _column(data: Rows, headers: Rows, dated_by: tuple[int, ...], column: str | int | None) -> int:
    places = [place for place in range(mode(map(len, data))) if place not in dated_by]
    numeric = [place for place in places if any(NUMBER.fullmatch("".join(row[place : place + 1])) for row in data)]
    name = str(column or "ANOM").strip().upper()
    chosen = [place for place in places if place + 1 == column or any(header[place] == name for header in headers)]
    if column is None and len(chosen) != 1:
        chosen = (numeric or places)[-1 if set(data[0]) & set(SEASONS) else 0 :]
    if len(chosen) != 1:
        listed = ", ".join(f"{place + 1} {headers[-1][place] if headers else ''}".strip() for place in numeric[:30])
        raise ValueError(f"set column to the number, or the unique header, of one of its columns of values: {listed}")
    return chosen[0]


def _table(dates: dict[int, date], column: str | int | None) -> list[int]:
    """CPC gives the same years several times over, and the last table is the standardised index."""
    lines, years, size = list(dates), list(dates.values()), len(set(dates.values()))
    is_repeated = years == years[:size] * (len(years) // size) and all(n - 1 not in dates for n in lines[size::size])
    tables = [lines[first : first + size] for first in range(0, len(lines), size)] if is_repeated else [lines]
    if column not in (None, *range(1, len(tables) + 1)):
        raise ValueError(f"it has a row per year, so column can only number one of its {len(tables)} tables")
    return tables[int(column or 0) - 1]


def _values(cells: list[Cell], declared: list[str]) -> pl.DataFrame:
    has_points = any("." in text for *_, text in cells)
    cells = [cell for cell in cells if not BLANK.fullmatch(cell[2])]
    for line, _, text in cells:
        if not NUMBER.fullmatch(text) or (has_points and "," in text):
            raise ValueError(f"line {line}: {text[:20]!r} is not a plain number")
    rows = [(month, float(text.replace(",", ".")), line) for line, month, text in cells]
    values, value = pl.DataFrame(rows, {"month": date, "value": float, "line": int}, orient="row"), pl.col("value")
    values = values.filter(~value.is_in([float(each.replace(",", ".")) for each in declared]), value.abs() < 1e19)
    # An undeclared mark must lie well outside the other values: an index of pressure really is 9.9 at times.
    is_mark = value.abs().round(4).is_in([float(mark) for mark in USUAL_MARKS])
    others = value.filter(~is_mark)
    margin = others.abs().max() / 2
    values = values.filter(~is_mark | value.is_between(others.min() - margin, others.max() + margin))
    values = values.unique(["month", "value"], keep="first", maintain_order=True)
    for line in values.filter(~pl.col("month").is_first_distinct())["line"][:1]:
        raise ValueError(f"line {line}: a month comes again with another value; an index has one a month")
    if values.is_empty():
        raise ValueError("it is empty: every month is marked missing")
    return values.sort("month")
