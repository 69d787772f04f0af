"""The operator that adds a landmark and its control object."""

from bpy.props import EnumProperty
from bpy.types import Context, Operator

from ..addon.properties import handle_parent, modifier_handles, recipe_binding, update_callbacks
from ..core.config.sections.landmarks import Landmark
from .base import enter_object_mode

# For a new landmark of each kind: (radius / world span, height / radius).
LANDMARK_PROPORTIONS = {
    "volcano": (0.13, 0.6),
    "mesa": (0.08, 0.36),
    "peak": (0.1, 0.9),
    "crater": (0.07, 0.22),
    "site": (0.03, 0),
}


class LANDWRIGHT_OT_add_landmark(Operator):
    """Add a landmark at the 3D cursor. Move and scale its circle, then generate"""

    bl_idname = "landwright.add_landmark"
    bl_label = "Add Landmark"
    bl_options = {"UNDO"}

    kind: EnumProperty(name="Kind", items=[(kind, kind.title(), "") for kind in LANDMARK_PROPORTIONS])  # type: ignore[valid-type]

    def execute(self, context: Context) -> set[str]:
        enter_object_mode(context)
        settings, (east_m, north_m) = context.scene.landwright, handle_parent.get_cursor_position_m(context.scene)
        radius_ratio, height_ratio = LANDMARK_PROPORTIONS[self.kind]
        radius_m = max(round(radius_ratio * update_callbacks.create_paint_grid(context.scene).span_m), 4)
        landmark = Landmark(
            kind=self.kind,
            east_m=east_m,
            north_m=north_m,
            radius_m=radius_m,
            height_m=round(height_ratio * radius_m),
        )
        control_object = recipe_binding.add_entry(settings.landmarks, landmark).handle
        modifier_handles.snap_to_terrain(context.scene, [control_object])
        modifier_handles.select_object(context, control_object)
        return {"FINISHED"}
