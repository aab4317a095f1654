"""Reads a catch file as sets."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from warehouse.config.catch import CatchSource
from warehouse.errors import Refusal
from warehouse.sources.catch.files import damage_refused, sheets_in
from warehouse.sources.catch.formats.registry import FORMATS
from warehouse.sources.catch.long_format import gathered
from warehouse.sources.catch.parser import Parser
from warehouse.sources.catch.query import names_in, queried
from warehouse.sources.catch.screening import Screening
from warehouse.sources.catch.sheet import Sheet, count_matches

COLUMNS = ("line", "day", "is_monthly", "lat", "lon", "side", "effort", "vessel", "set_code", "label")


def open_catch(
    tables: Mapping[str, Sequence[Path]], source: CatchSource, scratch: Path, notes: list[str]
) -> list[Screening]:
    """The sheets that hold catch. `tables` has one file, as `rows`, unless the source's query joins several."""
    format = FORMATS[source.format]
    expected = {*format.headers(source), *names_in(source.query or "")}
    found = {
        table: [sheet for path in paths for sheet in _with_data(path, expected, source, scratch, notes)]
        for table, paths in tables.items()
    }
    sheets = next(iter(found.values()))
    with damage_refused(path := sheets[0].path):
        sheets = [queried(path, found, source.query, scratch)] if source.query else sheets
        layouts = [(sheet, format.layout(sheet, source)) for sheet in sheets]
    return [Screening(Parser(sheet, layout, source)) for sheet, layout in layouts if layout]


def sets_in(screening: Screening, scratch: Path, notes: list[str]) -> Iterator[pl.DataFrame]:
    """Blocks of `COLUMNS`, with a list of `catches` in the order of their species, and one of `factors`."""
    parser = screening.parser
    factors = pl.concat_list(list(parser.factors)) if parser.factors else pl.lit(None, pl.List(pl.String))
    with damage_refused(parser.sheet.name):
        blocks = gathered(parser, scratch, notes) if parser.layout.species else parser.blocks()
        for rows in screening.sound_rows(blocks):
            yield rows.select(*COLUMNS, catches=pl.concat_arr(list(parser.catches)), factors=factors)


def _with_data(
    path: Path, expected: Collection[str], source: CatchSource, scratch: Path, notes: list[str]
) -> list[Sheet]:
    """Workbooks and zips also have code lists and summaries."""
    with damage_refused(path):
        sheets = sheets_in(path, expected, source, scratch)
    matches = [count_matches(sheet.header, expected) for sheet in sheets]
    if not any(matches):
        wanted = "that `query` names" if source.query else ", ".join(sorted(expected)).replace("|", " or ")
        raise Refusal(
            f"{path}: no header has the columns {wanted}. Check that `format`, `columns` and `encoding` fit the file."
        )
    enough = min(max(matches), (max(matches) if source.query else len(expected)) // 2 + 1)
    for sheet, count in zip(sheets, matches, strict=True):
        if count < enough and source.format == "table":
            notes.append(f"{sheet.name} was skipped because it lacks the mapped columns.")
    return [sheet for sheet, count in zip(sheets, matches, strict=True) if count >= enough]
