import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from warehouse.grid import Grid

seeded = settings(derandomize=True, deadline=None, max_examples=60)
grids = st.builds(
    Grid,
    south=st.integers(-60, 20),
    west=st.integers(-180, 179),
    rows=st.integers(1, 8),
    columns=st.integers(1, 30),
    degrees=st.sampled_from([0.1, 0.25, 0.5, 1, 5]),
)


def cells_of(grid, lat, lon):
    return pl.DataFrame({"lat": lat, "lon": lon}).select(grid.cell_of(pl.col("lat"), pl.col("lon"))).to_series()


@seeded
@given(grids, st.sampled_from([-360, 0, 360]), st.sampled_from([-0.5, 0, 0.499]))
def test_a_cell_holds_its_centre_and_its_south_west_corner_in_any_longitude_range(grid, turn, offset):
    centres = grid.centres()
    lat, lon = ((centres[axis] + offset * grid.degrees).round(6) for axis in ("lat", "lon"))
    assert cells_of(grid, lat, lon + turn).to_list() == list(range(grid.size))
    assert centres["lon"].is_between(-180, 180).all()


@seeded
@given(grids)
def test_the_northern_and_eastern_edges_are_outside(grid):
    lat, lon = [float(grid.north), float(grid.south)], [float(grid.west), float(grid.east)]
    assert cells_of(grid, lat, lon).to_list() == [None, None]


def test_a_box_runs_east_across_either_seam():
    assert Grid.over((0, 5), (170, -170), 5).centres()["lon"].to_list() == [172.5, 177.5, -177.5, -172.5]
    assert Grid.over((0, 5), (355, 5), 5) == Grid.over((0, 5), (-5, 5), 5)
    assert Grid.over((0, 5), (-180, 180), 5).columns == 72
