"""The modifier `valley`: a valley along a line, whose floor falls away from the highest ground on it."""

from typing import TYPE_CHECKING

import numpy as np

from ....config.modifier_kinds import REGION_KEYS, ModifierKind
from ....numerics.array_math import lerp
from ....numerics.array_types import FloatArray
from ..effect import Effect

if TYPE_CHECKING:
    from ..context import ModifierContext

# Lengths are relative to the distance from the line to the rim.
PROFILE_SPACING, PROFILE_RADIUS, FLOOR_RADIUS = 0.08, 0.3, 0.35
MEANDER = 0.07
RETAINED_RELIEF = 0.25  # Of the ground's, on the floor.


def _compute_floor_m(ground_m: FloatArray, depth_m: float) -> FloatArray:
    """Return a profile that is `depth_m` below the highest of `ground_m`, and falls from there toward both ends."""
    summit, sides_m = int(ground_m.argmax()), []
    for side_m in (ground_m[summit::-1], ground_m[summit:]):
        relief_m = max(float(side_m[0] - side_m.min()), depth_m, 1e-3)
        altitude_m = side_m - (side_m[0] - relief_m)
        cut_m = np.minimum(depth_m * np.sqrt(np.maximum(altitude_m, 0.0) / relief_m), altitude_m)
        sides_m.append(np.minimum.accumulate(side_m - cut_m))
    return np.concatenate([sides_m[0][::-1], sides_m[1][1:]])


def _rasterize_floor_m(context: "ModifierContext", distance_m: FloatArray, width_m: float) -> FloatArray:
    """Return the height of the floor at the nearest point of the line."""
    grid, depth_m = context.grid, context.settings.depth_m
    points_m = context.subdivide_line_m(max(PROFILE_SPACING * width_m, grid.cell_m))
    points_m = points_m[context.modifier.world_grid.compute_border_distance_m(*points_m.T) >= 0]
    if not len(points_m):  # Only a wall reaches into the world.
        return context.current_m - depth_m
    saddle_m = float(grid.sample_bilinear(context.current_m, *points_m.T).max()) - depth_m
    profile_m = grid.sample_bilinear(context.apply_blur(context.current_m, PROFILE_RADIUS * width_m), *points_m.T)
    profile_m = _compute_floor_m(profile_m, max(float(profile_m.max()) - saddle_m, 0.0))
    # The nearest point jumps inside a bend.
    floor_m = context.interpolate_along_line(profile_m, points_m)
    floor_m = context.blur_within(floor_m, distance_m <= width_m, FLOOR_RADIUS * width_m)
    # The blurs have lowered the saddle.
    profile_m = grid.sample_bilinear(floor_m, *points_m.T)
    low_m, high_m = float(profile_m.min()), float(profile_m.max())
    return floor_m + (saddle_m - high_m) * np.clip((floor_m - low_m) / max(high_m - low_m, 1.0), 0.0, 1.0)


def build_valley_effect(context: "ModifierContext") -> Effect:
    settings, grid, depth_m = context.settings, context.grid, context.settings.depth_m
    if context.is_painted or not depth_m:
        return Effect(-depth_m * context.weight, context.erode_flanks(-depth_m * context.weight))
    width_m = max(settings.radius_m + settings.falloff_m, grid.cell_m)
    distance_m = context.modifier.rasterize_line(grid, context.modifier.line_m)[0]
    floor_m = _rasterize_floor_m(context, distance_m, width_m)
    position = context.warp_distance(distance_m, width_m, MEANDER * width_m)
    descent = np.minimum((1.0 - position) * width_m / max(settings.falloff_m, 1e-3), 1.0)
    weight = descent * context.weight * lerp(descent, 1.0, context.weight)
    relief_m = context.ground_m - context.apply_blur(context.ground_m, PROFILE_RADIUS * width_m)
    cut_m = np.maximum(context.current_m - floor_m - RETAINED_RELIEF * np.clip(relief_m, -2.0, 2.0), 0.0)
    cut_fraction = np.minimum(cut_m / depth_m, 1.0)
    erosion_m = context.erode_flanks(-depth_m * weight, weight) * np.sqrt(cut_fraction)
    return Effect(-cut_m * weight, erosion_m, weights={"resurfaced": weight * cut_fraction})


KIND = ModifierKind(
    "valley",
    "A valley along the line. Across a ridge, it is a pass",
    menu_order=40,
    keys=(*REGION_KEYS, "depth_m"),
    initial_values={"depth_m": 60.0, "radius_m": 15.0},
    is_linear=True,
    build_effect=build_valley_effect,
    measures_ground=True,
)
