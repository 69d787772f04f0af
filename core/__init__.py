"""Public API for world generation and export. Does not import bpy."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from numpy.typing import ArrayLike

from .array_api.eroded_heightmap import ErodedHeightmap
from .config.recipe import Recipe
from .errors import InputError, LandwrightError
from .frozen.archive import freeze_world
from .world import World

__all__ = [
    "ErodedHeightmap",
    "InputError",
    "LandwrightError",
    "Recipe",
    "World",
    "erode_heightmap",
    "export",
    "freeze_world",
    "generate",
]


def generate(
    recipe: Recipe,
    progress: Callable[[float, str], None] | None = None,
    *,
    heightmap: ArrayLike | None = None,
    region_m: tuple[float, ...] | None = None,
) -> World:
    """Generate the world of `recipe`. `progress` receives the completed fraction (0 to 1) and a status message.

    `heightmap` replaces `heightmap.file`: heights in meters, north row first, `grid.size_m` from west to east.
    `region_m` limits the world to a window: west, north, east and south, in meters from the north-west corner.
    """
    from .pipeline.graph import Pipeline  # Deferred, because Blender's process must not load numba.

    generate_world = partial(Pipeline(is_incremental=False).run, progress=progress, region_m=region_m)
    if heightmap is None:
        return generate_world(recipe)
    from .array_api.generation import generate_from_array

    return generate_from_array(recipe, heightmap, generate_world)


def erode_heightmap(
    height_m: ArrayLike, cell_m: float, *, strength: float = 1.0, mask: ArrayLike | None = None, seed: int = 1
) -> ErodedHeightmap:
    """Erode the 2D array `height_m`, whose samples are `cell_m` apart. No argument is modified.

    `strength` is from 0 to 2. `mask`, from 0 to 1, scales the change at each sample: where it is 0, the height stays.
    """
    from .array_api.erosion import erode_array

    return erode_array(height_m, cell_m, strength, mask, seed)


def export(world: World, folder: str | os.PathLike[str], target: str | None = None) -> list[Path]:
    """Write the files of `world` to the directory `folder` in one transaction, and return their paths.

    `target` overrides the recipe's `export.target`.
    """
    from .exporters import write_export

    return write_export(world, Path(folder), target or world.recipe.export.target)
