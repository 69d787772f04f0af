"""Proxy factories for leafy bushes, dry bushes, fan-leaved plants and reeds."""

import numpy as np
from numpy.random import Generator

from .primitives import (
    ROOT_DEPTH_M,
    UP,
    Proxy,
    interpolate_arrays,
    make_blades,
    make_branches,
    make_fronds,
    make_leaf_cluster,
    make_leaves,
    make_tube,
    merge_proxies,
    normalize_vectors,
    sample_spiral_directions,
)

STEM_MESH = make_tube([(0, 0, -ROOT_DEPTH_M), (0, 0, 0.3)], [0.1, 0.07], side_count=4)


def make_leafy_bush(rng: Generator, slenderness: float) -> Proxy:
    """Return three leaf clusters around a higher central one."""
    color = interpolate_arrays(np.array([0.085, 0.115, 0.03]), np.array([0.052, 0.1, 0.03]), slenderness) * rng.uniform(
        0.9, 1.1, 3
    )
    outer_centers_m = (
        sample_spiral_directions(rng, 3) * rng.uniform(0.6, 1.1, (3, 1)) * (1.1 - 0.5 * slenderness) + 0.2 * UP
    )
    centers_m = [*outer_centers_m, UP * (0.55 + 0.7 * slenderness)]
    clusters = (make_leaf_cluster(rng, center_m, rng.uniform(0.65, 0.95), color, 12, 0.11) for center_m in centers_m)
    return merge_proxies([STEM_MESH, *clusters])


def make_dry_bush(rng: Generator, slenderness: float) -> Proxy:
    """Return radial twigs with small, sparse leaves."""
    twigs = []
    for outward, slope in zip(sample_spiral_directions(rng, 11), np.linspace(0.2, 2.0, 11), strict=True):
        direction = normalize_vectors(outward + slope * UP)
        twigs += make_branches(rng, -0.1 * UP, direction, 0.65 + 0.3 * slenderness, 0.025, (0.15, 0.11, 0.075), 1)
    wood = merge_proxies(twigs)
    outer_vertices_m = wood.vertices_m[np.linalg.norm(wood.vertices_m, axis=1) > 0.4]
    centers_m = rng.choice(outer_vertices_m, 520) + rng.normal(0, 0.08, (520, 3))
    color = interpolate_arrays(np.array([0.21, 0.17, 0.08]), np.array([0.14, 0.155, 0.09]), slenderness)
    return merge_proxies(
        [
            STEM_MESH,
            wood,
            make_leaves(rng, centers_m, normalize_vectors(centers_m + UP), 0.07, color, rng.uniform(0.7, 1.25, 520)),
        ]
    )


def make_fan_plant(rng: Generator, slenderness: float) -> Proxy:
    """Return a rosette of fronds at ground level."""
    return merge_proxies(
        [STEM_MESH, make_fronds(rng, 0.1 * UP, 1.5 + 0.8 * slenderness, 14, 35, np.array([0.055, 0.115, 0.025]))]
    )


def make_reeds(rng: Generator, slenderness: float) -> Proxy:
    """Return a clump of bent blades that extend below ground level, and 12 stalks with seed heads."""
    blade_count, height_m = 130, 1.5 + 0.9 * slenderness
    base_m = sample_spiral_directions(rng, blade_count) * 0.95 * np.sqrt(rng.uniform(0, 1, (blade_count, 1)))
    tilt = (0.3 * base_m + rng.normal((0.08, 0, 0), 0.13, (blade_count, 3))) * (1, 1, 0)
    length_m = height_m * rng.uniform(0.5, 1.0, (blade_count, 1))
    bend_m, tip_m = base_m + length_m * (0.55 * UP + 0.3 * tilt), base_m + length_m * (UP + tilt)
    half_width_m, brightness = 0.032 * sample_spiral_directions(rng, blade_count), rng.uniform(0.75, 1.25, blade_count)
    color = interpolate_arrays(np.array([0.1, 0.15, 0.035]), np.array([0.19, 0.18, 0.06]), slenderness)
    root_m = base_m - 0.3 * length_m * tilt - 1.2 * UP
    parts = [
        make_blades(bend_m - half_width_m, bend_m + half_width_m, tip_m, color, brightness, 1.5),
        make_blades(bend_m + half_width_m, bend_m - half_width_m, root_m, color, brightness, 0.3),
    ]
    for start_m, stalk_tilt in zip(base_m[:12], 0.4 * tilt[:12], strict=True):
        path_m = start_m + (UP + stalk_tilt) * height_m * rng.uniform(0.85, 1.1) * np.c_[[-0.5, 0.84, 0.86, 0.98, 1]]
        parts.append(make_tube(path_m, [0.012, 0.008, 0.03, 0.028, 0.003], (0.1, 0.06, 0.03), 3))
    return merge_proxies([STEM_MESH, *parts])
