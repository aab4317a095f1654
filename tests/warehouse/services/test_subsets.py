import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from warehouse.grid import Grid
from warehouse.services import subsets
from warehouse.services.service import Catalogue

GRIDS = st.builds(
    Grid,
    st.integers(-100, 85),
    st.integers(-200, 180),
    st.integers(1, 20),
    st.integers(1, 80),
    st.sampled_from([0.5, 1, 5]),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(GRIDS, min_size=1, max_size=4),
    st.sampled_from([0, -180, -179.5, 20.5]),
    st.sampled_from([1, -1]),
    st.sampled_from([1, 3]),
)
def test_the_windows_hold_every_sampled_pixel_within_a_pixel_of_any_grid(grids, first_lon, direction, stride):
    catalogue = Catalogue([], np.arange(-89.5, 90)[::direction], first_lon + np.arange(360), np.zeros(1))
    asked = np.zeros((180, 360), bool)
    for rows, columns in (window for box in subsets.boxes(grids) for window in subsets.windows(catalogue, box, stride)):
        assert len(rows) > 1 and len(columns) > 1
        asked[np.ix_(rows, columns)] = True
    for grid in grids:
        near_lats = (catalogue.lats >= grid.south - stride) & (catalogue.lats <= grid.north + stride)
        near_lons = (catalogue.lons - grid.west + stride) % 360 <= grid.east - grid.west + 2 * stride
        assert asked[::stride, ::stride][np.ix_(near_lats[::stride], near_lons[::stride])].all()
