"""Inpainting of the NaN regions (voids) of a raster."""

import numpy as np

from ..numerics.array_types import FloatArray
from .pyramid import downsample_2x, upsample_2x
from .stencils import BINOMIAL_WIDTHS, apply_box_blur

RELAXATION_ITERATIONS = 8


def fill_voids(values: FloatArray) -> FloatArray:
    """Interpolate each NaN region smoothly from its boundary. At least one sample must not be NaN.

    Push-pull (Gortler et al. 1996, doi:10.1145/237170.237200), with relaxation at each level.
    """
    is_valid = ~np.isnan(values)
    return _fill_level(np.where(is_valid, values, np.float32(0)), is_valid.astype(np.float32))


def _fill_level(weighted_values: FloatArray, weights: FloatArray) -> FloatArray:
    is_valid = weights > 0
    means = weighted_values / np.where(is_valid, weights, np.float32(1))
    if is_valid.all():
        return means
    filled = upsample_2x(_fill_level(downsample_2x(weighted_values), downsample_2x(weights)), weights.shape)
    for _ in range(RELAXATION_ITERATIONS):
        np.copyto(filled, means, where=is_valid)
        filled = apply_box_blur(filled, BINOMIAL_WIDTHS)
    np.copyto(filled, means, where=is_valid)
    return filled
