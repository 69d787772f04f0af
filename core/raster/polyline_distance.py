"""Distance fields of polylines with variable width and interpolated attributes."""

import numpy as np

from ..numerics.array_types import FloatArray
from ..numerics.jit import compile_kernel, f32
from ..numerics.parallel import for_each_row_block
from .distance_transform import INFINITE_DISTANCE
from .grid import Grid

X, Z, SEARCH_RADIUS, HALF_WIDTH = range(4)  # Column indices of a polyline array.


@compile_kernel
def _rasterize_polyline(
    points: FloatArray, cell_m: float, start_row: int, stop_row: int, distance_m: FloatArray, attributes: FloatArray
) -> None:
    """Update `distance_m` and `attributes` wherever a segment of `points` is closer than `distance_m`."""
    for i in range(len(points) - 1):
        x, z, radius_m = points[i, X], points[i, Z], points[i, SEARCH_RADIUS]
        delta_x, delta_z = points[i + 1, X] - x, points[i + 1, Z] - z
        inverse_squared_length = 1.0 / (delta_x * delta_x + delta_z * delta_z + 1e-9)
        left, right = max(int((x - radius_m) / cell_m), 0), min(int((x + radius_m) / cell_m) + 2, distance_m.shape[1])
        for row in range(max(int((z - radius_m) / cell_m), start_row), min(int((z + radius_m) / cell_m) + 2, stop_row)):
            for column in range(left, right):
                east_m, south_m = column * cell_m - x, row * cell_m - z
                t = min(max((east_m * delta_x + south_m * delta_z) * inverse_squared_length, 0.0), 1.0)
                east_m, south_m = east_m - t * delta_x, south_m - t * delta_z
                candidate_m = np.sqrt(east_m * east_m + south_m * south_m) - points[i, HALF_WIDTH]
                if candidate_m < distance_m[row, column]:
                    distance_m[row, column] = candidate_m
                    for k in range(len(attributes)):
                        start = points[i, HALF_WIDTH + k]
                        attributes[k, row, column] = start + t * (points[i + 1, HALF_WIDTH + k] - start)


def compute_polyline_distance(polylines: list[FloatArray], grid: Grid) -> tuple[FloatArray, FloatArray]:
    """Return the signed distance in meters to the edge of the nearest polyline, and its interpolated attributes.

    Each row of a polyline holds x, z, search radius and half width in meters, then any further attributes.
    The half width and the further attributes are returned as one raster each. The distance is INFINITE_DISTANCE
    beyond the search radius. Segments must be shorter than the search radius.
    """
    distance_m = np.full(grid.shape, INFINITE_DISTANCE, f32)
    attributes = np.zeros((polylines[0].shape[1] - HALF_WIDTH, *grid.shape), f32)

    def rasterize_rows(rows: slice) -> None:
        for polyline in polylines:
            _rasterize_polyline(polyline, grid.cell_m, rows.start, rows.stop, distance_m, attributes)

    for_each_row_block(rasterize_rows, grid.shape)
    return distance_m, attributes
