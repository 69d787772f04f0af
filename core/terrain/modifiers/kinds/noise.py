"""The modifier `noise`: knolls and hollows."""

from typing import TYPE_CHECKING

import numpy as np

from ....config.modifier_kinds import REGION_KEYS, ModifierKind
from ..effect import Effect

if TYPE_CHECKING:
    from ..context import ModifierContext

OCTAVE_COUNT, NOISE_RANGE = 4, 1.4
CELLS_PER_FEATURE, EROSION_INTENSITY = 24, 1.0


def build_noise_effect(context: "ModifierContext") -> Effect:
    settings, weight = context.settings, context.weight
    noise = context.sample_noise("knolls", 2.0 * settings.scale_m, OCTAVE_COUNT, "hybrid") / NOISE_RANGE
    relief_m = settings.height_m * np.clip(noise, -1.0, 1.0)
    if context.is_painted:
        erosion_m = 0.5 * context.compute_gullies_m(relief_m)
    else:
        erosion_m = context.compute_erosion_m(
            relief_m * weight, settings.scale_m / CELLS_PER_FEATURE, EROSION_INTENSITY
        )
    return Effect(relief_m * weight, erosion_m * weight)


KIND = ModifierKind(
    "noise",
    "Add knolls and hollows",
    menu_order=90,
    keys=(*REGION_KEYS, "height_m", "scale_m"),
    initial_values={"height_m": 10.0, "scale_m": 80.0, "radius_m": 120.0, "falloff_m": 80.0},
    build_effect=build_noise_effect,
)
