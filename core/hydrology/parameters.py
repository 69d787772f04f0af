"""The settings that all hydrology stages share, and the hydraulic geometry that follows from them."""

from dataclasses import dataclass

import numpy as np

from ..config.sections.water import WaterSettings
from ..noise.fractal import FractalNoise
from ..numerics.array_math import lerp
from ..numerics.array_types import FloatArray
from ..numerics.hashing import derive_seed
from ..terrain.geology import Geology

REFERENCE_SCALE_M = 2048.0  # Lengths that are named `..._UNITS` are in meters at this landscape scale.
REFERENCE_CATCHMENT_FRACTION = 0.25  # Of the squared landscape scale: the catchment of water.river_width_m.
MIN_WIDTH_FRACTION = 0.3  # Of water.river_width_m.
POINT_SPACING_UNITS = 2.0
MAX_POINTS_PER_WIDTH = 8.0
NOISE_SEPARATION = 53.7  # In feature sizes.


@dataclass(frozen=True)
class HydrologyParameters:
    seed: int
    size_m: tuple[float, float]  # The world's extent, which the coarse grid may exceed by part of a cell.
    scale_m: float  # The landscape scale.
    water: WaterSettings
    runoff: float  # Relative to 1000 mm of rain.
    geology: Geology | None  # None without erosion: rivers then cut their beds and nothing else.
    fills_depressions: bool  # False if the closed basins of the terrain must stay.

    @property
    def unit_m(self) -> float:
        return self.scale_m / REFERENCE_SCALE_M

    @property
    def sea_level_m(self) -> float | None:
        return self.water.sea_level_m if self.water.sea else None

    @property
    def point_spacing_m(self) -> float:
        return max(POINT_SPACING_UNITS * self.unit_m, self.water.river_width_m / MAX_POINTS_PER_WIDTH)

    def compute_min_catchment_m2(self, land_fraction: float) -> float:
        """Return the catchment that a stream needs to count as a river. An island's rivers start sooner.

        `land_fraction` is rounded, so that a landmark in the sea does not move the source of every river.
        """
        amount = self.water.rivers
        divisor = (1.0 + 9.0 * amount * (1.0 + 1.5 * amount)) * (1.0 + 3.0 * amount * amount) * self.runoff
        area_m2 = REFERENCE_CATCHMENT_FRACTION * self.scale_m * self.scale_m * lerp(0.05, 1.0, round(land_fraction, 1))
        return float(area_m2 / divisor) if amount else np.inf

    def compute_width_m(self, catchment_m2: FloatArray) -> FloatArray:
        """Return the mean width, which grows with the square root of the discharge (Leopold and Maddock 1953)."""
        ratio = np.sqrt(catchment_m2 * (self.runoff / REFERENCE_CATCHMENT_FRACTION)) / self.scale_m
        return np.asarray(self.water.river_width_m * np.maximum(ratio, MIN_WIDTH_FRACTION))

    def compute_catchment_m2(self, width_m: FloatArray) -> FloatArray:
        """Return the catchment of a river of `width_m`."""
        length_m = width_m * (self.scale_m / self.water.river_width_m)
        return np.asarray(length_m * length_m * (REFERENCE_CATCHMENT_FRACTION / self.runoff))

    def project_to_border(self, x_m: float, z_m: float) -> tuple[float, float]:
        """Return the nearest point on the world's border."""
        east_m, south_m = self.size_m
        return min((x_m, 0.0, z_m), (east_m - x_m, east_m, z_m), (z_m, x_m, 0.0), (south_m - z_m, x_m, south_m))[1:]

    def sample_noises(
        self, purpose: str, scales_m: tuple[float, ...], x_m: FloatArray, z_m: FloatArray, octaves: int = 1
    ) -> FloatArray:
        """Return independent noise for each of `scales_m`. On short lines, one call is far cheaper than several."""
        indices = np.arange(len(scales_m))[:, None]
        divisors_m = np.array(scales_m)[indices]
        return self.sample_noise(purpose, 1.0, x_m / divisors_m + NOISE_SEPARATION * indices, z_m / divisors_m, octaves)

    def sample_noise(
        self, purpose: str, scale_m: float, x_m: FloatArray, z_m: FloatArray, octaves: int = 1
    ) -> FloatArray:
        """Return noise from about -1 to 1 that depends on the position alone."""
        return FractalNoise(derive_seed(self.seed, purpose), scale_m, octaves).evaluate_at(x_m, z_m)
