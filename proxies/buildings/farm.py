"""The barn, the windmill, the well and the hedge."""

import numpy as np
from numpy.random import Generator

from ..building_catalog import BUILDING_FOOTPRINTS_M, FOUNDATION_DEPTH_M, PROP_FOOTPRINTS_M
from ..primitives import UP, Proxy, make_leaves, make_tube, merge_proxies, normalize_vectors
from . import surfaces
from .houses import add_foundation
from .mesh_builder import MeshBuilder
from .openings import add_arch, add_door, add_window
from .roofs import add_gable_roof


def make_barn(rng: Generator, _slenderness: float) -> Proxy:
    """Return a boarded barn on a stone base, with a gabled wagon porch."""
    builder, (width_m, depth_m) = MeshBuilder(), BUILDING_FOOTPRINTS_M["Barn"]
    with builder.push_transform((0, 0.5, 0)):
        add_foundation(builder, width_m, depth_m - 1, 1.1)
        builder.add_block(width_m, depth_m - 1, (1.1, 3.8), surfaces.PLANKS)
        add_gable_roof(builder, rng, (width_m, depth_m - 1, 4.3), 3.8, surfaces.SHINGLE, surfaces.PLANKS, 0.5)
        for side, length_m in builder.iter_walls(width_m, depth_m - 1):
            for x_m in np.linspace(-length_m / 2, length_m / 2, round(length_m / 2.4) + 1).tolist():
                builder.add_beam((x_m, 1.1), (x_m, 3.8), 0.2, (-0.06, 0), surfaces.OAK)
            if side in "EW":
                builder.add_beam((-length_m / 2, 3.8), (length_m / 2, 3.8), 0.22, (-0.08, 0), surfaces.OAK)
                builder.add_beam((0, 4.4), (0, 5.8), 1.2, (-0.05, 0), surfaces.GLASS)
    with builder.push_transform((0, 2 - depth_m / 2, 0)):
        add_foundation(builder, 4.6, 4, 0.1)
        builder.add_block(4.6, 4, (0.1, 4.0), surfaces.PLANKS)
        for _ in builder.iter_walls(4.6, 4, "S"):
            add_door(builder, 0.0, surfaces.RED_PAINT, 3.4, 3.4)
            for x_m, y_m in ((-1.7, -0.13), (0.0, -0.15), (1.7, -0.14)):
                builder.add_beam((x_m, 0.15), (0, 3.3), 0.14, (y_m, 0), surfaces.OAK)
        with builder.push_transform(yaw_deg=90):
            add_gable_roof(builder, rng, (4, 4.6, 2.2), 4.0, surfaces.SHINGLE, surfaces.PLANKS)
    return builder.build_proxy()


def _add_sail(builder: MeshBuilder, length_m: float) -> None:
    builder.add_box((-0.11, 0.11), (-0.2, 0.05), (0, length_m), surfaces.OAK)
    builder.add_box((0.15, 1.2), (0.06, 0.08), (1.7, length_m - 0.5), surfaces.CANVAS)
    builder.add_box((1.5, 1.58), (-0.03, 0.05), (1.4, length_m), surfaces.OAK)
    for z_m in np.linspace(1.4, length_m - 0.1, 10).tolist():
        builder.add_box((-0.4, 1.55), (-0.02, 0.04), (z_m, z_m + 0.07), surfaces.PLANKS)


def make_mill(_rng: Generator, _slenderness: float) -> Proxy:
    """Return a tower mill with a domed cap and four sails."""
    builder = MeshBuilder()
    builder.add_lathe([(3.9, -FOUNDATION_DEPTH_M), (3.9, 3.0)], surfaces.RUBBLE, 12)
    builder.add_lathe([(3.9, 2.85), (4.1, 3.0), (3.4, 3.35)], surfaces.DRESSED_STONE, 12)
    builder.add_lathe([(3.5, 3.0), (2.4, 11.0)], surfaces.LIMEWASH, 12)
    cap_profile_m = [(2.3, 10.9), (2.8, 10.8), (2.6, 12.0), (1.9, 13.1), (0.8, 13.8), (0.05, 14.3)]
    builder.add_lathe(cap_profile_m, surfaces.SHINGLE, 12)
    for side, _ in builder.iter_walls(7.8, 7.8):
        if side == "S":
            add_door(builder, 0.0, surfaces.GREEN_PAINT)
        else:
            add_arch(builder, 0.0, (1.2, 2.2), 0.6)
        with builder.push_transform((0, 0.72, 0)):
            builder.add_box((-0.5, 0.5), (0, 0.5), (5.9, 7.1), surfaces.LIMEWASH)
            add_window(builder, 0.0, 6.0, None, 1.0)
    with builder.push_transform((0, -3.9, 11.6)):
        builder.add_box((-0.3, 0.3), (-0.4, 2.0), (-0.3, 0.3), surfaces.OAK)
        for index in range(4):
            with builder.push_transform(roll_deg=32 + 90 * index):
                _add_sail(builder, 7.6)
    return builder.build_proxy()


def make_well(rng: Generator, _slenderness: float) -> Proxy:
    """Return a round well under a small roof."""
    builder = MeshBuilder()
    builder.add_lathe([(1.4, -FOUNDATION_DEPTH_M), (1.4, 0.15)], surfaces.DRESSED_STONE, 8)
    builder.add_lathe([(0.95, 0.15), (0.95, 0.95), (0.7, 0.95), (0.7, 0.3)], surfaces.RUBBLE, 12)
    builder.add_lathe([(0.72, 0.3), (0.72, 0.5)], surfaces.GLASS, 12)
    for x_m in (-0.85, 0.85):
        builder.add_box((x_m - 0.08, x_m + 0.08), (-0.08, 0.08), (0.9, 2.3), surfaces.OAK)
    builder.add_box((-1.1, 1.1), (-0.07, 0.07), (1.6, 1.74), surfaces.PLANKS)
    add_gable_roof(builder, rng, (1.9, 1.5, 0.65), 2.25, surfaces.SHINGLE, surfaces.PLANKS, 0.25)
    return builder.build_proxy()


def make_hedge(rng: Generator, _slenderness: float) -> Proxy:
    """Return one piece of a hedgerow along X: leaves around a dark core. Its ends overlap the next pieces."""
    (length_m, width_m), leaf_count = PROP_FOOTPRINTS_M["Hedge"], 900
    color, semi_axes_m = np.array([0.058, 0.105, 0.026]), np.array([0, width_m / 2, 1.0])
    end_m = length_m / 2 + 0.1
    path_m = [(x_m, 0, 0) for x_m in (-end_m, 0.2 - end_m, 0, end_m - 0.2, end_m)]
    core = make_tube(path_m, [0.02, 1, 1, 1, 0.02], 0.45 * color, 8)
    core.vertices_m[:, 1] *= 0.45 * width_m
    core.vertices_m[:, 2] *= np.where(core.vertices_m[:, 2] < 0, FOUNDATION_DEPTH_M, 1.35)
    x_m, angle = rng.uniform((-end_m, -0.7), (end_m, np.pi + 0.7), (leaf_count, 2)).T
    outward = np.column_stack([np.zeros(leaf_count), np.cos(angle), np.sin(angle)])
    swell = 1 + 0.1 * np.sin(2.3 * x_m + 1) + 0.07 * np.sin(5.1 * x_m + 3 * angle) + rng.normal(0, 0.05, leaf_count)
    centers_m = outward * semi_axes_m * swell[:, None] + np.outer(x_m, (1, 0, 0)) + 0.6 * UP
    brightness = rng.uniform(0.8, 1.2, leaf_count) * (0.7 + 0.3 * centers_m[:, 2])
    leaves = make_leaves(rng, centers_m, normalize_vectors(outward + 0.4 * UP), 0.17, color, brightness)
    return merge_proxies([core, leaves])
