"""The road surfaces, the fields and the bridges."""

import hashlib
from functools import partial

import bpy

from ...core import World
from ...core.geometry import bridge_mesh, draping, ground_surfaces
from ...core.geometry.coordinate_systems import points_to_blender
from ..data import settlement_index
from ..data.mesh_arrays import create_mesh_from_arrays, create_surface_mesh, set_attribute
from ..data.registry import DataBlockRegistry
from ..data.stored_names import SOURCE_CHECKSUM_KEY
from ..materials.ground_surfaces import get_field_material, get_road_material
from ..materials.proxies import get_masonry_material
from ..nodes.uniforms import set_uniforms

# By object name, the patches of the last build by checksum. A live edit then drapes only those that it has changed.
_patch_caches: dict[str, dict[str, draping.Patch]] = {}


def _create_draped_mesh(factories: draping.PatchFactories, name: str, world: World) -> bpy.types.Mesh | None:
    cache = _patch_caches.get(name, {})
    cache = _patch_caches[name] = {
        checksum: cache.get(checksum) or factory() for checksum, factory in factories.items()
    }
    if not (patches := [patch for patch in cache.values() if len(patch.flat_m)]):
        return None
    surface, attributes = draping.merge_patches(world, patches)
    mesh = create_surface_mesh(name, surface)
    for attribute_name, values in attributes.items():
        set_attribute(mesh, attribute_name, values)
    return mesh


def _create_bridge_mesh(name: str, world: World) -> bpy.types.Mesh | None:
    bridges = bridge_mesh.build_bridge_mesh(world)
    if bridges is None or bridges.pattern is None:
        return None
    mesh = create_mesh_from_arrays(name, points_to_blender(bridges.vertices_m, world.grid), bridges.triangles, False)
    set_attribute(mesh, "tint", bridges.colors)
    set_attribute(mesh, "pattern", bridges.pattern)
    return mesh


def _list_bridge_checksums(world: World) -> list[str]:
    return [
        draping.hash_sources(
            world, points_m[:, ::2], [world.height_m, world.water_m], (road.width_m, points_m.tobytes())
        )
        for road in world.roads
        for points_m in (
            road.points[max(span.first - 2, 0) : span.last + 3] for span in road.spans if span.kind == "bridge"
        )
    ]


def build_infrastructure(registry: DataBlockRegistry, world: World) -> None:
    """Create, replace or remove the three objects. One whose sources are unchanged is left as it is."""
    set_uniforms(registry, road_color=world.recipe.colors.road)
    settlement_index.store_automatic_sites(registry.scene, world)
    roads, fields = ground_surfaces.plan_road_patches(world), ground_surfaces.plan_field_patches(world)
    for role, part_checksums, create_mesh, get_material in (
        ("roads", list(roads), partial(_create_draped_mesh, roads), get_road_material),
        ("fields", list(fields), partial(_create_draped_mesh, fields), get_field_material),
        ("bridges", _list_bridge_checksums(world), _create_bridge_mesh, get_masonry_material),
    ):
        checksum = hashlib.sha1(repr((world.recipe.planet.radius_m, part_checksums)).encode()).hexdigest()
        if registry.is_linked(role) and registry.get(role).data.get(SOURCE_CHECKSUM_KEY) == checksum:
            continue
        if (mesh := create_mesh(role.title(), world)) is None:
            registry.remove_object(role)
            continue
        is_new = registry.get(role) is None
        scene_object = registry.set_object_mesh(role, role.title(), mesh, partial(get_material, registry))
        mesh[SOURCE_CHECKSUM_KEY] = checksum
        if is_new and role != "bridges":  # Its shadow would draw a dark line along its transparent edge.
            scene_object.visible_shadow = False
