"""The main panel, which has all that a first world needs: preset, size, Generate, Render and Export."""

from bpy.types import Context, Menu, Panel, UILayout

from ..addon import frozen_world, seed_browser, session
from ..addon.setting_states import FROZEN_REASON
from ..scene.data import loaded_paths
from .base import SidebarMixin, draw_sub_panel
from .status import draw_status_box
from .widgets import draw_settings

FIRST_WORLD_KEYS = ("grid.size_m", "grid.samples", "shape.relief_m")


class LANDWRIGHT_MT_resolution(Menu):
    bl_label = "Resolution"
    bl_description = "Choose a common resolution"

    def draw(self, context: Context) -> None:
        heightmap = context.scene.landwright.heightmap
        for sample_count in (*[0] * bool(heightmap.file or heightmap.mesh), 257, 513, 1025, 2049, 4097, 8193):
            button = self.layout.operator("wm.context_set_int", text=str(sample_count or "As the Heightmap"))
            button.data_path, button.value = "scene.landwright.grid.samples", sample_count


def _draw_preset(layout: UILayout, context: Context) -> None:
    settings, row = context.scene.landwright, layout.split(factor=0.3)
    row.active = not frozen_world.is_frozen(context.scene)
    row.template_icon_view(settings, "preset", show_labels=True, scale=3.3, scale_popup=6.0)
    column = row.column()
    column.label(text="Preset")
    column.prop(settings, "preset", text="")
    seed_row = column.row(align=True)
    seed_row.prop(settings, "seed")
    seed_row.operator("landwright.new_seed", text="", icon="FILE_REFRESH")


def _draw_generate_row(layout: UILayout, context: Context) -> None:
    row = layout.split(factor=0.75, align=True)
    row.scale_y = 1.6
    if session.has_active_job():
        row.progress(factor=session.get_worker().progress, text=session.get_worker().message)
    elif loaded_paths.get_blocked_paths(context.scene):  # Generate would fail until then.
        row.operator("landwright.allow_outside_files", icon="UNLOCKED")
    else:
        row.operator("landwright.generate", icon="WORLD")
    row.prop(context.scene.landwright, "live", toggle=True)


def _draw_seed_browser(layout: UILayout, context: Context) -> None:
    icons, is_frozen = session.get_icons("seeds"), frozen_world.is_frozen(context.scene)
    layout.active = not is_frozen
    grid_layout = layout.grid_flow(row_major=True, columns=3, even_columns=True, align=True)
    for seed in (seed for seed in seed_browser.state.seeds if str(seed) in icons):
        column = grid_layout.column(align=True)
        column.template_icon(icon_value=icons[str(seed)].icon_id, scale=3.6)
        is_selected = seed == context.scene.landwright.seed
        column.operator("landwright.use_seed", text=str(seed), depress=is_selected).seed = seed
    text = "More Seeds" if seed_browser.state.seeds else "Browse Seeds"
    layout.operator("landwright.browse_seeds", text=FROZEN_REASON if is_frozen else text)


class LANDWRIGHT_PT_main(SidebarMixin, Panel):
    bl_label = "Landwright"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.landwright
        session.state.was_tab_opened = True
        _draw_preset(layout, context)
        needs_file = (settings.preset == "heightmap" or settings.heightmap.file) and not settings.heightmap.mesh
        # With a heightmap, its file takes the row of the height, which it determines.
        keys = ("heightmap.file", *FIRST_WORLD_KEYS[:2]) if needs_file else FIRST_WORLD_KEYS
        draw_settings(layout, context, keys)
        _draw_generate_row(layout, context)
        draw_status_box(layout, context)
        draw_settings(layout, context, ("picture.view", "export.target"))
        buttons = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        buttons.operator("landwright.render", icon="RENDER_STILL")
        buttons.operator("landwright.export", text="Export...", icon="EXPORT")
        is_frozen = frozen_world.is_frozen(context.scene)
        buttons.operator("landwright.unfreeze" if is_frozen else "landwright.freeze", icon="FREEZE", depress=is_frozen)
        buttons.operator("landwright.export_map", text="Export Map...", icon="FILE_IMAGE")
        if body := draw_sub_panel(layout, "seeds", "Seed Browser"):
            _draw_seed_browser(body, context)
