"""Reading of any supported elevation file, zip archive or tile directory as heights in meters."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from affine import Affine

from ..config.file_types import NORMALIZED_HEIGHTS_TEXT
from ..config.sections.inputs import HeightEncoding, HeightmapSettings
from ..numerics.array_types import FloatArray
from ..raster.inpainting import fill_voids
from .base import FileFormatError, convert_read_errors, validate_raster_size
from .dequantization import dequantize_heights
from .elevation_sources import open_elevation_source
from .ground_geometry import GroundGeometry, measure_ground_geometry
from .height_decoding import DecodedHeights, decode_heights
from .nodata import MAX_ABS_HEIGHT
from .raster_source import RasterSource
from .source_files import find_raster_files

type ByteOrder = Literal["little", "big"]


@dataclass(frozen=True)
class RasterHeader:
    """The dimensions and the location of an elevation raster."""

    column_count: int
    row_count: int
    size_m: tuple[float, float] | None  # West-east and north-south, from first to last sample center.
    transform: Affine | None = field(default=None, compare=False)  # From pixel corners to map coordinates.
    crs: Any = field(default=None, compare=False)  # A rasterio CRS.


@dataclass(frozen=True, eq=False)
class Elevation:
    """A decoded elevation file."""

    height_m: FloatArray  # [row, column], north row first, with voids filled.
    size_m: tuple[float, float] | None
    void_count: int  # Number of no-data samples that were filled.
    import_summary: str  # One sentence that tells the user how the file was interpreted.
    has_sea_level_datum: bool = False  # Whether the heights are meters at a location on Earth.


def list_elevation_files(path: Path) -> list[Path]:
    """Return every file that reading `path` opens: itself or its tiles, and their sidecar files. Needs no GDAL."""
    with convert_read_errors(path, allow_directory=True):
        return [entry.path for files in find_raster_files(path) for entry in (files.main, *files.sidecars.values())]


def read_elevation_header(path: Path, raw_columns: int = 0, byte_order: ByteOrder = "little") -> RasterHeader:
    """Return the dimensions and the location of `path`. `raw_columns` = 0 means a square raw file."""
    settings = HeightmapSettings(raw_columns=raw_columns, byte_order=byte_order)
    with convert_read_errors(path, allow_directory=True), open_elevation_source(path, settings) as source:
        return _build_header(source, measure_ground_geometry(source))


def read_elevation(
    path: Path,
    range_m: tuple[float, float],
    byte_order: ByteOrder = "little",
    raw_columns: int = 0,
    encoding: HeightEncoding = "auto",
) -> Elevation:
    """Decode `path`. `range_m` gives the heights of black and white, for files that are not in meters."""
    settings = HeightmapSettings(range_m=range_m, byte_order=byte_order, raw_columns=raw_columns, encoding=encoding)
    with convert_read_errors(path, allow_directory=True), open_elevation_source(path, settings) as source:
        geometry = measure_ground_geometry(source)
        header = _build_header(source, geometry)
        geometry = geometry or GroundGeometry((1.0, 1.0))
        heights = decode_heights(source, settings, geometry.map_unit_m)
        return _convert_to_elevation(heights, header, geometry, source.format_description, range_m)


def _build_header(source: RasterSource, geometry: GroundGeometry | None) -> RasterHeader:
    """Return the header of `source` after `_remove_shear`."""
    if geometry is None or source.transform is None:
        return RasterHeader(source.column_count, source.row_count, None)
    shear, row_count = geometry.shear, source.row_count
    column_count = source.column_count + math.ceil(abs(shear) * (row_count - 1))
    validate_raster_size(column_count, row_count)
    size_m = (column_count - 1) * geometry.cell_m[0], (row_count - 1) * geometry.cell_m[1]
    transform = source.transform @ Affine(1, -shear, min(shear * (row_count - 1), 0) + shear / 2, 0, 1, 0)
    return RasterHeader(column_count, row_count, size_m, transform, geometry.crs)


def _remove_shear(values: FloatArray, shear: float, column_count: int) -> FloatArray:
    """Shift each row by `shear` cells relative to the previous one. The corners that this uncovers are voids."""
    offsets = shear * np.arange(len(values))
    output_columns, input_columns = np.arange(column_count), np.arange(values.shape[1])
    output = np.empty((len(values), column_count), np.float32)
    for row_index, offset in enumerate(offsets - offsets.min()):
        output[row_index] = np.interp(output_columns - offset, input_columns, values[row_index], np.nan, np.nan)
    return output


def _convert_to_elevation(
    heights: DecodedHeights,
    header: RasterHeader,
    geometry: GroundGeometry,
    format_description: str,
    range_m: tuple[float, float],
) -> Elevation:
    """Remove shear, fill voids, dequantize 8-bit data, and map normalized values to `range_m`."""
    values, notes = heights.values, [*geometry.notes, *heights.notes]
    if geometry.shear:
        values = _remove_shear(values, geometry.shear, header.column_count)
    void_count = int(np.count_nonzero(np.isnan(values)))
    if void_count == values.size:
        raise FileFormatError("every sample is marked as no data")
    if np.fmax.reduce(np.abs(values), None) > MAX_ABS_HEIGHT:
        raise FileFormatError(f"its unit or scale gives heights of a magnitude above {MAX_ABS_HEIGHT:,.0f}")
    if void_count:
        values = fill_voids(values)
        notes.append(f"{void_count:,} void{'s' * (void_count > 1)} filled")
    if heights.is_8_bit:
        values = dequantize_heights(values, 1 / 255)
        notes.append("8-bit steps smoothed")
    interpretation = "in meters"
    if not heights.is_in_meters:
        black_m, white_m = map(float, range_m)
        values = values * (white_m - black_m) + black_m
        interpretation = f"{NORMALIZED_HEIGHTS_TEXT} {black_m:g} m and white (1) at {white_m:g} m"
    import_summary = "; ".join([f"Read as {format_description} {interpretation}", *notes]) + "."
    has_sea_level_datum = heights.is_in_meters and geometry.is_on_earth
    return Elevation(
        np.ascontiguousarray(values, np.float32), header.size_m, void_count, import_summary, has_sea_level_datum
    )
