"""Resolution of the settings that derive from input files or from other settings."""

import math
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from ..config.derived_settings import derive_shape_overrides
from ..config.limits import MAX_ASPECT_ERROR, MAX_IN_MEMORY_SAMPLES, MIN_GENERATED_SIZE_M, MIN_ROW_CELLS, MIN_SAMPLES
from ..config.outside_files import check_files_allowed
from ..config.recipe import Recipe
from ..errors import InputError
from ..readers import read_elevation_header

MAX_SMALL_GRID_CELLS = 800


def resolve_recipe(recipe: Recipe) -> Recipe:
    """Return `recipe` with the settings that derive from its input files and other settings filled in. Idempotent."""
    check_files_allowed(recipe)  # Every run starts here, before any input file is opened.
    overrides: dict[str, Any] = {}
    if recipe.heightmap.file:
        overrides |= _derive_grid_overrides(recipe)
        if overrides.get("grid.size_m", recipe.grid.size_m) < MIN_GENERATED_SIZE_M:
            overrides["water.rivers"] = 0.0  # So small a catchment feeds no river, and a bed would dwarf its relief.
    elif not recipe.grid.samples:
        raise InputError("heightmap.file is not set. Choose an elevation file, or another preset.")
    elif recipe.grid.size_m < MIN_GENERATED_SIZE_M:
        raise InputError(
            f"grid.size_m = {recipe.grid.size_m:g} is below the minimum for a world without heightmap.file. "
            f"The nearest valid value is {MIN_GENERATED_SIZE_M}."
        )
    overrides |= derive_shape_overrides(recipe)
    try:
        recipe = recipe.changed(overrides)
    except InputError as error:
        if not recipe.heightmap.file:
            raise
        remedy = "Use heightmap.scale to resize it" if "grid.size_m" in str(error) else "Crop it, or lower grid.samples"
        raise InputError(f"Cannot fit the grid to {recipe.heightmap.file}: {error} {remedy}.") from None
    return resolve_mesh_step(recipe)


def resolve_mesh_step(recipe: Recipe) -> Recipe:
    """Return `recipe` with `grid.mesh_step` raised until the terrain's mesh is within `grid.max_vertices`."""
    (row_count, column_count), grid_settings = recipe.sample_grid.shape, recipe.grid
    mesh_step = next(
        step
        for step in count(grid_settings.mesh_step)
        if (1 - (1 - row_count) // step) * (1 - (1 - column_count) // step) <= grid_settings.max_vertices
    )
    return recipe.changed({"grid.mesh_step": mesh_step})


def _derive_grid_overrides(recipe: Recipe) -> dict[str, Any]:
    """Return the `grid` settings that the header of `heightmap.file` determines."""
    heightmap, tile_count = recipe.heightmap, recipe.export.tiles
    header = read_elevation_header(Path(heightmap.file), heightmap.raw_columns, heightmap.byte_order)
    width, depth = header.size_m or (header.column_count - 1, header.row_count - 1)
    overrides = {"grid.aspect": depth / width, "grid.exact_aspect": True}
    if header.size_m:
        overrides["grid.size_m"] = width * heightmap.scale
    if not recipe.grid.samples:
        max_cell_count = (MAX_IN_MEMORY_SAMPLES - 1) / max(depth / width, 1.0) * (1.0 if depth <= width else 0.99)
        cells_per_tile = min(round((header.column_count - 1) / tile_count), int(max_cell_count / tile_count))
        cell_count = max(cells_per_tile, -((1 - MIN_SAMPLES) // tile_count)) * tile_count
        # On a small grid, rounding to whole rows would distort the map, so it gets more samples than the file.
        while cell_count < MAX_SMALL_GRID_CELLS and not _has_integer_row_count(cell_count * depth / width):
            cell_count += tile_count
        overrides["grid.samples"] = cell_count + 1
    return overrides


def _has_integer_row_count(row_cells: float) -> bool:
    return abs(max(round(row_cells), MIN_ROW_CELLS) - row_cells) <= MAX_ASPECT_ERROR * row_cells


PREVIEW_CELL_COUNT = 256  # Along the longer side. Valleys, lakes and coasts are determined at this resolution.


def make_preview_recipe(recipe: Recipe, resolve: Callable[[Recipe], Recipe] = resolve_recipe) -> Recipe:
    """Return `recipe` at preview resolution and with no instances. A preview is of the unfrozen world."""
    recipe = recipe.changed({"edits.frozen": ""})
    grid = resolve(recipe).sample_grid
    cell_count = min(max(round(PREVIEW_CELL_COUNT * grid.size_m[0] / grid.span_m), 32), grid.columns - 1)
    # The same extent gives the same world. It takes a multiple of this many cells, which may be too many.
    cell_multiple, aspect = (grid.columns - 1) // math.gcd(grid.columns - 1, grid.rows - 1), {}
    if cell_multiple <= 2 * cell_count:
        cell_count = cell_multiple * max(round(cell_count / cell_multiple), math.ceil(32 / cell_multiple))
        aspect = {"grid.aspect": min(max(grid.size_m[1] / grid.size_m[0], 0.125), 8), "grid.exact_aspect": True}
    extra_layers = {name: {"count": 0} for name in list(recipe.scatter_layers)[3:]}
    counts = {f"scatter.{name}.count": 0 for name in ("trees", "bushes", "rocks")}
    return recipe.changed(
        {"grid.samples": cell_count + 1, "export.tiles": 1, "scatter.extra": extra_layers, **counts, **aspect}
    )
