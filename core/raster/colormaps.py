"""Discrete colormaps indexed by normalized height, or by that and moisture."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray


def apply_height_colormap(altitude: FloatArray, entries: Iterable[tuple[float, Sequence[float]]]) -> FloatArray:
    """Return the color of the lowest entry that bounds each sample, or that of the highest entry if none does.

    An entry is (maximum normalized height, color).
    """
    max_heights, colors = zip(*sorted(entries, key=lambda entry: entry[0]), strict=True)
    indices = np.searchsorted(max_heights[:-1], altitude)
    return np.array(colors, np.float32)[indices]


def apply_height_moisture_colormap(
    altitude: FloatArray,
    moisture: FloatArray,
    water_mask: BoolArray,
    entries: Iterable[tuple[float, float, Sequence[float]]],
    water_color: Sequence[float],
) -> FloatArray:
    """Return the color of the lowest, then driest entry that bounds each sample, or that of the highest if none does.

    An entry is (maximum normalized height, maximum moisture, color). Samples in `water_mask` take `water_color`.
    """
    sorted_entries = sorted(entries, key=lambda entry: entry[:2])
    indices = np.full(altitude.shape, len(sorted_entries) - 1)
    for index, (max_altitude, max_moisture, _) in reversed(list(enumerate(sorted_entries))):
        indices[(altitude <= max_altitude) & (moisture <= max_moisture)] = index
    indices[water_mask] = len(sorted_entries)
    return np.array([*(color for _, _, color in sorted_entries), water_color], np.float32)[indices]
