"""The tree line and the snow line.

The settings give both as fractions of the height range, which puts snow on the summits of a small, stylized range. That
is implausible on a warm plain, on a plateau and in very high mountains, so the range and the lines have limits.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..config.sections.land_cover import LandCoverSettings
from ..numerics.array_types import FloatArray
from .regional_climate import ClimateModel

# Lower relief than this is a plain, whose lines are those of mountains this high, unless it is cold enough to freeze.
MIN_MOUNTAIN_RELIEF_M, MIN_MOUNTAIN_RELIEF_PER_LANDSCAPE = 150.0, 0.05
# The range ends where the yearly mean falls to this, so that the default lines are at about -4 °C or warmer.
SUMMIT_TEMPERATURE_C, MIN_TRUNCATED_RELIEF_M = -13.0, 1000.0
TRANSITION_WIDTH = 0.12  # Below a line, relative to it. A plateau that a line was raised over must lie clear of this.
MAX_ZONE_ALTITUDE = 1.15  # Of land that lies above the range. A line at the setting's maximum is never reached.


@dataclass(frozen=True)
class VegetationZones:
    base_m: float
    relief_m: float
    tree_line: float  # In units of `compute_zone_altitude`.
    snow_line: float

    def compute_zone_altitude(self, height_m: FloatArray) -> FloatArray:
        """Return the height on the scale of the lines, which in mountains is 1 at the summit."""
        return np.clip((height_m - self.base_m) / self.relief_m, 0.0, MAX_ZONE_ALTITUDE)


def _get_zone_relief_m(model: ClimateModel) -> float:
    settings = model.settings
    meters_per_degree = 1000.0 / max(settings.lapse_c, 1e-3)
    mountain_relief_m = max(MIN_MOUNTAIN_RELIEF_M, MIN_MOUNTAIN_RELIEF_PER_LANDSCAPE * model.landscape_scale_m)
    min_relief_m = min(mountain_relief_m, settings.temperature_c * meters_per_degree)
    max_relief_m = max((settings.temperature_c - SUMMIT_TEMPERATURE_C) * meters_per_degree, MIN_TRUNCATED_RELIEF_M)
    return min(max(model.height_range.relief_m, min_relief_m), max_relief_m)


def _limit_line(line: float, sorted_heights_m: FloatArray, model: ClimateModel, relief_m: float) -> float:
    """Raise `line` until at most (1 - `line`)^1.5 of the land lies above it, as in a mountain range."""
    if line >= 1.0 or not len(sorted_heights_m):
        return line
    max_area_fraction = (1.0 - line) * math.sqrt(1.0 - line)
    height_m = float(sorted_heights_m[int((1.0 - max_area_fraction) * (len(sorted_heights_m) - 1))])
    # Where the range is truncated, high land is cold however wide it is.
    altitude = (height_m - model.height_range.min_land_m) / max(relief_m, model.height_range.relief_m)
    return max(line, altitude + TRANSITION_WIDTH * line)


def compute_vegetation_zones(
    model: ClimateModel, land_heights_m: FloatArray, settings: LandCoverSettings
) -> VegetationZones:
    """`land_heights_m` is a uniform sample of the unedited dry land."""
    relief_m, sorted_heights_m = _get_zone_relief_m(model), np.sort(land_heights_m)
    tree_line, snow_line = (
        _limit_line(line, sorted_heights_m, model, relief_m) for line in (settings.tree_line, settings.snow_line)
    )
    return VegetationZones(model.height_range.min_land_m, relief_m, tree_line, snow_line)
