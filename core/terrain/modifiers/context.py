"""The ground around one modifier, and the operations with which its kind builds an Effect."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...config.sections.modifiers import Modifier
from ...config.sections.terrain import ErosionSettings
from ...graph import Raster
from ...noise.fractal import FractalNoise, warp_positions
from ...numerics.array_math import lerp, smoothstep
from ...numerics.array_types import BoolArray, FloatArray
from ...numerics.hashing import derive_seed
from ...raster.filters import compute_slope, dilate_3x3
from ...raster.grid import Grid
from ...raster.resampling import downsample_raster, resample_raster, sample_bicubic
from ...raster.wide_blur import apply_compact_blur
from ...routing.priority_flood import fill_depressions, make_border_outlets
from ..erosion.detail import MIN_CELL_RATIO
from ..erosion.height_field import erode_height_field, make_surface_parameters
from .gully_texture import compute_gully_relief_m
from .region import PlacedModifier

# A stroke on a mask changes the heights up to this far. The rest of the 100 m of locality is the ecology's.
STROKE_RADIUS_M = 30.0
GULLY_CELLS_PER_LANDSCAPE = 640
FLANK_CELL_COUNT = 26  # Across a flank, on the coarsest level of its erosion.
MIN_WINDOW_CELLS = 8  # On that level.
FLANK_INTENSITY, DETAIL_INTENSITY_FACTOR = 4.0, 0.4
ROUGHNESS_SCALE_CELLS, ROUGHNESS_CELLS, MAX_ROUGHNESS_SLOPE = 9.0, 0.8, 0.8  # Of the coarsest level.
WARP_SCALE = 1.4  # Relative to the width of a flank.
MEAN_RADIUS_CELLS = 7.0  # Of the coarsest level.
MIN_FILL_DEPTH_M = 0.5
FULL_EROSION_SLOPE = 0.25  # A flank that adds less slope than this is eroded less.
FOOT_WEIGHT, SHOULDER_WEIGHT = 0.08, 0.93  # Erosion fades out below and above these weights.


@dataclass(frozen=True)
class LandscapeParameters:
    erosion: ErosionSettings
    scale_m: float
    sea_level_m: float | None


@dataclass(frozen=True, eq=False)
class ValleyFill:
    grid: Grid
    surface_m: FloatArray
    weight: FloatArray  # 1 on and beside the filled samples.


@dataclass(eq=False)
class ModifierContext:
    """Its rasters are on `grid`, a window of the coarse grid or of the world's.

    Erosion magnifies any difference. So a kind erodes forms on `ground_m`, which no other modifier changes.
    """

    modifier: PlacedModifier
    landscape: LandscapeParameters
    grid: Grid
    ground_m: FloatArray  # Without any edit.
    current_m: FloatArray  # After the earlier modifiers if the kind `measures_ground`, or else `ground_m`.
    sources: dict[str, FloatArray]  # The rasters that the kind's `sources` name.
    coarse_erosion: Raster | None  # What `compute_erosion_m` gave on the coarse grid, if this is the world's.
    coarse_fill: ValleyFill | None = None  # Likewise for `fill_dammed_valleys`.
    erosion: Raster | None = None  # What `compute_erosion_m` gave here.
    fill: ValleyFill | None = None

    @property
    def settings(self) -> Modifier:
        return self.modifier.settings

    @property
    def is_painted(self) -> bool:
        return self.modifier.mask is not None

    @cached_property
    def distance_m(self) -> FloatArray:
        """The distance to the point, line or polygon."""
        return self.modifier.compute_distance_m(self.grid)

    @cached_property
    def weight(self) -> FloatArray:
        """1 within the radius, and 0 outside the region. A signed mask gives -1 to 1."""
        return self.modifier.compute_weight(self.grid, None if self.is_painted else self.distance_m)

    @property
    def core_weight(self) -> FloatArray:
        """1 within the radius or where the mask is white, and 0 from a little more than a cell outside."""
        if self.is_painted:
            return smoothstep(self.weight, 0.98, 1.0)
        beyond_cells = (self.distance_m - self.settings.radius_m) / self.grid.cell_m
        return smoothstep(beyond_cells, 1.5, 1.0) * smoothstep(self.weight, 0.0, 0.5)

    @property
    def gully_cell_m(self) -> float:
        """The cell size at which the landscape's smaller valleys form."""
        return self.landscape.scale_m / GULLY_CELLS_PER_LANDSCAPE

    def interpolate_along_line(self, values: FloatArray, points_m: FloatArray | None = None) -> FloatArray:
        """Return `values`, one for each of `points_m` (default: the modifier's), at the line's nearest point."""
        rows = np.column_stack([self.modifier.points_m if points_m is None else points_m, values])
        return self.modifier.rasterize_line(self.grid, np.vstack([rows, rows[-1]]))[1]

    def subdivide_line_m(self, max_spacing_m: float) -> FloatArray:
        """Return rows of x and z along the line, at most `max_spacing_m` apart."""
        line_m, parts = self.modifier.line_m, []
        for start_m, stop_m in pairwise(line_m):
            step_count = int(np.ceil(np.sqrt(np.square(stop_m - start_m).sum()) / max_spacing_m))
            parts.append(np.linspace(start_m, stop_m, step_count, endpoint=False))
        return np.vstack([*parts, line_m[-1]])

    def sample_noise(
        self, purpose: str, scale_m: float, octaves: int = 4, fractal: str = "fbm",
        positions_m: tuple[FloatArray, ...] | None = None,
    ) -> FloatArray:  # fmt: skip
        """Return a noise in world coordinates, at the samples or at `positions_m`."""
        noise = FractalNoise(derive_seed(self.modifier.seed, f"modifier {purpose}"), scale_m, octaves, fractal)
        east_m, south_m = positions_m or self.grid.get_positions_m()
        return noise.evaluate_at(east_m, south_m, self.grid.cell_m)

    def apply_blur(self, values: FloatArray, radius_m: float) -> FloatArray:
        return apply_compact_blur(values, self.grid, radius_m)

    def blur_within(self, values: FloatArray, is_valid: BoolArray, radius_m: float) -> FloatArray:
        """Return the weighted mean of those `values` that are valid."""
        weight = is_valid.astype(np.float32)
        return self.apply_blur(values * weight, radius_m) / np.maximum(self.apply_blur(weight, radius_m), 1e-3)

    def sample_raster(self, values: FloatArray, grid: Grid, east_m: FloatArray, south_m: FloatArray) -> FloatArray:
        """Return `values` on `grid` at the positions, without the detail that the samples cannot resolve."""
        return sample_bicubic(apply_compact_blur(values, grid, self.grid.cell_m), grid, east_m, south_m)

    def compute_slope(self, height_m: FloatArray) -> FloatArray:
        return compute_slope(height_m, self.grid.cell_m)

    def compute_mean(self, values: FloatArray, weight: FloatArray | BoolArray) -> float:
        """Return the mean of `values` by `weight`, which is at most 1. The sums are integers, so in any order equal."""
        weights = (weight * 1024.0).astype(np.int64)
        if not weights.any():  # The region lies between the samples.
            weights = (self.distance_m <= self.distance_m.min()).astype(np.int64)
        return int((np.rint(values * 1024.0).astype(np.int64) * weights).sum()) / (1024.0 * int(weights.sum()))

    def compute_erosion_m(self, surface_m: FloatArray, first_cell_m: float, intensity: float) -> FloatArray:
        """Return the offset that erodes `surface_m`, on levels from cells of `first_cell_m` down.

        The world's grid refines the coarse grid's result, so both have the same valleys. Call it once for an effect.
        """
        grid, parent, erosion_m = self.grid, self.coarse_erosion, np.zeros_like(surface_m)
        first_cell_m = min(first_cell_m, grid.span_m / MIN_WINDOW_CELLS)
        if parent:
            erosion_m = downsample_raster(parent.values, parent.grid, grid)
            first_cell_m, intensity = parent.grid.cell_m / 2, intensity * DETAIL_INTENSITY_FACTOR
        if MIN_CELL_RATIO * first_cell_m >= grid.cell_m and min(grid.shape) > 2:
            start_m, first_cell_m = surface_m + erosion_m, max(first_cell_m, grid.cell_m)
            seed = derive_seed(self.modifier.seed, "modifier detail" if parent else "modifier erosion")
            parameters = make_surface_parameters(seed, self.landscape.erosion, start_m, first_cell_m)
            erosion_m = erode_height_field(parameters, start_m, grid, first_cell_m, intensity).height_m - surface_m
            self.erosion = Raster(grid, erosion_m)
        return erosion_m

    def erode_form(self, offset_m: FloatArray, first_cell_m: float, intensity: float) -> FloatArray:
        """Return the erosion of a smooth `offset_m` on the ground. Without roughness, its gullies would be parallel."""
        slope = np.minimum(self.apply_blur(self.compute_slope(offset_m), 3.0 * first_cell_m), MAX_ROUGHNESS_SLOPE)
        noise = self.sample_noise("roughness", ROUGHNESS_SCALE_CELLS * max(first_cell_m, 1e-3), 3)
        roughness_m = ROUGHNESS_CELLS * first_cell_m * slope * noise
        return roughness_m + self.compute_erosion_m(self.ground_m + offset_m + roughness_m, first_cell_m, intensity)

    def compute_dammed_depth_m(self, height_m: FloatArray, previous_m: FloatArray) -> FloatArray:
        """Return how much deeper the closed depressions of `height_m` are than those of `previous_m`."""

        def compute_depth_m(surface_m: FloatArray) -> FloatArray:
            outlet_m = make_border_outlets(surface_m)
            if (sea_level_m := self.landscape.sea_level_m) is not None:
                outlet_m = np.where(previous_m < sea_level_m, surface_m, outlet_m)
            return fill_depressions(surface_m, outlet_m).height_m - surface_m

        return np.maximum(compute_depth_m(height_m) - compute_depth_m(previous_m), 0.0)

    def fill_dammed_valleys(self, height_m: FloatArray) -> FloatArray:
        """Return `height_m` with the depressions filled that `current_m` lacks. Call it once for an effect.

        Water is routed on the coarse grid's fill. A finer grid may spill through a lower notch, so it starts from that.
        """
        if coarse := self.coarse_fill:
            surface_m, weight = (resample_raster(v, coarse.grid, self.grid) for v in (coarse.surface_m, coarse.weight))
            height_m = height_m + np.maximum(surface_m - height_m, 0.0) * smoothstep(weight, 0.1, 0.9)
        depth_m = self.compute_dammed_depth_m(height_m, self.current_m)
        self.fill = ValleyFill(self.grid, height_m + depth_m, dilate_3x3(depth_m > MIN_FILL_DEPTH_M).astype(np.float32))
        return self.fill.surface_m

    def warp_distance(self, distance_m: FloatArray, width_m: float, amplitude_m: float) -> FloatArray:
        """Return `distance_m` over `width_m`, at most 1, at positions that a noise displaces. 1 stays 1."""
        position = np.minimum(distance_m / width_m, 1.0)
        east_m, south_m = warp_positions(
            *self.grid.get_positions_m(), derive_seed(self.modifier.seed, "modifier warp"), WARP_SCALE * width_m,
            amplitude_m * smoothstep(position, 1.0, 0.5), 3,
        )  # fmt: skip
        warped = sample_bicubic(position, self.grid, east_m, south_m).clip(0.0, 1.0)
        return np.where(position < 1.0, lerp(warped, 1.0, smoothstep(position, 0.85, 1.0)), position)

    def compute_gullies_m(self, surface_m: FloatArray) -> FloatArray:
        """Return gullies and spurs that depend on `surface_m` only within STROKE_RADIUS_M, for a painted region."""
        smooth_m = self.apply_blur(surface_m, STROKE_RADIUS_M)
        relief_m = compute_gully_relief_m(self.modifier.seed, smooth_m, self.grid, self.gully_cell_m)
        return relief_m * min(self.gully_cell_m / self.grid.cell_m * 2.0, 1.0)  # Larger cells would alias them.

    def erode_flanks(self, offset_m: FloatArray, weight: FloatArray | None = None) -> FloatArray:
        """Return the erosion of the slopes that `offset_m` adds to the ground. It is 0 where `weight` is 0 or 1."""
        weight = self.weight if weight is None else weight
        flank = smoothstep(weight, 0.0, FOOT_WEIGHT) * smoothstep(weight, 1.0, SHOULDER_WEIGHT)
        if self.is_painted:
            added_slope = self.apply_blur(self.compute_slope(offset_m), STROKE_RADIUS_M)
            erosion_m = self.compute_gullies_m(self.ground_m + offset_m)
        else:
            first_cell_m = self.settings.falloff_m / FLANK_CELL_COUNT
            radius_m = MEAN_RADIUS_CELLS * max(first_cell_m, self.grid.cell_m)
            added_slope = self.apply_blur(self.compute_slope(offset_m), radius_m / 2)
            erosion_m = self.erode_form(offset_m, first_cell_m, FLANK_INTENSITY)
            erosion_m = erosion_m - self.apply_blur(erosion_m, radius_m)  # Its mean would leave a step at each end.
        return erosion_m * flank * smoothstep(added_slope, 0.0, FULL_EROSION_SLOPE)
