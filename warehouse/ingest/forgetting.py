"""Removes what a file gave, or a span of time, from a source and from every fishery that uses it."""

from datetime import date
from pathlib import Path

from warehouse.calendar import Calendar
from warehouse.config.catch import CatchSource
from warehouse.config.project import Project
from warehouse.errors import Refusal, likely_mend
from warehouse.ingest.definition import as_stored
from warehouse.ingest.files import HELD
from warehouse.ingest.indices import derive_index
from warehouse.ingest.ocean import UNREAD
from warehouse.ingest.sets.gridding import as_source_sees, summed
from warehouse.ingest.sets.loading import drop_files
from warehouse.ingest.sets.overlap import settle_all
from warehouse.ingest.sets.stage import derive_catch
from warehouse.store.database import Database, delete, frame, scalar, select

Span = tuple[date, date]
ALWAYS = (date(1, 1, 1), date(9000, 1, 1))
USERS = "FROM fisheries WHERE fishery IN (SELECT fishery FROM private.ingested WHERE source = ?)"
SIZE = """
    SELECT (SELECT count(*) FROM private.set_rows JOIN private.sheets USING (sheet) WHERE source = $1)
         + (SELECT count(*) FROM (
               FROM private.carried UNION ALL BY NAME FROM private.index_months UNION ALL BY NAME FROM ocean_series
               UNION ALL BY NAME FROM ocean_normals UNION ALL BY NAME FROM private.archived_ocean
           ) WHERE source = $1)"""


def forget(
    db: Database, project: Project, source: str, file: str | None, span: Span, run_id: str
) -> tuple[int, list[str]]:
    """Forgets the file if one is named, else the span. Returns the number of rows, and the fisheries that changed."""
    held = frame(db, HELD)
    if source not in held["source"]:
        raise Refusal(f"the warehouse holds nothing of {source!r}; {likely_mend(source, sorted(set(held['source'])))}")
    paths = held.filter(source=source)["path"].to_list()
    paths = [_named(source, file, paths)] if file else paths if span == ALWAYS else []
    users = frame(db, USERS, [source])
    before, (kind, _, key) = scalar(db, SIZE, [source]), source.partition(".")

    if kind == "ocean":
        _forget_ocean(db, source, paths[0] if file else None, span)
    elif file:
        _forget_file(db, source, paths[0], project.catch.get(key) if kind == "catch" else None)
    else:
        _forget_span(db, source, span)
    for table in ("private.files", "private.ingested", "private.quarantine"):
        db.execute(f"DELETE FROM {table} WHERE source = ? AND path IN (SELECT unnest(?::VARCHAR[]))", [source, paths])
    for stored in users.iter_rows(named=True):
        name, fishery = stored["fishery"], as_stored(stored, project)
        if kind == "catch":
            fishery = as_source_sees(db, source, fishery)
            derive_catch(db, name, fishery, source, summed(db, source, fishery), [])
        elif kind == "index":
            derive_index(db, name, fishery, source)
    db.execute("UPDATE private.validated SET changed_by = ? WHERE source = ?", [run_id, source])
    return before - scalar(db, SIZE, [source]), sorted(users["fishery"])


def _named(source: str, file: str, paths: list[str]) -> str:
    """By its whole path, or by as much of its end as tells it from the others."""
    whole, parts = str(Path(file).expanduser().resolve()), Path(file).parts
    found = [whole] if whole in paths else [path for path in paths if Path(path).parts[-len(parts) :] == parts]
    if len(found) != 1:
        names = sorted(found or paths)
        problem = "several files" if found else "no file"
        raise Refusal(
            f"{source} holds {problem} named {file}; it has {', '.join(names[:5])}{', ...' * (len(names) > 5)}"
        )
    return found[0]


def _forget_file(db: Database, source: str, path: str, settings: CatchSource | None) -> None:
    versions = select(db, "private.files", source=source, path=path)
    if versions["is_carried"].any() and scalar(db, "SELECT count(*) FROM private.carried WHERE source = ?", [source]):
        raise Refusal(f"{path} was summed with other files before sets were kept; forget its span with --from and --to")
    drop_files(db, ids := versions["file_id"].to_list())
    db.execute("DELETE FROM private.files WHERE file_id IN (SELECT unnest(?::INTEGER[]))", [ids])
    delete(db, "private.index_months", source=source, path=path)
    if source.startswith("index."):  # the files that are still there may have its months too
        db.execute("UPDATE private.files SET settings = '' WHERE source = ?", [source])
    elif settings:  # what it had replaced counts again; whatever was doubtful has been accepted before
        settle_all(db, source, settings.model_copy(update={"overlap": settings.overlap or "replace"}))


def _forget_span(db: Database, source: str, span: Span) -> None:
    sheets = "sheet IN (SELECT sheet FROM private.sheets WHERE source = $1)"
    rows = f"private.set_rows WHERE {sheets} AND day BETWEEN $2 AND $3"
    for statement in (
        f"DELETE FROM private.quarantine WHERE (sheet, line) IN (SELECT sheet, line FROM {rows}) AND sheet NOTNULL",
        f"DELETE FROM {rows}",
        "DELETE FROM private.carried WHERE source = $1 AND period_start BETWEEN $2 AND $3",
        "DELETE FROM private.index_months WHERE source = $1 AND month BETWEEN $2 AND $3",
    ):
        db.execute(statement, [source, *span])
    db.execute(
        "DELETE FROM private.sheets WHERE source = ? AND sheet NOT IN (SELECT sheet FROM private.set_rows)", [source]
    )
    db.execute("UPDATE private.ingested SET settings = '' WHERE source = ?", [source])  # the next run checks the rest


def _forget_ocean(db: Database, source: str, path: str | None, span: Span) -> None:
    if path:
        query = "SELECT min(first_day), max(last_day) FROM private.ingested WHERE (source, path) = (?, ?)"
        first, last = db.execute(query, [source, path]).fetchall()[0]
        span = (first, last) if first else ALWAYS
        # Files that are still there may cover the same periods.
        db.execute(
            "UPDATE private.ingested SET settings = $4 || replace(settings, $4, '') "
            "WHERE source = $1 AND coalesce(first_day <= $3 AND last_day >= $2, true)",
            [source, *span, UNREAD],
        )
    for period in ("month", "8day"):
        calendar = Calendar(period)
        first, last = _periods_of_file(calendar, span) if path and span != ALWAYS else _periods_starting(calendar, span)
        owners = "SELECT fishery FROM (FROM fisheries UNION ALL BY NAME FROM private.archives) WHERE period = $2"
        own, given = f"source = $1 AND fishery IN ({owners})", [source, period]
        for table in ("ocean_series", "indices", "private.archived_ocean"):
            days = [calendar.start(first), calendar.start(last)]
            db.execute(f"DELETE FROM {table} WHERE {own} AND period_start BETWEEN $3 AND $4", given + days)
        db.execute(f"DELETE FROM private.fields WHERE {own} AND period BETWEEN $3 AND $4", [*given, first, last])
    for table in ("ocean_normals", "private.archived_ocean", "private.fields") if span == ALWAYS else ():
        delete(db, table, source=source)


def _periods_starting(calendar: Calendar, span: Span) -> tuple[int, int]:
    first = calendar.number(span[0])
    return first + (calendar.start(first) < span[0]), calendar.number(span[1])


def _periods_of_file(calendar: Calendar, span: Span) -> tuple[int, int]:
    """A file's span may have some days' margin, so a period that it barely touches is not its own."""
    middle = calendar.number(span[0] + (span[1] - span[0]) / 2)
    first, last = (calendar.number(day) for day in span)
    half = (calendar.start(first + 1) - calendar.start(first)) / 2
    first += span[0] > calendar.start(first) + half
    last -= span[1] < calendar.start(last) + half
    return min(first, middle), max(last, middle)
