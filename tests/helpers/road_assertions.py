"""Assertions of the invariants of roads and settlements, measured on the world's final rasters."""

import numpy as np
from helpers.world_queries import sample_world_raster
from scipy.spatial import KDTree


def find_span_points(road, *kinds):
    is_inside = np.zeros(len(road.points), bool)
    for span in road.spans:
        is_inside[span.first : span.last + 1] |= span.kind in kinds
    return is_inside


def measure_max_grade(world, road):
    """Return the steepest grade over 20 m, on the ground or on a bridge's deck."""
    x, y, z = road.points.T
    surface_m = np.where(find_span_points(road, "bridge"), y, sample_world_raster(world, world.height_m, x, z))
    station_m = np.concatenate([[0], np.cumsum(np.hypot(np.diff(x), np.diff(z)))])
    return np.abs(np.interp(station_m + 20, station_m, surface_m) - surface_m).max() / 20


def measure_min_radius_m(points):
    """Return the smallest radius of the circles through every second point."""
    a, b, c = (points[start : len(points) - 4 + start, ::2] for start in (0, 2, 4))
    double_area = np.abs((b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0])
    return (np.prod([np.hypot(*side.T) for side in (b - a, c - b, a - c)], axis=0) / (2 * double_area + 1e-9)).min()


def list_reachable_nodes(world, start):
    nodes, node_count = {start}, 0
    while node_count < (node_count := len(nodes)):
        nodes |= {node for road in world.roads if {road.start, road.end} & nodes for node in (road.start, road.end)}
    return nodes


def assert_road_invariants(world):
    """Assert that the roads are drivable and clear, that they meet at their nodes, and that the buildings stand."""
    cell_m, node_points = world.grid.cell_m, {}
    obstacles = KDTree(world.instances.position_m[:, ::2])
    for road in world.roads:
        (x, y, z), on_bridge = road.points.T, find_span_points(road, "bridge")
        offset_m = y - sample_world_raster(world, world.height_m, x, z)
        is_wet = sample_world_raster(world, world.weights["Water"].astype(float), x, z) > 127
        assert np.hypot(np.diff(x), np.diff(z)).max() <= max(5, 2 * cell_m)
        assert measure_max_grade(world, road) <= world.recipe.roads.max_grade + 0.02
        assert (np.abs(offset_m[~on_bridge]) <= 0.2 * cell_m + 0.1).all() and (offset_m > -0.2 * cell_m - 0.5).all()
        assert not (is_wet & ~find_span_points(road, "bridge", "ford")).any()
        assert road.road_class == "trail" or not find_span_points(road, "ford").any()
        assert (obstacles.query(road.points[:, ::2])[0] >= road.width_m / 2).all()
        for node, point in ((road.start, road.points[0]), (road.end, road.points[-1])):
            assert np.array_equal(node_points.setdefault(node, point), point)
    is_tree = np.array([kind == "tree" for kind in world.assets.values()], bool)[world.instances.asset]
    x, y, z = world.instances.position_m[is_tree].T
    assert (y <= sample_world_raster(world, world.height_m, x, z) + 0.02).all()
    assert len({settlement.name for settlement in world.settlements}) == len(world.settlements)
    for settlement in world.settlements:
        for building in settlement.buildings:
            x, z = building.footprint.T
            assert np.abs(sample_world_raster(world, world.height_m, x, z) - building.floor_m).max() <= 1.5
            assert not sample_world_raster(world, world.weights["Water"].astype(float), x, z).any()
            assert np.hypot(x - settlement.position_m[0], z - settlement.position_m[2]).max() <= settlement.radius_m
