"""Windows, doors and timber framing, on a wall in the plane Y = 0 that faces -Y."""

from itertools import pairwise

import numpy as np

from . import surfaces
from .mesh_builder import Interval, MeshBuilder
from .surfaces import Surface


def _make_arch(x_m: float, z_m: Interval, width_m: float, pointedness: float) -> list[Interval]:
    half_m = width_m / 2
    rise_m = half_m * (1 + pointedness)
    curve = [(1.0, 0.0), (0.87 - 0.08 * pointedness, 0.5), (0.5 - 0.13 * pointedness, 0.87 - 0.05 * pointedness)]
    curve = [*curve, (0.0, 1.0), *((-x, z) for x, z in curve[::-1])]
    corners = [(x_m + half_m * x, z_m[1] - rise_m * (1 - z)) for x, z in curve]
    return [(x_m - half_m, z_m[0]), (x_m + half_m, z_m[0]), *corners]


def add_arch(
    builder: MeshBuilder,
    x_m: float,
    z_m: Interval,
    width_m: float,
    filling: Surface = surfaces.GLASS,
    pointedness: float = 0.0,
) -> None:
    """Add an arched opening in a stone surround. `pointedness` is 0 for a round arch and 1 for a lancet."""
    surround = _make_arch(x_m, (z_m[0] - 0.15, z_m[1] + 0.25), width_m + 0.44, pointedness)
    builder.add_panel(surround, (-0.07, 0.25), surfaces.DRESSED_STONE)
    builder.add_polygon([(x, -0.085, z) for x, z in _make_arch(x_m, z_m, width_m, pointedness)], filling)


def _add_rectangle(builder: MeshBuilder, x_m: Interval, z_m: Interval, y_m: float, surface: Surface) -> None:
    builder.add_polygon([(x_m[i], y_m, z_m[j]) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))], surface)


def add_window(
    builder: MeshBuilder, x_m: float, sill_m: float, shutters: Surface | None, height_m: float = 1.1
) -> None:
    """Add a casement of four panes, with a sill and a lintel."""
    top_m, bar_m = sill_m + height_m, sill_m + 0.62 * height_m
    _add_rectangle(builder, (x_m - 0.42, x_m + 0.42), (sill_m, top_m), -0.015, surfaces.CANVAS)
    for pane_x_m in ((x_m - 0.36, x_m - 0.025), (x_m + 0.025, x_m + 0.36)):
        for pane_z_m in ((sill_m + 0.06, bar_m - 0.02), (bar_m + 0.02, top_m - 0.06)):
            _add_rectangle(builder, pane_x_m, pane_z_m, -0.03, surfaces.GLASS)
    for z_m, projection_m in ((sill_m - 0.05, 0.14), (top_m + 0.05, 0.1)):
        builder.add_beam((x_m - 0.55, z_m), (x_m + 0.55, z_m), 0.11, (-projection_m, 0), surfaces.OAK)
    for jamb_x_m in (x_m - 0.45, x_m + 0.45):  # They recess the casement, and shade it.
        builder.add_beam((jamb_x_m, sill_m), (jamb_x_m, top_m), 0.08, (-0.09, 0), surfaces.OAK)
    if shutters:
        for shutter_x_m in (x_m - 0.61, x_m + 0.61):
            builder.add_beam((shutter_x_m, sill_m), (shutter_x_m, top_m), 0.38, (-0.085, 0), shutters)


def add_flower_box(builder: MeshBuilder, x_m: float, sill_m: float) -> None:
    builder.add_box((x_m - 0.45, x_m + 0.45), (-0.3, -0.06), (sill_m - 0.26, sill_m - 0.08), surfaces.PALE_WOOD)
    for index in range(5):
        surface = surfaces.RED_CLOTH if index % 2 else surfaces.LEAVES
        with builder.push_transform((x_m + 0.18 * (index - 2), -0.21, sill_m - 0.1), yaw_deg=25 * index):
            builder.add_lathe([(0.08, 0.0), (0.12, 0.1), (0.03, 0.2 + 0.03 * (index % 3))], surface, 4)


def add_door(builder: MeshBuilder, x_m: float, surface: Surface, width_m: float = 1.1, height_m: float = 2.1) -> None:
    """Add a framed door and its steps."""
    left_m, right_m = x_m - width_m / 2, x_m + width_m / 2
    builder.add_beam((x_m, 0.1), (x_m, height_m), width_m, (-0.1, 0), surface)
    for post_m in (left_m, right_m):
        builder.add_beam((post_m, 0.1), (post_m, height_m), 0.16, (-0.16, 0), surfaces.OAK)
    builder.add_beam((left_m - 0.2, height_m), (right_m + 0.2, height_m), 0.2, (-0.2, 0), surfaces.OAK)
    # The lower steps run along the wall, and show only where the ground falls away.
    for step in range(5):
        margin_m, top_m = 0.2 + 0.25 * step, 0.14 - 0.22 * step
        builder.add_box((left_m - margin_m, right_m + margin_m), (-0.55, 0), (top_m - 0.22, top_m), surfaces.RUBBLE)


def add_framing(builder: MeshBuilder, posts_m: list[float], z_m: Interval, open_bays: set[int]) -> None:
    """Add half-timbering with a post at each of `posts_m`. Bays whose index is in `open_bays` get no brace."""
    rail_m = z_m[0] + 0.8
    for x_m in posts_m:
        builder.add_beam((x_m, z_m[0]), (x_m, z_m[1]), 0.2, (-0.06, 0), surfaces.OAK)
    for height_m, width_m in ((z_m[0] + 0.1, 0.22), (rail_m, 0.14), (z_m[1] - 0.1, 0.2)):
        builder.add_beam((posts_m[0], height_m), (posts_m[-1], height_m), width_m, (-0.05, 0), surfaces.OAK)
    for index, bay_m in enumerate(pairwise(posts_m)):
        outer_m, inner_m = bay_m if np.mean(bay_m) < 0 else bay_m[::-1]
        top_m = rail_m if index in open_bays else z_m[1] - 0.1
        builder.add_beam((inner_m, z_m[0] + 0.1), (outer_m, top_m), 0.14, (-0.035, 0), surfaces.OAK)
        if index in open_bays:
            builder.add_beam((outer_m, z_m[0] + 0.1), (inner_m, top_m), 0.14, (-0.025, 0), surfaces.OAK)
