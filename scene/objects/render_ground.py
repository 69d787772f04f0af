"""The object that replaces the terrain in renders, refined around the camera.

A modifier on the terrain itself would make Blender evaluate and upload that mesh whenever the camera moves.
"""

import bpy

from ...core.config.sections.rendering import EnvironmentSettings
from ..data.registry import DataBlockRegistry
from ..data.stored_names import RENDER_GROUND_ROLE
from ..data.user_overrides import set_unless_overridden
from ..nodes import modifier_inputs
from ..nodes.terrain_refinement import OBJECT_INPUTS, get_refinement_group

NAME = "Render Ground"


def build_render_ground(registry: DataBlockRegistry) -> None:
    is_new = registry.get(RENDER_GROUND_ROLE) is None
    ground = registry.ensure_object(RENDER_GROUND_ROLE, NAME, lambda: bpy.data.meshes.new(NAME))
    if is_new:
        ground.hide_viewport = True
        ground.modifiers.new("Landwright Refinement", "NODES").node_group = get_refinement_group(registry)
    if ground.parent != registry.get("terrain"):  # The material reads directions in the terrain's object space.
        ground.parent = registry.get("terrain")
    for modifier in ground.modifiers:
        if getattr(modifier, "node_group", None) == get_refinement_group(registry):
            for name in OBJECT_INPUTS:
                modifier_inputs.set_modifier_input(modifier, name, registry.get(name.lower()))


def apply_settings(registry: DataBlockRegistry, look_settings: EnvironmentSettings, force: bool) -> None:
    """Enable either the terrain or its replacement in renders."""
    if registry.is_linked(RENDER_GROUND_ROLE) and registry.is_linked("terrain"):
        set_unless_overridden(registry.get(RENDER_GROUND_ROLE), force, hide_render=not look_settings.near_ground)
        set_unless_overridden(registry.get("terrain"), force, hide_render=look_settings.near_ground)
