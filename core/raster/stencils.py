"""Gradient and box filter stencils in plain NumPy, which Blender's process can import without numba."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import product
from typing import Any

import numpy as np

from ..numerics.array_types import FloatArray
from ..numerics.parallel import add_halo

BINOMIAL_WIDTHS = (2, 2)  # The box widths of the kernel [1, 2, 1] / 4, which preserves constant regions exactly.


def compute_gradient_rows(height_m: FloatArray, cell_m: float, rows: slice) -> tuple[FloatArray, FloatArray]:
    """Return the (south, east) gradient of `height_m` in the row block `rows`, as rise over run."""
    padded_rows, crop = add_halo(rows, 1)
    gradient: Any = np.gradient(height_m[padded_rows], cell_m)
    south, east = gradient
    return south[crop], east[crop]


def apply_box_blur(values: FloatArray, widths: Sequence[int], pass_count: int = 1) -> FloatArray:
    """Convolve the first two axes of `values` with one box filter for each of `widths`, `pass_count` times.

    Each pass replicates the edges. The number of even `widths` must be even, so that the kernel is centered.
    """
    radius = (sum(widths) - len(widths)) // 2
    for _ in range(pass_count):
        sums = np.pad(values, [(radius, radius)] * 2 + [(0, 0)] * (values.ndim - 2), "edge")
        for width, _axis in product(widths, range(2)):
            count = len(sums) - width + 1
            sums = reduce(np.add, [sums[offset : offset + count] for offset in range(width)]).swapaxes(0, 1)
        values = np.divide(sums, math.prod(widths) ** 2, out=sums)
    return values


def compute_local_mean(
    values: FloatArray, weights: FloatArray, default: FloatArray | float, default_weight: float
) -> FloatArray:
    """Return the weighted mean of `values` within four samples. It tends to `default` where `weights` vanish."""
    weighted_sum, weight_sum = (apply_box_blur(terms, (3,), pass_count=4) for terms in (weights * values, weights))
    return (weighted_sum + default_weight * default) / (weight_sum + default_weight)
