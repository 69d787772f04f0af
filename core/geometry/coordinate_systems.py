"""Conversions from export coordinates (x east, y up, z south, origin north-west) to those of engines and Blender."""

from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import FloatArray
from ..raster.grid import Grid

EXPORT_CONVENTION = {"origin": "north-west", "x": "east", "y": "up", "z": "south", "units": "meters"}

AXIS_VECTORS = {"east": (1, 0, 0), "up": (0, 1, 0), "south": (0, 0, 1), "north": (0, 0, -1)}
Y_UP_AXES = ("east", "up", "south")
UNITS_PER_M = {"meters": 1.0, "centimeters": 100.0}


@dataclass(frozen=True)
class CoordinateSystem:
    """The axes, origin and length unit of a target engine."""

    axes: tuple[str, str, str] = Y_UP_AXES  # Directions of the engine's x, y and z axes.
    origin_m: tuple[float, float] = (0.0, 0.0)  # (east, south) offset from the north-west corner.
    units: str = "meters"

    @classmethod
    def from_grid_center(
        cls, grid: Grid, axes: tuple[str, str, str] = Y_UP_AXES, units: str = "meters"
    ) -> "CoordinateSystem":
        """Return a coordinate system whose origin is the center of `grid`."""
        width_m, depth_m = grid.size_m
        return cls(axes, (width_m / 2, depth_m / 2), units)

    @property
    def convention(self) -> dict[str, str]:
        """The description of this coordinate system in exported JSON files."""
        origin = "center" if any(self.origin_m) else "north-west"
        return {"origin": origin, **dict(zip("xyz", self.axes, strict=True)), "units": self.units}

    @property
    def _matrix(self) -> FloatArray:
        return np.array([AXIS_VECTORS[axis] for axis in self.axes], float).T

    def translate_points(self, points_m: FloatArray) -> FloatArray:
        """Return `points_m` relative to the engine's origin, still in export axes and meters."""
        return points_m - np.array([self.origin_m[0], 0.0, self.origin_m[1]])

    @property
    def units_per_m(self) -> float:
        return UNITS_PER_M[self.units]

    def transform_vectors(self, vectors_m: FloatArray) -> FloatArray:
        """Convert `vectors_m` to the engine's axes and units."""
        return vectors_m @ self._matrix * self.units_per_m

    def transform_points(self, points_m: FloatArray) -> FloatArray:
        """Convert `points_m` to the engine's origin, axes and units."""
        return self.transform_vectors(self.translate_points(points_m))

    def transform_rotations(self, quaternions: FloatArray) -> FloatArray:
        """Convert (x, y, z, w) `quaternions` to the engine's axes. A change of handedness negates the vector part."""
        handedness = round(np.linalg.det(self._matrix))
        return np.column_stack([quaternions[:, :3] @ self._matrix * handedness, quaternions[:, 3]])


def directions_to_blender(vectors: FloatArray) -> FloatArray:
    """Convert `vectors` from (east, up, south) to Blender's (east, north, up)."""
    return np.stack([vectors[..., 0], -vectors[..., 2], vectors[..., 1]], axis=-1)


def directions_from_blender(vectors: FloatArray) -> FloatArray:
    """Convert `vectors` from Blender's (east, north, up) to (east, up, south)."""
    return np.stack([vectors[..., 0], vectors[..., 2], -vectors[..., 1]], axis=-1)


def points_to_blender(points_m: FloatArray, grid: Grid) -> FloatArray:
    """Convert `points_m` to Blender coordinates: origin at the center of `grid`, north along +Y, up along +Z."""
    width_m, depth_m = grid.size_m
    return directions_to_blender(points_m - np.array([width_m / 2, 0.0, depth_m / 2], points_m.dtype))


def points_from_blender(points_m: FloatArray, grid: Grid) -> FloatArray:
    """Invert `points_to_blender`, in float64."""
    width_m, depth_m = grid.size_m
    return np.asarray(directions_from_blender(points_m) + np.array([width_m / 2, 0.0, depth_m / 2]))


def rotations_to_blender(quaternions: FloatArray) -> FloatArray:
    """Convert (x, y, z, w) `quaternions` to Blender's axes and its (w, x, y, z) component order."""
    return np.column_stack([quaternions[:, 3], directions_to_blender(quaternions[:, :3])])
