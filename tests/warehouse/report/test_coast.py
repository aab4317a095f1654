import numpy as np
import pytest
import shapely

from warehouse.report.coast import land_in

VITI_LEVU, SAVAII, AUSTRALIA, SPAIN, GERMANY = (178, -17.8), (187.55, -13.6), (135, -25), (-4, 40), (10, 51)


@pytest.mark.parametrize(
    ("frame", "on_land", "at_sea"),
    [
        ((170, -25, 195, -10), [VITI_LEVU, SAVAII], [(180, -20), (171, -24)]),
        ((120, -30, 230, 0), [VITI_LEVU, SAVAII, AUSTRALIA, (120.1, -29.9)], [(160, -25), (121, -15)]),
        ((-20, 35, 15, 55), [SPAIN, GERMANY, (14.9, 50)], [(-15, 45), (5, 40)]),
        ((340, 35, 375, 55), [(356, 40), (370, 51)], [(345, 45)]),
    ],
)
def test_land_is_where_it_should_be_across_180_and_0(frame, on_land, at_sea):
    land = land_in(*frame)
    points = np.array([land["x"], land["y"]], dtype=float).T
    rings = [ring[1:] for ring in np.split(points, np.flatnonzero(np.isnan(points[:, 0]))) if len(ring) > 4]
    shapes = [shapely.Polygon(ring) for ring in rings]
    found = [shapely.contains_xy(shapes, *place).any() for place in on_land + at_sea]
    assert found == [True] * len(on_land) + [False] * len(at_sea)


def test_open_ocean_has_no_land():
    assert land_in(-140, -50, -130, -45) == {"x": [], "y": []}
