"""Keeps `ports` and `sea_distances` in step with the project file and the fisheries' grids."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from warehouse.config.port import Port
from warehouse.errors import Refusal
from warehouse.grid import wrapped
from warehouse.store.database import Database, delete, frame, replace, select
from warehouse.store.hashes import digest

FARTHEST_INLAND_NM = 100  # river ports, and those on waters too narrow for the mask
GRIDS = "SELECT fishery, south, north, west, east, cell_degrees FROM fisheries ORDER BY fishery"


def sync_ports(db: Database, ports: Mapping[str, Port]) -> None:
    """Routes are sought again only when the port or a grid changes."""
    hashes, grids = dict(select(db, "private.synced_ports").rows()), db.execute(GRIDS).fetchall()
    for name in hashes.keys() - ports.keys():
        for table in ("ports", "sea_distances", "private.synced_ports"):
            delete(db, table, port=name)
    for name, port in ports.items():
        if hashes.get(name) != (work_hash := digest(port.lat, port.lon, grids)):
            replace(db, "sea_distances", _distances(db, name, port), port=name)
            replace(db, "ports", [{"lat": port.lat, "lon": float(wrapped(np.array(port.lon)))}], port=name)
            replace(db, "private.synced_ports", [{"work_hash": work_hash}], port=name)


def _distances(db: Database, name: str, port: Port) -> pl.DataFrame:
    from warehouse.ports.routes import distances_by_sea
    from warehouse.ports.shore import great_circle, nearest_sea

    quay = np.array([[port.lat, port.lon]])
    (start,) = nearest_sea(quay)
    (inland,) = great_circle(quay, start)
    if inland > FARTHEST_INLAND_NM:
        raise Refusal(
            f"port.{name} lies {inland:,.0f} nautical miles inland; lat is negative in the south, and lon in the west"
        )
    cells = frame(db, "SELECT fishery, lat, lon, is_sea FROM cells")
    centres = cells.select("lat", "lon").to_numpy()
    ends = nearest_sea(centres)
    # A coast on the mask is coarse, so a cell with no sea may still be fished.
    is_afloat = cells["is_sea"].to_numpy() | (great_circle(centres, ends) <= FARTHEST_INLAND_NM)
    distances = inland + distances_by_sea(start, ends[is_afloat])
    rows = cells.drop("is_sea").filter(is_afloat).with_columns(distance_nm=distances.round(1))
    return rows.filter(np.isfinite(distances))
