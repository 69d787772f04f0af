"""The beds and banks of rivers in a window of the fine grid. Each function changes `height_m` in place."""

import numpy as np

from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import FloatArray
from ..raster.grid import Grid
from .features import HALF_WIDTH, LEVEL, REACH, X, Z
from .parameters import HydrologyParameters
from .rasterization import ChannelFields, rasterize_channels

MIN_HALF_WIDTH_CELLS = 0.8
UNERODED_MIN_HALF_WIDTH_CELLS = 0.55  # The least that keeps the wet samples connected.
EDGE_VARIATION = 0.45  # The most by which the water's edge deviates from the half width, as a fraction of it.
POINT_BAR_SLOPE = 0.07
POINT_BAR_HALF_WIDTHS = 1.5
CUT_BANK_STEEPENING = 0.9
BANK_HEIGHT_COEFFICIENT = 0.07  # Lower banks are filled to this many meters per square root of the half width.
NARROW_BANK_UNITS = 3.0  # The width of the banks of a river that is cut into finished ground.
BANK_SLOPE_FRACTION, BANK_SLOPE_VARIATION = 0.7, 0.5  # Banks are gentler where they have slumped.
BED_FIT_ITERATIONS = 9
BED_FIT_HALO = BED_FIT_ITERATIONS + 3  # A correction spreads by one sample in each iteration.
MIN_CENTERLINE_DEPTH_M = 0.06
MAX_BALANCED_CELL_M = 500.0  # On larger cells, a bed that balances a high bank would be a pit.
MAX_CENTERLINE_DEPTH_M, MAX_CENTERLINE_DEPTH_HALF_WIDTHS = 0.8, 0.8  # Their sum is the limit.


def get_min_width_m(cell_m: float, parameters: HydrologyParameters) -> float:
    """Return the width to which a narrower river is widened on cells of `cell_m`."""
    return 2.0 * cell_m * (MIN_HALF_WIDTH_CELLS if parameters.geology else UNERODED_MIN_HALF_WIDTH_CELLS)


def compute_channel_fields(
    segments: FloatArray, grid: Grid, parameters: HydrologyParameters, *, has_banks: bool = False
) -> ChannelFields:
    """Without `has_banks`, the fields cover little more than the water, which is much faster."""
    if not has_banks:
        segments = segments.copy()
        segments[..., REACH] = (1.0 + EDGE_VARIATION) * segments[
            ..., HALF_WIDTH
        ] + NARROW_BANK_UNITS * parameters.unit_m
    return rasterize_channels(segments, grid, 0.5 * get_min_width_m(grid.cell_m, parameters))


def _compute_bed_m(fields: ChannelFields, edge_m: FloatArray, skew: FloatArray | float) -> FloatArray:
    """Return a parabolic cross-section. A positive `skew` flattens it, as on the inside of a bend."""
    inset = np.clip(-edge_m / fields.half_width_m, 0.0, 1.0)
    return fields.level_m - fields.depth_m * (inset * (2.0 - inset) - skew * inset * (1.0 - inset))


def carve_beds(height_m: FloatArray, fields: ChannelFields, bank_width_m: float = 0.0) -> None:
    """Lower the ground under the water and within `bank_width_m` of it, and nowhere else."""
    ground_m, edge_m = height_m.ravel()[fields.cells], fields.edge_m
    bank = np.clip(edge_m / (bank_width_m + 1e-9), 0.0, 1.0)
    bed_m = np.where(edge_m < bank_width_m, lerp(_compute_bed_m(fields, edge_m, 0.0), ground_m, bank), ground_m)
    height_m.ravel()[fields.cells] = np.minimum(ground_m, bed_m)


def carve_channels(
    height_m: FloatArray, fields: ChannelFields, standing_m: FloatArray, grid: Grid, parameters: HydrologyParameters
) -> None:
    """Shape the beds, with cut banks and point bars. Ground under the level `standing_m` is never raised."""
    ground_m, half_width_m = height_m.ravel()[fields.cells].astype(np.float64), fields.mean_half_width_m
    south_m, east_m = (
        axis_m[index] for axis_m, index in zip(grid.axes_m, np.divmod(fields.cells, grid.columns), strict=True)
    )
    scale_m = max(parameters.water.river_width_m, 3.0 * grid.cell_m)
    scales_m = 2.0 * scale_m, 1.1 * scale_m, 3.5 * scale_m
    bank_noise, bed_noise, slump_noise = parameters.sample_noises("banks", scales_m, east_m, south_m, 2)
    side = np.clip(1.5 * fields.bend_side, -1.0, 1.0)
    inside, outside = np.maximum(side, 0.0), np.maximum(-side, 0.0)
    # The shift vanishes on the centerline, and for a channel that is too narrow for the grid.
    resolved_m = np.minimum(half_width_m, 2.0 * (half_width_m - MIN_HALF_WIDTH_CELLS * grid.cell_m))
    shift = np.clip(0.22 * bank_noise + 0.22 * side, -EDGE_VARIATION, EDGE_VARIATION)
    edge_m = fields.edge_m + shift * resolved_m * smoothstep(fields.edge_m, -fields.half_width_m, 0.0)

    alluvium = smoothstep(ground_m - fields.mean_level_m, 0.8 * half_width_m, 0.0)  # A high bank has no bar.
    level_m = lerp(fields.level_m, fields.mean_level_m, smoothstep(edge_m, 0.0, 0.5 * half_width_m + grid.cell_m))
    bank_m, bar_m = np.maximum(edge_m, 0.0), POINT_BAR_HALF_WIDTHS * half_width_m * inside * inside * alluvium
    slope = fields.bank_slope * (1.0 + CUT_BANK_STEEPENING * outside) * (1.0 + 0.25 * np.clip(bed_noise, -1.0, 1.0))
    slope *= np.clip(BANK_SLOPE_FRACTION - BANK_SLOPE_VARIATION * slump_noise, 0.35, 1.0)
    wall_m = np.maximum(bank_m - bar_m, 0.0)
    rise_m = POINT_BAR_SLOPE * bank_m + slope * wall_m * wall_m / (wall_m + bar_m + 1e-6)
    top_m = BANK_HEIGHT_COEFFICIENT * np.sqrt(half_width_m)
    cut_m = np.maximum(ground_m - level_m - rise_m, 0.0) * smoothstep(fields.proximity, 0.0, 0.7)
    fill_m = np.maximum(level_m + np.minimum(rise_m, top_m) - ground_m, 0.0) * smoothstep(fields.proximity, 0.0, 0.65)
    bed_m = _compute_bed_m(fields, edge_m, 1.9 * side)
    bed_m += (fields.level_m - bed_m) * 0.22 * bed_noise
    change_m = np.where(edge_m < 0.0, bed_m - ground_m, fill_m - cut_m)
    dryness = np.clip((ground_m - standing_m.ravel()[fields.cells]) / top_m, 0.0, 1.0)
    height_m.ravel()[fields.cells] = ground_m + np.where(change_m > 0.0, change_m * dryness, change_m)


def fit_beds(height_m: FloatArray, segments: FloatArray, grid: Grid, *, can_raise: bool) -> None:
    """Correct the samples around each centerline point until the interpolated ground lies under its water.

    With `can_raise`, a bed that lies too far below its water is also raised.
    """
    points = segments.reshape(-1, segments.shape[2])
    rows, columns = grid.to_indices(points[:, X], points[:, Z])
    points = points[(rows > -0.5) & (rows < grid.rows - 0.5) & (columns > -0.5) & (columns < grid.columns - 0.5)]
    corners = grid.compute_bilinear_weights(points[:, X], points[:, Z])
    cells = np.array([row * grid.columns + column for row, column, _ in corners])
    weights, flat_m = np.array([weight for _, _, weight in corners]), height_m.ravel()
    gains, levels_m = weights / _add_corners(weights * weights), points[:, LEVEL].copy()
    max_depth_m = MAX_CENTERLINE_DEPTH_M + MAX_CENTERLINE_DEPTH_HALF_WIDTHS * np.maximum(
        points[:, HALF_WIDTH], 0.5 * grid.cell_m
    )
    indices, inverse = np.unique(cells, return_inverse=True)
    is_balanced = grid.cell_m <= MAX_BALANCED_CELL_M
    for _ in range(BED_FIT_ITERATIONS * (can_raise and is_balanced)):
        depth_m = levels_m - _add_corners(weights * flat_m[cells])
        error_m = depth_m - np.minimum(np.maximum(depth_m, 2.0 * MIN_CENTERLINE_DEPTH_M), max_depth_m)
        if not len(active := np.flatnonzero(error_m)):
            break
        slots, active_weights = inverse[:, active].ravel(), weights[:, active]
        change_m = np.bincount(slots, (active_weights * gains[:, active] * error_m[active]).ravel(), len(indices))
        change_m /= np.bincount(slots, active_weights.ravel(), len(indices)) + 1e-9
        flat_m[indices] += change_m.astype(np.float32)
    excess_m = _add_corners(weights * flat_m[cells]) - levels_m
    is_dry = excess_m > -0.5 * MIN_CENTERLINE_DEPTH_M
    if not is_balanced:  # Only the banks are lowered.
        above_m = np.maximum(flat_m[cells] - levels_m + MIN_CENTERLINE_DEPTH_M, 0.0)
        gains = above_m / (_add_corners(weights * above_m) + 1e-9)
    lowered_m = flat_m[cells] - gains * (excess_m + MIN_CENTERLINE_DEPTH_M)
    np.minimum.at(flat_m, cells[:, is_dry].ravel(), lowered_m[:, is_dry].ravel().astype(np.float32))


def _add_corners(values: FloatArray) -> FloatArray:
    return np.asarray(values[0] + values[1] + values[2] + values[3])
