"""Assertions of the locality of edits."""

import numpy as np
from landwright.core.graph.equality import is_equal
from scipy.ndimage import distance_transform_edt

MIN_REACH_M, MIN_REACH_CELLS = 100, 8


def assert_equal_worlds(actual, expected):
    names = vars(expected).keys() - {"stages_s"}
    assert [name for name in sorted(names) if not is_equal(getattr(actual, name), getattr(expected, name))] == []


def assert_equal_outside(is_exempt, edited, unedited):
    """Assert that the heights, water, weights and instances are equal except where `is_exempt`."""

    def select_unexempt(world):
        columns, rows = np.rint(world.instances.position_m[:, ::2] / world.grid.cell_m).astype(int).T
        instances = world.instances[~is_exempt[rows, columns]]
        rasters = {"height_m": world.height_m, "water_m": world.water_m, **world.weights}
        asset_names = np.array(list(world.assets))[instances.asset].tolist()
        return {name: values[~is_exempt] for name, values in rasters.items()} | vars(instances) | {"asset": asset_names}

    actual, expected = select_unexempt(edited), select_unexempt(unedited)
    assert [name for name in expected if not is_equal(actual[name], expected[name])] == []


def find_changed_corridors(edited, unedited):
    """Return the samples of the rivers, lakes and roads whose course, level or width differs."""
    is_changed = np.nan_to_num(edited.water_m) != np.nan_to_num(unedited.water_m)
    old_points, new_points = (
        {tuple(point) for line in (*world.rivers, *world.roads) for point in line.points}
        for world in (unedited, edited)
    )
    for x_m, _, z_m, *_ in old_points ^ new_points:
        is_changed[edited.grid.find_nearest_samples(x_m, z_m)] = True
    return is_changed


def find_changed_road_points(world, other):
    """Return the x and z of the points that only one of the two worlds has in its roads between settlements."""
    points, other_points = (
        {tuple(point) for road in one.roads if road.road_class not in ("street", "path") for point in road.points}
        for one in (world, other)
    )
    return np.array(list(points ^ other_points)).reshape(-1, 3)[:, ::2]


def assert_edit_is_local(is_in_region, edited, unedited):
    """Assert the locality contract, and return the fraction of the world that it has compared."""
    cell_m, reach_m = edited.grid.cell_m, max(MIN_REACH_M, MIN_REACH_CELLS * edited.grid.cell_m)
    is_exempt = distance_transform_edt(~(is_in_region | find_changed_corridors(edited, unedited))) * cell_m <= reach_m
    assert_equal_outside(is_exempt, edited, unedited)
    return 1 - is_exempt.mean()
