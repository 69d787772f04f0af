"""The mixins and layout helpers that the panels have in common."""

from bpy.types import UILayout


class SidebarMixin:
    """Places a panel in the Landwright tab of the 3D viewport's sidebar."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Landwright"


class CollapsedMixin(SidebarMixin):
    """Makes a sidebar panel initially collapsed."""

    bl_options = {"DEFAULT_CLOSED"}


def draw_sub_panel(layout: UILayout, name: str, label: str, is_open: bool = False) -> UILayout | None:
    """Draw the header of a collapsible group, and return its body, or None while it is collapsed."""
    header, body = layout.panel(f"landwright.{name}", default_closed=not is_open)
    header.label(text=label)
    return body


def draw_caption(layout: UILayout, text: str, icon: str = "NONE") -> None:
    """Draw a dimmed line that explains the fields above it."""
    row = layout.row()
    row.active, row.alignment, row.scale_y = False, "RIGHT", 0.8
    row.label(text=text, icon=icon)
