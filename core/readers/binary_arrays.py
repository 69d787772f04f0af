"""Readers for plain arrays of samples: RAW heightmaps, SRTM tiles and NumPy files."""

import math
import re
from dataclasses import replace
from functools import partial
from tokenize import TokenError

import numpy as np
from affine import Affine

from .base import MAX_FILE_SAMPLES, TRUNCATED_FILE_MESSAGE, FileFormatError, validate_raster_size
from .image_decoder import PixelData
from .raster_source import HeightUnits, RasterSource, wrap_samples
from .source_files import FileEntry

MAX_ROUGHNESS = 0.9  # White noise measures 1.3 to 1.4, real terrain under 0.2.
MAX_MISREAD_ROUGHNESS = 0.5  # The high and low parts of wider samples alternate, which measures about 1.
MIN_NOISE_TEST_SAMPLES = 16  # With a shorter side, terrain is as rough as noise.
# The sample types that each suffix may contain, the usual one first.
RAW_DTYPES = {".r16": ("u2",), ".r32": ("f4",), ".raw": ("u2", "u1", "f4")}


def open_raw(entry: FileEntry, raw_columns: int, byte_order: str) -> RasterSource:
    """Derive the dimensions and the sample type from the file size. `raw_columns` = 0 means square."""
    dtypes = [np.dtype(("<" if byte_order == "little" else ">") + code) for code in RAW_DTYPES[entry.suffix]]
    shapes = {dtype: shape for dtype in dtypes if (shape := _compute_shape(entry.size_bytes, dtype, raw_columns))}
    shapes = {dtype: shape for dtype, shape in shapes.items() if max(shape) <= MAX_FILE_SAMPLES} or shapes
    dtype = dtypes[0] if dtypes[0] in shapes else None
    if shapes:
        validate_raster_size(*next(iter(shapes.values()))[::-1])
    if shapes.keys() - {dtypes[0]}:
        content = entry.read_bytes()
        dtype = next(
            (
                other_dtype
                for other_dtype, shape in shapes.items()
                if other_dtype != dtypes[0]
                and _is_plausible_terrain(np.frombuffer(content, other_dtype).reshape(shape), dtype is not None)
            ),
            dtype,
        )
    if dtype is None:
        expected_layout = f"rows of {raw_columns:,}" if raw_columns else "a square of"
        raise FileFormatError(
            f"its {entry.size_bytes:,} bytes do not form {expected_layout} {8 * dtypes[0].itemsize}-bit samples; "
            "set heightmap.raw_columns to its width, or check that it is complete"
        )
    row_count, column_count = shapes[dtype]
    validate_raster_size(column_count, row_count)
    is_float, endianness = dtype.kind == "f", f"{byte_order}-endian " * (dtype.itemsize > 1)
    return RasterSource(
        column_count,
        row_count,
        f"{8 * dtype.itemsize}-bit {'float ' * is_float}{endianness}RAW",
        partial(_read_raw_pixels, entry, dtype, shapes[dtype], byte_order),
        HeightUnits(is_physical=None if is_float else False),
    )


def open_srtm(entry: FileEntry) -> RasterSource:
    """Open one square degree of big-endian meters. GDAL's driver rejects renamed tiles and other resolutions."""
    row_count, dtype = math.isqrt(entry.size_bytes // 2), np.dtype(">i2")
    if 2 * row_count * row_count == entry.size_bytes:
        column_count = row_count
    else:  # Beyond 50 degrees of latitude, a tile may have half as many columns.
        row_count = math.isqrt(entry.size_bytes)
        column_count = (row_count + 1) // 2
    if 2 * row_count * column_count != entry.size_bytes:
        raise FileFormatError(f"its {entry.size_bytes:,} bytes do not form an SRTM tile; download it again")
    validate_raster_size(column_count, row_count)
    source = RasterSource(
        column_count,
        row_count,
        "an SRTM tile",
        lambda: wrap_samples(_read_array(entry, dtype, (row_count, column_count))),
        HeightUnits(is_physical=True),
    )
    if not (corner := re.search(r"([NS])([0-8]\d)([EW])(\d{3})", entry.name.rpartition("/")[2].upper())):
        return replace(source, format_description="an SRTM tile of unknown size (its name is not like N44W072)")
    from rasterio.crs import CRS

    south, west = int(corner[2]) * (1 if corner[1] == "N" else -1), int(corner[4]) * (1 if corner[3] == "E" else -1)
    dx, dy = 1 / (column_count - 1), 1 / (row_count - 1)
    return replace(source, transform=Affine(dx, 0, west - dx / 2, 0, -dy, south + 1 + dy / 2), crs=CRS.from_epsg(4326))


def open_numpy(entry: FileEntry) -> RasterSource:
    try:
        with entry.open() as file:
            is_version_1 = np.lib.format.read_magic(file) == (1, 0)
            read_header = np.lib.format.read_array_header_1_0 if is_version_1 else np.lib.format.read_array_header_2_0
            (shape, is_fortran_order, dtype), offset_bytes = read_header(file), file.tell()
    except (ValueError, TypeError, SyntaxError, TokenError):
        raise FileFormatError("it is corrupt, or not a NumPy array") from None
    if len(sides := [side for side in shape if side != 1]) != 2 or dtype.kind not in "fiu":
        raise FileFormatError(f"it must be a 2D array of numbers, but has the shape {shape} and the dtype {dtype}")
    row_count, column_count = sides
    validate_raster_size(column_count, row_count)
    if entry.size_bytes < offset_bytes + row_count * column_count * dtype.itemsize:
        raise FileFormatError(TRUNCATED_FILE_MESSAGE)

    def read_pixels() -> PixelData:
        samples = _read_array(entry, dtype, (row_count * column_count,), offset_bytes)
        return wrap_samples(samples.reshape(sides, order="F" if is_fortran_order else "C"))

    return RasterSource(column_count, row_count, f"a NumPy array of {dtype.name}", read_pixels)


def _compute_shape(size_bytes: int, dtype: np.dtype, raw_columns: int) -> tuple[int, int] | None:
    column_count = raw_columns or math.isqrt(size_bytes // dtype.itemsize) or 1
    row_count, remainder_bytes = divmod(size_bytes, dtype.itemsize * column_count)
    return None if remainder_bytes or not (raw_columns or row_count == column_count) else (row_count, column_count)


def _read_array(entry: FileEntry, dtype: np.dtype, shape: tuple[int, ...], offset_bytes: int = 0) -> np.ndarray:
    """Return the samples in native byte order."""
    with entry.open() as file:
        file.seek(offset_bytes)
        content = file.read(size_bytes := math.prod(shape) * dtype.itemsize)
    if len(content) < size_bytes:
        raise FileFormatError(TRUNCATED_FILE_MESSAGE)
    return np.frombuffer(content, dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)


def _is_plausible_terrain(samples: np.ndarray, could_be_16_bit: bool) -> bool:
    """Return whether the bytes of a .raw file are more plausible as the uint8 or float32 `samples`."""
    if min(samples.shape) < MIN_NOISE_TEST_SAMPLES:
        return False
    if could_be_16_bit and samples.dtype.kind == "f":
        words = samples.view("u2")
        if min(_measure_roughness(words), _measure_roughness(words.byteswap())) < MAX_MISREAD_ROUGHNESS:
            return False
    elif could_be_16_bit and np.array_equal(samples.flat[::2], samples.flat[1::2]):
        return False  # 8-bit values that were widened to 16 bits.
    return _measure_roughness(samples) < MAX_MISREAD_ROUGHNESS


def _read_raw_pixels(entry: FileEntry, dtype: np.dtype, shape: tuple[int, int], byte_order: str) -> PixelData:
    """Raise FileFormatError if the samples resemble noise, which indicates a wrong byte order, width or bit depth."""
    samples = _read_array(entry, dtype, shape)
    if min(shape) >= MIN_NOISE_TEST_SAMPLES:
        roughness = _measure_roughness(samples)
        if roughness > 2 * _measure_roughness(samples.view(samples.dtype.newbyteorder())):
            opposite_order = "big" if byte_order == "little" else "little"
            raise FileFormatError(
                f'it decodes to noise as {byte_order}-endian; set heightmap.byte_order to "{opposite_order}"'
            )
        if roughness > MAX_ROUGHNESS:
            raise FileFormatError(
                "it decodes to noise with either heightmap.byte_order; check heightmap.raw_columns and its bit depth"
            )
    return wrap_samples(samples)


def _measure_roughness(samples: np.ndarray) -> float:
    """Return the mean absolute neighbor difference divided by the mean absolute deviation, on a subset of rows."""
    stride = max(1, len(samples) // 128)
    subsample = np.stack([samples[:-1:stride], samples[1::stride]])
    if samples.dtype.kind == "f":  # Ranks, because misread floats span every magnitude.
        subsample = np.searchsorted(np.sort(subsample, None), subsample)
    upper_rows, lower_rows = subsample = subsample.astype(np.int64)
    difference_sum = max(np.abs(np.diff(upper_rows)).sum(), np.abs(upper_rows - lower_rows).sum())
    return 2 * int(difference_sum) / max(int(np.abs(subsample - subsample.sum() // subsample.size).sum()), 1)
