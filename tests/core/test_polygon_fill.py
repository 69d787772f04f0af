import numpy as np
import shapely
from hypothesis import given
from hypothesis import strategies as st
from landwright.core.raster.grid import Grid
from landwright.core.raster.polygon_fill import fill_polygons


@given(st.integers(0, 1 << 30))
def test_a_window_has_the_value_of_the_polygon_that_contains_each_sample(seed):
    random = np.random.default_rng(seed)
    grid = Grid(23, 17, 2.0, 0, 5, 9)
    ring_m = shapely.get_coordinates(shapely.concave_hull(shapely.multipoints(random.uniform(0, 70, (12, 2)))))
    values = fill_polygons(np.hstack([ring_m[:-1], ring_m[1:]]), 5, grid)
    assert np.array_equal(values, 5 * shapely.contains_xy(shapely.Polygon(ring_m), *grid.get_positions_m()))
