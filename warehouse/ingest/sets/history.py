"""What a source's own history leads one to expect of its new months."""

from collections.abc import Sequence

import polars as pl

from warehouse.config.catch import CatchSource
from warehouse.store.database import Database, frame, sql_beside

# A month is out of line when it is `jump` times off the median, and also past every month compared by a factor of
# `margin` and some standard deviations.
LIMITS = {"jump": 7, "margin": 1.5, "months_compared": 36, "fewest_months": 4}
DEVIATIONS_OF_SETS = 2
DEVIATIONS_OF_SQUARES = 7  # whole fleets come and go in a publisher's totals


def beside_history(
    db: Database, source: str, settings: CatchSource, species: Sequence[str], new_sheets: Sequence[int]
) -> pl.DataFrame:
    is_points = settings.columns and settings.columns.lat and settings.position == "point"
    given = LIMITS | {"source": source, "new": new_sheets, "accepted": list(settings.accept)}
    given["deviations"] = DEVIATIONS_OF_SETS if is_points else DEVIATIONS_OF_SQUARES
    months = pl.concat(frame(db, sql_beside(__file__, "history.sql"), given | {"species": code}) for code in species)
    return months.sort("month", maintain_order=True)
