"""Convert proxies and water surfaces to the format-independent models that the mesh writers take."""

import math
from dataclasses import replace

import numpy as np

from ...proxies.primitives import Proxy
from ..geometry import water_mesh
from ..geometry.coordinate_systems import CoordinateSystem, directions_from_blender
from ..geometry.mesh import Material, MeshPart, Model
from ..geometry.terrain_mesh import SurfaceMesh
from ..numerics.array_types import FloatArray
from ..raster import image_encoding
from ..raster.normals import compute_corner_normals
from ..world import World

WATER_OPACITY = 0.85


def bake_vertex_colors(corners_m: FloatArray, normals: FloatArray, colors: FloatArray, material: Material) -> MeshPart:
    """Bake vertex colors into a texture atlas, which every engine's default material can display.

    Arrays have the shape [triangle, corner, 3], and `normals` have unit length. Each triangle gets 2 x 2 pixels; the
    fourth is extrapolated so that bilinear filtering interpolates the other three linearly.
    """
    triangle_count = len(colors)
    blocks_per_side = 2 ** math.ceil(math.log2(triangle_count) / 2)
    a, b, c = colors.swapaxes(0, 1)
    blocks = np.resize(np.stack([a, b, c, b + c - a], axis=1), (blocks_per_side, blocks_per_side, 2, 2, 3))
    atlas_png = image_encoding.encode_png(
        image_encoding.linear_to_srgb(blocks.swapaxes(1, 2).reshape(2 * blocks_per_side, 2 * blocks_per_side, 3))
    )
    row, column = np.divmod(np.arange(triangle_count), blocks_per_side)
    pixel_centers = 2 * np.column_stack([column, row])[:, None] + np.array([[0.5, 0.5], [1.5, 0.5], [0.5, 1.5]])
    return MeshPart(
        corners_m.reshape(-1, 3),
        normals.reshape(-1, 3),
        pixel_centers.reshape(-1, 2) / (2 * blocks_per_side),
        np.arange(3 * triangle_count).reshape(-1, 3),
        replace(material, color_png=atlas_png),
    )


def convert_proxy(name: str, source: Proxy) -> Model:
    """Return the generated mesh `source` in export axes, with its vertex colors baked into the material `name`."""
    vertices_m = directions_from_blender(source.vertices_m)
    corners_m, normals = (
        vertices_m[source.triangles],
        compute_corner_normals(vertices_m, source.triangles, source.smooth),
    )
    return [bake_vertex_colors(corners_m, normals, source.colors[source.triangles], Material(name, two_sided=True))]


def _crop_ocean(ocean: SurfaceMesh) -> SurfaceMesh:
    """Crop `ocean` to a disk around the terrain. Viewers frame a file's bounds, so the terrain would appear tiny."""
    distance_m = np.hypot(*(ocean.flat_m[:, ::2] - ocean.projection.center_m).T)
    is_inside = distance_m < 0.6 * math.hypot(*ocean.grid.size_m)
    return ocean.select_triangles(ocean.triangles[is_inside[ocean.triangles].all(axis=1)])


def make_water_models(
    world: World, frame: CoordinateSystem, stride: int = 1, extend_to_horizon: bool = True
) -> dict[str, Model]:
    """Return the world's water models by name, matching a terrain mesh with a vertex every `stride` samples.

    With `extend_to_horizon=False`, a flat world's ocean is cropped to a disk around the terrain.
    """
    translucent = Material("Water", world.recipe.colors.water, WATER_OPACITY, roughness=0.1)
    # The ocean is opaque: it extends beyond the sea floor, and Nanite does not support translucency.
    materials = {"RiversAndLakes": translucent, "Ocean": replace(translucent, name="Ocean", opacity=1.0)}
    ocean = water_mesh.build_sea_mesh(world)
    if ocean and not extend_to_horizon and not ocean.projection.radius_m:
        ocean = _crop_ocean(ocean)
    models = {}
    for name, surface in {"RiversAndLakes": water_mesh.build_inland_water_mesh(world, stride), "Ocean": ocean}.items():
        if surface:
            points_m = frame.translate_points(surface.points_m)
            models[name] = [
                MeshPart(points_m, surface.compute_normals(), surface.uv, surface.triangles, materials[name])
            ]
    return models
