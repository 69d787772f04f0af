"""Columnar cacti and pad cacti."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ..primitives import ROOT_DEPTH_M, UP, FloatArray, IntArray, normalize_vectors, sample_spiral_directions
from .plant import LEAFLESS_BUDGET, Plant
from .rosettes import ROOTSTOCK
from .skeleton import Bark, Skeleton, build_wood_mesh
from .sprays import SprayPoses, make_spine_cluster

RIB_COUNT, AREOLE_COUNT = 12, 900


def _compute_ribs(angle_rad: FloatArray, _centers_m: FloatArray, _is_trunk: IntArray) -> tuple[FloatArray, FloatArray]:
    """The `CrossSection` of a column. Alternate vertices lie on a rib and in a groove."""
    ribs = (-1.0) ** np.arange(len(angle_rad))
    return 1.0 + 0.1 * ribs, 1.0 + 0.35 * ribs


def _compute_ellipse(
    angle_rad: FloatArray, _centers_m: FloatArray, _is_trunk: IntArray
) -> tuple[FloatArray, FloatArray]:
    """The `CrossSection` of a pad."""
    return 1.0 / np.hypot(np.cos(angle_rad), 4.0 * np.sin(angle_rad)), 1.0 + 0.15 * np.cos(2 * angle_rad)


SKIN_COLOR = (0.06, 0.095, 0.04)
COLUMN_SKIN = Bark(SKIN_COLOR, SKIN_COLOR, (0.075, 0.07, 0.04), 0.7, (0, 0), (2 * RIB_COUNT, 24, 16, 4), _compute_ribs)
PAD_SKIN = replace(COLUMN_SKIN, base_height_m=0.15, side_counts=(8, 6, 4, 4), cross_section=_compute_ellipse)


def _add_spines(rng: Generator, skeleton: Skeleton, skin: Bark) -> Plant:
    """Return the cactus of `skeleton`, with spines at random points of its surface."""
    mesh = build_wood_mesh(skeleton, skin, 0, LEAFLESS_BUDGET.wood[0])
    corners_m = mesh.vertices_m[mesh.triangles]
    corners_m = rng.choice(corners_m[corners_m[:, :, 2].min(axis=1) >= 0], AREOLE_COUNT)
    poses = SprayPoses.from_directions(
        np.vecmat(rng.dirichlet(np.ones(3), AREOLE_COUNT), corners_m),
        np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0]),
        rng.normal(size=(AREOLE_COUNT, 3)),
        np.ones(AREOLE_COUNT),
        np.ones((AREOLE_COUNT, 3)),
    )
    return Plant(skeleton, skin, make_spine_cluster(rng), poses, LEAFLESS_BUDGET)


def _make_stem(path_m: FloatArray, radius_m: float) -> Skeleton:
    """Return a branch along `path_m` that ends in a dome."""
    dome_m = path_m[-1] + np.outer([0.4, 0.75, 1.0, 1.1], UP) * radius_m
    radii = np.r_[
        np.linspace(0.88, 1.0, len(path_m)) + 0.04 * np.sin(2.1 * np.arange(len(path_m))), 0.92, 0.7, 0.36, 0.01
    ]
    return Skeleton.from_paths(np.vstack([path_m, dome_m]), radius_m * radii)


def grow_columnar_cactus(rng: Generator, slenderness: float, crowding: float) -> Plant:
    """Return a ribbed column with up to five arms."""
    height_m, arm_count = 4.5 + 3.0 * slenderness - crowding, 3 + int(2.99 * slenderness) - round(2 * crowding)
    stems = [_make_stem(np.outer(np.r_[-ROOT_DEPTH_M, np.linspace(-0.3, height_m, 12)], UP), 0.29)]
    angles_rad = np.linspace(0, np.pi / 2, 7)[:, None]
    for outward, fraction in zip(
        sample_spiral_directions(rng, arm_count), np.linspace(0.3, 0.55, arm_count), strict=True
    ):
        arc_m = rng.uniform(0.75, 1.1) * (np.sin(angles_rad) * outward + 0.7 * (1 - np.cos(angles_rad)) * UP)
        rise_m = np.outer([0.5, 1.0], UP + 0.06 * outward) * height_m * rng.uniform(0.1, 0.28)
        stems.append(_make_stem(fraction * height_m * UP + np.vstack([arc_m, arc_m[-1] + rise_m]), 0.21))
    return _add_spines(rng, Skeleton.concatenate(stems), COLUMN_SKIN)


def grow_pad_cactus(rng: Generator, slenderness: float, crowding: float) -> Plant:
    """Return three or four generations of pads, each on the rim of an older one."""
    outward = sample_spiral_directions(rng, 6 - round(2 * crowding))
    bases_m, directions, pads = 0.2 * outward - 0.1 * UP, normalize_vectors(UP + 0.9 * outward), [ROOTSTOCK]
    t = np.array([0.0, 0.12, 0.3, 0.48, 0.64, 0.79, 0.9, 0.97, 1.0])
    outline = np.array([0.25, 0.5, 0.82, 0.98, 1.0, 0.85, 0.6, 0.32, 0.02])
    for _ in range(3 + (slenderness > 0.5)):
        axes_m = directions * rng.uniform(0.36, 0.5, (len(bases_m), 1))
        radii_m = 0.38 * np.linalg.norm(axes_m, axis=1)[:, None] * outline
        pads.append(Skeleton.from_paths(bases_m[:, None] + t[:, None] * axes_m[:, None], radii_m))
        parents = np.repeat(np.arange(len(bases_m)), rng.integers(1, 3, len(bases_m)))
        bases_m = (bases_m + 0.88 * axes_m)[parents]
        directions = normalize_vectors(rng.normal(directions[parents] + 0.3 * UP, 0.45))
    return _add_spines(rng, Skeleton.concatenate(pads), PAD_SKIN)


def grow_cactus(rng: Generator, slenderness: float, crowding: float) -> Plant:
    if slenderness < 0.5:
        return grow_pad_cactus(rng, 2.0 * slenderness, crowding)
    return grow_columnar_cactus(rng, 2.0 * slenderness - 1.0, crowding)
