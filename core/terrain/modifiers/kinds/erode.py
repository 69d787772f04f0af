"""The modifier `erode`: deeper valleys and more gullies."""

from typing import TYPE_CHECKING

import numpy as np

from ....config.modifier_kinds import REGION_KEYS, ModifierKind
from ....numerics.array_types import FloatArray
from ..effect import EditedTerrain, Effect

if TYPE_CHECKING:
    from ..context import ModifierContext

CELLS_PER_REGION, MIN_CELL_FACTOR, MAX_CELL_FACTOR = 24, 1.5, 4.0  # Of the coarsest level, relative to the gullies'.
EROSION_INTENSITY = 5.0
MEAN_RADIUS_CELLS, RETAINED_MEAN = 12.0, 0.4  # The rest of the mean lowering is restored, or the region would be a pit.
HOLLOW_RADIUS_M, HOLLOW_GAIN = 50.0, 0.8
EARLIER_EROSION_GAIN = 1.2


def build_erode_effect(context: "ModifierContext") -> Effect:
    settings, weight, ground_m = context.settings, context.weight, context.ground_m
    if context.is_painted:
        erosion_m = context.compute_gullies_m(ground_m)
    else:
        cell_factor = (settings.radius_m + settings.falloff_m) / CELLS_PER_REGION / context.gully_cell_m
        first_cell_m = context.gully_cell_m * min(max(cell_factor, MIN_CELL_FACTOR), MAX_CELL_FACTOR)
        first_cell_m = max(first_cell_m, context.grid.cell_m)
        gullies_m = context.compute_gullies_m(ground_m)  # The heads of new gullies between the old ones.
        erosion_m = gullies_m + context.compute_erosion_m(ground_m + gullies_m, first_cell_m, EROSION_INTENSITY)
        erosion_m = erosion_m - (1.0 - RETAINED_MEAN) * context.apply_blur(erosion_m, MEAN_RADIUS_CELLS * first_cell_m)
    hollows_m = np.minimum(ground_m - context.apply_blur(ground_m, HOLLOW_RADIUS_M), 0.0)
    erosion_m = np.minimum(erosion_m + HOLLOW_GAIN * hollows_m, 0.0) * weight
    if not context.is_painted:  # A valley that leaves the region keeps its outlet.
        erosion_m = np.minimum(erosion_m + context.compute_dammed_depth_m(ground_m + erosion_m, ground_m), 0.0)

    def deepen_valleys_m(terrain: EditedTerrain) -> FloatArray:
        """The forms of earlier modifiers have their own valleys, which go deeper."""
        ground_erosion_m = erosion_m * (1.0 - terrain.weights.get("resurfaced", 0.0))
        return terrain.height_m + ground_erosion_m + EARLIER_EROSION_GAIN * weight * np.minimum(terrain.erosion_m, 0.0)

    return Effect(target_m=deepen_valleys_m, is_erosion=True)


KIND = ModifierKind(
    "erode",
    "Deepen the valleys and gullies",
    menu_order=60,
    keys=REGION_KEYS,
    initial_values={"radius_m": 150.0, "falloff_m": 100.0},
    get_padding_m=lambda settings: HOLLOW_RADIUS_M,
    build_effect=build_erode_effect,
)
