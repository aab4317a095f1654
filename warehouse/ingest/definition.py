"""Keeps a fishery's stored definition in step with the configuration."""

import polars as pl

from warehouse.config.project import Project
from warehouse.errors import Refusal
from warehouse.land import holds_sea
from warehouse.store.database import Database, replace, scalar, select

# Forecasts made under another value of any of these could not be compared with later ones.
FIXED = ("south", "north", "west", "east", "cell_degrees", "period", "species", "unit")
BY_SOURCE = (
    "support_observations",
    "ocean_series",
    "ocean_normals",
    "indices",
    "private.fields",
    "private.quarantine",
    "private.validated",
    "private.absorbed",
)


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
            f"fishery.{name} already has forecasts, so its grid, period, species and unit are fixed, but this changes "
            f"{', '.join(changes)}; give the changed fishery a new name"
        )
    replace(db, "fisheries", [wanted], fishery=name)
    cells = grid.centres().drop("cell").with_columns(is_sea=pl.Series(holds_sea(grid).ravel()))
    replace(db, "cells", cells, fishery=name)


def drop_unused_sources(db: Database, project: Project, name: str) -> None:
    sources = list(project.sources_of(name))
    unused = "WHERE fishery = ? AND source NOT IN (SELECT unnest(?))"
    if scalar(db, f"SELECT count(*) FROM private.absorbed {unused}", [name, sources]):
        for table in BY_SOURCE:
            db.execute(f"DELETE FROM {table} {unused}", [name, sources])


def refuse_mixing(db: Database, project: Project) -> None:
    if scalar(db, "SELECT count(*) FROM fisheries WHERE is_simulated <> ?", [project.simulated]):
        held, given = ("real", "simulated") if project.simulated else ("the demo's simulated", "real")
        raise Refusal(f"this home holds {held} data, and {given} data is kept apart from it; choose another --home")
