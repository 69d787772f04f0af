"""Spruces and pines."""

import numpy as np
from numpy.random import Generator

from ..primitives import UP, FloatArray, interpolate_arrays, normalize_vectors, sample_spiral_directions
from .crowns import Crown, grow_crown
from .leaves import sample_systematically
from .plant import TREE_BUDGET, Plant
from .skeleton import Bark, Skeleton, list_trunk_heights_m, sample_trunk_curve
from .sprays import SprayPoses, make_needle_spray, vary_color

SPRUCE_BARK = Bark((0.08, 0.06, 0.046), (0.055, 0.044, 0.034), (0.055, 0.056, 0.032), furrows_per_m=(16.0, 7.0))
PINE_BARK = Bark((0.16, 0.082, 0.042), (0.08, 0.05, 0.03), (0.08, 0.06, 0.046), 8.0, (10.0, 2.5))
BRANCH_COUNT, DEAD_BRANCH_COUNT, SPRAY_COUNT = 110, 16, 1350


def _evaluate_branches(bases_m: FloatArray, reaches_m: FloatArray, slopes: FloatArray, t: FloatArray) -> FloatArray:
    """Return the points at the fraction `t` of branches that start with `slopes`, and turn up at their tips."""
    return np.asarray(
        bases_m + t * reaches_m + UP * np.linalg.norm(reaches_m, axis=-1)[..., None] * (slopes * t + 0.24 * t**3)
    )


def grow_spruce(rng: Generator, slenderness: float, crowding: float) -> Plant:
    """Return a conical tree with whorls of sagging branches, and dead ones below them."""
    height_m = 14.0 + 5.0 * slenderness + crowding
    radius_m, base_m = height_m * (0.29 - 0.09 * slenderness - 0.04 * crowding), 1.9 + 2.6 * crowding
    evaluate_trunk, heights_m = sample_trunk_curve(rng, 0.06), list_trunk_heights_m(height_m, 1.2)
    trunk = Skeleton.from_paths(evaluate_trunk(heights_m), np.interp(heights_m, (0, height_m), (0.24, 0.012)))

    # The fraction of the crown's height is negative for dead branches. Five live ones form a whorl.
    fractions = np.r_[np.arange(BRANCH_COUNT) // 5 * 5 / BRANCH_COUNT, -np.linspace(0.01, 0.6, DEAD_BRANCH_COUNT)]
    is_alive = fractions >= 0
    fractions = np.where(is_alive, np.abs(fractions + rng.normal(0, 0.006, len(fractions))) ** 0.9, fractions)
    bases_m = evaluate_trunk(base_m + fractions * np.where(is_alive, height_m - base_m, base_m))
    lengths_m = np.where(is_alive, radius_m * (1.0 - fractions) ** 0.9 * np.minimum(0.8 + 2 * fractions, 1.0), 1.1)
    lengths_m *= rng.uniform(np.where(is_alive, 0.68, 0.3), 1.15)
    reaches_m = sample_spiral_directions(rng, len(fractions)) * lengths_m[:, None]
    slopes = rng.normal(-0.5 - 0.15 * slenderness + 1.0 * fractions**2, 0.07)[:, None]
    t = np.linspace(0, 1, 5)[:, None]
    paths_m = _evaluate_branches(bases_m[:, None], reaches_m[:, None], slopes[:, None], t)
    branches = Skeleton.from_paths(paths_m, (0.008 + 0.009 * lengths_m[:, None]) * (1.0 - 0.8 * t.T))

    indices = sample_systematically((lengths_m + 0.45) * is_alive, SPRAY_COUNT)
    counts = np.bincount(indices)
    ranks = np.cumsum(counts)[indices] - 1 - np.arange(SPRAY_COUNT)  # 0 at a branch's tip.
    t = (0.92 - 0.75 * (ranks / counts[indices]) ** 1.2)[:, None]
    origins_m, ahead_m = (
        _evaluate_branches(bases_m[indices], reaches_m[indices], slopes[indices], t + offset) for offset in (0, 0.05)
    )
    forward, sides = normalize_vectors(ahead_m - origins_m), ((-1.0) ** ranks * (ranks > 0))[:, None]
    is_hanging = (ranks % 3 == 2)[:, None]
    right = np.cross(forward, UP)
    directions = forward * np.where(is_hanging, 0.5, 1.0) + sides * right * np.where(is_hanging, 0.35, 0.95)
    directions -= UP * np.abs(sides) * np.where(is_hanging, 0.7 + 0.6 * slenderness, 0.3)
    poses = SprayPoses.from_directions(
        origins_m,
        rng.normal(directions, 0.13),
        rng.normal(UP + sides * right * np.where(is_hanging, 2.0, 0.4) + 0.3 * forward, 0.2),
        np.minimum(0.55 + 0.3 * lengths_m[indices], 1.2) * (1.15 - 0.35 * t[:, 0]) * rng.uniform(0.85, 1.15, len(t)),
        vary_color(rng, 1.0, (len(fractions),), 0.07)[indices] * (0.68 + 0.45 * t),
    )
    color = interpolate_arrays(np.array([0.055, 0.1, 0.032]), np.array([0.04, 0.082, 0.038]), slenderness)
    spray = make_needle_spray(rng, 0.9, 14, 0.072, -0.15, color)
    return Plant(Skeleton.concatenate([trunk, branches]), SPRUCE_BARK, spray, poses, TREE_BUDGET)


def grow_pine(rng: Generator, slenderness: float, crowding: float) -> Plant:
    """Return a tree with a long, reddish trunk and flat clumps of upturned shoots."""
    height_m = 14.0 + 4.0 * slenderness + 1.5 * crowding
    base_m = height_m * (0.14 + 0.24 * crowding)
    crown = Crown(
        height_m,
        radius_m=4.1 - 0.6 * crowding,
        base_m=base_m,
        trunk_radius_m=0.25,
        limb_count=24,
        clump_count=52,
        tips_per_clump=7,
        clump_size_m=(0.48, 0.15),
        limb_slope=0.3,
        min_fork_m=0.7 * base_m,
        taper=0.7,
        crookedness=0.09,
        droop=-0.2,
    )
    return grow_crown(
        rng, crown, PINE_BARK, make_needle_spray(rng, 0.55, 7, 0.1, 0.45, (0.058, 0.1, 0.04)), TREE_BUDGET
    )


def grow_conifer(rng: Generator, slenderness: float, crowding: float) -> Plant:
    return (grow_pine if slenderness < 0.3 else grow_spruce)(rng, slenderness, crowding)
