"""Sprays: the leafy twig, frond or stalk that a species repeats. Each grows along +Y, with its upper side toward +Z."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..primitives import UP, FloatArray, angle_to_direction, normalize_vectors
from .leaves import ARCHED, DIAMOND, OVATE, TRIANGLE, Leaves, sample_systematically
from .mesh import PlantMesh, merge_plant_meshes

FORWARD, RIGHT = np.array([0.0, 1.0, 0.0]), np.array([1.0, 0.0, 0.0])
TWIG_COLOR = (0.06, 0.042, 0.028)


@dataclass(frozen=True)
class Spray:
    mesh: PlantMesh  # With true leaves.
    blades: Leaves  # A few triangles that cover the same area.
    aspect: float | None  # Of enlarged blades, as `Leaves.resize_blades` takes it.

    @property
    def translucency(self) -> float:
        return float(self.mesh.foliage.max())

    @classmethod
    def from_leaves(cls, meshes: list[PlantMesh], leaves: Leaves, blade_count: int, aspect: float | None) -> Self:
        """Simplify `leaves` after Cook et al. (2007), "Stochastic simplification of aggregate detail"."""
        areas_m2 = leaves.areas_m2
        blades = leaves.select_rows(sample_systematically(areas_m2, blade_count))
        return cls(
            merge_plant_meshes(meshes),
            blades.resize_blades(np.full(blade_count, areas_m2.sum() / blade_count), aspect),
            aspect,
        )


@dataclass(frozen=True)
class SprayPoses:
    """The copies of a spray on a plant, one row each."""

    origins_m: FloatArray
    axes: FloatArray  # [spray, axis, 3]: the spray's X, Y and Z axes, which are orthogonal and equally scaled.
    tints: FloatArray  # RGB factors.

    @classmethod
    def from_directions(
        cls, origins_m: FloatArray, directions: FloatArray, normals: FloatArray, scales: FloatArray, tints: FloatArray
    ) -> Self:
        forward = normalize_vectors(directions)
        right = normalize_vectors(np.cross(forward, normals))
        return cls(
            origins_m, np.stack([right, forward, np.cross(right, forward)], axis=1) * scales[:, None, None], tints
        )

    def copy_mesh(self, mesh: PlantMesh) -> PlantMesh:
        """Return one mesh with a copy of `mesh` in each pose."""
        count = len(self.origins_m)
        return PlantMesh(
            (self.origins_m[:, None] + mesh.vertices_m @ self.axes).reshape(-1, 3),
            (np.arange(count)[:, None, None] * len(mesh.vertices_m) + mesh.triangles).reshape(-1, 3),
            (self.tints[:, None] * mesh.colors).reshape(-1, 3),
            np.tile(mesh.foliage, count),
            smooth=True,
            uv=np.tile(mesh.uv, (count, 1)),
            bark=np.tile(mesh.bark, (count, 1)),
        )


def vary_color(rng: Generator, color: ArrayLike, shape: tuple[int, ...], deviation: float = 0.12) -> FloatArray:
    """Return an array of `shape` of colors that differ from `color` in brightness, and in hue toward yellow."""
    brightness, warmth = np.clip(rng.normal(0, deviation, (2, *shape, 1)), -0.4, 0.4)
    return np.asarray(np.multiply(color, 1.0 + brightness) * (1.0 + warmth * (1.0, 0.3, -0.3)))


def _make_twigs(rng: Generator, length_m: float, side_count: int, spread_rad: float, lift: float) -> Leaves:
    """Return a main twig and `side_count` alternate side twigs, as narrow blades. `lift` bends those toward +Z."""
    fractions = np.linspace(0.1, 0.8, side_count)
    angles_rad = np.pi / 2 + spread_rad * (-1.0) ** np.arange(side_count) * rng.uniform(0.75, 1.2, side_count)
    directions = normalize_vectors(angle_to_direction(angles_rad) + UP * rng.normal(lift, 0.22, (side_count, 1)))
    lengths_m = length_m * (0.56 - 0.42 * fractions) * rng.uniform(0.8, 1.15, side_count)
    bases_m = np.r_[0.0, fractions][:, None] * length_m * FORWARD
    axes_m = np.vstack([length_m * FORWARD, directions * lengths_m[:, None]])
    return Leaves.from_normals(bases_m, axes_m, UP + 0.7 * RIGHT, 0.007 * np.sqrt(length_m), TWIG_COLOR)


def _sample_twigs(twigs: Leaves, count: int) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return `count` evenly spaced positions on `twigs`, their directions, and their fractions of a twig's length."""
    lengths_m = np.linalg.norm(twigs.axes_m, axis=1)
    indices = sample_systematically(lengths_m, count)
    counts = np.bincount(indices)
    fractions = ((np.arange(count) + 1 - (np.cumsum(counts) - counts)[indices]) / counts[indices])[:, None]
    return (
        twigs.bases_m[indices] + fractions * twigs.axes_m[indices],
        normalize_vectors(twigs.axes_m)[indices],
        fractions,
    )


def make_leaf_spray(
    rng: Generator, length_m: float, leaf_count: int, leaf_length_m: float, color: ArrayLike, aspect: float = 0.36
) -> Spray:
    """Return a forked twig with alternate leaves, whose half width is `aspect` times their length."""
    twigs = _make_twigs(rng, length_m, 5, 0.8, -0.1)
    bases_m, directions, fractions = _sample_twigs(twigs, leaf_count)
    sides = (-1.0) ** np.arange(leaf_count)[:, None] * (fractions < 1.0)
    directions = 0.7 * directions + sides * np.cross(directions, UP) + rng.normal(-0.25 * UP, 0.25, bases_m.shape)
    lengths_m = leaf_length_m * rng.uniform(0.75, 1.2, (leaf_count, 1))
    leaves = Leaves.from_normals(
        bases_m,
        normalize_vectors(directions) * lengths_m,
        rng.normal(UP, 0.45, bases_m.shape),
        aspect * lengths_m,
        vary_color(rng, color, (leaf_count,)),
    )
    return Spray.from_leaves([twigs.build_mesh(TRIANGLE, 0.0), leaves.build_mesh(OVATE)], leaves, 10, 0.5)


def make_needle_spray(
    rng: Generator, length_m: float, shoot_count: int, needle_length_m: float, lift: float, color: ArrayLike
) -> Spray:
    """Return a branchlet whose shoots have needles all around. A blade along each shoot stands for the inner ones."""
    twigs, needle_count = _make_twigs(rng, length_m, shoot_count, 0.72, lift), 150
    shoots = Leaves.from_normals(
        twigs.bases_m,
        twigs.axes_m,
        rng.normal(UP, 0.4, twigs.axes_m.shape),
        0.3 * needle_length_m,
        vary_color(rng, np.multiply(color, 0.85), (shoot_count + 1,)),
    )
    bases_m, directions, fractions = _sample_twigs(twigs, needle_count)
    right, angles_rad = normalize_vectors(np.cross(directions, UP)), 2.4 * np.arange(needle_count)[:, None]
    outward = right * np.cos(angles_rad) + np.cross(right, directions) * np.sin(angles_rad)
    needles = Leaves.from_normals(
        bases_m - 0.4 * needle_length_m * directions,
        normalize_vectors(directions + outward * (0.95 - 0.45 * fractions**4)) * needle_length_m,
        rng.normal(np.cross(outward, directions), 0.5),
        0.11 * needle_length_m,
        vary_color(rng, color, (needle_count,), 0.08) * (0.9 + fractions**3 * (0.55, 0.45, 0.15)),
    )
    meshes = [shoots.build_mesh(DIAMOND, 0.6), needles.build_mesh(TRIANGLE, 0.6)]
    return Spray.from_leaves(meshes, Leaves.concatenate([shoots, needles]), 8, 0.26)


def make_frond(rng: Generator, pair_count: int, width: float, droop: float, color: ArrayLike) -> Spray:
    """Return an arching pinnate leaf of length 1, with leaflets up to `width` long that hang by `droop`."""
    t = np.linspace(0, 1, pair_count + 1)[:, None]
    pitch_rad = -1.25 * t**1.7
    segments_m = (FORWARD * np.cos(pitch_rad) + UP * np.sin(pitch_rad)) / len(t)
    rachis_m, normals = np.cumsum(segments_m, axis=0) - segments_m, np.cross(RIGHT, segments_m * len(t))
    rachis = Leaves.from_normals(
        rachis_m, 2.2 * segments_m, normals, 0.011 - 0.008 * t, np.multiply(color, (1.8, 1.3, 1))
    )
    first = len(t) // 7
    t, rachis_m, normals, tangents = t[first:], rachis_m[first:], normals[first:], segments_m[first:] * len(rachis_m)
    directions = RIGHT * np.array([-1.0, 1.0])[:, None, None] + tangents * (0.25 + 0.9 * t**2) - droop * UP
    leaflets = Leaves.from_normals(
        rachis_m,
        normalize_vectors(rng.normal(directions, 0.07)) * width * np.sin(0.45 + 2.5 * t),
        rng.normal(normals, 0.2, directions.shape),
        0.4 / pair_count,
        vary_color(rng, color, directions.shape[:2], 0.07),
    )
    return Spray.from_leaves([rachis.build_mesh(TRIANGLE), leaflets.build_mesh(ARCHED)], leaflets, pair_count, None)


def make_reed_stalk(rng: Generator, color: ArrayLike, head_color: ArrayLike) -> Spray:
    """Return a stalk of length 1 with arching leaves and a seed head. It continues below its origin."""
    leaf_count, plume_count = 8, 7
    stalk = Leaves.from_normals(-0.5 * FORWARD, 1.5 * FORWARD, [UP, RIGHT], 0.005, np.multiply(color, (1.5, 1.15, 1.2)))
    outward = angle_to_direction(np.pi * np.arange(leaf_count) + rng.normal(0, 0.7, leaf_count))[:, [0, 2, 1]]
    leaves = Leaves.from_normals(
        np.linspace(0.08, 0.76, leaf_count)[:, None] * FORWARD,
        (FORWARD + outward * rng.uniform(0.35, 0.9, (leaf_count, 1))) * rng.uniform(0.17, 0.26, (leaf_count, 1)),
        FORWARD,
        0.009,
        vary_color(rng, color, (leaf_count,)),
    )
    head = Leaves.from_normals(
        np.linspace(0.88, 0.97, plume_count)[:, None] * FORWARD,
        rng.normal((0.025, 0.07, 0.0), 0.012, (plume_count, 3)),
        rng.normal(size=(plume_count, 3)),
        0.006,
        head_color,
    )
    meshes = [stalk.build_mesh(DIAMOND), leaves.build_mesh(ARCHED), head.build_mesh(DIAMOND)]
    return Spray(merge_plant_meshes(meshes), Leaves.concatenate([stalk, leaves, head.select_rows(np.r_[0, 4])]), None)


def make_spine_cluster(rng: Generator) -> Spray:
    """Return the spines of one areole of a cactus."""
    axes_m = normalize_vectors(rng.normal(0.8 * FORWARD, 0.7, (5, 3))) * 0.05
    spines = Leaves.from_normals(np.zeros(3), axes_m, rng.normal(size=(5, 3)), 0.003, (0.42, 0.36, 0.24))
    return Spray.from_leaves([spines.build_mesh(TRIANGLE, 0.0)], spines, 1, None)
