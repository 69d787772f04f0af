"""Jointed rock for cliffs, and the stones that fall from them.

An outcrop is a union of convex blocks that share their joint directions. Each generation of smaller blocks protrudes a
little from the faces of the previous one, which leaves steps, ledges and overhangs at every scale.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from .primitives import FloatArray, IntArray, Proxy, make_part, merge_proxies, normalize_vectors
from .rocks import JOINT_NORMALS, intersect_half_spaces

OUTCROP_COUNT, SCREE_CLUSTER_COUNT = 4, 5
# For each generation, the number of blocks and the range of their half sizes, relative to the outcrop's.
GENERATIONS = ((4, 0.42, 0.62), (30, 0.14, 0.32), (190, 0.035, 0.13))
LEVEL_COUNT = len(GENERATIONS)  # Level 0 has every generation, and each next level omits one.
# The proportions of a block along the cliff, out of it and upward: a bed, a flake, a column and a cube.
BLOCK_PROPORTIONS = np.array([(1.5, 1.0, 0.4), (1.0, 0.55, 1.5), (0.65, 0.9, 1.7), (1.1, 0.9, 0.9)])
JOINT_SHEAR = np.array([[1.0, 0.12, 0.1], [-0.15, 1.0, 0.0], [0.22, 0.1, 1.0]])
SHAPE_COUNT = 24
WEATHERING_TINT = np.array([0.07, 0.0, -0.09])


class _Block(NamedTuple):
    center: FloatArray
    half_size: FloatArray


def _make_block_shape(rng: Generator, joint_jitter: float, chip_count: int) -> tuple[FloatArray, IntArray]:
    """Return a cube from -1 to 1 with tilted faces, and with `chip_count` corners or edges broken off."""
    chips = normalize_vectors(rng.choice([-1.0, 1.0], (chip_count, 3)) * rng.uniform(0.05, 1.0, (chip_count, 3)))
    normals = np.concatenate([normalize_vectors(JOINT_NORMALS + rng.normal(0, joint_jitter, (6, 3))), chips])
    distances = np.concatenate([np.ones(6), np.abs(chips).sum(axis=1) * rng.uniform(0.62, 0.88, chip_count)])
    points, triangles, _ = intersect_half_spaces(normals, distances)
    vertices, indices = np.unique(points, axis=0, return_inverse=True)
    return vertices, indices[triangles]


def _place_child(rng: Generator, parent: _Block, size: float) -> _Block:
    half_size = np.minimum(size * rng.choice(BLOCK_PROPORTIONS) * rng.uniform(0.8, 1.2, 3), parent.half_size)
    axis = rng.choice(3, p=(0.25, 0.55, 0.2))
    offset = rng.uniform((-1.0, 0.0, -1.0), 1.0) * (0.9 * parent.half_size - 0.6 * half_size)
    side = 1.0 if axis == 1 else rng.choice([-1.0, 1.0])
    offset[axis] = side * (0.92 * parent.half_size[axis] - half_size[axis] * rng.uniform(0.45, 0.95))
    return _Block(parent.center + offset, half_size)


def _make_generations(rng: Generator, shapes: list[tuple[FloatArray, IntArray]]) -> list[Proxy]:
    """Return a mesh for each of `GENERATIONS`. X runs along the cliff, and Y points out of it."""
    blocks: list[_Block] = []
    meshes = []
    for count, min_size, max_size in GENERATIONS:
        sizes = min_size * (max_size / min_size) ** rng.random(count)
        if blocks:
            areas = np.array([block.half_size[0] * block.half_size[2] for block in blocks])
            parents = rng.choice(len(blocks), count, p=areas / areas.sum())
            children = [_place_child(rng, blocks[index], size) for index, size in zip(parents, sizes, strict=True)]
        else:
            centers = rng.uniform((-0.15, -0.4, -0.5), (0.15, 0.0, 0.5), (count, 3))
            centers[:, 0] += np.linspace(-0.55, 0.55, count)
            proportions = np.maximum(rng.permutation(BLOCK_PROPORTIONS), (0.0, 1.1, 0.0))
            children = list(map(_Block, centers, sizes[:, None] * proportions))
        blocks += children
        parts = []
        for block in children:
            vertices, triangles = shapes[rng.integers(len(shapes))]
            # The part of a block that is near its host is occluded, and so is its underside.
            brightness = np.clip(0.62 + 0.4 * vertices[:, 1] + 0.25 * vertices[:, 2], 0.25, 1.2)
            color = rng.uniform(0.8, 1.25) * (1.0 + rng.normal(0, 0.6) * WEATHERING_TINT)
            parts.append(
                make_part((block.center + vertices * block.half_size) @ JOINT_SHEAR, triangles, color, brightness)
            )
        meshes.append(merge_proxies(parts))
    return meshes


def make_outcrops() -> list[Proxy]:
    """Return `OUTCROP_COUNT` models, about 2 wide, for each of the `LEVEL_COUNT` levels of detail in turn."""
    rng = np.random.default_rng(2)
    shapes = [_make_block_shape(rng, 0.13, 8) for _ in range(SHAPE_COUNT)]
    outcrops = [_make_generations(rng, shapes) for _ in range(OUTCROP_COUNT)]
    return [
        merge_proxies(generations[: LEVEL_COUNT - level], smooth=False)
        for level in range(LEVEL_COUNT)
        for generations in outcrops
    ]


def make_scree_clusters() -> list[Proxy]:
    """Return clusters of angular stones, about a meter wide, each stone of which extends below the plane Z = 0."""
    rng = np.random.default_rng(3)
    shapes = [_make_block_shape(rng, 0.25, 6) for _ in range(SHAPE_COUNT // 2)]

    def make_stone(size_m: float) -> Proxy:
        vertices, triangles = shapes[rng.integers(len(shapes))]
        rotation = np.linalg.qr(rng.normal(size=(3, 3)))[0]
        vertices_m = (
            size_m * vertices * rng.uniform((1.0, 0.6, 0.4), (1.4, 1.0, 0.7)) @ (rotation * np.linalg.det(rotation))
        )
        vertices_m += (*rng.uniform(-0.6, 0.6, 2), 0.1 * size_m)
        color = rng.uniform(0.75, 1.25) * (1.0 + rng.normal() * WEATHERING_TINT)
        return make_part(vertices_m, triangles, color, np.clip(0.75 + 0.5 * vertices_m[:, 2] / size_m, 0.55, 1.1))

    return [
        replace(merge_proxies([make_stone(size_m) for size_m in 0.04 * 5.0 ** (rng.random(22) ** 2)]), smooth=False)
        for _ in range(SCREE_CLUSTER_COUNT)
    ]
