"""The scene's meshes of road surfaces, squares and fields, with the attributes that their materials read."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from ..numerics.array_math import smoothstep
from ..numerics.array_types import FloatArray
from ..world import Roadway, World
from .draping import (
    Patch,
    PatchFactories,
    choose_vertex_spacing_m,
    drape_polygon,
    hash_sources,
    make_patch,
    sample_ground_m,
    triangulate_lattice,
)
from .field_crops import CROPS, ROW_CONTRAST, select_crop
from .polyline import compute_arc_length_m, compute_tangents

# Above the ground, so that where two surfaces overlap, the more important one shows.
FIELD_LIFT_M, SHOULDER_LIFT_M, SQUARE_LIFT_M = 0.03, 0.04, 0.13
ROAD_LIFTS_M = {"trail": 0.055, "path": 0.07, "lane": 0.07, "main": 0.085, "street": 0.1}
PAVED_SETTLEMENT_KINDS = ("village", "town", "castle")  # Roads are cobbled in these, and on bridges.
FILL_RUN = 1.5  # The horizontal run of an embankment for each meter of height.
MAX_SHOULDER_WIDTH_M, FADE_WIDTH_M = 6.0, 0.7
CUT_WIDTH_M, CUT_HEIGHTS_M = 4.5, (0.9, 2.0)  # Between these heights, a cut slope becomes bare.
FORECOURT_M = 2.0  # Trodden ground beside the cobbles.
JUNCTION_LENGTH_M, DEAD_END_LENGTH_M = 14.0, 12.0
MAX_GARDEN_SIZE_M = 20.0  # A smaller field is a kitchen garden.
CARRIAGEWAY_FRACTIONS = np.array([-1.0, -0.5, 0.0, 0.5, 1.0])  # Of the half width.


def _compute_paving(world: World, x_m: FloatArray, z_m: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the weight of the cobbles at each position, and a weight that is 0 within any settlement."""
    cobbles, rurality = np.zeros(len(x_m)), np.ones(len(x_m))
    for settlement in world.settlements:
        distance = np.hypot(x_m - settlement.position_m[0], z_m - settlement.position_m[2]) / max(
            settlement.radius_m, 1
        )
        rurality = np.minimum(rurality, smoothstep(distance, 0.9, 1.1))
        if settlement.kind in PAVED_SETTLEMENT_KINDS:
            cobbles = np.maximum(cobbles, smoothstep(distance, 0.8, 0.5))
    return cobbles, rurality


def _drape_road(world: World, road: Roadway, offset_m: float, dead_ends: tuple[bool, bool]) -> Patch:
    """Return a ribbon at the road's own height, or on the terrain mesh where that is higher, with embankments.

    "local_m" holds the distance along and across the road, and inward from its edge. "finish" holds the weights of
    the cobbles and of the grass between the wheel tracks, and the opacity. "bank" is 1 at the foot of a bare cut.
    """
    arc_length_m = compute_arc_length_m(road.points[:, 0], road.points[:, 2])
    regular_m = np.linspace(0, arc_length_m[-1], int(arc_length_m[-1] / choose_vertex_spacing_m(world, 1.5, 4.0)) + 2)
    x_m, y_m, z_m = (np.interp(regular_m, arc_length_m, channel) for channel in road.points.T)
    east, south = compute_tangents(x_m, z_m)
    is_on_bridge = np.zeros(len(x_m), bool)
    for span in road.spans:
        is_on_bridge |= (
            (span.kind == "bridge") & (arc_length_m[span.first] <= regular_m) & (regular_m <= arc_length_m[span.last])
        )

    def locate_vertices(across_m: FloatArray) -> FloatArray:
        return np.stack([x_m[:, None] + south[:, None] * across_m, z_m[:, None] - east[:, None] * across_m], axis=-1)

    half_width_m = road.width_m / 2
    fill_m = y_m[:, None] - sample_ground_m(world, locate_vertices(np.array([-1.0, 1.0]) * (half_width_m + 1)))
    toe_m = half_width_m + np.clip(FILL_RUN * fill_m, 0.4, MAX_SHOULDER_WIDTH_M)
    end_distance_m = np.minimum(regular_m, regular_m[::-1])
    crest_m = sample_ground_m(world, locate_vertices(np.array([-1.0, 1.0]) * (half_width_m + CUT_WIDTH_M)))
    cobbles, rurality = _compute_paving(world, x_m, z_m)
    bank = smoothstep(crest_m - y_m[:, None], *CUT_HEIGHTS_M)
    bank *= (rurality * ~is_on_bridge * smoothstep(end_distance_m, 0.5 * JUNCTION_LENGTH_M, JUNCTION_LENGTH_M))[:, None]
    toe_m = np.maximum(toe_m, half_width_m + np.maximum(CUT_WIDTH_M * bank, FORECOURT_M * cobbles[:, None]))
    toe_m[is_on_bridge] = half_width_m + 0.1
    fringe_m = toe_m + np.where(is_on_bridge, 0.05, FADE_WIDTH_M)[:, None]
    carriageway_m = np.broadcast_to(CARRIAGEWAY_FRACTIONS * half_width_m, (len(x_m), len(CARRIAGEWAY_FRACTIONS)))
    across_m = np.column_stack([-fringe_m[:, 0], -toe_m[:, 0], carriageway_m, toe_m[:, 1], fringe_m[:, 1]])
    positions_m = locate_vertices(across_m)
    height_m = sample_ground_m(world, positions_m)
    height_m[:, 2:-2] = np.maximum(height_m[:, 2:-2], y_m[:, None]) + ROAD_LIFTS_M[road.road_class] - SHOULDER_LIFT_M
    height_m[is_on_bridge] = np.maximum(height_m[is_on_bridge], y_m[is_on_bridge, None])

    finish, banks = np.ones((*across_m.shape, 3)), np.zeros(across_m.shape)
    banks[:, [2, -3]], banks[:, [1, -2]] = bank, 0.45 * bank
    finish[..., 0] = np.maximum(cobbles, is_on_bridge)[:, None]
    # Turning traffic wears the grass away near a junction.
    median_grass = (road.road_class == "lane") * smoothstep(end_distance_m, 0.5 * JUNCTION_LENGTH_M, JUNCTION_LENGTH_M)
    for is_dead_end, distance_m in zip(dead_ends, (regular_m, regular_m[::-1]), strict=True):
        if is_dead_end:  # A street peters out in two ruts.
            median_grass = np.maximum(median_grass, smoothstep(distance_m, 2.5 * DEAD_END_LENGTH_M, DEAD_END_LENGTH_M))
            finish[..., 2] *= smoothstep(distance_m, -0.3 * DEAD_END_LENGTH_M, DEAD_END_LENGTH_M)[:, None]
    finish[..., 1] = median_grass[:, None] * (1.0 - finish[..., 0])
    finish[:, [0, -1], 2] = 0.0
    local_m = np.stack(np.broadcast_arrays(regular_m[:, None], across_m, half_width_m - np.abs(across_m)), axis=-1)
    return make_patch(
        world,
        np.insert(positions_m, 1, height_m + SHOULDER_LIFT_M + offset_m, axis=-1).reshape(-1, 3),
        triangulate_lattice(across_m.shape),
        {"local_m": local_m.reshape(-1, 3), "finish": finish.reshape(-1, 3), "bank": banks.ravel()},
    )


def _drape_square(world: World, outline_m: FloatArray) -> Patch:
    patch = drape_polygon(world, outline_m, SQUARE_LIFT_M)
    attributes = {"finish": np.tile([1.0, 0.0, 1.0], (len(patch.flat_m), 1)), "bank": np.zeros(len(patch.flat_m))}
    return replace(patch, attributes=patch.attributes | attributes)


def _drape_field(world: World, outline_m: FloatArray) -> Patch:
    """The attribute "tint" is the color of the world in the middle of the field.

    "crop" holds the contrast of the rows, and 1 for a kitchen garden.
    """
    patch = drape_polygon(world, outline_m, FIELD_LIFT_M)
    x_m, _, z_m = patch.flat_m[patch.attributes["local_m"][:, 2].argsort()[-1:]].T
    tint = np.repeat(world.color[world.grid.find_nearest_samples(x_m, z_m)], len(patch.flat_m), axis=0)
    is_garden = np.ptp(outline_m, axis=0).max() < MAX_GARDEN_SIZE_M
    crop = np.tile([CROPS[select_crop(world.recipe.seed, outline_m), ROW_CONTRAST], is_garden, 0.0], (len(tint), 1))
    return replace(patch, attributes=patch.attributes | {"tint": tint, "crop": crop})


def plan_road_patches(world: World) -> PatchFactories:
    """Return a factory for the surface of each road and of each settlement's square."""
    factories: PatchFactories = {}
    centers = [(one.kind, one.position_m, one.radius_m) for one in world.settlements]
    degrees = Counter(node for road in world.roads for node in (road.start, road.end))
    for index, road in enumerate(world.roads):
        if np.ptp(road.points[:, ::2], axis=0).any():
            # Coincident faces render black, so roads of one class also differ slightly.
            offset_m = 0.002 * (index % 7)
            is_street = road.road_class == "street"
            dead_ends = is_street and degrees[road.start] == 1, is_street and degrees[road.end] == 1
            parameters = (road.road_class, road.width_m, road.spans, road.points[:, 1].tobytes(), offset_m, dead_ends)
            checksum = hash_sources(world, road.points[:, ::2], [world.height_m], (parameters, centers))
            factories[checksum] = partial(_drape_road, world, road, offset_m, dead_ends)
    for square_m in (settlement.square for settlement in world.settlements if len(settlement.square)):
        factories[hash_sources(world, square_m, [world.height_m], None)] = partial(_drape_square, world, square_m)
    return factories


def plan_field_patches(world: World) -> PatchFactories:
    return {
        hash_sources(world, outline_m, [world.height_m, world.color], None): partial(_drape_field, world, outline_m)
        for settlement in world.settlements
        for outline_m in settlement.fields
    }
