"""Operators that add a color ramp from the library or from a photo."""

from bpy.props import EnumProperty
from bpy.types import Context, Operator
from bpy_extras.io_utils import ImportHelper

from ..addon import scene_inputs
from ..addon.properties import recipe_binding
from ..addon.properties.recipe_binding import make_unique_name
from ..core import readers
from ..core.config import color_ramps
from .base import run_with_error_report


class LANDWRIGHT_OT_edit_ramp(Operator):
    """Add an editable copy of a library color ramp. Changes apply to every biome that uses it"""

    bl_idname = "landwright.edit_ramp"
    bl_label = "Edit Library Ramp"
    bl_options = {"UNDO"}

    ramp: EnumProperty(name="Ramp", items=[(name, name.title(), "") for name in color_ramps.RAMP_LIBRARY])  # type: ignore[valid-type]

    def execute(self, context: Context) -> set[str]:
        entries = context.scene.landwright.ramps
        if make_unique_name(self.ramp, entries) == self.ramp:
            recipe_binding.add_entry(entries, color_ramps.find_ramp(self.ramp, ()))
        return {"FINISHED"}


class LANDWRIGHT_OT_ramp_from_photo(ImportHelper, Operator):
    """Create a color ramp from a photo's colors, ordered from dark to light"""

    bl_idname = "landwright.ramp_from_photo"
    bl_label = "Ramp from Photo"
    bl_options = {"UNDO"}

    def execute(self, context: Context) -> set[str]:
        def add_ramp() -> None:
            path, entries = scene_inputs.resolve_blender_path(self.filepath), context.scene.landwright.ramps
            recipe_binding.add_entry(
                entries,
                color_ramps.extract_photo_ramp(
                    make_unique_name(path.stem[:50], entries), readers.read_color_image(path)
                ),
            )

        return run_with_error_report(self, add_ramp)
