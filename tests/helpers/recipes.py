"""Low-resolution recipes that generate quickly."""

from landwright.core import Recipe

SMALL_SCATTER_COUNTS = {"scatter.trees.count": 600, "scatter.bushes.count": 300, "scatter.rocks.count": 200}


def make_small_recipe(preset="highlands", samples=257, **overrides):
    """Return `preset` with reduced resolution and instance counts. In `overrides` keys, `__` stands for a dot."""
    overrides = {key.replace("__", "."): value for key, value in overrides.items()}
    return Recipe.preset(preset).changed({"grid.samples": samples, **SMALL_SCATTER_COUNTS, **overrides})
