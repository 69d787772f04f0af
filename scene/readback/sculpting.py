"""Measures how far the terrain object's surface lies from the generated heights.

Edits of the mesh (vertices, shape keys, Multiresolution) are sculpting, which Generate stores in the recipe. The
object's transform and other modifiers are a deformation, which stays on the object and counts on export.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Modifier, Object

from ...core import World
from ...core.geometry.coordinate_systems import points_from_blender
from ...core.geometry.sphere_projection import SphereProjection
from ...core.geometry.terrain_mesh import get_mesh_sample_indices, sample_mesh_height_m
from ...core.numerics.array_types import BoolArray, FloatArray, IntArray
from ...core.raster.grid import Grid
from ...core.raster.interpolation import interpolate_to_grid
from ...core.readers.sculpt_layers import IDENTITY_Z_TRANSFORM
from ..data.mesh_arrays import read_attribute, read_triangles
from ..data.mesh_evaluation import evaluate_mesh, find_multires
from .mesh_to_heightmap import cast_vertical_rays

SUBDIVISION_OPTIONS = ("quality", "boundary_smooth", "use_creases")


@dataclass(frozen=True)
class _Surface:
    flat_m: FloatArray  # Vertices in export coordinates, unprojected.
    triangles: IntArray

    def select_triangles(self, is_changed: BoolArray) -> "_Surface":
        """Return the triangles with a vertex for which `is_changed` holds."""
        vertex_indices, triangles = np.unique(
            self.triangles[is_changed[self.triangles].any(axis=1)], return_inverse=True
        )
        return _Surface(self.flat_m[vertex_indices], triangles.reshape(-1, 3))

    def sample_height_m(self, east_m: FloatArray, south_m: FloatArray) -> FloatArray:
        return cast_vertical_rays(self.flat_m[:, [0, 2, 1]], self.triangles, np.column_stack([east_m, south_m]))

    def find_covered_samples(self, grid: Grid) -> BoolArray:
        """Return the samples of `grid` within the bounding box of any triangle."""
        corners = self.flat_m[:, [2, 0]][self.triangles] / grid.cell_m
        first, stop = np.ceil(corners.min(axis=1) - 1e-3), np.floor(corners.max(axis=1) + 1e-3) + 1
        (top, left), (bottom, right) = (np.clip(bound, 0, grid.shape).astype(int).T for bound in (first, stop))
        counts = np.zeros((grid.rows + 1, grid.columns + 1), np.int32)  # A summed-area table, in reverse.
        for rows, columns, sign in ((top, left, 1), (top, right, -1), (bottom, left, -1), (bottom, right, 1)):
            np.add.at(counts, (rows, columns), np.int32(sign))
        return np.asarray(counts.cumsum(0, np.int32).cumsum(1, np.int32)[:-1, :-1] > 0)


def _read_surface(
    terrain: Object,
    world: World,
    modifiers: Sequence[Modifier] = (),
    prepare: Callable[[Object], None] | None = None,
    z_transform: tuple[float, float] = IDENTITY_Z_TRANSFORM,
) -> _Surface:
    with evaluate_mesh(terrain, modifiers, prepare) as mesh:
        positions_m, triangles = read_attribute(mesh, "position", 3), read_triangles(mesh)
    positions_m[:, 2] = positions_m[:, 2] * z_transform[0] + z_transform[1]
    projection = SphereProjection.from_world(world)
    return _Surface(projection.unproject_points(points_from_blender(positions_m, world.grid)), triangles)


def get_tolerance_m(grid: Grid) -> float:
    return 1e-6 * grid.span_m + 1e-3  # The rounding error of float32 positions.


def _measure_offsets(
    surface: _Surface, sample_reference_m: Callable[[FloatArray, FloatArray], FloatArray], grid: Grid, step: int
) -> FloatArray:
    """Return the height of `surface` above the reference at every `step`th sample, interpolated, and 0 beside it."""
    if not len(surface.triangles):
        return np.zeros(grid.shape, np.float32)
    sample_indices = get_mesh_sample_indices(grid, step)
    is_covered = surface.find_covered_samples(grid)[sample_indices]
    south_m, east_m = (index[is_covered] * grid.cell_m for index in np.broadcast_arrays(*sample_indices))
    offset_m = np.zeros(is_covered.shape, np.float32)
    difference_m = surface.sample_height_m(east_m, south_m) - sample_reference_m(east_m, south_m)
    offset_m[is_covered] = np.where(np.abs(difference_m) > get_tolerance_m(grid), difference_m, 0.0)
    return interpolate_to_grid(offset_m, sample_indices[0].ravel(), sample_indices[1].ravel(), grid)


def _measure_from_generated_mesh(surface: _Surface, world: World) -> FloatArray:
    grid, mesh_step = world.grid, world.recipe.grid.mesh_step
    column, row = (
        np.clip(np.rint(surface.flat_m[:, axis] / grid.cell_m), 0, sample_count - 1).astype(int)
        for axis, sample_count in ((0, grid.columns), (2, grid.rows))
    )
    generated_m = np.column_stack([column * grid.cell_m, world.height_m[row, column], row * grid.cell_m])
    is_changed = (np.abs(surface.flat_m - generated_m) > get_tolerance_m(grid)).any(axis=1)
    # Subdividing or remeshing adds detail between the vertices of the generated mesh.
    is_refined = len(surface.flat_m) > np.broadcast(*get_mesh_sample_indices(grid, mesh_step)).size
    return _measure_offsets(
        surface.select_triangles(is_changed),
        lambda east_m, south_m: sample_mesh_height_m(world, mesh_step, east_m, south_m),
        grid,
        1 if is_refined else mesh_step,
    )


def _measure_multires(terrain: Object, multires: Modifier, world: World) -> FloatArray:
    """Return the displacement alone: the modifier's smoothing of the whole terrain is not an edit."""

    def add_plain_subdivision(terrain_copy: Object) -> None:
        subdivision = terrain_copy.modifiers.new("Subdivision", "SUBSURF")
        subdivision.levels = multires.total_levels
        for name in SUBDIVISION_OPTIONS:
            setattr(subdivision, name, getattr(multires, name))

    displaced, smooth = (
        _read_surface(terrain, world, [multires]),
        _read_surface(terrain, world, (), add_plain_subdivision),
    )
    is_changed = (np.abs(displaced.flat_m - smooth.flat_m) > get_tolerance_m(world.grid)).any(axis=1)
    reference = smooth.select_triangles(is_changed)
    return _measure_offsets(displaced.select_triangles(is_changed), reference.sample_height_m, world.grid, 1)


def read_sculpt_offsets(terrain: Object, world: World) -> FloatArray:
    """Return the meters that edits of the mesh add to `world.height_m`, as seen from above."""
    offset_m = _measure_from_generated_mesh(_read_surface(terrain, world), world)
    if (multires := find_multires(terrain)) and multires.show_viewport:
        offset_m += _measure_multires(terrain, multires, world)
    return offset_m


def read_deformation_offsets(
    terrain: Object, world: World, sculpt_m: FloatArray, z_transform: tuple[float, float]
) -> FloatArray:
    """Return the meters that the modifiers and `z_transform` (scale, translation) add to the sculpted heights."""
    modifiers = [modifier for modifier in terrain.modifiers if modifier.show_viewport]
    if world.recipe.planet.radius_m and z_transform != IDENTITY_Z_TRANSFORM:  # On a sphere, Z is not the height.
        surface = _read_surface(terrain, world, modifiers, z_transform=z_transform)
        return _measure_from_generated_mesh(surface, world) - sculpt_m
    offset_m: FloatArray = np.zeros(world.grid.shape, np.float32)
    if any(modifier.type != "MULTIRES" for modifier in modifiers):
        offset_m = _measure_from_generated_mesh(_read_surface(terrain, world, modifiers), world) - sculpt_m
    scale, translation_m = z_transform
    return offset_m + (world.height_m + sculpt_m + offset_m) * (scale - 1.0) + translation_m
