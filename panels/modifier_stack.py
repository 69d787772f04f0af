"""The list of modifiers, its menus, and the settings of the active entry."""

from typing import Any

from bpy.types import Context, Menu, UILayout, UIList

from ..addon import painted_masks
from ..addon.properties import modifier_handles
from ..core.config.modifier_kinds import LIMIT_KEYS, POINT_KEYS
from ..core.config.schema import get_section_schema
from ..core.config.sections.modifiers import MODIFIER_KINDS, Modifier
from .base import draw_sub_panel
from .freeze import draw_frozen_notice, list_frozen_entries
from .widgets import draw_setting

DEFAULT_ICON = "MODIFIER"
KIND_ICONS = {
    "raise": "SMOOTHCURVE",
    "flatten": "NOCURVE",
    "ridge": "SHARPCURVE",
    "valley": "MOD_CURVE",
    "stamp": "IMAGE_DATA",
    "erode": "MOD_DISPLACE",
    "terrace": "IPO_CONSTANT",
    "smooth": "MOD_SMOOTH",
    "noise": "MOD_NOISE",
    "lake": "MOD_FLUIDSIM",
    "river": "MOD_OCEAN",
    "lock": "LOCKED",
    "mountains": "RNDCURVE",
    "land": "WORLD",
}
LIST_ROWS = 5


def _draw_kind_buttons(layout: UILayout, operator_id: str) -> None:
    for kind in MODIFIER_KINDS:
        layout.operator(operator_id, text=kind.title(), icon=KIND_ICONS.get(kind, DEFAULT_ICON)).kind = kind


class LANDWRIGHT_MT_add_modifier(Menu):
    """Choose a kind, then click or draw on the terrain"""

    bl_label = "Add Modifier"

    def draw(self, _: Context) -> None:
        self.layout.operator_context = "INVOKE_REGION_WIN"
        _draw_kind_buttons(self.layout, "landwright.draw_modifier")
        self.layout.separator()
        self.layout.menu("LANDWRIGHT_MT_add_modifier_at_cursor", icon="PIVOT_CURSOR")


class LANDWRIGHT_MT_add_modifier_at_cursor(Menu):
    bl_label = "At 3D Cursor"

    def draw(self, _: Context) -> None:
        _draw_kind_buttons(self.layout, "landwright.add_modifier")


class LANDWRIGHT_MT_modifier_actions(Menu):
    bl_label = "Modifier Actions"

    def draw(self, _: Context) -> None:
        self.layout.operator("landwright.move_modifier", text="Move to First", icon="TRIA_UP_BAR").direction = "FIRST"
        self.layout.operator("landwright.move_modifier", text="Move to Last", icon="TRIA_DOWN_BAR").direction = "LAST"


class LANDWRIGHT_MT_stamps(Menu):
    bl_label = "Built-in Stamps"

    def draw(self, context: Context) -> None:
        for name in get_section_schema(Modifier)["file"].built_in_names:
            button = self.layout.operator("wm.context_set_string", text=name.title())
            button.data_path = f"scene.landwright.modifiers[{context.scene.landwright.active_modifier_index}].file"
            button.value = name


class LANDWRIGHT_UL_modifiers(UIList):
    def draw_item(
        self, _context: Context, layout: UILayout, _data: Any, entry: Any, _icon: int, _owner: Any, _name: str
    ) -> None:
        row = layout.row()
        row.active = entry.enabled
        row.prop(entry, "name", text="", emboss=False, icon=KIND_ICONS.get(entry.kind, DEFAULT_ICON))
        layout.prop(entry, "enabled", text="", emboss=False, icon="CHECKBOX_HLT" if entry.enabled else "CHECKBOX_DEHLT")


def _draw_list(layout: UILayout, settings: Any) -> None:
    row = layout.row()
    row.template_list(
        "LANDWRIGHT_UL_modifiers", "", settings, "modifiers", settings, "active_modifier_index", rows=LIST_ROWS
    )
    column = row.column(align=True)
    column.operator("landwright.duplicate_modifier", text="", icon="DUPLICATE")
    column.operator("landwright.remove_modifier", text="", icon="X")
    column.separator()
    column.operator("landwright.move_modifier", text="", icon="TRIA_UP").direction = "UP"
    column.operator("landwright.move_modifier", text="", icon="TRIA_DOWN").direction = "DOWN"
    column.menu("LANDWRIGHT_MT_modifier_actions", text="", icon="DOWNARROW_HLT")


def _draw_fields(layout: UILayout, context: Context, entry: Any, names: list[str]) -> None:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    for name in names:
        setting = get_section_schema(Modifier)[name]
        if setting.built_in_names:
            row = column.row(align=True)
            row.prop(entry, name)
            row.menu("LANDWRIGHT_MT_stamps", text="", icon="DOWNARROW_HLT")
        else:
            key = f"modifiers.{context.scene.landwright.active_modifier_index}.{name}"
            draw_setting(column, context, entry, setting, key)


def _draw_region(layout: UILayout, context: Context, entry: Any, keys: tuple[str, ...]) -> None:
    handle, column = entry.handle, layout.column(align=True)
    column.use_property_split, column.use_property_decorate = True, False
    column.prop(handle, "location", index=0, text="East")
    column.prop(handle, "location", index=1, text="North")
    is_curve = handle.type == "CURVE"
    _draw_fields(layout, context, entry, [k for k in ("radius_m", "falloff_m", *["closed"] * is_curve) if k in keys])
    row = layout.row(align=True)
    row.operator("landwright.redraw_modifier", icon="GREASEPENCIL")
    row.operator("landwright.edit_modifier_points", icon="EDITMODE_HLT", depress=handle.mode == "EDIT")


def _draw_entry(layout: UILayout, context: Context, entry: Any) -> None:
    keys = MODIFIER_KINDS[entry.kind].keys
    kind_keys = [key for key in keys if key not in (*POINT_KEYS, *LIMIT_KEYS, "mask")]
    _draw_fields(layout, context, entry, [*kind_keys, "strength"])
    if entry.handle:
        _draw_region(layout, context, entry, keys)
    elif "mask" in keys:
        _draw_fields(layout, context, entry, ["mask"])
    if painted_masks.is_stroke_layer(entry):
        layout.operator("landwright.rebuild_base", icon="FILE_REFRESH")
    limit_keys = [key for key in keys if key in LIMIT_KEYS or (key == "mask" and entry.handle)]
    if limit_keys and (body := draw_sub_panel(layout, "modifier_limits", "Mask and Limits")):
        _draw_fields(body, context, entry, limit_keys)


def draw_modifier_stack(layout: UILayout, context: Context) -> None:
    settings = context.scene.landwright
    layout.operator("wm.call_menu", text="Add Modifier", icon="ADD").name = "LANDWRIGHT_MT_add_modifier"
    if not settings.modifiers:
        return
    _draw_list(layout, settings)
    if entry := modifier_handles.get_active_entry(settings):
        column = layout.column()
        if entry in list_frozen_entries(context, "modifiers", Modifier):
            draw_frozen_notice(layout, context, "Frozen: only new entries act")
            column.active = False
        _draw_entry(column, context, entry)


CLASSES = (
    LANDWRIGHT_MT_add_modifier,
    LANDWRIGHT_MT_add_modifier_at_cursor,
    LANDWRIGHT_MT_modifier_actions,
    LANDWRIGHT_MT_stamps,
    LANDWRIGHT_UL_modifiers,
)
