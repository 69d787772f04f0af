"""Frame the world in the 3D viewports."""

import bpy
from mathutils import Euler

from ...core import World
from ..data.registry import DataBlockRegistry
from ..data.stored_names import FRAMED_SPAN_KEY

OBLIQUE_ROTATION_RAD = (1.05, 0.0, -0.785)  # Euler angles of a view from above the southwest.
CLIP_START_SPANS, CLIP_END_SPANS = 0.001, 20.0  # A smaller start causes z-fighting on distant surfaces.
# Clipping distances within these limits show the whole world, and may be the user's choice.
MAX_CLIP_START_SPANS, MIN_CLIP_END_SPANS = 0.01, 3.0


def fit_clipping(space: bpy.types.SpaceView3D, span_m: float, force: bool = False) -> None:
    """Set the clipping distances of `space` for a world of extent `span_m`, if they cut it off or with `force`."""
    if force or space.clip_start > MAX_CLIP_START_SPANS * span_m or space.clip_end < MIN_CLIP_END_SPANS * span_m:
        space.clip_start, space.clip_end = CLIP_START_SPANS * span_m, CLIP_END_SPANS * span_m


def show_textures(space: bpy.types.SpaceView3D) -> None:
    """Make the solid shading of `space` display each material's active image."""
    space.shading.color_type = "TEXTURE"
    # The default studio light is tuned for untextured gray, and underexposes the terrain's low albedo.
    if space.shading.studio_light == "Default" and "paint.sl" in bpy.context.preferences.studio_lights:
        space.shading.studio_light = "paint.sl"


def frame_world(registry: DataBlockRegistry, world: World, is_first_build: bool) -> None:
    """Fit every viewport's clipping to `world`. Move the view only if `is_first_build` or the extent has changed."""
    span_m = world.grid.span_m
    should_reframe = is_first_build or registry.collection.get(FRAMED_SPAN_KEY) != span_m
    registry.collection[FRAMED_SPAN_KEY] = span_m
    for space in (area.spaces.active for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
        fit_clipping(space, span_m, force=should_reframe)
        view = space.region_3d
        is_paint_view = view.view_perspective == "ORTHO" and 0.5 < view.view_distance / span_m < 2
        if should_reframe and not is_paint_view:
            view.view_perspective, view.view_distance = "PERSP", 1.5 * span_m
            view.view_location, view.view_rotation = (
                (0, 0, float(world.height_m.mean())),
                Euler(OBLIQUE_ROTATION_RAD).to_quaternion(),
            )
        if is_first_build and space.shading.type == "SOLID" and space.shading.color_type == "MATERIAL":
            show_textures(space)
