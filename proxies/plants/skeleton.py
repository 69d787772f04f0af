"""The branches of a plant as polylines, and the meshes of their bark."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..primitives import ROOT_DEPTH_M, FloatArray, IntArray, normalize_vectors
from .mesh import PlantMesh

# By level of detail: the stride between the points of a branch that get a ring of vertices.
POINT_STRIDES = (1, 2, 2, 8)
# A trunk's lowest points, which resolve the root flare.
FLARE_HEIGHTS_M = (-ROOT_DEPTH_M, -1.0, -0.4, -0.15, 0.03, 0.2, 0.42, 0.75, 1.2)

# Takes each vertex's angle around its branch, its ring's center, and whether it is on the first branch.
# Returns factors for the radius and the brightness.
type CrossSection = Callable[[FloatArray, FloatArray, IntArray], tuple[FloatArray, FloatArray]]


def compute_root_flare(
    angle_rad: FloatArray, centers_m: FloatArray, is_trunk: IntArray
) -> tuple[FloatArray, FloatArray]:
    """The `CrossSection` of a tree, whose trunk spreads into uneven buttresses toward the ground."""
    height_m = centers_m[:, 2]
    lobes = (0.5 + 0.5 * np.sin(5 * angle_rad + 1.3 * np.sin(2 * angle_rad))) ** 2
    flare = is_trunk * np.exp(-np.maximum(height_m, -0.4) / 0.42) * np.clip(1.25 + 0.25 * height_m, 0.05, 1.0)
    relief = 0.05 * np.sin(3 * angle_rad + 1.7 * height_m) + 0.04 * np.sin(2 * angle_rad - 2.9 * height_m)
    return 1.0 + flare * (0.25 + 0.85 * lobes) + relief, 1.0 - 0.35 * np.minimum(flare, 1.0) * (1.0 - lobes)


@dataclass(frozen=True)
class Bark:
    color: tuple[float, float, float]
    thin_color: tuple[float, float, float]  # Of the twigs.
    base_color: tuple[float, float, float]  # Of the trunk at the ground.
    base_height_m: float = 1.2  # Up to which `base_color` shows.
    furrows_per_m: tuple[float, float] = (13.0, 1.8)  # Around a branch, and along it.
    side_counts: tuple[int, int, int, int] = (20, 10, 6, 3)  # Of the thickest branch, by level of detail.
    cross_section: CrossSection = compute_root_flare


@dataclass(frozen=True)
class Skeleton:
    """The points of all branches, one branch after another, each from its base to its tip. The first is the trunk."""

    points_m: FloatArray
    radii_m: FloatArray
    point_counts: IntArray  # By branch.

    @classmethod
    def from_paths(cls, paths_m: FloatArray, radii_m: ArrayLike) -> Self:
        """Return the branches of `paths_m`, which has the shape [branch, point, 3] or [point, 3]."""
        point_radii_m, point_count = np.broadcast_to(radii_m, paths_m.shape[:-1]).ravel(), paths_m.shape[-2]
        return cls(paths_m.reshape(-1, 3), point_radii_m, np.full(len(point_radii_m) // point_count, point_count))

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def first_indices(self) -> IntArray:
        return np.cumsum(self.point_counts) - self.point_counts

    @property
    def max_radii_m(self) -> FloatArray:
        """The largest radius of each branch."""
        return np.asarray(np.maximum.reduceat(self.radii_m, self.first_indices))

    def get_neighbors(self, offset: int) -> IntArray:
        """Return the index of the point that is `offset` after each point, clamped to its branch."""
        first, count = (np.repeat(values, self.point_counts) for values in (self.first_indices, self.point_counts))
        return np.asarray(np.clip(np.arange(len(first)) + offset, first, first + count - 1))

    def subdivide_segments(self, rng: Generator, jitter: float) -> "Skeleton":
        """Insert a point on a cubic curve in each segment, displaced by `jitter` times the segment's length."""
        previous_m, next_m, after_next_m = (self.points_m[self.get_neighbors(offset)] for offset in (-1, 1, 2))
        length_m = np.linalg.norm(next_m - self.points_m, axis=1, keepdims=True)
        bulge_m = (self.points_m + next_m - previous_m - after_next_m) / 16
        bulge_m *= np.minimum(1.0, 0.15 * length_m / (np.linalg.norm(bulge_m, axis=1, keepdims=True) + 1e-9))
        middle_m = (self.points_m + next_m) / 2 + bulge_m + length_m * rng.normal(0, jitter, next_m.shape)
        middle_radii_m = 0.4 * self.radii_m + 0.6 * self.radii_m[self.get_neighbors(1)]
        is_kept = np.ones(2 * len(next_m), bool)
        is_kept[2 * np.cumsum(self.point_counts) - 1] = False
        return Skeleton(
            np.stack([self.points_m, middle_m], axis=1).reshape(-1, 3)[is_kept],
            np.column_stack([self.radii_m, middle_radii_m]).ravel()[is_kept],
            2 * self.point_counts - 1,
        )

    def simplify_branches(self, stride: int, max_side_count: int, triangle_budget: int) -> tuple["Skeleton", IntArray]:
        """Return every `stride`th point of the thickest branches that fit `triangle_budget`, and their side counts."""
        radii_m = self.max_radii_m
        side_counts = np.maximum(np.rint(max_side_count * (radii_m / radii_m.max()) ** 0.7).astype(int), 3)
        segment_counts = -(-(self.point_counts - 1) // stride)
        order = np.argsort(-radii_m, kind="stable")
        is_kept = np.empty(len(order), bool)
        is_kept[order] = np.cumsum((2 * side_counts * segment_counts)[order]) <= triangle_budget
        is_kept[0] = True
        indices = np.arange(len(self.radii_m))
        has_ring = (indices - np.repeat(self.first_indices, self.point_counts)) % stride == 0
        has_ring = (has_ring | (self.get_neighbors(1) == indices)) & np.repeat(is_kept, self.point_counts)
        simplified = Skeleton(self.points_m[has_ring], self.radii_m[has_ring], segment_counts[is_kept] + 1)
        return simplified, side_counts[is_kept]

    def compute_ring_axes(self) -> tuple[FloatArray, FloatArray]:
        """Return two unit vectors across the branch at each point. One reference per branch prevents twisting."""
        tangents = normalize_vectors(self.points_m[self.get_neighbors(1)] - self.points_m[self.get_neighbors(-1)])
        chords_m = self.points_m[np.cumsum(self.point_counts) - 1] - self.points_m[self.first_indices]
        references = np.repeat(np.cross(chords_m, (0.013, 0.007, 1.0)), self.point_counts, axis=0)
        normals = normalize_vectors(np.cross(tangents, references))
        return normals, np.cross(tangents, normals)


def _compute_bark_colors(skeleton: Skeleton, bark: Bark) -> FloatArray:
    thickness = np.clip(5.0 * skeleton.radii_m / skeleton.radii_m.max() - 0.4, 0.0, 1.0)[:, None]
    colors = np.add(bark.thin_color, thickness * np.subtract(bark.color, bark.thin_color))
    base_weight = np.clip(1.6 - 1.6 * skeleton.points_m[:, 2:] / bark.base_height_m, 0.0, 1.0)
    return np.asarray(colors + base_weight * (bark.base_color - colors))


def build_wood_mesh(skeleton: Skeleton, bark: Bark, level: int, triangle_budget: int) -> PlantMesh:
    """Return tubes around the thickest branches of `skeleton`, at the level of detail `level`."""
    skeleton, side_counts = skeleton.simplify_branches(POINT_STRIDES[level], bark.side_counts[level], triangle_budget)
    ring_sizes = np.repeat(side_counts, skeleton.point_counts)
    rings = np.repeat(np.arange(len(ring_sizes)), ring_sizes)  # By vertex.
    sizes, indices = ring_sizes[rings], np.arange(len(rings))
    sides = indices - (np.cumsum(ring_sizes) - ring_sizes)[rings]
    angle_rad, centers_m = 2 * np.pi * sides / sizes, skeleton.points_m[rings]
    radius_factors, brightness = bark.cross_section(angle_rad, centers_m, rings < skeleton.point_counts[0])
    cos, sin = np.cos(angle_rad), np.sin(angle_rad)
    normals, binormals = (axes[rings] for axes in skeleton.compute_ring_axes())
    offsets_m = (cos[:, None] * normals + sin[:, None] * binormals) * (skeleton.radii_m[rings] * radius_factors)[
        :, None
    ]

    lower = indices[skeleton.get_neighbors(1)[rings] != rings]
    beside = lower - sides[lower] + (sides[lower] + 1) % sizes[lower]
    triangles = np.column_stack(
        [lower, beside, beside + sizes[lower], lower, beside + sizes[lower], lower + sizes[lower]]
    )
    segments_m = skeleton.points_m - skeleton.points_m[skeleton.get_neighbors(-1)]
    distance_m = np.cumsum(np.linalg.norm(segments_m, axis=1))[rings]
    base_radii_m = np.repeat(skeleton.max_radii_m, skeleton.point_counts)[rings]
    around, along = bark.furrows_per_m
    return PlantMesh(
        centers_m + offsets_m,
        triangles.reshape(-1, 3),
        _compute_bark_colors(skeleton, bark)[rings] * brightness[:, None],
        np.zeros(len(rings)),
        smooth=True,
        uv=np.column_stack([np.abs(angle_rad - np.pi) * base_radii_m, distance_m]),
        bark=np.column_stack([around * base_radii_m * cos, around * base_radii_m * sin, along * distance_m]),
    )


def list_trunk_heights_m(top_m: float, spacing_m: float = 0.7) -> FloatArray:
    """Return the heights of a trunk's points, from the root to `top_m`."""
    lower_m = [height_m for height_m in FLARE_HEIGHTS_M if height_m < top_m - 0.1]
    return np.r_[lower_m, np.linspace(lower_m[-1], top_m, 2 + int((top_m - lower_m[-1]) / spacing_m))[1:]]


def sample_trunk_curve(rng: Generator, sway_m: float) -> Callable[[FloatArray], FloatArray]:
    """Return a function from heights to points on a crooked trunk, which is vertical below the origin."""
    frequencies, phases = rng.uniform((0.1, 0.45), (0.25, 0.9), (2, 2)), rng.uniform(0, 7, (2, 2))

    def evaluate_curve(heights_m: FloatArray) -> FloatArray:
        waves = np.sin(np.maximum(heights_m, 0.0)[:, None, None] * frequencies + phases) - np.sin(phases)
        return np.column_stack([waves @ (sway_m, 0.3 * sway_m), heights_m])

    return evaluate_curve
