"""What a source's own history leads one to expect of its new months."""

from collections.abc import Sequence

import polars as pl

from warehouse.config.catch import CatchSource
from warehouse.ingest.files import Files, reading_settings
from warehouse.store.database import Database, frame, registered, select, sql_beside

# A month is out of line when it is `jump` times off the median, and also past every month compared by a factor of
# `margin` and some standard deviations.
LIMITS = {"jump": 7, "margin": 1.5, "months_compared": 36, "fewest_months": 4}
DEVIATIONS_OF_SETS = 2
DEVIATIONS_OF_SQUARES = 7  # whole fleets come and go in a publisher's totals


def held_months(
    db: Database, source: str, settings: CatchSource, species: Sequence[str], files: Files
) -> pl.DataFrame | None:
    """The history as it stands before new files replace any of it; None if none is new."""
    held = select(db, "private.files", source=source)
    if set(files.values()) <= set(held["sha256"]):
        return None
    # What was read under other keys may be meant to change.
    sheets = select(db, "private.sheets").join(held.filter(settings=reading_settings(settings)), "file_id", "semi")
    return _summaries(db, source, species).join(sheets.select("sheet"), "sheet", "semi")


def beside_history(
    db: Database,
    source: str,
    settings: CatchSource,
    species: Sequence[str],
    new_sheets: Sequence[int],
    held: pl.DataFrame | None,
) -> pl.DataFrame:
    """Each month of the new sheets, with its bounds."""
    summaries = _summaries(db, source, species).with_columns(is_new=pl.col("sheet").is_in(new_sheets))
    if held is not None:
        others = summaries.filter(pl.col("is_new") | ~pl.col("sheet").is_in(held["sheet"].implode()))
        summaries = pl.concat([others, held.with_columns(is_new=False)])
    is_points = settings.columns and settings.columns.lat and settings.position == "point"
    given = LIMITS | {"source": source, "accepted": list(settings.accept)}
    given["deviations"] = DEVIATIONS_OF_SETS if is_points else DEVIATIONS_OF_SQUARES
    with registered(db, "summaries", summaries):
        months = [frame(db, sql_beside(__file__, "history.sql"), given | {"species": code}) for code in species]
    return pl.concat(months).sort("month", maintain_order=True)


def _summaries(db: Database, source: str, species: Sequence[str]) -> pl.DataFrame:
    query = sql_beside(__file__, "months.sql")
    return pl.concat(frame(db, query, {"source": source, "species": code}) for code in species)
