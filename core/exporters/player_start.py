"""The choice of a position on open ground at which a game starts."""

import math
from dataclasses import dataclass

import numpy as np

from ...proxies.building_catalog import BUILDING_FOOTPRINTS_M
from ..numerics.array_types import FloatArray
from ..raster.normals import sample_gradients
from ..world import World
from .exported_ground import GroundSpacing, sample_ground_m

MAX_CANDIDATES_PER_SIDE = 96
MAX_SLOPE = 0.2
CLEARANCE_CELL_M, CLEARING_CELL_M = 3.0, 12.0  # Instances are counted in 3 x 3 cells of each size.
BUILDING_MARGIN_M = 2.0
# The costs of a candidate are relative to that of being a world's width from the preferred position.
WET_COST, BLOCKED_COST, STEEP_COST, BORDER_COST, INSTANCE_COST, OFF_ROAD_COST = 1000.0, 100.0, 10.0, 2.0, 0.02, 0.5


@dataclass(frozen=True)
class PlayerStart:
    position_m: FloatArray  # On the ground.
    forward: FloatArray  # A horizontal unit vector.

    @property
    def yaw_rad(self) -> float:
        """The rotation about the up axis that turns north, which is -z, to `forward`."""
        return math.atan2(-self.forward[0], -self.forward[2])


def _count_nearby_instances(world: World, positions_m: FloatArray, cell_m: float) -> FloatArray:
    def compute_keys(points_m: FloatArray) -> np.ndarray:
        return np.asarray((points_m // cell_m).astype(np.int64) @ (1 << 24, 1))

    instance_keys, keys = np.sort(compute_keys(world.instances.position_m[:, ::2])), compute_keys(positions_m)
    counts = np.zeros(len(keys))
    for offset in (-1 << 24, 0, 1 << 24):
        counts += np.searchsorted(instance_keys, keys + offset + 2) - np.searchsorted(instance_keys, keys + offset - 1)
    return counts


def _is_near_building(world: World, position_m: FloatArray) -> bool:
    radii_m = np.array([np.hypot(*BUILDING_FOOTPRINTS_M.get(name, (0, 0))) / 2 for name in world.assets])
    buildings = world.instances[radii_m[world.instances.asset] > 0]
    distances_m = np.hypot(*(buildings.position_m[:, ::2] - position_m).T)
    return bool((distances_m < radii_m[buildings.asset] * buildings.scale + BUILDING_MARGIN_M).any())


def _list_road_points_m(world: World) -> FloatArray:
    """Return x and z of the roads' points that are not on a bridge or in a ford."""
    points_m = [np.zeros((0, 2))]
    for road in world.roads:
        span_indices = [index for span in road.spans for index in range(span.first, span.last + 1)]
        points_m.append(np.delete(road.points[:, ::2], span_indices, axis=0))
    return np.concatenate(points_m)


def choose_player_start(world: World, spacing_m: GroundSpacing) -> PlayerStart:
    """Return a dry, level position that is clear of instances, or else the nearest to that which the world has.

    It is on a road by the largest settlement and faces it, or else near the center and faces the highest ground.
    """
    grid, size_m = world.grid, np.array(world.grid.size_m)
    stride = -(-max(grid.shape) // MAX_CANDIDATES_PER_SIDE)
    lattice_m = np.mgrid[0 : grid.columns : stride, 0 : grid.rows : stride].reshape(2, -1).T * grid.cell_m
    positions_m = np.concatenate([lattice_m, _list_road_points_m(world)])
    rows, columns = grid.find_nearest_samples(*positions_m.T)
    if settlement := max(world.settlements, key=lambda one: len(one.buildings), default=None):
        preferred_m = target_m = np.array(settlement.position_m[::2])
    else:
        preferred_m, target_m = size_m / 2, positions_m[np.argmax(world.height_m[rows, columns])]
    wet_count = sum(
        np.isfinite(world.water_m[grid.find_nearest_samples(*(positions_m + offset_m).T)])
        for offset_m in max(grid.cell_m, 3.0) * np.array([(0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])
    )
    slope = np.hypot(*sample_gradients(world.height_m, grid.cell_m, rows, columns, radius=1))
    costs = (
        WET_COST * wet_count
        + BLOCKED_COST * (_count_nearby_instances(world, positions_m, CLEARANCE_CELL_M) > 0)
        + STEEP_COST * np.maximum(slope - MAX_SLOPE, 0)
        + BORDER_COST * (grid.compute_border_distance_m(*positions_m.T) < 0.05 * size_m.min())
        + INSTANCE_COST * _count_nearby_instances(world, positions_m, CLEARING_CELL_M)
        + OFF_ROAD_COST * (np.arange(len(positions_m)) < len(lattice_m))
        + np.hypot(*(positions_m - preferred_m).T) / grid.span_m
    )
    ranked_m = positions_m[np.argsort(costs.round(6), kind="stable")]
    position_m = next((one_m for one_m in ranked_m if not _is_near_building(world, one_m)), ranked_m[0])
    (east_m, south_m), (x_m, z_m) = target_m - position_m, position_m
    distance_m = np.hypot(east_m, south_m)
    return PlayerStart(
        np.array([x_m, sample_ground_m(world, spacing_m, *position_m[:, None])[0], z_m]),
        np.array([east_m, 0.0, south_m]) / distance_m if distance_m > 1.0 else np.array([0.0, 0.0, -1.0]),
    )
