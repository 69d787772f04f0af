"""Sets of leaves as arrays, their outlines, and their simplification."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..primitives import FloatArray, IntArray, normalize_vectors
from .mesh import PlantMesh


class LeafShape(NamedTuple):
    # Rows of the lateral offset in half widths, and of the offsets along the leaf and along its normal in lengths.
    vertices: list[tuple[float, float, float]]
    triangles: list[tuple[int, int, int]]


TRIANGLE = LeafShape([(-1, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)])
DIAMOND = LeafShape([(0, 0, 0), (1, 0.45, 0), (0, 1, 0), (-1, 0.45, 0)], [(0, 1, 2), (0, 2, 3)])
OVATE = LeafShape(
    [(0, 0, 0), (0.9, 0.27, 0.1), (0.8, 0.66, 0.05), (0, 1, -0.1), (-0.8, 0.66, 0.05), (-0.9, 0.27, 0.1)],
    [(0, 1, 2), (0, 2, 3), (0, 3, 4), (0, 4, 5)],
)
ARCHED = LeafShape(
    [
        (-0.5, 0, 0),
        (0.5, 0, 0),
        (-1, 0.42, 0.06),
        (1, 0.42, 0.06),
        (-0.7, 0.76, -0.02),
        (0.7, 0.76, -0.02),
        (0, 1, -0.2),
    ],
    [(0, 1, 3), (0, 3, 2), (2, 3, 5), (2, 5, 4), (4, 5, 6)],
)


@dataclass(frozen=True)
class Leaves:
    """Flat blades. Each array has one row per blade."""

    bases_m: FloatArray
    axes_m: FloatArray  # From the base to the tip.
    half_widths_m: FloatArray  # Perpendicular to the axis.
    colors: FloatArray

    @classmethod
    def from_normals(
        cls, bases_m: ArrayLike, axes_m: ArrayLike, normals: ArrayLike, half_width_m: ArrayLike, colors: ArrayLike
    ) -> Self:
        """Return blades that face `normals` as closely as their axes allow. The arguments are broadcast."""
        half_widths_m = normalize_vectors(np.cross(np.asarray(axes_m), np.asarray(normals))) * np.asarray(half_width_m)
        return cls(*(values.reshape(-1, 3) for values in np.broadcast_arrays(bases_m, axes_m, half_widths_m, colors)))

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def areas_m2(self) -> FloatArray:
        return np.asarray(np.linalg.norm(self.axes_m, axis=1) * np.linalg.norm(self.half_widths_m, axis=1))

    def select_rows(self, indices: IntArray) -> "Leaves":
        return Leaves(*(values[indices] for values in vars(self).values()))

    def resize_blades(self, areas_m2: FloatArray, aspect: float | None) -> "Leaves":
        """Return blades of `areas_m2` whose half width is `aspect` times their length. With None, the length stays."""
        old_lengths_m = np.linalg.norm(self.axes_m, axis=1)
        lengths_m = np.sqrt(areas_m2 / aspect) if aspect else old_lengths_m
        axes_m = self.axes_m * (lengths_m / old_lengths_m)[:, None]
        half_widths_m = normalize_vectors(self.half_widths_m) * (areas_m2 / lengths_m)[:, None]
        return Leaves(self.bases_m + 0.4 * (self.axes_m - axes_m), axes_m, half_widths_m, self.colors)

    def build_mesh(self, shape: LeafShape, translucency: float = 1.0) -> PlantMesh:
        outline = np.array(shape.vertices)
        normals_m = np.cross(normalize_vectors(self.half_widths_m), self.axes_m)
        vertices_m = self.bases_m[:, None] + outline @ np.stack([self.half_widths_m, self.axes_m, normals_m], axis=1)
        leaf_count, vertex_count = len(vertices_m), len(vertices_m) * len(outline)
        return PlantMesh(
            vertices_m.reshape(-1, 3),
            (np.arange(leaf_count)[:, None, None] * len(outline) + shape.triangles).reshape(-1, 3),
            (self.colors[:, None] * (0.88 + 0.28 * outline[:, 1:2])).reshape(-1, 3),
            np.full(vertex_count, translucency),
            smooth=True,
            uv=np.tile(outline[:, :2] * (0.5, 1.0) + (0.5, 0.0), (leaf_count, 1)),
            bark=np.zeros((vertex_count, 3)),
        )


def sample_systematically(weights: FloatArray, count: int) -> IntArray:
    """Return `count` evenly spread indices, each with a frequency that is proportional to its weight."""
    cumulative_weights = np.cumsum(weights)
    return np.searchsorted(cumulative_weights, (np.arange(count) + 0.5) / count * cumulative_weights[-1])
