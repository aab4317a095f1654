"""Published climate indices into `indices`."""

import polars as pl

from warehouse.config.project import Project
from warehouse.ingest.files import Files, Staged, absorb_whole, reading_settings
from warehouse.sources.indices import read_index
from warehouse.store.database import Database, replace


def stage_index(db: Database, project: Project, name: str, source: str, files: Files) -> Staged | None:
    """None if the fishery already holds these files."""
    fishery, variable = project.fishery[name], source.removeprefix("index.")
    settings = reading_settings(project.index[variable], fishery.period, fishery.start_year)
    if not absorb_whole(db, name, source, settings, files):
        return None

    months = pl.concat(read_index(path).with_columns(file=pl.lit(str(path))) for path in files)
    years, calendar, period = months["month"].dt.year(), fishery.calendar, pl.col("period")
    first_year = fishery.start_year or min(years, default=0)
    periods = pl.DataFrame(
        {"period": range(first_year * calendar.per_year, (max(years, default=0) + 2) * calendar.per_year)}
    )
    # Each period takes the newest month that had ended when it did.
    rows = periods.select(
        period_start=calendar.starts(period), month=calendar.starts(period + 1).dt.month_start().dt.offset_by("-1mo")
    ).join(months, on="month", maintain_order="left")
    replace(db, "indices", rows.select("period_start", "value", variable=pl.lit(variable)), fishery=name, source=source)
    return Staged(months.rename({"month": "period_start"}))
