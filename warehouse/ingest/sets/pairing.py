"""Finds the rows of two tables, `older` and `newer`, that are the same set, and lists them in `pairs`."""

from collections.abc import Mapping
from typing import Any

from warehouse.config.catch import CatchSource
from warehouse.store.database import Database, scalar, sql_beside

SPOT = "day, lat, lon"
# Each kind of pair is sought among the rows that the kinds before it have left: what is equal, and what else holds.
KINDS = {
    "copy": (f"{SPOT}, figures", "true"),
    "corrected": (SPOT, "true"),
    "moved": ("day, vessel, figures", "NOT newer.is_monthly AND newer.has_catch"),
    "renumbered": ("day, set_code", "older.vessel = newer.vessel OR NOT newer.is_serial"),
    "redated": (
        "set_code",
        "NOT newer.is_serial OR (older.lat, older.lon) = (newer.lat, newer.lon) "
        "OR older.figures = newer.figures AND newer.has_catch",
    ),
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def choose(db: Database, table: str, settings: CatchSource, which: str, parameters: Mapping[str, Any]) -> int:
    """Fills `older` or `newer` with the rows for which the SQL condition holds, and counts them."""
    by_vessel = settings.identity is None or bool(settings.columns and settings.columns.vessel)
    query = sql_beside(__file__, "compared.sql").format(table=table, which=which)
    db.execute(query, {**parameters, "by_vessel": by_vessel})
    return scalar(db, f"SELECT count(*) FROM {table}")


def pair(db: Database, source: str) -> list[str]:
    """Returns a note if the last row of `newer` turns out to have been cut, and is dropped."""
    db.execute(
        "CREATE OR REPLACE TEMP TABLE pairs (kind VARCHAR, older_sheet INTEGER, older_line UINTEGER, sheet INTEGER, "
        "line UINTEGER, is_named BOOLEAN)"
    )
    notes = []
    for kind, (key, condition) in KINDS.items():
        add_pairs(db, kind, key, condition)
        if kind == "copy":
            for name, sheet, line in db.execute(sql_beside(__file__, "cut_rows.sql")).fetchall():
                for table in ("newer", "private.set_rows"):
                    db.execute(f"DELETE FROM {table} WHERE sheet = ? AND line = ?", [sheet, line])
                notes.append(f"{name}, line {line}: the file seems to be cut short in this row, so it was left out.")
    if scalar(db, "SELECT count(*) FROM pairs WHERE kind = 'redated'"):
        db.execute(sql_beside(__file__, "reused_codes.sql"), {"source": source})
    return notes


def add_pairs(db: Database, kind: str, key: str, condition: str, *, any_vessel: bool = False) -> None:
    known = " AND ".join(f"{column} IS NOT NULL" for column in key.split(", "))
    query = sql_beside(__file__, "pair.sql").format(key=key, known=known, condition=condition)
    db.execute(query, {"kind": kind, "any_vessel": any_vessel})
