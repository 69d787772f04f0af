"""The operator that renders the scene's world."""

import bpy
from bpy.types import Context, Event, Operator

from ..addon.properties import recipe_binding
from ..scene.builder import set_up_view
from ..scene.data import world_storage
from ..scene.data.registry import DataBlockRegistry
from ..scene.environment import render_settings
from .base import RequiresWorldMixin, run_with_error_report


class LANDWRIGHT_OT_render(RequiresWorldMixin, Operator):
    """Render the scene with these settings. Render properties that were changed by hand keep their values"""

    bl_idname = "landwright.render"
    bl_label = "Render"
    bl_options = {"UNDO"}

    def invoke(self, context: Context, _: Event) -> set[str]:
        return run_with_error_report(self, lambda: self._render_scene(context, "INVOKE_DEFAULT"))

    def execute(self, context: Context) -> set[str]:
        return run_with_error_report(self, lambda: self._render_scene(context, "EXEC_DEFAULT"))

    def _render_scene(self, context: Context, execution_context: str) -> None:
        image_settings, look_settings = (
            recipe_binding.read_section(context.scene, name) for name in ("picture", "look")
        )
        set_up_view(
            DataBlockRegistry(context.scene), world_storage.load_world(context.scene), image_settings, look_settings
        )
        render_settings.configure_render(context.scene, image_settings, look_settings)
        bpy.ops.render.render(execution_context)
