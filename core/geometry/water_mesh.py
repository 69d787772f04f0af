"""Triangle meshes of rivers, lakes and the sea, for the scene and the exporters. No bpy, no numba."""

import math

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..raster.grid import Grid
from ..world import World
from .sphere_projection import SphereProjection
from .terrain_mesh import (
    FULL_WINDOW,
    SurfaceMesh,
    build_grid_quads,
    build_mesh_from_samples,
    get_mesh_sample_indices,
    sample_mesh_height_m,
    split_quads,
    triangulate_quads,
)

SEA_RADIUS_SPANS = 60  # Radius of a flat sea, as a multiple of the grid's `span_m`.
MIN_BASIN_DEPTH_M = 0.01
MAX_UNDRAPED_STEP, MAX_UNDRAPED_CELL_M = 2, 4.0
MAX_SEA_HOLE_CELLS = 256  # Per side.


def compute_vertex_levels_m(water_m: FloatArray, ground_m: FloatArray, row: IntArray, column: IntArray) -> FloatArray:
    """Return `water_m` at each vertex. A dry vertex gets the mean of its wet neighbors, clamped to below `ground_m`."""
    surface_m = water_m[row, column]
    is_dry, (row_offsets, column_offsets) = np.isnan(surface_m), np.mgrid[-1:2, -1:2].reshape(2, 9, 1)
    neighbors_m = water_m[
        np.clip(row[is_dry] + row_offsets, 0, water_m.shape[0] - 1),
        np.clip(column[is_dry] + column_offsets, 0, water_m.shape[1] - 1),
    ]
    surface_m[is_dry] = np.minimum(np.nanmean(neighbors_m, axis=0), ground_m[is_dry] - 0.02)
    return surface_m


def build_inland_water_mesh(
    world: World, step: int = 1, window: tuple[slice, slice] = FULL_WINDOW
) -> SurfaceMesh | None:
    """Return the mesh of the rivers and lakes for a terrain mesh of the same `step`, or None if there are none.

    The mesh extends under the banks, so its intersection with the terrain forms the shoreline.
    """
    samples = get_mesh_sample_indices(world.grid, step, window)
    water_m = world.water_m[window if step == 1 else samples]
    # Water in a dry basin can lie below the sea.
    is_inland = np.isfinite(water_m) if world.sea_level_m is None else np.abs(water_m - world.sea_level_m) > 1e-3
    top, left = np.nonzero(is_inland[:-1, :-1] | is_inland[1:, :-1] | is_inland[1:, 1:] | is_inland[:-1, 1:])
    if not len(top):
        return None
    width = is_inland.shape[1]
    corners, is_vertex = (top * width + left)[:, None] + [0, width, width + 1, 1], np.zeros(is_inland.size, bool)
    is_vertex[corners] = True
    quads = (np.cumsum(is_vertex, dtype=np.int32) - 1)[corners]
    row, column = np.divmod(np.flatnonzero(is_vertex), width)
    vertex_samples = samples[0][row, 0], samples[1][0, column]
    ground_m = world.height_m[vertex_samples]
    surface_m = compute_vertex_levels_m(water_m, ground_m, row, column)
    triangles = triangulate_quads(quads, ground_m)
    # A triangle without an inland vertex could be coplanar with the sea.
    triangles = triangles[is_inland[row, column][triangles].any(axis=1)]
    return build_mesh_from_samples(world, vertex_samples, surface_m, triangles).select_triangles(triangles)


def needs_draping(grid: Grid, step: int) -> bool:
    """Return whether a terrain mesh of `step` misses the beds of narrow rivers, which are under two samples wide."""
    return step > MAX_UNDRAPED_STEP or (step > 1 and step * grid.cell_m > MAX_UNDRAPED_CELL_M)


def build_draped_water_mesh(world: World, step: int, window: tuple[slice, slice] = FULL_WINDOW) -> SurfaceMesh | None:
    """Return the full-resolution inland water mesh, with rivers raised where the terrain mesh of `step` covers them."""
    if (mesh := build_inland_water_mesh(world, 1, window)) is None:
        return None
    (x, y, z), triangles = mesh.flat_m.T, mesh.triangles
    water_m, terrain_m = world.water_m[mesh.nearest_samples], sample_mesh_height_m(world, step, x, z)
    is_river = np.isfinite(water_m) & ~np.isin(water_m, np.array([lake.level_m for lake in world.lakes], water_m.dtype))
    covered_triangles = triangles[(is_river & (terrain_m > y))[triangles].any(axis=1)]
    y[covered_triangles] = np.maximum(y, terrain_m + 0.02 * world.grid.cell_m)[covered_triangles]
    return mesh


def _compute_sea_ring_radii_m(grid: Grid, planet_radius_m: float) -> FloatArray:
    """Return ring radii with uniform spacing under the terrain and geometrically increasing spacing beyond it.

    A single large face would have insufficient precision at the shoreline.
    """
    half_diagonal_m = math.hypot(*grid.size_m) / 2
    if planet_radius_m:
        # A chord of this length deviates from the sphere by a few centimeters.
        step_m = min(max(math.sqrt(0.08 * planet_radius_m), half_diagonal_m / 128), half_diagonal_m / 8)
        outer_radius_m = max(planet_radius_m * math.pi / 2, half_diagonal_m)
        max_step_m, step_ratio = max(planet_radius_m / 64, step_m), 1.15
    else:
        step_m, outer_radius_m, max_step_m, step_ratio = (
            half_diagonal_m / 8,
            SEA_RADIUS_SPANS * grid.span_m,
            math.inf,
            1.5,
        )
    radii_m = [0.0]
    while radii_m[-1] + 1.5 * step_m < outer_radius_m:
        radii_m.append(radii_m[-1] + step_m)
        step_m = min(step_m * step_ratio, max_step_m) if radii_m[-1] > half_diagonal_m else step_m
    return np.array([*radii_m, outer_radius_m])


def _build_sea_mesh_with_holes(
    world: World, sea_level_m: float, is_dry_basin: BoolArray, radii_m: FloatArray, projection: SphereProjection
) -> SurfaceMesh:
    """Return a rectilinear sea mesh without the quads that lie over land below sea level."""
    grid, step = world.grid, -(-max(world.grid.shape) // MAX_SEA_HOLE_CELLS)
    is_sea = world.water_m == np.float32(sea_level_m)
    axes_m, windows = [], []
    for axis, (sample_count, side_m) in enumerate(zip(grid.shape, grid.size_m[::-1], strict=True)):
        starts = np.arange(0, sample_count - 1, step)
        ends = np.append(starts[1:], sample_count - 1)
        is_dry_basin, is_sea = (
            np.logical_or.reduceat(mask, starts, axis) | mask.take(ends, axis) for mask in (is_dry_basin, is_sea)
        )
        outer_m = radii_m[radii_m > side_m / 2 + grid.cell_m]
        axes_m.append(np.r_[side_m / 2 - outer_m[::-1], 0.0, ends * grid.cell_m, side_m / 2 + outer_m])
        windows.append(slice(len(outer_m), len(outer_m) + len(starts)))
    x, z = np.meshgrid(axes_m[1], axes_m[0])
    is_kept = np.ones(np.subtract(x.shape, 1), bool)
    is_kept[tuple(windows)] = is_sea | ~is_dry_basin
    quads = build_grid_quads(x.shape)[is_kept.ravel()]
    flat_m = np.column_stack([x.ravel(), np.full(x.size, sea_level_m), z.ravel()])
    return SurfaceMesh(flat_m, split_quads(quads, np.zeros(len(quads), bool)), grid, projection)


def build_sea_mesh(world: World) -> SurfaceMesh | None:
    """Return a disk that extends to the horizon or, on a planet, covers a hemisphere. None if there is no sea."""
    if world.sea_level_m is None:
        return None
    projection = SphereProjection.from_world(world)
    radii_m = _compute_sea_ring_radii_m(world.grid, projection.radius_m)
    if not world.recipe.water.sea:  # Only the sea of an elevation file leaves basins dry.
        is_dry_basin = (world.height_m < world.sea_level_m - MIN_BASIN_DEPTH_M) & (world.water_m != world.sea_level_m)
        if is_dry_basin.any():
            return _build_sea_mesh_with_holes(world, world.sea_level_m, is_dry_basin, radii_m, projection)
    # Mapping the concentric squares of a grid to the rings avoids a fan of sliver triangles at the center.
    east, south = np.meshgrid(*[np.arange(1 - len(radii_m), len(radii_m))] * 2)
    scale_m = radii_m[np.maximum(np.abs(east), np.abs(south))] / np.maximum(np.hypot(east, south), 1)
    x, z = projection.center_m[0] + east * scale_m, projection.center_m[1] + south * scale_m
    flat_m = np.column_stack([x.ravel(), np.full(x.size, world.sea_level_m), z.ravel()])
    triangles = split_quads(build_grid_quads(x.shape), ((east + 0.5) * (south + 0.5) < 0)[:-1, :-1].ravel())
    return SurfaceMesh(flat_m, triangles, world.grid, projection)
