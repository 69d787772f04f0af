"""Ground cover patches about 5 m wide. Their vertex colors are factors that multiply the terrain's albedo."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from .primitives import (
    BLADE_TRANSLUCENCY,
    UP,
    FloatArray,
    Proxy,
    make_blades,
    make_leaf_cluster,
    make_octasphere,
    make_part,
    merge_proxies,
    sample_spiral_directions,
)
from .rocks import STONE_COLOR, make_rock


def sample_disk(rng: Generator, count: int, radius_m: float) -> FloatArray:
    """Return `count` points that are spread evenly over a horizontal disk."""
    return sample_spiral_directions(rng, count) * radius_m * np.sqrt(rng.uniform(0, 1, (count, 1)))


def _make_pyramid(rng: Generator, center_m: FloatArray, size_m: float, translucency: float) -> Proxy:
    """Return a jittered pyramid of four triangles, darker at its base."""
    vertices, triangles = make_octasphere(0)
    vertices_m = center_m + size_m * (vertices[:5] + rng.normal(0, 0.15, (5, 3))) * (1.25, 1.25, 1.0) - 0.05 * UP
    return make_part(vertices_m, triangles[::2], np.ones(3), 0.7 + 0.4 * vertices[:5, 2], translucency)


def _make_tussock_patch(rng: Generator, low_detail: bool) -> Proxy:
    blade_count, parts = 2 if low_detail else 16, []
    for center_m in sample_disk(rng, 16, 2.6):
        outward = sample_spiral_directions(rng, blade_count)
        height_m = (0.3 + 0.75 * rng.uniform() ** 2) * rng.uniform(0.6, 1.0, (blade_count, 1))
        base_m = center_m + 0.12 * outward - 0.05 * UP
        half_width_m = (0.4 if low_detail else 0.075) * np.cross(outward, UP)
        tip_m = base_m + height_m * (UP + outward * rng.uniform(0.1, 1.0, (blade_count, 1)))
        color = np.array([1.0, 1.0, 0.8]) + rng.uniform(0, 1) ** 2 * np.array([0.7, 0.35, 0.3])
        # Fewer blades cast fewer shadows on each other, so darken them to compensate.
        brightness = rng.uniform(0.7, 1.0, blade_count) * (0.8 if low_detail else 1.0)
        parts.append(make_blades(base_m - half_width_m, base_m + half_width_m, tip_m, color, brightness, 1.5))
    return merge_proxies(parts)


def _make_scrub_patch(rng: Generator, low_detail: bool) -> Proxy:
    shrubs = zip(sample_disk(rng, 7, 2.2), rng.uniform(0.4, 1.0, 7), strict=True)
    if low_detail:
        return merge_proxies([_make_pyramid(rng, center_m, size_m, BLADE_TRANSLUCENCY) for center_m, size_m in shrubs])
    return merge_proxies(
        [make_leaf_cluster(rng, center_m + 0.1 * UP, size_m, np.ones(3), 3, 0.19) for center_m, size_m in shrubs]
    )


def _make_stone_patch(rng: Generator, low_detail: bool) -> Proxy:
    parts = []
    for center_m, scale in zip(sample_disk(rng, 4, 2.4), (0.55, 0.36, 0.26, 0.18), strict=True):
        stone = make_rock(rng, rng.uniform(0, 0.5))
        stone = replace(
            stone, vertices_m=center_m + scale * (stone.vertices_m - 0.3 * UP), colors=stone.colors / STONE_COLOR
        )
        parts.append(_make_pyramid(rng, center_m, scale, 0.0) if low_detail else stone)
    return merge_proxies(parts)


def make_ground_cover_patches() -> list[Proxy]:
    """Return the tussock, scrub and stone patches, followed by versions of a few dozen triangles each.

    The low-detail versions are needed because EEVEE processes every triangle, however small it is on screen.
    """
    factories = (_make_tussock_patch, _make_scrub_patch, _make_stone_patch)
    return [factory(np.random.default_rng(1), low_detail) for low_detail in (False, True) for factory in factories]


TUFT_BLADE_COUNT = 64


def generate_tuft_geometry() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return a grass tuft's vertices and triangles, and each vertex's fraction of the blade length and its dryness.

    Each blade has five triangles and bends outward. Horizontal coordinates are computed as complex numbers.
    """
    rng = np.random.default_rng(1)
    angle, root_radius_m, length_m, bend, dryness = rng.uniform(
        (0, 0, 0.14, 0.1, 0), (math.tau, 0.28, 0.48, 1.0, 1), (TUFT_BLADE_COUNT, 5)
    ).T[:, :, None]
    blade_fraction = np.array([0.0, 0.0, 0.42, 0.42, 0.75, 0.75, 1.0])
    lateral_offset_m = np.array([-0.8, 0.8, -1.0, 1.0, -0.75, 0.75, 0.0]) * 0.004
    root_xy = root_radius_m * np.exp(1j * rng.uniform(0, math.tau, (TUFT_BLADE_COUNT, 1)))
    vertex_xy = root_xy + np.exp(1j * angle) * (0.8 * bend * length_m * blade_fraction**2 + 1j * lateral_offset_m)
    height_m = length_m * (blade_fraction - 0.5 * bend**2 * blade_fraction**3) - 0.02
    vertices = np.stack([vertex_xy.real, vertex_xy.imag, height_m], axis=-1).reshape(-1, 3)
    blade_faces = [[0, 1, 3], [0, 3, 2], [2, 3, 5], [2, 5, 4], [4, 5, 6]]
    faces = (len(blade_fraction) * np.arange(TUFT_BLADE_COUNT)[:, None, None] + blade_faces).reshape(-1, 3)
    return vertices, faces, np.tile(blade_fraction, TUFT_BLADE_COUNT), np.repeat(dryness**5, len(blade_fraction))
