"""The modifier `stamp`: an elevation file, scaled to the region and feathered in."""

from typing import TYPE_CHECKING

import numpy as np

from ....config.modifier_kinds import REGION_KEYS, ModifierKind
from ....numerics.array_math import bearing_to_vector, lerp, smoothstep
from ....numerics.array_types import FloatArray
from ....raster.grid import Grid
from ..effect import Effect

if TYPE_CHECKING:
    from ..context import ModifierContext

FILE_CELL_COUNT, MEAN_RADIUS_CELLS = 128, 6.0
EROSION_INTENSITY, INTERIOR_EROSION = 3.0, 0.25  # The file has its own forms.


def _sample_file(context: "ModifierContext") -> FloatArray:
    """Return the file's heights on the grid, with a range of 1. The median of its border is 0."""
    modifier, settings, values = context.modifier, context.settings, context.modifier.file_height_m
    assert values is not None
    border = np.sort(np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]]))
    values = (values - border[len(border) // 2]) / max(float(np.ptp(values)), 1e-9)
    west_m, north_m, east_m, south_m = (
        (0.0, 0.0, *modifier.world_grid.size_m) if context.is_painted else modifier.bounds
    )
    pixel_m = max(east_m - west_m, south_m - north_m, 1e-3) / (max(values.shape) - 1)
    x, z = (
        axis_m - center_m
        for axis_m, center_m in zip(
            context.grid.get_positions_m(), ((west_m + east_m) / 2, (north_m + south_m) / 2), strict=True
        )
    )
    sine, negative_cosine = bearing_to_vector(settings.rotation_deg)
    file_grid = Grid(values.shape[1], values.shape[0], pixel_m)
    x, z = (
        -negative_cosine * x - sine * z + file_grid.size_m[0] / 2,
        sine * x - negative_cosine * z + file_grid.size_m[1] / 2,
    )
    # Beyond its border, the file fades to 0.
    fade = smoothstep(file_grid.compute_border_distance_m(x, z), -0.1 * file_grid.span_m, 0.0)
    return context.sample_raster(values, file_grid, x, z) * fade


def _erode_stamp(context: "ModifierContext", surface_m: FloatArray) -> FloatArray:
    """Return a slight erosion within the stamp, and a stronger one where it is feathered."""
    weight = context.weight
    flank = 4.0 * weight * (1.0 - weight)
    if context.is_painted:
        return flank * context.compute_gullies_m(surface_m)
    first_cell_m = context.grid.span_m / FILE_CELL_COUNT
    erosion_m = context.compute_erosion_m(surface_m, first_cell_m, EROSION_INTENSITY)
    erosion_m = erosion_m - context.apply_blur(erosion_m, MEAN_RADIUS_CELLS * first_cell_m)
    return erosion_m * np.maximum(flank, INTERIOR_EROSION * weight)


def build_stamp_effect(context: "ModifierContext") -> Effect:
    settings, weight = context.settings, context.weight
    form_m = settings.height_m * _sample_file(context)
    if settings.blend == "add":
        return Effect(form_m * weight, _erode_stamp(context, form_m * weight))
    mean_m = context.compute_mean(context.current_m, weight)
    # At the mean, the stamp's level surroundings would stand out of a slope as a platform.
    lowest_m = float(context.current_m.min(initial=mean_m, where=weight > 0.5))
    form_m += lowest_m if settings.blend == "max" else mean_m
    erosion_m = _erode_stamp(context, lerp(context.ground_m, form_m, weight))
    if settings.blend == "max":
        weight = weight * (form_m + erosion_m > context.current_m)
        return Effect(weight * (form_m + erosion_m - context.current_m))
    return Effect(erosion_m=erosion_m, target_m=form_m, weight=weight, weights={"resurfaced": weight})


KIND = ModifierKind(
    "stamp",
    "An elevation file, feathered in",
    menu_order=50,
    keys=(*REGION_KEYS, "file", "height_m", "rotation_deg", "blend"),
    initial_values={"height_m": 120.0, "radius_m": 200.0, "falloff_m": 100.0},
    build_effect=build_stamp_effect,
    measures_ground=True,
)
