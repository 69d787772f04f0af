"""Heightmap quantization, and float32 heightmap files."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from ..errors import InputError
from ..numerics.array_types import FloatArray, IntArray
from ..numerics.parallel import map_row_blocks
from ..world import World
from .formats.exr import encode_exr
from .formats.lazy_files import LazyFiles
from .raster_tiles import RasterTile

STRIP_ROW_COUNT = 256


def iter_strips(values: FloatArray) -> Iterator[FloatArray]:
    """Yield the rows of `values` in parts, because a large world's raster is on disk."""
    return (values[start : start + STRIP_ROW_COUNT] for start in range(0, values.shape[0], STRIP_ROW_COUNT))


def get_extremes(values: FloatArray) -> tuple[float, float]:
    extremes = np.array([(strip.min(), strip.max()) for strip in iter_strips(values)])
    return float(extremes.min()), float(extremes.max())


def get_value_range(values: FloatArray) -> tuple[float, float]:
    """Return the minimum and maximum of `values`, with the maximum at least 0.001 above the minimum."""
    minimum, maximum = get_extremes(values)
    return minimum, max(maximum, minimum + 1e-3)


def quantize_values(
    values: FloatArray, minimum: float, maximum: float, dtype: type[np.integer] = np.uint16
) -> IntArray:
    """Map `minimum` to 0 and `maximum` to the largest value of `dtype`, then round and clamp."""
    max_level = np.iinfo(dtype).max

    def quantize_rows(rows: slice) -> FloatArray:
        offsets = values[rows].astype(np.float64) - minimum
        return np.rint(offsets * (max_level / (maximum - minimum))).clip(0, max_level)

    return map_row_blocks(quantize_rows, values.shape, dtype)


def get_height_range_m(world: World) -> tuple[float, float]:
    """Return the heights that quantize to 0 and 65535. Raise InputError if a fixed range would clip the terrain."""
    settings, (low_m, high_m) = world.recipe.export, get_value_range(world.height_m)
    if not settings.fixed_range:
        return low_m, high_m
    if settings.range_low_m > low_m or settings.range_high_m < high_m:
        raise InputError(
            f"export.range_low_m = {settings.range_low_m:g} and export.range_high_m = {settings.range_high_m:g} would "
            f"clip this world's height range, which needs {math.floor(low_m)} to {math.ceil(high_m)} m."
        )
    return settings.range_low_m, settings.range_high_m


def make_float_height_files(
    world: World, tiles: list[RasterTile], stem: str = "Height", always_exr: bool = False
) -> LazyFiles:
    """Return each tile's heights in meters, north row first, in the formats that export.exr and export.r32 enable."""

    def encode_tile(tile: RasterTile, extension: str) -> bytes:
        height_m = tile.sample_bilinear(world.height_m)
        return encode_exr(height_m) if extension == "exr" else height_m.astype("<f4").tobytes()

    is_enabled = {"exr": world.recipe.export.exr or always_exr, "r32": world.recipe.export.r32}
    return {
        f"{stem}{tile.suffix}.{extension}": partial(encode_tile, tile, extension)
        for tile in tiles
        for extension in is_enabled
        if is_enabled[extension]
    }
