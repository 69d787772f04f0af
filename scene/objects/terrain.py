"""The terrain mesh, with the world's weight layers and maps as point attributes."""

from collections.abc import Iterator

import bpy
import numpy as np

from ...core.geometry import terrain_mesh
from ...core.geometry.coordinate_systems import directions_to_blender
from ...core.numerics.array_math import bearing_to_vector
from ...core.numerics.array_types import FloatArray
from ...core.patches.world_rasters import get_rasters
from ...core.raster.png_strips import join_png_chunks
from ...core.visualization.scene_payload import ScenePayload
from ...core.visualization.terrain_images import TERRAIN_IMAGE_NAMES
from ..data import mesh_checksums
from ..data.mesh_arrays import create_surface_mesh, read_vertex_normals, set_attribute
from ..data.registry import DataBlockRegistry
from ..data.stored_names import PACKED_BYTES_KEY, REVISION_KEY, TERRAIN_CHECKSUM_KEY
from ..materials import terrain
from ..nodes.uniforms import set_uniforms
from .terrain_patch import get_attribute_rasters, patch_terrain_mesh, to_attribute_values

IDENTITY_MAP_AXES = np.array([[[1.0, 0.0], [0.0, 1.0]]], np.float32)


def add_tangent_frames(
    mesh: bpy.types.Mesh, surface: terrain_mesh.SurfaceMesh, map_axes: FloatArray = IDENTITY_MAP_AXES
) -> None:
    """Add the attributes "map_east", "map_north" and "rest_normal", which the terrain material reads.

    `map_axes` holds, per vertex, the maps' east and south axes, each as (east, south) components in the world.
    """
    for attribute_name, axis in (("map_east", map_axes[:, 0]), ("map_north", -map_axes[:, 1])):
        horizontal = np.broadcast_to(np.insert(axis, 1, 0.0, axis=1), surface.flat_m.shape)
        set_attribute(
            mesh,
            attribute_name,
            directions_to_blender(surface.projection.project_directions(surface.flat_m, horizontal)),
        )
    set_attribute(mesh, "rest_normal", read_vertex_normals(mesh))


def pack_map_image(registry: DataBlockRegistry, name: str, content: bytes) -> None:
    image = registry.pack_image(f"image {name}", f"Landwright {name}", content, f"Landwright {name}.png")
    image[PACKED_BYTES_KEY] = len(content)
    if not name.endswith("Color"):
        image.colorspace_settings.is_data, image.alpha_mode = True, "CHANNEL_PACKED"


def are_images_intact(registry: DataBlockRegistry, revision: str) -> bool:
    """Return whether the terrain's images are packed as they were generated for `revision`, so that a patch applies.

    Undo may restore some data-blocks and keep others as a timer has changed them, so each image names its revision.
    """
    return all(
        image
        and image.packed_file
        and (image.packed_file.size, revision) == (image.get(PACKED_BYTES_KEY), image.get(REVISION_KEY))
        for image in (registry.get(f"image {name}") for name in TERRAIN_IMAGE_NAMES)
    )


def _update_mesh_in_place(registry: DataBlockRegistry, payload: ScenePayload) -> bool:
    """Return whether the terrain mesh matches `payload`, if need be after writing its patch into the mesh."""
    if not registry.is_linked("terrain"):
        return False
    mesh, content = registry.get("terrain").data, payload.content
    is_current = mesh.get(TERRAIN_CHECKSUM_KEY) == content.checksums.land
    is_base = bool(content.bases) and mesh.get(TERRAIN_CHECKSUM_KEY) == content.bases[0].land
    if not ((is_current or is_base) and mesh_checksums.is_unedited(registry.get("terrain"))):
        return False
    if is_current:
        return True
    # A linked duplicate keeps its shape, as it does when the mesh is replaced.
    if mesh.users > 1 or not patch_terrain_mesh(mesh, payload.world, payload.changed_windows or {}):
        return False
    mesh[TERRAIN_CHECKSUM_KEY] = content.checksums.land
    mesh_checksums.clear_checksums(registry, "sculpt")  # If the build is interrupted, the patch is not a sculpt.
    return True


def iter_build_steps(registry: DataBlockRegistry, payload: ScenePayload) -> Iterator[None]:
    """Update the terrain's mesh, images and uniforms. Yields between steps."""
    world, grid = payload.world, payload.world.grid
    if is_mesh_current := _update_mesh_in_place(registry, payload):
        yield
    for name, chunks in payload.images.items():
        base_content = registry.get(f"image {name}").packed_file.data if None in chunks else b""
        pack_map_image(registry, name, join_png_chunks(chunks, base_content))
    for name in TERRAIN_IMAGE_NAMES:
        registry.get(f"image {name}")[REVISION_KEY] = payload.content.checksums.revision
    east, south = bearing_to_vector(world.recipe.climate.wind_deg)
    uniform_values = {
        "cell_m": grid.cell_m,
        "edge_m": grid.cell_m * world.recipe.grid.mesh_step,
        "pixel": [1 / grid.columns, 1 / grid.rows, 0.0],
        "natural": float(world.recipe.colors.style == "natural"),
        "strata": 0.3 + 0.7 * world.recipe.erosion.strata,
        "wind": [-east, south, 0.0],
        "snow_color": world.recipe.colors.snow,
    }
    set_uniforms(registry, **uniform_values)
    if is_mesh_current:
        return
    yield

    surface = terrain_mesh.build_terrain_mesh(world, world.recipe.grid.mesh_step)
    yield
    mesh = create_surface_mesh("Terrain", surface)
    yield
    add_tangent_frames(mesh, surface)
    yield
    rows, columns = surface.nearest_samples
    sample_indices = rows.astype(np.intp) * grid.columns + columns
    rasters = get_rasters(world)
    for name, raster_name in get_attribute_rasters(world).items():
        set_attribute(mesh, name, to_attribute_values(rasters[raster_name].take(sample_indices)))
    registry.set_object_mesh("terrain", "Terrain", mesh, lambda: terrain.get_terrain_material(registry))
    mesh[TERRAIN_CHECKSUM_KEY] = payload.content.checksums.land
    yield
