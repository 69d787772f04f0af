"""Lines and labels that are drawn over the 3D viewport with the GPU module, and so are no part of the scene."""

from typing import Any

import blf
import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from gpu_extras.batch import batch_for_shader

from ...core.geometry.polyline import compute_arc_length_m
from ...core.numerics.array_types import FloatArray
from .terrain_surface import TerrainSurface

type Color = tuple[float, float, float, float]

SHADER_NAME, MAX_SUBDIVISIONS = "POLYLINE_UNIFORM_COLOR", 512
LABEL_SIZE, OUTLINE_SHADOW_LEVEL = 12, 6
SHADOW_COLOR = (0.0, 0.0, 0.0, 0.35)  # Keeps a line visible on snow.


def subdivide_to_segments(points_m: FloatArray, step_m: float) -> FloatArray:
    """Return the polyline `points_m` as segments of about `step_m` or less, with shape (segments, 2, 2)."""
    arc_m = compute_arc_length_m(*points_m.T)
    samples_m = np.union1d(arc_m, np.linspace(0.0, arc_m[-1], min(int(arc_m[-1] / step_m), MAX_SUBDIVISIONS)))
    positions_m = np.column_stack([np.interp(samples_m, arc_m, axis_m) for axis_m in points_m.T])
    return np.stack([positions_m[:-1], positions_m[1:]], axis=1)


def create_draped_batch(surface: TerrainSurface, segments_m: FloatArray) -> Any:
    positions = surface.drape_points(segments_m.reshape(-1, 2)).astype(np.float32)
    return batch_for_shader(gpu.shader.from_builtin(SHADER_NAME), "LINES", {"pos": np.ascontiguousarray(positions)})


def draw_lines(batch: Any, color: Color, width_px: float) -> None:
    shader = gpu.shader.from_builtin(SHADER_NAME)
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    gpu.state.blend_set("ALPHA")
    for pass_color, pass_width_px in ((SHADOW_COLOR, width_px + 1.5), (color, width_px)):
        shader.uniform_float("color", pass_color)
        shader.uniform_float("lineWidth", pass_width_px * bpy.context.preferences.system.ui_scale)
        batch.draw(shader)
    gpu.state.blend_set("NONE")


def draw_label(context: bpy.types.Context, position: Any, text: str, color: Color) -> None:
    """Draw `text` with an outline, centered above the scene `position`. Blender's own names are black on any ground."""
    if position_px := location_3d_to_region_2d(context.region, context.region_data, position):
        size = LABEL_SIZE * context.preferences.system.ui_scale
        blf.size(0, size)
        blf.color(0, *color[:3], 1.0)
        blf.enable(0, blf.SHADOW)
        blf.shadow(0, OUTLINE_SHADOW_LEVEL, 0.0, 0.0, 0.0, 0.8)
        blf.shadow_offset(0, 0, 0)
        blf.position(0, position_px.x - blf.dimensions(0, text)[0] / 2, position_px.y + size, 0)
        blf.draw(0, text)
        blf.disable(0, blf.SHADOW)
