"""Broadleaf trees, bushes, hedges and dead trees.

Like every species, each takes the asset's slenderness, and the variant's crowding: from 0 for a plant that has grown in
the open, to 1 for one that has lost its lower branches in a dense stand.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ..building_catalog import HEDGE_ASSET, PROP_FOOTPRINTS_M
from ..primitives import FloatArray, interpolate_arrays
from .crowns import Crown, grow_crown
from .plant import BUSH_BUDGET, LEAFLESS_BUDGET, TREE_BUDGET, Plant, TriangleBudget
from .skeleton import Bark, Skeleton
from .sprays import SprayPoses, make_leaf_spray

OAK_BARK = Bark((0.088, 0.074, 0.056), (0.055, 0.045, 0.033), (0.055, 0.062, 0.028))
BIRCH_BARK = Bark((0.33, 0.315, 0.28), (0.05, 0.035, 0.028), (0.065, 0.06, 0.045), 1.8, (2.5, 6.0))
DEAD_BARK = Bark((0.125, 0.115, 0.1), (0.09, 0.08, 0.068), (0.06, 0.06, 0.038), 2.0, (14.0, 0.7))
BUSH_BARK = Bark((0.075, 0.06, 0.045), (0.07, 0.05, 0.035), (0.06, 0.05, 0.035), side_counts=(6, 4, 3, 3))
DRY_BARK = replace(BUSH_BARK, color=(0.11, 0.09, 0.065), thin_color=(0.14, 0.11, 0.075), base_height_m=0.2)


def _blend_colors(start: tuple[float, ...], end: tuple[float, ...], fraction: float) -> FloatArray:
    return interpolate_arrays(np.array(start), np.array(end), fraction)


def grow_oak(rng: Generator, slenderness: float, crowding: float) -> Plant:
    """Return a tree with a broad crown on a few crooked limbs."""
    height_m = 11.5 + 2.5 * slenderness + 2.0 * crowding
    crown = Crown(
        height_m,
        radius_m=5.2 - 1.2 * slenderness - 0.9 * crowding,
        base_m=1.2 + 3.2 * crowding,
        trunk_radius_m=0.36 - 0.1 * crowding,
        limb_count=9,
        clump_count=50,
        clump_size_m=(0.55, 0.3),
        limb_slope=0.7,
        min_fork_m=1.7 + 2.0 * crowding,
        crookedness=0.13,
    )
    return grow_crown(rng, crown, OAK_BARK, make_leaf_spray(rng, 0.72, 30, 0.13, (0.062, 0.11, 0.025)), TREE_BUDGET)


def grow_birch(rng: Generator, slenderness: float, crowding: float) -> Plant:
    """Return a white-barked tree whose trunk continues through a narrow crown of hanging twigs."""
    crown = Crown(
        12.0 + 2.0 * slenderness + 1.5 * crowding,
        radius_m=4.3 - 0.9 * slenderness - 0.5 * crowding,
        base_m=2.0 + 2.6 * crowding,
        trunk_radius_m=0.21 - 0.05 * crowding,
        limb_count=18,
        clump_count=56,
        clump_size_m=(0.42, 0.42),
        tips_per_clump=8,
        limb_slope=1.2,
        min_fork_m=2.0 + 1.5 * crowding,
        taper=0.4,
        droop=0.6,
    )
    return grow_crown(
        rng, crown, BIRCH_BARK, make_leaf_spray(rng, 0.78, 34, 0.11, (0.078, 0.122, 0.026), 0.4), TREE_BUDGET
    )


def grow_broadleaf_tree(rng: Generator, slenderness: float, crowding: float) -> Plant:
    return (grow_oak if slenderness < 0.6 else grow_birch)(rng, slenderness, crowding)


def grow_dead_tree(rng: Generator, slenderness: float, crowding: float) -> Plant:
    """Return a weathered, leafless tree. With `crowding`, fewer of its branches remain."""
    height_m = 8.5 + 4.0 * slenderness
    crown = Crown(
        height_m,
        radius_m=4.2 - 1.2 * slenderness - crowding,
        base_m=0.25 * height_m,
        trunk_radius_m=0.3,
        limb_count=7,
        clump_count=int(24 - 12 * crowding),
        clump_size_m=(0.5, 0.5),
        tips_per_clump=6,
        crookedness=0.17,
    )
    tree = grow_crown(rng, crown, DEAD_BARK, make_leaf_spray(rng, 0.5, 10, 0.07, (0.16, 0.1, 0.05)), LEAFLESS_BUDGET)
    return replace(tree, poses=SprayPoses(*(values[:0] for values in vars(tree.poses).values())))


def _make_bush_crown(height_m: float, radius_m: float, clump_count: int) -> Crown:
    """Return a dome whose stems fork at the ground."""
    return Crown(
        height_m,
        radius_m,
        base_m=-0.25 * height_m,
        trunk_radius_m=0.06,
        limb_count=7,
        clump_count=clump_count,
        clump_size_m=(0.16, 0.13),
        tips_per_clump=4,
        limb_slope=9.0,
        min_fork_m=-0.1,
        taper=0.0,
        droop=-0.15,
    )


def grow_leafy_bush(rng: Generator, slenderness: float, crowding: float) -> Plant:
    crown = _make_bush_crown(1.45 + 0.7 * slenderness + 0.2 * crowding, 1.5 - 0.4 * slenderness - 0.2 * crowding, 28)
    color = _blend_colors((0.09, 0.125, 0.03), (0.055, 0.11, 0.03), slenderness)
    return grow_crown(rng, crown, BUSH_BARK, make_leaf_spray(rng, 0.4, 26, 0.07, color), BUSH_BUDGET)


def grow_dry_bush(rng: Generator, slenderness: float, crowding: float) -> Plant:
    crown = _make_bush_crown(0.85 + 0.3 * slenderness, 0.95 - 0.2 * crowding, 18)
    color = _blend_colors((0.16, 0.14, 0.065), (0.11, 0.13, 0.08), slenderness)
    return grow_crown(rng, crown, DRY_BARK, make_leaf_spray(rng, 0.33, 26, 0.05, color, 0.24), BUSH_BUDGET)


def grow_hedge(rng: Generator, _slenderness: float, crowding: float) -> Plant:
    """Return a row of narrow bushes along X. Its ends overlap the next pieces of a hedgerow."""
    (length_m, width_m), bush_count = PROP_FOOTPRINTS_M[HEDGE_ASSET], 4
    crown = replace(_make_bush_crown(1.45 + 0.2 * crowding, 0.55 * width_m, 16), base_m=-0.1)
    spray, budget = (
        make_leaf_spray(rng, 0.33, 26, 0.075, (0.058, 0.105, 0.026)),
        TriangleBudget((2400, 500, 100, 6), (860, 48)),
    )
    skeletons, poses = [], []
    for index in range(bush_count):
        bush = grow_crown(rng, crown, BUSH_BARK, spray, budget)
        offset_m = np.array([((index + 0.5) / bush_count - 0.5) * length_m, 0.0, 0.0])
        skeletons.append(replace(bush.skeleton, points_m=bush.skeleton.points_m + offset_m))
        poses.append((bush.poses.origins_m + offset_m, bush.poses.axes, bush.poses.tints))
    all_poses = SprayPoses(*map(np.concatenate, zip(*poses, strict=True)))
    return Plant(Skeleton.concatenate(skeletons), BUSH_BARK, spray, all_poses, budget)
