"""The roads and settlement centers that are planned so far: their points, a spatial index and their components."""

import numpy as np

from ..geometry.polyline import compute_tangents
from ..numerics.array_types import BoolArray, FloatArray, IntArray
from .alignments import Alignment, compute_point_key, compute_point_keys
from .parameters import RoadParameters
from .route_kernels import mark_nearest_points

INDEX_CELLS_PER_SEPARATION = 3
MAX_INDEX_CELL_COUNT = 3000  # Per side.


class RoadNetwork:
    def __init__(self, parameters: RoadParameters) -> None:
        self.parameters = parameters
        self.alignments: list[Alignment] = []
        # One row for each point.
        self.points: FloatArray = np.empty((0, 3))
        self.tangents: FloatArray = np.empty((0, 2))  # Zero for a node, which roads may leave in any direction.
        self.is_joinable: BoolArray = np.empty(0, bool)
        self.components: IntArray = np.empty(0, np.int64)
        self._indices_by_key: dict[int, int] = {}
        self.index_cell_m = max(
            parameters.separation_m / INDEX_CELLS_PER_SEPARATION, max(parameters.size_m) / MAX_INDEX_CELL_COUNT
        )
        self.nearest = np.zeros([int(side_m / self.index_cell_m) + 1 for side_m in parameters.size_m[::-1]], np.int32)

    def find_point(self, key: int) -> int | None:
        """Return the index of the point with that result of `compute_point_keys`."""
        return self._indices_by_key.get(key)

    def find_points(self, points: FloatArray) -> list[int]:
        """Return the index of each of `points`, which the network must have."""
        return [self._indices_by_key[key] for key in compute_point_keys(points).tolist()]

    def find_conflicts(self, x_m: FloatArray, z_m: FloatArray) -> IntArray:
        """Return the index of a point within the separation distance of each position, or -1."""
        rows, columns = (
            (axis_m / self.index_cell_m).astype(np.int64).clip(0, count - 1)
            for axis_m, count in zip((z_m, x_m), self.nearest.shape, strict=True)
        )
        indices = self.nearest[rows, columns] - 1
        if not len(self.points):
            return indices
        east_m, south_m = self.points[indices, 0] - x_m, self.points[indices, 2] - z_m
        return np.where(east_m * east_m + south_m * south_m < self.parameters.separation_m**2, indices, -1)

    def add_node(self, point: FloatArray) -> int:
        """Add a point at which roads may end, and return its index."""
        if (index := self.find_point(compute_point_key(point))) is None:
            index = len(self.points)
            self._add_points(point[None], np.zeros((1, 2)), np.ones(1, bool))
        return index

    def add_alignment(self, alignment: Alignment) -> None:
        self.alignments.append(alignment)
        x_m, _, z_m = alignment.points.T
        tangents = np.column_stack(compute_tangents(x_m, z_m))
        tangents[[0, -1]] = 0.0
        self._add_points(alignment.points, tangents, alignment.is_joinable)

    def _add_points(self, points: FloatArray, tangents: FloatArray, is_joinable: BoolArray) -> None:
        start = len(self.points)
        self.points = np.concatenate([self.points, points])
        self.tangents = np.concatenate([self.tangents, tangents])
        self.is_joinable = np.concatenate([self.is_joinable, is_joinable])
        self.components = np.concatenate([self.components, np.full(len(points), start)])
        for index, key in enumerate(compute_point_keys(points).tolist(), start):
            if (shared_index := self._indices_by_key.setdefault(key, index)) != index:
                self.components[self.components == self.components[shared_index]] = start
        radius_m = self.parameters.separation_m + self.index_cell_m
        mark_nearest_points(self.points, start, len(self.points), radius_m, self.index_cell_m, self.nearest)
