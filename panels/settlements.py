"""The list of automatic settlements, with the buttons that change each one."""

from typing import Any

from bpy.types import Context, UILayout

from ..addon.properties.modifier_handles import is_handle_deleted
from ..scene.data import settlement_index
from .base import draw_sub_panel

SITES_KEY = "settlements.sites"
ACTION_ICONS = {"place": "VIEW_PAN", "rename": "OUTLINER_DATA_FONT", "delete": "TRASH"}


def format_site_title(entry: Any) -> str:
    is_deleted = entry.action == "delete" or is_handle_deleted(entry)
    return f"{entry.name or entry.replaces or entry.kind.title()}{' (deleted)' * is_deleted}"


def draw_automatic_settlements(layout: UILayout, context: Context) -> None:
    sites = settlement_index.list_automatic_sites(context.scene)
    if sites and (body := draw_sub_panel(layout, "automatic_settlements", "Automatic", is_open=True)):
        column = body.column(align=True)
        for site in sites:
            row = column.row(align=True)
            row.label(text=f"{site.name} ({site.kind})", translate=False)
            for action, icon in ACTION_ICONS.items():
                button = row.operator("landwright.edit_settlement", text="", icon=icon)
                button.name, button.action = site.name, action
