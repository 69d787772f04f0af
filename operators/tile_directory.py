"""The operator that chooses a directory of elevation tiles."""

from bpy.props import StringProperty
from bpy.types import Context, Event, Operator


class LANDWRIGHT_OT_choose_tile_directory(Operator):
    """Use a directory of adjacent elevation tiles as one map"""

    bl_idname = "landwright.choose_tile_directory"
    bl_label = "Choose Tile Directory"
    bl_options = {"UNDO", "INTERNAL"}

    directory: StringProperty(subtype="DIR_PATH", options={"PATH_SUPPORTS_BLEND_RELATIVE"})  # type: ignore[valid-type]

    def invoke(self, context: Context, _: Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        context.scene.landwright.heightmap.file = self.directory
        return {"FINISHED"}
