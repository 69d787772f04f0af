"""The global stage of the edits: the rivers and lakes after the modifiers and the sculpt, and what each block reads."""

from dataclasses import dataclass

import numpy as np

from ...graph import Raster
from ...graph.equality import is_equal
from ...numerics.array_types import BoolArray, FloatArray, IntArray
from ...raster.distance_transform import compute_distance_transform
from ...raster.filters import dilate_3x3
from ...raster.grid import Grid
from ...raster.resampling import downsample_raster
from ...terrain.modifiers.effect import EditedTerrain
from ...terrain.modifiers.region import PlacedModifier
from ..channel_carving import get_min_width_m
from ..features import (
    CHANNEL_COLUMN_COUNT,
    HALF_WIDTH,
    LEVEL,
    REACH,
    TROUGH_COLUMN_COUNT,
    X,
    Z,
    join_segments,
)
from ..layers import WaterLayers
from ..parameters import HydrologyParameters
from .drawn_rivers import Earthworks, add_drawn_river
from .lake_editing import PlacedLake
from .rerouting import NetworkEditor
from .water_index import BlockWater, WaterIndex
from .water_network import WaterNetwork, get_bounds_m, intersect_bounds

MIN_OFFSET_M = 1e-3  # Smaller values are the ringing of the resampling.
FULL_WEIGHT = 0.99
SCULPT_TILE_CELLS = 8
BANK_UNITS = 4.0
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2 ** 64 over the golden ratio.


@dataclass(frozen=True, eq=False)
class BlockEdit:
    before: BlockWater
    after: BlockWater
    earthworks: Earthworks


class EditedWater:
    """It is not a dataclass, so that the cache compares what the blocks select and not the whole of it."""

    def __init__(
        self, before: WaterIndex, after: WaterNetwork, earthworks: Earthworks, bounds_m: FloatArray, notes: list[str]
    ) -> None:
        self._indexes, self._earthworks = (before, WaterIndex(after)), earthworks
        self._bounds_m = np.asfortranarray(bounds_m)  # Each block compares whole columns.
        self.rivers, self.lakes, self.notes = after.list_rivers(), after.lakes, notes
        self.intact_lake_ids = frozenset(
            lake_id
            for lake_id, lake in after.lakes.items()
            if lake_id in before.network.lakes and not self.is_changed(lake.grid)
        )

    def is_changed(self, window: Grid) -> bool | None:
        """Return True, or None if no edit and no changed water reaches `window`."""
        return bool(intersect_bounds(self._bounds_m, window).any()) or None

    def select_block(self, window: Grid) -> BlockEdit | None:
        if not self.is_changed(window):
            return None
        before, after = (index.select_window(window) for index in self._indexes)
        return BlockEdit(before, after, self._earthworks.select_window(window))


def edit_water(
    unedited: WaterIndex, coarse: WaterLayers, patches: list[EditedTerrain] | None, sculpt: Raster | None,
    modifiers: list[PlacedModifier], parameters: HydrologyParameters, fine_cell_m: float,
) -> EditedWater:  # fmt: skip
    """`patches` are those of the modifier stack on `coarse`. `modifiers` are the placed lakes and drawn rivers."""
    network = unedited.network
    grid, edited = network.grid, network.copy()
    offset_m, is_locked, is_level = _paste_patches(coarse, patches or [])
    bounds_m = [get_bounds_m(patch.grid)[None] for patch in patches or []]
    if sculpt:
        sculpt_m = downsample_raster(sculpt.values, sculpt.grid, grid)
        offset_m += sculpt_m
        bounds_m.append(_list_tile_bounds_m(sculpt.values != 0, sculpt.grid, grid))
    offset_m *= np.abs(offset_m) > MIN_OFFSET_M

    editor, notes = NetworkEditor(edited, parameters, fine_cell_m, is_locked, is_level), []
    placed_lakes = {one: _locate_lake(one, grid) for one in modifiers if one.kind.name == "lake"}
    editor.apply_offset(offset_m, list(placed_lakes.values()))
    editor.fit_rivers()
    valleys, embankments = [], []
    for modifier in modifiers:
        if lake := placed_lakes.get(modifier):
            if not edited.lake_id.ravel()[lake.center_cells].any():
                notes.append(f'The lake "{modifier.settings.name}" is dry: it is too small, locked, drained or at sea.')
        elif earthworks := add_drawn_river(
            editor, modifier.settings, modifier.points_m, get_min_width_m(fine_cell_m, parameters)
        ):
            valleys.append(earthworks.valleys)
            embankments.append(earthworks.embankments)
        else:
            notes.append(f'The river "{modifier.settings.name}" has no line on unlocked ground in the world.')
    earthworks = Earthworks(*(join_segments(t, TROUGH_COLUMN_COUNT) for t in (valleys + editor.gorges, embankments)))
    troughs = np.concatenate([earthworks.valleys, earthworks.embankments]).reshape(-1, TROUGH_COLUMN_COUNT)
    bounds_m += [_pad_points_m(troughs, troughs[:, REACH]), *_list_changed_bounds_m(network, edited, parameters)]
    return EditedWater(unedited, edited, earthworks, np.concatenate(bounds_m), notes)


def _paste_patches(coarse: WaterLayers, patches: list[EditedTerrain]) -> tuple[FloatArray, BoolArray, BoolArray]:
    """Return the offset, the locked cells, and the cells that are to stay dry."""
    offset_m, (is_locked, is_level) = np.zeros(coarse.grid.shape), np.zeros((2, *coarse.grid.shape), bool)
    for patch in patches:
        slices, weights = coarse.grid.get_slices(patch.grid), patch.weights
        offset_m[slices] = patch.height_m - coarse.height_m[slices]
        is_locked[slices] = weights.get("lock", 0.0) > FULL_WEIGHT
        is_level[slices] = (weights.get("level", 0.0) > 0.5) | (weights.get("mound_m", 0.0) > 1.0)
    return offset_m, is_locked, is_level


def _locate_lake(modifier: PlacedModifier, grid: Grid) -> PlacedLake:
    window = modifier.get_window(grid)
    weight = modifier.compute_weight(window)
    rows, columns = np.nonzero(dilate_3x3((weight > 0) | (weight == weight.max())))
    cells = (rows + window.first_row) * grid.columns + columns + window.first_column
    inset = compute_distance_transform(np.pad(weight < 0.9 * weight.max(), 1, constant_values=True))[1:-1, 1:-1]
    return PlacedLake(cells, cells[inset[rows, columns] >= 0.7 * inset.max()], modifier.settings.elevation_m)


def _list_tile_bounds_m(mask: BoolArray, mask_grid: Grid, coarse_grid: Grid) -> FloatArray:
    """Return the bounds of the square tiles in which `mask` has a true sample."""
    size = max(round(SCULPT_TILE_CELLS * coarse_grid.cell_m / mask_grid.cell_m), 1)
    for axis in (0, 1):
        mask = np.logical_or.reduceat(mask, np.arange(0, mask.shape[axis], size), axis)
    starts = np.argwhere(mask)[:, ::-1]
    return np.hstack([starts, starts + 1]) * (size * mask_grid.cell_m)


def _pad_points_m(points: FloatArray, radius_m: FloatArray) -> FloatArray:
    return np.hstack([points[:, :2] - radius_m[:, None], points[:, :2] + radius_m[:, None]])


def _join_exclusive_points(network: WaterNetwork, other: WaterNetwork) -> FloatArray:
    """Return the points of the reaches of `network` that `other` lacks."""
    tables = (reach.points for key, reach in network.reaches.items() if key not in other.reaches)
    return np.vstack([np.empty((0, CHANNEL_COLUMN_COUNT)), *tables])


def _hash_points(points: FloatArray) -> IntArray:
    """Return 64 bits for the position and level of each point. They sort far quicker than the three values."""
    hashes = np.zeros(len(points), np.uint64)
    for column in (X, Z, LEVEL):
        hashes = (hashes ^ points[:, column].view(np.uint64)) * HASH_MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    return hashes


def _list_changed_bounds_m(
    before: WaterNetwork, after: WaterNetwork, parameters: HydrologyParameters
) -> list[FloatArray]:
    """Return the bounds of the lakes and of the points of rivers that only one of the networks has."""
    bounds_m, pairs = [], ((before, after), (after, before))
    tables = [_join_exclusive_points(*pair) for pair in pairs]
    hashes = list(map(_hash_points, tables))
    for (network, other), table, table_hashes, other_hashes in zip(pairs, tables, hashes, hashes[::-1], strict=True):
        sorted_hashes = np.append(np.sort(other_hashes), ~np.uint64(0))
        points = table[sorted_hashes[sorted_hashes.searchsorted(table_hashes)] != table_hashes]
        margin_m = BANK_UNITS * parameters.unit_m + parameters.point_spacing_m
        bounds_m.append(_pad_points_m(points, 2.0 * points[:, HALF_WIDTH] + margin_m))
        bounds_m += [
            get_bounds_m(lake.grid)[None]
            for lake_id, lake in network.lakes.items()
            if not is_equal(lake, other.lakes.get(lake_id))
        ]
    return bounds_m
