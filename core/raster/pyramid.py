"""Image pyramid operations that use only basic float32 arithmetic."""

import numpy as np

from ..numerics.array_types import FloatArray
from .stencils import BINOMIAL_WIDTHS, apply_box_blur


def downsample_2x(values: FloatArray) -> FloatArray:
    """Return the mean of each 2 x 2 block. A side of odd length is edge-padded."""
    padded = np.pad(values, [(0, side % 2) for side in values.shape], "edge")
    row_sums = padded[::2] + padded[1::2]
    return (row_sums[:, ::2] + row_sums[:, 1::2]) * 0.25


def upsample_2x(values: FloatArray, shape: tuple[int, ...]) -> FloatArray:
    """Interpolate bilinearly to `shape`, the shape of the input to `downsample_2x`."""
    return apply_box_blur(values.repeat(2, 1)[:, : shape[1]].repeat(2, 0)[: shape[0]], BINOMIAL_WIDTHS)
