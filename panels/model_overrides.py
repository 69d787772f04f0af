"""The fields that override an asset's proxy with a custom object or collection."""

from bpy.types import Context, UILayout

from ..scene.data.registry import DataBlockRegistry
from ..scene.data.stored_names import ASSET_NAME_KEY
from ..scene.objects import instances


def draw_model_overrides(layout: UILayout, context: Context) -> None:
    asset_names = {
        points.get(ASSET_NAME_KEY) for points in instances.list_point_objects(DataBlockRegistry(context.scene))
    }
    if not asset_names:
        layout.label(text="Generate a world first")
    for override in context.scene.landwright_models:
        if override.name in asset_names:
            column = layout.column(align=True)
            column.label(text=override.name, translate=False)
            row = column.row(align=True)
            if not override.collection:
                row.prop(override, "object", text="")
            if override.collection or not override.object:
                row.prop(override, "collection", text="")
            if override.collection:
                row.prop(override, "pick_one", toggle=True)
