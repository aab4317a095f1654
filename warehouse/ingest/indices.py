"""Published climate indices into the source's months, and those into a fishery's `indices`."""

import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.config.project import Project
from warehouse.ingest.files import Files, Staged, reading_settings
from warehouse.ingest.versions import mark_ingested, unread
from warehouse.sources.index_seasons import months_ahead
from warehouse.sources.indices import read_index
from warehouse.store.database import Database, insert, replace, scalar, select


def stage_index(db: Database, project: Project, name: str, source: str, files: Files) -> Staged | None:
    """None if the fishery already holds these files. A file replaces the months that it has a value for."""
    fishery, index = project.fishery[name], project.index[source.removeprefix("index.")]
    for version in unread(db, source, files, reading_settings(index)):
        (path,) = version.paths
        months = read_index(path, index.column, index.encoding)
        ahead = months_ahead(path, index.encoding, months, source)
        db.execute(
            "DELETE FROM private.index_months WHERE source = ? AND month IN (SELECT unnest(?::DATE[]))",
            [source, months["month"].to_list()],
        )
        insert(db, "private.index_months", months.drop("line"), source=source, path=str(path), months_ahead=ahead)
        db.execute(
            "DELETE FROM private.files WHERE (source, path) = (?, ?) AND file_id < ?",
            [source, str(path), version.file_id],
        )
    if not mark_ingested(db, name, source, fishery.period, fishery.start_year):
        return None
    return Staged(derive_index(db, name, fishery, source).rename({"month": "period_start", "path": "file"}))


def least_delay(db: Database, source: str) -> int:
    """Months that must pass before a value's season has ended. Months stored without that may be ONI's."""
    query = "SELECT coalesce(max(months_ahead), 1) FROM private.index_months WHERE source = ? GROUP BY source"
    return scalar(db, query, [source]) or 0


def derive_index(db: Database, name: str, fishery: Fishery, source: str) -> pl.DataFrame:
    """Writes the fishery's rows, and returns the source's months."""
    months = select(db, "private.index_months", source=source).sort("month")
    years, calendar, period = months["month"].dt.year(), fishery.calendar, pl.col("period")
    first_year, end_year = fishery.start_year or min(years, default=1), max(years, default=0) + 2
    periods = pl.select(period=pl.int_range(first_year * calendar.per_year, end_year * calendar.per_year))
    # Each period takes the newest month that had ended when it did.
    rows = periods.select(
        period_start=calendar.starts(period), month=calendar.starts(period + 1).dt.month_start().dt.offset_by("-1mo")
    ).join(months, on="month", maintain_order="left")
    rows = rows.select("period_start", "value", variable=pl.lit(source.removeprefix("index.")))
    replace(db, "indices", rows, fishery=name, source=source)
    return months
