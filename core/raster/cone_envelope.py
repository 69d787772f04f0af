"""The upper envelope of cones on a raster."""

import numpy as np

from ..numerics.array_types import FloatArray, IntArray
from ..numerics.jit import compile_kernel, f32


@compile_kernel
def _propagate_cones(height_m: FloatArray, apexes: FloatArray, envelope_m: FloatArray, apex_indices: IntArray) -> None:
    """Propagate each cone to the neighbors where it is highest, in alternating raster sweeps.

    A row of `apexes` is (column, row, height, drop per cell, 1 / radius). Each cell stores its cone's index, not an
    accumulated distance, so cones are circular at any resolution (Danielsson 1980, doi:10.1016/0146-664X(80)90054-4).
    """
    row_count, column_count = height_m.shape
    for sweep in range(8):
        row_step, column_step = 1 - 2 * (sweep & 1), 1 if sweep % 4 in (0, 3) else -1
        for i in range(1, row_count):
            row = i if row_step > 0 else row_count - 1 - i
            for j in range(1, column_count):
                column = j if column_step > 0 else column_count - 1 - j
                for apex in (
                    apex_indices[row - row_step, column],
                    apex_indices[row, column - column_step],
                    apex_indices[row - row_step, column - column_step],
                ):
                    if apex < 0 or apex == apex_indices[row, column]:
                        continue
                    x, y = f32(column) - apexes[apex, 0], f32(row) - apexes[apex, 1]
                    distance_cells = np.sqrt(x * x + y * y)
                    radius_fraction = distance_cells * apexes[apex, 4]
                    cone_height_m = apexes[apex, 2] - distance_cells * apexes[apex, 3] * (
                        f32(1) + radius_fraction * radius_fraction
                    )
                    if cone_height_m > envelope_m[row, column]:
                        envelope_m[row, column], apex_indices[row, column] = cone_height_m, apex


def compute_cone_envelope(
    height_m: FloatArray, depth_m: FloatArray, drop_per_cell_m: FloatArray, radius_cells: FloatArray
) -> FloatArray:
    """Return the maximum of `height_m` and one cone for each cell with a positive `depth_m`.

    The apex is `depth_m` above the cell. At a distance of d cells, the cone is lower than its apex by
    d * `drop_per_cell_m` * (1 + (d / `radius_cells`)^2).
    """
    rows, columns = np.nonzero(depth_m > 0)
    apex_cells = rows, columns
    envelope_m = np.array(height_m, f32)
    envelope_m[apex_cells] += depth_m[apex_cells]
    apexes = np.stack(
        [columns, rows, envelope_m[apex_cells], drop_per_cell_m[apex_cells], 1.0 / radius_cells[apex_cells]], axis=1
    ).astype(f32)
    apex_indices = np.full(height_m.shape, -1, np.int32)
    apex_indices[apex_cells] = np.arange(len(rows))
    _propagate_cones(np.ascontiguousarray(height_m), apexes, envelope_m, apex_indices)
    return envelope_m


def compute_corridor_cover(radius_cells: FloatArray) -> FloatArray:
    """Return the maximum of cones that fall from 1 at each cell to 0 at its `radius_cells`.

    A cone of less than 3 cells is lower, so that a corridor narrows to a point.
    """
    height = np.minimum(radius_cells / 3.0, 1.0) * (radius_cells > 0.7)
    drop_per_cell = height / np.maximum(radius_cells, 0.7)
    return compute_cone_envelope(np.zeros_like(height), height, drop_per_cell, np.full_like(height, np.inf))
