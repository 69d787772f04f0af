"""The modifier `smooth`: a low-pass filter."""

from typing import TYPE_CHECKING

from ....config.modifier_kinds import REGION_KEYS, ModifierKind
from ....numerics.array_types import FloatArray
from ..effect import EditedTerrain, Effect

if TYPE_CHECKING:
    from ..context import ModifierContext


def build_smooth_effect(context: "ModifierContext") -> Effect:
    def blur_terrain_m(terrain: EditedTerrain) -> FloatArray:
        return context.apply_blur(terrain.height_m, context.settings.scale_m)

    return Effect(target_m=blur_terrain_m, weight=context.weight, weights={"resurfaced": context.weight})


KIND = ModifierKind(
    "smooth",
    "Remove the relief below a size",
    menu_order=80,
    keys=(*REGION_KEYS, "scale_m"),
    initial_values={"radius_m": 100.0, "falloff_m": 80.0},
    build_effect=build_smooth_effect,
    get_padding_m=lambda settings: 1.25 * settings.scale_m,
)
