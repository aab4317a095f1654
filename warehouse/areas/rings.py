"""Polygons on a globe whose longitudes repeat, laid on a fishery's box."""

from collections.abc import Sequence

import numpy as np
import shapely

from warehouse.grid import Grid

# A polygon's outer ring and then its holes, each as a filled shape.
Rings = np.ndarray

LAPS = 360 * np.arange(-2, 3)
# An edge that seems longer than this goes the other way round, across 180° or 0°.
LONGEST_DOUBTFUL_EDGE = 270
# Less than this is the rounding of a shared edge, not an overlap.
LEAST_SHARE = 1e-10
# Published boundaries pass the poles by a rounding error.
MOST_LATITUDE = 90.001


def may_reach(polygon: shapely.Polygon, grids: Sequence[Grid]) -> bool:
    """By latitude, which no spelling of longitudes changes, so that a fault at the world's far end refuses nothing."""
    lon, lat = shapely.get_coordinates(polygon).T
    if not ((np.abs(lat) <= MOST_LATITUDE) & (np.abs(lon) <= 540)).all():
        raise ValueError("positions must be [longitude, latitude] in degrees (WGS 84), in that order")
    if np.ptp(lon) > 180:  # it may circle a pole
        lat = np.append(lat, np.copysign(90, lat.mean()))
    return any(lat.min() < grid.north and lat.max() > grid.south for grid in grids)


def rings_of(polygon: shapely.Polygon) -> Rings:
    rings = np.array([_unbroken(ring) for ring in shapely.get_rings(polygon)])
    lon, lat = shapely.get_coordinates(shapely.point_on_surface(rings[1:])).T
    if not shapely.intersects_xy(rings[0], lon + LAPS[:, None], lat).any(axis=0).all():
        raise ValueError("a hole lies outside its polygon; separate places need a MultiPolygon, or a feature each")
    return rings


def _unbroken(ring: shapely.LinearRing) -> shapely.Geometry:
    """The ring's inside, with longitudes that do not jump."""
    lon, lat = shapely.get_coordinates(ring).T
    steps = np.diff(lon)
    if ((np.abs(steps) > 180) & (np.abs(steps) < LONGEST_DOUBTFUL_EDGE)).any():
        raise ValueError("an edge spans over 180° and could go either way round the globe; add a point halfway")
    turns = -np.round(steps / 360)
    # From -180 to 180 is either no step at all, or the full width of a band or a polar cap.
    for chosen in (turns, np.where(np.isclose(np.abs(steps), 360), 0, turns)):
        if chosen.sum() == 0:
            outline = shapely.Polygon(np.column_stack([lon + 360 * np.cumsum([0, *chosen]), lat]))
            inside = shapely.make_valid(outline, method="structure", keep_collapsed=False)
            if inside.area > 0:
                return inside
    raise ValueError("a ring encloses nothing, or circles a pole without reaching it")


def within_box(polygons: list[Rings], grid: Grid) -> shapely.Geometry:
    """What the polygons cover of the box, in the box's own longitudes, which may pass 180."""
    shells = [(_laid(rings[:1], grid), rings[1:]) for rings in polygons]
    return shapely.union_all([shell - _laid(holes, grid) for shell, holes in shells if not shell.is_empty])


def _laid(shapes: np.ndarray, grid: Grid) -> shapely.Geometry:
    box = shapely.box(grid.west, grid.south, grid.east, grid.north)
    copies = np.concatenate([_moved(shapes, east) for east in LAPS.tolist()])
    pieces = shapely.get_parts(shapely.intersection(copies[shapely.intersects(copies, box)], box))
    return shapely.union_all(pieces[shapely.area(pieces) > 0])


def _moved(shapes: np.ndarray, east: float) -> np.ndarray:
    return shapely.transform(shapes, lambda positions: positions + np.array([east, 0]))


def overlaps(places: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each place and cell that overlap: the place's number, the cell's, and the share of the cell covered."""
    row, column = np.divmod(np.arange(grid.size), grid.columns)
    west, south = grid.west + column * grid.degrees, grid.south + row * grid.degrees
    squares = shapely.box(west, south, west + grid.degrees, south + grid.degrees)
    shapely.prepare(places)
    place, cell = shapely.STRtree(squares).query(places, predicate="intersects")
    share = np.ones(len(cell))
    is_cut = ~shapely.covers(places[place], squares[cell])
    share[is_cut] = shapely.area(shapely.intersection(places[place[is_cut]], squares[cell[is_cut]])) / grid.degrees**2
    return place[share > LEAST_SHARE], cell[share > LEAST_SHARE], np.minimum(share[share > LEAST_SHARE], 1)


def outlines(places: np.ndarray, grid: Grid) -> list[str]:
    """As GeoJSON, without the islets and the detail that a map of these cells cannot show."""
    simple = shapely.simplify(places, grid.degrees / 100, preserve_topology=False)
    return shapely.to_geojson(shapely.transform(simple, lambda positions: positions.round(4))).tolist()
