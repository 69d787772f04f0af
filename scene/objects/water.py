"""The sea, river and lake objects, and the textures and uniforms that their material reads."""

import math
from collections.abc import Iterator
from pathlib import Path

import bpy
import msgspec
import numpy as np

from ...core import World
from ...core.config.sections.display import WaveSettings
from ...core.geometry import water_mesh
from ...core.geometry.coordinate_systems import directions_to_blender
from ...core.geometry.terrain_mesh import SurfaceMesh
from ...core.patches.tile_checksums import compute_digest
from ...core.visualization import water_textures, water_tiles
from ...core.visualization.scene_payload import ScenePayload
from ..data import input_lookup, packed_inputs
from ..data.mesh_arrays import create_surface_mesh, set_attribute
from ..data.registry import DataBlockRegistry
from ..data.stored_names import HAS_RIVER_DETAIL_KEY, REGISTRY_KEY, SOURCE_CHECKSUM_KEY, SOURCE_PATH_KEY
from ..data.water_objects import WATER_TILE_PREFIX, list_inland_water_roles
from ..materials import water
from ..nodes.uniforms import set_uniforms
from .river_detail import get_river_detail_group

INLAND_NAME = "Rivers and Lakes"
# By role, the source digest of the last tile that was computed, and the checksum of its mesh, or "" if it has none.
_tile_cache: dict[str, tuple[str, str]] = {}


def _pack_texture(registry: DataBlockRegistry, name: str, content: bytes, is_data: bool = True) -> bpy.types.Image:
    image = registry.pack_image(f"image {name}", f"Landwright {name}", content, f"Landwright {name}.png")
    if is_data:
        image.colorspace_settings.is_data = True
    return image


def _update_uniforms(registry: DataBlockRegistry, world: World) -> None:
    recipe, grid = world.recipe, world.grid
    if registry.get("image Foam") is None:
        _pack_texture(registry, "Foam", water_textures.make_foam_texture())
    _pack_texture(registry, "Solid Water", water_textures.make_solid_texture(), is_data=False)
    map_stride = water_textures.get_map_step(grid)
    set_uniforms(
        registry,
        water_extent_m=[*(side_m + map_stride * grid.cell_m for side_m in grid.size_m), 1.0],
        water_coast_scale=water_textures.get_coast_scale(world),
        water_heading=math.radians(270.0 - recipe.climate.wind_deg),
        water_deep=recipe.colors.water,
        water_bed=recipe.colors.sediment,
        water_painted=float(recipe.colors.style != "natural"),
    )


def _ensure_tile_collection(registry: DataBlockRegistry) -> bpy.types.Collection:
    collection = registry.get_or_create("tile collection", lambda: bpy.data.collections.new(INLAND_NAME))
    if collection not in registry.scene.collection.children_recursive:
        registry.collection.children.link(collection)
    return collection


def _ensure_inland_object(registry: DataBlockRegistry, role: str, name: str, mesh: bpy.types.Mesh) -> None:
    """Link the object of `role`. A new one has the materials, modifiers and options of the other inland water."""
    if registry.is_linked(role):
        return
    if not registry.get(role) and (other := next(filter(registry.is_linked, list_inland_water_roles(registry)), None)):
        new_object = registry.get_or_create(role, registry.get(other).copy)
        for material in new_object.data.materials:
            mesh.materials.append(material)
        new_object.data, new_object.name = mesh, name
    registry.ensure_object(role, name, lambda: mesh, None if role == "water" else _ensure_tile_collection(registry))


def _update_surface(
    registry: DataBlockRegistry, world: World, role: str, name: str, surface: SurfaceMesh, keeps_current: bool
) -> str:
    """Give the object of `role` the mesh of `surface`, and return the mesh's source checksum."""
    planet, vertex_count, is_sea = world.recipe.planet, len(surface.flat_m), role == "sea"
    depth_m = (
        np.full(vertex_count, water_textures.MAX_ENCODED_DEPTH_M)
        if is_sea
        else surface.flat_m[:, 1] - world.height_m[surface.nearest_samples]
    )
    checksum = compute_digest([surface.flat_m, surface.triangles, depth_m])
    if keeps_current and registry.is_built_from(role, checksum):
        return checksum
    mesh = create_surface_mesh(name, surface)
    mesh[SOURCE_CHECKSUM_KEY] = checksum
    set_attribute(mesh, "depth_m", depth_m)
    set_attribute(mesh, "up", directions_to_blender(surface.compute_normals()))
    # Water that casts a shadow on its bed must be opaque, because a transparent edge renders as a black line.
    # Only the sea of a planet needs to cast shadows.
    is_planet_sea = is_sea and planet.radius_m > 0
    set_attribute(mesh, "opaque", np.full(vertex_count, float(is_planet_sea or (is_sea and planet.cut_ocean))))
    if not is_sea:
        if water_mesh.needs_draping(world.grid, world.recipe.grid.mesh_step):
            samples = surface.nearest_samples
            levels_m = water_mesh.compute_vertex_levels_m(world.water_m, world.height_m[samples], *samples)
            set_attribute(mesh, "draping_m", surface.flat_m[:, 1] - levels_m)
        _ensure_inland_object(registry, role, name, mesh)
    scene_object = registry.set_object_mesh(role, name, mesh, lambda: water.get_water_material(registry))
    scene_object.visible_shadow = is_planet_sea
    return checksum


def iter_build_steps(registry: DataBlockRegistry, payload: ScenePayload) -> Iterator[None]:
    """Update the water textures and uniforms, and create, replace or remove the sea and inland water meshes.

    For a patch, a mesh that would be the same is not replaced, and a tile with the same sources is not computed.
    """
    world, is_patch, required_roles = payload.world, payload.changed_windows is not None, set()
    _update_uniforms(registry, world)
    for tile in water_tiles.list_water_tiles(world):
        suffix = " {}_{}".format(*tile.index) if tile.index else ""
        role = f"{WATER_TILE_PREFIX}{suffix}" if tile.index else "water"
        digest = tile.compute_source_digest(world, payload.content.water_checksums)
        previous_digest, checksum = _tile_cache.get(role, (None, ""))
        if not (is_patch and digest == previous_digest and (not checksum or registry.is_built_from(role, checksum))):
            surface, name = tile.build_mesh(world), INLAND_NAME + suffix
            checksum = _update_surface(registry, world, role, name, surface, is_patch) if surface else ""
            _tile_cache[role] = digest, checksum
            yield
        if checksum:
            required_roles.add(role)
    for role in set(list_inland_water_roles(registry)) - required_roles:
        registry.remove_object(role)
    if (collection := registry.get("tile collection")) and not (collection.objects or collection.children):
        bpy.data.collections.remove(registry.scene[REGISTRY_KEY].pop("tile collection"))
    if sea := water_mesh.build_sea_mesh(world):
        _update_surface(registry, world, "sea", "Sea", sea, is_patch)
    else:
        registry.remove_object("sea")
    yield


def add_river_detail(registry: DataBlockRegistry) -> None:
    """Add the render-only modifier to the inland water that never had it, so that the user can remove it."""
    for water_object in filter(None, map(registry.get, list_inland_water_roles(registry))):
        if not water_object.get(HAS_RIVER_DETAIL_KEY):
            water_object[HAS_RIVER_DETAIL_KEY] = True
            modifier = water_object.modifiers.new("Landwright River Detail", "NODES")
            modifier.show_viewport, modifier.node_group = False, get_river_detail_group(registry)


def apply_settings(registry: DataBlockRegistry, waves: WaveSettings) -> None:
    """Apply the recipe's `waves` section to the uniforms, and repack the wave texture if `waves.image` has changed."""
    set_uniforms(
        registry, **{f"waves_{name}": value for name, value in msgspec.structs.asdict(waves).items() if name != "image"}
    )
    if not input_lookup.is_wave_source(registry, waves.image):
        path = input_lookup.find_input_file(registry.scene, "waves.image", waves.image)
        tile = water_textures.make_wave_texture(path or Path(waves.image) if waves.image else None)
        _pack_texture(registry, "Waves", tile)[SOURCE_PATH_KEY] = input_lookup.compute_path_digest(waves.image)


def apply_world_settings(registry: DataBlockRegistry, world: World) -> None:
    """Apply the `waves` section of `world`, with the image that it embeds."""
    waves = world.recipe.waves
    # The restored path depends on the content, so a changed file is repacked.
    image_path = waves.image and str(packed_inputs.restore_input(world, "waves.image", waves.image))
    apply_settings(registry, msgspec.structs.replace(waves, image=image_path))
