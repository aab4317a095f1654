"""Which fisheries are served: those that a project file names. Several such files may share a home."""

import os
from collections.abc import Iterable
from pathlib import Path

from warehouse.store.database import Database, delete, frame, replace, transaction

UNNAMED = "SELECT fishery FROM fisheries ANTI JOIN private.project_fisheries USING (fishery)"


def follow_project(db: Database, config: Path, fisheries: Iterable[str]) -> list[str]:
    """Returns the fisheries that this stops serving."""
    with transaction(db):
        for project in frame(db, "SELECT DISTINCT project FROM private.project_fisheries")["project"]:
            if not os.path.exists(project):  # noqa: PTH110 - pathlib's raises for a folder that may not be entered
                delete(db, "private.project_fisheries", project=project)
        rows = [{"fishery": name} for name in fisheries]
        replace(db, "private.project_fisheries", rows, project=str(config.resolve()))
        newly_dropped = frame(db, f"{UNNAMED} EXCEPT FROM dropped_fisheries ORDER BY ALL")["fishery"].to_list()
        replace(db, "dropped_fisheries", frame(db, UNNAMED))
    return newly_dropped
