"""Roofs, chimneys and battlements, centered on the Z axis."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from ..building_catalog import FOUNDATION_DEPTH_M
from . import surfaces
from .mesh_builder import MeshBuilder, make_rectangle
from .surfaces import Surface

COURSE_LENGTH_M = 0.9  # Along the slope. Overlapping courses give relief to exports, which have no shader pattern.


def add_gable_roof(
    builder: MeshBuilder,
    rng: Generator,
    size_m: tuple[float, float, float],
    eaves_m: float,
    surface: Surface,
    gable_surface: Surface,
    overhang_m: float = 0.4,
) -> None:
    """Add a roof with its ridge along X, and both gable walls. `size_m` is the walls' length and span, and the rise."""
    length_m, span_m, rise_m = size_m
    half_m, pitch = span_m / 2, 2 * rise_m / span_m
    end_m, ridge_m = length_m / 2 + 0.75 * overhang_m, eaves_m + rise_m
    course_count = max(round(float(np.hypot(half_m, rise_m)) / COURSE_LENGTH_M), 2)
    runs_m = np.linspace(half_m + overhang_m, 0, course_count + 1)
    for _ in builder.iter_walls(length_m, span_m, "EW"):
        builder.add_polygon([(-half_m, 0, eaves_m), (half_m, 0, eaves_m), (0, 0, ridge_m)], gable_surface)
        for x_m in (-runs_m[0], runs_m[0]):
            board_y_m = length_m / 2 - end_m - 0.02 - 0.005 * np.sign(x_m)
            start_m = (x_m, ridge_m - pitch * runs_m[0])
            builder.add_beam(start_m, (0, ridge_m), 0.2, (board_y_m, board_y_m + 0.1), surfaces.OAK)
    for _ in builder.iter_walls(0, 0, "SN"):
        for lower_m, upper_m in pairwise(runs_m):
            section = [(-lower_m, 0.0), (-upper_m, 0.0), (-upper_m, 0.16), (-lower_m, 0.26)]
            rings_m = [[(x, y, ridge_m + pitch * y + lift) for y, lift in section] for x in (-end_m, end_m)]
            builder.add_loft(rings_m, surface, rng.uniform(0.88, 1.12))
            builder.add_polygon(rings_m[0][::-1], surface)
    builder.add_box((-end_m - 0.03, end_m + 0.03), (-0.13, 0.13), (ridge_m, ridge_m + 0.27), surface, 0.75)


def add_thatched_roof(builder: MeshBuilder, size_m: tuple[float, float, float], eaves_m: float) -> None:
    """Add a thick hipped roof with rounded corners. `size_m` is the walls' length and span, and the rise."""
    length_m, span_m, rise_m = size_m

    def make_ring(inset_m: float, z_m: float) -> list[tuple[float, float, float]]:
        half_x_m, half_y_m = length_m / 2 - (0.6 if inset_m > 0 else 1) * inset_m, span_m / 2 - inset_m
        bevel_m = min(1.0, 0.7 * half_y_m)
        quadrant = [(half_x_m, half_y_m - bevel_m), (half_x_m - 0.3 * bevel_m, half_y_m - 0.3 * bevel_m)]
        quadrant.append((half_x_m - bevel_m, half_y_m))
        half = quadrant + [(-x, y) for x, y in quadrant[::-1]]
        return [(sign * x, sign * y, eaves_m + z_m) for sign in (1, -1) for x, y in half]

    half_m = span_m / 2
    profile_m = [(0.1, 0.0), (-0.4, -0.3), (-0.58, -0.12), (-0.55, 0.14), (0.03 * half_m, 0.3 * rise_m)]
    profile_m += [(0.38 * half_m, 0.6 * rise_m), (half_m - 0.6, 0.88 * rise_m)]
    builder.add_loft([make_ring(*row) for row in profile_m], surfaces.THATCH)
    ridge_profile_m = [(half_m - 0.8, 0.8 * rise_m), (half_m - 1.1, 0.8 * rise_m), (half_m - 0.55, 0.96 * rise_m)]
    ridge_profile_m.append((half_m - 0.15, 1.03 * rise_m))
    builder.add_loft([make_ring(*row) for row in ridge_profile_m], surfaces.THATCH, 0.7)


def add_lean_to(builder: MeshBuilder, length_m: float, depth_m: float, roof: Surface) -> None:
    """Add a boarded shed of `depth_m` against the plane Y = 0, which faces -Y."""
    section_m = [(0.0, -FOUNDATION_DEPTH_M), (0.0, 2.9), (-depth_m, 1.8), (-depth_m, -FOUNDATION_DEPTH_M)]
    eaves_m = 1.8 - 0.35 * 1.1 / depth_m
    roof_section_m = [(0.0, 2.9), (0.0, 3.04), (-depth_m - 0.35, eaves_m + 0.14), (-depth_m - 0.35, eaves_m)]
    for outline_m, half_m, surface in (
        (section_m, length_m / 2, surfaces.PALE_WOOD),
        (roof_section_m, length_m / 2 + 0.25, roof),
    ):
        rings_m = [[(x, y, z) for y, z in outline_m] for x in (-half_m, half_m)]
        builder.add_loft(rings_m, surface)
        builder.add_polygon(rings_m[0][::-1], surface)


def add_spire(
    builder: MeshBuilder, radius_m: float, z_m: tuple[float, float], surface: Surface, side_count: int = 14
) -> None:
    """Add a conical roof with flared eaves and a finial."""
    base_m, top_m = z_m
    flare = (0.72 * radius_m, base_m + 0.16 * min(top_m - base_m, 2.5 * radius_m))
    profile_m = [(0.7 * radius_m, base_m), (radius_m, base_m - 0.1), flare, (0.06, top_m)]
    builder.add_lathe(profile_m, surface, side_count)
    builder.add_lathe([(0.08, top_m - 0.3), (0.02, top_m + 1.0)], surfaces.OAK, 4)


def add_chimney(builder: MeshBuilder, x_m: float, y_m: float, z_m: tuple[float, float], surface: Surface) -> None:
    with builder.push_transform((x_m, y_m, 0)):
        builder.add_block(0.7, 0.9, z_m, surface)
        builder.add_block(0.86, 1.06, (z_m[1], z_m[1] + 0.14), surfaces.DRESSED_STONE)
        builder.add_lathe([(0.17, z_m[1]), (0.13, z_m[1] + 0.55)], surfaces.CLAY_TILE, 6)


def add_merlons(builder: MeshBuilder, length_m: float, base_m: float) -> None:
    """Add a crenellated parapet behind the plane Y = 0, which faces -Y."""
    builder.add_box((-length_m / 2, length_m / 2 - 0.5), (0, 0.5), (base_m, base_m + 0.8), surfaces.ASHLAR)
    edges_m = np.linspace(-length_m / 2, length_m / 2, 2 * round(length_m / 2.2) + 2)
    for index, x_m in enumerate(edges_m.reshape(-1, 2).tolist()):
        # The next wall's first merlon fills the corner.
        right_m = min(x_m[1], length_m / 2 - 0.5) if index else x_m[1]
        rings_m = [make_rectangle((x_m[0], right_m), (0, 0.5), base_m + z_m) for z_m in (0.8, 1.7)]
        builder.add_loft(rings_m, surfaces.ASHLAR, 1.08)


def add_battlements(builder: MeshBuilder, width_m: float, depth_m: float, base_m: float) -> None:
    """Add a corbeled platform with a parapet, on walls of `width_m` by `depth_m`."""
    rings_m = [
        make_rectangle((-width_m / 2 - out_m, width_m / 2 + out_m), (-depth_m / 2 - out_m, depth_m / 2 + out_m), z_m)
        for out_m, z_m in ((0.0, base_m - 0.9), (0.4, base_m - 0.3), (0.4, base_m))
    ]
    builder.add_loft(rings_m, surfaces.DRESSED_STONE, 0.85)
    for _, length_m in builder.iter_walls(width_m + 0.8, depth_m + 0.8):
        add_merlons(builder, length_m, base_m)
