"""Recipes on analytic terrain, for tests that must not depend on the generator's landforms."""

import numpy as np
from helpers.recipes import SMALL_SCATTER_COUNTS
from landwright.core import Recipe
from landwright.core.exporters.formats.tiff import encode_float_tiff


def make_terrain_recipe(directory, compute_height_m, size_m=768, samples=129, **overrides):
    """Return a recipe without rivers on the heights `compute_height_m(east_m, north_m)`, with a sea at 0 m."""
    east_m, north_m = np.meshgrid(*(np.linspace(-sign * size_m / 2, sign * size_m / 2, samples) for sign in (1, -1)))
    height_m = np.broadcast_to(compute_height_m(east_m, north_m), east_m.shape).astype(np.float32)
    (path := directory / "terrain.tif").write_bytes(encode_float_tiff(height_m, size_m / (samples - 1)))
    settings = {"heightmap.file": path, "grid.samples": samples, "erosion.strength": 0, "water.sea": True}
    settings |= {"water.rivers": 0, "water.lakes": 0, **SMALL_SCATTER_COUNTS}
    return Recipe().changed(settings | {key.replace("__", "."): value for key, value in overrides.items()})
