"""Operators that add paths: along the selected curves, or drawn on the terrain."""

from bpy.types import Context, Operator

from ..addon.properties import modifier_handles, recipe_binding
from ..core.config.sections.roads import Road
from .terrain_drawing import Points, TerrainDrawingMixin


class LANDWRIGHT_OT_add_path(Operator):
    """Add a path for each selected curve"""

    bl_idname = "landwright.add_path"
    bl_label = "Add Selected Curves"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select a curve first (Add > Curve)")
        return any(obj.type == "CURVE" for obj in context.selected_objects)

    def execute(self, context: Context) -> set[str]:
        road_entries = context.scene.landwright.paths
        for obj in context.selected_objects:
            if obj.type == "CURVE" and all(entry.handle != obj for entry in road_entries):
                road_entries.add().handle = obj
        return {"FINISHED"}


class LANDWRIGHT_OT_draw_path(TerrainDrawingMixin):
    """Draw a path on the terrain: drag, or click its points"""

    bl_idname = "landwright.draw_path"
    bl_label = "Draw Path"

    def apply_points(self, context: Context, points_m: Points) -> None:
        curve_object = recipe_binding.add_entry(context.scene.landwright.paths, Road(points_m=points_m)).handle
        modifier_handles.snap_to_terrain(context.scene, [curve_object])
        modifier_handles.select_object(context, curve_object)
