import numpy as np
import pytest
from pyproj import Geod

from warehouse.grid import Grid
from warehouse.ports.routes import distances_by_sea
from warehouse.ports.shore import nearest_sea

SUVA = (-18.13, 178.42)


def miles(start, end):
    places = nearest_sea(np.array([start, end]))
    return distances_by_sea(places[0], places[1:]).item()


@pytest.mark.parametrize(
    ("start", "lat", "lon"),
    [((-35, 179.9), (-40, -32), (-179, -140)), ((-57, 0), (-60, -56), (-20, 20)), ((40, 200), (32, 46), (170, 230))],
)
def test_open_water_is_the_great_circle_across_180_and_0(start, lat, lon):
    ends = Grid.over(lat, lon, 1).centres().select("lat", "lon").to_numpy()
    starts = np.broadcast_to(start, ends.shape)
    geodesic = Geod(ellps="WGS84").inv(*starts.T[::-1], *ends.T[::-1])[2] / 1852
    assert distances_by_sea(np.array(start), ends) == pytest.approx(geodesic, rel=0.005)


@pytest.mark.parametrize(
    ("start", "end", "corners"),
    [
        (SUVA, (-17.5, 177), [(-18.3, 178.1), (-18.2, 177.4)]),  # round Viti Levu
        ((42.24, -8.73), (43.3, 5.35), [(38.7, -9.5), (37, -9), (35.95, -5.6), (36.7, -2.1), (37.6, -0.6)]),
        ((10, 98), (10, 100), [(7.7, 98.2), (2.8, 101), (1.2, 103.5), (1.3, 104.4), (4.8, 103.6), (6.2, 102.4)]),
    ],
)
def test_a_route_goes_round_land(start, end, corners):
    lat, lon = np.array([start, *corners, end]).T
    assert miles(start, end) == pytest.approx(Geod(ellps="WGS84").line_length(lon, lat) / 1852, rel=0.05)


def test_panama_and_suez_are_not_crossed():
    assert 10_000 < miles((8.95, -79.57), (9.36, -79.9)) < 11_000
    assert 11_500 < miles((29.93, 32.56), (31.27, 32.3)) < 12_700


def test_a_port_on_waters_that_the_mask_cuts_off_still_reaches_the_ocean():
    assert 150 < miles((47.6, -122.34), (47, -126)) < 260  # Seattle
