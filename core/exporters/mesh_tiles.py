"""The terrain as textured mesh tiles, whose levels of detail join without cracks."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..geometry import terrain_mesh
from ..geometry.coordinate_systems import CoordinateSystem
from ..geometry.mesh import Material, MeshPart, Model
from ..geometry.sphere_projection import SphereProjection
from ..numerics.array_types import FloatArray, IntArray
from ..numerics.parallel import map_row_blocks
from ..raster import image_encoding
from ..raster.interpolation import find_fractional_indices, resample_bilinear
from ..raster.normals import gradients_to_normals, gradients_to_tangents, normalize_or_up, sample_gradients
from ..world import World
from . import raster_tiles
from .raster_tiles import RasterTile

MAX_CELLS = 4096  # Along the world's longer side. Twice as many would exceed the 4 GB limit of a GLB file.


def get_mesh_stride(world: World) -> int:
    """Return the vertex spacing of the finest mesh, in samples: grid.mesh_step, raised to respect MAX_CELLS."""
    return max(world.recipe.grid.mesh_step, math.ceil((max(world.grid.shape) - 1) / MAX_CELLS))


def _compute_collapse_map(shape: tuple[int, ...], factor: int) -> IntArray:
    """Return, for each vertex, the flat index of the vertex that it collapses to when decimating by `factor`.

    Border vertices never collapse, so adjacent tiles match at any two levels of detail.
    """
    indices = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape)
    interior_targets = []
    for count in shape:
        stride = max(min(factor, (count - 1) // 2), 1)
        nearest_multiple = (np.arange(1, count - 1) + stride // 2) // stride
        interior_targets.append(stride * np.clip(nearest_multiple, 1, (count - 2) // stride))
    indices[1:-1, 1:-1] = indices[np.ix_(*interior_targets)]
    return indices.ravel()


class MeshTile:
    """The terrain meshes and material for the area of one raster tile."""

    def __init__(self, world: World, frame: CoordinateSystem, raster_tile: RasterTile) -> None:
        self.world, self.frame, self.raster_tile = world, frame, raster_tile
        self.name, self.stride = f"Terrain{raster_tile.suffix}", get_mesh_stride(world)
        self.vertex_samples = terrain_mesh.get_mesh_sample_indices(world.grid, self.stride, raster_tile.window)

    def is_empty(self) -> bool:
        """Return whether planet.cut_ocean removes the entire tile."""
        sea_level_m = self.world.sea_level_m if self.world.recipe.planet.cut_ocean else None
        return sea_level_m is not None and bool(self.world.height_m[self.vertex_samples].max() <= sea_level_m)

    def compute_distance_m(self, flat_m: FloatArray) -> float:
        """Return the horizontal distance from the point `flat_m` to the tile."""
        bounds_m = (
            np.array([self.raster_tile.columns[[0, -1]], self.raster_tile.rows[[0, -1]]]).T * self.world.grid.cell_m
        )
        return math.dist(flat_m[::2], flat_m[::2].clip(*bounds_m))

    def _bake_normal_map(self) -> bytes:
        """Return a PNG of the full-resolution normals, in the interpolated tangent space of the finest mesh."""
        tile, height_m, cell_m = self.raster_tile, self.world.height_m, self.world.grid.cell_m
        vertex_gradients = sample_gradients(height_m, cell_m, *self.vertex_samples, self.stride)
        rows, columns = (
            find_fractional_indices(pixel_positions, vertex_positions.ravel())
            for pixel_positions, vertex_positions in zip((tile.rows, tile.columns), self.vertex_samples, strict=True)
        )
        mesh_south, mesh_east = (resample_bilinear(slope, rows, columns) for slope in vertex_gradients)

        def bake_rows(row_block: slice) -> FloatArray:
            pixel_samples = tile.rows[row_block, None].astype(int), tile.columns.astype(int)
            normals = gradients_to_normals(*sample_gradients(height_m, cell_m, *pixel_samples, radius=1))
            mesh_normals = gradients_to_normals(mesh_south[row_block], mesh_east[row_block])
            mesh_tangents = gradients_to_tangents(mesh_east[row_block])
            basis = (mesh_tangents, np.cross(mesh_normals, mesh_tangents), mesh_normals)
            return np.stack([(normals * axis).sum(axis=-1) for axis in basis], axis=-1)

        return image_encoding.encode_png(
            image_encoding.quantize_to_uint8(0.5 + 0.5 * map_row_blocks(bake_rows, (len(rows), len(columns), 3)))
        )

    @cached_property
    def material(self) -> Material:
        """The albedo texture, with a normal map if the mesh is coarser than the height field."""
        color_png = image_encoding.encode_png(
            image_encoding.linear_to_srgb(self.raster_tile.sample_bilinear(self.world.color))
        )
        return Material(self.name, color_png=color_png, normal_png=self._bake_normal_map() if self.stride > 1 else None)

    def build_model(self, level: int) -> Model:
        """Return the mesh decimated by `2**level` per axis. It has no parts if planet.cut_ocean removes them all."""
        world, tile, cell_m = self.world, self.raster_tile, self.world.grid.cell_m
        height_m, (rows, columns) = world.height_m[self.vertex_samples], np.broadcast_arrays(*self.vertex_samples)
        quads = _compute_collapse_map(height_m.shape, 2**level)[terrain_mesh.build_grid_quads(height_m.shape)]
        triangles = terrain_mesh.triangulate_quads(quads, height_m)
        triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]  # Drop degenerate triangles.
        planar_m = np.stack([columns * cell_m, height_m, rows * cell_m], axis=-1, dtype=np.float32).reshape(-1, 3)
        full_surface = terrain_mesh.SurfaceMesh(planar_m, triangles, world.grid, SphereProjection.from_world(world))
        surface = terrain_mesh.clip_ocean(world, full_surface.select_triangles(triangles))
        if not len(surface.triangles):
            return []
        slope_south, slope_east = sample_gradients(world.height_m, cell_m, *surface.nearest_samples, self.stride)
        normals = surface.compute_normals(gradients_to_normals(slope_south, slope_east))
        tile_origin, texture_size = (tile.columns[0], tile.rows[0]), (len(tile.columns), len(tile.rows))
        uv = (surface.flat_m[:, ::2] / cell_m - tile_origin + 0.5) / texture_size
        # Coarser levels are seen from a distance and need no normal map.
        material, tangents = replace(self.material, normal_png=None) if level else self.material, None
        if material.normal_png:
            east = surface.projection.project_directions(surface.flat_m, gradients_to_tangents(slope_east))
            tangents = normalize_or_up(east - normals * (east * normals).sum(axis=-1, keepdims=True))
            tangents = np.pad(tangents.astype(np.float32), ((0, 0), (0, 1)), constant_values=1)
        points_m = self.frame.translate_points(surface.points_m)
        points_m, normals, uv = (values.astype(np.float32) for values in (points_m, normals, uv))
        return [MeshPart(points_m, normals, uv, surface.triangles, material, tangents)]


def make_mesh_tiles(world: World, frame: CoordinateSystem) -> list[MeshTile]:
    """Return the recipe's tiles, omitting empty ones."""
    return [
        tile
        for raster_tile in raster_tiles.make_raster_tiles(world)
        if not (tile := MeshTile(world, frame, raster_tile)).is_empty()
    ]
