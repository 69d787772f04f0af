"""The erosion settings, converted to the quantities that the processes share."""

from dataclasses import dataclass
from functools import cached_property

from ...config.sections.terrain import ErosionSettings
from ...numerics.array_math import degrees_to_slope
from ...numerics.array_types import FloatArray
from ..geology import Geology

# The processes state their lengths and slopes for this landscape, and scale them to others.
REFERENCE_SCALE_M, REFERENCE_RELIEF_M = 2048.0, 450.0
REFERENCE_AGE_MYR, REFERENCE_RAINFALL_MM = 5.0, 1000.0
MIN_THRESHOLD_SLOPE_FACTOR = 0.35  # In a lower landscape, threshold slopes would stand as isolated needles.
SOFT_ROCK_HARDNESS = 0.3  # Below this value of erosion.rock_hardness, soil covers more and more of the land.


@dataclass(frozen=True)
class ErosionParameters:
    seed: int
    settings: ErosionSettings
    scale_m: float  # The landscape scale.
    base_m: float
    relief_m: float
    base_level_m: float | None = None  # The sea level to which rivers cut, if there is a sea.

    @cached_property
    def geology(self) -> Geology:
        return Geology(self.seed, self.settings, self.scale_m)

    @property
    def length_factor(self) -> float:
        """The length in this landscape of one meter of the reference landscape."""
        return self.scale_m / REFERENCE_SCALE_M

    @property
    def slope_factor(self) -> float:
        """The mean slope of this landscape relative to that of the reference landscape."""
        return self.relief_m / (REFERENCE_RELIEF_M * self.length_factor)

    @property
    def runoff(self) -> float:
        """The discharge per catchment area, relative to that of the reference landscape."""
        return self.settings.rainfall_mm / REFERENCE_RAINFALL_MM

    @property
    def talus_slope(self) -> float:
        return degrees_to_slope(self.settings.talus_deg)

    @property
    def threshold_slope(self) -> float:
        """The slope at which rock starts to slide.

        It is steeper in a landscape that is too high for its width, and gentler in one that is very low for it.
        """
        hardness = self.settings.rock_hardness
        factor = max(self.slope_factor, min(self.slope_factor / MIN_THRESHOLD_SLOPE_FACTOR, 1.0))
        return self.talus_slope * (0.35 + 2.9 * hardness - 1.45 * hardness * hardness) * factor

    @property
    def softness(self) -> float:
        """1 where the rock is so weak that soil covers every hill."""
        return max(1.0 - self.settings.rock_hardness / SOFT_ROCK_HARDNESS, 0.0)

    @property
    def maturity(self) -> float:
        """From about 1 on, valleys have reached every divide."""
        return self.settings.age_myr * max(self.settings.strength, 1.0) / REFERENCE_AGE_MYR

    def compute_altitude(self, height_m: FloatArray) -> FloatArray:
        """Return `height_m` as a fraction of the relief."""
        return (height_m - self.base_m) / self.relief_m
