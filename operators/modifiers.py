"""Operators that add, draw, reorder, duplicate and remove modifiers."""

from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty
from bpy.types import Context, Operator

from ..addon import modifier_stack, session
from ..addon.properties import handle_parent, modifier_handles
from ..addon.properties.modifier_regions import read_region, replace_points
from ..core.config.sections.modifiers import MODIFIER_KINDS
from ..scene.viewport import terrain_surface
from .base import enter_object_mode, run_with_error_report
from .mask_painting import stop_painting
from .terrain_drawing import Points, TerrainDrawingMixin

KIND_ITEMS = [(name, name.title(), kind.description) for name, kind in MODIFIER_KINDS.items()]
INITIAL_LINE_FRACTION = 0.3  # Of the world's extent.


def _is_polygon(kind: str, points_m: Points) -> bool:
    return len(points_m) >= 3 and not MODIFIER_KINDS[kind].is_linear and "closed" in MODIFIER_KINDS[kind].keys


def add_modifier_at(context: Context, kind: str, points_m: Points) -> None:
    """Add a modifier of `kind`. Unless it is linear, three or more `points_m` are the outline of its full effect."""
    enter_object_mode(context)
    values = {"closed": True, "radius_m": 0.0} if _is_polygon(kind, points_m) else {}
    modifier_stack.add_modifier(
        context.scene, modifier_stack.create_modifier(context.scene, kind, points_m=points_m, **values)
    )


class KindMixin:
    """Gives an operator the property `kind`, and that kind's description as its tooltip."""

    kind: EnumProperty(name="Kind", items=KIND_ITEMS)  # type: ignore[valid-type]

    @classmethod
    def description(cls, _: Context, properties: Any) -> str:
        return f"{MODIFIER_KINDS[properties.kind].description}.\n{cls.__doc__}"


class LANDWRIGHT_OT_add_modifier(KindMixin, Operator):
    """Add the modifier at the 3D cursor"""

    bl_idname = "landwright.add_modifier"
    bl_label = "Add Modifier"
    bl_options = {"UNDO"}

    def execute(self, context: Context) -> set[str]:
        surface = terrain_surface.get_surface(context.scene)
        east_m, north_m = handle_parent.get_cursor_position_m(context.scene)
        half_length_m = round(INITIAL_LINE_FRACTION * surface.grid.span_m / 2)
        offsets_m = (-half_length_m, 0, half_length_m) if MODIFIER_KINDS[self.kind].is_linear else (0,)
        points_m = tuple((east_m + offset_m, north_m) for offset_m in offsets_m)
        return run_with_error_report(self, lambda: add_modifier_at(context, self.kind, points_m))


class LANDWRIGHT_OT_draw_modifier(KindMixin, TerrainDrawingMixin):
    """Click or drag on the terrain to add the modifier"""

    bl_idname = "landwright.draw_modifier"
    bl_label = "Draw Modifier"

    def is_line(self, context: Context) -> bool:
        return MODIFIER_KINDS[self.kind].is_linear

    def apply_points(self, context: Context, points_m: Points) -> None:
        add_modifier_at(context, self.kind, points_m)


class ActiveModifierMixin:
    """Disables an operator while the list has no active entry."""

    bl_options = {"UNDO"}

    @classmethod
    def poll(cls: type[Operator], context: Context) -> bool:
        cls.poll_message_set("Select a modifier first")
        return modifier_handles.get_active_entry(context.scene.landwright) is not None


class LANDWRIGHT_OT_redraw_modifier(TerrainDrawingMixin):
    """Draw a new region for the active modifier on the terrain, and keep its settings"""

    bl_idname = "landwright.redraw_modifier"
    bl_label = "Redraw"

    @classmethod
    def poll(cls, context: Context) -> bool:
        entry = modifier_handles.get_active_entry(context.scene.landwright)
        return super().poll(context) and entry is not None and entry.handle is not None

    def is_line(self, context: Context) -> bool:
        return MODIFIER_KINDS[modifier_handles.get_active_entry(context.scene.landwright).kind].is_linear

    def apply_points(self, context: Context, points_m: Points) -> None:
        entry = modifier_handles.get_active_entry(context.scene.landwright)
        region = replace_points(read_region(entry), np.array(points_m))
        if len(points_m) == 1 and not region.radius_m:  # A polygon needs no radius, but a disc does.
            region = region._replace(radius_m=modifier_stack.create_modifier(context.scene, entry.kind).radius_m)
        modifier_handles.set_region(entry, region._replace(closed=_is_polygon(entry.kind, points_m)))
        modifier_handles.select_object(context, entry.handle)


class LANDWRIGHT_OT_edit_modifier_points(Operator):
    """Start or stop editing the points of the active modifier. G moves, E extends and X deletes them"""

    bl_idname = "landwright.edit_modifier_points"
    bl_label = "Edit Points"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Only a visible line or outline has points to edit")
        entry = modifier_handles.get_active_entry(context.scene.landwright)
        return bool(entry and entry.handle and entry.handle.type == "CURVE" and entry.handle.visible_get())

    def execute(self, context: Context) -> set[str]:
        handle = modifier_handles.get_active_entry(context.scene.landwright).handle
        was_editing = handle.mode == "EDIT"
        enter_object_mode(context)
        if not was_editing:
            modifier_handles.select_object(context, handle)
            bpy.ops.object.mode_set(mode="EDIT")
        return {"FINISHED"}


class LANDWRIGHT_OT_move_modifier(ActiveModifierMixin, Operator):
    """Move the active modifier in the list. Modifiers act from top to bottom"""

    bl_idname = "landwright.move_modifier"
    bl_label = "Move Modifier"

    direction: EnumProperty(  # type: ignore[valid-type]
        name="Direction", items=[(name, name.title(), "") for name in ("UP", "DOWN", "FIRST", "LAST")]
    )

    def execute(self, context: Context) -> set[str]:
        settings = context.scene.landwright
        index, last_index = settings.active_modifier_index, len(settings.modifiers) - 1
        new_index = {"UP": index - 1, "DOWN": index + 1, "FIRST": 0, "LAST": last_index}[self.direction]
        if new_index == index or not 0 <= new_index <= last_index:
            return {"CANCELLED"}
        settings.modifiers.move(index, new_index)
        settings.active_modifier_index = new_index
        session.mark_dirty()
        return {"FINISHED"}


class LANDWRIGHT_OT_duplicate_modifier(ActiveModifierMixin, Operator):
    """Add a copy of the active modifier below it"""

    bl_idname = "landwright.duplicate_modifier"
    bl_label = "Duplicate Modifier"

    def execute(self, context: Context) -> set[str]:
        def duplicate_entry() -> None:
            enter_object_mode(context)
            modifier_stack.duplicate_modifier(context.scene, context.scene.landwright.active_modifier_index)
            context.scene.landwright.active_modifier_index += 1

        return run_with_error_report(self, duplicate_entry)


class LANDWRIGHT_OT_remove_modifier(ActiveModifierMixin, Operator):
    """Remove the active modifier and its handle"""

    bl_idname = "landwright.remove_modifier"
    bl_label = "Remove Modifier"

    def execute(self, context: Context) -> set[str]:
        enter_object_mode(context)
        modifier_stack.remove_modifier(context.scene, context.scene.landwright.active_modifier_index)
        stop_painting(context)
        modifier_handles.select_active_handle(context.scene.landwright, context)
        return {"FINISHED"}


MODIFIER_OPERATORS = (
    LANDWRIGHT_OT_add_modifier,
    LANDWRIGHT_OT_draw_modifier,
    LANDWRIGHT_OT_redraw_modifier,
    LANDWRIGHT_OT_edit_modifier_points,
    LANDWRIGHT_OT_move_modifier,
    LANDWRIGHT_OT_duplicate_modifier,
    LANDWRIGHT_OT_remove_modifier,
)
