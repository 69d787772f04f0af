"""Assertions of the invariants that every generated World satisfies."""

from dataclasses import asdict

import numpy as np
from helpers.world_queries import sample_world_raster


def has_no_rim_on_the_grid(world, lake):
    """Return whether `lake` is at most four cells wide, on cells so large that its rim may lie between samples."""
    return world.grid.cell_m > 100 and np.ptp(lake.outline, axis=0).max() <= 4 * world.grid.cell_m


def assert_hydrology_invariants(world):
    """Assert that the rivers and lakes are consistent with the terrain.

    Each river descends monotonically, lies above its bed and ends at its `into` target.
    The terrain height along each lake's outline equals its `level_m`.
    """
    cell_m, size_m = world.grid.cell_m, np.array(world.grid.size_m)
    for river in world.rivers:
        x, y, z, width_m = river.points.T
        depth_m = y - sample_world_raster(world, world.height_m, x, z)
        assert (np.diff(y) <= 0).all() and (width_m > 0).all() and (depth_m > 0).all()
        kind, _, index = river.into.partition(":")
        if kind == "edge":
            assert min(x[-1], z[-1], *(size_m - (x[-1], z[-1]))) < cell_m
        elif kind == "river":
            assert np.abs(world.rivers[int(index)].points[:, :3] - river.points[-1, :3]).max(axis=1).min() < 0.01
        else:
            assert abs(y[-1] - (world.sea_level_m if kind == "sea" else world.lakes[int(index)].level_m)) < 0.01
    for lake in world.lakes:
        if has_no_rim_on_the_grid(world, lake):
            continue
        is_interior = ((lake.outline > 0.01) & (lake.outline < size_m - 0.01)).all(axis=1)
        shoreline, wide_river_threshold_m = lake.outline[is_interior], np.ptp(lake.outline, axis=0).max() / 4
        # Exclude the mouths of wide rivers, which can cover most of a lake's outline.
        for x, _, z, width_m in (
            point for river in world.rivers for point in river.points[river.points[:, 3] > wide_river_threshold_m]
        ):
            shoreline = shoreline[np.hypot(*(shoreline - (x, z)).T) > width_m]
        assert (
            not len(shoreline)
            or np.median(np.abs(sample_world_raster(world, world.height_m, *shoreline.T) - lake.level_m)) < 0.01
        )


def assert_world_invariants(world):
    """Assert finite rasters, weights that sum to 255, colors and instances in range, and consistent hydrology."""
    assert np.isfinite(world.height_m).all() and all(np.isfinite(values).all() for values in world.maps.values())
    assert (sum(weight.astype(int) for weight in world.weights.values()) == 255).all()
    assert ((world.color >= 0) & (world.color <= 1)).all()
    position_m = world.instances.position_m
    assert np.isfinite(position_m).all()
    assert ((position_m[:, [0, 2]] >= 0) & (position_m[:, [0, 2]] < world.grid.size_m)).all()
    assert_hydrology_invariants(world)


def assert_heights_match_relief(world):
    """Assert that the heights of a world with the default shape lie between its base and its summit."""
    assert world.height_m.min() > -5 and 2 / 3 < world.height_m.max() / world.recipe.shape.relief_m < 16 / 15


def assert_same_arrays(actual, expected):
    """Assert that two worlds differ only in their recipes, input files and stage times."""
    ignored = {"recipe": None, "inputs": None, "stages_s": None}
    np.testing.assert_equal(asdict(actual) | ignored, asdict(expected) | ignored)
