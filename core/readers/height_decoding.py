"""Conversion of a raster's pixels to heights, which infers whether they are physical or normalized values."""

from dataclasses import dataclass

import numpy as np

from ..config.sections.inputs import HeightmapSettings
from ..numerics.array_types import FloatArray
from .base import FileFormatError
from .image_decoder import PixelData
from .nodata import mark_voids
from .raster_source import RasterSource
from .rgb_encodings import RGB_ENCODINGS, decode_rgb_heights, detect_encoding

MAX_PLAUSIBLE_HEIGHT_M = 9000.0  # A georeferenced unsigned image with a higher maximum is treated as normalized.
NORMALIZED_RANGE = (-1.01, 2.0)  # Normalized floats often overshoot 0 to 1.
MIN_CHROMA = 0.1  # JPEG compression adds less chroma than this to a gray image.
MIN_STRETCHED_LEVEL = 60_000  # A map with a lower maximum may hold feet or decimeters, and not shades.


@dataclass(frozen=True)
class DecodedHeights:
    values: FloatArray  # NaN for voids.
    is_in_meters: bool  # Otherwise `values` is normalized: 0 for black and 1 for white.
    notes: tuple[str, ...] = ()
    is_8_bit: bool = False


def decode_heights(source: RasterSource, settings: HeightmapSettings, map_unit_m: float) -> DecodedHeights:
    pixels, units = source.read_pixels(), source.height_units
    encoding = detect_encoding(pixels) if settings.encoding == "auto" else settings.encoding
    if encoding != "gray":
        return DecodedHeights(
            decode_rgb_heights(pixels, encoding), True, (f"decoded as {RGB_ENCODINGS[encoding].name}",)
        )
    first_channel, is_void = pixels.color[..., 0], pixels.is_void
    if source.is_georeferenced and pixels.alpha is not None:
        is_void = (pixels.alpha[..., 0] == 0) | (False if is_void is None else is_void)
    # A map whose coordinates are in feet nearly always has its heights in feet too.
    unit_m = units.unit_m or min(map_unit_m, 1.0)
    is_float, is_physical = first_channel.dtype.kind == "f", _is_declared_physical(source, first_channel.dtype)
    if is_physical is not False:
        values = mark_voids(first_channel, is_void)
        if is_physical is None and is_float:
            minimum, maximum = np.fmin.reduce(values, None), np.fmax.reduce(values, None)
            is_physical = bool(minimum < NORMALIZED_RANGE[0] or maximum > NORMALIZED_RANGE[1])
        elif is_physical is None:
            is_physical = bool(np.fmax.reduce(values, None) * abs(unit_m) <= MAX_PLAUSIBLE_HEIGHT_M)
    if is_physical:
        values *= units.scale * unit_m
        values += units.offset * unit_m
        return DecodedHeights(values, True, _describe_height_unit(unit_m))
    if is_float:
        return DecodedHeights(values, False)
    values = pixels.to_grayscale()
    if is_void is not None:
        values[is_void] = np.nan
    # An 8-bit image that was converted to 16 bits has the same quantization: every value is a multiple of 257.
    is_16_bit = first_channel.dtype == np.uint16 and bool((first_channel % 257).any())
    if is_16_bit:
        _check_value_range(values, settings, source.is_georeferenced)
    notes = ("it is in color, so the brightest channel counts",) * _has_chroma(pixels)
    return DecodedHeights(values, False, notes, is_8_bit=first_channel.itemsize <= 2 and not is_16_bit)


def _is_declared_physical(source: RasterSource, dtype: np.dtype) -> bool | None:
    """Return whether the format and `dtype` imply physical heights, or None if the value range must decide."""
    if source.height_units.is_physical is not None:
        return source.height_units.is_physical
    if dtype.kind == "i" or (dtype.kind == "f" and (source.is_georeferenced or source.height_units.unit_m)):
        return True
    return None if dtype.kind == "f" or (source.is_georeferenced and dtype.itemsize > 1) else False


def _describe_height_unit(unit_m: float) -> tuple[str, ...]:
    unit_name = "feet" if round(abs(unit_m), 4) == 0.3048 else f"units of {abs(unit_m):g} m"
    return (f"heights converted from {unit_name}",) * (abs(unit_m) != 1) + ("depths negated",) * (unit_m < 0)


def _check_value_range(values: FloatArray, settings: HeightmapSettings, is_georeferenced: bool) -> None:
    """Reject normalized 16-bit `values` whose levels could be heights, unless `heightmap.range_m` is set."""
    minimum, maximum = (np.rint(65535 * ufunc.reduce(values, None)) for ufunc in (np.fmin, np.fmax))
    max_level = MIN_STRETCHED_LEVEL if is_georeferenced else MAX_PLAUSIBLE_HEIGHT_M
    if minimum < maximum <= max_level and settings.range_m == HeightmapSettings().range_m:
        raise FileFormatError(
            f"its values cover only the narrow range {minimum:.0f} to {maximum:.0f} of 65535; if they are meters, set "
            "heightmap.range_m = [0, 65535] (feet: [0, 19975]), or else set it to the heights of black and white"
        )


def _has_chroma(pixels: PixelData) -> bool:
    subsample = pixels.color[::4, ::4]
    return bool(np.ptp(subsample, 2).max() > MIN_CHROMA * np.iinfo(subsample.dtype).max)
