"""Detail layers that Geometry Nodes scatter over the terrain near the camera. They are not exported."""

from collections.abc import Callable
from typing import NamedTuple

import bpy

from ....core import World
from ....core.config.sections.rendering import EnvironmentSettings
from ...data.registry import DataBlockRegistry
from ...data.user_overrides import set_unless_overridden
from ...nodes import modifier_inputs
from .. import render_ground
from . import crags, grass, ground_cover, hidden_meshes, lots, scree, undergrowth


class DetailLayer(NamedTuple):
    object_name: str
    mesh_factory: Callable[[], bpy.types.Mesh]
    material_factory: Callable[[DataBlockRegistry], bpy.types.Material]
    node_group_factory: Callable[[DataBlockRegistry], bpy.types.NodeTree]
    visibility_setting: str  # Name of a boolean in the recipe's `look` section.


# Keyed by registry role.
DETAIL_LAYERS = {
    "tufts": DetailLayer("Grass Tufts", grass.create_mesh, grass.get_material, grass.get_scatter_group, "grass"),
    "undergrowth": DetailLayer(
        "Undergrowth", undergrowth.create_mesh, undergrowth.get_material, undergrowth.get_scatter_group, "grass"
    ),
    "cover": DetailLayer(
        "Ground Cover", ground_cover.create_mesh, ground_cover.get_material, ground_cover.get_scatter_group, "grass"
    ),
    "crags": DetailLayer("Crags", crags.create_mesh, crags.get_material, crags.get_scatter_group, "crags"),
    "scree": DetailLayer("Scree", scree.create_mesh, crags.get_material, scree.get_scatter_group, "crags"),
}
# The registry role that each modifier input takes.
INPUT_ROLES = {
    name: name.lower() for name in ("Terrain", "Roads", "Fields", "Lots", "Conifers", "Water", "Sea", "Render Ground")
} | {"Water Tiles": "tile collection"}


def build_details(registry: DataBlockRegistry, world: World) -> None:
    """Create any missing detail objects, and set their modifiers' object inputs."""
    lots.build_lots(registry, world)
    hidden_meshes.build_conifer_points(registry, world)
    render_ground.build_render_ground(registry)
    for role, layer in DETAIL_LAYERS.items():
        is_new = registry.get(role) is None
        detail_object = registry.ensure_object(role, layer.object_name, layer.mesh_factory)
        if is_new:
            detail_object.data.materials.append(layer.material_factory(registry))
            detail_object.modifiers.new(f"Landwright {role.title()}", "NODES").node_group = layer.node_group_factory(
                registry
            )
        for modifier in detail_object.modifiers:
            if getattr(modifier, "node_group", None) == layer.node_group_factory(registry):
                for name, input_role in INPUT_ROLES.items():
                    modifier_inputs.set_modifier_input(modifier, name, registry.get(input_role))


def apply_settings(registry: DataBlockRegistry, look_settings: EnvironmentSettings) -> None:
    """Show or hide each detail object according to `look_settings`."""
    for role, layer in DETAIL_LAYERS.items():
        if detail_object := registry.get(role):
            is_hidden = not getattr(look_settings, layer.visibility_setting)
            set_unless_overridden(detail_object, hide_render=is_hidden, hide_viewport=is_hidden)
