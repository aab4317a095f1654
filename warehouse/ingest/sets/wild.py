"""Puts in quarantine the lone dates, efforts and catches that lie far from all the rest of their source."""

from collections.abc import Collection, Sequence

import polars as pl

from warehouse.store.database import Database, frame, registered, scalar, sql_beside

FEW = 3
MOST_FIGURES = 1000
LONGEST_PAUSE_DAYS = 731
# How many times the next largest a figure must be, by the fewest positive figures that the source has.
LEAPS = {100: 10, 5: 100}


def quarantine_wild(db: Database, source: str, species: Collection[str], accepted: Sequence[str]) -> list[str]:
    """Judges all the source's sets afresh, since later ones can bear one out. Returns notes on those newly held."""
    listed = "SELECT sheet, line, file, reason FROM private.quarantine WHERE source = ? AND sheet NOTNULL ORDER BY ALL"
    before = frame(db, listed, [source])
    db.execute("DELETE FROM private.quarantine WHERE source = ? AND sheet NOTNULL", [source])
    found = {"a date years from all others": _wild_dates(db, source)}
    found["effort far above all others"] = _wild_figures(db, source, "", "effort")
    for code in sorted(species):
        found[f"catch of {code} far above all others"] = _wild_figures(db, source, code, "catch")
    for reason, rows in found.items():
        if not rows.is_empty():
            with registered(db, "wild", rows):
                db.execute(sql_beside(__file__, "hold_wild.sql"), {"reason": reason, "accepted": list(accepted)})
    new = frame(db, listed, [source]).join(before, ["sheet", "line"], "anti", maintain_order="left")
    return [
        f"{file}, line {line}: {reason}, so the set is in quarantine. If it is right, add its month to `accept`."
        for _, line, file, reason in new.head(10).rows()
    ]


def _wild_dates(db: Database, source: str) -> pl.DataFrame:
    days = frame(db, "SELECT day, count(*) AS sets FROM private.sets_of(?, '') GROUP BY day ORDER BY day", [source])
    spell = (pl.col("day").diff().dt.total_days() > LONGEST_PAUSE_DAYS).fill_null(False).cum_sum()
    days = days.with_columns(size=pl.col("sets").sum().over(spell))
    size = pl.col("size")
    lone = days.filter(size <= max(FEW, days["sets"].sum() / 100), 3 * size <= size.max())["day"]
    if lone.is_empty():
        return lone.to_frame()
    query = "SELECT sheet, line FROM private.sets_of(?, '') WHERE day IN (SELECT unnest(?))"
    return frame(db, query, [source, lone.to_list()])


def _wild_figures(db: Database, source: str, species: str, column: str) -> pl.DataFrame:
    positive = f"FROM private.sets_of(?, ?) WHERE {column} > 0"
    query = f"SELECT sheet, line, {column} AS figure {positive} ORDER BY figure DESC LIMIT {MOST_FIGURES + 1}"
    top = frame(db, query, [source, species]).with_row_index("place", 1)
    leap = next((leap for fewest, leap in LEAPS.items() if top.height >= fewest), float("inf"))
    above = top.filter(pl.col("figure") > leap * pl.col("figure").shift(-1))["place"]
    if above.is_empty():
        return top.clear()
    count = scalar(db, f"SELECT count(*) {positive}", [source, species])
    return top.head(max(above.filter(above <= max(min(FEW, count / 5), count / 1000)), default=0))
