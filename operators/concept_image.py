"""Operators that load a concept image, sample its colors, and segment it into masks."""

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event, Operator
from bpy_extras import view3d_utils
from bpy_extras.io_utils import ImportHelper

from ..addon import scene_inputs, session
from ..addon.painted_masks import pack_mask
from ..addon.properties import recipe_binding, update_callbacks
from ..addon.properties.concept_settings import BIOME_BY_CLASS, SEGMENTATION_CLASSES
from ..core import InputError, Recipe, readers
from ..core.numerics.array_types import FloatArray
from ..core.readers.color_sampling import sample_median_color
from ..scene.data import packed_inputs
from ..scene.data.registry import DataBlockRegistry
from ..scene.viewport import paint_overlay
from .base import run_with_error_report
from .mask_painting import enable_texture_display, set_top_view, stop_painting


def _set_grid_aspect(scene: bpy.types.Scene, width_px: int, height_px: int) -> None:
    """Set `grid.aspect` to an image's aspect ratio. The value passes through `Recipe` for validation."""
    scene.landwright.grid.aspect = Recipe().changed({"grid.aspect": height_px / width_px}).grid.aspect


class LANDWRIGHT_OT_open_concept(ImportHelper, Operator):
    """Overlay an image on the terrain, and set the world's aspect ratio to match it"""

    bl_idname = "landwright.open_concept"
    bl_label = "Open Concept Image"
    bl_options = {"UNDO"}

    filter_glob: StringProperty(default="*.png;*.jpg;*.jpeg;*.tif;*.tiff;*.webp;*.tga", options={"HIDDEN"})  # type: ignore[valid-type]

    def execute(self, context: Context) -> set[str]:
        def load_concept_image() -> None:
            path, concept = scene_inputs.resolve_blender_path(self.filepath), context.scene.landwright.concept
            _set_grid_aspect(context.scene, *readers.read_image_size(path))
            concept.image = bpy.data.images.load(str(path))
            concept.image.pack()
            concept.show = True
            set_top_view(context, update_callbacks.create_paint_grid(context.scene))
            enable_texture_display(context)

        return run_with_error_report(self, load_concept_image)


def _read_concept_pixels(scene: bpy.types.Scene) -> FloatArray:
    return readers.read_color_image(packed_inputs.image_to_file(scene.landwright.concept.image, "concept"))


class LANDWRIGHT_OT_pick_color(Operator):
    """Sample this color by clicking the concept picture on the terrain"""

    bl_idname = "landwright.pick_color"
    bl_label = "Pick Color"
    bl_options = {"UNDO", "INTERNAL"}

    color: StringProperty()  # type: ignore[valid-type]

    def invoke(self, context: Context, _: Event) -> set[str]:
        context.scene.landwright.concept.show = True
        enable_texture_display(context)
        context.window.cursor_modal_set("EYEDROPPER")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.value != "PRESS" or event.type not in ("LEFTMOUSE", "RIGHTMOUSE", "ESC"):
            return {"PASS_THROUGH"}
        context.window.cursor_modal_restore()
        region = next(region for region in context.area.regions if region.type == "WINDOW")
        ray_arguments = region, region.data, (event.mouse_x - region.x, event.mouse_y - region.y)
        ray = view3d_utils.region_2d_to_origin_3d(*ray_arguments), view3d_utils.region_2d_to_vector_3d(*ray_arguments)
        if event.type != "LEFTMOUSE" or not (
            image_position := paint_overlay.intersect_ray(DataBlockRegistry(context.scene), *ray)
        ):
            return {"CANCELLED"}
        session.redraw_sidebars()

        def assign_color() -> None:
            color = sample_median_color(_read_concept_pixels(context.scene), *image_position)
            setattr(context.scene.landwright.concept, self.color, color)

        return run_with_error_report(self, assign_color)


class LANDWRIGHT_OT_trace(Operator):
    """Create masks from the picked colors of the concept picture"""

    bl_idname = "landwright.trace"
    bl_label = "Trace Masks"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Open a concept picture first")
        return context.scene.landwright.concept.image is not None

    def execute(self, context: Context) -> set[str]:
        return run_with_error_report(self, lambda: self._create_masks(context))

    def _create_masks(self, context: Context) -> None:
        from ..core.readers.color_segmentation import segment_by_color  # Deferred, because SciPy imports slowly.

        scene, concept = context.scene, context.scene.landwright.concept
        colors = {name: getattr(concept, name)[:] for name in SEGMENTATION_CLASSES if getattr(concept, f"use_{name}")}
        if not colors:
            raise InputError("No color is enabled in the Concept Image panel. Enable at least one.")
        stop_painting(context)
        pixels = _read_concept_pixels(scene)
        masks = segment_by_color(pixels, colors, concept.tolerance)
        if "land" in masks and not 0.0 < masks["land"].mean() < 1.0:
            raise InputError("The sea color matches all pixels of the image or none. Pick it with the eyedropper.")
        _set_grid_aspect(scene, pixels.shape[1], pixels.shape[0])
        biome_entries = recipe_binding.ensure_default_entries(scene.landwright, Recipe(), "biomes")
        for name, mask in masks.items():
            if name in BIOME_BY_CLASS and biome_entries.find(BIOME_BY_CLASS[name]) < 0:
                default_biome = next(biome for biome in Recipe().biomes if biome.name == BIOME_BY_CLASS[name])
                recipe_binding.add_entry(biome_entries, default_biome)
            key = (
                f"biomes.{biome_entries.find(BIOME_BY_CLASS[name])}.mask" if name in BIOME_BY_CLASS else f"masks.{name}"
            )
            if mask.any():
                pack_mask(scene, key, mask)
            elif name != "lakes":
                self.report({"WARNING"}, f"No region of the image matches the {name} color")
        self.report({"INFO"}, "Traced the masks. Generate to see the world")
