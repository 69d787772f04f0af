"""Triangle meshes of the terrain, for the scene and the exporters. No bpy, no numba."""

from dataclasses import dataclass, replace

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..raster.grid import Grid
from ..raster.interpolation import find_fractional_indices
from ..raster.normals import UP
from ..world import World
from .sphere_projection import SphereProjection

FULL_WINDOW = np.s_[:, :]


@dataclass(frozen=True)
class SurfaceMesh:
    """A mesh in export coordinates. It stores flat positions; `points_m` and `compute_normals` project them."""

    flat_m: FloatArray
    triangles: IntArray  # Counterclockwise when viewed from above.
    grid: Grid
    projection: SphereProjection

    @property
    def points_m(self) -> FloatArray:
        """The vertex positions after the sphere projection."""
        return self.projection.project_points(self.flat_m)

    @property
    def uv(self) -> FloatArray:
        """Texture coordinates that map each sample to its pixel center at full resolution. v = 0 is north (glTF)."""
        texture_size = np.array([self.grid.columns, self.grid.rows], np.float32)
        return np.asarray((self.flat_m[:, ::2] / self.grid.cell_m + 0.5) / texture_size)

    @property
    def nearest_samples(self) -> tuple[IntArray, IntArray]:
        """The row and column of the sample nearest to each vertex, as in `world.color[mesh.nearest_samples]`."""
        rows, columns = (
            np.clip(np.rint(self.flat_m[:, axis] / self.grid.cell_m), 0, count - 1).astype(np.int32)
            for axis, count in zip((2, 0), self.grid.shape, strict=True)
        )
        return rows, columns

    def compute_normals(self, flat_normals: FloatArray = UP) -> FloatArray:
        """Return the projected unit normals.

        The default `flat_normals` is for water. For terrain, pass `world.normals[mesh.nearest_samples]`.
        """
        return self.projection.project_normals(self.flat_m, np.broadcast_to(flat_normals, self.flat_m.shape))

    def select_triangles(self, triangles: IntArray) -> "SurfaceMesh":
        """Return a mesh of `triangles`, with unreferenced vertices removed."""
        is_used = np.zeros(len(self.flat_m), bool)
        is_used[triangles] = True
        return replace(self, flat_m=self.flat_m[is_used], triangles=(np.cumsum(is_used, dtype=np.int32) - 1)[triangles])


def get_mesh_sample_indices(
    grid: Grid, step: int, window: tuple[slice, slice] = FULL_WINDOW
) -> tuple[IntArray, IntArray]:
    """Return broadcastable indices of every `step`th row and column of `window`, always including the last."""
    axis_indices = (np.arange(count)[axis_slice] for count, axis_slice in zip(grid.shape, window, strict=True))
    rows, columns = (np.union1d(indices[::step], indices[-1:]) for indices in axis_indices)
    return rows[:, None], columns[None, :]


def build_grid_quads(shape: tuple[int, ...]) -> IntArray:
    """Return each cell's four vertex indices, counterclockwise from above, starting at the north-west corner."""
    index = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape)
    return np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1).reshape(-1, 4)


def split_quads(quads: IntArray, flip_diagonal: BoolArray) -> IntArray:
    """Split each quad into two triangles along the diagonal 0-2, or along 1-3 where `flip_diagonal` is true."""
    triangle_pairs = np.where(flip_diagonal[:, None], quads[:, [1, 2, 3, 1, 3, 0]], quads[:, [0, 1, 2, 0, 2, 3]])
    return triangle_pairs.reshape(-1, 3)


def should_flip_diagonal(corner_m: FloatArray) -> BoolArray:
    """`corner_m` has the four heights of each quad."""
    return np.asarray(np.abs(corner_m[:, 0] - corner_m[:, 2]) > np.abs(corner_m[:, 1] - corner_m[:, 3]))


def triangulate_quads(quads: IntArray, height_m: FloatArray) -> IntArray:
    """Split each quad along the diagonal with the smaller height difference, which avoids jagged ridges and streams."""
    return split_quads(quads, should_flip_diagonal(height_m.ravel()[quads]))


def sample_mesh_height_m(world: World, step: int, east_m: FloatArray, south_m: FloatArray) -> FloatArray:
    """Return the height of the mesh `build_terrain_mesh(world, step)` at arbitrary positions."""

    def locate_interval(sample_indices: IntArray, position_m: FloatArray) -> tuple[IntArray, IntArray, FloatArray]:
        fractional_index = find_fractional_indices(position_m / world.grid.cell_m, sample_indices)
        index = np.minimum(fractional_index.astype(int), len(sample_indices) - 2)
        return sample_indices[index], sample_indices[index + 1], fractional_index - index

    rows, columns = get_mesh_sample_indices(world.grid, step)
    top, bottom, v = locate_interval(rows.ravel(), south_m)
    left, right, u = locate_interval(columns.ravel(), east_m)
    corner_m = world.height_m[[top, bottom, bottom, top], [left, left, right, right]]
    # The barycentric weight of the south-east corner determines the other three.
    weight = np.where(should_flip_diagonal(corner_m.T), np.maximum(u + v - 1, 0), np.minimum(u, v))
    return np.asarray((corner_m * [1 - u - v + weight, v - weight, weight, u - weight]).sum(axis=0))


def build_mesh_from_samples(
    world: World, samples: tuple[IntArray, IntArray], height_m: FloatArray, triangles: IntArray
) -> SurfaceMesh:
    """Return a mesh with one vertex at `height_m` for each (row, column) of `samples`."""
    rows, columns = np.broadcast_arrays(*samples)
    cell_m = world.grid.cell_m
    flat_m = np.stack([columns * cell_m, height_m, rows * cell_m], axis=-1, dtype=np.float32).reshape(-1, 3)
    return SurfaceMesh(flat_m, triangles, world.grid, SphereProjection.from_world(world))


def clip_below_level(mesh: SurfaceMesh, level_m: float) -> SurfaceMesh:
    """Return the part of `mesh` above `level_m`. Crossing triangles are split, and share their new vertices."""
    flat_m, triangles = mesh.flat_m, mesh.triangles
    is_above = (flat_m[:, 1] > level_m)[triangles]
    above_count = is_above.sum(axis=1)
    is_crossing = (above_count == 1) | (above_count == 2)
    has_one_above = above_count[is_crossing] == 1
    # Rotate each triangle's indices so that `a` is the only vertex on its side of the plane.
    first_corner = np.argmax(is_above[is_crossing] == has_one_above[:, None], axis=1)
    a, b, c = np.take_along_axis(triangles[is_crossing], (first_corner[:, None] + np.arange(3)) % 3, axis=1).T
    edges, edge_index = np.unique(np.sort(np.column_stack([a, b, a, c]).reshape(-1, 2)), axis=0, return_inverse=True)
    start_m, end_m = flat_m[edges[:, 0]], flat_m[edges[:, 1]]
    intersections_m = start_m + (end_m - start_m) * (level_m - start_m[:, 1:2]) / (end_m - start_m)[:, 1:2]
    intersections_m[:, 1] = level_m
    ab, ac = edge_index.reshape(-1, 2).T + len(flat_m)
    clipped_triangles = [
        np.column_stack(corners)[mask]
        for corners, mask in (((a, ab, ac), has_one_above), ((ab, b, c), ~has_one_above), ((ab, c, ac), ~has_one_above))
    ]
    extended_mesh = replace(mesh, flat_m=np.concatenate([flat_m, intersections_m]))
    return extended_mesh.select_triangles(np.concatenate([triangles[above_count == 3], *clipped_triangles]))


def clip_ocean(world: World, mesh: SurfaceMesh) -> SurfaceMesh:
    """Remove the part of `mesh` below sea level if `planet.cut_ocean` is set. The result may have no triangles."""
    cut_ocean = world.recipe.planet.cut_ocean
    return clip_below_level(mesh, world.sea_level_m) if cut_ocean and world.sea_level_m is not None else mesh


def build_terrain_mesh(world: World, step: int = 1, window: tuple[slice, slice] = FULL_WINDOW) -> SurfaceMesh:
    """Return a mesh of every `step`th sample of `window`, such as `np.s_[0:257, 256:513]`.

    Vertices are in row-major order unless `planet.cut_ocean` clips the mesh.
    """
    samples = get_mesh_sample_indices(world.grid, step, window)
    height_m = world.height_m[samples]
    triangles = triangulate_quads(build_grid_quads(height_m.shape), height_m)
    return clip_ocean(world, build_mesh_from_samples(world, samples, height_m, triangles))
