"""Houses and the inn: one factory, and a design for each asset."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..building_catalog import BUILDING_FOOTPRINTS_M, FOUNDATION_DEPTH_M
from ..primitives import Proxy
from . import surfaces
from .mesh_builder import MeshBuilder
from .openings import add_door, add_flower_box, add_framing, add_window
from .props import add_barrel
from .roofs import add_chimney, add_gable_roof, add_lean_to, add_thatched_roof
from .surfaces import Surface

STORY_HEIGHT_M = 2.7
JETTY_M = 0.22  # By which a framed story projects over the one below, toward the street.


@dataclass(frozen=True)
class HouseDesign:
    stories: tuple[Surface, ...]  # From the ground up.
    roof: Surface
    paint: Surface  # Of the door and the shutters.
    first_framed_story: int = 9  # Stories from this index up are half-timbered.
    dormer_count: int = 0
    lean_to_m: float = 0.0  # Of the footprint's width, at its east end.
    wing_m: float = 0.0  # Of the footprint's depth, at its back.
    has_sign: bool = False


HOUSE_DESIGNS = {
    "House_Cottage_A": HouseDesign((surfaces.LIMEWASH,), surfaces.THATCH, surfaces.GREEN_PAINT),
    "House_Cottage_B": HouseDesign((surfaces.RUBBLE,), surfaces.BROWN_TILE, surfaces.BLUE_PAINT, dormer_count=2),
    "House_Cottage_C": HouseDesign(
        (surfaces.OCHER_PLASTER,), surfaces.CLAY_TILE, surfaces.PLANKS, dormer_count=1, lean_to_m=2.8
    ),
    "House_Farm_A": HouseDesign((surfaces.LIMEWASH,), surfaces.THATCH, surfaces.BLUE_PAINT, wing_m=4.0),
    "House_Timber_A": HouseDesign((surfaces.RUBBLE, surfaces.LIMEWASH), surfaces.CLAY_TILE, surfaces.PLANKS, 1),
    "House_Timber_B": HouseDesign((surfaces.OCHER_PLASTER,) * 2, surfaces.BROWN_TILE, surfaces.GREEN_PAINT, 1),
    "House_Stone_A": HouseDesign(
        (surfaces.RUBBLE,) * 2, surfaces.SLATE, surfaces.RED_PAINT, dormer_count=2, lean_to_m=2.2
    ),
    "House_Town_A": HouseDesign(
        (surfaces.ASHLAR, *(surfaces.LIMEWASH,) * 2), surfaces.CLAY_TILE, surfaces.RED_PAINT, 1
    ),
    "House_Town_B": HouseDesign((surfaces.ASHLAR, *(surfaces.ROSE_PLASTER,) * 2), surfaces.SLATE, surfaces.BLUE_PAINT),
    "House_Town_C": HouseDesign(
        (surfaces.RUBBLE, *(surfaces.OCHER_PLASTER,) * 2), surfaces.BROWN_TILE, surfaces.GREEN_PAINT, 2, 2
    ),
    "Inn": HouseDesign(
        (surfaces.ASHLAR, surfaces.LIMEWASH), surfaces.CLAY_TILE, surfaces.GREEN_PAINT, 1, 3, has_sign=True
    ),
}


def add_foundation(builder: MeshBuilder, width_m: float, depth_m: float, top_m: float = 0.45) -> None:
    builder.add_block(width_m + 0.16, depth_m + 0.16, (-FOUNDATION_DEPTH_M, top_m), surfaces.RUBBLE)


def _add_facade(builder: MeshBuilder, design: HouseDesign, story: int, side: str, length_m: float) -> None:
    floor_m = story * STORY_HEIGHT_M
    if story >= design.first_framed_story:
        bay_count = 2 * round((length_m / 1.3 - 1) / 2) + 1
        posts_m = np.linspace(0.04 - length_m / 2, length_m / 2 - 0.04, bay_count + 1)
        window_bays = set(range(1, bay_count, 2)) if side in "SN" else {1, bay_count - 2}
        add_framing(builder, posts_m.tolist(), (floor_m, floor_m + STORY_HEIGHT_M), window_bays)
        for bay in sorted(window_bays):
            add_window(builder, float(posts_m[bay : bay + 2].mean()), floor_m + 0.97, None)
        return
    bay_count = round(length_m / (2.5 if side == "S" else 4.0))
    for bay in range(bay_count):
        x_m = length_m * ((bay + 0.5) / bay_count - 0.5)
        if (story, side, bay) == (0, "S", (bay_count - 1) // 2):
            add_door(builder, x_m, design.paint)
        else:
            add_window(builder, x_m, floor_m + 0.95, design.paint)
            if side == "S" and (bay + story) % 2 == 0:
                add_flower_box(builder, x_m, floor_m + 0.95)
    if (story, side) == (0, "S"):
        add_barrel(builder, 0.35 - length_m / 2, -0.34)


def _add_sign(builder: MeshBuilder) -> None:
    """Add an inn's sign on a bracket."""
    builder.add_box((-0.04, 0.04), (-1.6, 0.0), (4.1, 4.2), surfaces.OAK)
    builder.add_box((-0.03, 0.03), (-1.5, -0.5), (3.2, 4.0), surfaces.GREEN_PAINT)
    builder.add_box((-0.045, 0.045), (-1.25, -0.75), (3.38, 3.82), surfaces.OCHER_PLASTER)


def _add_wing(builder: MeshBuilder, length_m: float) -> None:
    """Add a thatched byre along X, which is lower than the house."""
    add_foundation(builder, length_m, 4.8, 0.9)
    builder.add_block(length_m, 4.8, (0.9, 2.3), surfaces.PLANKS)
    add_thatched_roof(builder, (length_m, 4.8, 2.7), 2.3)
    for _ in builder.iter_walls(length_m, 4.8, "E"):
        add_door(builder, 0.0, surfaces.PALE_WOOD, 1.6, 1.9)


def _add_tiled_roof(
    builder: MeshBuilder, rng: Generator, design: HouseDesign, size_m: tuple[float, float, float], eaves_m: float
) -> None:
    length_m, span_m, rise_m = size_m
    add_gable_roof(builder, rng, size_m, eaves_m, design.roof, design.stories[-1], 0.35)
    for _ in builder.iter_walls(length_m, span_m, "EW"):
        add_window(builder, 0.0, eaves_m + 0.6, None, 0.9)
        if design.first_framed_story < len(design.stories):
            collar_m, collar_x_m = eaves_m + 0.5 * rise_m, span_m / 4
            builder.add_beam((-collar_x_m, collar_m), (collar_x_m, collar_m), 0.18, (-0.05, 0), surfaces.OAK)
            builder.add_beam((0, collar_m), (0, eaves_m + rise_m - 0.1), 0.18, (-0.04, 0), surfaces.OAK)
            for sign in (-1, 1):
                for foot_m, head_m, y_m in ((0.7, 0.7, -0.04), (0.36 * span_m, 0.7, -0.03)):
                    builder.add_beam((sign * foot_m, eaves_m), (sign * head_m, collar_m), 0.16, (y_m, 0), surfaces.OAK)
    for index in range(design.dormer_count):
        x_m = 0.85 * length_m * ((index + 0.5) / design.dormer_count - 0.5)
        with builder.push_transform((x_m, 1.6 - span_m / 2, eaves_m + 0.6)):
            builder.add_block(1.3, 2.2, (0, 1.3), surfaces.LIMEWASH)
            with builder.push_transform((0, -1.1, 0)):
                add_window(builder, 0.0, 0.42, None, 0.75)
            with builder.push_transform(yaw_deg=90):
                add_gable_roof(builder, rng, (2.2, 1.3, 0.6), 1.3, design.roof, surfaces.LIMEWASH, 0.2)


def _add_main_block(builder: MeshBuilder, rng: Generator, design: HouseDesign, width_m: float, depth_m: float) -> None:
    """The ridge runs along the longer side."""
    jetty_count = max(len(design.stories) - design.first_framed_story, 0)
    depth_m -= 2 * JETTY_M * jetty_count
    add_foundation(builder, width_m, depth_m)
    for story, surface in enumerate(design.stories):
        depth_m += 2 * JETTY_M * (story >= design.first_framed_story)
        builder.add_block(width_m, depth_m, (story * STORY_HEIGHT_M, (story + 1) * STORY_HEIGHT_M), surface)
        for side, length_m in builder.iter_walls(width_m, depth_m):
            _add_facade(builder, design, story, side, length_m)
    span_m, length_m = sorted((width_m, depth_m))
    eaves_m, rise_m = len(design.stories) * STORY_HEIGHT_M, span_m * rng.uniform(0.52, 0.62)
    with builder.push_transform(yaw_deg=90 * (depth_m > width_m)):
        if design.roof == surfaces.THATCH:
            add_thatched_roof(builder, (length_m, span_m, rise_m), eaves_m)
        else:
            _add_tiled_roof(builder, rng, design, (length_m, span_m, rise_m), eaves_m)
        for fraction in (0.3, -0.38)[: 1 + (length_m > 10.5)]:
            add_chimney(builder, fraction * length_m, 0.5, (eaves_m, eaves_m + rise_m + 0.8), surfaces.BRICK)
    for _ in builder.iter_walls(width_m, depth_m, "S" * design.has_sign):
        _add_sign(builder)
    for _ in builder.iter_walls(width_m, depth_m, "E" * bool(design.lean_to_m)):
        add_lean_to(builder, depth_m - 1.0, design.lean_to_m, surfaces.SHINGLE)


def make_house(name: str, rng: Generator, _slenderness: float) -> Proxy:
    """Return the house `name` of `HOUSE_DESIGNS`."""
    builder, design, (width_m, depth_m) = MeshBuilder(), HOUSE_DESIGNS[name], BUILDING_FOOTPRINTS_M[name]
    with builder.push_transform((-design.lean_to_m / 2, -design.wing_m / 2, 0)):
        _add_main_block(builder, rng, design, width_m - design.lean_to_m, depth_m - design.wing_m)
    if design.wing_m:
        length_m = design.wing_m + 4.0
        with builder.push_transform((3.0 - width_m / 2, (depth_m - length_m) / 2, 0), yaw_deg=90):
            _add_wing(builder, length_m)
    return builder.build_proxy()
