"""Sets that several files hold count once, as the newest file gives them."""

from collections.abc import Collection

from warehouse.config.catch import CatchSource
from warehouse.errors import Refusal
from warehouse.ingest.sets.pairing import SPOT, add_pairs, choose, counted, pair
from warehouse.store.database import Database, frame, scalar, sql_beside

FEWEST_TELLING_TWINS = 5
# Earlier versions of the same file were dealt with when it was revised.
OTHER_SHEETS = """
    SELECT list(other.sheet) FROM private.sheets AS other, private.sheets AS own
    WHERE own.sheet = $1 AND other.source = own.source AND other.sheet <> own.sheet
      AND (other.path <> own.path OR other.file_id = own.file_id)
      AND coalesce(list_has_any(other.vessels, own.vessels), true)
      AND ($2 OR other.first_day <= own.last_day AND other.last_day >= own.first_day)"""
OLDER = """
    sheet IN (SELECT unnest($sheets)) AND NOT is_replaced AND (arrival, sheet) < ($arrival, $sheet)
    AND (day IN (SELECT day FROM newer) OR set_code IN (SELECT set_code FROM newer))
    AND coalesce(vessel IN (SELECT vessel FROM newer), true)"""
NAMED_PAIRS = """
    SELECT pairs.*, one.path || one.part || ', line ' || older_line || ' and ' || other.path || other.part || ', line '
           || line AS places, one.last_day > other.last_day AS ends_earlier, other.labelled_by
    FROM pairs JOIN private.sheets AS one ON one.sheet = older_sheet
    JOIN private.sheets AS other ON other.sheet = pairs.sheet"""
MEND = 'Set overlap = "replace" if the second corrects the first, or overlap = "add" if they are different fishing.'


def settle(
    db: Database, source: str, settings: CatchSource, arrival: int, sheet: int, same_run: Collection[int] = ()
) -> list[str]:
    """Marks the rows that the sheet repeats or corrects, and returns notes on them."""
    if settings.overlap == "add":
        return []
    if settings.format in ("wcpfc", "iattc"):
        _settle_strata(db, settings, sheet)
    has_codes = scalar(db, "SELECT 1 FROM private.set_rows WHERE sheet = ? AND set_code NOTNULL LIMIT 1", [sheet])
    own = {"sheet": sheet, "arrival": arrival}
    if not (others := scalar(db, OTHER_SHEETS, [sheet, bool(has_codes)])):
        return []
    choose(db, "newer", settings, "sheet = $sheet AND arrival = $arrival AND NOT is_replaced", own)
    if not choose(db, "older", settings, OLDER, own | {"sheets": others}):
        return []
    notes = pair(db, source)
    copies, corrections = db.execute(
        "SELECT count(DISTINCT line) FILTER (kind = 'copy'), count(DISTINCT line) FILTER (kind <> 'copy') FROM pairs"
    ).fetchall()[0]
    if settings.overlap is None:
        _refuse_doubtful(db, settings, copies, same_run)
    db.execute(
        "UPDATE private.set_rows SET is_replaced = true FROM pairs "
        "WHERE set_rows.sheet = older_sheet AND set_rows.line = older_line"
    )
    name = scalar(db, "SELECT path || part FROM private.sheets WHERE sheet = ?", [sheet])
    news = {"already counted": copies, "counted in place of an earlier file's": corrections}
    return notes + [f"{name}: {counted(count, 'row')} {what}." for what, count in news.items() if count]


def settle_all(db: Database, source: str, settings: CatchSource) -> list[str]:
    """Compares every file again, in the order in which they came."""
    own = "sheet IN (SELECT sheet FROM private.sheets WHERE source = ?)"
    db.execute(f"UPDATE private.set_rows SET is_replaced = false WHERE is_replaced AND {own}", [source])
    order = db.execute(f"SELECT DISTINCT arrival, sheet FROM private.set_rows WHERE {own} ORDER BY ALL", [source])
    return [note for arrival, sheet in order.fetchall() for note in settle(db, source, settings, arrival, sheet)]


def _settle_strata(db: Database, settings: CatchSource, sheet: int) -> None:
    """Published totals have one row per month, square and flag, so a repeat within a file is a copy too."""
    repeats = frame(db, sql_beside(__file__, "repeated_strata.sql"), {"sheet": sheet})
    if settings.overlap is None and (differing := repeats.filter("differs").rows(named=True)):
        raise Refusal(f"{differing[0]['places']} give different figures for the same month and square. {MEND}")
    db.execute(
        "UPDATE private.set_rows SET is_replaced = true WHERE sheet = ? AND line IN (SELECT unnest(?::UINTEGER[]))",
        [sheet, repeats["line"].to_list()],
    )


def _refuse_doubtful(db: Database, settings: CatchSource, copies: int, same_run: Collection[int]) -> None:
    def first(condition: str) -> tuple[int, str, str]:
        query = f"SELECT count(*), arg_min(places, line), min(labelled_by) FROM ({NAMED_PAIRS}) WHERE {condition}"
        return db.execute(query).fetchall()[0]

    # With nothing to name a set, two boats may have met. Files that mostly agree are exports of one logbook.
    unnamed, places, _ = first("kind = 'corrected' AND NOT is_named")
    if unnamed > copies and settings.format == "table" and not settings.identity:
        raise Refusal(f"{places} give different figures for the same time and place, and may be one set. {MEND}")
    backwards, places, _ = first(f"kind <> 'copy' AND ends_earlier AND older_sheet IN (0, {str(list(same_run))[1:-1]})")
    if backwards:
        raise Refusal(f"{places} disagree, and the file that is last by name ends earlier than the other. {MEND}")
    if settings.identity is None and settings.format == "table":
        # A row number or a date of export makes every copy look new.
        db.execute("UPDATE older SET label = NULL; UPDATE newer SET label = NULL")
        add_pairs(db, "twin", f"{SPOT}, figures", "true")
        twins, places, labels = first("kind = 'twin'")
        if twins >= FEWEST_TELLING_TWINS and twins > copies:
            raise Refusal(
                f"{places} have the same day, position, effort and catch, as have {twins - 1:,} more pairs, but "
                f"differ in one of: {labels}. List in `identity` the columns that tell sets apart, such as the "
                "vessel; identity = [] counts such rows once."
            )
        db.execute("DELETE FROM pairs WHERE kind = 'twin'")
