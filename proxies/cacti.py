"""Proxy factories for columnar cacti and pad cacti."""

import numpy as np
from numpy.random import Generator

from .bushes import STEM_MESH
from .primitives import (
    ROOT_DEPTH_M,
    UP,
    FloatArray,
    Proxy,
    angle_to_direction,
    make_octasphere,
    make_part,
    make_tube,
    merge_proxies,
    normalize_vectors,
    sample_spiral_directions,
)

CACTUS_COLOR = np.array([0.085, 0.13, 0.055])
RIB_PROFILE = np.arange(20) % 2  # Around the stem: 1 on a ridge, 0 in a groove.


def _make_ribbed_stem(path_m: list[FloatArray], radius_m: float) -> Proxy:
    """Return a ribbed tube along `path_m`, capped with a dome."""
    dome_m = [path_m[-1] + UP * radius_m * relative_height for relative_height in (0.6, 1.0, 1.15)]
    radii_m = radius_m * np.array([*np.linspace(0.85, 1.0, len(path_m)), 0.82, 0.45, 0.01])[:, None]
    rib_radii_m = radii_m * (0.84 + 0.22 * RIB_PROFILE)
    return make_tube([*path_m, *dome_m], rib_radii_m, CACTUS_COLOR, len(RIB_PROFILE), [0.55 + 0.8 * RIB_PROFILE])


def make_columnar_cactus(rng: Generator, slenderness: float) -> Proxy:
    """Return a ribbed column with two to four arms."""
    height_m = 4.5 + 3.0 * slenderness
    parts = [_make_ribbed_stem([-ROOT_DEPTH_M * UP, 0 * UP, 0.5 * height_m * UP, height_m * UP], 0.33)]
    arm_count = 2 + int(2.99 * slenderness)
    for outward, height_fraction in zip(
        sample_spiral_directions(rng, arm_count), np.linspace(0.3, 0.52, arm_count), strict=True
    ):
        arc_radius_m = rng.uniform(0.85, 1.2)
        arc_m = [
            UP * height_fraction * height_m + arc_radius_m * (np.sin(angle) * outward + 0.7 * (1 - np.cos(angle)) * UP)
            for angle in np.r_[0:1.57:5j]
        ]
        parts.append(_make_ribbed_stem([*arc_m, arc_m[-1] + UP * height_m * rng.uniform(0.12, 0.28)], 0.23))
    return merge_proxies(parts)


def _make_pads(rng: Generator, base_m: FloatArray, direction: FloatArray, depth: int) -> list[Proxy]:
    """Return a flattened ellipsoid, and `depth` recursive levels of pads attached to its rim."""
    vertices, triangles = make_octasphere(1)
    size_m = rng.uniform(0.2, 0.28)
    lateral = normalize_vectors(np.cross(direction, angle_to_direction(rng.uniform(0, 7))))
    axes_m = size_m * np.array([0.8 * lateral, 0.2 * np.cross(direction, lateral), direction])
    center_m = base_m + 0.85 * size_m * direction
    parts = [
        make_part(
            center_m + vertices @ axes_m, triangles, CACTUS_COLOR * (1.25 - 0.1 * depth), 1 + 0.2 * vertices[:, 2]
        )
    ]
    for lateral_offset in rng.permutation([-0.75, 0.0, 0.75])[: rng.integers(1, 3) if depth else 0]:
        rim_direction = normalize_vectors(direction + lateral_offset * lateral)
        parts += _make_pads(
            rng, center_m + 0.8 * size_m * rim_direction, normalize_vectors(rim_direction + 0.3 * UP), depth - 1
        )
    return parts


def _make_pad_cactus(rng: Generator, slenderness: float) -> Proxy:
    parts = [STEM_MESH]
    for outward in sample_spiral_directions(rng, 6 - int(3 * slenderness)):
        direction = normalize_vectors(UP + (1.0 - 0.6 * slenderness) * outward)
        parts += _make_pads(rng, 0.2 * outward - 0.1 * UP, direction, 2 + (slenderness > 0.5))
    return merge_proxies(parts)


def make_cactus(rng: Generator, slenderness: float) -> Proxy:
    """Return a pad cactus if `slenderness` is below 0.5, otherwise a column, so that two asset names yield both."""
    return (
        _make_pad_cactus(rng, 2.0 * slenderness)
        if slenderness < 0.5
        else make_columnar_cactus(rng, 2.0 * slenderness - 1.0)
    )
