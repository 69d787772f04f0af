"""Local stage: where the ground is paved, cleared of plants, or farmed."""

from dataclasses import dataclass

import numpy as np

from ..geometry.field_crops import CROPS, OPACITY, select_crop
from ..numerics.array_math import lerp
from ..numerics.array_types import FloatArray, IntArray
from ..raster.distance_transform import INFINITE_DISTANCE
from ..raster.grid import Grid
from ..raster.polygon_fill import fill_polygons
from ..world import Roadway, Settlement
from .capsules import RADIUS, make_capsules, measure_capsule_distance, select_capsules

MIN_PAVED_HALF_WIDTH_CELLS = 0.55  # So that a road covers samples of the grid.
INTERPOLATION_ERROR_CELLS = 0.71  # The most by which bilinear interpolation overestimates a distance.
NO_CAPSULES: FloatArray = np.empty((0, RADIUS + 1))
SIDE, CROP = slice(RADIUS + 1, RADIUS + 5), RADIUS + 5  # Columns of `field_sides`.
NO_FIELD_SIDES: FloatArray = np.empty((0, CROP + 1))
VERGE_M, YARD_M = 0.8, 6.0


@dataclass(frozen=True, eq=False)
class LandUseShapes:
    paved: FloatArray  # Capsules.
    cleared: FloatArray
    # A capsule for each side of a field: the diagonal of the field's bounds, then the side's ends and the crop.
    field_sides: FloatArray


@dataclass(frozen=True, eq=False)
class LandUse:
    paved_distance_m: FloatArray
    cleared_distance_m: FloatArray
    crop: IntArray | None  # 1-based indices into CROPS, or 0.


def _make_building_capsules(settlement: Settlement) -> FloatArray:
    """Return the capsule that each footprint encloses."""
    corners_m = np.array([building.footprint for building in settlement.buildings]).reshape(-1, 4, 2)
    center_m, front_m, side_m = (
        0.5 * (corners_m[:, 0] + corners_m[:, 2]),
        *np.diff(corners_m[:, :3], axis=1).swapaxes(0, 1),
    )
    width_m, depth_m = (np.sqrt(edge_m[:, :1] ** 2 + edge_m[:, 1:] ** 2) for edge_m in (front_m, side_m))
    diameter_m = np.minimum(width_m, depth_m)
    axis_m = 0.5 * (front_m * (1.0 - diameter_m / width_m) + side_m * (1.0 - diameter_m / depth_m))
    return make_capsules(center_m - axis_m, center_m + axis_m, 0.5 * diameter_m[:, 0])


def _make_disc(ring_m: FloatArray) -> FloatArray:
    """Return the capsule of a disc that contains `ring_m`."""
    center_m = 0.5 * (ring_m.min(axis=0) + ring_m.max(axis=0))[None]
    return make_capsules(center_m, center_m, np.sqrt(np.square(ring_m - center_m).sum(axis=1).max()))


def _list_field_sides(seed: int, fields: list[FloatArray]) -> FloatArray:
    if not fields:
        return NO_FIELD_SIDES
    corners_m, counts = np.concatenate(fields), np.array([len(field) for field in fields])
    starts, next_indices = np.cumsum(counts) - counts, np.arange(1, len(corners_m) + 1)
    next_indices[starts + counts - 1] = starts
    low_m, high_m = (extreme.reduceat(corners_m, starts).repeat(counts, axis=0) for extreme in (np.minimum, np.maximum))
    crops = np.repeat([select_crop(seed, field) + 1 for field in fields], counts)
    return make_capsules(low_m, high_m, 0.0, *corners_m.T, *corners_m[next_indices].T, crops)


def collect_shapes(seed: int, roads: list[Roadway], settlements: list[Settlement], cell_m: float) -> LandUseShapes:
    paved, cleared = [NO_CAPSULES], [NO_CAPSULES]
    for road in roads:
        starts_m, ends_m, is_paved = road.points[:-1, ::2], road.points[1:, ::2], np.ones(len(road.points) - 1, bool)
        for span in road.spans:
            is_paved[span.first : span.last] = span.kind != "bridge"
        half_width_m = max(0.5 * road.width_m, MIN_PAVED_HALF_WIDTH_CELLS * cell_m)
        paved.append(make_capsules(starts_m, ends_m, half_width_m)[is_paved])
        cleared.append(make_capsules(starts_m, ends_m, 0.5 * road.width_m + VERGE_M))
    for settlement in settlements:
        footprints = _make_building_capsules(settlement)
        paved.append(footprints)
        cleared.append(footprints * (1, 1, 1, 1, 1.42) + (0, 0, 0, 0, YARD_M))
        if len(settlement.square):
            paved.append(square := _make_disc(settlement.square))
            cleared.append(square)
    sides = _list_field_sides(seed, [field for settlement in settlements for field in settlement.fields])
    cleared.append(make_capsules(sides[:, SIDE][:, :2], sides[:, SIDE][:, 2:], VERGE_M))
    cleared_capsules = np.concatenate(cleared)
    cleared_capsules[:, RADIUS] += INTERPOLATION_ERROR_CELLS * cell_m
    return LandUseShapes(np.concatenate(paved), cleared_capsules, sides)


def select_shapes(reach_m: float, shapes: LandUseShapes, window: Grid) -> LandUseShapes | None:
    """Return the `shapes` that come within `reach_m` of `window`, or None if there are none."""
    paved, cleared = (select_capsules(reach_m, capsules, window) for capsules in (shapes.paved, shapes.cleared))
    sides = select_capsules(0.0, shapes.field_sides, window)
    if cleared is None and sides is None:
        return None
    paved, cleared = (NO_CAPSULES if capsules is None else capsules for capsules in (paved, cleared))
    return LandUseShapes(paved, cleared, NO_FIELD_SIDES if sides is None else sides)


def compute_land_use(shapes: LandUseShapes, grid: Grid, reach_m: float) -> LandUse:
    """The distances are INFINITE_DISTANCE beyond `reach_m`."""
    paved_m, cleared_m = np.full((2, *grid.shape), INFINITE_DISTANCE, np.float32)
    for capsules, distance_m in ((shapes.paved, paved_m), (shapes.cleared, cleared_m)):
        measure_capsule_distance(capsules, *grid.start_indices, grid.cell_m, reach_m, distance_m)
    if not len(shapes.field_sides):
        return LandUse(paved_m, cleared_m, None)
    # Rounding can make two gardens overlap at a sample.
    crop = np.minimum(fill_polygons(shapes.field_sides[:, SIDE], shapes.field_sides[:, CROP], grid), len(CROPS))
    return LandUse(paved_m, np.where(crop > 0, np.float32(-grid.cell_m), cleared_m), crop)


def tint_fields(color: FloatArray, weights: dict[str, IntArray], crop: IntArray | None) -> FloatArray:
    """Return the albedo `color` with the crops, except under snow."""
    if crop is None or not crop.any():
        return color
    color, is_field = color.copy(), crop > 0
    crops = CROPS[crop[is_field] - 1]
    opacity = crops[:, OPACITY, None] * (1.0 - weights["Snow"][is_field, None] / np.float32(255.0))
    color[is_field] = lerp(color[is_field].astype(np.float32), crops[:, :3], opacity)
    return color
