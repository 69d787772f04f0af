"""The status box, whose height is constant, and the popover with the full text of every message."""

import contextlib
import textwrap

from bpy.types import Context, Panel, UILayout

from ..addon import frozen_world, session
from ..addon.properties import recipe_binding
from ..addon.setting_states import FROZEN_REASON
from ..core import InputError
from ..core.config.outside_files import format_blocked_message
from ..core.pipeline import resource_estimate
from ..scene.data import loaded_paths, world_storage

STATUS_LINE_COUNT = 2
CHARACTER_WIDTH_PX, STATUS_MARGIN_PX = 5.7, 112  # At a UI scale of 1. Blender's labels do not wrap.
POPOVER_WIDTH_UNITS, POPOVER_LINE_LENGTH = 20, 58


def get_status_messages(context: Context) -> list[tuple[str, str]]:
    """Return the messages as (text, icon) pairs, with errors first and without duplicates."""
    messages = [(session.state.error, "ERROR")] if session.state.error else []
    for key, path in loaded_paths.get_blocked_paths(context.scene).items():
        messages.append((format_blocked_message(key, path), "ERROR"))
    try:
        recipe = recipe_binding.read_recipe(context.scene)
        if frozen := frozen_world.read_frozen_settings(context.scene, recipe):
            recipe = frozen.effective_recipe
            messages += [(text, "FREEZE") for text in frozen_world.describe_ignored_changes(frozen)]
        if not context.scene.landwright.live and world_storage.is_stale(context.scene, recipe):
            messages.append(("Settings have changed since this world was generated", "INFO"))
    except InputError as error:
        messages.append((str(error), "ERROR"))
    return list(dict.fromkeys(messages + [(note, "INFO") for note in world_storage.get_notes(context.scene)]))


def _describe_settings(context: Context) -> list[str]:
    """Return the cell size and the cost of Generate. Those of an elevation file are unknown until it is read."""
    with contextlib.suppress(InputError):
        if (recipe := recipe_binding.read_recipe(context.scene)).grid.samples:
            estimate = str(resource_estimate.estimate_resources(recipe, in_scene=True))
            return [estimate] if recipe.heightmap.file else [estimate, f"{recipe.sample_grid.cell_m:.3g} m per cell"]
    return ["Resolution as the heightmap"]


def _draw_lines(layout: UILayout, lines: list[str], icon: str) -> None:
    column = layout.column(align=True)
    column.alert, column.scale_y = icon == "ERROR", 0.8
    for line_index, line in enumerate(lines):
        column.label(text=line, icon="BLANK1" if line_index else icon, translate=False)


def draw_status_box(layout: UILayout, context: Context) -> None:
    """Draw the start of the first message in STATUS_LINE_COUNT lines, so that no message moves a control."""
    messages = get_status_messages(context)
    if session.has_active_job() and not context.scene.landwright.live:
        lines, icon = ["Press Esc to cancel"], "TIME"
    elif messages:
        width_px = context.region.width / context.preferences.system.ui_scale - STATUS_MARGIN_PX
        line_length = max(int(width_px / CHARACTER_WIDTH_PX), 12)
        lines = textwrap.wrap(messages[0][0], line_length, max_lines=STATUS_LINE_COUNT, placeholder="…")
        icon = messages[0][1]
    elif frozen_world.is_frozen(context.scene):
        lines, icon = [FROZEN_REASON, "Only local edits act"], "FREEZE"
    else:
        lines, icon = _describe_settings(context), "TIME"
    row = layout.box().row(align=True)
    _draw_lines(row, lines + [""] * (STATUS_LINE_COUNT - len(lines)), icon)
    if messages:
        button = row.row()
        button.scale_y, button.emboss = 0.7 * STATUS_LINE_COUNT, "NONE"  # Lower than the text, which sets the height.
        button.popover("LANDWRIGHT_PT_messages", text="", icon="DOWNARROW_HLT")


class LANDWRIGHT_PT_messages(Panel):
    bl_label = "Messages"
    bl_description = "Show the full text of every message"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    bl_ui_units_x = POPOVER_WIDTH_UNITS

    def draw(self, context: Context) -> None:
        for text, icon in get_status_messages(context):
            _draw_lines(self.layout.box(), textwrap.wrap(text, POPOVER_LINE_LENGTH), icon)
        if loaded_paths.get_blocked_paths(context.scene):
            self.layout.operator("landwright.allow_outside_files", icon="UNLOCKED")
