"""Keeps `areas` and `area_cells` in step with the project file."""

from pathlib import Path

import numpy as np
import polars as pl

from warehouse.areas.features import files_of
from warehouse.config.project import Project
from warehouse.errors import Refusal
from warehouse.grid import Grid
from warehouse.store.database import Database, delete, insert, replace, scalar, select
from warehouse.store.hashes import digest, file_signature


def sync_areas(db: Database, project: Project, fishery: str) -> None:
    """Files are read again only when they, their sections or the grid change."""
    # The stored grid, not the project's: after a refused change of grid, the forecasts are still on the old one.
    if (stored := select(db, "fisheries", fishery=fishery)).is_empty():
        return
    grid = Grid.stored(stored.row(0, named=True))
    areas = {name: area for name, area in project.area.items() if area.applies_to(fishery)}
    for name, area in areas.items():
        if not Path(area.path).is_file():
            raise Refusal(f"area.{name}.path: there is no file {area.path}")
    work_hash = digest(grid, areas, [file_signature(file) for area in areas.values() for file in files_of(area)])
    if work_hash == scalar(db, "SELECT work_hash FROM private.synced_areas WHERE fishery = ?", [fishery]):
        return
    for table in ("areas", "area_cells"):
        delete(db, table, fishery=fishery)
    for name in areas:
        _store(db, project, fishery, grid, name)
    replace(db, "private.synced_areas", [{"work_hash": work_hash}], fishery=fishery)


def _store(db: Database, project: Project, fishery: str, grid: Grid, name: str) -> None:
    from warehouse.areas.polygons import read_polygons
    from warehouse.areas.rings import outlines, overlaps, within_box

    area = project.area[name]
    grids = [other.grid for key, other in project.fishery.items() if area.applies_to(key)]
    polygons = read_polygons(name, area, [grid, *grids])
    places = {zone: place for zone, rings in polygons.items() if (place := within_box(rings, grid)).area > 0}
    # A closure with a wrong sign would close nothing, and nobody would notice.
    if not places and not any(within_box(rings, box).area for rings in polygons.values() for box in grids):
        raise Refusal(
            f"{area.path}: area.{name} lies outside every fishery that it applies to; positions must be "
            "[longitude, latitude], negative in the west and south. If they are, remove the section."
        )
    zones, shapes = pl.Series("zone", list(places), pl.String), np.array(list(places.values()), dtype=object)
    closed_months = pl.Series([sorted(set(area.months)) if area.kind == "closure" else None] * len(zones))
    about = zones.to_frame().with_columns(closed_months=closed_months, outline=pl.Series(outlines(shapes, grid)))
    insert(db, "areas", about, fishery=fishery, area=name, kind=area.kind)
    place, cell, share = overlaps(shapes, grid)
    cells = grid.centres().drop("cell")[cell].with_columns(zone=zones[place], share=share)
    insert(db, "area_cells", cells, fishery=fishery, area=name)
