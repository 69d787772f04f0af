"""Slope, aspect, curvature and sky view, measured over physical lengths so that they do not depend on the cell size."""

from dataclasses import dataclass

import numpy as np

from ..numerics.array_math import bearing_to_vector
from ..numerics.array_types import FloatArray, IntArray
from ..numerics.jit import compile_kernel, f32
from .grid import Grid
from .window_filters import crop_with_padding, filter_padded, get_tap_radius, make_biweight_kernel

# In units of `detail_m`, the size of the smallest relief that the attributes respond to.
SMOOTHING_RADIUS = 1.5
CURVATURE_RADIUS = 6.6
HORIZON_DISTANCES = 2.0, 5.0

MIN_CURVATURE_RADIUS_CELLS = 3.9
MIN_HORIZON_DISTANCES_CELLS = 1, 3
CURVATURE_SCALE = 0.18  # The height above the local mean, per radius, at which the curvature is 1.
AZIMUTH_COUNT = 8


@dataclass(frozen=True, eq=False)
class TerrainAttributes:
    slope: FloatArray  # Rise over run.
    northness: FloatArray  # -1 to 1; positive on north-facing slopes.
    curvature: FloatArray  # About 1 on sharp ridges, -1 in gullies.
    sky_view: FloatArray  # Within a few `detail_m`: 1 is unoccluded, 0 is fully occluded.


@compile_kernel
def _accumulate_sky_view(
    padded_m: FloatArray,
    padding: int,
    offsets: IntArray,
    inverse_distances: FloatArray,
    horizon_slope: FloatArray,
    output: FloatArray,
) -> None:
    """`offsets` is indexed [azimuth, step, (row, column)], and includes `padding`."""
    for row in range(output.shape[0]):
        height_m, output_row = padded_m[row + padding, padding:], output[row]
        for azimuth in range(offsets.shape[0]):
            for step in range(offsets.shape[1]):
                occluder_m = padded_m[row + offsets[azimuth, step, 0], offsets[azimuth, step, 1] :]
                inverse_distance = inverse_distances[azimuth, step]
                for column in range(output_row.size):
                    slope = (occluder_m[column] - height_m[column]) * inverse_distance
                    horizon_slope[column] = max(horizon_slope[column], slope)
            for column in range(output_row.size):
                output_row[column] += f32(1 / AZIMUTH_COUNT) / (f32(1) + horizon_slope[column] * horizon_slope[column])
                horizon_slope[column] = 0.0


def compute_sky_view_factor(padded_m: FloatArray, cell_m: float, distances_cells: list[int]) -> FloatArray:
    """Return the mean over eight azimuths of cos^2 of the horizon angle (Dozier and Frew 1990).

    The horizon is sampled at `distances_cells`, the largest of which is the padding of the heights `padded_m`.
    """
    padding = max(distances_cells)
    directions = np.array([bearing_to_vector(360 / AZIMUTH_COUNT * index + 11)[::-1] for index in range(AZIMUTH_COUNT)])
    offsets = np.rint(directions[:, None] * np.array(distances_cells)[:, None]).astype(np.int64)
    inverse_distances = (1.0 / (cell_m * np.sqrt(np.square(offsets).sum(axis=2)))).astype(f32)
    output = np.zeros([count - 2 * padding for count in padded_m.shape], f32)
    _accumulate_sky_view(
        padded_m, padding, offsets + padding, inverse_distances, np.zeros(output.shape[1], f32), output
    )
    return output


def _get_curvature_radius_m(detail_m: float, cell_m: float) -> float:
    return max(CURVATURE_RADIUS * detail_m, MIN_CURVATURE_RADIUS_CELLS * cell_m)


def get_attribute_halo(detail_m: float, cell_m: float) -> int:
    """Return the number of samples around a block that `compute_terrain_attributes` reads."""
    return get_tap_radius(_get_curvature_radius_m(detail_m, cell_m), cell_m)


def compute_terrain_attributes(height_m: FloatArray, window: Grid, block: Grid, detail_m: float) -> TerrainAttributes:
    """Return the attributes at the samples of `block`, for relief of about `detail_m` and larger."""
    cell_m = window.cell_m
    radius_m, halo = _get_curvature_radius_m(detail_m, cell_m), get_attribute_halo(detail_m, cell_m)
    padded_m = crop_with_padding(height_m, window, block, halo, extrapolate=True)
    smoothing = make_biweight_kernel(SMOOTHING_RADIUS * detail_m, cell_m)
    smoothed_m = filter_padded(padded_m, smoothing, smoothing) if len(smoothing) > 1 else padded_m
    padding, (row_count, column_count) = halo - len(smoothing) // 2, block.shape

    def shift_heights(rows: int, columns: int) -> FloatArray:
        return smoothed_m[padding + rows :, padding + columns :][:row_count, :column_count]

    step = max(round(detail_m / cell_m), 1)
    south_rise_m = shift_heights(step, 0) - shift_heights(-step, 0)
    east_rise_m = shift_heights(0, step) - shift_heights(0, -step)
    mean = make_biweight_kernel(radius_m, cell_m)
    derivative = make_biweight_kernel(radius_m, cell_m, is_derivative=True)
    distances_cells = [
        min(max(round(distance * detail_m / cell_m), minimum), padding)
        for distance, minimum in zip(HORIZON_DISTANCES, MIN_HORIZON_DISTANCES_CELLS, strict=True)
    ]
    # Finer relief counts by its height, which is small: it roughens the borders of the cover, without speckle.
    relief_m = height_m[window.get_slices(block)] - filter_padded(padded_m, mean, mean)
    inner = slice(padding - distances_cells[-1], distances_cells[-1] - padding or None)
    return TerrainAttributes(
        slope=np.sqrt(south_rise_m * south_rise_m + east_rise_m * east_rise_m) / (2.0 * step * cell_m),
        northness=np.clip(filter_padded(padded_m, derivative, mean), -1.0, 1.0),
        curvature=relief_m / (CURVATURE_SCALE * radius_m),
        sky_view=compute_sky_view_factor(np.ascontiguousarray(smoothed_m[inner, inner]), cell_m, distances_cells),
    )
