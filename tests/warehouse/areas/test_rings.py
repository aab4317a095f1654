import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.warehouse.handmade import square
from warehouse.areas.rings import overlaps, rings_of, within_box
from warehouse.grid import Grid

GLOBE = Grid.over((-20, 20), (20, 20), 10)
SPELLINGS = st.sampled_from([lambda lon: lon, lambda lon: lon % 360, lambda lon: (lon + 180) % 360 - 180])


def shares(grid, *polygons):
    rings = [rings_of(shapely.Polygon(shell, holes)) for shell, *holes in polygons]
    _, cell, share = overlaps(np.array([within_box(rings, grid)]), grid)
    return np.bincount(cell, share, grid.size).reshape(grid.rows, grid.columns)


@settings(derandomize=True, deadline=None)
@given(
    west=st.integers(-180, 360),
    width=st.integers(3, 90),
    grid_west=st.integers(-180, 179),
    grid_width=st.sampled_from([100, 360]),
    spell=SPELLINGS,
    spell_hole=SPELLINGS,
)
def test_a_square_with_a_hole_covers_the_same_degrees_however_it_is_spelt(
    west, width, grid_west, grid_width, spell, spell_hole
):
    grid = Grid.over((0, 10), (grid_west, grid_west + grid_width), 10)
    shell = square(spell(west), 0, spell(west + width), 10)
    hole = square(spell_hole(west + 1), 2, spell_hole(west + width - 1), 7)
    along = (grid_west + np.arange(grid_width) - west) % 360
    by_degree = (along < width) - 0.5 * ((along >= 1) & (along < width - 1))
    assert shares(grid, [shell, hole])[0] == pytest.approx(by_degree.reshape(-1, 10).mean(axis=1))


@pytest.mark.parametrize(
    "polygons",
    [
        [[square(170, 0, 180, 10)], [square(-180, 0, -170, 10)]],
        [[[[170, 0], [180, 0], [-180, 0], [-170, 0], [-170, 10], [-180, 10], [180, 10], [170, 10]]]],
    ],
)
def test_shapes_cut_at_180_join_up(polygons):
    assert (shares(GLOBE, *polygons) == shares(GLOBE, [square(170, 0, 190, 10)])).all()


@pytest.mark.parametrize(
    "ring",
    [square(-180, -90, 180, 0), square(0, -20, 360, 0), [[-180, -90], [180, -90], [180, 0], [0, 0], [-180, 0]]],
)
def test_bands_and_polar_caps_go_all_the_way_round(ring):
    assert (shares(GLOBE, [ring]) == np.array([[1], [1], [0], [0]])).all()


def test_a_ring_that_crosses_itself_keeps_both_halves():
    assert shares(GLOBE, [[[0, 0], [20, 10], [20, 0], [0, 10]]]).sum() == pytest.approx(1)


def test_an_island_in_a_hole_is_covered():
    lagoon = [square(0, -20, 30, 20), square(5, -15, 25, 15)]
    assert shares(GLOBE, lagoon, [square(10, 0, 20, 10)]).sum() == pytest.approx(12 - 6 + 1)
