"""`fishcast sql`, and how answers are printed. It imports little but DuckDB, so it answers at once."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Annotated, Any, Literal

import typer

from warehouse.errors import Refusal
from warehouse.exports.files import FORMULA_START

MOST_TABLE_ROWS = 1000


def sql(
    context: typer.Context,
    query: Annotated[str, typer.Argument(help="A DuckDB query.")],
    output: Annotated[Literal["table", "csv", "json"], typer.Option("--format")] = "table",
) -> None:
    """Query the published file."""
    import duckdb

    from warehouse.store.reading import published

    with published(context.obj.home) as db:
        try:
            if result := db.execute(query):
                PRINTERS[output](result)
        except duckdb.Error as error:
            raise Refusal(str(error)) from None


def print_table(result: Any) -> None:
    from tabulate import tabulate

    header, rows = _names(result), list(islice(_rows(result), MOST_TABLE_ROWS + 1))
    sides = ["right" if any(map(_is_number, column)) else "left" for column in zip(*rows, strict=True)]
    texts = [map(_shown, row) for row in rows[:MOST_TABLE_ROWS]]
    # Left to itself, tabulate would read a vessel called 007 as a number.
    print(tabulate(texts, list(map(_shown, header)), colalign=sides, disable_numparse=True, preserve_whitespace=True))
    if len(rows) > MOST_TABLE_ROWS:
        result.abort()
        print(f"(only the first {MOST_TABLE_ROWS:,} rows; --format csv gives all)")


def _print_csv(result: Any) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(_names(result))
    is_formula = re.compile(FORMULA_START).match
    writer.writerows(
        [f"'{value}" if isinstance(value, str) and is_formula(value) else value for value in row]
        for row in _rows(result)
    )


def _print_json(result: Any) -> None:
    names: list[str] = []
    for name in _names(result):  # an object would keep only the last of two equal names
        while name in names:
            name += "_1"
        names.append(name)
    print("[", end="")
    for count, row in enumerate(_rows(result)):
        text = json.dumps(dict(zip(names, map(_plain, row), strict=True)), ensure_ascii=False)
        print(",\n" if count else "", text, sep="", end="")
    print("]")


PRINTERS = {"table": print_table, "csv": _print_csv, "json": _print_json}


def _names(result: Any) -> list[str]:
    return [column[0] for column in result.description]


def _rows(result: Any) -> Iterator[tuple]:
    while batch := result.fetchmany(10_000):
        yield from batch


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _plain(value: object) -> object:
    match value:
        case None | int() | str():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None  # JSON has no NaN
        case list() | tuple():
            return list(map(_plain, value))
        case dict():
            return {str(key): _plain(each) for key, each in value.items()}
    return str(value)


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.0f}"
    text = "NULL" if value is None else str(value)
    return text if text.isprintable() else repr(text)[1:-1]
