"""Validation of the arrays that callers of the Python API pass."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..readers.base import MAX_FILE_SAMPLES
from ..readers.nodata import MAX_ABS_HEIGHT

MIN_ARRAY_SAMPLES = 3  # Per side: erosion needs an interior.


def _convert_to_raster(values: ArrayLike, name: str, allowed_kinds: str) -> np.ndarray:
    try:
        raster = np.asanyarray(values)
    except ValueError:
        raise InputError(f"{name} must be a 2D array, but its rows differ in length.") from None
    if raster.ndim != 2:
        actual = f"has the shape {raster.shape}" if raster.ndim else f"is of type {type(values).__name__}"
        raise InputError(f"{name} must be a 2D array of rows and columns, but {actual}.")
    if raster.dtype.kind not in allowed_kinds:
        raise InputError(f"{name} must contain real numbers, but has the dtype {raster.dtype}.")
    if not (min(raster.shape) >= MIN_ARRAY_SAMPLES and max(raster.shape) <= MAX_FILE_SAMPLES):
        raise InputError(
            f"{name} has the shape {raster.shape}. "
            f"Each side must have {MIN_ARRAY_SAMPLES} to {MAX_FILE_SAMPLES:,} samples."
        )
    if np.ma.is_masked(raster):
        _reject_samples(np.ma.getmaskarray(raster), name, "masked", "Fill them first.")
    return np.asarray(raster)


def _reject_samples(is_invalid: np.ndarray, name: str, condition: str, remedy: str) -> None:
    if count := np.count_nonzero(is_invalid):
        row, column = np.unravel_index(is_invalid.argmax(), is_invalid.shape)
        raise InputError(
            f"{name} is {condition} at {count:,} of {is_invalid.size:,} samples, first at [{row}, {column}]. {remedy}"
        )


def read_height_array(values: ArrayLike, name: str) -> np.ndarray:
    """Return the argument `name` as float32, or as float64 if float32 would round it. The result may be `values`."""
    height_m = _convert_to_raster(values, name, "fiu")
    _reject_samples(~np.isfinite(height_m), name, "NaN or infinite", "Fill them first.")
    height_m = height_m.astype(np.float32 if np.can_cast(height_m.dtype, np.float32) else np.float64, copy=False)
    _reject_samples(
        np.abs(height_m) > MAX_ABS_HEIGHT, name, f"beyond ±{MAX_ABS_HEIGHT:,.0f} m", "Fill no-data values first."
    )
    return height_m


def read_mask_array(values: ArrayLike, name: str, shape: tuple[int, ...]) -> np.ndarray:
    """Return the argument `name` as a float32 raster of `shape`, with values from 0 to 1."""
    mask = _convert_to_raster(values, name, "bfiu")
    if mask.shape != shape:
        raise InputError(f"{name} has the shape {mask.shape}, but the heights have the shape {shape}.")
    _reject_samples(~((mask >= 0) & (mask <= 1)), name, "not within 0 to 1", "Divide an 8-bit image by 255.")
    return np.ascontiguousarray(mask, np.float32)
