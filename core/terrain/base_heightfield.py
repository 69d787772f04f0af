"""The land before erosion: noise, the mountain band, falloff, height curve and terraces."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from msgspec import structs

from ..config.sections.terrain import MountainSettings, ShapeSettings
from ..noise import basis
from ..noise.fractal import FractalNoise, warp_positions
from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import FloatArray
from ..numerics.hashing import derive_seed
from ..numerics.parallel import map_row_blocks
from ..raster.grid import Grid
from .constraints import UNGUIDED, Guides, enforce_coastline
from .range_layout import RangeLayout

LOWLAND_FRACTION = 0.025  # Inside a given coast, even the lowest land rises to this fraction of the summit.
REFERENCE_CELL_COUNT = 128  # MountainMask are measured on a fixed grid, so every resolution gets the same.


def _select_basis(shape: ShapeSettings) -> basis.NoiseBasis:
    if shape.basis == "opensimplex":
        from ..noise.opensimplex_basis import sample_opensimplex_noise

        return sample_opensimplex_noise
    if shape.basis == "white":
        return partial(basis.sample_white_noise, radius=shape.smoothing)
    return {
        "simplex": basis.sample_simplex_noise,
        "perlin": basis.sample_perlin_noise,
        "value": basis.sample_value_noise,
    }[shape.basis]


def get_automatic_octaves(samples: int) -> int:
    return round(math.log2(samples))


def _normalize_values(values: FloatArray, span: tuple[float, float]) -> FloatArray:
    return (values - span[0]) / max(span[1] - span[0], 1e-6)


def apply_terraces(level: FloatArray, shape: ShapeSettings) -> FloatArray:
    """Return `level`, a fraction of the relief, in `shape.terraces` steps. The order of heights is preserved."""
    if not shape.terraces:
        return level
    step = np.floor(level * shape.terraces)
    rise, half_width = level * shape.terraces - step, 0.5 - 0.42 * shape.terrace_sharpness
    riser = smoothstep(rise, 0.5 - half_width, 0.5 + half_width)
    return np.asarray((step + lerp(rise, riser, min(2.0 * shape.terrace_sharpness, 0.92))) / shape.terraces)


@dataclass(frozen=True)
class BaseHeightFunction:
    """The uneroded land as a function of position, which any grid can sample."""

    seed: int
    shape: ShapeSettings
    mountains: MountainSettings
    grid: Grid
    guides: Guides = UNGUIDED
    sea_level_m: float | None = None

    def compute_height_m(self, grid: Grid, min_cell_m: float = 0.0) -> FloatArray:
        """Return the heights on `grid`, without the octaves that its cells or `min_cell_m` cannot resolve."""
        span = self._elevation_range

        def compute_rows(rows: slice) -> FloatArray:
            points_m = grid.get_positions_m(rows)
            level = self._apply_profile(
                _normalize_values(self._compute_elevation(*points_m, max(grid.cell_m, min_cell_m)), span)
            )
            if self.guides.coast is None or self.sea_level_m is None:
                return self.shape.base_m + self.shape.relief_m * level
            inside_m = self.guides.coast.evaluate_at(*points_m, grid.cell_m)
            rise = np.clip(inside_m / (self.grid.span_m / 16), 0.0, 1.0)
            land_m = (self.shape.base_m + self.shape.relief_m - self.sea_level_m) * lerp(
                LOWLAND_FRACTION * self.summit, self.summit, np.maximum(level, 0.0) / self.summit
            )
            return np.where(
                inside_m > 0, self.sea_level_m + land_m * rise * (2.0 - rise), self.compute_seabed_m(inside_m)
            )

        return map_row_blocks(compute_rows, grid.shape)

    def compute_seabed_m(self, inside_m: FloatArray) -> FloatArray:
        """A shelf, then a slope down to the base."""
        out, sea_level_m = np.maximum(-inside_m, 0.0) / (self.grid.span_m / 14), self.sea_level_m or 0.0
        return lerp(
            sea_level_m - 0.05, self.shape.base_m, 0.45 * np.minimum(out, 1.0) + 0.55 * smoothstep(out, 0.15, 1.0)
        )

    @property
    def summit(self) -> float:
        """The fraction of the relief that the highest ground reaches."""
        gray = float(self.guides.ranges.relief_fraction.max()) if self.guides.ranges else 1.0
        return max(min(gray, 1.0), 1.0 - self.mountains.amount, 0.05)

    def compute_noise(self, east_m: FloatArray, south_m: FloatArray, cell_m: float) -> FloatArray:
        """The shape's noise alone, 0 to 1."""
        return _normalize_values(self._compute_raw_noise(east_m, south_m, cell_m), self._noise_range)

    def compute_falloff(self, east_m: FloatArray, south_m: FloatArray) -> FloatArray:
        """0 in the middle, 1 at the border and beyond."""
        if self.shape.falloff == "none":
            return np.zeros_like(east_m)
        width_m, depth_m = self.grid.size_m
        x, y = np.square(2.0 * east_m / width_m - 1.0), np.square(2.0 * south_m / depth_m - 1.0)
        # The square's corners are eased: a plain maximum would leave four creases.
        out = np.sqrt(x + y) if self.shape.falloff == "round" else np.sqrt(np.sqrt(x * x + y * y))
        inward = np.clip((out - 1.0) / self.shape.falloff_width + 1.0, 0.0, 1.0)
        return inward * inward * (2.0 - inward)

    def _compute_raw_noise(self, east_m: FloatArray, south_m: FloatArray, cell_m: float) -> FloatArray:
        shape = self.shape
        east_m, south_m = east_m + shape.offset_east_m, south_m - shape.offset_north_m
        if shape.warp:
            reach_m = 0.25 * shape.warp * shape.scale_m
            east_m, south_m = warp_positions(east_m, south_m, derive_seed(self.seed, "warp"), shape.scale_m, reach_m, 2)
        octaves = shape.octaves or get_automatic_octaves(max(self.grid.shape))
        noise = FractalNoise(
            derive_seed(self.seed, "noise"), shape.scale_m, octaves, shape.fractal,
            shape.persistence, shape.lacunarity, _select_basis(shape),
        )  # fmt: skip
        return noise.evaluate_at(east_m, south_m, cell_m)

    def _compute_range(self, east_m: FloatArray, south_m: FloatArray, cell_m: float) -> FloatArray:
        """Ridged multifractal on warped coordinates, within a band."""
        shape, spacing_m = self.shape, self.mountains.peak_spacing_m
        offset_east_m, offset_south_m = (
            (shape.offset_east_m, -shape.offset_north_m) if self.mountains.follow_offset else (0.0, 0.0)
        )
        shifted_m = east_m + offset_east_m, south_m + offset_south_m
        warped_m = warp_positions(
            *shifted_m, derive_seed(self.seed, "range warp"), 1.2 * spacing_m, 0.11 * spacing_m, 2
        )
        ridge_noise = FractalNoise(derive_seed(self.seed, "ridges"), 1.3 * spacing_m, 6, "ridged", 0.45)
        ridges = ridge_noise.evaluate_at(*warped_m, cell_m)
        if ranges := self.guides.ranges:
            # A mask is warped less than the ridges, so that the range stays under it.
            t = min(0.1 * self.grid.span_m / spacing_m, 0.6)
            mask = ranges.evaluate_at(
                east_m + t * (warped_m[0] - shifted_m[0]), south_m + t * (warped_m[1] - shifted_m[1])
            )
            return mask * (0.45 + 0.36 * ridges)
        x, z = (axis_m / side_m - 0.5 for axis_m, side_m in zip(warped_m, self.grid.size_m, strict=True))
        return RangeLayout.from_seed(self.seed, self.mountains).compute_elevation(x, z, ridges)

    def _compute_elevation(self, east_m: FloatArray, south_m: FloatArray, cell_m: float) -> FloatArray:
        land = self.compute_noise(east_m, south_m, cell_m)
        if amount := self.mountains.amount:
            land = (1.0 - amount) * land + amount * self._compute_range(east_m, south_m, cell_m)
        if self.shape.falloff == "none":
            return land
        # Subtracting at least the land's own height leaves nothing at the border.
        sunk = land - self.compute_falloff(east_m, south_m) * np.maximum(land, 0.85)
        return np.maximum(sunk, 0.0)

    def _apply_profile(self, level: FloatArray) -> FloatArray:
        shape = self.shape
        if shape.curve:
            # Schlick's bias (Graphics Gems IV, 1994) bends like a power, without calling pow.
            bend = 1.0 + 5.0 * shape.curve if shape.curve > 0 else 1.0 / (1.0 - 5.0 * shape.curve)
            level = level / (1.0 + (bend - 1.0) * (1.0 - np.clip(level, 0.0, 1.0)))
        return apply_terraces(level, shape)

    def without_terraces(self) -> "BaseHeightFunction":
        return replace(self, shape=structs.replace(self.shape, terraces=0))

    def enforce_coastline(self, grid: Grid, height_m: FloatArray) -> FloatArray:
        """Return `height_m` on the right side of the sea level of a prescribed coast, if there is one."""
        if self.guides.coast is None or self.sea_level_m is None:
            return height_m
        return enforce_coastline(height_m, self.guides.coast.evaluate_on_grid(grid), self.sea_level_m, self.grid.span_m)

    @cached_property
    def _reference_samples(self) -> tuple[FloatArray, FloatArray, float]:
        cell_m = self.grid.span_m / REFERENCE_CELL_COUNT
        return *self.grid.with_cell_size(cell_m).get_positions_m(), cell_m

    @cached_property
    def _noise_range(self) -> tuple[float, float]:
        values = self._compute_raw_noise(*self._reference_samples)
        return float(values.min()), float(values.max())

    @cached_property
    def _elevation_range(self) -> tuple[float, float]:
        """What stretches to the relief. Gray mountains stay lower than white ones would be."""
        values = self._compute_elevation(*self._reference_samples)
        low, high = float(values.min()), float(values.max())
        return low, low + (high - low) / self.summit
