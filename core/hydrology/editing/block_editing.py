"""The local stages of the edits: the ground of one window with its offsets and new beds, its water and its flow."""

from dataclasses import replace

import numpy as np

from ...graph import Raster
from ...numerics.array_math import lerp, smoothstep
from ...numerics.array_types import BoolArray, FloatArray
from ...raster.filters import compute_slope, dilate_3x3
from ...raster.grid import Grid
from .. import channel_carving, standing_water
from ..layers import WaterClass, WaterLayers
from ..parameters import HydrologyParameters
from ..rasterization import ChannelFields
from ..surfaces import classify_water, compute_roughness
from .edited_water import BlockEdit

HALO = channel_carving.BED_FIT_HALO + 2
MAX_BED_MISMATCH = 0.35  # Of the half width and of the depth. A river that has moved less keeps its bed.
FULL_LOCK = 0.999
# The flow on edited ground is followed only this far, so that one edit does not change that of the next one downhill.
FLOW_RANGE_M, MIN_FLOW_STEPS, MAX_FLOW_STEPS = 20.0, 3, 10
FLOW_HALO = MAX_FLOW_STEPS + 2
MAX_INFLOW_CELLS = 64.0  # The unedited catchments enter that range up to this area, which erases the former streams.
TILT_RATIOS = 0.2, 1.0  # Over this range of the added slope over the unedited one, the new flow takes over.


def _compare_channels(before: ChannelFields, after: ChannelFields, grid: Grid) -> tuple[BoolArray, BoolArray]:
    """Return the samples at which the channels differ at all, and those that need a new bed."""
    is_changed, is_moved = np.zeros((2, *grid.shape), bool)
    is_changed.flat[before.cells] = is_changed.flat[after.cells] = is_moved.flat[after.cells] = True
    cells, old, new = np.intersect1d(before.cells, after.cells, assume_unique=True, return_indices=True)
    shift = np.abs(after.edge_m[new] - before.edge_m[old]) / after.half_width_m[new]
    drop = np.abs(before.level_m[old] - after.level_m[new]) / after.depth_m[new]
    is_changed.flat[cells], is_moved.flat[cells] = (shift > 0) | (drop > 0), np.maximum(shift, drop) > MAX_BED_MISMATCH
    return is_changed, is_moved


def apply_edits(
    water: WaterLayers, edit: BlockEdit, dry_basins: Raster | None, parameters: HydrologyParameters,
    lock: FloatArray | None, modifier_offset_m: FloatArray | None, sculpt: Raster | None,
) -> WaterLayers:  # fmt: skip
    """Add the offsets to the ground, cut the beds of the changed rivers, and put the water on the result.

    The previous bed of a diverted river stays, as a dry channel.
    """
    grid, channels = water.grid, edit.after.channels
    offsets_m = modifier_offset_m, sculpt.values if sculpt else None
    height_m = sum((offset_m for offset_m in offsets_m if offset_m is not None), water.height_m.copy())
    old_standing, standing = (
        standing_water.compute_standing_water(state.lakes, grid, parameters.sea_level_m, dry_basins)
        for state in (edit.before, edit.after)
    )
    if len(edit.earthworks.valleys) or len(edit.earthworks.embankments):
        offset_m = edit.earthworks.compute_offset_m(grid, height_m, compute_roughness(grid, parameters)[1])
        height_m += offset_m if lock is None else offset_m * (1.0 - lock)
    old_fields, fields = (
        channel_carving.compute_channel_fields(table, grid, parameters) for table in (edit.before.channels, channels)
    )
    is_changed, is_moved = _compare_channels(old_fields, fields, grid)
    is_offset = height_m != water.height_m
    is_changed = dilate_3x3(is_changed | is_offset)
    is_unlocked = True if lock is None else lock < FULL_LOCK

    carved_m = height_m.copy()
    channel_carving.carve_beds(carved_m, fields, channel_carving.NARROW_BANK_UNITS * parameters.unit_m)
    carved_m = np.where(is_moved | is_offset, carved_m, height_m)
    for can_raise in (True, False):  # The second pass repairs the border of the first one's area.
        channel_carving.fit_beds(carved_m, channels, grid, can_raise=can_raise)
        standing_water.ensure_wet_lakes(carved_m, edit.after.lakes, grid)
        np.copyto(carved_m, height_m, where=~(is_changed & is_unlocked))
        is_changed = dilate_3x3(is_changed) if can_raise else is_changed

    is_river = water.water_class == WaterClass.RIVER
    catchment_m2 = np.where(is_river, np.float32(grid.cell_m * grid.cell_m), water.catchment_m2)
    edited = classify_water(carved_m, grid, standing, fields, catchment_m2, parameters)
    # Elsewhere the water stays as it is, which matters if it was stored and not drawn from these lines.
    is_changed |= (standing.level_m != old_standing.level_m) | (standing.lake_id != old_standing.lake_id)
    is_changed |= (water.lake_id > 0) & ~np.isin(water.lake_id, list(edit.after.lakes))
    names = "surface_m", "water_class", "lake_id", "catchment_m2"
    return replace(edited, **{n: np.where(is_changed, getattr(edited, n), getattr(water, n)) for n in names})


def update_flow(water: WaterLayers, unedited: WaterLayers, _: bool) -> WaterLayers:
    """Return `water` with the catchments of the ground that the edits have tilted."""
    grid, height_m = water.grid, water.height_m
    added_slope, slope = (
        compute_slope(values, grid.cell_m) for values in (height_m - unedited.height_m, unedited.height_m)
    )
    weight = dilate_3x3(smoothstep(added_slope / (slope + 0.02), *TILT_RATIOS)) * (
        water.water_class != WaterClass.RIVER
    )
    if not weight.any():
        return water
    cells, padded_m = np.arange(height_m.size).reshape(grid.shape), np.pad(height_m, 1, constant_values=np.inf)
    receiver, max_drop_m = np.full(grid.shape, height_m.size), np.zeros_like(height_m)
    for row, column in np.ndindex(3, 3):
        drop_m = height_m - padded_m[row : row + grid.rows, column : column + grid.columns]
        drop_m *= 1.0 if 1 in (row, column) else 0.7071
        np.copyto(receiver, cells + ((row - 1) * grid.columns + column - 1), where=drop_m > max_drop_m)
        np.maximum(max_drop_m, drop_m, out=max_drop_m)
    cell_m2 = grid.cell_m * grid.cell_m
    routed_m2 = lerp(water.catchment_m2, np.minimum(water.catchment_m2, MAX_INFLOW_CELLS * cell_m2), weight).ravel()
    for _step in range(min(max(round(FLOW_RANGE_M / grid.cell_m), MIN_FLOW_STEPS), MAX_FLOW_STEPS)):
        routed_m2 = cell_m2 + np.bincount(receiver.ravel(), routed_m2, height_m.size + 1)[:-1]
    return replace(
        water, catchment_m2=lerp(water.catchment_m2, routed_m2.reshape(grid.shape).astype(np.float32), weight)
    )
