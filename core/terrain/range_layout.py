"""The plan of a single mountain range. Its lengths are fractions of the world's sides."""

from dataclasses import dataclass

import numpy as np

from ..config.sections.terrain import MountainSettings
from ..numerics.array_math import bearing_to_vector, lerp, smoothstep
from ..numerics.array_types import FloatArray
from ..numerics.hashing import derive_seed

# The largest changes that the seed makes, at mountains.variety = 1.
MAX_TURN_DEG = 34.0
MAX_SHIFT = 0.08
MAX_WIDTH_CHANGE = 0.2
MAX_CURVATURE = 0.7
MAX_PEAK_SHIFT = 0.14
OUTLIER_HEIGHT = 0.3  # Relative to the main range's ridges.
OUTLIER_RADII = 0.17, 0.3  # Along and across the range.
FLANK_DISTANCES, FLANK_ADVANCE, FLANK_LOWERING = (-0.04, 0.26), 0.17, 0.92
PLAIN_SLOPE, PLAIN_WIDTH, PLAIN_CURVATURE, PLAIN_WEIGHT = 0.1, 3.0, 0.25, 0.6  # Its width is in half range widths.
RIDGE_ELEVATIONS = 0.25, 0.75


@dataclass(frozen=True)
class RangeLayout:
    direction: tuple[float, float]  # The (east, south) unit vector from the world's center to the crest.
    distance: float
    width: float
    curvature: float
    massif: float
    peak_position: float  # Along the crest.
    outlier_position: tuple[float, float]  # Along the crest, and toward it from the world's center.
    outlier_height: float

    @classmethod
    def from_seed(cls, seed: int, mountains: MountainSettings) -> "RangeLayout":
        def draw_signed(purpose: str) -> float:
            # CRC-32 is linear, so the purposes of one seed would be correlated without the multiplication.
            return derive_seed(derive_seed(seed, purpose) * 2654435761 % 2**31, purpose) / 2**30 - 1.0

        variety, outlier_side = mountains.variety, draw_signed("outlier side")
        return cls(
            direction=bearing_to_vector(mountains.bearing_deg + variety * MAX_TURN_DEG * draw_signed("range bearing")),
            distance=mountains.distance + variety * MAX_SHIFT * draw_signed("range distance"),
            width=mountains.width * (1.0 + variety * MAX_WIDTH_CHANGE * draw_signed("range width")),
            curvature=variety * MAX_CURVATURE * draw_signed("range curvature"),
            massif=mountains.massif,
            peak_position=0.1
            - 0.2 * derive_seed(seed, "main peak") / 2**31
            + variety * MAX_PEAK_SHIFT * draw_signed("peak"),
            outlier_position=(
                0.3 * np.sign(outlier_side).item() + 0.12 * outlier_side,
                -0.12 + 0.08 * draw_signed("outlier"),
            ),
            outlier_height=variety * OUTLIER_HEIGHT * max(0.6 + draw_signed("outlier height"), 0.0),
        )

    def compute_elevation(self, x: FloatArray, z: FloatArray, ridges: FloatArray) -> FloatArray:
        """Return the unnormalized elevation at (`x`, `z`) from the world's center, with the ridge noise `ridges`."""
        east, south = self.direction
        toward, along = x * east + z * south, np.clip(x * south - z * east, -1.5, 1.5)
        across = toward - self.distance + self.curvature * along * along
        flank = self.massif * smoothstep(np.abs(along - self.peak_position), *FLANK_DISTANCES)
        # The flanks are lower, and reach forward on both sides of the main valley.
        crest_distance = np.abs(across + FLANK_ADVANCE * flank) / (0.5 * self.width)
        profile = lerp(
            smoothstep(crest_distance, 1.0, 0.0),
            np.clip(1.0 - crest_distance, 0.0, 1.0),
            smoothstep(crest_distance, 1.0, 0.8),
        )
        outlier_x, outlier_z = (
            (axis - center) / radius
            for axis, center, radius in zip((along, toward), self.outlier_position, OUTLIER_RADII, strict=True)
        )
        outlier = self.outlier_height * smoothstep(np.sqrt(outlier_x * outlier_x + outlier_z * outlier_z), 1.0, 0.0)
        # The plain descends away from the range, which gathers the rivers into one.
        plain = (
            PLAIN_SLOPE * (0.5 * PLAIN_WIDTH - np.minimum(crest_distance, PLAIN_WIDTH))
            + PLAIN_CURVATURE * along * along
        )
        return (
            np.maximum(profile * (1.0 - FLANK_LOWERING * flank), outlier) * lerp(*RIDGE_ELEVATIONS, ridges)
            + PLAIN_WEIGHT * plain
        )
