"""A new version of a file takes the place of the old one, as far as it reaches."""

from warehouse.config.catch import CatchSource
from warehouse.ingest.sets.pairing import SPOT, add_pairs, choose, counted, pair
from warehouse.store.database import Database, scalar, sql_beside

# Whatever another file has corrected stays corrected, while this one only repeats itself.
INHERIT = """
    UPDATE private.set_rows SET is_replaced = true, arrival = older.arrival
    FROM pairs JOIN older ON (older.sheet, older.line) = (older_sheet, older_line)
    WHERE kind = 'copy' AND older.is_replaced AND set_rows.sheet = pairs.sheet AND set_rows.line = pairs.line"""
# When a table of catches is cut short or partly gone, a join gives its sets again with no catch.
EMPTIED = """
    UPDATE pairs SET kind = 'emptied' FROM older, newer
    WHERE (older.sheet, older.line) = (older_sheet, older_line)
      AND (newer.sheet, newer.line) = (pairs.sheet, pairs.line) AND older.has_catch AND NOT newer.has_catch"""
# In an otherwise unchanged file, the same line with the same place and figures is a mended date.
MOSTLY_MENDED = """
    DELETE FROM pairs WHERE kind = 'mended'
    AND (SELECT count(*) FILTER (kind = 'mended') >= count(*) FILTER (kind = 'copy') FROM pairs)"""


def revise(db: Database, source: str, settings: CatchSource, path: str, file_id: int) -> list[str]:
    """Removes the earlier versions' rows that this one repeats, corrects or withdraws. Returns notes on them."""
    file = {"source": source, "path": path, "file_id": file_id}
    earlier = "source = $source AND path = $path AND file_id < $file_id"
    previous = scalar(
        db,
        "SELECT max(file_id) FROM private.sheets WHERE source = ? AND path = ? AND file_id < ?",
        [source, path, file_id],
    )
    if previous is None:
        return []
    choose(db, "older", settings, earlier, file)
    choose(db, "newer", settings, "file_id = $file_id", {"file_id": file_id})
    notes = pair(db, source)
    add_pairs(db, "relabelled", f"{SPOT}, figures", "true", any_vessel=True)
    add_pairs(db, "mended", "line, lat, lon, figures", "true")
    db.execute(MOSTLY_MENDED)
    if not isinstance(settings.path, str):
        db.execute(EMPTIED)
    db.execute(INHERIT)
    db.execute(sql_beside(__file__, "withdrawn.sql"), {"is_in_file_order": not settings.query})
    for rows in (
        "older_sheet, older_line FROM pairs WHERE kind <> 'emptied'",
        "sheet, line FROM pairs WHERE kind = 'emptied'",
    ):
        db.execute(f"DELETE FROM private.set_rows WHERE (sheet, line) IN (SELECT {rows})")

    corrected, withdrawn = db.execute(
        "SELECT count(*) FILTER (kind NOT IN ('copy', 'emptied', 'withdrawn')), "
        "count(*) FILTER (kind = 'withdrawn') FROM pairs"
    ).fetchall()[0]
    kept = scalar(
        db, "SELECT count(*) FROM private.set_rows JOIN private.sheets USING (sheet) WHERE file_id = ?", [previous]
    )
    if corrected or withdrawn:
        notes.append(f"{path}: this version corrects {counted(corrected, 'set')} and withdraws {withdrawn:,}.")
    if kept:
        notes.append(
            f"{path}: this version lacks {counted(kept, 'set')} of the last, as a newer export or a file cut short "
            "would. The warehouse keeps them; see `fishcast forget`."
        )
    db.execute(
        f"DELETE FROM private.sheets WHERE {earlier} AND sheet NOT IN (SELECT sheet FROM private.set_rows)", file
    )
    db.execute(
        f"DELETE FROM private.files WHERE {earlier} AND NOT is_carried "
        "AND file_id NOT IN (SELECT file_id FROM private.sheets)",
        file,
    )
    return notes
