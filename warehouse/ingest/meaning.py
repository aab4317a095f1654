"""Keeps a fishery's forecasts from being scored against another quantity than the one they forecast."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from warehouse.config.project import Project
from warehouse.errors import Refusal
from warehouse.store.database import Database, replace, scalar, select
from warehouse.store.hashes import digest

CHOOSING_ROWS = ("where", "query", "flags", "set_types", "sheet")
LEEWAY = 0.01  # for rows that are corrected in the same run


@contextmanager
def same_meaning(db: Database, project: Project, name: str) -> Iterator[None]:
    """Around an ingest. The settings may change, as when a header is renamed, if the past catch stays as it was."""
    fishery = project.fishery[name]
    source = project.catch[fishery.catch]
    columns = source.columns and (source.columns.effort, source.columns.species, source.columns.catch)
    species = [headers for code, headers in source.species.items() if code.upper() == fishery.species.upper()]
    settings = digest(fishery.catch, species, columns, [getattr(source, key) for key in CHOOSING_ROWS])
    stored = scalar(db, "SELECT settings FROM private.catch_meanings WHERE fishery = ?", [name])
    has_forecasts = scalar(db, "SELECT count(*) FROM forecast_sets WHERE fishery = ?", [name])
    before = select(db, "observations", fishery=name) if has_forecasts and stored not in (None, settings) else None
    yield
    if before is not None and (share := _changed_share(before, select(db, "observations", fishery=name))) > LEEWAY:
        raise Refusal(
            f"fishery.{name} already has forecasts, but its catch source now gives it other rows or another column: "
            f"the past catch or effort changes by {share:.0%}. They would be scored against another quantity. Undo "
            f"the change to `catch`, or to `species`, `columns`, `{'`, `'.join(CHOOSING_ROWS)}` in "
            f"catch.{fishery.catch}; or give the changed fishery a new name"
        )
    if stored != settings:
        replace(db, "private.catch_meanings", [{"settings": settings}], fishery=name)


def _changed_share(before: pl.DataFrame, after: pl.DataFrame) -> float:
    """The newest period may still have been growing, so it counts only if it is the only one."""
    start = pl.col("period_start")
    periods = before.filter((start < start.max()) | (start.n_unique() == 1)).select(start.unique())
    both = before.join(after, ["period_start", "lat", "lon"], "full", coalesce=True).join(periods, "period_start")
    pairs = [(both[name].fill_null(0), both[f"{name}_right"].fill_null(0)) for name in ("effort", "catch")]
    return max(float((new - old).abs().sum()) / (float(old.sum()) or 1) for old, new in pairs)
