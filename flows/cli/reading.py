"""The commands that read the published file. They import little but DuckDB, so they answer at once."""

import csv
import json
import math
import sys
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Annotated, Any, Literal

import typer

from warehouse.errors import Refusal

MOST_TABLE_ROWS = 1000
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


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
                {"table": print_table, "csv": _print_csv, "json": _print_json}[output](result)
        except duckdb.Error as error:
            raise Refusal(str(error)) from None


def status(
    context: typer.Context,
    sources: Annotated[bool, typer.Option("--sources", help="Check that each source can be reached.")] = False,
    quarantine: Annotated[bool, typer.Option("--quarantine", help="List the rows that were set aside.")] = False,
) -> None:
    """Show the last runs, the newest forecasts and the age of their inputs."""
    from flows import status as sections

    if sources:
        sections.print_sources(context.obj.config)
    elif quarantine:
        sections.print_quarantine(context.obj.home)
    else:
        sections.print_status(context.obj.home)


def print_table(result: Any) -> None:
    header, rows = _names(result), list(islice(_rows(result), MOST_TABLE_ROWS + 1))
    cells = [header, *([_shown(value) for value in row] for row in rows[:MOST_TABLE_ROWS])]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    is_number = [any(_is_number(row[place]) for row in rows) for place in range(len(header))]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        aligned = zip(row, widths, is_number, strict=True)
        print("  ".join(text.rjust(width) if right else text.ljust(width) for text, width, right in aligned).rstrip())
    if len(rows) > MOST_TABLE_ROWS:
        result.abort()
        print(f"(only the first {MOST_TABLE_ROWS:,} rows; --format csv gives all)")


def _print_csv(result: Any) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(_names(result))
    # A spreadsheet would run text that starts like a formula.
    writer.writerows(
        [f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value for value in row]
        for row in _rows(result)
    )


def _print_json(result: Any) -> None:
    names = _names(result)
    print("[", end="")
    for count, row in enumerate(_rows(result)):
        finite = (None if isinstance(value, float) and not math.isfinite(value) else value for value in row)
        text = json.dumps(dict(zip(names, finite, strict=True)), ensure_ascii=False, default=_plain)
        print(",\n" if count else "", text, sep="", end="")
    print("]")


def _names(result: Any) -> list[str]:
    return [column[0] for column in result.description]


def _rows(result: Any) -> Iterator[tuple]:
    while batch := result.fetchmany(10_000):
        yield from batch


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _plain(value: object) -> object:
    return float(value) if isinstance(value, Decimal) else str(value)


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.0f}"
    text = "NULL" if value is None else str(value)
    return text if text.isprintable() else repr(text)[1:-1]
