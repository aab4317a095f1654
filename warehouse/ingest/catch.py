"""Catch files into `observations`. A source is read whole, since overlaps show only across its files."""

import polars as pl

from warehouse.config.project import Project
from warehouse.ingest.files import Files, Staged, absorb_whole, reading_settings
from warehouse.rows import is_central, with_places
from warehouse.store.database import Database, delete, replace

COLUMNS = ("period_start", "lat", "lon", "effort", "catch", "cpue")


def stage_catch(db: Database, project: Project, name: str, source: str, files: Files) -> Staged | None:
    """None if the fishery already holds these files."""
    fishery, key = project.fishery[name], source.removeprefix("catch.")
    settings = project.catch[key]
    is_own = key == fishery.catch
    use = (fishery.grid, fishery.period, fishery.species, fishery.start_year, fishery.label, is_own)
    if not absorb_whole(db, name, source, reading_settings(settings, *use), files):
        return None

    from warehouse.sources.catch.reader import read_catch

    batch = read_catch(list(files), settings, {name: fishery})
    rows = with_places(batch.observations[name].sort("period", "cell"), fishery)
    rows = rows.with_columns(cpue=pl.col("catch") / pl.col("effort"))
    if is_own:
        replace(db, "observations", rows.select(*COLUMNS, is_central=is_central(fishery)), fishery=name)
        delete(db, "support_observations", fishery=name, source=source)
    else:
        replace(db, "support_observations", rows.select(*COLUMNS, unit=pl.lit(batch.unit)), fishery=name, source=source)
    replace(db, "private.quarantine", batch.quarantine, fishery=name, source=source)
    return Staged(rows.drop("period", "cell"), batch.unit, batch.notes)
