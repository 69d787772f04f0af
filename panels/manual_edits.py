"""The layout of the sub-panel for sculpt and instance edits."""

from typing import Any

import bpy
from bpy.types import UILayout

from ..scene.data import world_storage


def draw_manual_edits(layout: UILayout, edit_settings: Any) -> None:
    """Draw the edit and discard buttons, and the input file or image, for each kind of manual edit."""
    for kind, text, icon in (
        ("sculpt", "Sculpt Terrain", "SCULPTMODE_HLT"),
        ("instances", "Move Instances", "EDITMODE_HLT"),
    ):
        row = layout.row(align=True)
        row.operator("landwright.hand_edit", text=text, icon=icon).kind = kind
        discard_row = row.row(align=True)
        discard_row.enabled = bool(world_storage.has_world(edit_settings.id_data) or getattr(edit_settings, kind))
        discard_row.operator("landwright.discard_edits", text="", icon="TRASH").kind = kind
        if getattr(edit_settings, kind):
            layout.prop(edit_settings, kind, text="")
        elif any(image.name.startswith(f"Landwright {kind.title()}") for image in bpy.data.images):
            # Loading a recipe unassigns the edits' image but keeps it in the file, so it can be reassigned.
            layout.prop(edit_settings, f"{kind}_image", text="")
