"""The panel that switches the viewport's overlays, with the legend of the map."""

from bpy.types import Context, Panel, UILayout

from ..addon import overlays
from ..core.visualization.overlay_maps import OverlayMap
from ..scene.viewport.overlay_drawing import INDEX_CONTOUR_STEP
from .base import CollapsedMixin, draw_caption


def _draw_legend(layout: UILayout, overlay_map: OverlayMap) -> None:
    column = layout.box().column(align=True)
    column.label(text=overlay_map.summary)
    for entry in overlay_map.legend:
        row = column.row()
        row.template_node_socket(color=(*entry.color, 1.0))
        row.label(text=entry.label)
        if entry.fraction is not None:
            value_row = row.row()
            value_row.alignment = "RIGHT"
            value_row.label(text=f"{entry.fraction:.1%}")


class LANDWRIGHT_PT_overlays(CollapsedMixin, Panel):
    bl_label = "Overlays"

    def draw(self, context: Context) -> None:
        settings, data = context.window_manager.landwright_overlays, overlays.get_overlay_data(context)
        hidden_reason, column = overlays.get_hidden_reason(context), self.layout.column()
        column.use_property_split, column.use_property_decorate, column.active = True, False, not hidden_reason
        column.prop(settings, "show_border")
        column.prop(settings, "show_contours")
        if settings.show_contours:
            column.prop(settings, "contour_interval_m")
            interval_m = settings.contour_interval_m or (data.contour_interval_m if data else 0.0)
            text = f"Every {interval_m:.4g} m, bold every {INDEX_CONTOUR_STEP * interval_m:.5g} m"
            draw_caption(column, text if interval_m else "")
        column.prop(settings, "map")
        if settings.map == "WEIGHT":
            column.prop(settings, "layer")
        if settings.map != "NONE":
            column.prop(settings, "opacity")
        if data and data.overlay_map.legend:
            _draw_legend(column, data.overlay_map)
        draw_caption(self.layout, hidden_reason)
