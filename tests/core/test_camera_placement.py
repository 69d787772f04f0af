"""Automatic camera placement for each view."""

import numpy as np
import pytest
from helpers.recipes import make_small_recipe
from landwright.core import generate
from landwright.core.geometry import terrain_mesh
from landwright.core.visualization import camera_placement
from scipy.spatial import KDTree


@pytest.mark.parametrize(
    ("preset", "overrides"),
    [
        ("highlands", {"seed": 11, "scatter__trees__count": 15000}),
        ("canyon", {"grid__aspect": 0.25}),
        ("archipelago", {"seed": 5}),
        ("highlands", {"grid__size_m": 64.0, "shape__relief_m": 1.0}),
        ("island", {"water__sea_level_m": 2000.0}),
    ],
)
@pytest.mark.slow
def test_camera_is_clear_of_terrain_instances_and_sea(preset, overrides):
    world = generate(make_small_recipe(preset, samples=129, **overrides))
    for view in camera_placement.VIEWS:
        pose = camera_placement.compute_camera_pose(world, view)
        assert np.isfinite([*pose.position_m, *pose.target_m, *pose.focus_m, pose.lens_mm]).all()
        x, height_m, z = pose.position_m[:, None]
        if world.grid.compute_border_distance_m(x, z) >= 0:
            assert height_m > terrain_mesh.sample_mesh_height_m(world, 2, x, z) + 1.5
        assert world.sea_level_m is None or height_m > world.sea_level_m
        assert KDTree(world.instances.position_m).query(pose.position_m)[0] > 4.0


def test_default_view_has_low_position_and_high_focus_point(world):
    pose = camera_placement.compute_camera_pose(world, "lowlands")
    min_height_m, relief_m = world.height_m.min(), np.ptp(world.height_m)
    assert pose.position_m[1] < min_height_m + 0.4 * relief_m and pose.focus_m[1] > min_height_m + 0.6 * relief_m


@pytest.mark.parametrize(("preset", "seed"), [("highlands", 2703), ("continent", 2801), ("continent", 2802)])
@pytest.mark.slow
@pytest.mark.extended
def test_default_view_centers_peak_with_largest_elevation_angle(preset, seed):
    world = generate(make_small_recipe(preset, samples=513, seed=seed))
    pose, height_m = camera_placement.compute_camera_pose(world, "lowlands"), np.fmax(world.height_m, world.water_m)
    east_m, south_m = world.grid.get_positions_m() - pose.position_m[::2, None, None]
    view_east, view_south = (pose.target_m - pose.position_m)[::2]
    forward_offset, lateral_offset = (
        east_m * view_east + south_m * view_south,
        south_m * view_east - east_m * view_south,
    )
    abs_screen_x = np.abs(lateral_offset) / np.maximum(forward_offset, 1e-6) * pose.lens_mm / 18
    elevation_slope = np.where(abs_screen_x < 1, (height_m - pose.position_m[1]) / (np.hypot(east_m, south_m) + 1), -1)
    assert abs_screen_x.flat[elevation_slope.argmax()] < 0.55 and elevation_slope.max() > 0.1


def test_ground_view_prefers_valley_floor_to_open_cliff_top():
    world = generate(make_small_recipe(samples=513, seed=3, scatter__trees__count=15000, scatter__bushes__count=8000))
    assert camera_placement.compute_camera_pose(world, "ground").position_m[1] < world.height_m.min() + 0.2 * np.ptp(
        world.height_m
    )


def test_focal_length_increases_only_over_open_sea(world):
    assert camera_placement.compute_camera_pose(world, "lowlands").lens_mm == 30
    # Most views of a continent look over the sea.
    continents = (generate(make_small_recipe("continent", seed=seed)) for seed in range(1, 7))
    assert any(camera_placement.compute_camera_pose(continent, "lowlands").lens_mm > 30 for continent in continents)
