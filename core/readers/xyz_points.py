"""Reader for text files with one x, y, z point of a regular grid per line, in any order."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

import numpy as np
from affine import Affine

from .base import FileFormatError, validate_raster_size
from .height_units import parse_length_unit_m
from .image_decoder import PixelData
from .raster_source import HeightUnits, RasterSource, wrap_samples
from .source_files import FileEntry
from .text_numbers import NumberedFields, iter_lines, iter_number_batches

MAX_FILE_BYTES = 600 << 20  # About 4097 x 4097 points. The format has no header, so only its size can be limited.
MAX_PREAMBLE_LINES = 100
MIN_GRID_COVERAGE = 0.05
MAX_GRID_DEVIATION_CELLS = 0.2
DELIMITERS = (";", "\t", "|", ",", None)  # None is any whitespace.
NUMBER_LIKE_PATTERN = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d[\d.,']*(e[-+]?\d+)?", re.IGNORECASE)
COLUMN_NAME_PATTERNS = [
    re.compile(rf"\W*(?:{names})(?![a-z])(.*)", re.IGNORECASE)
    for names in (
        "x|e|east|easting|lon|long|longitude",
        "y|n|north|northing|lat|latitude",
        "z|h|height|elev|elevation|alt",
    )
]


def open_raster(entry: FileEntry) -> RasterSource:
    if entry.size_bytes > MAX_FILE_BYTES:
        raise FileFormatError(
            f"it has {entry.size_bytes:,} bytes; the limit for .xyz is {MAX_FILE_BYTES:,}, so convert it to GeoTIFF"
        )
    (x, y, z), height_unit_m = _read_points(entry)
    if not np.isfinite([x, y]).all():
        raise FileFormatError("an x or y coordinate is not finite")
    (columns, dx), (rows, dy) = _compute_grid_indices(x), _compute_grid_indices(-y)
    column_count, row_count = int(columns.max()) + 1, int(rows.max()) + 1
    if len(z) < MIN_GRID_COVERAGE * column_count * row_count:
        raise FileFormatError("its points do not fill a regular grid; check that the columns are x, y and z")
    validate_raster_size(column_count, row_count)
    return RasterSource(
        column_count,
        row_count,
        "gridded XYZ points",
        partial(_rasterize_points, rows, columns, z.astype(np.float32)),
        HeightUnits(is_physical=True, unit_m=height_unit_m),
        Affine(dx, 0, float(x.min()) - dx / 2, 0, -dy, float(y.max()) + dy / 2),
    )


def _split_line(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return line.replace('"', " ").split()
    if '"' in line and len(line) < csv.field_size_limit():
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return line.split(delimiter)


def _find_first_point(lines: list[tuple[int, str]]) -> tuple[int, str | None]:
    """Return the index of the first of `lines` that has three numbers, and its delimiter."""
    for index, (_, line) in enumerate(lines):
        for delimiter in DELIMITERS:
            fields = [field.strip() for field in _split_line(line, delimiter)]
            is_number = [bool(NUMBER_LIKE_PATTERN.fullmatch(field)) for field in fields if field]
            # A title may contain numbers, and a line with decimal commas also splits at commas.
            if sum(is_number) >= 3 and (
                all(is_number) or (delimiter and not re.search(r"\d\s+-?\d", "|".join(fields)))
            ):
                return index, delimiter
    raise FileFormatError("no line has three numbers x, y and z; save it as UTF-8 text, without thousands separators")


def _read_points(entry: FileEntry) -> tuple[np.ndarray, float | None]:
    """Return the x, y and z arrays, and the unit that the name of the z column declares."""
    lines = iter_lines(entry)
    first_lines = list(islice(lines, MAX_PREAMBLE_LINES))
    start_index, delimiter = _find_first_point(first_lines)
    first_line_number, first_line = first_lines[start_index]
    first_fields = _split_line(first_line, delimiter)
    names = _split_line(first_lines[start_index - 1][1], delimiter) if start_index else []
    named_columns = [
        (index, match[1])
        for pattern in COLUMN_NAME_PATTERNS
        for index, name in enumerate(names)
        if (match := pattern.match(name))
    ]
    if sum(bool(NUMBER_LIKE_PATTERN.fullmatch(name.strip())) for name in names) >= 2:
        raise FileFormatError(f"line {first_lines[start_index - 1][0]} is neither a header nor three plain numbers")
    if len(named_columns) == 3 and len(names) == len(first_fields):
        indices, height_unit_m = [index for index, _ in named_columns], parse_length_unit_m(named_columns[2][1])
    else:
        indices, height_unit_m = [index for index, field in enumerate(first_fields) if field.strip()], None
        if len(indices) != 3:
            raise FileFormatError(
                f"line {first_line_number} has {len(indices)} values; "
                "keep only three, or add a header line that names the columns x, y and z"
            )

    def iter_rows() -> Iterator[NumberedFields]:
        x_index, y_index, z_index = indices
        for line_number, line in chain(first_lines[start_index:], lines):
            fields = _split_line(line, delimiter)
            if len(fields) != len(first_fields) and (
                len(fields) <= max(indices) or "".join(fields[len(first_fields) :]).strip()
            ):
                raise FileFormatError(f"line {line_number} has {len(fields)} values instead of {len(first_fields)}")
            yield line_number, [fields[x_index].strip(), fields[y_index].strip(), fields[z_index].strip() or "nan"]

    values = np.concatenate(list(iter_number_batches(iter_rows(), batch_size=4096)))
    return values.reshape(-1, 3).T, height_unit_m


def _compute_grid_indices(coordinates: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the grid index of each of `coordinates`, and the spacing. Coordinates may be rounded."""
    levels, inverse = np.unique(coordinates, return_inverse=True)
    if len(levels) < 2:
        raise FileFormatError("its points lie on one line")
    gaps = np.diff(levels)
    indices = np.concatenate([[0], np.cumsum(np.rint(gaps / np.quantile(gaps, 0.25, method="lower")))])
    spacing = float((levels[-1] - levels[0]) / indices[-1])
    if not np.abs((levels - levels[0]) / spacing - indices).max() <= MAX_GRID_DEVIATION_CELLS:
        raise FileFormatError("its points are not on a regular grid; rasterize them in a GIS first")
    return np.minimum(indices, np.iinfo(np.int32).max).astype(np.int32)[inverse], spacing


def _rasterize_points(rows: np.ndarray, columns: np.ndarray, heights: np.ndarray) -> PixelData:
    samples = np.full((rows.max() + 1, columns.max() + 1), np.nan, np.float32)
    samples[rows, columns] = heights
    if not np.array_equal(samples[rows, columns], heights, equal_nan=True):
        raise FileFormatError("it has several heights for the same x and y")
    return wrap_samples(samples)
