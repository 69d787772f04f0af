"""The modifier `ridge`: a range along a line."""

from typing import TYPE_CHECKING

import numpy as np

from ....config.modifier_kinds import REGION_KEYS, ModifierKind
from ....numerics.array_math import lerp, smoothstep
from ....numerics.array_types import FloatArray
from ..effect import Effect

if TYPE_CHECKING:
    from ..context import ModifierContext

# Lengths are relative to the distance from the crest to the foot.
WARP = 0.1
SUMMIT_SCALE, MIN_SUMMIT_HEIGHT = 1.7, 0.7
SPUR_SCALE, SPUR_STRETCH, SPUR_WIDTH = 1.1, 0.55, 0.3
FLANK_CELL_COUNT, EROSION_INTENSITY = 20, 4.0
BURIED_RELIEF_RADIUS = 0.3
MAX_EROSION_FRACTION = 0.7  # Of the range's height at each sample. More would dig a moat along its foot.


def _compute_form(context: "ModifierContext", width_m: float) -> FloatArray:
    """Return the uneroded range, from 0 at its foot to 1 on its summits."""
    modifier, (east_m, south_m) = context.modifier, context.grid.get_positions_m()
    line_m = modifier.line_m
    distance_m, crest_east_m, crest_south_m = modifier.rasterize_line(context.grid, np.hstack([line_m, line_m]))
    position = context.warp_distance(distance_m, width_m, WARP * width_m)
    # Sampling the noise toward the crest stretches it down the flanks.
    positions_m = tuple(
        axis_m + SPUR_STRETCH * context.blur_within(crest_m - axis_m, position < 1.0, 0.25 * width_m)
        for axis_m, crest_m in ((east_m, crest_east_m), (south_m, crest_south_m))
    )
    spur = np.minimum(context.sample_noise("spurs", SPUR_SCALE * width_m, 2, "ridged", positions_m) / 1.3, 1.0)
    summits = smoothstep(spur + context.sample_noise("summits", SUMMIT_SCALE * width_m, 2), -0.4, 1.3)
    # Flanks are concave, more so between the spurs, and meet the ground without an edge.
    ascent = 1.0 - np.minimum(position / (1.0 - SPUR_WIDTH * (1.0 - spur)), 1.0)
    return np.asarray(lerp(MIN_SUMMIT_HEIGHT, 1.0, summits) * ascent * ascent * (1.5 - 0.5 * ascent))


def build_ridge_effect(context: "ModifierContext") -> Effect:
    settings = context.settings
    if context.is_painted:
        offset_m = settings.height_m * context.weight
        return Effect(offset_m, context.erode_flanks(offset_m))
    width_m = max(settings.radius_m + settings.falloff_m, context.grid.cell_m)
    form = _compute_form(context, width_m)
    form /= max(float(form.max()), MIN_SUMMIT_HEIGHT)
    cover = smoothstep(form, 0.0, 0.45)
    relief_m = context.ground_m - context.apply_blur(context.ground_m, BURIED_RELIEF_RADIUS * width_m)
    offset_m = settings.height_m * form - cover * relief_m
    erosion_m = context.erode_form(offset_m, width_m / FLANK_CELL_COUNT, EROSION_INTENSITY)
    return Effect(
        offset_m,
        np.maximum(erosion_m, -MAX_EROSION_FRACTION * abs(settings.height_m) * form) * smoothstep(form, 0.0, 0.1),
        weights={"resurfaced": cover},
    )


KIND = ModifierKind(
    "ridge",
    "A range along the line, with spurs and valleys of its own",
    menu_order=30,
    keys=(*REGION_KEYS, "height_m"),
    initial_values={"height_m": 140.0, "radius_m": 20.0, "falloff_m": 280.0},
    is_linear=True,
    build_effect=build_ridge_effect,
)
