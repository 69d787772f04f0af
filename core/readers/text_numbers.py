"""Strict parsing of the numbers in text rasters. GDAL's text drivers silently read a malformed number as another."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import batched

import numpy as np

from .base import FileFormatError
from .source_files import FileEntry

MAX_LINE_CHARACTERS = 64 << 20
COMMENT_PATTERN = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # Excludes spreadsheet errors such as #REF!.
DECIMAL_COMMA_PATTERN = re.compile(r"\d{4},|\b0,|,(?!\d{3}\b)\d")  # A comma that cannot be a thousands separator.

type NumberedFields = tuple[int, list[str]]  # A line number, and the fields of that line.


def iter_lines(entry: FileEntry) -> Iterator[tuple[int, str]]:
    """Yield the line number and the text of each line that is neither blank nor a comment."""
    with io.TextIOWrapper(entry.open(), "utf-8-sig", "replace") as text:
        for line_number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == MAX_LINE_CHARACTERS:
                raise FileFormatError(f"line {line_number} has more than {MAX_LINE_CHARACTERS:,} characters")
            if (content := line.strip(' \t\n\xa0\x1a;,"')) and not COMMENT_PATTERN.match(content):
                yield line_number, line


def parse_number(field: str, line_number: int) -> float:
    try:
        return float(_normalize_number_text(field))
    except ValueError:
        raise FileFormatError(
            f"line {line_number} has {field[:24]!r} where a number belongs; "
            "use spaces between numbers, and no thousands separators"
        ) from None


def iter_number_batches(rows: Iterable[NumberedFields], batch_size: int) -> Iterator[np.ndarray]:
    """Yield the fields of every `batch_size` rows as a flat array. Decimal commas are accepted where unambiguous."""
    first_comma_line, has_decimal_comma, has_point = 0, False, False
    for batch in batched(rows, batch_size, strict=False):
        text = "\n".join(["\n".join(fields) for _, fields in batch])
        has_point = has_point or "." in text
        if "," in text:
            first_comma_line = first_comma_line or next(number for number, row in batch if "," in "".join(row))
            has_decimal_comma = has_decimal_comma or bool(DECIMAL_COMMA_PATTERN.search(text))
        try:
            yield np.array(_normalize_number_text(text).split("\n"), np.float64)
        except ValueError:
            yield np.array([parse_number(field, line_number) for line_number, row in batch for field in row])
    if first_comma_line and (has_point or not has_decimal_comma):
        raise FileFormatError(
            f"the commas from line {first_comma_line} on may be decimal commas or thousands separators; "
            "save it with decimal points only"
        )


def _normalize_number_text(text: str) -> str:
    return text.replace(",", ".").replace("\N{MINUS SIGN}", "-")
