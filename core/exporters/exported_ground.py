"""The ground as an engine has it, after the heights have been resampled to a size that the engine accepts."""

from dataclasses import replace

import numpy as np

from ..numerics.array_types import FloatArray
from ..world import World

# The distances between the exported samples, to the east and to the south. None if they are the world's own samples.
type GroundSpacing = tuple[float, float] | None


def sample_ground_m(world: World, spacing_m: GroundSpacing, east_m: FloatArray, south_m: FloatArray) -> FloatArray:
    """Return the bilinear height of the exported heightmap, which starts at the north-west corner."""
    grid = world.grid
    if spacing_m is None:
        return grid.sample_bilinear(world.height_m, east_m, south_m)
    (column, u), (row, v) = np.divmod(east_m / spacing_m[0], 1), np.divmod(south_m / spacing_m[1], 1)
    height_m = np.zeros(len(east_m))
    for i, j in np.ndindex(2, 2):
        corner_m = np.clip(np.array([column + i, row + j]).T * spacing_m, 0, grid.size_m)
        height_m += (1 - u, u)[i] * (1 - v, v)[j] * grid.sample_bilinear(world.height_m, *corner_m.T)
    return height_m


def move_instances_to_ground(world: World, spacing_m: GroundSpacing) -> World:
    """Return `world` with each instance as far from the exported ground as it is from the world's own."""
    if spacing_m is None:
        return world
    position_m = world.instances.position_m.astype(float)
    east_m, _, south_m = position_m.T
    exported_m, original_m = (sample_ground_m(world, spacing, east_m, south_m) for spacing in (spacing_m, None))
    position_m[:, 1] += (exported_m - original_m).round(3)
    return replace(world, instances=replace(world.instances, position_m=position_m))
