"""Plants with a forking crown: broadleaf trees, pines, bushes and dead trees.

Twig tips are scattered in clumps over the crown. Each branch grows toward the centroid of its tips, and forks where
they are divided in two. Its radius follows from their number (the pipe model).
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..primitives import UP, FloatArray, IntArray, normalize_vectors, sample_spiral_directions
from .plant import Plant, TriangleBudget
from .skeleton import Bark, Skeleton, list_trunk_heights_m, sample_trunk_curve
from .sprays import Spray, SprayPoses, vary_color

MAX_FORK_DEPTH = 12
PIPE_EXPONENT = 0.58  # Of the number of tips, in a branch's radius.


@dataclass(frozen=True)
class Crown:
    height_m: float
    radius_m: float
    base_m: float  # The height of the lowest foliage.
    trunk_radius_m: float
    limb_count: int
    clump_count: int
    clump_size_m: tuple[float, float]  # The horizontal and the vertical standard deviation of a clump's tips.
    tips_per_clump: int = 9
    sprays_per_tip: int = 3
    limb_slope: float = 0.9  # The rise of a limb per meter of its reach.
    min_fork_m: float = 2.0  # The height of the lowest limb on the trunk.
    taper: float = 0.2  # 0 is an ellipsoid, and 1 narrows to a point at the top.
    crookedness: float = 0.1
    droop: float = 0.2  # Of the sprays. A negative value turns them up.


def _sample_clumps(rng: Generator, crown: Crown) -> FloatArray:
    """Return the centers of the clumps, most of which lie near the crown's uneven surface."""
    count, half_height_m = crown.clump_count, (crown.height_m - crown.base_m) / 2
    z = np.linspace(0.98, -0.8, count)[:, None]
    directions = sample_spiral_directions(rng, count) * np.sqrt(1 - z * z) * (1 - crown.taper * z) + z * UP
    lobes = np.sin(directions @ rng.normal(0, 2.2, (3, 3)) + rng.uniform(0, 7, 3)).sum(axis=1, keepdims=True)
    depths = (1.0 - 0.5 * rng.uniform(size=(count, 1)) ** 2.5) * (1.0 + 0.13 * lobes * (1.0, 1.0, 0.3))
    semi_axes_m = np.array([crown.radius_m, crown.radius_m, half_height_m]) - crown.clump_size_m[0]
    return np.asarray(directions * depths * semi_axes_m + (crown.base_m + half_height_m) * UP)


def _compute_group_means(values: FloatArray, groups: IntArray) -> FloatArray:
    return np.column_stack([np.bincount(groups, column) for column in values.T]) / np.bincount(groups)[:, None]


def _grow_branches(
    rng: Generator, crown: Crown, tips_m: FloatArray, groups: IntArray, starts_m: FloatArray
) -> tuple[Skeleton, FloatArray]:
    """Return one branch for each of `tips_m`, and its last direction. Each of `groups` is a limb from `starts_m`."""
    tip_count = len(tips_m)
    # Of the tips that share a node, the farthest one owns it, so that its branch continues through the fork.
    ranks = np.argsort(np.argsort(np.linalg.norm(tips_m - starts_m, axis=1)))
    nodes_m, counts, is_owner = [starts_m], [np.full(tip_count, 2)], [np.zeros(tip_count, bool)]
    for depth in range(MAX_FORK_DEPTH):
        group_sizes, centroids_m = np.bincount(groups), _compute_group_means(tips_m, groups)[groups]
        remaining_m, group_shape = centroids_m - nodes_m[-1], (len(group_sizes), 3)
        deflection = rng.normal(0, crown.crookedness, group_shape)[groups] + (0.05 if depth else -0.03) * UP
        step_m = (
            remaining_m * (0.33 if depth else 0.4) + np.linalg.norm(remaining_m, axis=1)[:, None] * deflection * 0.6
        )
        max_ranks = np.zeros(len(group_sizes), int)
        np.maximum.at(max_ranks, groups, ranks)
        is_owner.append((max_ranks[groups] == ranks) & (counts[-1] > 1))
        counts.append(group_sizes[groups] if depth < MAX_FORK_DEPTH - 1 else np.ones(tip_count, int))
        nodes_m.append(np.where(counts[-1][:, None] > 1, nodes_m[-1] + step_m, tips_m))
        # One power iteration approximates the axis along which the tips are spread most.
        offsets_m = tips_m - centroids_m
        weights = np.vecdot(offsets_m, rng.normal(size=group_shape)[groups])[:, None]
        is_beyond = np.vecdot(offsets_m, _compute_group_means(offsets_m * weights, groups)[groups]) > 0
        groups = np.unique(2 * groups + is_beyond, return_inverse=True)[1]
    is_branch_node, node_counts = np.transpose(is_owner), np.transpose(counts)
    is_start = np.roll(is_branch_node, -1, axis=1) & ~is_branch_node
    node_counts = np.where(is_start, np.roll(node_counts, -1, axis=1), np.where(node_counts > 1, node_counts, 0.3))
    is_point = is_branch_node | is_start
    point_counts = is_point.sum(axis=1)
    radii_m = crown.trunk_radius_m * (node_counts[is_point] / tip_count) ** PIPE_EXPONENT
    branches = Skeleton(np.stack(nodes_m, axis=1)[is_point], radii_m, point_counts[point_counts > 0])
    ends = np.cumsum(point_counts) - 1
    directions = normalize_vectors(branches.points_m[ends] - branches.points_m[ends - 1])
    return branches.subdivide_segments(rng, 0.5 * crown.crookedness), directions


def grow_crown(rng: Generator, crown: Crown, bark: Bark, spray: Spray, budget: TriangleBudget) -> Plant:
    evaluate_trunk = sample_trunk_curve(rng, 0.3 * crown.crookedness * crown.height_m)
    clumps_m = _sample_clumps(rng, crown)
    clumps_m[:, :2] += evaluate_trunk(clumps_m[:, 2])[:, :2]
    seeds_m = clumps_m[np.linspace(0, len(clumps_m) - 1, crown.limb_count).astype(int)]
    limbs = np.repeat(np.linalg.norm(clumps_m[:, None] - seeds_m, axis=2).argmin(axis=1), crown.tips_per_clump)
    tips_m = rng.normal(np.repeat(clumps_m, crown.tips_per_clump, axis=0), np.take(crown.clump_size_m, [0, 0, 1]))
    tips_m[:, 2] = np.abs(tips_m[:, 2])

    centroids_m = _compute_group_means(tips_m, limbs)
    reach_m = np.maximum(np.linalg.norm(centroids_m - evaluate_trunk(centroids_m[:, 2]), axis=1), 0.5 * crown.radius_m)
    forks_m = np.maximum(
        centroids_m[:, 2] - crown.limb_slope * reach_m, crown.min_fork_m * rng.uniform(1.0, 1.6, len(reach_m))
    )
    heights_m = list_trunk_heights_m(forks_m.max())
    tip_fractions = np.clip((forks_m[limbs] - heights_m[:, None]) / 0.7 + 1.0, 0.0, 1.0).mean(axis=1)
    radii_m = crown.trunk_radius_m * tip_fractions**0.5 * (1.0 - 0.012 * np.maximum(heights_m, 0.0))
    radii_m[-1] *= 0.6
    branches, directions = _grow_branches(rng, crown, tips_m, limbs, evaluate_trunk(forks_m)[limbs])
    skeleton = Skeleton.concatenate([Skeleton.from_paths(evaluate_trunk(heights_m), radii_m), branches])

    tips = np.repeat(np.arange(len(tips_m)), crown.sprays_per_tip)
    half_height_m = (crown.height_m - crown.base_m) / 2
    offsets = (tips_m[tips] - (crown.base_m + half_height_m) * UP) / (crown.radius_m, crown.radius_m, half_height_m)
    outward = normalize_vectors(offsets)
    exposure = 0.72 + 0.3 * np.minimum(np.linalg.norm(offsets, axis=1), 1.0) + 0.14 * offsets[:, 2]
    poses = SprayPoses.from_directions(
        tips_m[tips],
        rng.normal(0.5 * directions[tips] + 0.5 * outward, 0.6) * (1.0, 1.0, 0.55) - crown.droop * UP,
        rng.normal(UP + 0.8 * outward * (1, 1, 0), 0.3),
        rng.uniform(0.8, 1.2, len(tips)),
        vary_color(rng, 1.0, (crown.clump_count,), 0.09)[tips // crown.tips_per_clump] * exposure[:, None],
    )
    return Plant(skeleton, bark, spray, poses, budget)
