import pytest

from warehouse.grid import Grid
from warehouse.land import holds_sea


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
