"""Readers for masks, color images and height offsets. No gamma is applied."""

from pathlib import Path

import numpy as np

from ..numerics.array_types import FloatArray
from .base import FileFormatError, convert_read_errors
from .image_decoder import normalize_samples, open_image


def read_image_size(path: Path) -> tuple[int, int]:
    """Return the column count and the row count, without decoding the pixels."""
    with convert_read_errors(path), open_image(path, 1) as image:
        return image.column_count, image.row_count


def read_float_image(path: Path) -> FloatArray:
    """Return the first channel of a float image, unscaled."""
    with convert_read_errors(path), open_image(path, 1) as image:
        values = image.read_pixels().color[..., 0]
        if values.dtype.kind != "f":
            raise FileFormatError("height offsets must be a float image in meters")
        return np.ascontiguousarray(values, np.float32)


def read_mask(path: Path) -> FloatArray:
    """Return [row, column] values from 0 to 1, top row first."""
    with convert_read_errors(path), open_image(path, 1) as image:
        return _clamp_to_unit_range(image.read_pixels().to_grayscale())


def read_color_image(path: Path) -> FloatArray:
    """Return [row, column, 3] values from 0 to 1, top row first, composited over white."""
    with convert_read_errors(path), open_image(path, 1) as image:
        pixels = image.read_pixels()
        color = pixels.composite_over_black()
        if pixels.alpha is not None:
            color += 1.0 - normalize_samples(pixels.alpha)
        return _clamp_to_unit_range(np.broadcast_to(color, (*color.shape[:2], 3)))


def _clamp_to_unit_range(values: FloatArray) -> FloatArray:
    return np.ascontiguousarray(np.clip(np.nan_to_num(values), 0.0, 1.0))
