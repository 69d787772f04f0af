"""Heights that web map tiles pack into the three channels of an 8-bit image."""

from typing import NamedTuple

import numpy as np

from ..numerics.array_types import FloatArray
from .base import FileFormatError
from .image_decoder import PixelData


class RgbEncoding(NamedTuple):
    """The height is `offset_m` + `step_m` * (65536 R + 256 G + B)."""

    name: str
    step_m: float
    offset_m: float
    red_range: tuple[int, int]  # Covers every height on Earth.


RGB_ENCODINGS = {
    "terrain_rgb": RgbEncoding("Terrain-RGB", 0.1, -10_000.0, (0, 2)),
    "terrarium": RgbEncoding("Terrarium", 1 / 256, -32_768.0, (85, 163)),
}
MIN_OVERFLOW_COUNT = 8
MIN_OVERFLOW_DROP = 64  # Ideally 255 on gentle slopes. The channels of a picture rise together, or are unrelated.
MAX_DETECTION_ROWS = 256


def detect_encoding(pixels: PixelData) -> str:
    """Return "gray" or a key of RGB_ENCODINGS."""
    if pixels.color.dtype != np.uint8 or pixels.color.shape[2] != 3:
        return "gray"
    subsample = pixels.select_pixels(np.s_[:: max(1, len(pixels.color) // MAX_DETECTION_ROWS)])
    channels, is_valid = np.moveaxis(subsample.color, 2, 0).astype(np.int16), ~_find_voids(subsample)
    red, green, blue = channels[:, is_valid]
    if not (np.any(red != green) and (green.any() or blue.any())):
        return "gray"
    has_red_overflow, has_green_overflow = (
        _has_overflows(channels[index], channels[index + 1], is_valid) for index in (0, 1)
    )
    is_red_constant = red.min() == red.max() != 0 and (np.ptp(green) > 0 or np.ptp(blue) > 0)
    for key, encoding in RGB_ENCODINGS.items():
        is_in_range = encoding.red_range[0] <= red.min() and red.max() <= encoding.red_range[1]
        if is_in_range and (has_red_overflow or has_green_overflow or is_red_constant):
            return key
    if has_red_overflow:
        raise FileFormatError(
            "its channels seem to be the digits of one number, but give no heights on Earth as Terrain-RGB or "
            'Terrarium; set heightmap.encoding to "terrain_rgb" or "terrarium", or to "gray" to use its brightness'
        )
    return "gray"


def decode_rgb_heights(pixels: PixelData, encoding_key: str) -> FloatArray:
    """Return heights in meters, with NaN for black, transparent and declared no-data pixels."""
    if pixels.color.dtype != np.uint8 or pixels.color.shape[2] != 3:
        raise FileFormatError(f'heightmap.encoding = "{encoding_key}" requires an 8-bit RGB image; set it to "auto"')
    encoding, color = RGB_ENCODINGS[encoding_key], pixels.color
    packed = (color[..., 0].astype(np.int32) << 16) | (color[..., 1].astype(np.int32) << 8) | color[..., 2]
    height_m = (packed + round(encoding.offset_m / encoding.step_m)).astype(np.float32) * np.float32(encoding.step_m)
    height_m[_find_voids(pixels)] = np.nan
    return height_m


def _find_voids(pixels: PixelData) -> np.ndarray:
    is_void = (pixels.color[..., 0] | pixels.color[..., 1] | pixels.color[..., 2]) == 0
    if pixels.alpha is not None:
        is_void |= pixels.alpha[..., 0] == 0
    return np.asarray(is_void if pixels.is_void is None else is_void | pixels.is_void)


def _has_overflows(high_digits: np.ndarray, low_digits: np.ndarray, is_valid: np.ndarray) -> bool:
    """Return whether `low_digits` wraps around where `high_digits` changes by one between neighbors."""
    drops = []
    for high, low, valid in ((high_digits, low_digits, is_valid), (high_digits.T, low_digits.T, is_valid.T)):
        high_steps = np.diff(high)
        drops.append((-high_steps * np.diff(low))[(np.abs(high_steps) == 1) & valid[:, 1:] & valid[:, :-1]])
    all_drops = np.concatenate(drops)
    return len(all_drops) >= MIN_OVERFLOW_COUNT and bool(all_drops.mean() > MIN_OVERFLOW_DROP)
