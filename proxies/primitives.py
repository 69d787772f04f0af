"""The Proxy mesh type, and the geometric primitives from which proxies are assembled."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

type FloatArray = NDArray[np.floating[Any]]
type IntArray = NDArray[np.integer[Any]]


BARK_COLOR = (0.048, 0.038, 0.028)
ROOT_DEPTH_M = 5.0  # Trunks extend below the origin, because the scene's mesh is coarser than the height field.
BLADE_TRANSLUCENCY = 0.8
UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Proxy:
    """A triangle mesh with per-vertex attributes."""

    vertices_m: FloatArray
    triangles: IntArray
    colors: FloatArray  # Linear RGB.
    foliage: FloatArray  # Translucency: 1 for leaves, BLADE_TRANSLUCENCY for needles and fronds, 0 for wood.
    smooth: bool = False
    pattern: FloatArray | None = (
        None  # Of masonry: two coordinates in stones or tiles, and the contrast, negative if irregular.
    )


def make_part(
    vertices_m: FloatArray,
    triangles: IntArray,
    color: ArrayLike,
    brightness: ArrayLike = 1.0,
    translucency: float = 0.0,
) -> Proxy:
    """Return a mesh with the vertex colors `brightness * color`. Each is either uniform or per vertex."""
    vertex_brightness = np.broadcast_to(brightness, len(vertices_m))[:, None]
    return Proxy(vertices_m, triangles, vertex_brightness * np.asarray(color), np.full(len(vertices_m), translucency))


def merge_proxies(components: list[Proxy], smooth: bool = True) -> Proxy:
    """Concatenate `components` into one mesh, without welding vertices."""
    vertex_offsets = np.cumsum([0] + [len(proxy.vertices_m) for proxy in components[:-1]])
    return Proxy(
        np.concatenate([proxy.vertices_m for proxy in components]),
        np.concatenate([proxy.triangles + offset for proxy, offset in zip(components, vertex_offsets, strict=True)]),
        np.concatenate([proxy.colors for proxy in components]),
        np.concatenate([proxy.foliage for proxy in components]),
        smooth,
    )


def normalize_vectors(vectors: FloatArray) -> FloatArray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def angle_to_direction(angle_rad: ArrayLike) -> FloatArray:
    """Return horizontal unit vectors, with `angle_rad` measured counterclockwise from +X."""
    return np.stack([np.cos(angle_rad), np.sin(angle_rad), np.zeros_like(angle_rad, float)], axis=-1)


def sample_spiral_directions(rng: Generator, count: int) -> FloatArray:
    """Return `count` horizontal unit vectors spaced by the golden angle (phyllotaxis), with jitter."""
    return angle_to_direction(np.arange(count) * 2.39996 + rng.normal(0, 0.25, count) + rng.uniform(0, 7))


def make_tube(
    path_m: ArrayLike,
    radii_m: ArrayLike,
    color: ArrayLike = BARK_COLOR,
    side_count: int = 6,
    brightness: ArrayLike = 1.0,
) -> Proxy:
    """Return a tube with a ring at each point of `path_m`. `radii_m` and `brightness` are [ring] or [ring, side]."""
    centers_m = np.asarray(path_m, float)
    tangents = normalize_vectors(np.gradient(centers_m, axis=0))
    # Using the axis least aligned with the tangents as the reference prevents the rings from twisting.
    normals = normalize_vectors(np.cross(tangents, np.linalg.svd(tangents)[2][-1]))
    cos, sin, _ = angle_to_direction(np.linspace(0, 2 * np.pi, side_count, endpoint=False)).T[..., None]
    unit_rings = cos * normals[:, None] + sin * np.cross(tangents, normals)[:, None]
    vertex_radii_m, vertex_brightness = (
        np.broadcast_to(np.transpose(values), (side_count, len(centers_m))).T for values in (radii_m, brightness)
    )
    indices = np.arange(len(centers_m) * side_count).reshape(-1, side_count)
    next_indices = np.roll(indices, -1, axis=1)
    triangles = np.stack(
        [indices[:-1], next_indices[:-1], next_indices[1:], indices[:-1], next_indices[1:], indices[1:]], axis=-1
    ).reshape(-1, 3)
    vertices_m = (centers_m[:, None] + vertex_radii_m[..., None] * unit_rings).reshape(-1, 3)
    return make_part(vertices_m, triangles, color, vertex_brightness.ravel())


def make_trunk(path_m: ArrayLike, radii_m: list[float], color: ArrayLike = BARK_COLOR) -> Proxy:
    """Return a furrowed tube along `path_m`, with a flared base at the origin and a root below it.

    `radii_m` has the radius above the base, followed by one radius for each point of `path_m`.
    """
    base_path_m = [(0, 0, -ROOT_DEPTH_M), (0, 0, -0.1), (0, 0, 2.5 * radii_m[0])]
    furrow_profile = np.array([[1.1, 0.88, 1.05, 1.12, 0.85, 1.08, 0.92, 1.1, 0.9]])
    vertex_radii_m = np.c_[[1.5 * radii_m[0], 1.5 * radii_m[0], *radii_m]] * furrow_profile
    return make_tube([*base_path_m, *np.asarray(path_m)], vertex_radii_m, color, furrow_profile.size, furrow_profile**3)


@cache
def make_octasphere(subdivision_count: int) -> tuple[FloatArray, IntArray]:
    """Return the vertices and triangles of a unit octahedron. Each subdivision splits every face into four."""
    vertices: FloatArray = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]], float)
    triangles: IntArray = np.array([face for i in range(4) for face in ((i, (i + 1) % 4, 4), ((i + 1) % 4, i, 5))])
    for _ in range(subdivision_count):
        face_edges = np.sort(np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=-1).reshape(-1, 2))
        edges, edge_indices = np.unique(face_edges, axis=0, return_inverse=True)
        (a, b, c), (ab, bc, ca) = triangles.T, edge_indices.reshape(-1, 3).T + len(vertices)
        triangles = np.stack([a, ab, ca, b, bc, ab, c, ca, bc, ab, bc, ca], axis=1).reshape(-1, 3)
        vertices = np.concatenate([vertices, normalize_vectors(vertices[edges].sum(axis=1))])
    return vertices, triangles


def make_blades(
    base_a_m: FloatArray,
    base_b_m: FloatArray,
    tip_m: FloatArray,
    color: ArrayLike,
    brightness: ArrayLike,
    tip_gain: float = 1.0,
) -> Proxy:
    """Return disconnected foliage triangles from broadcastable corner arrays. `tip_gain` scales the tip brightness."""
    corners_m = np.stack(np.broadcast_arrays(base_a_m, base_b_m, tip_m), axis=-2)
    vertex_brightness = np.broadcast_to(
        np.asarray(brightness)[..., None] * (1.0, 1.0, tip_gain), corners_m.shape[:-1]
    ).ravel()
    triangles = np.arange(len(vertex_brightness)).reshape(-1, 3)
    return make_part(corners_m.reshape(-1, 3), triangles, color, vertex_brightness, translucency=BLADE_TRANSLUCENCY)


def make_leaves(
    rng: Generator,
    centers_m: FloatArray,
    mean_normals: FloatArray,
    size_m: float,
    color: ArrayLike,
    brightness: ArrayLike,
) -> Proxy:
    """Return one triangle per leaf. Jitter around `mean_normals` makes the silhouette and the shading irregular."""
    normals = normalize_vectors(mean_normals + rng.normal(0, 0.4, mean_normals.shape))
    lateral = normalize_vectors(np.cross(normals, rng.normal(size=mean_normals.shape)))
    sizes_m = size_m * rng.uniform(0.6, 1.3, (len(mean_normals), 1))
    half_width_m, axis_m = 0.62 * sizes_m * lateral, sizes_m * np.cross(normals, lateral)
    base_m, tip_m = centers_m - 0.55 * axis_m, centers_m + 1.25 * axis_m
    proxy = make_blades(base_m - half_width_m, base_m + half_width_m, tip_m, color, 0.85 * np.asarray(brightness), 1.5)
    return replace(proxy, foliage=np.ones_like(proxy.foliage))


def make_leaf_cluster(
    rng: Generator, center_m: FloatArray, radius_m: float, color: FloatArray, tuft_count: int, leaf_size_m: float
) -> Proxy:
    """Return an irregular ellipsoid of foliage: `tuft_count` tufts of leaves around a dark core."""
    semi_axes_m, leaves_per_tuft = radius_m * np.array([1.0, 1.0, 0.8]), 22
    z = np.linspace(0.97, -0.65, tuft_count)[:, None]
    outward = np.repeat(
        sample_spiral_directions(rng, tuft_count) * np.sqrt(1 - z * z) + z * UP, leaves_per_tuft, axis=0
    )
    tuft_distance, tuft_brightness = np.repeat(
        rng.uniform((0.52, 0.8), (0.88, 1.2), (tuft_count, 2)), leaves_per_tuft, axis=0
    ).T
    leaf_directions = normalize_vectors(rng.normal(size=outward.shape) + 0.7 * outward + 0.4 * UP)
    leaf_count = len(leaf_directions)
    offsets_in_tuft = leaf_directions * rng.uniform(0.6, 1.0, (leaf_count, 1)) * 1.55 / np.sqrt(tuft_count)
    offsets = outward * tuft_distance[:, None] + offsets_in_tuft
    brightness = tuft_brightness * rng.uniform(0.85, 1.15, leaf_count) * (0.45 + 0.55 * np.linalg.norm(offsets, axis=1))
    vertices, triangles = make_octasphere(1)
    core_m = vertices * rng.uniform(0.4, 0.6, (len(vertices), 1)) * semi_axes_m
    mean_normals = normalize_vectors(leaf_directions + outward + 0.5 * UP)
    shell = make_leaves(rng, center_m + offsets * semi_axes_m, mean_normals, leaf_size_m, color, brightness)
    return merge_proxies([make_part(center_m + core_m, triangles, color, 0.4, translucency=BLADE_TRANSLUCENCY), shell])


def make_fronds(
    rng: Generator, origin_m: FloatArray, length_m: float, count: int, min_pitch_deg: float, color: FloatArray
) -> Proxy:
    """Return `count` pinnate leaves that arch outward from `origin_m`.

    With increasing age, the pitch at a leaf's base falls from 80 degrees to `min_pitch_deg`, and its color yellows.
    """
    age, t = np.linspace(0, 1, count)[:, None, None], np.linspace(0, 1, 17)[None, :, None]
    outward = sample_spiral_directions(rng, count)[:, None]
    pitch = np.radians(80 + (min_pitch_deg - 80) * age - t**1.5 * rng.uniform(55, 85, age.shape))
    segments_m = (outward * np.cos(pitch) + UP * np.sin(pitch)) * length_m / 17 * rng.uniform(0.8, 1.1, age.shape)
    midrib_m = origin_m + np.cumsum(segments_m, axis=1) - segments_m
    lateral = np.cross(UP, outward) * np.array([-1.0, 1.0])[:, None, None, None]
    leaflet_length_m = 0.25 * length_m * np.sin(0.25 + 2.55 * t)
    droop = rng.uniform(0.35, 0.75, (2, *pitch.shape))
    tip_m = midrib_m + 2.0 * segments_m + leaflet_length_m * (0.8 * lateral - droop * UP)
    colors = np.broadcast_to((color * (1 + age**4 * (1.3, 0.1, 0.2)))[:, :, None], (*tip_m.shape[:-1], 3, 3))
    brightness = rng.uniform(0.8, 1.15, age.shape[:2])
    return make_blades(midrib_m, midrib_m + 1.15 * segments_m, tip_m, colors.reshape(-1, 3), brightness, 1.3)


def make_branches(
    rng: Generator,
    start_m: FloatArray,
    direction: FloatArray,
    length_m: float,
    radius_m: float,
    color: ArrayLike,
    depth: int,
) -> list[Proxy]:
    """Return a leafless branch of three jittered segments, and `depth` recursive levels of child branches."""
    segment_directions = normalize_vectors(direction + np.cumsum(rng.normal(0, 0.2, (3, 3)) + 0.1 * UP, axis=0))
    path_m = np.concatenate([[start_m], start_m + np.cumsum(segment_directions, axis=0) * length_m / 3])
    radii_m = radius_m * np.linspace(1, 0.55 if depth else 0.15, 4)
    parts = [make_tube(path_m, radii_m, color, 3 + depth)]
    for index in (1, 2, 3) if depth else ():
        parent_direction = segment_directions[index - 1]
        deflection = normalize_vectors(np.cross(parent_direction, rng.normal(size=3))) * (0.3 if index == 3 else 0.95)
        child_length_m, child_direction = (
            length_m * rng.uniform(0.5, 0.75),
            normalize_vectors(parent_direction + deflection),
        )
        parts += make_branches(rng, path_m[index], child_direction, child_length_m, 0.55 * radius_m, color, depth - 1)
    return parts


def interpolate_arrays(start: FloatArray, end: FloatArray, fraction: float) -> FloatArray:
    return start + (end - start) * fraction
