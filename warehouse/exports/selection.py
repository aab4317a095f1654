"""Which forecasts an export holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from warehouse.calendar import Calendar
from warehouse.errors import Refusal, likely_mend
from warehouse.grid import Grid
from warehouse.store.database import Database, frame, scalar, select

# Only the newest issue has these.
STANDING = ("rank", "times_fished", "fished_share", "is_rarely_fished", "is_out_of_season")
ROWS = f"""
    SELECT served.* EXCLUDE (set_id), {", ".join(STANDING)}
    FROM served_forecasts served LEFT JOIN latest_forecasts USING (fishery, issued, lead, lat, lon)
    WHERE set_id = ? ORDER BY lead, lat, lon
"""
SETS = "FROM forecast_sets WHERE fishery = ? AND model = 'ensemble' AND kind <> 'backtest' AND is_current"


@dataclass(frozen=True)
class Forecast:
    """One issue of one fishery."""

    fishery: str
    grid: Grid
    calendar: Calendar
    rows: pl.DataFrame

    def __str__(self) -> str:
        first = self.rows.row(0, named=True)
        return f"{self.fishery}, issued {first['issued']}" + (" (SIMULATED data)" if first["is_simulated"] else "")


def chosen_forecasts(db: Database, names: Sequence[str], issue: date | None) -> list[Forecast]:
    """With no names, every fishery that has the issue; with no issue, each one's newest."""
    fisheries = {row["fishery"]: row for row in select(db, "fisheries").sort("fishery").to_dicts()}
    for name in set(names) - set(fisheries):
        raise Refusal(f"there is no fishery {name!r}; {likely_mend(name, fisheries)}")
    forecasts, lacks = [], []
    for name in dict.fromkeys(names or fisheries):
        box, calendar = fisheries[name], Calendar(fisheries[name]["period"])
        first, newest = db.execute(f"SELECT min(issued), max(issued) {SETS}", [name]).fetchall()[0]
        issued = calendar.start(calendar.number(issue)) if issue else newest
        rows = frame(db, ROWS, [scalar(db, f"SELECT set_id {SETS} AND issued = ?", [name, issued])])
        if rows.height:
            grid = Grid.over((box["south"], box["north"]), (box["west"], box["east"]), box["cell_degrees"])
            forecasts.append(Forecast(name, grid, calendar, rows))
        elif newest:
            lacks.append(f"{name} has no forecast issued {issued}; its issues lie between {first} and {newest}")
        else:
            lacks.append(f"{name} has no forecast yet; `fishcast run` makes one")
    if not forecasts or (names and lacks):
        raise Refusal("\n".join(lacks) or "there are no forecasts yet; `fishcast run` makes them")
    return forecasts
