"""Simple collision shapes, fitted to any model: a trunk on a tree, boxes on a building and a hull on a rock."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any, Literal

import numpy as np

from ..geometry.coordinate_systems import CoordinateSystem
from ..geometry.mesh import Model
from ..geometry.mesh_topology import JoinedMesh
from ..numerics.array_types import FloatArray

MIN_TREE_HEIGHT_M = 2.5  # A lower plant has no collider.
TRUNK_SECTION_HEIGHT_M, TRUNK_HEIGHT_FRACTION, TRUNK_DEPTH_M = 1.0, 0.6, 1.0
MIN_TRUNK_RADIUS_M = 0.08
WALL_SECTION_HEIGHTS_M = (0.5, 1.5)  # Above steps, and below eaves.
MAX_PROP_SIZE_M = 5.0  # A building up to this wide gets one box.
MAX_BOX_COUNT, MIN_BOX_SIZE_M, BOX_TOLERANCE_M = 24, 0.1, 0.5
MIN_PLAN_OVERLAP = 0.5
HULL_DIRECTIONS = np.array([direction for direction in product((-1, 0, 1), repeat=3) if any(direction)])


@dataclass(frozen=True)
class Collider:
    """A shape in the model's space. A capsule is upright, and a box is aligned with the axes."""

    shape: Literal["capsule", "box", "convex"]
    low_m: FloatArray  # The corners of its bounds.
    high_m: FloatArray
    points_m: FloatArray = field(default_factory=lambda: np.zeros((0, 3)))  # Of a convex hull.

    @property
    def center_m(self) -> FloatArray:
        return (self.low_m + self.high_m) / 2

    @property
    def size_m(self) -> FloatArray:
        return self.high_m - self.low_m

    def describe_shape(self, frame: CoordinateSystem) -> dict[str, Any]:
        """Return the entry of Import.json, in the axes and units of `frame`."""
        return {
            "shape": self.shape,
            "center": frame.transform_vectors(self.center_m).round(3).tolist(),
            "size": np.abs(frame.transform_vectors(self.size_m)).round(3).tolist(),
            "points": frame.transform_vectors(self.points_m).round(3).ravel().tolist(),
        }


def _fit_trunk(mesh: JoinedMesh) -> list[Collider]:
    height_m = float(mesh.points_m[:, 1].max())
    if height_m < MIN_TREE_HEIGHT_M:
        return []
    section_m, components = mesh.compute_section(TRUNK_SECTION_HEIGHT_M)
    center_m, radius_m = np.zeros(3), 0.02 * height_m
    if len(section_m):
        # Branches and leaves cross the section too. The trunk is the tallest component that reaches the ground.
        bottom_m, top_m = (corner_m[components, 1] for corner_m in mesh.component_bounds_m)
        trunk_m = section_m[components == components[np.argmax(top_m - 100 * np.maximum(bottom_m, 0))]]
        distances_m = np.linalg.norm(trunk_m - np.median(trunk_m, axis=0), axis=1)
        center_m = trunk_m[distances_m <= 3 * np.median(distances_m)].mean(axis=0) * (1, 0, 1)  # Without low branches.
        radius_m = min(float(np.median(np.hypot(*(trunk_m - center_m).T[::2]))), 0.15 * height_m)
    radius_m = max(radius_m, MIN_TRUNK_RADIUS_M)
    low_m, high_m = (-radius_m, -TRUNK_DEPTH_M, -radius_m), (radius_m, TRUNK_HEIGHT_FRACTION * height_m, radius_m)
    return [Collider("capsule", center_m + low_m, center_m + high_m)]


def _make_box(low_m: FloatArray, high_m: FloatArray) -> Collider:
    padding_m = np.maximum(MIN_BOX_SIZE_M - (high_m - low_m), 0) / 2
    return Collider("box", low_m - padding_m, high_m + padding_m)


def _extend_vertically(mesh: JoinedMesh, box: Collider) -> Collider:
    """Return `box` extended over the components with about its plan: foundation, upper floors and half the roof."""
    low_m, high_m = mesh.component_bounds_m
    overlap_m2 = np.prod((np.minimum(high_m, box.high_m) - np.maximum(low_m, box.low_m))[:, ::2].clip(0), axis=1)
    areas_m2 = np.maximum(np.prod((high_m - low_m)[:, ::2], axis=1), np.prod(box.size_m[::2]))
    is_stacked = overlap_m2 > MIN_PLAN_OVERLAP * areas_m2
    box_low_m, box_high_m = box.low_m.copy(), box.high_m.copy()
    box_low_m[1] = low_m[is_stacked, 1].min(initial=box_low_m[1])
    box_high_m[1] = ((low_m + high_m) / 2)[is_stacked, 1].max(initial=box_high_m[1])
    return Collider("box", box_low_m, box_high_m)


def _fit_boxes(mesh: JoinedMesh) -> list[Collider]:
    """Return a box around the walls of each large component, so that courtyards and the space under eaves are free."""
    sections_m, components = map(np.concatenate, zip(*map(mesh.compute_section, WALL_SECTION_HEIGHTS_M), strict=True))
    if np.ptp(mesh.points_m[:, ::2], axis=0).max() <= MAX_PROP_SIZE_M or not len(components):
        return [_make_box(mesh.points_m.min(axis=0), mesh.points_m.max(axis=0))]
    low_m, high_m = (corner_m.copy() for corner_m in mesh.component_bounds_m)
    low_m[:, ::2], high_m[:, ::2] = np.inf, -np.inf
    np.minimum.at(low_m[:, ::2], components, sections_m[:, ::2])
    np.maximum.at(high_m[:, ::2], components, sections_m[:, ::2])
    low_m, high_m = low_m[np.unique(components)], high_m[np.unique(components)]
    is_pending, volumes_m3 = np.ones(len(low_m), bool), np.prod(high_m - low_m + MIN_BOX_SIZE_M, axis=1)
    boxes: list[Collider] = []
    while is_pending.any() and len(boxes) < MAX_BOX_COUNT:
        index = np.argmax(volumes_m3 * is_pending)
        boxes.append(box := _extend_vertically(mesh, _make_box(low_m[index], high_m[index])))
        # The trim on its walls needs no box of its own.
        is_pending &= ((low_m < box.low_m - BOX_TOLERANCE_M) | (high_m > box.high_m + BOX_TOLERANCE_M)).any(axis=1)
    return boxes


def _fit_hull(mesh: JoinedMesh) -> list[Collider]:
    points_m = mesh.points_m[np.unique([np.argmax(mesh.points_m @ direction) for direction in HULL_DIRECTIONS])]
    low_m, high_m = points_m.min(axis=0), points_m.max(axis=0)
    is_solid = np.linalg.matrix_rank(points_m - points_m[0], tol=1e-3) == 3
    return [Collider("convex", low_m, high_m, points_m) if is_solid else _make_box(low_m, high_m)]


def fit_colliders(model: Model, kind: str) -> list[Collider]:
    """Return the colliders of an asset of `kind`. Bushes and other small plants have none."""
    fit_shapes = {"tree": _fit_trunk, "building": _fit_boxes, "rock": _fit_hull}.get(kind)
    return fit_shapes(JoinedMesh(model)) if fit_shapes else []
