"""The region of a modifier: its bounds, and its weight at each sample."""

from dataclasses import dataclass

import numpy as np

from ...config.modifier_kinds import NEUTRAL_GRAY, ModifierKind
from ...config.sections.modifiers import DEFAULT_MODIFIER, Modifier
from ...graph import Bounds
from ...graph.blocks import get_covering_window
from ...noise.fractal import FractalNoise
from ...numerics.array_math import degrees_to_slope, smoothstep
from ...numerics.array_types import FloatArray
from ...numerics.hashing import derive_seed
from ...raster.filters import apply_gaussian_blur, compute_slope
from ...raster.grid import Grid
from ...raster.polygon_fill import fill_polygons
from ...raster.polyline_distance import compute_polyline_distance
from ...raster.resampling import resize_to_grid
from ...raster.wide_blur import apply_compact_blur

WINDOW_PADDING = 6  # Samples.
MASK_SUPPORT_PIXELS = 2  # Of the cubic interpolation.
NEUTRAL_TOLERANCE = 1.5 / 255  # A signed mask has no effect this close to NEUTRAL_GRAY, whichever way it was rounded.
# A flank's shoulder and foot, as fractions of the falloff, vary with noise up to these limits.
MAX_SHOULDER_FRACTION, MIN_FOOT_FRACTION = 0.32, 0.68
LOBE_SCALE, CREST_SCALE, SPUR_SMOOTHING = 1.8, 0.9, 0.08  # Relative to the falloff.
CREST_WEIGHT, SPUR_STRETCH = 1.0, 0.35
CREST_ROUNDING = 0.03  # Erosion sharpens the spurs.
SPUR_BULGE = 0.8  # Makes spurs convex and the hollows between them concave.
FOOT_ROUNDING, SHOULDER_ROUNDING = 0.5, 0.2  # Fractions of a flank.
# The effect fades out just inside a height or slope limit.
MIN_HEIGHT_TRANSITION_M, SLOPE_TRANSITION_DEG = 4.0, 10.0
SLOPE_RADIUS_M = 30.0
MAX_SLOPE_DEG = 89.9


@dataclass(frozen=True, eq=False)
class PlacedModifier:
    """A modifier or a landmark whose region is in the world."""

    settings: Modifier
    kind: ModifierKind
    seed: int
    world_grid: Grid
    bounds: Bounds  # Outside them, the weight is zero.
    mask: FloatArray | None = None  # At the resolution of its file. A signed mask is from -1 to 1.
    file_height_m: FloatArray | None = None  # The content of `settings.file`.

    @property
    def points_m(self) -> FloatArray:
        """Rows of east and south from the north-west corner."""
        return _get_points_m(self.settings, self.world_grid)

    @property
    def line_m(self) -> FloatArray:
        """`points_m` and one more row: the first point of a closed line, or else the last again."""
        points_m = self.points_m
        return np.vstack([points_m, points_m[0 if self.settings.closed else -1]])

    def get_window(self, grid: Grid, padding_m: float = 0.0) -> Grid:
        """Return the part of `grid` that covers the bounds and `padding_m` around them."""
        first_column, first_row, last_column, last_row = (int(bound // grid.cell_m) for bound in self.bounds)
        window = Grid(last_column - first_column + 2, last_row - first_row + 2, grid.cell_m, 0, first_column, first_row)
        return get_covering_window(grid, window, WINDOW_PADDING + int(padding_m / grid.cell_m))

    def compute_distance_m(self, grid: Grid) -> FloatArray:
        """Return the distance to the point, line or polygon. It is exact up to the radius plus the falloff."""
        distance_m = self.rasterize_line(grid, self.line_m)[0]
        if not self.settings.closed:
            return distance_m
        is_inside = fill_polygons(np.hstack([self.line_m[:-1], self.line_m[1:]]), 1, grid)
        return np.where(is_inside, np.float32(0.0), distance_m)

    def rasterize_line(self, grid: Grid, rows: FloatArray) -> list[FloatArray]:
        """Return the distance to the polyline `rows` of x, z and any attributes, then those at its nearest point."""
        points_m = rows[:, :2] - np.array(grid.start_indices[::-1]) * grid.cell_m
        segment_lengths_m = np.abs(np.diff(points_m, axis=0, append=points_m[-1:])).sum(axis=1)
        search_radii_m = segment_lengths_m + self.settings.radius_m + self.settings.falloff_m + grid.cell_m
        polyline = np.column_stack([points_m, search_radii_m, np.zeros(len(rows)), rows[:, 2:]])
        distance_m, attributes = compute_polyline_distance([polyline], Grid(grid.shape[1], grid.shape[0], grid.cell_m))
        return [distance_m, *attributes[1:]]

    def compute_weight(self, grid: Grid, distance_m: FloatArray | None = None) -> FloatArray:
        """Return the weight on `grid`: 1 within the radius, and 0 beyond an irregular outline inside the falloff."""
        if self.mask is not None:
            return resize_to_grid(self.mask, self.world_grid, grid)
        falloff_m = max(self.settings.falloff_m, 1e-3)
        distance_m = self.compute_distance_m(grid) if distance_m is None else distance_m
        position = np.clip(distance_m - self.settings.radius_m, 0.0, falloff_m) / falloff_m
        spur = _compute_spur_weight(self.seed, position, max(falloff_m, grid.cell_m), grid)
        shoulder, foot = MAX_SHOULDER_FRACTION * spur * spur, 1.0 - (1.0 - MIN_FOOT_FRACTION) * (1.0 - spur)
        ascent = np.clip((foot - position) / (foot - shoulder), 0.0, 1.0)
        return _round_ramp(ascent + SPUR_BULGE * (spur - 0.5) * ascent * (1.0 - ascent))


def place_modifier(
    settings: Modifier, kind: ModifierKind, seed: int, world_grid: Grid,
    mask: FloatArray | None = None, file_height_m: FloatArray | None = None,
) -> PlacedModifier | None:  # fmt: skip
    """Return the modifier with its bounds, or None if it has no effect in the world."""
    if not (settings.enabled and settings.strength):
        return None
    if mask is not None and kind.has_signed_mask:
        magnitude = (np.abs(mask - NEUTRAL_GRAY) - NEUTRAL_TOLERANCE) / (1.0 - NEUTRAL_GRAY - NEUTRAL_TOLERANCE)
        mask = np.sign(mask - NEUTRAL_GRAY) * np.clip(magnitude, 0.0, 1.0)
    bounds = compute_bounds(settings, mask, world_grid)
    return bounds and PlacedModifier(settings, kind, seed, world_grid, bounds, mask, file_height_m)


def _get_points_m(modifier: Modifier, world_grid: Grid) -> FloatArray:
    return np.asarray(np.array(modifier.points_m) * (1, -1) + 0.5 * np.array(world_grid.size_m))


def compute_bounds(modifier: Modifier, mask: FloatArray | None, world_grid: Grid) -> Bounds | None:
    """Return the bounds outside which the weight is zero, or None if it is zero in the whole world."""
    size_m = np.array(world_grid.size_m)
    if mask is None:
        points_m, radius_m = _get_points_m(modifier, world_grid), modifier.radius_m + modifier.falloff_m
        start_m, stop_m = points_m.min(axis=0) - radius_m, points_m.max(axis=0) + radius_m
    elif mask.any():
        pixel_m = size_m / mask.shape[::-1]
        first, last = np.array([np.flatnonzero(mask.any(axis=axis))[[0, -1]] for axis in (0, 1)]).T
        start_m, stop_m = (first - MASK_SUPPORT_PIXELS) * pixel_m, (last + 1 + MASK_SUPPORT_PIXELS) * pixel_m
    else:
        return None
    return None if (start_m > size_m).any() or (stop_m < 0).any() else (*start_m.tolist(), *stop_m.tolist())


def _compute_spur_weight(seed: int, position: FloatArray, falloff_m: float, grid: Grid) -> FloatArray:
    """Return 1 on spurs and 0 in the hollows between them. `position` rises from 0 to 1 down the flank."""
    # Sampling the noise uphill of each position stretches it down the flank.
    south, east = np.gradient(apply_gaussian_blur(position, SPUR_SMOOTHING * falloff_m / grid.cell_m), grid.cell_m)
    east_m, south_m = grid.get_positions_m()
    shift_m2 = SPUR_STRETCH * falloff_m * falloff_m * (position - 0.5)
    positions_m = east_m - shift_m2 * east, south_m - shift_m2 * south
    lobes, crests = (
        FractalNoise(derive_seed(seed, f"modifier {purpose}"), scale * falloff_m, 2).evaluate_at(*positions_m)
        for purpose, scale in (("lobes", LOBE_SCALE), ("crests", CREST_SCALE))
    )
    return smoothstep(lobes + CREST_WEIGHT * (0.4 - np.sqrt(crests * crests + CREST_ROUNDING)), -1.4, 1.4)


def _round_ramp(ascent: FloatArray) -> FloatArray:
    """Return a ramp from 0 to 1 with parabolic ends. It is less steep than a smoothstep."""
    foot, shoulder = np.minimum(ascent, FOOT_ROUNDING), np.maximum(ascent - (1.0 - SHOULDER_ROUNDING), 0.0)
    height = foot * foot / (2 * FOOT_ROUNDING) + (ascent - foot) - shoulder * shoulder / (2 * SHOULDER_ROUNDING)
    return np.where(ascent < 1.0, height / (1.0 - (FOOT_ROUNDING + SHOULDER_ROUNDING) / 2), np.float32(1.0))


def compute_limit_weight(modifier: Modifier, height_m: FloatArray, grid: Grid) -> FloatArray:
    """Return the weight of the height and slope limits on the ground `height_m`. It is 0 outside them."""
    defaults, weight = DEFAULT_MODIFIER, np.ones_like(height_m)
    # Over this height, the transition at most doubles the ground's slope on average.
    transition_m = max(abs(modifier.height_m), MIN_HEIGHT_TRANSITION_M)
    transition_m = max(min(transition_m, (modifier.height_max_m - modifier.height_min_m) / 2), 1e-3)
    if modifier.height_min_m != defaults.height_min_m:
        weight *= smoothstep(height_m - modifier.height_min_m, 0.0, transition_m)
    if modifier.height_max_m != defaults.height_max_m:
        weight *= smoothstep(modifier.height_max_m - height_m, 0.0, transition_m)
    transition_deg = max(min(SLOPE_TRANSITION_DEG, (modifier.slope_max_deg - modifier.slope_min_deg) / 2), 0.01)
    limits_deg = [(modifier.slope_min_deg, transition_deg), (modifier.slope_max_deg, -transition_deg)]
    if limits_deg := [(limit_deg, step_deg) for limit_deg, step_deg in limits_deg if 0 < limit_deg < MAX_SLOPE_DEG]:
        slope = apply_compact_blur(compute_slope(height_m, grid.cell_m), grid, SLOPE_RADIUS_M)
        for limit_deg, step_deg in limits_deg:
            weight *= smoothstep(slope, degrees_to_slope(limit_deg), degrees_to_slope(min(limit_deg + step_deg, 89.99)))
    return weight
