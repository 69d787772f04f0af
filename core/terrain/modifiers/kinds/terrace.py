"""The modifier `terrace`: level steps at the multiples of a height."""

from typing import TYPE_CHECKING

import numpy as np

from ....config.modifier_kinds import REGION_KEYS, ModifierKind
from ....numerics.array_math import smoothstep
from ....numerics.array_types import FloatArray
from ..effect import EditedTerrain, Effect

if TYPE_CHECKING:
    from ..context import ModifierContext

RISER_FRACTION, RISER_VARIATION = 0.3, 0.1  # Of the ground that a step covers.
SMOOTHING_RADIUS_M, FULL_ROUGHNESS_SLOPE = 14.0, 0.6
EDGE_SCALE, EDGE_ROUGHNESS = 5.0, 0.14  # Relative to the step.


def build_terrace_effect(context: "ModifierContext") -> Effect:
    step_m = context.settings.step_m
    smooth_m = context.apply_blur(context.ground_m, SMOOTHING_RADIUS_M)
    relief_m = context.ground_m - smooth_m
    # On gentle ground, the noise would break an edge into islands.
    roughness = EDGE_ROUGHNESS * smoothstep(context.compute_slope(smooth_m), 0.0, FULL_ROUGHNESS_SLOPE)
    shift = roughness * context.sample_noise("step edges", EDGE_SCALE * step_m, 3)
    half_riser = 0.5 * (RISER_FRACTION + RISER_VARIATION * context.sample_noise("risers", 2 * EDGE_SCALE * step_m, 2))

    def cut_steps_m(terrain: EditedTerrain) -> FloatArray:
        level = (terrain.height_m - relief_m * (1.0 - terrain.weights.get("resurfaced", 0.0))) / step_m
        step = np.floor(level)
        return np.asarray(step_m * (step + smoothstep(level - step + shift, 0.5 - half_riser, 0.5 + half_riser)))

    return Effect(target_m=cut_steps_m, weight=context.weight, weights={"resurfaced": context.weight})


KIND = ModifierKind(
    "terrace",
    "Cut the slopes into steps",
    menu_order=70,
    keys=(*REGION_KEYS, "step_m"),
    initial_values={"radius_m": 120.0, "falloff_m": 80.0},
    build_effect=build_terrace_effect,
)
