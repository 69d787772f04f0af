"""Generation from an array of heights. It becomes an input file, so that the world's exports reproduce it."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from ..config.recipe import Recipe
from ..config.schema import get_section_schema
from ..config.sections.grid import GridSettings
from ..errors import InputError
from ..exporters.formats.tiff import encode_float_tiff
from ..world import World
from .validation import read_height_array

ARRAY_FILE_NAME = "Heightmap.tif"


def generate_from_array(recipe: Recipe, heightmap: ArrayLike, generate_world: Callable[[Recipe], World]) -> World:
    """Call `generate_world` with `heightmap` as the `heightmap.file` of `recipe`, `grid.size_m` wide."""
    recipe, height_m = recipe.as_validated(), read_height_array(heightmap, "heightmap")
    if recipe.edits.frozen:
        raise InputError('heightmap cannot replace the ground of a frozen world. Set edits.frozen to "" first.')
    row_cells, column_cells = (sample_count - 1 for sample_count in height_m.shape)
    limits = get_section_schema(GridSettings)["aspect"].type_info
    if not limits.ge <= row_cells / column_cells <= limits.le:
        raise InputError(
            f"heightmap has the shape {height_m.shape}. One side may be at most {limits.le:g} times the other."
        )
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, ARRAY_FILE_NAME)
        path.write_bytes(encode_float_tiff(height_m, recipe.grid.size_m / column_cells))
        changes = {"heightmap.file": path, "heightmap.scale": 1.0, "heightmap.encoding": "auto"}
        try:
            world = generate_world(recipe.changed(changes))
        except InputError as error:
            raise InputError(str(error).replace(str(path), "heightmap")) from None
    # As in a loaded world, the path is the file's key in `World.inputs`.
    return replace(world, recipe=world.recipe.changed({"heightmap.file": f"heightmap.file/{ARRAY_FILE_NAME}"}))
