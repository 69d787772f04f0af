"""The modifier `flatten`: level ground, with eroded cut and fill slopes."""

from typing import TYPE_CHECKING

import numpy as np

from ....config.modifier_kinds import REGION_KEYS, ModifierKind
from ....numerics.array_math import smoothstep
from ..effect import Effect

if TYPE_CHECKING:
    from ..context import ModifierContext

# Ground that is within this height of the level, per meter of falloff, joins it. So the outline follows the contours.
CAPTURE_SLOPE = 0.16
MIN_BANK_M = 4.0  # A lower bank is eroded less.


def build_level_effect(context: "ModifierContext", level_m: float) -> Effect:
    weight, excess_m = context.weight, context.current_m - level_m
    capture_m = 0.0 if context.is_painted else CAPTURE_SLOPE * context.settings.falloff_m * weight * weight
    bank = smoothstep(np.abs(excess_m) - capture_m, 0.0, MIN_BANK_M)
    return Effect(
        -excess_m * weight - np.clip(excess_m, -capture_m, capture_m) * (1.0 - weight),
        context.erode_flanks((level_m - context.ground_m) * weight) * bank,
        weights={"level": context.core_weight, "resurfaced": weight},
    )


def build_flatten_effect(context: "ModifierContext") -> Effect:
    if (level_m := context.settings.elevation_m) is None:
        level_m = context.compute_mean(
            context.current_m, context.weight if context.is_painted else context.distance_m <= context.settings.radius_m
        )
    return build_level_effect(context, level_m)


KIND = ModifierKind(
    "flatten",
    "Level the ground, with cut and fill slopes",
    menu_order=20,
    keys=(*REGION_KEYS, "elevation_m"),
    initial_values={"radius_m": 80.0, "falloff_m": 120.0},
    build_effect=build_flatten_effect,
    measures_ground=True,
)
