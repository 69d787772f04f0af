"""The rock of a world: formations and beds with one strike and dip, and joints."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..config.sections.terrain import ErosionSettings
from ..noise.basis import sample_value_noise
from ..noise.fractal import FractalNoise
from ..numerics.array_math import bearing_to_vector, smoothstep
from ..numerics.array_types import FloatArray
from ..numerics.hashing import derive_seed

MIN_DIP, MAX_DIP = 0.02, 1.1  # Rise over run, at erosion.strata = 1 and 0.
FORMATION_SCALE_FRACTION = 0.2  # The width of a band of hard or soft rock, relative to the landscape scale.
MAX_ELONGATION = 1.6  # How much longer than wide it is along the strike, at erosion.grain = 1.
FOLD_SCALE_FRACTION = 0.9
FOLD_AMPLITUDE_FRACTION = 0.05  # How far a fold displaces the beds horizontally, relative to the landscape scale.
LEDGE_HEIGHT_FRACTION = 0.55  # Of the bed thickness. Above 1, a ledge would reverse the slope.
HARD_BED_HALF_WIDTHS, CLIFF_PHASES = (0.3, 0.2), (0.3, 0.7)  # As fractions of a pair of beds.
THICKNESS_NOISE, COMPETENCE_NOISE = 0.3, 0.25
COMPETENCE_FREQUENCY = 3.0  # Changes along the strike, per landscape scale.


@dataclass(frozen=True)
class Geology:
    seed: int
    erosion: ErosionSettings
    landscape_scale_m: float

    @cached_property
    def dip_direction(self) -> tuple[float, float]:
        """The (east, south) unit vector in which the beds descend."""
        return bearing_to_vector(derive_seed(self.seed, "dip direction") % 360)

    @property
    def dip(self) -> float:
        """Rise over run. Canyons owe their steps to level beds; weak strata belong to tilted ranges."""
        return MIN_DIP + MAX_DIP * (1.0 - self.erosion.strata) * (1.0 - self.erosion.strata)

    def to_strike_axes_m(self, east_m: FloatArray, south_m: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the coordinates along the strike and in the dip direction."""
        east, south = self.dip_direction
        return east_m * south - south_m * east, east_m * east + south_m * south

    def compute_hardness(self, east_m: FloatArray, south_m: FloatArray) -> FloatArray:
        """Return the hardness of the formation: -1 for the softest rock of this world, 1 for the hardest."""
        east, south = self.dip_direction
        shift_m = self.to_strike_axes_m(east_m, south_m)[0] * (1.0 / (1.0 + MAX_ELONGATION * self.erosion.grain) - 1.0)
        scale_m = FORMATION_SCALE_FRACTION * self.landscape_scale_m
        noise = FractalNoise(derive_seed(self.seed, "hardness"), scale_m, 3, persistence=0.65)
        return np.clip(noise.evaluate_at(east_m + shift_m * south, south_m - shift_m * east), -1.0, 1.0)

    def compute_bedding_height_m(self, east_m: FloatArray, south_m: FloatArray, height_m: FloatArray) -> FloatArray:
        """Return the height in the sequence of beds, which is constant on a bedding plane."""
        scale_m = self.landscape_scale_m
        fold = FractalNoise(derive_seed(self.seed, "folds"), FOLD_SCALE_FRACTION * scale_m).evaluate_at(east_m, south_m)
        across_m = self.to_strike_axes_m(east_m, south_m)[1] + fold * (FOLD_AMPLITUDE_FRACTION * scale_m)
        return height_m + self.dip * across_m

    def compute_bed_hardness(self, east_m: FloatArray, south_m: FloatArray, height_m: FloatArray) -> FloatArray:
        """Return 1 in a hard bed, and -1 in a soft one."""
        phase, competence = self._locate_bed(east_m, south_m, height_m)
        return 2.0 * competence * smoothstep(np.abs(phase - 0.5), *HARD_BED_HALF_WIDTHS) - 1.0

    def compute_ledge_offset_m(self, east_m: FloatArray, south_m: FloatArray, height_m: FloatArray) -> FloatArray:
        """Return the offset that makes a cliff of each hard bed and a bench of each soft one."""
        phase, competence = self._locate_bed(east_m, south_m, height_m)
        return (smoothstep(phase, *CLIFF_PHASES) - phase) * competence * (LEDGE_HEIGHT_FRACTION * self.erosion.strata_m)

    def _locate_bed(
        self, east_m: FloatArray, south_m: FloatArray, height_m: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the position within a pair of beds, and the competence of its hard bed, both from 0 to 1."""
        bed_index = self.compute_bedding_height_m(east_m, south_m, height_m) / self.erosion.strata_m
        along = self.to_strike_axes_m(east_m, south_m)[0] / self.landscape_scale_m
        bed_index += THICKNESS_NOISE * sample_value_noise(bed_index, along, derive_seed(self.seed, "bed thickness"))
        competence = sample_value_noise(
            np.floor(bed_index), COMPETENCE_FREQUENCY * along, derive_seed(self.seed, "bed competence")
        )
        return bed_index - np.floor(bed_index), 1.0 - COMPETENCE_NOISE + COMPETENCE_NOISE * competence
