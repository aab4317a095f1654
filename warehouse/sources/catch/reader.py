"""Reads a catch source once for all its fisheries."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from warehouse.config.catch import CatchSource
from warehouse.config.fishery import Fishery
from warehouse.errors import Refusal
from warehouse.sources.catch import overlap
from warehouse.sources.catch.files import damage_refused, sheets_in
from warehouse.sources.catch.formats.registry import FORMATS
from warehouse.sources.catch.gridding import observations
from warehouse.sources.catch.records import Records
from warehouse.sources.catch.sheet import count_matches
from warehouse.sources.catch.tally import Tally, tally_sheet

FEWEST_TELLING_BLANKS = 20


@dataclass(frozen=True)
class CatchBatch:
    observations: dict[str, pl.DataFrame]  # by fishery: period, cell, effort, catch, file, line
    unit: str
    quarantine: pl.DataFrame  # file, line, reason, content
    notes: list[str]  # on sound rows that were left out, for the run's summary; free of private values


def read_catch(files: Sequence[Path], source: CatchSource, fisheries: Mapping[str, Fishery]) -> CatchBatch:
    species = sorted({fishery.species.upper() for fishery in fisheries.values()})
    notes: list[str] = []
    sheets = [records for path in sorted(files) for records in _open(path, source, species, notes)]
    if not sheets:
        raise Refusal(f"{source.path}: no file gives the catch in the unit wanted. Check `path` and `catch_unit`.")
    _refuse_mixtures(sheets)

    tallies = [tally_sheet(records, number, fisheries) for number, records in enumerate(sheets)]
    for (number,), copies in _copies(sheets, tallies, source).group_by("sheet"):
        tallies[number] = tally_sheet(sheets[number], number, fisheries, copies["line"])
    _refuse_if_none_count(tallies, source)
    _refuse_doubtful_blanks(sheets, tallies, source)

    for records, tally in zip(sheets, tallies, strict=True):
        for reason, count in tally.left_out.items():
            notes.append(f"{records.sheet.name}: {count:,} row{'s' * (count > 1)} left out: {reason}.")
    return CatchBatch(
        observations={
            name: observations([tally.sums[name] for tally in tallies], fishery, sheets)
            for name, fishery in fisheries.items()
        },
        unit=sheets[0].layout.unit,
        quarantine=pl.concat(tally.quarantine for tally in tallies),
        notes=notes,
    )


def _open(path: Path, source: CatchSource, species: Collection[str], notes: list[str]) -> list[Records]:
    """The file's sheets that hold catch. Workbooks and zips also have code lists and summaries."""
    format = FORMATS[source.format]
    expected = format.headers(source)
    sheets = sheets_in(path, expected, source)
    matches = [count_matches(sheet.header, expected) for sheet in sheets]
    if not any(matches):
        raise Refusal(
            f"{path}: no header has the columns {', '.join(expected).replace('|', ' or ')}. Check that the file is "
            "not empty and that `format` and `columns` fit it; text in an unusual encoding needs `encoding`."
        )
    found = []
    for sheet, count in zip(sheets, matches, strict=True):
        if count == max(matches) or 2 * count > len(expected):
            with damage_refused(path):
                layout = format.layout(sheet, source, species)
            found += [Records(sheet, layout, source)] if layout else []
        elif source.format == "table":
            notes.append(f"{sheet.name} was skipped because it lacks the mapped columns.")
    return found


def _refuse_mixtures(sheets: Sequence[Records]) -> None:
    first = sheets[0]
    for other in sheets:
        if other.layout.unit != first.layout.unit:
            raise Refusal(
                f"{first.sheet.name} gives {first.layout.unit} and {other.sheet.name} gives {other.layout.unit}. "
                "They are never summed: make each a catch source of its own."
            )
        if other.layout.side != first.layout.side:
            raise Refusal(
                f"{first.sheet.name} and {other.sheet.name} have squares of different sizes, and may hold the same "
                "catch twice. Keep the files of one size."
            )


def _copies(sheets: Sequence[Records], tallies: Sequence[Tally], source: CatchSource) -> pl.DataFrame:
    """Only days that several sheets have are compared, so files that follow one another are read once."""
    days = pl.concat([tally.days for tally in tallies])
    if not sheets[0].layout.one_row_per_stratum:
        days = days.filter(days.is_duplicated())
    if days.is_empty() or source.overlap == "add":
        return pl.DataFrame(schema={"sheet": pl.Int32})
    involved = {n: sheets[n] for n, tally in enumerate(tallies) if tally.days.is_in(days.implode()).any()}
    return overlap.copies(involved, days.unique(), {n: tally.sound for n, tally in enumerate(tallies)}, source)


def _refuse_if_none_count(tallies: Sequence[Tally], source: CatchSource) -> None:
    reasons = sum((tally.left_out for tally in tallies), Counter())
    if reasons and not any(tally.sound for tally in tallies):
        raise Refusal(
            f"{source.path}: every row is left out: {'; '.join(reasons)}. "
            "Check `where`, `flags`, `set_types` and `effort_unit`."
        )


def _refuse_doubtful_blanks(sheets: Sequence[Records], tallies: Sequence[Tally], source: CatchSource) -> None:
    """If blanks are how a logbook writes no catch, leaving them out would raise every CPUE."""
    if source.format != "table" or source.blank_catch:
        return
    sound = sum(tally.sound for tally in tallies)
    for catch in tallies[0].blanks:
        blanks = sum(tally.blanks[catch] for tally in tallies)
        if blanks >= max(FEWEST_TELLING_BLANKS, sound / 50) and not any(tally.zeros[catch] for tally in tallies):
            raise Refusal(
                f"{source.path}: the {catch} is blank in {blanks:,} rows and 0 in none, so a blank is ambiguous. "
                'Set blank_catch = "zero" if nothing was caught, or "unknown" if it was not recorded.'
            )
