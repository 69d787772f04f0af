"""Reader for ESRI ASCII grids."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
from affine import Affine

from .base import TRUNCATED_FILE_MESSAGE, FileFormatError, validate_raster_size
from .image_decoder import PixelData
from .raster_source import HeightUnits, RasterSource, wrap_samples
from .source_files import FileEntry
from .text_numbers import NumberedFields, iter_lines, iter_number_batches, parse_number

KEYS = {"ncols", "nrows", "xllcorner", "xllcenter", "yllcorner", "yllcenter", "cellsize", "dx", "dy", "nodata_value"}


def open_raster(entry: FileEntry) -> RasterSource:
    header = _read_header(entry)
    header_line_count = len(header)
    if "cellsize" in header:
        header["dx"] = header["dy"] = header["cellsize"]
    if not header.keys() >= {"ncols", "nrows", "dx", "dy"}:
        raise FileFormatError(
            "an ESRI ASCII grid is UTF-8 or ASCII text that starts with lines for ncols, nrows and cellsize"
        )
    if not (header["ncols"].is_integer() and header["nrows"].is_integer()):
        raise FileFormatError("ncols and nrows must be whole numbers")
    column_count, row_count, dx, dy = int(header["ncols"]), int(header["nrows"]), header["dx"], header["dy"]
    validate_raster_size(column_count, row_count)
    if entry.size_bytes < 2 * column_count * row_count:
        raise FileFormatError(TRUNCATED_FILE_MESSAGE)
    if not (dx > 0 and dy > 0):
        raise FileFormatError(f"its cell size of {dx:g} x {dy:g} is impossible")
    west, south = (
        header.get(f"{axis}llcorner", header.get(f"{axis}llcenter", cell / 2) - cell / 2)
        for axis, cell in (("x", dx), ("y", dy))
    )
    return RasterSource(
        column_count,
        row_count,
        "an ESRI ASCII grid",
        partial(_read_pixels, entry, header_line_count, column_count, row_count, header.get("nodata_value")),
        HeightUnits(is_physical=True),
        Affine(dx, 0, west, 0, -dy, south + dy * row_count),
    )


def _iter_rows(entry: FileEntry) -> Iterator[NumberedFields]:
    """Split lines at whitespace, and at the semicolons and quotes that a spreadsheet adds."""
    return ((number, line.replace(";", " ").replace('"', " ").split()) for number, line in iter_lines(entry))


def _read_header(entry: FileEntry) -> dict[str, float]:
    header: dict[str, float] = {}
    for line_number, fields in _iter_rows(entry):
        if (key := "".join(fields[:1]).lower()) not in KEYS:
            break
        if key in header:
            raise FileFormatError(f"line {line_number} repeats {key}")
        header[key] = parse_number(" ".join(fields[1:]), line_number)
    return header


def _read_pixels(
    entry: FileEntry, header_line_count: int, column_count: int, row_count: int, no_data: float | None
) -> PixelData:
    samples, sample_count = np.empty((row_count, column_count), np.float32), 0
    expected_text = f"the {column_count} x {row_count} heights that the header declares"

    def iter_counted_rows() -> Iterator[NumberedFields]:
        field_count = 0
        for line_number, fields in islice(_iter_rows(entry), header_line_count, None):
            if (field_count := field_count + len(fields)) > samples.size:
                raise FileFormatError(f"line {line_number} goes past {expected_text}")
            yield line_number, fields

    for values in iter_number_batches(iter_counted_rows(), batch_size=8):
        samples.reshape(-1)[sample_count : sample_count + len(values)] = values
        sample_count += len(values)
    if sample_count < samples.size:
        raise FileFormatError(f"it has {sample_count:,} of {expected_text}")
    return wrap_samples(samples, None if no_data is None else samples == no_data)
