"""The lobes that a river deposits along its distributaries where it enters a lake or the sea."""

import math

import numpy as np

from ..numerics.array_math import lerp
from ..numerics.array_types import FloatArray
from ..raster.grid import Grid
from .features import DEPTH, HALF_WIDTH, LEVEL, X, Z, make_segments, stack_columns
from .parameters import HydrologyParameters
from .river_profiles import Channel

LENGTH_WIDTHS = 6.5
MAX_LAKE_FRACTION = 0.4  # Of the square root of the lake's area.
HALVING_DEPTH_WIDTHS = 1.0  # Water of this depth halves the length.
# The lateral spread and relative length of each lobe, and the relative width of its distributary, if it has one.
LOBES = (-1.5, 0.45, 0.0), (-0.85, 0.75, 0.22), (-0.35, 0.9, 0.0), (0.05, 1.1, 0.4), (0.55, 0.9, 0.2), (1.3, 0.55, 0.0)
POINT_COUNT = 14
FORESET_SLOPE = 0.22
TOPSET_HEIGHT_DEPTHS = 0.55  # At the apex, above the water, in channel depths.


def build_delta(
    channel: Channel, grid: Grid, depth_m: FloatArray, lake_area_m2: float, parameters: HydrologyParameters
) -> tuple[list[FloatArray], list[FloatArray]]:
    """Return the trough tables of the lobes and of the distributaries. `depth_m` is the standing water's depth."""
    points = channel.points
    dry_rows = np.flatnonzero(depth_m[grid.find_nearest_samples(points[:, X], points[:, Z])] <= 0.0)
    if not len(dry_rows) or dry_rows[-1] < 1:
        return [], []
    apex, level_m = points[dry_rows[-1]], points[-1, LEVEL]
    width_m, bed_m = 2.0 * apex[HALF_WIDTH], apex[DEPTH]
    east, south = points[-1, [X, Z]] - points[max(dry_rows[-1] - 6, 0), [X, Z]]
    norm_m = math.sqrt(east * east + south * south) + 1e-9
    east, south = east / norm_m, south / norm_m
    length_m = min(LENGTH_WIDTHS * width_m, MAX_LAKE_FRACTION * math.sqrt(lake_area_m2))
    front_m = grid.sample_bilinear(depth_m, apex[X] + east * length_m, apex[Z] + south * length_m).clip(0.0)
    length_m /= 1.0 + front_m / (HALVING_DEPTH_WIDTHS * width_m)
    t, (spread, length, width) = np.linspace(0.0, 1.0, POINT_COUNT), np.array(LOBES).T[..., None]
    variation = parameters.sample_noises("delta lobes", (width_m,) * len(LOBES), apex[[X]], apex[[Z]])
    along_m = length_m * length * (1.0 + 0.4 * variation) * t
    across_m = spread * along_m * (0.3 + 0.7 * t)
    x_m, z_m = apex[X] + along_m * east - across_m * south, apex[Z] + along_m * south + across_m * east
    east_noise, south_noise, size_noise = parameters.sample_noises(
        "delta", (0.6 * length_m,) * 3, x_m.ravel(), z_m.ravel(), 2
    ).reshape(3, *x_m.shape)
    x_m, z_m = x_m + 0.13 * along_m * east_noise, z_m + 0.13 * along_m * south_noise
    radius_m = (length_m * lerp(0.25, 0.05, t * t) + 0.5 * width_m * (1.0 - t)) * (1.0 + 0.45 * size_noise)
    top_m = level_m + bed_m * lerp(TOPSET_HEIGHT_DEPTHS, -0.1, t)
    reach_m = radius_m + 0.5 * length_m + width_m
    lobes = stack_columns(x_m, z_m, reach_m, radius_m, -top_m, 0.1 * bed_m, FORESET_SLOPE, length_m)
    radius_m, depth_m = 0.5 * width_m * (width + 0.1) * (1.0 + 0.5 * size_noise), bed_m * lerp(0.7, 0.2, t)
    troughs = stack_columns(x_m, z_m, radius_m + width_m, radius_m, level_m - depth_m, depth_m, 0.35, length_m)
    return [make_segments(lobes)], [make_segments(troughs[width[:, 0] > 0])]
