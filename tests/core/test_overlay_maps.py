"""The overlays' rasters, on surfaces whose slopes are known."""

from dataclasses import replace

import numpy as np
import pytest
from landwright.core.visualization import overlay_maps


@pytest.mark.parametrize(("slope_deg", "class_index"), [(0, 0), (9.9, 0), (10.1, 1), (29.9, 1), (30.1, 2), (80, 3)])
def test_plane_has_one_slope_class(world, slope_deg, class_index):
    east_m, _ = world.grid.get_positions_m()
    slope_map = overlay_maps.make_slope_map(replace(world, height_m=east_m * float(np.tan(np.radians(slope_deg)))))
    assert [entry.fraction for entry in slope_map.legend] == [index == class_index for index in range(4)]
    colors = slope_map.palette[(slope_map.values * overlay_maps.PALETTE_SIZE).astype(int)]
    assert (colors == slope_map.legend[class_index].color).all()


def test_walkable_percentage_is_that_of_the_world(island):
    assert f"{island.walkable_fraction:.1%}" in overlay_maps.make_slope_map(island).summary


def test_world_without_dry_land_or_relief_has_overlays(world):
    zeros = np.zeros_like(world.height_m)
    flooded_world = replace(world, height_m=zeros, water_m=zeros + 1)
    assert "0.0%" in overlay_maps.make_slope_map(flooded_world).summary
    assert overlay_maps.choose_contour_interval_m(flooded_world) == pytest.approx(0.05)


def test_border_is_closed_and_on_the_sea(island):
    border_m = overlay_maps.trace_border_m(island)
    assert (border_m[0] == border_m[-1]).all() and np.ptp(border_m[:, ::2], axis=0).tolist() == [*island.grid.size_m]
    np.testing.assert_allclose(border_m[:, 1], island.sea_level_m)
