"""Operators that start and stop painting a mask on the terrain, and that merge strokes into a base mask."""

import os

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Operator

from ..addon import frozen_world, painted_masks
from ..addon.properties import modifier_handles, recipe_binding, update_callbacks
from ..core import InputError, Recipe
from ..core.raster.grid import Grid
from ..scene.data import world_storage
from ..scene.data.registry import DataBlockRegistry
from ..scene.viewport import framing, paint_overlay
from .base import enter_object_mode, run_with_error_report


def enable_texture_display(context: Context) -> None:
    """Make the viewport display the overlay's images. Solid shading does so without compiling any material."""
    space = context.space_data
    if space and space.type == "VIEW_3D" and space.shading.type in ("SOLID", "WIREFRAME"):
        space.shading.type = "SOLID"
        framing.show_textures(space)


def _create_mask_brush() -> bpy.types.Brush:
    """Create a default brush: the active one may smear or be textured, and some Blender builds include none."""
    brush = bpy.data.brushes.new("Landwright Mask", mode="TEXTURE_PAINT")
    brush.asset_mark()
    return brush


def set_top_view(context: Context, grid: Grid) -> None:
    """Frame the extent of `grid` in an orthographic top view, if the active space is a 3D viewport."""
    space = context.space_data
    if space and space.type == "VIEW_3D":
        view, span_m = space.region_3d, grid.span_m
        framing.fit_clipping(space, span_m)
        view.view_perspective, view.view_rotation = "ORTHO", (1, 0, 0, 0)
        # Off center, because the sidebar covers the right side of the viewport.
        view.view_location, view.view_distance = (
            (0.12 * span_m, 0, 0),
            1.05 * span_m * max(1, 1.3 * grid.rows / max(grid.shape)),
        )


def stop_painting(context: Context) -> None:
    """Return to Object Mode, hide the mask, and discard it if it is new and has no stroke."""
    enter_object_mode(context)
    update_callbacks.update_concept_overlay(context.scene)
    painted_masks.discard_blank_masks(context.scene)


class LANDWRIGHT_OT_paint(Operator):
    """Paint this mask on the terrain. X swaps white and black"""

    bl_idname = "landwright.paint"
    bl_label = "Paint"
    bl_options = {"UNDO"}

    key: StringProperty(description="The mask's key, such as masks.land or biomes.5.mask")  # type: ignore[valid-type]

    def execute(self, context: Context) -> set[str]:
        return run_with_error_report(self, lambda: self._start_painting(context))

    def _start_painting(self, context: Context) -> None:
        scene, registry = context.scene, DataBlockRegistry(context.scene)
        enter_object_mode(context)
        recipe_binding.ensure_default_entries(scene.landwright, Recipe(), "biomes")
        world = world_storage.load_world(scene) if world_storage.has_world(scene) else None
        grid = world.grid if world else update_callbacks.create_paint_grid(scene)
        mask_image = painted_masks.ensure_paint_image(scene, self.key, grid)
        overlay_object = paint_overlay.build_overlay(registry, grid, world)
        paint_overlay.show_images(
            registry, mask_image, scene.landwright.concept.image, scene.landwright.concept.opacity
        )
        if not overlay_object.visible_get():
            raise InputError("The collection Landwright is hidden. Unhide it to paint on the terrain.")
        context.view_layer.objects.active = overlay_object
        paint_settings = scene.tool_settings.image_paint
        paint_settings.mode, paint_settings.canvas, paint_settings.use_normal_falloff = "IMAGE", mask_image, False
        bpy.ops.object.mode_set(mode="TEXTURE_PAINT")
        painted_masks.discard_blank_masks(scene, mask_image)
        brush = registry.get_or_create("mask brush", _create_mask_brush)
        bpy.ops.brush.asset_activate(
            asset_library_type="LOCAL", relative_asset_identifier=os.path.join("Brush", brush.name)
        )
        for color_settings in (paint_settings.unified_paint_settings, brush):
            color_settings.color, color_settings.secondary_color = (1, 1, 1), (0, 0, 0)
        if not world:
            set_top_view(context, grid)
        enable_texture_display(context)


class LANDWRIGHT_OT_stop_painting(Operator):
    """Stop painting and hide the mask overlay"""

    bl_idname = "landwright.stop_painting"
    bl_label = "Stop Painting"
    bl_options = {"UNDO"}

    def execute(self, context: Context) -> set[str]:
        return run_with_error_report(self, lambda: stop_painting(context))


class LANDWRIGHT_OT_rebuild_base(Operator):
    """Merge these strokes into the land or mountain mask. The whole terrain then changes, not only near them"""

    bl_idname = "landwright.rebuild_base"
    bl_label = "Rebuild Base from Mask"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        is_frozen = frozen_world.is_frozen(context.scene)
        cls.poll_message_set("Unfreeze the world first" if is_frozen else "Select the land or mountain strokes first")
        entry = modifier_handles.get_active_entry(context.scene.landwright)
        return not is_frozen and entry is not None and painted_masks.is_stroke_layer(entry)

    def execute(self, context: Context) -> set[str]:
        def merge_strokes() -> None:
            enter_object_mode(context)
            painted_masks.rebuild_base_mask(context.scene, context.scene.landwright.active_modifier_index)
            stop_painting(context)

        return run_with_error_report(self, merge_strokes)
