"""Keeps a fishery's stored definition in step with the configuration."""

from collections.abc import Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import polars as pl

from warehouse.config.fishery import Fishery
from warehouse.config.project import Project
from warehouse.errors import Refusal
from warehouse.ingest.archive import GRID, archive
from warehouse.land import holds_sea
from warehouse.store.database import Database, delete, replace, scalar, select

# Forecasts made under another value of any of these could not be compared with later ones.
FIXED = ("south", "north", "west", "east", "cell_degrees", "period", "species", "unit", "label")
DERIVED = ("support_observations", "indices", "private.validated", "private.ingested")
SETS = ("files", "sheets", "quarantine", "carried")


def define(db: Database, project: Project, name: str, unit: str | None = None) -> None:
    """`unit` is known once the catch has been read; until then the stored one stands."""
    fishery = project.fishery[name]
    grid = fishery.grid
    stored = next(select(db, "fisheries", fishery=name).iter_rows(named=True), {})
    wanted = {
        "fishery": name,
        "species": fishery.species.upper(),
        "unit": unit or stored.get("unit"),
        "south": grid.south,
        "north": fishery.lat[1],
        "west": round(grid.west, 6),
        "east": round(grid.east, 6),
        "cell_degrees": grid.degrees,
        "period": fishery.period,
        "label": fishery.label,
        "catch_source": f"catch.{fishery.catch}",
        "is_simulated": project.simulated,
    }
    if wanted == stored:
        return
    changes = [f"{key} from {stored[key]} to {wanted[key]}" for key in FIXED if stored and stored[key] != wanted[key]]
    if changes and scalar(db, "SELECT count(*) FROM forecast_sets WHERE fishery = ?", [name]):
        raise Refusal(
            f"fishery.{name} already has forecasts, so its grid, period, species, unit and label are fixed, but this "
            f"changes {', '.join(changes)}; give the changed fishery a new name"
        )
    if stored and any(stored[key] != wanted[key] for key in GRID):
        for source in _held_sources(db, name, "ocean."):
            archive(db, name, source)
    replace(db, "fisheries", [wanted], fishery=name)
    cells = grid.centres().drop("cell").with_columns(is_sea=pl.Series(holds_sea(grid)))
    replace(db, "cells", cells, fishery=name)


def as_stored(stored: Mapping[str, Any], project: Project) -> Fishery:
    """The project may have changed or dropped the fishery since it was last ingested."""
    current = project.fishery.get(stored["fishery"])
    return Fishery.model_construct(
        catch=stored["catch_source"].removeprefix("catch."),
        lat=(stored["south"], stored["north"]),
        lon=(stored["west"], stored["east"]),
        start_year=current.start_year if current else None,
        **{key: stored[key] for key in ("species", "cell_degrees", "period", "label")},
    )


def follow_renaming(db: Database, project: Project, name: str) -> None:
    """A fishery's catch source that has a new name and the same `path` keeps its sets."""
    old = scalar(db, "SELECT catch_source FROM fisheries WHERE fishery = ?", [name])
    new, location = f"catch.{project.fishery[name].catch}", project.catch[project.fishery[name].catch].path
    if not old or old.removeprefix("catch.") in project.catch or select(db, "private.files", source=new).height:
        return
    patterns = [location] if isinstance(location, str) else location.values()
    paths = select(db, "private.files", source=old)["path"]
    if any(fnmatch(path, str(Path(pattern).resolve())) for path in paths for pattern in patterns):
        for table in SETS:
            db.execute(f"UPDATE private.{table} SET source = ? WHERE source = ?", [new, old])


def drop_unused_sources(db: Database, project: Project, name: str) -> None:
    """What they delivered stays in the private warehouse, for when they are named again."""
    for source in _held_sources(db, name, "") - set(project.sources_of(name)):
        if source.startswith("ocean."):
            archive(db, name, source)
        for table in DERIVED:
            delete(db, table, fishery=name, source=source)


def _held_sources(db: Database, name: str, kind: str) -> set[str]:
    return {source for source in select(db, "private.ingested", fishery=name)["source"] if source.startswith(kind)}


def refuse_mixing(db: Database, project: Project) -> None:
    if scalar(db, "SELECT count(*) FROM fisheries WHERE is_simulated <> ?", [project.simulated]):
        held, given = ("real", "simulated") if project.simulated else ("the demo's simulated", "real")
        raise Refusal(f"this home holds {held} data, and {given} data is kept apart from it; choose another --home")
