"""Projection of the flat world onto a sphere, in export coordinates (x east, y up, z south). No bpy, no numba.

This is the inverse azimuthal equidistant projection. For a sphere of radius R, a point at distance d from the
world's center and at height h maps to radius R + h at polar angle d / R, and is then translated down by R.
"""

from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import FloatArray
from ..raster.normals import UP, normalize_or_up
from ..world import World
from .quaternions import CONJUGATE_SIGNS, compose_quaternions, rotate_by_quaternions


@dataclass(frozen=True)
class SphereProjection:
    """The mapping between the flat world and a sphere. If `radius_m` is 0, every method is the identity.

    Arrays may have any shape, with x, y, z (and w) on the last axis. `flat_m` is always an unprojected position.
    Projected results are float64, which a large radius requires.
    """

    radius_m: float
    center_m: tuple[float, float] = (0.0, 0.0)  # (east, south)

    @classmethod
    def from_world(cls, world: World) -> "SphereProjection":
        width_m, depth_m = world.grid.size_m
        return cls(world.recipe.planet.radius_m, (width_m / 2, depth_m / 2))

    @property
    def _origin_m(self) -> FloatArray:
        return np.array([self.center_m[0], 0.0, self.center_m[1]])

    def _compute_polar_angles(self, flat_m: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the east component, south component and magnitude of the angle from the center, in radians."""
        east_rad, _, south_rad = np.moveaxis((flat_m - self._origin_m) / self.radius_m, -1, 0)
        return east_rad, south_rad, np.hypot(east_rad, south_rad)

    def _compute_local_rotations(self, flat_m: FloatArray) -> FloatArray:
        """Return the quaternions that rotate the up axis to the sphere's normal at `flat_m`."""
        east_rad, south_rad, angle_rad = self._compute_polar_angles(flat_m)
        scale = 0.5 * np.sinc(angle_rad / (2.0 * np.pi))  # sin(angle / 2) / angle, also defined at angle 0.
        return np.stack(
            [south_rad * scale, np.zeros_like(angle_rad), -east_rad * scale, np.cos(angle_rad / 2.0)], axis=-1
        )

    def project_points(self, flat_m: FloatArray) -> FloatArray:
        if not self.radius_m:
            return flat_m
        east_rad, south_rad, angle_rad = self._compute_polar_angles(flat_m)
        point_radius_m = self.radius_m + flat_m[..., 1].astype(np.float64)
        scale_m = point_radius_m * np.sinc(angle_rad / np.pi)
        projected_m = np.stack(
            [east_rad * scale_m, point_radius_m * np.cos(angle_rad) - self.radius_m, south_rad * scale_m], axis=-1
        )
        return np.asarray(projected_m + self._origin_m)

    def project_directions(self, flat_m: FloatArray, directions: FloatArray) -> FloatArray:
        """Rotate `directions` into the sphere's tangent frame at `flat_m`."""
        return rotate_by_quaternions(self._compute_local_rotations(flat_m), directions) if self.radius_m else directions

    def project_normals(self, flat_m: FloatArray, normals: FloatArray) -> FloatArray:
        """Return the unit normals of the projected surface, including the slope change from the projection's scale."""
        if not self.radius_m:
            return normals
        east_rad, south_rad, angle_rad = self._compute_polar_angles(flat_m)
        outward = (
            np.stack([east_rad, np.zeros_like(east_rad), south_rad], axis=-1) / np.maximum(angle_rad, 1e-12)[..., None]
        )
        vertical, radial = normals * UP, outward * (normals * outward).sum(axis=-1, keepdims=True)
        scale = 1.0 + flat_m[..., 1:2] / self.radius_m
        corrected = vertical + (radial + (normals - vertical - radial) / np.sinc(angle_rad / np.pi)[..., None]) / scale
        return self.project_directions(flat_m, normalize_or_up(corrected))

    def project_rotations(self, flat_m: FloatArray, quaternions: FloatArray) -> FloatArray:
        return compose_quaternions(self._compute_local_rotations(flat_m), quaternions) if self.radius_m else quaternions

    def unproject_points(self, projected_m: FloatArray) -> FloatArray:
        if not self.radius_m:
            return projected_m
        east_m, up_m, south_m = np.moveaxis(projected_m - self._origin_m + self.radius_m * UP, -1, 0)
        horizontal_m = np.hypot(east_m, south_m)
        scale = self.radius_m * np.arctan2(horizontal_m, up_m) / np.maximum(horizontal_m, 1e-12)
        flat_m = np.stack([east_m * scale, np.hypot(horizontal_m, up_m) - self.radius_m, south_m * scale], axis=-1)
        return np.asarray(flat_m + self._origin_m)

    def unproject_rotations(self, flat_m: FloatArray, quaternions: FloatArray) -> FloatArray:
        """Invert `project_rotations`. `flat_m` is the result of `unproject_points`."""
        if not self.radius_m:
            return quaternions
        return compose_quaternions(self._compute_local_rotations(flat_m) * CONJUGATE_SIGNS, quaternions)
