"""The panels that show the recipe's sections: the editing tools, and everything else under Advanced."""

from collections.abc import Iterable

from bpy.types import Context, Panel, UILayout

from ..addon import session
from ..core import Recipe
from ..core.config.schema import get_section_schema
from ..scene.viewport import thumbnails
from .base import CollapsedMixin, SidebarMixin, draw_sub_panel
from .concept_image import draw_concept_image
from .manual_edits import draw_manual_edits
from .model_overrides import draw_model_overrides
from .modifier_stack import draw_modifier_stack
from .settlements import draw_automatic_settlements
from .widgets import draw_list_setting, draw_section

PAINT_SECTIONS = ("masks", "landmarks")
ROAD_SECTIONS = ("settlements", "roads", "paths")
# The sections under Advanced, by heading. A section that no panel lists is appended to the first heading.
ADVANCED_SECTIONS = {
    "Terrain": ("grid", "shape", "mountains", "erosion", "water", "planet"),
    "Surface": ("climate", "biomes", "cover", "scatter", "colors", "ramps"),
    "Scene": ("models", "waves", "look"),
    "Output": ("picture", "export", "map"),
}


def _draw_recipe_section(layout: UILayout, context: Context, key: str) -> None:
    setting = get_section_schema(Recipe)[key]
    if setting.entry_class:
        draw_list_setting(layout, context, setting, key)
    else:
        draw_section(layout, context, getattr(context.scene.landwright, key), setting.section_class, key)
    if key == "settlements":
        draw_automatic_settlements(layout, context)
    if key == "models" and (body := draw_sub_panel(layout, "custom_models", "Custom Models", is_open=True)):
        draw_model_overrides(body, context)


def _draw_sub_panels(layout: UILayout, context: Context, keys: Iterable[str], is_first_open: bool = False) -> None:
    schema = get_section_schema(Recipe)
    for index, key in enumerate(key for key in keys if key in schema):
        if body := draw_sub_panel(layout, key, schema[key].label, is_first_open and not index):
            _draw_recipe_section(body, context, key)


def _list_unassigned_sections() -> list[str]:
    assigned_keys = {"modifiers", "heightmap", "edits", *PAINT_SECTIONS, *ROAD_SECTIONS}.union(
        *ADVANCED_SECTIONS.values()
    )
    return [
        key
        for key, setting in get_section_schema(Recipe).items()
        if (setting.section_class or setting.entry_class) and key not in assigned_keys
    ]


def _draw_noise_maps(layout: UILayout, context: Context) -> None:
    icon_ids = thumbnails.get_icon_ids(context.scene)
    if not icon_ids:
        layout.label(text="Generate a world first")
    grid_layout = layout.grid_flow(row_major=True, columns=2, even_columns=True)
    for name, icon_id in icon_ids.items():
        column = grid_layout.column(align=True)
        column.template_icon(icon_value=icon_id, scale=5.5)
        column.label(text=name.title())


class LANDWRIGHT_PT_modifiers(SidebarMixin, Panel):
    bl_label = "Modifiers"

    def draw(self, context: Context) -> None:
        draw_modifier_stack(self.layout, context)

    def draw_header_preset(self, _: Context) -> None:
        if session.state.error:  # The main panel, which shows it, is often collapsed while modifiers are edited.
            self.layout.alert = True
            self.layout.popover("LANDWRIGHT_PT_messages", text="Error", icon="ERROR")


class LANDWRIGHT_PT_paint(CollapsedMixin, Panel):
    bl_label = "Paint and Sculpt"

    def draw(self, context: Context) -> None:
        draw_manual_edits(self.layout, context.scene.landwright.edits)
        _draw_sub_panels(self.layout, context, PAINT_SECTIONS, is_first_open=True)
        if body := draw_sub_panel(self.layout, "concept", "Concept Image"):
            draw_concept_image(body, context)


class LANDWRIGHT_PT_roads(CollapsedMixin, Panel):
    bl_label = "Settlements and Roads"

    def draw(self, context: Context) -> None:
        _draw_sub_panels(self.layout, context, ROAD_SECTIONS, is_first_open=True)


class LANDWRIGHT_PT_heightmap(CollapsedMixin, Panel):
    bl_label = "Import Heightmap"

    def draw(self, context: Context) -> None:
        _draw_recipe_section(self.layout, context, "heightmap")


class LANDWRIGHT_PT_advanced(CollapsedMixin, Panel):
    bl_label = "Advanced"

    def draw(self, context: Context) -> None:
        layout = self.layout
        row = layout.row(align=True)
        row.operator("landwright.load_recipe", text="Load Recipe...")
        row.operator("landwright.save_recipe", text="Save Recipe...")
        for index, (heading, keys) in enumerate(ADVANCED_SECTIONS.items()):
            row = layout.row()
            row.active = False
            row.label(text=heading)
            _draw_sub_panels(layout, context, keys if index else (*keys, *_list_unassigned_sections()))
        if body := draw_sub_panel(layout, "maps", "Map Previews"):
            _draw_noise_maps(body, context)
