"""The square or hexagonal grid."""

import math
from xml.etree.ElementTree import Element

import numpy as np

from ..errors import InputError
from .sheet import MapSheet, round_to_series
from .svg import add_lines

MAX_CELL_COUNT = 200  # Along the longer side.


def get_grid_spacing_m(sheet: MapSheet) -> float:
    """Return `map.grid_m`, or a round default. Raises InputError if the lines would cover the map."""
    span_m, spacing_m = sheet.world.grid.span_m, sheet.world.recipe.map.grid_m
    if 0 < spacing_m < span_m / MAX_CELL_COUNT:
        raise InputError(
            f"map.grid_m = {spacing_m:g} gives more than {MAX_CELL_COUNT} cells across this world. "
            f"Use at least {math.ceil(span_m / MAX_CELL_COUNT)}, or 0 for the default."
        )
    return spacing_m or round_to_series(span_m / 14)


def draw_grid(parent: Element, sheet: MapSheet) -> None:
    spacing, (width, height) = get_grid_spacing_m(sheet) * sheet.units_per_m, sheet.size
    if sheet.world.recipe.map.grid == "square":
        lines = [np.array([(x, 0), (x, height)]) for x in np.arange(spacing, width, spacing)]
        lines += [np.array([(0, y), (width, y)]) for y in np.arange(spacing, height, spacing)]
    else:
        # Each flat-topped hexagon draws its three upper sides, so that no side is drawn twice.
        side = spacing / math.sqrt(3)
        upper_sides = np.array([(-side, 0), (-side / 2, -spacing / 2), (side / 2, -spacing / 2), (side, 0)])
        columns, rows = np.indices((int(width / (1.5 * side)) + 2, int(height / spacing) + 2)).reshape(2, -1)
        lines = list(np.column_stack([1.5 * side * columns, spacing * (rows + columns % 2 / 2)])[:, None] + upper_sides)
    add_lines(parent, lines, sheet.style.ink, 0.55, id="grid", stroke_opacity=0.55)
