"""Color picking in a concept image."""

import numpy as np

from ..numerics.array_types import FloatArray


def sample_median_color(srgb: FloatArray, east_fraction: float, south_fraction: float) -> list[float]:
    """Return the median color around a position given in fractions of the image size.

    The median suppresses noise and thin lines.
    """
    row, column = int(south_fraction * srgb.shape[0]), int(east_fraction * srgb.shape[1])
    radius_px = max(srgb.shape) // 150 + 1
    window = srgb[max(row - radius_px, 0) : row + radius_px, max(column - radius_px, 0) : column + radius_px]
    return list(np.median(window, axis=(0, 1)).tolist())
