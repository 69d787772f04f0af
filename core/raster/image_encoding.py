"""8-bit quantization, sRGB conversion, normal map packing and PNG encoding."""

import io
import zlib
from functools import cache

import numpy as np
from PIL import Image

from ..numerics.array_types import FloatArray, IntArray
from ..numerics.parallel import map_row_blocks


def encode_png(pixels: IntArray) -> bytes:
    """Encode gray, RGB or RGBA `pixels` of 8 or 16 bits as a PNG file with no color space chunk."""
    file = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(pixels)).save(file, "PNG", compress_level=1, compress_type=zlib.Z_RLE)
    return file.getvalue()


def quantize_to_uint8(values: FloatArray) -> IntArray:
    """Clamp `values` to the range 0 to 1, and quantize them to uint8."""
    return (np.clip(values.astype(np.float32), 0.0, 1.0) * 255.0 + 0.5).astype(np.uint8)


def encode_normal_map(normals: FloatArray) -> IntArray:
    """Return `normals` in export axes as uint8 pixels in which red is east, green is north and blue is up."""
    east, up, south = np.moveaxis(normals, -1, 0)
    return np.stack([quantize_to_uint8(0.5 + 0.5 * component) for component in (east, -south, up)], axis=-1)


def srgb_to_linear(srgb: IntArray) -> FloatArray:
    """Convert `srgb` values from 0 to 255 to linear values from 0 to 1."""
    return np.where(srgb <= 10, srgb / (255 * 12.92), ((srgb / 255 + 0.055) / 1.055) ** 2.4)


@cache
def _get_srgb_table() -> IntArray:
    linear = np.linspace(0.0, 1.0, 8192)
    return quantize_to_uint8(np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055))


def linear_to_srgb(linear: FloatArray) -> IntArray:
    """Convert `linear` values from 0 to 1 to uint8 sRGB."""

    def convert_block(rows: slice) -> IntArray:
        indices = (np.clip(linear[rows].astype(np.float32), 0.0, 1.0) * 8191.0 + 0.5).astype(np.uint16)
        return _get_srgb_table().take(indices)

    return map_row_blocks(convert_block, linear.shape, np.uint8) if linear.ndim > 1 else convert_block(slice(None))
