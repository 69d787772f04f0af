"""The modifier `lake`: a basin with a rim that holds its water. `hydrology/editing/` fills it."""

from typing import TYPE_CHECKING

import numpy as np

from ....config.modifier_kinds import POINT_KEYS, ModifierKind
from ....numerics.array_math import smoothstep
from ....numerics.array_types import FloatArray
from ..effect import Effect

if TYPE_CHECKING:
    from ..context import ModifierContext

MAX_BAY_FRACTION = 0.4  # Of the falloff: how far the water reaches beyond the radius.
MIN_SHORE_M, MIN_SHORE_CELLS = 14.0, 3.0  # With less falloff, the shore takes this room from the water.
RIM_HEIGHT_M, BEACH_SLOPE, DAM_SLOPE, BLUFF_SLOPE = 0.9, 0.2, 0.3, 0.16
DEPTH_FRACTION, MIN_DEPTH_M = 0.06, 2.0  # Of the radius.


def _measure_shore_m(context: "ModifierContext", room_m: float) -> tuple[FloatArray, FloatArray]:
    """Return the distance outside the shoreline, and that to the end of the region."""
    settings = context.settings
    if context.is_painted:  # The blur of a straight edge falls from 1 to 0 over twice its radius.
        inset_m = room_m * (2.0 * context.apply_blur(smoothstep(context.weight, 0.3, 0.7), 1.5 * room_m) - 1.0)
        return 0.8 * room_m - inset_m, np.maximum(inset_m, 0.0) * (context.weight > 0)
    end_m = settings.radius_m + settings.falloff_m
    bays = smoothstep(context.sample_noise("bays", max(end_m, room_m), 3), -0.9, 1.1)
    shore_m = np.minimum(
        settings.radius_m + MAX_BAY_FRACTION * settings.falloff_m * bays, max(end_m - room_m, 0.5 * end_m)
    )
    return context.distance_m - shore_m - 1e-3, np.maximum(end_m - context.distance_m, 0.0)


def build_lake_effect(context: "ModifierContext") -> Effect:
    ground_m, cell_m, sea_level_m = context.current_m, context.grid.cell_m, context.landscape.sea_level_m
    room_m = max(MIN_SHORE_M, MIN_SHORE_CELLS * cell_m)
    outside_m, remaining_m = _measure_shore_m(context, room_m)
    border_m = context.modifier.world_grid.compute_border_distance_m(*context.grid.get_positions_m())
    outside_m = np.maximum(outside_m, room_m - border_m)  # The border would drain it.
    water, land_m = (outside_m < 0).astype(np.float32), np.maximum(outside_m, 0.0)
    if (level_m := context.settings.elevation_m) is None:  # That of the lower half of the shore.
        shore = smoothstep(np.abs(outside_m), 0.5 * room_m, 0.0) * (remaining_m > 0)
        level_m = context.compute_mean(ground_m, shore * (ground_m <= context.compute_mean(ground_m, shore)))

    radius_m = 0.56 * cell_m * float(np.sqrt(max(int(np.count_nonzero(water)), 1)))
    if context.is_painted:  # A stroke elsewhere must not change this lake's depth.
        radius_m = 3.0 * room_m
    depth_m = max(DEPTH_FRACTION * radius_m, MIN_DEPTH_M)
    if sea_level_m is not None and level_m > sea_level_m:  # A floor below the sea level would be sea.
        depth_m = min(depth_m, 0.9 * (level_m - sea_level_m))
    basin = 0.25 * smoothstep(outside_m, 0.0, -0.5 * room_m) + 0.75 * smoothstep(
        context.apply_blur(water, 0.7 * radius_m), 0.4, 1.0
    )
    bed_m = level_m - depth_m * np.maximum(basin * smoothstep(outside_m, 1e-3, -cell_m), 0.1 * water)
    bed_m = np.where(ground_m > (-np.inf if sea_level_m is None else sea_level_m), np.minimum(bed_m, ground_m), bed_m)

    rim_m = level_m + np.minimum(BEACH_SLOPE * land_m + 0.1, RIM_HEIGHT_M)
    position = land_m / np.maximum(land_m + remaining_m, 1e-6) + (remaining_m <= 0)
    fill_m = np.maximum(rim_m - DAM_SLOPE * np.maximum(land_m - 0.7 * room_m, 0.0) - ground_m, 0.0)
    is_rim = (context.apply_blur(water, 2.5 * cell_m) > 1e-4) & (
        remaining_m > 0
    )  # However thin the dam is between bays.
    fill_m = np.maximum(fill_m * smoothstep(position, 1.0, 0.6), (rim_m - ground_m) * is_rim)
    cut_m = np.maximum(ground_m - rim_m - BLUFF_SLOPE * land_m, 0.0)
    offset_m = fill_m - cut_m * np.square(np.maximum(1.0 - position, 0.0))
    # Far inside, ground that is deeper than the bed stays. At the shore, it meets the rim.
    shelf_m = level_m - DAM_SLOPE * room_m * (2.0 * basin - outside_m / room_m)
    offset_m = np.where(
        water > 0, np.maximum(bed_m, np.minimum(shelf_m, level_m - depth_m * basin - 0.1)) - ground_m, offset_m
    )
    weight = np.maximum(1.0 - position, 0.0).astype(np.float32)
    erosion_m = context.erode_flanks(offset_m, weight) * smoothstep(ground_m + offset_m - level_m, 1.5, 6.0)
    return Effect(offset_m.astype(np.float32), erosion_m, weights={"resurfaced": smoothstep(weight, 0.6, 1.0)})


KIND = ModifierKind(
    "lake",
    "A lake in a basin of its own",
    menu_order=100,
    keys=(*POINT_KEYS, "mask", "elevation_m"),
    initial_values={"radius_m": 80.0, "falloff_m": 80.0},
    splits_mask=True,
    build_effect=build_lake_effect,
    measures_ground=True,
)
