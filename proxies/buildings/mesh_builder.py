"""Assemble a flat-shaded proxy from convex polygons, boxes and solids of revolution."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..primitives import UP, FloatArray, Proxy, angle_to_direction, normalize_vectors
from .surfaces import Surface

type Interval = tuple[float, float]


class MeshBuilder:
    """Collects polygons, whose corners run counterclockwise seen from outside. Meters, Z up."""

    def __init__(self) -> None:
        self._transform: FloatArray = np.eye(4)
        self._polygons: list[tuple[FloatArray, Surface, float]] = []

    @contextmanager
    def push_transform(
        self, offset_m: ArrayLike = (0, 0, 0), yaw_deg: float = 0.0, roll_deg: float = 0.0
    ) -> Iterator[None]:
        """Within the block, rotate new geometry about Y by `roll_deg`, then about Z by `yaw_deg`, then translate it."""
        (cos_yaw, sin_yaw, _), (cos_roll, sin_roll, _) = angle_to_direction(np.radians([yaw_deg, roll_deg]))
        yaw = np.array([[cos_yaw, -sin_yaw, 0], [sin_yaw, cos_yaw, 0], [0, 0, 1]])
        roll = np.array([[cos_roll, 0, sin_roll], [0, 1, 0], [-sin_roll, 0, cos_roll]])
        previous, local = self._transform, np.eye(4)
        local[:3, :3], local[:3, 3] = yaw @ roll, offset_m
        self._transform = previous @ local
        try:
            yield
        finally:
            self._transform = previous

    def iter_walls(self, width_m: float, depth_m: float, sides: str = "SENW") -> Iterator[tuple[str, float]]:
        """Yield the compass letter and the length of each wall of a centered rectangle.

        During each iteration that wall is the plane Y = 0, faces -Y, and is centered on X = 0.
        """
        for side in sides:
            index = "SENW".index(side)
            length_m, distance_m = (depth_m, width_m / 2) if index % 2 else (width_m, depth_m / 2)
            with self.push_transform(yaw_deg=90 * index), self.push_transform((0, -distance_m, 0)):
                yield side, length_m

    def add_polygon(self, corners_m: ArrayLike, surface: Surface, brightness: float = 1.0) -> None:
        points_m = np.asarray(corners_m, float) @ self._transform[:3, :3].T + self._transform[:3, 3]
        self._polygons.append((points_m, surface, brightness))

    def add_loft(self, rings_m: Sequence[Any], surface: Surface, brightness: float = 1.0) -> None:
        """Join rings of equally many corners, each counterclockwise seen from the next, and close the last."""
        for lower, upper in pairwise(rings_m):
            for index in range(len(lower)):
                self.add_polygon([lower[index - 1], lower[index], upper[index], upper[index - 1]], surface, brightness)
        self.add_polygon(rings_m[-1], surface, brightness)

    def add_panel(self, outline_m: Sequence[Any], y_m: Interval, surface: Surface, brightness: float = 1.0) -> None:
        """Extrude a counterclockwise outline of X and Z from `y_m[1]`, where it is open, to its front at `y_m[0]`."""
        self.add_loft([[(x, y, z) for x, z in outline_m] for y in y_m[::-1]], surface, brightness)

    def add_box(self, x_m: Interval, y_m: Interval, z_m: Interval, surface: Surface, brightness: float = 1.0) -> None:
        rings_m = [make_rectangle(x_m, y_m, z) for z in z_m]
        self.add_loft(rings_m, surface, brightness)
        self.add_polygon(rings_m[0][::-1], surface, brightness)

    def add_block(self, width_m: float, depth_m: float, z_m: Interval, surface: Surface) -> None:
        """Add a box that is centered on the Z axis."""
        self.add_box((-width_m / 2, width_m / 2), (-depth_m / 2, depth_m / 2), z_m, surface)

    def add_beam(self, start_m: Interval, end_m: Interval, width_m: float, y_m: Interval, surface: Surface) -> None:
        """Add a panel of `width_m` between two points of X and Z."""
        start, end = np.array(start_m), np.array(end_m)
        lateral_m = normalize_vectors(end - start)[::-1] * (width_m / 2, -width_m / 2)
        self.add_panel([start + lateral_m, end + lateral_m, end - lateral_m, start - lateral_m], y_m, surface)

    def add_lathe(self, profile_m: Sequence[Interval], surface: Surface, side_count: int = 14) -> None:
        """Revolve rows of radius and Z. A radius is measured to the middle of a side, and one side faces -Y."""
        angles = (np.arange(side_count) + 0.5) * 2 * np.pi / side_count - np.pi / 2
        directions = angle_to_direction(angles) / np.cos(np.pi / side_count)
        self.add_loft([directions * radius_m + UP * z_m for radius_m, z_m in profile_m], surface)

    def build_proxy(self) -> Proxy:
        """Return the mesh. Pattern coordinates run horizontally and up the slope of each polygon."""
        points, surfaces, brightness = zip(*self._polygons, strict=True)
        counts = np.array([len(polygon) for polygon in points])
        starts, vertices_m = np.cumsum(counts) - counts, np.concatenate(points)
        fans = [
            (start, index, index + 1)
            for start, count in zip(starts.tolist(), counts.tolist(), strict=True)
            for index in range(start + 1, start + count - 1)
        ]
        edges_m = [vertices_m[starts + index] - vertices_m[starts] for index in (1, 2)]
        normals = normalize_vectors(np.cross(*edges_m))
        horizontal = normalize_vectors(np.cross(UP, normals) + np.array([1e-6, 0, 0]))
        axes = np.stack([horizontal, np.cross(normals, horizontal)], axis=1)
        axes /= np.array([surface.unit_size_m for surface in surfaces])[..., None]
        uv = np.vecdot(np.repeat(axes, counts, axis=0), vertices_m[:, None])
        contrast = np.repeat([one.contrast if one.is_coursed else -one.contrast for one in surfaces], counts)
        colors = np.repeat([surface.color for surface in surfaces] * np.c_[list(brightness)], counts, axis=0)
        return Proxy(vertices_m, np.array(fans), colors, np.zeros(len(uv)), pattern=np.column_stack([uv, contrast]))


def make_rectangle(x_m: Interval, y_m: Interval, z_m: float) -> FloatArray:
    """Return the corners of a horizontal rectangle, counterclockwise seen from above."""
    return np.array([(x_m[i], y_m[j], z_m) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))])
