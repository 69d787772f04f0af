"""Height changes after the hydrology stage, limited so that banks and beds still contain their water."""

from dataclasses import replace

import numpy as np

from ..numerics.array_types import FloatArray
from ..raster.filters import dilate, dilate_3x3
from .layers import WaterClass, WaterLayers

HALO = 2
MIN_FREEBOARD_M = 0.05


def apply_height_change(water: WaterLayers, height_m: FloatArray, sea_level_m: float | None) -> WaterLayers:
    """Return `water` with the ground `height_m`, except that banks are not cut below their water, nor beds filled."""
    is_wet = water.water_class != WaterClass.DRY
    bank_m = dilate(np.where(is_wet, water.surface_m, np.float32(-np.inf)), 2)
    if sea_level_m is not None:
        bank_m = np.maximum(bank_m, sea_level_m)
    bank_m = np.minimum(bank_m + MIN_FREEBOARD_M, water.height_m)
    # A narrow bed lies between samples, so those beside it count too.
    height_m = np.where(dilate_3x3(is_wet), np.minimum(height_m, water.height_m), height_m)
    return replace(water, height_m=np.where(is_wet, height_m, np.maximum(height_m, bank_m)).astype(np.float32))
