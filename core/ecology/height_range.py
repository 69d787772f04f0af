"""The heights that normalized altitudes refer to. Exporters import this module, so it must not load numba."""

from dataclasses import astuple, dataclass

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray

MIN_RELIEF_M = 1e-3


@dataclass(frozen=True)
class HeightRange:
    min_m: float  # Including the beds of water bodies.
    min_dry_m: float  # Infinite without dry land.
    max_m: float

    @classmethod
    def from_heights(cls, height_m: FloatArray, is_wet: BoolArray) -> "HeightRange":
        min_dry_m = float(height_m.min(where=~is_wet, initial=np.inf))
        return cls(float(height_m.min()), min_dry_m, float(height_m.max()))

    @classmethod
    def merge(cls, ranges: list["HeightRange"]) -> "HeightRange":
        min_m, min_dry_m, max_m = zip(*map(astuple, ranges), strict=True)
        return cls(min(min_m), min(min_dry_m), max(max_m))

    @property
    def min_land_m(self) -> float:
        """The origin of altitudes. It is on dry land, so that a deep bed does not lift all land into the high zones."""
        return min(self.min_dry_m, self.max_m)

    @property
    def relief_m(self) -> float:
        return max(self.max_m - self.min_land_m, MIN_RELIEF_M)

    def compute_altitude(self, height_m: FloatArray) -> FloatArray:
        """Return the height within the range of the land, from 0 to 1."""
        return np.clip((height_m - self.min_land_m) / self.relief_m, 0.0, 1.0)

    def normalize_height(self, height_m: FloatArray) -> FloatArray:
        """Return the height within the whole range, which is 0 on the deepest bed."""
        return (height_m - self.min_m) / max(self.max_m - self.min_m, MIN_RELIEF_M)
