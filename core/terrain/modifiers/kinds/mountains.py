"""The modifier `mountains`: ranges added to or removed from a finished world."""

from typing import TYPE_CHECKING

import numpy as np

from ....config.modifier_kinds import REGION_KEYS, ModifierKind
from ....numerics.array_math import lerp, smoothstep
from ....numerics.array_types import FloatArray
from ..effect import Effect

if TYPE_CHECKING:
    from ..context import ModifierContext

RETAINED_RELIEF = 0.12  # Of a removed range, as hills.
WARP = 0.15  # Of a region of points, relative to its width.
MASSIF_FRACTION = 0.4  # Of the height, under the valleys of the source.
GULLY_DEPTH = 0.55  # On the flanks, which the source's own gullies do not follow.


def _compute_weight(context: "ModifierContext") -> FloatArray:
    """Return 1 for mountains and -1 for lowland. The source has spurs, so the outline needs none."""
    settings, weight = context.settings, context.weight
    if not context.is_painted:
        falloff_m = max(settings.falloff_m, 1e-3)
        beyond_m = np.maximum(context.distance_m - settings.radius_m, 0.0)
        weight = smoothstep(context.warp_distance(beyond_m, falloff_m, WARP * falloff_m), 1.0, 0.0)
    return -weight if settings.invert else weight


def build_mountains_effect(context: "ModifierContext") -> Effect:
    height_m, weight = abs(context.settings.height_m), _compute_weight(context)
    added, removed = np.maximum(weight, 0.0), np.maximum(-weight, 0.0)
    prominence_m = np.maximum(context.ground_m - context.sources["lowland"], 0.0)
    peaks = np.maximum(context.sources["mountains"], 0.0)
    envelope = np.sqrt(added) * smoothstep(added, 0.0, 0.25)
    range_m = height_m * envelope * lerp(peaks * peaks, lerp(MASSIF_FRACTION, 1.0, peaks), added)
    # The new range stands in place of the one that is there, rather than on top of it.
    offset_m = range_m * range_m / (range_m + prominence_m + 1e-3)
    cover = smoothstep(offset_m / (prominence_m + 0.1 * height_m + 1e-3), 0.0, 1.0)
    offset_m -= removed * (1.0 - RETAINED_RELIEF) * prominence_m
    flank = np.abs(weight) * (1.0 - np.abs(weight))
    erosion_m = context.compute_gullies_m(context.ground_m + offset_m) * smoothstep(flank, 0.0, 0.2)
    return Effect(offset_m, GULLY_DEPTH * erosion_m, weights={"resurfaced": cover})


KIND = ModifierKind(
    "mountains",
    "Strokes on the mountain mask: white raises ranges, and black removes them",
    menu_order=130,
    keys=(*REGION_KEYS, "height_m", "invert"),
    initial_values={"height_m": 300.0, "radius_m": 100.0, "falloff_m": 400.0},
    has_signed_mask=True,
    build_effect=build_mountains_effect,
    sources=("lowland", "mountains"),
)
