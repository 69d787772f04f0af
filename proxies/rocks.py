"""Proxy factories for boulders, assembled from random convex polyhedra."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations, pairwise

import numpy as np
from numpy.random import Generator

from .primitives import (
    UP,
    FloatArray,
    IntArray,
    Proxy,
    make_octasphere,
    make_part,
    merge_proxies,
    normalize_vectors,
    sample_spiral_directions,
)

STONE_COLOR = (0.17, 0.16, 0.145)
JOINT_NORMALS = np.concatenate([np.eye(3), -np.eye(3)])
EDGE_SHARPNESS, SPALL_COUNT = 18.0, 16


@cache
def _list_index_triples(count: int) -> IntArray:
    return np.array(list(combinations(range(count), 3)))


def _sort_face_vertices(points: FloatArray, plane_indices: IntArray, normals: FloatArray) -> tuple[IntArray, IntArray]:
    """Return the order of `points` by plane and counterclockwise within it, and the vertex count of each face."""
    _, first_indices, face_indices, vertex_counts = np.unique_all(plane_indices)
    centroids = np.column_stack([np.bincount(face_indices, values) / vertex_counts for values in points.T])
    offsets = points - centroids[face_indices]
    references = offsets[first_indices[face_indices]]
    angles = np.arctan2(
        np.vecdot(np.cross(references, offsets), normals[plane_indices]), np.vecdot(offsets, references)
    )
    return np.lexsort((angles, face_indices)), vertex_counts


def intersect_half_spaces(normals: FloatArray, distances: FloatArray) -> tuple[FloatArray, IntArray, IntArray]:
    """Return the points, the triangles and each face's point count of a convex polyhedron. Faces share no points."""
    plane_triples = _list_index_triples(len(normals))
    corners = np.linalg.solve(normals[plane_triples], distances[plane_triples, None])[..., 0]
    is_inside = (corners @ normals.T <= distances + 1e-9).all(axis=1)
    # Each corner becomes one vertex of each of its three faces.
    points, plane_indices = np.repeat(corners[is_inside], 3, axis=0), plane_triples[is_inside].ravel()
    order, vertex_counts = _sort_face_vertices(points, plane_indices, normals)
    triangle_fans = [
        (start, index, index + 1)
        for start, end in pairwise([0, *np.cumsum(vertex_counts).tolist()])
        for index in range(start + 1, end - 1)
    ]
    return points[order], np.array(triangle_fans), vertex_counts


def _sample_planes(rng: Generator, bevel_count: int = 22) -> tuple[FloatArray, FloatArray]:
    """Return the normals and the distances of six rock joint planes and `bevel_count` random planes."""
    joint_normals = normalize_vectors(JOINT_NORMALS + rng.normal(0, 0.25, (6, 3)))
    joint_normals = joint_normals @ np.linalg.qr(np.eye(3) + rng.normal(0, 0.4, (3, 3)))[0]
    normals = np.concatenate([joint_normals, normalize_vectors(rng.normal(size=(bevel_count, 3)) + 0.4 * UP)])
    return normals, np.concatenate([rng.uniform(0.7, 0.9, 6), rng.uniform(0.74, 1.02, bevel_count)])


def _extend_underground(vertices_m: FloatArray) -> FloatArray:
    """Stretch the part below ground level, for the same reason that trunks have roots."""
    return np.column_stack([vertices_m[:, :2], vertices_m[:, 2] * np.where(vertices_m[:, 2] < 0, 4.0, 1.0)])


def _make_polyhedron(rng: Generator, center_m: FloatArray, size_m: FloatArray) -> Proxy:
    points, triangles, vertex_counts = intersect_half_spaces(*_sample_planes(rng))
    brightness = np.repeat(rng.uniform(0.9, 1.1, len(vertex_counts)), vertex_counts) * (0.9 + 0.25 * points[:, 2])
    return make_part(_extend_underground(center_m + points * size_m), triangles, STONE_COLOR, brightness)


def _make_weathered_stone(rng: Generator, center_m: FloatArray, size_m: FloatArray, subdivision_count: int) -> Proxy:
    """Return a polyhedron with rounded edges and spalled faces."""
    directions, triangles = make_octasphere(subdivision_count)
    # The upper half, which shows, gets most of the vertices.
    directions = normalize_vectors(directions + 0.45 * UP)
    normals, distances = _sample_planes(rng, 9)
    inverse_radii = np.maximum(directions @ normals.T / distances, 0.0)
    radii = (inverse_radii**EDGE_SHARPNESS).sum(axis=1) ** (-1 / EDGE_SHARPNESS)
    points = directions * radii[:, None]
    # A spall is a shallow step beyond a fracture plane.
    fractures = points @ normalize_vectors(rng.normal(size=(SPALL_COUNT, 3))).T - rng.uniform(0.1, 0.75, SPALL_COUNT)
    spalls = np.clip(fractures / 0.07, 0.0, 1.0) @ rng.normal(0, 0.04, SPALL_COUNT)
    vertices_m = center_m + points * (1.0 + spalls[:, None]) * size_m
    # Hollows are darker, and so is the damp foot.
    brightness = (1.05 + 1.5 * spalls) * np.clip(0.55 + 1.2 * vertices_m[:, 2] / size_m[2], 0.55, 1.1)
    return make_part(_extend_underground(vertices_m), triangles, STONE_COLOR, brightness)


def _sample_layout(rng: Generator, slenderness: float) -> Iterator[tuple[FloatArray, FloatArray]]:
    """Yield the center and the size of a boulder, flat at `slenderness` 0 and upright at 1, and of three fragments."""
    size_m = np.array([1.5 - 0.55 * slenderness, rng.uniform(0.85, 1.1), 0.7 + 0.55 * slenderness])
    yield 0.3 * UP, size_m
    for outward in sample_spiral_directions(rng, 3):
        yield 0.95 * outward * size_m + 0.12 * UP, rng.uniform(0.25, 0.6) * rng.uniform(0.8, 1.2, 3)


def make_rock(rng: Generator, slenderness: float) -> Proxy:
    """Return an angular boulder and its fragments."""
    return merge_proxies([_make_polyhedron(rng, *part) for part in _sample_layout(rng, slenderness)], smooth=False)


def make_boulder(rng: Generator, slenderness: float) -> Proxy:
    """Return a weathered boulder and its fragments."""
    return merge_proxies(
        [
            _make_weathered_stone(rng, *part, 2 if index else 4)
            for index, part in enumerate(_sample_layout(rng, slenderness))
        ]
    )
