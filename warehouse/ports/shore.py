"""Positions on the globe as [..., (lat, lon)] in degrees, and the sea nearest to them."""

from functools import cache

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from warehouse.land import PIXELS_PER_DEGREE, sea_mask

EARTH_RADIUS_NM = 3440.065
# Smaller waters are bays and fjords that the mask cuts off, and would trap a port.
FEWEST_PIXELS_OF_A_SEA = 1000
CORNER = np.array([-90, -180])


def great_circle(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """In nautical miles."""
    chord = np.linalg.norm(_in_space(one) - _in_space(other), axis=-1)
    return 2 * EARTH_RADIUS_NM * np.arcsin(np.minimum(chord / 2, 1))


def pixel_of(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    row, column = np.floor((positions - CORNER) * PIXELS_PER_DEGREE).astype(int).T
    return np.minimum(row, 180 * PIXELS_PER_DEGREE - 1), column % (360 * PIXELS_PER_DEGREE)


def position_of(row: np.ndarray, column: np.ndarray) -> np.ndarray:
    return (np.stack([row, column], axis=-1) + 0.5) / PIXELS_PER_DEGREE + CORNER


def nearest_sea(positions: np.ndarray) -> np.ndarray:
    """Those at sea stay where they are."""
    moved, is_ashore = positions.astype(float), ~_open_sea()[pixel_of(positions)]
    if is_ashore.any():
        coast, tree = _coast()
        moved[is_ashore] = coast[tree.query(_in_space(positions[is_ashore]))[1]]
    return moved


@cache
def _open_sea() -> np.ndarray:
    waters = ndimage.label(sea_mask())[0]
    return sea_mask() & (np.bincount(waters.ravel()) >= FEWEST_PIXELS_OF_A_SEA)[waters]


@cache
def _coast() -> tuple[np.ndarray, KDTree]:
    sea = _open_sea()
    is_offshore = np.all([np.roll(sea, shift, axis) for shift in (-1, 1) for axis in (0, 1)], axis=0)
    coast = position_of(*np.nonzero(sea & ~is_offshore))
    return coast, KDTree(_in_space(coast), balanced_tree=False)


def _in_space(positions: np.ndarray) -> np.ndarray:
    lat, lon = np.moveaxis(np.radians(positions), -1, 0)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)
