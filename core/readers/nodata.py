"""Detection of no-data samples in elevation files."""

import numpy as np

from ..numerics.array_types import FloatArray

COMMON_NO_DATA_VALUES = (-99999, -32768, -32767, -9999, 32767, 65535, 99999)
MAX_ABS_HEIGHT = 1e6  # Excludes infinity and every rounding of the no-data value -3.4e38.


def mark_voids(samples: np.ndarray, is_declared_void: np.ndarray | None = None) -> FloatArray:
    """Return a float32 copy with NaN for `is_declared_void`, COMMON_NO_DATA_VALUES and implausible magnitudes."""
    values = samples.astype(np.float32)
    is_void = np.abs(values) > MAX_ABS_HEIGHT
    # Compare at the file's precision: float16 stores -9999 as -10000.
    float_type = np.float16 if samples.dtype == np.float16 else np.float32
    for sentinel in COMMON_NO_DATA_VALUES:
        is_void |= values == float(float_type(sentinel))
    values[is_void if is_declared_void is None else is_void | is_declared_void] = np.nan
    return values
