"""The modifier `land`: land or sea added to a finished world, with the coast where the weight is one half."""

from typing import TYPE_CHECKING

import numpy as np

from ....config.modifier_kinds import REGION_KEYS, ModifierKind
from ....numerics.array_math import lerp, smoothstep
from ....numerics.array_types import FloatArray
from ..effect import EditedTerrain, Effect

if TYPE_CHECKING:
    from ..context import ModifierContext

# Relative to the landscape scale.
COVE_SCALE, HILL_SCALE = 1 / 14, 1 / 8
HILL_HEIGHT, SEA_DEPTH = 0.012, 0.006
COVE_WEIGHT = 0.22


def build_land_effect(context: "ModifierContext") -> Effect:
    scale_m, sea_level_m = context.landscape.scale_m, context.landscape.sea_level_m
    weight = -context.weight if context.settings.invert else context.weight
    is_land, amount = weight > 0, np.abs(weight)
    if sea_level_m is None:  # All of it is land already, and black sinks a basin into the lowland.
        amount *= ~is_land
    shore_level_m = context.sources["lowland"] if sea_level_m is None else sea_level_m
    coves = np.clip(context.sample_noise("coves", COVE_SCALE * scale_m, 5), -1.0, 1.0)
    amount = amount + COVE_WEIGHT * coves * 4.0 * amount * (1.0 - amount)
    approach, beyond = np.minimum(2.0 * amount, 1.0), np.maximum(2.0 * amount - 1.0, 0.0)
    hills = smoothstep(context.sample_noise("hills", HILL_SCALE * scale_m, 4), -1.2, 1.2)
    hills_m = HILL_HEIGHT * scale_m * beyond * (0.15 + hills * beyond)
    hills_m = np.maximum(hills_m + context.compute_gullies_m(hills_m) * beyond, 0.3 * hills_m)
    relief_m = np.where(is_land, hills_m, -SEA_DEPTH * scale_m * beyond * (0.6 + 0.4 * hills))

    def move_coast_m(terrain: EditedTerrain) -> FloatArray:
        height_m = terrain.height_m
        shore_m = lerp(height_m, shore_level_m, approach * (2.0 - approach)) + relief_m
        return np.where(is_land, np.maximum(height_m, shore_m), np.minimum(height_m, shore_m))

    return Effect(target_m=move_coast_m, weights={"resurfaced": approach * ~is_land})


KIND = ModifierKind(
    "land",
    "Strokes on the land mask: white is land, and black is sea",
    menu_order=140,
    keys=(*REGION_KEYS, "invert"),
    initial_values={"radius_m": 100.0},
    has_signed_mask=True,
    sources=("lowland",),
    build_effect=build_land_effect,
)
