"""The settings that a mask or a continent overrides. Both the generator and the sidebar read them."""

from typing import Any

from .sections.root import RecipeSettings

MIN_MOUNTAIN_AMOUNT_WITH_MASK = 0.8


def has_prescribed_coast(recipe: RecipeSettings) -> bool:
    """Return whether `masks.land` or `water.ocean` draws the coastline."""
    return bool(recipe.masks.land or (recipe.water.ocean and not recipe.heightmap.file))


def derive_shape_overrides(recipe: RecipeSettings) -> dict[str, Any]:
    """Return the values that the generator uses instead of those of `recipe`, by dotted key."""
    overrides: dict[str, Any] = {}
    if has_prescribed_coast(recipe):
        shape, sea_level_m = recipe.shape, recipe.water.sea_level_m
        overrides |= {"water.sea": True, "shape.falloff": "none"}
        # The height range must extend both below and above sea level.
        if not 0.02 < (sea_level_m - shape.base_m) / shape.relief_m < 0.7:
            overrides["shape.base_m"] = max(sea_level_m - 0.06 * shape.relief_m, -5000.0)
    if recipe.masks.mountains:
        overrides["mountains.amount"] = max(recipe.mountains.amount, MIN_MOUNTAIN_AMOUNT_WITH_MASK)
    return overrides
