import numpy as np
import polars as pl
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from warehouse.grid import Grid
from warehouse.land import holds_sea, sea_links


@pytest.mark.parametrize(
    ("south", "west", "degrees", "expected"),
    [(-30, 130, 5, False), (-35, 150, 5, True), (-17.8, 177.9, 0.02, False), (-2, 32, 1, False), (-20, 179, 2, True)],
    ids=["central Australia", "its coast", "Viti Levu", "Lake Victoria", "across 180°"],
)
def test_known_places(south, west, degrees, expected):
    assert holds_sea(Grid(south, west, 1, 1, degrees)).tolist() == [expected]


def test_a_cell_holds_sea_if_any_of_its_parts_does():
    fine, coarse = (holds_sea(Grid.over((-40, 70), (100, 20), degrees)) for degrees in (1, 5))
    assert (fine.reshape(22, 5, 56, 5).any(axis=(1, 3)).ravel() == coarse).all()
    assert 0.5 < fine.mean() < coarse.mean() < 1


def seas(grid, *places):
    links = sea_links(grid)
    labels = connected_components(coo_array((np.ones(links.shape[1]), tuple(links)), (grid.size,) * 2))[1]
    cells = pl.DataFrame(places, ["lat", "lon"], orient="row").select(grid.cell_of(pl.col("lat"), pl.col("lon")))
    return labels[cells.to_series()]


@pytest.mark.parametrize("degrees", [5, 2.5, 1, 0.25])
def test_the_sea_does_not_link_the_pacific_to_the_caribbean(degrees):
    off_mexico, off_ecuador, caribbean, gulf = seas(
        Grid.over((-5, 30), (-110, -70), degrees), (12, -102), (-2, -84), (14, -77), (25, -90)
    )
    assert off_mexico == off_ecuador != caribbean == gulf


def test_a_cell_that_the_mask_calls_land_hangs_on_the_nearest_sea():
    assert len(set(seas(Grid.over((34, 37), (-123, -119), 0.25), (35.9, -120.9), (35, -122.5)))) == 1


def test_a_box_round_the_globe_links_its_ends():
    assert [35, 0] in sea_links(Grid.over((-60, -50), (0, 0), 10)).T.tolist()
