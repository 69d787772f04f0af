"""Local stage: the level beds of roads, squares and lots, and their cut and fill slopes."""

import numpy as np

from ..hydrology.layers import WaterLayers
from ..hydrology.shore_constraints import apply_height_change
from ..numerics.array_types import BoolArray, FloatArray
from .alignments import IN_FORD, LOT_RANK, ON_GROUND, Alignment
from .capsules import HAS_BED, grade_to_capsules, make_capsules
from .lots import Lots
from .parameters import RoadParameters

HALO = 2
SLOPE_REACH_M, SLOPE_REACH_CELLS = 40.0, 2.0
LOT_MARGIN_M = 1.5
NO_BEDS = np.empty((0, HAS_BED + 1))


def get_slope_reach_m(cell_m: float) -> float:
    return max(SLOPE_REACH_M, SLOPE_REACH_CELLS * cell_m)


def make_road_beds(road: Alignment, parameters: RoadParameters) -> FloatArray:
    starts, ends, support = road.points[:-1], road.points[1:], np.maximum(road.support[:-1], road.support[1:])
    beds = make_capsules(
        starts[:, ::2], ends[:, ::2], parameters.get_bed_half_width_m(road.width_m), starts[:, 1], ends[:, 1],
        road.rank, support == ON_GROUND,
    )  # fmt: skip
    return beds[support != IN_FORD]


def make_lot_beds(lots: Lots, cell_m: float) -> FloatArray:
    starts_m, ends_m, radius_m = lots.compute_axes_m()
    radius_m = np.where(lots.asset == "Keep", 1.42 * radius_m, 1.2 * radius_m) + max(LOT_MARGIN_M, 0.5 * cell_m)
    return make_capsules(starts_m, ends_m, radius_m, lots.floor_m, lots.floor_m, LOT_RANK, True)


def make_square_bed(center: FloatArray, radius_m: float) -> FloatArray:
    return make_capsules(center[None, ::2], center[None, ::2], radius_m, center[1], center[1], LOT_RANK - 1, True)


def grade_ground(
    water: WaterLayers, beds: FloatArray, is_locked: BoolArray | None, sea_level_m: float | None
) -> WaterLayers:
    """Return `water` with the ground graded to the capsules `beds`, except where it `is_locked`."""
    grid, height_m = water.grid, water.height_m.copy()
    buffers = np.full((7, *grid.shape), np.inf)
    grade_to_capsules(beds, *grid.start_indices, grid.cell_m, get_slope_reach_m(grid.cell_m), buffers, height_m)
    if is_locked is not None:
        height_m[is_locked] = water.height_m[is_locked]
    return apply_height_change(water, height_m, sea_level_m)
