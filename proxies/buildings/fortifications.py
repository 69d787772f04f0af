"""The watchtower, and the keep with its curtain walls and gatehouse."""

from numpy.random import Generator

from ..building_catalog import BUILDING_FOOTPRINTS_M, FOUNDATION_DEPTH_M
from ..primitives import Proxy
from . import surfaces
from .mesh_builder import MeshBuilder, make_rectangle
from .openings import add_arch
from .roofs import add_battlements, add_chimney, add_gable_roof, add_merlons, add_spire

CURTAIN_HEIGHT_M = 7.0
CORNER_TOWER_RADIUS_M = 3.2


def _add_slit(builder: MeshBuilder, x_m: float, z_m: float) -> None:
    builder.add_beam((x_m, z_m), (x_m, z_m + 1.3), 0.22, (-0.03, 0), surfaces.GLASS)


def _add_square_tower(builder: MeshBuilder, width_m: float, depth_m: float, height_m: float) -> None:
    """Add walls with a battered base, and battlements."""
    rings_m = [
        make_rectangle((-width_m / 2 - out_m, width_m / 2 + out_m), (-depth_m / 2 - out_m, depth_m / 2 + out_m), z_m)
        for out_m, z_m in ((0.45, -FOUNDATION_DEPTH_M), (0.45, -0.2), (0.0, 0.1), (0.0, height_m - 0.5))
    ]
    builder.add_loft(rings_m, surfaces.ASHLAR)
    add_battlements(builder, width_m, depth_m, height_m)


def _add_turret(builder: MeshBuilder, radius_m: float, base_m: float, height_m: float) -> None:
    profile_m = [(radius_m, base_m), (radius_m, height_m - 2.6), (radius_m + 0.35, height_m - 2.1)]
    builder.add_lathe([*profile_m, (radius_m + 0.35, height_m)], surfaces.ASHLAR, 12)
    add_spire(builder, radius_m + 0.8, (height_m, height_m + 2.3 * radius_m), surfaces.CLAY_TILE, 12)
    for _ in builder.iter_walls(2 * radius_m, 2 * radius_m):
        _add_slit(builder, 0.0, height_m - 6.0)
        with builder.push_transform((0, -0.35, 0)):
            _add_slit(builder, 0.0, height_m - 1.8)


def _add_banner(builder: MeshBuilder, base_m: float) -> None:
    builder.add_lathe([(0.08, base_m), (0.05, base_m + 4.5)], surfaces.OAK, 4)
    builder.add_loft(
        [
            make_rectangle((0, length_m), (-0.02, 0.02), base_m + z_m)
            for length_m, z_m in ((0.1, 3.2), (2.6, 3.8), (0.1, 4.4))
        ],
        surfaces.RED_PAINT,
    )


def make_tower(_rng: Generator, _slenderness: float) -> Proxy:
    builder, width_m = MeshBuilder(), BUILDING_FOOTPRINTS_M["Tower"][0] - 1.0
    _add_square_tower(builder, width_m, width_m, 15.0)
    builder.add_block(3.6, 3.6, (15.0, 17.4), surfaces.PLANKS)
    add_spire(builder, 2.4, (17.4, 20.6), surfaces.CLAY_TILE, 4)
    for side, _ in builder.iter_walls(width_m, width_m):
        _add_slit(builder, 0.0, 6.0)
        add_arch(builder, 0.0, (10.6, 12.2), 0.7)
        if side == "S":
            add_arch(builder, 0.0, (0.2, 2.6), 1.3, surfaces.PLANKS)
    return builder.build_proxy()


def _add_curtain_walls(builder: MeshBuilder, width_m: float) -> None:
    half_m = width_m / 2
    for side, _ in builder.iter_walls(width_m, width_m):
        builder.add_box((-half_m, half_m), (-1.0, 1.0), (-FOUNDATION_DEPTH_M, CURTAIN_HEIGHT_M), surfaces.ASHLAR)
        with builder.push_transform((0, -1.0, 0)):
            add_merlons(builder, width_m - 2 * CORNER_TOWER_RADIUS_M + 1.0, CURTAIN_HEIGHT_M)
            for x_m in (-11.0, -6.5, 6.5, 11.0):
                _add_slit(builder, x_m, 4.0)
        with builder.push_transform((half_m, 0, 0)):
            _add_turret(builder, CORNER_TOWER_RADIUS_M, -FOUNDATION_DEPTH_M, 13.0)
        if side == "S":
            _add_square_tower(builder, 8.0, 6.0, 11.0)
            for _ in builder.iter_walls(8.0, 6.0, "SN"):
                add_arch(builder, 0.0, (0.15, 5.0), 3.6, surfaces.PLANKS, 0.4)
                for x_m in (-2.0, 2.0):
                    add_arch(builder, x_m, (7.0, 8.5), 0.6)


def _add_donjon(builder: MeshBuilder, rng: Generator) -> None:
    width_m, height_m = 13.0, 21.0
    _add_square_tower(builder, width_m, width_m, height_m)
    add_gable_roof(builder, rng, (9.5, 9.5, 5.0), height_m + 0.3, surfaces.SLATE, surfaces.ASHLAR)
    _add_banner(builder, height_m + 5.0)
    for side, _ in builder.iter_walls(width_m, width_m):
        for x_m in (-2.4, 2.4):
            _add_slit(builder, x_m, 6.0)
            for z_m in (10.5, 15.5):
                add_arch(builder, x_m, (z_m, z_m + 2.0), 0.9)
        with builder.push_transform((width_m / 2, 0, 0)):
            _add_turret(builder, 1.7, -FOUNDATION_DEPTH_M, height_m + 4.0)
        if side == "S":
            add_arch(builder, 0.0, (0.2, 3.4), 1.9, surfaces.PLANKS)


def make_keep(rng: Generator, _slenderness: float) -> Proxy:
    """Return a square castle: curtain walls with corner towers, a gatehouse, a donjon and a hall."""
    builder = MeshBuilder()
    _add_curtain_walls(builder, BUILDING_FOOTPRINTS_M["Keep"][0] - 2 * CORNER_TOWER_RADIUS_M - 0.6)
    with builder.push_transform((4.5, 6.5, 0)):
        _add_donjon(builder, rng)
    with builder.push_transform((-13.4, 1.0, 0), yaw_deg=90):
        builder.add_block(20.0, 7.5, (-FOUNDATION_DEPTH_M, 7.6), surfaces.LIMEWASH)
        add_gable_roof(builder, rng, (20.0, 7.5, 4.4), 7.6, surfaces.CLAY_TILE, surfaces.LIMEWASH)
        add_chimney(builder, 5.0, 0.5, (7.6, 12.8), surfaces.BRICK)
        for _ in builder.iter_walls(20.0, 7.5, "S"):
            add_arch(builder, 0.0, (0.1, 2.8), 1.6, surfaces.PLANKS)
            for x_m in (-7.0, -3.5, 0.0, 3.5, 7.0):
                add_arch(builder, x_m, (4.0, 6.2), 1.0, pointedness=0.7)
    return builder.build_proxy()
