"""The distance to the nearest road in a sparse form, so that a road invalidates only the blocks near it."""

import numpy as np

from ..config.limits import MAX_INSTANCE_RADIUS_M
from ..numerics.array_types import FloatArray

ROAD_CLEARANCE_M = 1.0  # Between an instance's disk and the edge of a road.


def _get_range_m(cell_m: float) -> float:
    return MAX_INSTANCE_RADIUS_M + ROAD_CLEARANCE_M + 2.0 * cell_m


def to_road_proximity_m(distance_m: FloatArray, cell_m: float) -> FloatArray | None:
    """Return how far each sample lies within the range in which a road has an effect, or None if none does."""
    proximity_m = np.maximum(_get_range_m(cell_m) - distance_m, 0.0)
    return proximity_m if proximity_m.any() else None


def to_road_distance_m(proximity_m: FloatArray | None, cell_m: float) -> FloatArray | None:
    """Invert `to_road_proximity_m`, up to the end of the range."""
    return None if proximity_m is None else _get_range_m(cell_m) - proximity_m
