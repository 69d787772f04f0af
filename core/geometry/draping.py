"""Meshes that lie just above the terrain mesh, such as road surfaces and fields. No bpy, no numba."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import FloatArray, IntArray
from ..world import World
from .sphere_projection import SphereProjection
from .terrain_mesh import SurfaceMesh, build_grid_quads, sample_mesh_height_m, split_quads

SOURCE_MARGIN_M = 12.0  # Covers a road's embankments.


@dataclass(frozen=True)
class Patch:
    """Part of a draped mesh, in export coordinates."""

    flat_m: FloatArray
    triangles: IntArray
    attributes: dict[str, FloatArray]  # One row for each vertex.


type PatchFactories = dict[str, Callable[[], Patch]]  # By the checksum of their sources, so that callers can cache.


def sample_ground_m(world: World, positions_m: FloatArray) -> FloatArray:
    """Return the height of the scene's terrain mesh under `positions_m`, whose last axis holds x and z."""
    x_m, z_m = np.clip(positions_m.reshape(-1, 2), 0, world.grid.size_m).T
    return sample_mesh_height_m(world, world.recipe.grid.mesh_step, x_m, z_m).reshape(positions_m.shape[:-1])


def choose_vertex_spacing_m(world: World, min_spacing_m: float, max_spacing_m: float) -> float:
    return min(max(world.grid.cell_m * world.recipe.grid.mesh_step / 3, min_spacing_m), max_spacing_m)


def triangulate_lattice(shape: tuple[int, ...]) -> IntArray:
    """Return the triangles of a lattice whose rows and columns have the handedness of south and east."""
    quads = build_grid_quads(shape)
    return split_quads(quads, np.zeros(len(quads), bool))


def hash_sources(world: World, outline_m: FloatArray, rasters: list[FloatArray], parameters: object) -> str:
    """Hash what a mesh depends on: `parameters`, the rows of x and z `outline_m`, and `rasters` around those."""
    grid, step = world.grid, world.recipe.grid.mesh_step
    margin_m = SOURCE_MARGIN_M + 2 * step * grid.cell_m
    corners_m = np.array([outline_m.min(axis=0) - margin_m, outline_m.max(axis=0) + margin_m])
    (top, bottom), (left, right) = grid.find_nearest_samples(corners_m[:, 0], corners_m[:, 1])
    digest = hashlib.sha1(repr((grid, step, parameters)).encode())
    for values in (outline_m, *(raster[top : bottom + 1, left : right + 1] for raster in rasters)):
        digest.update(values.tobytes())
    return digest.hexdigest()


def make_patch(world: World, flat_m: FloatArray, triangles: IntArray, attributes: dict[str, FloatArray]) -> Patch:
    """Clip `flat_m` to the world, and raise it where a crease of the terrain would pierce an edge. Both in place."""
    flat_m[:, ::2] = np.clip(flat_m[:, ::2], 0, world.grid.size_m)
    edges = np.stack([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()])
    edges = edges[:, edges[0] < edges[1]]  # Each inner edge occurs in both directions.
    midpoints_m, lift_m = flat_m[edges].mean(axis=0), np.zeros(len(flat_m))
    # A crease at a third of an edge rises 4/3 as high as it does at the midpoint.
    intrusion_m = 1.4 * (sample_ground_m(world, midpoints_m[:, ::2]) - midpoints_m[:, 1] + 0.02)
    np.maximum.at(lift_m, edges.ravel(), np.tile(intrusion_m, 2))
    flat_m[:, 1] += lift_m
    return Patch(flat_m, triangles, attributes)


def merge_patches(world: World, patches: list[Patch]) -> tuple[SurfaceMesh, dict[str, FloatArray]]:
    """Return one mesh and its attributes."""
    offsets = np.cumsum([0, *(len(patch.flat_m) for patch in patches[:-1])])
    flat_m = np.concatenate([patch.flat_m for patch in patches])
    triangles = np.concatenate([patch.triangles + offset for patch, offset in zip(patches, offsets, strict=True)])
    attributes = {name: np.concatenate([patch.attributes[name] for patch in patches]) for name in patches[0].attributes}
    return SurfaceMesh(flat_m, triangles, world.grid, SphereProjection.from_world(world)), attributes


def drape_polygon(world: World, outline_m: FloatArray, lift_m: float) -> Patch:
    """Return a lattice that is aligned with the polygon's longest side and trimmed to its outline.

    Its attribute "local_m" holds the distance along and across that side, and the distance to the outline.
    """
    sides_m = np.roll(outline_m, -1, axis=0) - outline_m
    squared_lengths_m2 = np.maximum(np.vecdot(sides_m, sides_m), 1e-12)
    east, south = sides_m[squared_lengths_m2.argmax()] / np.sqrt(squared_lengths_m2.max())
    axes, spacing_m = np.array([[east, south], [-south, east]]), choose_vertex_spacing_m(world, 2.5, 5.0)
    corners_m, sides_m = (outline_m - outline_m[0]) @ axes.T, sides_m @ axes.T
    bounds_m = zip(corners_m.min(axis=0), corners_m.max(axis=0), strict=True)
    lattice_m = np.stack(np.meshgrid(*(np.linspace(a, b, int((b - a) / spacing_m) + 3) for a, b in bounds_m)), axis=-1)
    points_m = lattice_m.reshape(-1, 2)

    offsets_m = points_m[:, None] - corners_m
    gaps_m = offsets_m - sides_m * np.clip(np.vecdot(offsets_m, sides_m) / squared_lengths_m2, 0, 1)[..., None]
    gaps_m = gaps_m[np.arange(len(points_m)), np.vecdot(gaps_m, gaps_m).argmin(axis=1)]
    # The even-odd rule, with a ray along the first axis.
    is_straddled = (offsets_m[..., 1] < 0) != np.roll(offsets_m[..., 1] < 0, -1, axis=1)
    is_ahead = (sides_m[:, 0] * offsets_m[..., 1] > sides_m[:, 1] * offsets_m[..., 0]) == (sides_m[:, 1] > 0)
    is_inside = (is_straddled & is_ahead).sum(axis=1) % 2 == 1
    local_m = np.column_stack([points_m - gaps_m * ~is_inside[:, None], np.linalg.norm(gaps_m, axis=1) * is_inside])

    triangles = triangulate_lattice(lattice_m.shape[:2])
    used_indices, triangles = np.unique(triangles[is_inside[triangles].any(axis=1)], return_inverse=True)
    positions_m = outline_m[0] + local_m[used_indices, :2] @ axes
    flat_m = np.insert(positions_m, 1, sample_ground_m(world, positions_m) + lift_m, axis=1)
    return make_patch(world, flat_m, triangles.reshape(-1, 3), {"local_m": local_m[used_indices]})
