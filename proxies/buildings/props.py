"""The small objects of yards, squares and fields. Each runs along X."""

import numpy as np
from numpy.random import Generator

from ..building_catalog import FOUNDATION_DEPTH_M, PROP_FOOTPRINTS_M
from ..primitives import Proxy
from . import surfaces
from .mesh_builder import MeshBuilder

FOOTING_DEPTH_M = 0.8


def add_barrel(builder: MeshBuilder, x_m: float, y_m: float, base_m: float = 0.0) -> None:
    with builder.push_transform((x_m, y_m, base_m)):
        builder.add_lathe([(0.22, -0.3), (0.22, 0.0), (0.28, 0.3), (0.28, 0.55), (0.22, 0.85)], surfaces.PALE_WOOD, 8)
        for z_m in (0.26, 0.55):
            builder.add_lathe([(0.29, z_m), (0.29, z_m + 0.05)], surfaces.OAK, 8)


def make_fence(rng: Generator, _slenderness: float) -> Proxy:
    """Return a panel of split pales on two rails, with a post at each end."""
    builder, half_m = MeshBuilder(), PROP_FOOTPRINTS_M["Fence"][0] / 2
    for x_m, top_m in ((0.07 - half_m, 1.2), (half_m - 0.07, 1.1)):
        builder.add_box((x_m - 0.06, x_m + 0.06), (-0.06, 0.07), (-FOOTING_DEPTH_M, top_m), surfaces.PALE_WOOD, 0.7)
    for z_m in (0.3, 0.8):
        builder.add_box((-half_m, half_m), (-0.02, 0.04), (z_m, z_m + 0.08), surfaces.PALE_WOOD, 0.7)
    for x_m in np.linspace(0.28 - half_m, half_m - 0.28, 12).tolist():
        lean_m, top_m, y_m = rng.normal(0, 0.025), rng.uniform(0.95, 1.12), rng.uniform(-0.06, -0.04)
        outline_m = [(x_m - 0.06, -0.2), (x_m + 0.06, -0.2), (x_m + lean_m + 0.05, top_m - 0.08)]
        outline_m += [(x_m + lean_m, top_m), (x_m + lean_m - 0.05, top_m - 0.08)]
        builder.add_polygon([(x, y_m, z) for x, z in outline_m], surfaces.PALE_WOOD, rng.uniform(0.7, 1.25))
        builder.add_polygon([(x, y_m + 0.02, z) for x, z in outline_m[::-1]], surfaces.PALE_WOOD)
    return builder.build_proxy()


def make_wall(rng: Generator, _slenderness: float) -> Proxy:
    """Return a length of battered drystone wall, with upright coping stones."""
    builder, half_m = MeshBuilder(), PROP_FOOTPRINTS_M["Wall"][0] / 2 + 0.04
    section_m = np.array([(-0.3, -FOOTING_DEPTH_M), (0.3, -FOOTING_DEPTH_M), (0.19, 0.82), (-0.19, 0.82)])
    rings_m = [np.insert(section_m + rng.normal(0, 0.02, (4, 2)), 0, x_m, axis=1) for x_m in (-half_m, 0.0, half_m)]
    builder.add_loft(rings_m, surfaces.FIELDSTONE)
    builder.add_polygon(rings_m[0][::-1], surfaces.FIELDSTONE)
    for x_m in np.linspace(0.12 - half_m, half_m - 0.12, 11).tolist():
        width_m, height_m = rng.uniform((0.18, 0.92), (0.25, 1.05))
        with builder.push_transform((x_m, 0, 0), yaw_deg=90 + rng.normal(0, 6)):
            outline_m = [(-width_m, 0.78), (width_m, 0.78), (0.6 * width_m, height_m), (-0.6 * width_m, height_m)]
            builder.add_panel(outline_m, (-0.12, 0.12), surfaces.BOULDER, rng.uniform(0.7, 1.2))
            builder.add_polygon([(x, 0.12, z) for x, z in outline_m[::-1]], surfaces.BOULDER, 0.8)
    return builder.build_proxy()


def make_parapet(rng: Generator, _slenderness: float) -> Proxy:
    """Return a length of battered retaining wall, whose parapet stands above a road at Z = 0."""
    builder, half_m = MeshBuilder(), PROP_FOOTPRINTS_M["Parapet"][0] / 2
    wall_m = [(-0.6, -FOUNDATION_DEPTH_M), (0.6, -FOUNDATION_DEPTH_M), (0.22, 0.7), (-0.22, 0.7)]
    coping_m = [(-0.28, 0.7), (0.28, 0.7), (0.24, 0.84), (-0.24, 0.84)]
    for section_m, surface in ((wall_m, surfaces.RUBBLE), (coping_m, surfaces.DRESSED_STONE)):
        # Neighbors overlap, and coincident faces would render black.
        rings_m = [np.insert(section_m + rng.normal(0, 0.012, (4, 2)), 0, x_m, axis=1) for x_m in (-half_m, half_m)]
        builder.add_loft(rings_m, surface)
        builder.add_polygon(rings_m[0][::-1], surface)
    return builder.build_proxy()


def make_woodpile(rng: Generator, _slenderness: float) -> Proxy:
    """Return a stack of logs between two posts."""
    builder = MeshBuilder()
    for x_m in (-1.15, 1.15):
        builder.add_box((x_m - 0.05, x_m + 0.05), (-0.05, 0.05), (-FOOTING_DEPTH_M, 1.3), surfaces.OAK)
    for row in range(-1, 5):
        for x_m in np.arange(0.12 * (row % 2) - 0.96, 1.0 - 0.9 * (row == 4), 0.245).tolist():
            with builder.push_transform((x_m, 0, 0.12 + 0.215 * row), yaw_deg=90, roll_deg=90):
                radius_m, end_m = rng.uniform((0.095, 0.36), (0.125, 0.46))
                profile_m = [(0.01, -end_m), (radius_m, -end_m), (radius_m, end_m)]
                builder.add_lathe(profile_m, surfaces.LOG if rng.random() < 0.7 else surfaces.PALE_WOOD, 6)
    return builder.build_proxy()


def make_cart(_rng: Generator, _slenderness: float) -> Proxy:
    """Return a two-wheeled cart that rests on its shafts."""
    builder = MeshBuilder()
    with builder.push_transform((-0.8, 0, 0.62), roll_deg=13):
        builder.add_box((-1.1, 1.1), (-0.6, 0.6), (0.08, 0.16), surfaces.PALE_WOOD)
        builder.add_box((1.04, 1.1), (-0.58, 0.58), (0.16, 0.6), surfaces.PALE_WOOD)
        for y_m in (-0.6, 0.6):
            builder.add_box((-1.1, 1.1), (y_m - 0.03, y_m + 0.03), (0.17, 0.62), surfaces.PALE_WOOD, 0.8)
            builder.add_box((-1.1, 2.8), (0.8 * y_m - 0.04, 0.8 * y_m + 0.04), (0.0, 0.08), surfaces.OAK)
        add_barrel(builder, 0.6, 0.2, 0.3)
    for y_m in (-0.78, 0.78):
        for index in range(12):
            with builder.push_transform((-0.8, y_m, 0.62), roll_deg=30 * index):
                depth_m = 0.04 + 0.003 * (index % 2)
                builder.add_box((-0.17, 0.17), (-depth_m, depth_m), (0.54, 0.62), surfaces.OAK)
                builder.add_box((-0.02, 0.02), (-0.02, 0.02), (0.03, 0.55), surfaces.PALE_WOOD)
    return builder.build_proxy()


def make_stall(_rng: Generator, _slenderness: float) -> Proxy:
    """Return a market table under a striped awning."""
    builder = MeshBuilder()
    for x_m in (-1.3, 1.3):
        for y_m, top_m in ((-0.8, 2.15), (0.8, 2.65)):
            builder.add_box((x_m - 0.04, x_m + 0.04), (y_m - 0.04, y_m + 0.04), (-FOOTING_DEPTH_M, top_m), surfaces.OAK)
    builder.add_box((-1.25, 1.25), (-0.85, -0.05), (0.2, 1.0), surfaces.PALE_WOOD)
    for index, x_m in enumerate(np.linspace(-1.4, 1.05, 8).tolist()):
        section_m = [(-1.03, 2.08), (0.95, 2.7), (0.95, 2.73), (-1.06, 2.11)]
        rings_m = [[(x, y, z) for y, z in section_m] for x in (x_m, x_m + 0.35)]
        surface = surfaces.CANVAS if index % 2 else surfaces.RED_CLOTH
        builder.add_loft(rings_m, surface)
        builder.add_box((x_m, x_m + 0.35), (-1.07, -1.05), (1.88, 2.1), surface)
    for x_m, surface in ((-0.8, surfaces.OCHER_PLASTER), (0.0, surfaces.GREEN_PAINT), (0.8, surfaces.RED_CLOTH)):
        with builder.push_transform((x_m, -0.45, 1.0)):
            builder.add_lathe([(0.22, 0.0), (0.3, 0.14)], surfaces.THATCH, 8)
            builder.add_lathe([(0.27, 0.14), (0.12, 0.27)], surface, 8)
    add_barrel(builder, 0.8, 0.55, 0.1)
    return builder.build_proxy()


def make_gravestone(_rng: Generator, _slenderness: float) -> Proxy:
    builder = MeshBuilder()
    outline_m = [
        (-0.28, -FOOTING_DEPTH_M),
        (0.28, -FOOTING_DEPTH_M),
        (0.3, 0.7),
        (0.15, 0.9),
        (-0.15, 0.9),
        (-0.3, 0.7),
    ]
    builder.add_panel(outline_m, (-0.08, 0.08), surfaces.BOULDER)
    builder.add_polygon([(x, 0.08, z) for x, z in outline_m[::-1]], surfaces.BOULDER)
    return builder.build_proxy()


def make_haystack(_rng: Generator, _slenderness: float) -> Proxy:
    builder = MeshBuilder()
    profile_m = [(1.3, -FOOTING_DEPTH_M), (1.4, 0.3), (1.55, 1.1), (1.3, 2.0), (0.75, 2.8), (0.1, 3.3)]
    builder.add_lathe(profile_m, surfaces.HAY, 12)
    builder.add_lathe([(0.06, 3.2), (0.04, 4.0)], surfaces.OAK, 4)
    return builder.build_proxy()
