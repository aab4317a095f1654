"""Brings a catch source up to date, and derives a fishery's observations from its sets."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import polars as pl

from warehouse.config.catch import CatchSource
from warehouse.config.fishery import Fishery
from warehouse.config.project import Project
from warehouse.errors import Refusal
from warehouse.ingest.files import Files, Staged
from warehouse.ingest.sets.carried import with_carried
from warehouse.ingest.sets.completeness import period_ends
from warehouse.ingest.sets.gridding import as_source_sees, in_cells, left_out, refuse_misfits, summed
from warehouse.ingest.sets.history import beside_history, held_months
from warehouse.ingest.sets.loading import load
from warehouse.ingest.sets.wild import quarantine_wild
from warehouse.ingest.versions import mark_ingested
from warehouse.rows import with_places
from warehouse.store.database import Database, delete, replace, scalar

COLUMNS = ("period_start", "lat", "lon", "effort", "catch", "cpue")
FEWEST_TELLING_BLANKS = 20
MEGABYTES_A_THREAD, FEWEST_MEGABYTES = 250, 1000
HELD = """
    SELECT unit, species FROM private.sheets WHERE source = $1 AND first_day NOTNULL
    UNION ALL SELECT DISTINCT unit, [species] FROM private.carried WHERE source = $1"""


def stage_catch(db: Database, project: Project, name: str, source: str, files: Files, scratch: Path) -> Staged | None:
    """None if the fishery already holds these files."""
    fishery, key = project.fishery[name], source.removeprefix("catch.")
    settings, notes = project.catch[key], list[str]()
    used = sorted({each.species.upper() for each in project.fishery.values() if key in (each.catch, *each.support)})
    held = held_months(db, source, settings, used, files)
    with _memory_bounded(db):
        new = load(db, source, settings, files, scratch, notes)
    use = (fishery.grid, fishery.period, fishery.species, fishery.start_year, key == fishery.catch)
    if not mark_ingested(db, name, source, *use, settings.accept, used):
        return None

    known = _refuse_if_none_count(db, source, settings, fishery.species.upper(), notes)
    notes += quarantine_wild(db, source, known if settings.format == "table" else used, settings.accept)
    if settings.format == "table" and not settings.blank_catch:
        _refuse_doubtful_blanks(db, source, fishery.species.upper())
    if settings.columns and settings.columns.species:
        _refuse_unseen_species(db, source, fishery.species.upper(), settings.columns.species)
    fishery = as_source_sees(db, source, fishery)
    sums = summed(db, source, fishery)
    refuse_misfits(db, name, source, fishery, sums)
    notes += left_out(source, fishery, sums, is_logbook=settings.format == "table")
    rows, unit = derive_catch(db, name, fishery, source, sums, notes)
    return Staged(rows, unit, notes, beside_history(db, source, settings, used, new, held) if new else None)


def derive_catch(
    db: Database, name: str, fishery: Fishery, source: str, sums: pl.DataFrame, notes: list[str]
) -> tuple[pl.DataFrame, str]:
    """Writes the fishery's observations of the source, and returns them with their unit."""
    unit = scalar(db, HELD, [source]) or ""
    rows = with_carried(db, name, source, fishery, unit, in_cells(sums), notes)
    rows = with_places(rows.sort("period", "cell"), fishery).with_columns(cpue=pl.col("catch") / pl.col("effort"))
    if source == f"catch.{fishery.catch}":
        unfinished = period_ends(db, source, fishery.calendar).tail(1).filter("stops_early")["period"]
        derived = {"standardised_cpue": pl.col("cpue"), "is_complete": ~pl.col("period").is_in(unfinished.to_list())}
        replace(db, "observations", rows.select(*COLUMNS, **derived), fishery=name)
        delete(db, "support_observations", fishery=name, source=source)
    else:
        support = rows.select(*COLUMNS, unit=pl.lit(unit), cell_degrees=fishery.cell_degrees)
        replace(db, "support_observations", support, fishery=name, source=source)
    return rows.select(*COLUMNS, "file", "line"), unit


@contextmanager
def _memory_bounded(db: Database) -> Iterator[None]:
    """Comparing large files then spills to disk; left alone, DuckDB takes most of the machine's memory first."""
    with closing(db.cursor()) as outside_the_transaction:
        threads = scalar(db, "SELECT current_setting('threads')")
        outside_the_transaction.execute(f"SET memory_limit = '{max(FEWEST_MEGABYTES, MEGABYTES_A_THREAD * threads)}MB'")
        try:
            yield
        finally:
            outside_the_transaction.execute("RESET memory_limit")


def _refuse_if_none_count(db: Database, source: str, settings: CatchSource, code: str, notes: list[str]) -> list[str]:
    """Returns the species that the source has."""
    known = sorted({code for _, species in db.execute(HELD, [source]).fetchall() for code in species})
    if not known:
        mend = "Check `path`, `where`, `flags`, `set_types`, `effort_unit` and `catch_unit`."
        raise Refusal(" ".join([f"{source} has no sets.", *notes[:3], mend]))
    if code not in known:
        raise Refusal(
            f"{source}: there is no species {code}{'' if settings.species else ' in this `catch_unit`'}. "
            f"Set the fishery's species to one of {', '.join(known)}."
        )
    return known


def _refuse_unseen_species(db: Database, source: str, species: str, header: str) -> None:
    """With a row per species, a misspelt name would make every set a catch of 0."""
    if scalar(db, "SELECT coalesce(max(catch), 0) = 0 AND count(*) > 0 FROM private.sets_of(?, ?)", [source, species]):
        raise Refusal(f"{source}: no set has any {species}. In `species`, give it its value in the column `{header}`.")


def _refuse_doubtful_blanks(db: Database, source: str, species: str) -> None:
    """If blanks are how a logbook writes no catch, leaving them out would raise every CPUE."""
    mapped = "SELECT sheet FROM private.sheets WHERE list_contains(species, $2)"
    if scalar(db, "SELECT 1 FROM private.sets_of(?, ?) WHERE catch = 0 LIMIT 1", [source, species]):
        return
    sets, blanks = db.execute(
        f"SELECT count(*), count(*) - count(catch) FROM private.sets_of($1, $2) WHERE sheet IN ({mapped})",
        [source, species],
    ).fetchall()[0]
    if blanks >= max(FEWEST_TELLING_BLANKS, sets / 50):
        raise Refusal(
            f"{source}: the catch of {species} is blank in {blanks:,} rows and 0 in none, so a blank is ambiguous. "
            'Set blank_catch = "zero" if nothing was caught, or "unknown" if it was not recorded.'
        )
