"""A notice tells the report's readers that a fishery's forecast was due and was not made."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

from flows.runtime.dates import days_of
from models.registry import ENSEMBLE, MODELS
from warehouse.calendar import Calendar
from warehouse.errors import Refusal
from warehouse.store.database import Database, delete, replace

Cause = Literal["interrupted", "project file", "late data", "error", "partial"]
SERVED = "SELECT fishery, max(issued) FROM forecast_sets WHERE model = ? AND kind <> 'backtest' GROUP BY fishery"
NAMED = """
    WITH own AS (SELECT fishery FROM private.project_fisheries WHERE project = ?)
    SELECT fishery, period FROM fisheries ANTI JOIN dropped_fisheries USING (fishery)
    WHERE fishery IN (FROM own) OR NOT EXISTS (FROM own)
"""


@dataclass(frozen=True)
class Request:
    """What `run` was asked for, as it was typed."""

    issue: str | None
    fisheries: Sequence[str] | None
    models: Sequence[str] | None
    period: str | None

    def due(self, db: Database, periods: Mapping[str, str], own_models: Collection[str] = ()) -> list[str]:
        """The fisheries whose served forecast it would replace: none after a typing mistake, or for an old issue."""
        names, models, today = set(self.fisheries or periods), set(self.models or [ENSEMBLE]), date.today()
        if not names <= set(periods) or models - {*MODELS, *own_models} != {ENSEMBLE}:
            return []
        try:
            day = days_of(self.issue, "--issue")[0] if self.issue else today
        except Refusal:
            return []
        served = dict(db.execute(SERVED, [ENSEMBLE]).fetchall())
        return [
            name
            for name in sorted(names)
            if self.period in (None, periods[name])
            and served.get(name, day) <= day
            and (number := Calendar(periods[name]).number)(day) <= number(today)
        ]


def set_notice(db: Database, fishery: str, run_id: str, cause: Cause | None, message: str | None = None) -> None:
    if cause:
        replace(db, "notices", [{"run_id": run_id, "cause": cause, "message": message}], fishery=fishery)
    else:
        delete(db, "notices", fishery=fishery)


def prune_notices(db: Database) -> None:
    """No run will ever mend a fishery that has left the project."""
    db.execute("DELETE FROM notices WHERE fishery NOT IN (SELECT fishery FROM private.project_fisheries)")


def periods_named_by(db: Database, config: Path) -> dict[str, str]:
    """The fisheries that the file had when it was last read, with their periods. Of an unknown file, all served."""
    return dict(db.execute(NAMED, [str(config.resolve())]).fetchall())
