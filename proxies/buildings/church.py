"""A village church: a west tower with a spire, a buttressed nave, a south porch and a chancel."""

from numpy.random import Generator

from ..building_catalog import FOUNDATION_DEPTH_M
from ..primitives import Proxy
from . import surfaces
from .houses import add_foundation
from .mesh_builder import MeshBuilder, make_rectangle
from .openings import add_arch
from .roofs import add_gable_roof, add_spire


def _add_buttress(builder: MeshBuilder, x_m: float, height_m: float) -> None:
    profile_m = [(0.9, -FOUNDATION_DEPTH_M), (0.9, 0.4 * height_m), (0.55, 0.5 * height_m), (0.55, 0.85 * height_m)]
    rings_m = [make_rectangle((x_m - 0.3, x_m + 0.3), (-y_m, 0.1), z_m) for y_m, z_m in [*profile_m, (0.0, height_m)]]
    builder.add_loft(rings_m, surfaces.DRESSED_STONE, 0.9)


def _add_hall(builder: MeshBuilder, rng: Generator, size_m: tuple[float, float, float], bay_count: int) -> None:
    length_m, span_m, eaves_m = size_m
    add_foundation(builder, length_m, span_m, 0.8)
    builder.add_block(length_m, span_m, (0.8, eaves_m), surfaces.ASHLAR)
    add_gable_roof(builder, rng, (length_m, span_m, 0.62 * span_m), eaves_m, surfaces.SLATE, surfaces.ASHLAR, 0.3)
    bay_m = (length_m - 0.8) / bay_count
    for _ in builder.iter_walls(length_m, span_m, "SN"):
        for bay in range(bay_count + 1):
            x_m = bay_m * (bay - bay_count / 2)
            _add_buttress(builder, x_m, eaves_m - 0.8)
            if bay < bay_count:
                add_arch(builder, x_m + bay_m / 2, (2.4, eaves_m - 1.2), 1.1, pointedness=1.0)


def _add_bell_tower(builder: MeshBuilder) -> None:
    add_foundation(builder, 5.4, 5.4, 0.8)
    builder.add_block(5.4, 5.4, (0.8, 18.0), surfaces.ASHLAR)
    for z_m in (7.0, 12.8, 17.8):
        builder.add_block(5.7, 5.7, (z_m, z_m + 0.3), surfaces.DRESSED_STONE)
    for side, _ in builder.iter_walls(5.4, 5.4):
        for x_m in (-0.8, 0.8):
            add_arch(builder, x_m, (14.0, 16.8), 0.8, pointedness=1.0)
        if side != "E":
            add_arch(builder, 0.0, (8.8, 10.8), 0.5, pointedness=1.0)
        if side in "SN":
            for x_m in (-2.35, 2.35):
                _add_buttress(builder, x_m, 11.0)
        with builder.push_transform((2.3, 0.4, 0)):
            builder.add_lathe([(0.4, 18.0), (0.4, 19.2), (0.02, 21.0)], surfaces.DRESSED_STONE, 4)
    add_spire(builder, 2.8, (18.2, 30.0), surfaces.SLATE, 8)
    builder.add_box((-0.4, 0.4), (-0.04, 0.04), (30.45, 30.55), surfaces.OAK)


def make_church(rng: Generator, _slenderness: float) -> Proxy:
    builder = MeshBuilder()
    with builder.push_transform((-10.2, 0.6, 0)):
        _add_bell_tower(builder)
    with builder.push_transform((-0.5, 0.6, 0)):
        _add_hall(builder, rng, (14.0, 8.6, 7.0), 5)
    with builder.push_transform((9.6, 0.6, 0)):
        _add_hall(builder, rng, (6.4, 6.0, 5.6), 2)
        for _ in builder.iter_walls(6.4, 6.0, "E"):
            add_arch(builder, 0.0, (2.2, 6.6), 2.2, pointedness=1.0)
    with builder.push_transform((-0.5, -4.7, 0)):
        add_foundation(builder, 3.6, 2.4, 0.1)
        builder.add_block(3.6, 2.4, (0.1, 3.2), surfaces.ASHLAR)
        for _ in builder.iter_walls(3.6, 2.4, "S"):
            add_arch(builder, 0.0, (0.15, 3.0), 1.6, surfaces.PLANKS, 0.7)
        with builder.push_transform(yaw_deg=90):
            add_gable_roof(builder, rng, (2.4, 3.6, 2.0), 3.2, surfaces.SLATE, surfaces.ASHLAR, 0.25)
    return builder.build_proxy()
