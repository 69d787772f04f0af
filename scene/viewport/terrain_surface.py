"""A coarse height raster of the terrain mesh, for draping lines and picking points without building a BVH tree."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, Scene

from ...core.geometry.coordinate_systems import directions_from_blender, directions_to_blender
from ...core.geometry.sphere_projection import SphereProjection
from ...core.numerics.array_types import FloatArray
from ...core.raster.grid import Grid
from ..data.mesh_arrays import read_attribute
from ..data.registry import DataBlockRegistry

MAX_CELLS, MAX_VERTICES, RAY_STEPS = 256, 300_000, 2048


@dataclass(frozen=True)
class TerrainSurface:
    """Positions are (east, north) from the center of the flat world. `matrix` leads from there to the scene."""

    height_m: FloatArray  # Row 0 is south.
    grid: Grid
    corner_m: FloatArray  # The position of `height_m[0, 0]`.
    projection: SphereProjection
    matrix: FloatArray

    @classmethod
    def from_object(cls, terrain: Object, planet_radius_m: float) -> "TerrainSurface":
        positions_m, projection = read_attribute(terrain.data, "position", 3), SphereProjection(planet_radius_m)
        # A stride that is coprime with the row length visits every column.
        strides = itertools.count(len(positions_m) // MAX_VERTICES + 1)
        positions_m = positions_m[:: next(n for n in strides if math.gcd(n, len(positions_m)) == 1)]
        east_m, up_m, south_m = projection.unproject_points(directions_from_blender(positions_m)).T
        corner_m, size_m = np.array([east_m.min(), -south_m.max()]), np.array([np.ptp(east_m), np.ptp(south_m)])
        vertex_spacing_m = math.sqrt(float(size_m.prod())) / max(math.sqrt(len(up_m)) - 1, 1)
        # Cells are a little wider than the spacing, so that each holds a vertex.
        cell_m = max(float(size_m.max()) / MAX_CELLS, 1.01 * vertex_spacing_m, 1e-3)
        column_count, row_count = (max(round(float(side_m) / cell_m), 1) + 1 for side_m in size_m)
        grid = Grid(column_count, row_count, cell_m)
        indices = np.ravel_multi_index(
            grid.find_nearest_samples(east_m - corner_m[0], -south_m - corner_m[1]), grid.shape
        )
        counts, sums_m = (np.bincount(indices, weights, math.prod(grid.shape)) for weights in (None, up_m))
        height_m = np.where(counts, sums_m / np.maximum(counts, 1), up_m.min()).reshape(grid.shape)
        return cls(height_m, grid, corner_m, projection, np.array(terrain.matrix_world))

    def sample_height_m(self, points_m: FloatArray) -> FloatArray:
        return self.grid.sample_bilinear(self.height_m, *(points_m - self.corner_m).T)

    def drape_points(self, points_m: FloatArray) -> FloatArray:
        """Return the scene coordinates of the ground at `points_m`."""
        flat_m = directions_from_blender(np.column_stack([points_m, self.sample_height_m(points_m)]))
        local_m = directions_to_blender(self.projection.project_points(flat_m))
        return np.asarray(local_m @ self.matrix[:3, :3].T + self.matrix[:3, 3])

    def intersect_ray(self, origin: FloatArray, direction: FloatArray) -> FloatArray | None:
        """Return the first position at which a ray in scene coordinates enters the ground, or None.

        Beyond the world's border, the border's heights continue, so that a line can be drawn across it.
        """
        inverse = np.linalg.pinv(self.matrix)
        origin, direction = inverse[:3, :3] @ origin + inverse[:3, 3], inverse[:3, :3] @ direction
        direction = direction / np.linalg.norm(direction)
        radius_m = self.grid.span_m + float(np.ptp(self.height_m))
        center_t = float((np.array([0.0, 0.0, self.height_m.mean()]) - origin) @ direction)
        t = np.linspace(max(center_t - radius_m, 0.0), max(center_t + radius_m, 0.0), RAY_STEPS)
        flat_m = self.projection.unproject_points(directions_from_blender(origin + t[:, None] * direction))
        flat_m = directions_to_blender(flat_m)
        clearance_m = flat_m[:, 2] - self.sample_height_m(flat_m[:, :2])
        for index in np.flatnonzero((clearance_m[:-1] > 0) & (clearance_m[1:] <= 0))[:1]:
            fraction = clearance_m[index] / (clearance_m[index] - clearance_m[index + 1])
            return np.asarray(flat_m[index, :2] + fraction * (flat_m[index + 1, :2] - flat_m[index, :2]))
        return None


_surfaces: dict[tuple[int, float], TerrainSurface] = {}  # By the mesh's `session_uid` and the planet's radius.


def get_surface(scene: Scene) -> TerrainSurface:
    """Return the surface of the scene's terrain, or a plane at height 0 if there is none."""
    registry = DataBlockRegistry(scene)
    if not (terrain := registry.get("terrain")) or not terrain.data.vertices:
        grid = Grid(2, 2, scene.landwright.grid.size_m)
        return TerrainSurface(np.zeros(grid.shape), grid, np.full(2, -grid.cell_m / 2), SphereProjection(0), np.eye(4))
    if (key := (terrain.data.session_uid, scene.landwright.planet.radius_m)) not in _surfaces:
        _surfaces.clear()
        _surfaces[key] = TerrainSurface.from_object(terrain, key[1])
    return _surfaces[key]


def invalidate_surface() -> None:
    """Make `get_surface` read the terrain again, after its mesh or its transform has changed."""
    _surfaces.clear()
