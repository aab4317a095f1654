"""Which forecasts an export holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from warehouse.calendar import Calendar
from warehouse.errors import Refusal, likely_mend
from warehouse.grid import Grid
from warehouse.store.database import Database, frame, sql_beside

FISHERIES = "FROM fisheries ANTI JOIN dropped_fisheries USING (fishery) ORDER BY fishery"
SERVED = "FROM forecast_sets WHERE model = 'ensemble' AND kind <> 'backtest' AND is_current"


@dataclass(frozen=True)
class ExportedForecast:
    """One issue of one fishery."""

    fishery: str
    grid: Grid
    calendar: Calendar
    rows: pl.DataFrame

    def __str__(self) -> str:
        first = self.rows.row(0, named=True)
        return f"{self.fishery}, issued {first['issued']}" + (" (SIMULATED data)" if first["is_simulated"] else "")

    @property
    def withheld_cells(self) -> int:
        return self.rows.filter("is_withheld").n_unique(["lat", "lon"])


def chosen_forecasts(db: Database, names: Sequence[str], issue: date | None) -> list[ExportedForecast]:
    """With no names, every fishery that has the issue; with no issue, each one's newest."""
    served = frame(db, SERVED)
    if "is_screened" not in served.columns or not served["is_screened"].all():
        raise Refusal("these forecasts have not been screened for what may leave home; run `fishcast ingest` first")
    fisheries = {row["fishery"]: row for row in frame(db, FISHERIES).to_dicts()}
    for name in set(names) - set(fisheries):
        raise Refusal(f"there is no fishery {name!r}; {likely_mend(name, fisheries)}")
    forecasts, lacks = [], []
    for name in dict.fromkeys(names or fisheries):
        calendar = Calendar(fisheries[name]["period"])
        set_ids = dict(served.filter(fishery=name)["issued", "set_id"].rows())
        first, newest = min(set_ids, default=None), max(set_ids, default=None)
        issued = calendar.start(calendar.number(issue)) if issue else newest
        rows = frame(db, sql_beside(__file__, "rows.sql"), [set_ids.get(issued)])
        if rows.height:
            forecasts.append(ExportedForecast(name, Grid.stored(fisheries[name]), calendar, rows))
        elif newest:
            lacks.append(f"{name} has no forecast issued {issued}; its issues lie between {first} and {newest}")
        else:
            lacks.append(f"{name} has no forecast yet; `fishcast run` makes one")
    if not forecasts or (names and lacks):
        raise Refusal("\n".join(lacks) or "there are no forecasts yet; `fishcast run` makes them")
    return forecasts
