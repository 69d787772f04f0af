"""An array stored as its differences from another: a structured array of flat indices and values."""

import numpy as np


def _get_bits(array: np.ndarray) -> np.ndarray:
    return array.view(f"u{array.itemsize}")  # NaN then equals itself, and -0.0 differs from 0.0.


def encode_patch(array: np.ndarray, base: np.ndarray | None) -> np.ndarray:
    """Return the patch that turns `base` into `array`, or `array` itself if the patch would not be smaller."""
    if base is None or (base.shape, base.dtype) != (array.shape, array.dtype):
        return array
    patch_type = np.dtype([("index", "<u4"), ("value", array.dtype)])
    is_different = _get_bits(array) != _get_bits(base)
    if np.count_nonzero(is_different) * patch_type.itemsize >= array.nbytes:
        return array
    indices = np.flatnonzero(is_different)
    patch = np.empty(len(indices), patch_type)
    patch["index"], patch["value"] = indices, array[is_different]
    return patch


def decode_patch(patch: np.ndarray, base: np.ndarray | None) -> np.ndarray:
    """Invert `encode_patch`. The result may be `base` itself."""
    if patch.dtype.names is None:
        return patch
    if base is None:
        raise ValueError("a patch has no base array")
    if len(patch):
        base = base.copy()
        base.flat[patch["index"]] = patch["value"]
    return base
