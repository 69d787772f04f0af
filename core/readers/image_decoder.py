"""Image decoding with OpenImageIO, at full bit depth and without color conversion."""

import mmap
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from ..config.file_types import IMAGE_SUFFIXES
from ..numerics.array_types import FloatArray
from .base import TRUNCATED_FILE_MESSAGE, FileFormatError, validate_raster_size

FORMAT_NAMES = {"png": "PNG", "tiff": "TIFF", "openexr": "EXR", "jpeg": "JPEG", "targa": "TGA", "webp": "WebP"}
DTYPE_NAMES = {"half": "float16", "float": "float32", "double": "float64", "int": "int32", "uint": "uint32"}
# For each EXIF orientation: the row step, the column step, and whether to transpose afterward.
ORIENTATION_TRANSFORMS = {
    2: (1, -1, False),
    3: (-1, -1, False),
    4: (-1, 1, False),
    5: (1, 1, True),
    6: (-1, 1, True),
    7: (-1, -1, True),
    8: (1, -1, True),
}


@dataclass(frozen=True)
class PixelData:
    """Decoded pixels in the file's dtype, top row first."""

    color: np.ndarray  # [row, column, 1 or 3]
    alpha: np.ndarray | None  # [row, column, 1]
    is_premultiplied: bool
    is_void: np.ndarray | None = None  # [row, column]: the samples that the file declares to have no data.

    def select_pixels(self, index: Any) -> "PixelData":
        """Return the pixels at the (row, column) `index`."""
        alpha, is_void = (None if values is None else values[index] for values in (self.alpha, self.is_void))
        return PixelData(self.color[index], alpha, self.is_premultiplied, is_void)

    def composite_over_black(self) -> FloatArray:
        color = normalize_samples(self.color)
        return color if self.alpha is None or self.is_premultiplied else color * normalize_samples(self.alpha)

    def to_grayscale(self) -> FloatArray:
        """Return the maximum channel composited over black, so that pure red has the same value as white."""
        max_channel = reduce(np.maximum, np.split(self.color, self.color.shape[2], 2))  # Far faster than max(2).
        return replace(self, color=max_channel).composite_over_black()[..., 0]


class ImageFile:
    """An open image whose header has been read. Dimensions and pixels have the EXIF orientation applied."""

    def __init__(self, image_input: Any, path: Path) -> None:
        self._input, self._spec, self._path = image_input, image_input.spec(), path
        if image_input.format_name() not in FORMAT_NAMES or self._spec.deep or self._spec.depth > 1:
            raise FileFormatError(
                "it is not a 2D (neither deep nor volumetric) PNG, TIFF, EXR, JPEG, TGA or WebP image"
            )
        self.format = FORMAT_NAMES[image_input.format_name()]
        self.dtype = np.dtype(DTYPE_NAMES.get(str(self._spec.format), str(self._spec.format)))
        self._transform = ORIENTATION_TRANSFORMS.get(self._spec.get_int_attribute("Orientation", 1), (1, 1, False))
        self.column_count, self.row_count = (self._spec.width, self._spec.height)[:: -1 if self._transform[2] else 1]

    def read_pixels(self) -> PixelData:
        spec = self._spec
        pixels = self._input.read_image(0, 0, 0, min(spec.nchannels, 4), spec.format)
        if self.dtype == np.float64 and spec.tile_width:
            pixels = _read_tiled_float64(self._path)
        if pixels is None or self._input.has_error:
            raise FileFormatError(
                f"it is corrupt, or its compression is unsupported ({_truncate_message(self._input.geterror())})"
            )
        row_step, column_step, is_transposed = self._transform
        pixels = pixels.reshape(spec.height, spec.width, -1)[::row_step, ::column_step]
        pixels = pixels.swapaxes(0, 1) if is_transposed else pixels
        channel_count = pixels.shape[2]
        has_alpha = channel_count in (2, 4) and spec.alpha_channel == channel_count - 1
        has_straight_alpha = self.format not in ("EXR", "TIFF") or spec.get_int_attribute("oiio:UnassociatedAlpha", 0)
        return PixelData(
            pixels[..., : 3 if channel_count > 2 else 1],
            pixels[..., -1:] if has_alpha else None,
            not has_straight_alpha,
        )


@contextmanager
def open_image(path: Path, min_samples: int) -> Iterator[ImageFile]:
    """Open an image with at least `min_samples` pixels per side, or raise FileFormatError."""
    import OpenImageIO as oiio

    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise FileFormatError(f"the extension of an image must be one of {', '.join(IMAGE_SUFFIXES)}")
    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)  # Premultiplying a PNG rounds its values and applies its gamma.
    try:
        image_input = oiio.ImageInput.open(str(path), config)
        if image_input is None:
            raise FileFormatError(f"it is corrupt, or not an image ({_truncate_message(oiio.geterror())})")
        try:
            image = ImageFile(image_input, path)
            validate_raster_size(image.column_count, image.row_count, min_samples)
            validate_end_marker(path, image.format)
            yield image
        finally:
            image_input.close()
    except UnicodeDecodeError:  # OpenImageIO's error message contains the corrupt bytes.
        raise FileFormatError("it is corrupt") from None


def _read_tiled_float64(path: Path) -> np.ndarray:
    """Decode a tiled float64 TIFF, for which OpenImageIO 3.0 silently returns uninitialized memory."""
    import tifffile

    try:
        return np.asarray(tifffile.imread(path, key=0))
    except (ValueError, KeyError, ImportError, zlib.error):
        raise FileFormatError(
            "its 64-bit tiles are corrupt, or not compressed with Deflate; save it as 32-bit"
        ) from None


def normalize_samples(samples: np.ndarray) -> FloatArray:
    """Return `samples` as float32, with 0 for black and 1 for white."""
    values = samples.astype(np.float32)
    if samples.dtype.kind != "f":
        values /= np.float32(np.iinfo(samples.dtype).max)
    return values


def validate_end_marker(path: Path, image_format: str) -> None:
    """Reject a truncated PNG or JPEG. The decoder would fill the missing part of a JPEG with gray."""
    if image_format not in ("PNG", "JPEG"):
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if image_format == "PNG":
            is_complete = data.rfind(b"IEND") >= 0
        else:
            # Skip the segments before the first scan: an embedded thumbnail also has an end marker.
            offset = 2
            while data[offset : offset + 1] == b"\xff" and data[offset + 1 : offset + 2] != b"\xda":
                offset += 2 + int.from_bytes(data[offset + 2 : offset + 4], "big")
            is_complete = data.rfind(b"\xff\xd9") > offset
    if not is_complete:
        raise FileFormatError(TRUNCATED_FILE_MESSAGE)


def _truncate_message(message: str) -> str:
    return message.strip().partition("\n")[0][:160].rstrip(".") or "no details available"
