"""Dequantization: reconstruction of smooth slopes from heights of low bit depth."""

import numpy as np

from ..numerics.array_types import FloatArray
from ..raster.pyramid import downsample_2x, upsample_2x
from ..raster.stencils import BINOMIAL_WIDTHS, apply_box_blur

PYRAMID_LEVELS = 5  # Smooths steps up to about 100 samples wide; wider flat areas, such as a sea, stay flat.
RELAXATION_ITERATIONS = 10
TOLERANCE_DECAY = 0.84  # Per level: the mean of four samples has less quantization error than one sample.


def dequantize_heights(values: FloatArray, quantization_step: float) -> FloatArray:
    """Return a smooth surface within `quantization_step` / 2 of every sample, and within the range of `values`."""
    return np.clip(_relax_surface(values, quantization_step / 2, PYRAMID_LEVELS), values.min(), values.max())


def _pad_linearly(values: FloatArray) -> FloatArray:
    """Pad by one linearly extrapolated sample, so that blurring does not flatten the border."""
    return np.pad(values, 1, "reflect", reflect_type="odd")


def _relax_surface(values: FloatArray, tolerance: float, level_count: int) -> FloatArray:
    """Alternately blur and clamp to `values` +/- `tolerance`, starting from the next coarser level's result."""
    surface, (row_count, column_count) = values, values.shape
    if level_count and min(row_count, column_count) >= 16:
        coarse = _relax_surface(downsample_2x(values), TOLERANCE_DECAY * tolerance, level_count - 1)
        surface = upsample_2x(_pad_linearly(coarse), (row_count + 4, column_count + 4))
        surface = surface[2 : row_count + 2, 2 : column_count + 2]
    lower, upper = values - tolerance, values + tolerance
    for _ in range(RELAXATION_ITERATIONS):
        clamped = np.minimum(np.maximum(surface, lower), upper)
        surface = apply_box_blur(_pad_linearly(clamped), BINOMIAL_WIDTHS)[1:-1, 1:-1]
    return np.minimum(np.maximum(surface, lower), upper)
