"""A source's sets, summed by period, cell and factors such as vessel and gear."""

from datetime import date

import polars as pl

from warehouse.config.catch import CatchSource
from warehouse.config.fishery import Fishery
from warehouse.ingest.sets.gridding import gridded
from warehouse.store.database import Database, literal, scalar, sql_beside

VESSEL, UNKNOWN = "vessel", "(UNKNOWN)"
HAS_VESSELS = "SELECT 1 FROM private.sets_of(?, '') WHERE vessel NOTNULL LIMIT 1"
IS_NOT_THE_VESSEL = "SELECT 1 FROM private.sets WHERE source = ? AND factors[?] <> coalesce(vessel, '') LIMIT 1"


def factors_of(db: Database, source: str, settings: CatchSource) -> list[str]:
    """A logbook's vessel is one, unless `factors` is an empty list."""
    others = list(dict.fromkeys(settings.factors or ()))
    if settings.factors == () or not scalar(db, HAS_VESSELS, [source]):
        return others
    # A header in `factors` may be the vessel's own.
    return [VESSEL, *(name for name in others if name != VESSEL and scalar(db, IS_NOT_THE_VESSEL, [source, name]))]


def strata_of(
    db: Database, source: str, fishery: Fishery, factors: list[str], since: date = date.min, before: date = date.max
) -> pl.DataFrame:
    """The rows of strata.sql in order, with the factors' levels in the columns `level 0`, `level 1` and so on."""
    # Spelling does not make a new vessel.
    vessel = r"regexp_replace(vessel, '[^\pL\pN]', '', 'g'), " * (factors[:1] == [VESSEL])
    levels = [
        f"coalesce({vessel * (not place)}factors[list_position(headers, {literal(name)})], '{UNKNOWN}') "
        f'AS "level {place}"'
        for place, name in enumerate(factors)
    ]
    query = sql_beside(__file__, "strata.sql").replace("{levels},", "".join(f"{each}, " for each in levels))
    return gridded(db, query, source, fishery, since, before).sort("period", "cell", pl.selectors.starts_with("level"))
