"""The outlines of the lakes on the final ground."""

import weakref
from dataclasses import dataclass
from itertools import chain

import numpy as np
from contourpy import LineType, contour_generator

from ..geometry.clipping import compute_signed_area
from ..numerics.array_types import BoolArray, FloatArray
from ..raster.filters import dilate_3x3
from ..raster.grid import Grid
from ..raster.labeling import get_bounding_window
from ..world import Lake
from .lakes import LakeBasin
from .layers import WaterLayers

HALO = 1
OUTSIDE_DEPTH_M = -1e9  # Beyond the lake, and across the mouths of its rivers.
MIN_SHORE_POINT_COUNT = 3


@dataclass(frozen=True, eq=False)
class LakePatch:
    """The part of one lake, with the samples next to it, that lies in one block."""

    lake_id: int
    grid: Grid
    height_m: FloatArray
    is_water: BoolArray


# By its first patch, the last arguments and result of `_trace_shores` for a lake. A patch lives as long as its block.
_lake_cache: weakref.WeakKeyDictionary[LakePatch, tuple[object, Lake]] = weakref.WeakKeyDictionary()


def collect_lake_patches(water: WaterLayers, block: Grid) -> list[LakePatch]:
    patches, slices = [], water.grid.get_slices(block)
    for lake_id in np.unique(water.lake_id[water.lake_id > 0]).tolist():
        is_water = water.lake_id == lake_id
        if (is_near := dilate_3x3(is_water)[slices]).any():
            window = get_bounding_window(is_near, 0)
            height_m = np.where(is_near, water.height_m[slices], np.float32(np.nan))[window]
            patches.append(LakePatch(lake_id, block.crop(*window), height_m, is_water[slices][window].copy()))
    return patches


def trace_lakes(
    basins: dict[int, LakeBasin], block_patches: list[list[LakePatch]], grid: Grid,
    unedited_lakes: list[Lake] | None = None, intact_ids: frozenset[int] = frozenset(),
) -> list[Lake]:  # fmt: skip
    """The lakes of `intact_ids`, which no edit has reached, are taken from `unedited_lakes`."""
    patches: dict[int, list[LakePatch]] = {}
    for patch in chain.from_iterable(block_patches):
        patches.setdefault(patch.lake_id, []).append(patch)
    return [
        unedited_lakes[lake_id - 1]
        if unedited_lakes and lake_id in intact_ids
        else _trace_lake(basin, patches.get(lake_id, []), grid)
        for lake_id, basin in basins.items()
    ]


def _trace_lake(basin: LakeBasin, patches: list[LakePatch], grid: Grid) -> Lake:
    if not any(patch.is_water.any() for patch in patches):  # Outside the region, or smaller than the cells.
        radius_m = 0.5 * min(basin.grid.cell_m, grid.cell_m)
        return Lake(
            basin.level_m,
            np.array(basin.deepest_m) + radius_m * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]]),
            [],
        )
    key = basin.level_m, [weakref.ref(patch) for patch in patches]
    if (entry := _lake_cache.get(patches[0])) is None or entry[0] != key:
        entry = _lake_cache[patches[0]] = key, _trace_shores(basin.level_m, patches, grid)
    return entry[1]


def _trace_shores(level_m: float, patches: list[LakePatch], grid: Grid) -> Lake:
    """Return the contours at which the level meets the ground. A chord closes the mouth of each river."""
    starts = np.array([patch.grid.start_indices for patch in patches])
    (top, left), (bottom, right) = starts.min(axis=0) - 1, (starts + [p.grid.shape for p in patches]).max(axis=0) + 1
    window = Grid(right - left, bottom - top, grid.cell_m, 0, left, top)
    depth_m = np.full(window.shape, OUTSIDE_DEPTH_M)
    is_mouth = np.zeros(window.shape, bool)
    for patch in patches:
        slices = window.get_slices(patch.grid)
        patch_m = np.nan_to_num(float(np.float32(level_m)) - patch.height_m.astype(np.float64), nan=OUTSIDE_DEPTH_M)
        is_mouth[slices] = (patch_m > 0) & ~patch.is_water
        depth_m[slices] = np.where(is_mouth[slices], -patch_m, patch_m)
    rings = [np.asarray(line)[:-1] for line in contour_generator(z=depth_m, line_type=LineType.Separate).lines(0.0)]
    # contourpy keeps the water on the left: shores wind one way and islands the other.
    areas = list(map(compute_signed_area, rings))

    def convert_ring(ring: FloatArray) -> FloatArray:
        first, second = (
            is_mouth[tuple(round_index(ring.round(6)).astype(int).T[::-1])] for round_index in (np.floor, np.ceil)
        )
        shore = ring[~(first | second)]
        return np.asarray(
            ((shore if len(shore) >= MIN_SHORE_POINT_COUNT else ring) + np.array([left, top])) * grid.cell_m
        )

    islands = [convert_ring(ring) for ring, area in zip(rings, areas, strict=True) if area < 0]
    return Lake(level_m, convert_ring(rings[int(np.argmax(areas))]), islands)
