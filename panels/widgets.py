"""Layout functions for recipe sections and list settings. `key` is always the dotted path of what is drawn."""

from collections.abc import Iterable
from typing import Any

from bpy.types import Context, UILayout

from ..addon import painted_masks, setting_states
from ..addon.properties import control_objects, recipe_binding
from ..addon.properties.groups import is_stored_in_handle
from ..addon.setting_states import FROZEN_REASON
from ..core import Recipe
from ..core.config.schema import Setting, get_section_schema
from ..core.frozen.settings import EXTENSIBLE_LISTS
from ..scene.data import world_storage
from ..scene.data.registry import DataBlockRegistry
from ..scene.viewport import paint_overlay
from .base import draw_caption, draw_sub_panel
from .freeze import draw_frozen_notice, list_frozen_entries
from .settlements import SITES_KEY, format_site_title

LABEL_WIDTH_FRACTION = 0.4  # That of Blender's `use_property_split`.
# These masks shape the water of the whole world. Once a world exists, a new stroke is a modifier, and stays local.
DRAWN_MASK_KINDS = {"masks.lakes": "lake", "masks.rivers": "river"}
OVERRIDE_CAPTIONS = {
    "shape.base_m": "Acts as {:.0f} m, below the sea",
    "mountains.amount": "Acts as {:g} with a mountain mask",
}


def _draw_mask(layout: UILayout, context: Context, property_group: Any, setting: Setting, key: str) -> None:
    image, column = getattr(property_group, f"{setting.name}_image"), layout.column(align=True)
    row = column.row(align=True)
    row.prop(property_group, f"{setting.name}_image")
    active_mask = paint_overlay.get_active_mask(DataBlockRegistry(context.scene))
    is_drawn = key in DRAWN_MASK_KINDS and world_storage.has_world(context.scene)
    if is_drawn:
        row.operator("landwright.draw_modifier", text="", icon="GREASEPENCIL").kind = DRAWN_MASK_KINDS[key]
    if active_mask and active_mask == painted_masks.find_paint_image(context.scene, key):
        row.operator("landwright.stop_painting", text="", icon="BRUSH_DATA", depress=True)
    elif not is_drawn or image or getattr(property_group, setting.name):
        row.operator("landwright.paint", text="", icon="BRUSH_DATA").key = key
    if not image:
        column.prop(property_group, setting.name, text=" ", placeholder="Or a file")
    layout.separator(factor=0.4)


def _draw_overridden_field(layout: UILayout, setting: Setting, value: bool | str) -> None:
    """Draw the `value` that the generator uses, read-only, where the field of `setting` would be."""
    split = layout.split(factor=LABEL_WIDTH_FRACTION)
    label_row = split.row()
    label_row.alignment = "RIGHT"
    if isinstance(value, bool):
        label_row.label(text="")
        split.label(text=setting.label, icon="CHECKBOX_HLT" if value else "CHECKBOX_DEHLT")
    else:
        label_row.label(text=setting.label)
        split.label(text=value.title())


def draw_setting(layout: UILayout, context: Context, property_group: Any, setting: Setting, key: str) -> str:
    """Draw the field of `setting`, grayed out if it has no effect. Return the caption that it needs, or ""."""
    reason = setting_states.get_setting_reason(context.scene, property_group, setting, key)
    overriding_value = setting_states.get_overriding_value(context.scene, key)
    column = layout.column()
    column.use_property_split, column.use_property_decorate, column.active = True, False, not reason
    if isinstance(overriding_value, bool | str):
        _draw_overridden_field(column, setting, overriding_value)
    elif setting.unit == "mask file":
        _draw_mask(column, context, property_group, setting, key)
    elif key == "heightmap.file":
        row = column.row(align=True)
        row.prop(property_group, "file", placeholder="File or directory")
        row.operator("landwright.choose_tile_directory", text="", icon="MESH_GRID")
    elif key == "grid.samples":
        row = column.row(align=True)
        row.prop(property_group, "samples")
        row.menu("LANDWRIGHT_MT_resolution", text="", icon="DOWNARROW_HLT")
    elif setting.is_optional:
        row = column.row(align=True, heading=setting.label)
        row.prop(property_group, f"use_{setting.name}", text="")
        value_row = row.row()
        value_row.active = getattr(property_group, f"use_{setting.name}")
        value_row.prop(property_group, setting.name, text="")
    else:
        column.prop(property_group, setting.name)
    if isinstance(overriding_value, float) and not reason:
        return OVERRIDE_CAPTIONS[key].format(overriding_value)
    return reason


def _draw_fields(layout: UILayout, context: Context, fields: list[tuple[Any, Setting, str]]) -> None:
    """Draw each (property group, setting, key) of `fields`, with one caption under each run that shares it."""
    column, previous_caption = layout.column(), ""
    for field in (*fields, None):
        caption_layout = column.column()
        caption = draw_setting(column, context, *field) if field else ""
        if previous_caption and caption != previous_caption:
            is_frozen = previous_caption == FROZEN_REASON
            draw_caption(caption_layout, previous_caption, "FREEZE" if is_frozen else "NONE")
        if field and field[2] == "heightmap.file":
            row = column.row()
            row.use_property_split, row.use_property_decorate, row.active = True, False, caption != FROZEN_REASON
            row.prop(field[0], "mesh")
        previous_caption = caption


def draw_settings(layout: UILayout, context: Context, keys: Iterable[str]) -> None:
    """Draw the settings `keys` of top-level sections without captions, so that the layout's height is constant."""
    column = layout.column()
    for key in keys:
        section_name, name = key.split(".")
        setting = get_section_schema(get_section_schema(Recipe)[section_name].section_class)[name]
        draw_setting(column, context, getattr(context.scene.landwright, section_name), setting, key)


def draw_section(layout: UILayout, context: Context, property_group: Any, section_type: Any, key: str) -> None:
    """Draw the fields of `section_type`, bound to `property_group`, and then its subsections and lists."""
    schema = get_section_schema(section_type)
    style = property_group.style if key == "colors" else "natural"
    fields = [
        (property_group, setting, f"{key}.{name}")
        for name, setting in schema.items()
        if not (setting.section_class or setting.entry_class or is_stored_in_handle(section_type, setting))
        and (style == "natural" or name in ("style", "water"))
    ]
    _draw_fields(layout, context, fields)
    for name, setting in schema.items():
        if key == "colors":
            if name == style:
                _draw_color_bands(layout, property_group, setting, f"{key}.{name}")
        elif (setting.section_class or setting.entry_class) and (
            body := draw_sub_panel(layout, f"{key}.{name}", setting.label, f"{key}.{name}" == SITES_KEY)
        ):
            if setting.section_class:
                draw_section(body, context, getattr(property_group, name), setting.section_class, f"{key}.{name}")
            else:
                draw_list_setting(body, context, setting, f"{key}.{name}")


def _draw_remove_button(layout: UILayout, key: str, index: int) -> None:
    button = layout.operator("landwright.edit_list", text="", icon="X", emboss=False)
    button.key, button.remove = key, index


def _draw_color_bands(layout: UILayout, property_group: Any, setting: Setting, key: str) -> None:
    entries = getattr(property_group, setting.name)
    for index, entry in enumerate(entries):
        column = layout.column(align=True)
        column.use_property_split = False
        row = column.row(align=True)
        row.prop(entry, "name", text="")
        row.prop(entry, "color", text="")
        if len(entries) > 1:
            _draw_remove_button(row, key, index)
        row = column.row(align=True)
        for name in get_section_schema(setting.entry_class):
            if name not in ("name", "color"):
                row.prop(entry, name)
    layout.operator("landwright.edit_list", text="Add" if entries else "Edit List", icon="ADD").key = key


def _draw_entry(layout: UILayout, context: Context, entry: Any, section_type: Any, key: str) -> None:
    root_key = key.partition(".")[0]
    layout.use_property_split, layout.use_property_decorate = True, False
    if root_key == "paths":
        layout.prop(entry, "handle")
    draw_section(layout, context, entry, section_type, key)
    if root_key == "ramps" and (node := control_objects.get_ramp_node(entry)):
        full_width_column = layout.column()
        full_width_column.use_property_split = False
        full_width_column.template_color_ramp(node, "color_ramp")


def draw_list_setting(layout: UILayout, context: Context, setting: Setting, key: str) -> None:
    """Draw one collapsible panel per entry of the list `key`, followed by the buttons that add an entry."""
    entries = context.scene.landwright.path_resolve(key)
    if key in EXTENSIBLE_LISTS:
        draw_frozen_notice(layout, context, "Frozen: only new entries act")
    frozen_entries = list_frozen_entries(context, key, setting.entry_class)
    for index, entry in enumerate(entries):
        if key in ("landmarks", SITES_KEY) and recipe_binding.read_entry(entry, setting.entry_class) is None:
            continue
        header, body = layout.panel(f"landwright.{key}.{index}", default_closed=key in ("biomes", "landmarks"))
        title = entry.kind.title() if key == "landmarks" else entry.name or getattr(entry.handle, "name", "Path")
        if key == SITES_KEY:
            title = format_site_title(entry)
        header.label(text=title, translate=False, icon="BRUSH_DATA" if getattr(entry, "mask_image", None) else "NONE")
        if entry in frozen_entries:
            header.label(text="", icon="FREEZE")
        _draw_remove_button(header, key, index)
        if body:
            body.active = entry not in frozen_entries
            _draw_entry(body, context, entry, setting.entry_class, f"{key}.{index}")
    if key == "landmarks":
        layout.operator_menu_enum("landwright.add_landmark", "kind", icon="ADD")
    elif key == SITES_KEY:
        layout.operator_menu_enum("landwright.add_settlement", "kind", icon="ADD")
    elif key == "paths":
        layout.operator("landwright.draw_path", icon="GREASEPENCIL")
        layout.operator("landwright.add_path", icon="ADD")
    elif key == "ramps":
        layout.operator_menu_enum("landwright.edit_ramp", "ramp")
        layout.operator("landwright.ramp_from_photo", text="Ramp from Photo...", icon="IMAGE_DATA")
    else:
        text = "Edit Biomes" if key == "biomes" and not entries else "Add"
        layout.operator("landwright.edit_list", text=text, icon="ADD").key = key
