"""Distance by sea: the great circle, plus the detour that land forces.

A path on a lattice zigzags, so the detour is the shortest path around land less the shortest on the same lattice with
no land. In open water that is 0.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from warehouse.land import PIXELS_PER_DEGREE, sea_mask, waters_of
from warehouse.ports.shore import great_circle, pixel_of, position_of

# Pixels to a block's side, and the degrees of arc that such a lattice reaches. A longer route gets a coarser one.
LATTICES = ((1, 8), (3, 30), (6, math.inf))
# In blocks north and east. With their opposites they make 32 headings.
MOVES = [(north, east) for north in range(4) for east in range(-3, 4) if math.gcd(north, east) == 1]
MOVES.remove((0, -1))


def distances_by_sea(start: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Nautical miles between positions at sea; infinite where no sea joins them."""
    direct, distances = great_circle(start, ends), np.full(len(ends), np.inf)
    for side, reach in LATTICES:
        (wanted,) = np.nonzero(np.isinf(distances) & (direct < 60 * reach))
        if len(wanted):
            found = direct[wanted] + _detours(start, ends[wanted], side, reach)
            # A route that is longer than the lattice reaches may have a short cut outside it.
            distances[wanted] = np.where(found < 60 * reach, found, np.inf)
    return distances


def _detours(start: np.ndarray, ends: np.ndarray, side: int, reach: float) -> np.ndarray:
    rows, columns = _window(start, side, reach)
    row, column = pixel_of(np.vstack([start, ends]))
    row, column = row - rows[0], (column - columns[0]) % sea_mask().shape[1]
    sea = sea_mask()[np.ix_(rows, columns)]
    centres = position_of(*np.meshgrid(rows[::side], columns[::side], indexing="ij"))
    centres += (side - 1) / 2 / PIXELS_PER_DEGREE
    around_land = _shortest_paths(waters_of(sea, side), centres, row, column)
    blocks = np.arange(1, centres[..., 0].size + 1).reshape(centres.shape[:2])
    return np.maximum(around_land - _shortest_paths(blocks, centres, row // side, column // side), 0)


def _window(start: np.ndarray, side: int, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """The mask's rows and columns, in whole blocks, that hold everything within reach."""
    (lat, lon), per_degree, reach = start, PIXELS_PER_DEGREE // side, min(reach + 1, 180)
    south, north = math.floor(max(lat + 90 - reach, 0)), math.ceil(min(lat + 90 + reach, 180))
    half = 180
    if abs(lat) + reach < 90:
        half = math.ceil(math.degrees(math.asin(math.sin(math.radians(reach)) / math.cos(math.radians(lat)))))
    west = round((lon + 180 - half) * per_degree) * side
    columns = np.arange(west, west + 2 * half * PIXELS_PER_DEGREE) % sea_mask().shape[1]
    return np.arange(south * PIXELS_PER_DEGREE, north * PIXELS_PER_DEGREE), columns


def _shortest_paths(waters: np.ndarray, centres: np.ndarray, row: np.ndarray, column: np.ndarray) -> np.ndarray:
    """From the first of the pixels to the others, through the centres of blocks."""
    side, count = len(waters) // len(centres), waters.max() + 1
    block_row = np.zeros(count, np.int32)
    block_row[waters] = np.arange(len(waters))[:, None] // side
    is_round = centres.shape[1] * ((centres[0, 1, 1] - centres[0, 0, 1]) % 360) > 359
    edges = []
    for (north, east), (one, other) in zip(MOVES, _moves(waters, side, is_round), strict=True):
        miles = great_circle(centres[: len(centres) - north, 0], centres[north:, abs(east)])
        edges.append((one, other, miles[block_row[one]]))
    one, other, miles = map(np.concatenate, zip(*edges, strict=True))
    graph = coo_array((miles, (one, other)), shape=(count, count))
    return dijkstra(graph, directed=False, indices=waters[row[0], column[0]])[waters[row[1:], column[1:]]]


def _moves(waters: np.ndarray, side: int, is_round: bool) -> Iterator[np.ndarray]:
    """For each of `MOVES`, the [2, pair] of waters that it joins by way of the blocks along its line."""
    beyond = np.roll(waters[:, ::side], -1, axis=1)
    beyond[:, -1] *= is_round
    touching = {
        (1, 0): _distinct_pairs(waters[side - 1 : -1 : side], waters[side::side]),
        (0, 1): _distinct_pairs(waters[:, side - 1 :: side], beyond),
    }
    touching[0, -1] = touching[0, 1][::-1]
    next_water = {step: np.zeros(waters.max() + 1, np.int32) for step in touching}
    for step, (one, other) in touching.items():
        next_water[step][one] = other
    for north, east in MOVES:
        crossings = [((index + 0.5) / north, (1, 0)) for index in range(north)]
        crossings += [((index + 0.5) / abs(east), (0, east // abs(east))) for index in range(abs(east))]
        first, *later = (step for _, step in sorted(crossings))
        one, other = touching[first]
        for step in later:
            other = next_water[step][other]
        yield _distinct_pairs(one, other)


def _distinct_pairs(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Without land, which is 0. A sparse matrix would add up a repeated pair's lengths."""
    pairs = np.sort(((one.astype(np.int64) << 32) + other)[(one > 0) & (other > 0)])
    return np.array(np.divmod(pairs[np.diff(pairs, prepend=0) > 0], 2**32), np.int32)
