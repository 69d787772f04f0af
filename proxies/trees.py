"""Proxy factories for pines, broadleaf trees, palms and dead trees."""

import numpy as np
from numpy.random import Generator

from .primitives import (
    BARK_COLOR,
    UP,
    FloatArray,
    Proxy,
    angle_to_direction,
    interpolate_arrays,
    make_blades,
    make_branches,
    make_fronds,
    make_leaf_cluster,
    make_trunk,
    make_tube,
    merge_proxies,
    normalize_vectors,
    sample_spiral_directions,
)


def _make_pine_tier(rng: Generator, bottom_m: float, top_m: float, radius_m: float, color: FloatArray) -> list[Proxy]:
    """Return a dark conical core, and drooping branches with four foliage triangles on each side."""
    core_path_m = [(0, 0, bottom_m + 1), (0, 0, bottom_m + 0.5), (0, 0, top_m)]
    core = make_tube(core_path_m, [0.1, 0.33 * radius_m, 0.02], 0.4 * color, 7)
    branch_count = int(30 + 9 * radius_m)
    height_fraction, outward = (
        np.linspace(0, 1, branch_count)[:, None] ** 1.2,
        sample_spiral_directions(rng, branch_count),
    )
    taper = 1 - 0.72 * height_fraction - 0.2 * height_fraction**8
    length_m = (radius_m * taper) * rng.uniform(0.72, 1.15, height_fraction.shape)
    droop = rng.uniform(0.35, 0.6, height_fraction.shape) - 0.6 * height_fraction * height_fraction
    base_m = UP * (bottom_m + 0.95 * height_fraction * (top_m - bottom_m) + 0.45 * length_m * (1 - height_fraction))

    def evaluate_branches(t: FloatArray) -> FloatArray:
        """Return the positions, in meters, at the fraction `t` of each branch's length."""
        return np.asarray(base_m + length_m * t * (outward - UP * droop * (1.5 - 0.6 * t)))

    twig_t = np.array([0.12, 0.36, 0.57, 0.76])[:, None, None]
    lateral = np.cross(UP, outward) * np.array([-1.0, 1.0])[:, None, None, None]
    twig_length_m = (length_m + 1.1) * (0.29 - 0.22 * twig_t) * rng.uniform(0.7, 1.25, (2, 4, branch_count, 1))
    twig_offset_m = twig_length_m * (lateral - UP * rng.uniform(0.3, 1.0, twig_length_m.shape))
    tip_m = evaluate_branches(twig_t + 0.3) + twig_offset_m
    brightness = rng.uniform(0.8, 1.2, branch_count) * (0.55 + 0.65 * twig_t[..., 0])
    twigs = make_blades(
        evaluate_branches(twig_t - 0.06), evaluate_branches(twig_t + 0.27), tip_m, color, brightness, 1.35
    )
    return [core, twigs]


def make_pine(rng: Generator, slenderness: float) -> Proxy:
    """Return a trunk with three stacked conical tiers."""
    height_m = 14.0 + 5.0 * slenderness
    radius_m, crown_base_fraction = height_m * (0.27 - 0.1 * slenderness), 0.19 - 0.11 * slenderness
    base_color = interpolate_arrays(np.array([0.056, 0.096, 0.03]), np.array([0.034, 0.074, 0.036]), slenderness)
    color = base_color * rng.uniform(0.92, 1.08, 3)
    parts = [make_trunk([(0, 0, 0.9 * height_m)], [0.25, 0.04])]
    for bottom, top, radius_fraction in ((crown_base_fraction, 0.58, 1.0), (0.42, 0.8, 0.76), (0.68, 1.0, 0.5)):
        parts += _make_pine_tier(rng, bottom * height_m, top * height_m, radius_fraction * radius_m, color)
    return merge_proxies(parts)


def make_broadleaf_tree(rng: Generator, slenderness: float) -> Proxy:
    """Return a trunk that forks into five branches, each ending in a leaf cluster."""
    height_m, crown_spread = 11.0 + 3.0 * slenderness, 0.27 - 0.12 * slenderness
    base_color = interpolate_arrays(np.array([0.066, 0.12, 0.027]), np.array([0.088, 0.135, 0.028]), slenderness)
    color = base_color * rng.uniform(0.92, 1.08, 3)
    bark_color = np.multiply(BARK_COLOR, 1.0 + 1.2 * slenderness)
    fork_m = np.array([*rng.normal(0, 0.2, 2), 0.22 * height_m])
    parts = [make_trunk([fork_m], [0.4 - 0.14 * slenderness, 0.32 - 0.1 * slenderness], bark_color)]
    offsets = [
        *angle_to_direction(np.arange(4) * np.pi / 2 + rng.normal(0, 0.25, 4)),
        rng.normal(0, 0.2, 3) * (1, 1, 0),
    ]
    for offset, height_fraction in zip(offsets, (0.4, 0.56, 0.45, 0.62, 0.77), strict=True):
        center_m = height_m * (
            offset * crown_spread * rng.uniform(0.8, 1.1) + UP * (height_fraction + rng.normal(0, 0.02))
        )
        bend_m = interpolate_arrays(fork_m, center_m, 0.5) + 0.4 * offset - 0.3 * UP
        parts.append(make_tube([fork_m - 0.4 * UP, bend_m, center_m], [0.22, 0.15, 0.07], bark_color, 4))
        radius_m = height_m * rng.uniform(0.21, 0.26) * (1.05 - 0.2 * slenderness)
        parts.append(make_leaf_cluster(rng, center_m, radius_m, color * (0.75 + 0.45 * height_fraction), 24, 0.29))
    return merge_proxies(parts)


def make_palm(rng: Generator, slenderness: float) -> Proxy:
    """Return a curved, ringed trunk with a crown of fronds."""
    t = np.linspace(0.1, 1, 14)[:, None]
    lateral_offset_m = angle_to_direction(rng.uniform(0, 7)) * (0.6 + 2.2 * slenderness) * np.sin(1.9 * t) ** 2
    path_m = UP * t * (8.0 + 6.0 * slenderness) + lateral_offset_m
    radii_m = np.linspace(0.27 - 0.07 * slenderness, 0.15, 15) * (1 + 0.07 * (np.arange(15) % 2))
    crown = make_fronds(rng, path_m[-1], 4.4, 26, -30, np.array([0.06, 0.115, 0.022]) * rng.uniform(0.9, 1.1, 3))
    crown_base = make_tube(path_m[-1] + UP * np.array([[-0.9], [-0.35], [0.3]]), [0.14, 0.36, 0.1], (0.1, 0.075, 0.03))
    return merge_proxies([make_trunk(path_m, list(radii_m), (0.125, 0.105, 0.075)), crown_base, crown])


def make_dead_tree(rng: Generator, slenderness: float) -> Proxy:
    """Return a jittered trunk with six leafless branches."""
    height_m, color = 5.5 + 4.0 * slenderness, (0.125, 0.115, 0.1)
    path_m = UP * np.linspace(0.28, 1, 6)[:, None] * height_m + np.cumsum(rng.normal(0, 0.14, (6, 3)), axis=0)
    radii_m = np.linspace(0.32, 0.09, 7)
    parts = [make_trunk(path_m, list(radii_m), color)]
    for index, outward in enumerate(sample_spiral_directions(rng, 6)):
        direction, length_m = (
            normalize_vectors(outward + UP * (0.3 + 0.08 * index**2)),
            rng.uniform(2.2, 3.4) - 0.2 * index,
        )
        parts += make_branches(rng, path_m[index], direction, length_m, 0.04 + 0.42 * radii_m[index + 1], color, 2)
    return merge_proxies(parts)
