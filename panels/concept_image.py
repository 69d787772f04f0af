"""The fields that open a concept image and select the colors to segment it by."""

from bpy.types import Context, UILayout

from ..addon.properties.concept_settings import SEGMENTATION_CLASSES
from .freeze import draw_frozen_notice


def draw_concept_image(layout: UILayout, context: Context) -> None:
    concept = context.scene.landwright.concept
    draw_frozen_notice(layout, context, "Frozen: traced masks do not act")
    row = layout.row(align=True)
    row.prop(concept, "image", text="")
    row.operator("landwright.open_concept", text="" if concept.image else "Open...", icon="FILE_FOLDER")
    if not concept.image:
        return
    column = layout.column(align=True)
    for name in SEGMENTATION_CLASSES:
        row = column.row(align=True)
        row.prop(concept, f"use_{name}")
        row.prop(concept, name, text="")
        row.operator("landwright.pick_color", text="", icon="EYEDROPPER").color = name
    layout.use_property_split, layout.use_property_decorate = True, False
    layout.prop(concept, "tolerance")
    row = layout.row(align=True)
    row.prop(concept, "opacity")
    row.prop(concept, "show", text="", icon="HIDE_OFF" if concept.show else "HIDE_ON")
    layout.operator("landwright.trace")
