"""Plants whose sprays radiate from one point or from the ground: palms, ferns and reeds."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ..primitives import ROOT_DEPTH_M, UP, FloatArray, angle_to_direction, interpolate_arrays, sample_spiral_directions
from .broadleaves import BUSH_BARK
from .plant import BUSH_BUDGET, TREE_BUDGET, Plant
from .skeleton import Bark, Skeleton, list_trunk_heights_m
from .sprays import SprayPoses, make_frond, make_reed_stalk, vary_color

PALM_BARK = Bark((0.13, 0.11, 0.08), (0.11, 0.08, 0.045), (0.09, 0.075, 0.05), 1.0, (1.5, 7.0), (14, 8, 6, 3))
ROOTSTOCK = Skeleton.from_paths(np.outer([-ROOT_DEPTH_M, 0.05], UP), [0.06, 0.04])


def arrange_fronds(
    rng: Generator, origin_m: FloatArray, length_m: float, count: int, min_pitch_deg: float
) -> SprayPoses:
    """Return `count` poses around `origin_m`. With age, a frond sinks to `min_pitch_deg` and turns yellow."""
    age, outward = np.linspace(0, 1, count)[:, None], sample_spiral_directions(rng, count)
    pitch_rad = np.radians(82 + (min_pitch_deg - 82) * age)
    return SprayPoses.from_directions(
        origin_m + 0.03 * length_m * outward,
        outward * np.cos(pitch_rad) + UP * np.sin(pitch_rad),
        rng.normal(UP * np.cos(pitch_rad) - outward * np.sin(pitch_rad), 0.15),
        length_m * rng.uniform(0.8, 1.1, count),
        vary_color(rng, 1.0, (count,), 0.07) * (1 + age**8 * (1.4, 0.1, 0.3)),
    )


def grow_palm(rng: Generator, slenderness: float, crowding: float) -> Plant:
    """Return a curved, ringed trunk with a crown of fronds."""
    height_m = 8.0 + 5.0 * slenderness + 1.5 * crowding
    heights_m = list_trunk_heights_m(height_m, 0.3)
    t = np.maximum(heights_m, 0.0)[:, None] / height_m
    lean_m = angle_to_direction(rng.uniform(0, 7)) * (0.5 + 1.6 * slenderness + crowding) * np.sin(1.7 * t) ** 2
    path_m = heights_m[:, None] * UP + lean_m
    radii_m = np.interp(height_m - heights_m, (0.0, 0.4, 1.2, height_m), (0.1, 0.27, 0.14, 0.23 - 0.05 * slenderness))
    poses = arrange_fronds(rng, path_m[-1] - 0.2 * UP, 4.4, 30, -35)
    frond = make_frond(rng, 52, 0.22, 0.55, (0.065, 0.12, 0.025))
    return Plant(Skeleton.from_paths(path_m, radii_m), PALM_BARK, frond, poses, TREE_BUDGET)


def grow_fern(rng: Generator, slenderness: float, crowding: float) -> Plant:
    poses = arrange_fronds(rng, 0.0 * UP, 1.5 + 0.7 * slenderness, int(18 - 6 * crowding), 35)
    return Plant(ROOTSTOCK, BUSH_BARK, make_frond(rng, 28, 0.17, 0.15, (0.052, 0.105, 0.024)), poses, BUSH_BUDGET)


def arrange_stalks(rng: Generator, count: int, radius_m: float, height_m: float) -> SprayPoses:
    """Return `count` poses on a disk, which lean outward."""
    offsets = sample_spiral_directions(rng, count) * np.sqrt(rng.uniform(0, 1, (count, 1)))
    return SprayPoses.from_directions(
        offsets * radius_m,
        rng.normal(UP + 0.14 * offsets, 0.07),
        angle_to_direction(rng.normal(0, 1.0, count)),
        height_m * rng.uniform(0.6, 1.05, count),
        vary_color(rng, 1.0, (count,), 0.16),
    )


def grow_reeds(rng: Generator, slenderness: float, crowding: float) -> Plant:
    color = interpolate_arrays(np.array([0.075, 0.125, 0.03]), np.array([0.13, 0.14, 0.045]), slenderness)
    poses = arrange_stalks(rng, 70, 1.05 - 0.2 * crowding, 1.7 + 0.8 * slenderness)
    budget = replace(BUSH_BUDGET, blades=(840, 48))
    return Plant(ROOTSTOCK, BUSH_BARK, make_reed_stalk(rng, color, (0.13, 0.09, 0.06)), poses, budget)
