"""Painted biome masks, blurred and cropped to the area that they cover."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import FloatArray
from ..raster.grid import Grid
from ..raster.resampling import resize_to_grid
from ..raster.window_filters import blur_window, get_tap_radius
from .length_scales import EDIT_RADIUS_M

# The blur and the warp grow with the landscape scale, until together they reach nearly as far as an edit may.
BLUR_PER_LANDSCAPE, MAX_BLUR_RADIUS_M = 1 / 40, 0.45 * EDIT_RADIUS_M
WARP_PER_LANDSCAPE, MAX_WARP_M = 1 / 70, 0.25 * EDIT_RADIUS_M
MAX_WARP_NOISE = 2.0
CELLS_PER_BLUR_RADIUS = 6
MAX_CELL_COUNT = 1024
BORDER_CELLS = 3  # Zeros around the painted area, which bicubic sampling extends outward.


@dataclass(frozen=True, eq=False)
class BiomeMask:
    grid: Grid  # A window, outside which the mask is 0.
    values: FloatArray


def get_warp_amplitude_m(landscape_scale_m: float) -> float:
    return min(WARP_PER_LANDSCAPE * landscape_scale_m, MAX_WARP_M)


def _find_slices_near(grid: Grid, other: Grid, margin_m: float) -> tuple[slice, ...] | None:
    """Return the slices of `grid` that lie within `margin_m` of `other`, or None if there are none."""
    slices = tuple(
        slice(*np.searchsorted(axis_m, (other_axis_m[0] - margin_m, other_axis_m[-1] + margin_m)).tolist())
        for axis_m, other_axis_m in zip(grid.axes_m, other.axes_m, strict=True)
    )
    return slices if all(axis.stop > axis.start for axis in slices) else None


def find_affected_slices(mask: BiomeMask, grid: Grid) -> tuple[slice, ...] | None:
    """Return the slices of `grid` whose warped positions can lie in the window of `mask`."""
    return _find_slices_near(grid, mask.grid, MAX_WARP_NOISE * MAX_WARP_M)


def select_biome_masks(masks: Mapping[str, BiomeMask], window: Grid) -> dict[str, BiomeMask]:
    """Return the parts of `masks` that can affect `window`."""
    selected = {}
    for name, mask in masks.items():
        margin_m = MAX_WARP_NOISE * MAX_WARP_M + BORDER_CELLS * mask.grid.cell_m
        if (slices := _find_slices_near(mask.grid, window, margin_m)) and mask.values[slices].any():
            selected[name] = BiomeMask(mask.grid.crop(*slices), np.ascontiguousarray(mask.values[slices]))
    return selected


def prepare_biome_mask(image: FloatArray, world_grid: Grid, landscape_scale_m: float) -> BiomeMask:
    """Return `image`, which covers the world, on a grid that is independent of the world's resolution."""
    radius_m = min(BLUR_PER_LANDSCAPE * landscape_scale_m, MAX_BLUR_RADIUS_M)
    grid = world_grid.with_cell_size(max(radius_m / CELLS_PER_BLUR_RADIUS, world_grid.span_m / MAX_CELL_COUNT))
    slices = []
    for axis, side_m in enumerate(reversed(world_grid.size_m)):
        painted_indices = np.flatnonzero(image.any(axis=1 - axis))
        first_pixel, last_pixel = painted_indices[[0, -1]] if len(painted_indices) else (0, 0)
        cells_per_pixel = side_m / image.shape[axis] / grid.cell_m
        margin = 2 * max(cells_per_pixel, 1) + get_tap_radius(radius_m, grid.cell_m) + BORDER_CELLS
        start, stop = first_pixel * cells_per_pixel - margin, (last_pixel + 1) * cells_per_pixel + margin + 2
        slices.append(slice(max(int(start), 0), int(stop)))
    window = grid.crop(*slices)
    return BiomeMask(window, blur_window(resize_to_grid(image, world_grid, window), window, window, radius_m))
