"""The size limit and error handling that all file readers use."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..errors import InputError

MAX_FILE_SAMPLES = 16385  # Per side.
TRUNCATED_FILE_MESSAGE = "the file is truncated; copy or download it again"


class FileFormatError(Exception):
    """The reason why a file cannot be read. `convert_read_errors` adds the path."""


@contextmanager
def convert_read_errors(path: Path, allow_directory: bool = False) -> Iterator[None]:
    """Require `path` to be a non-empty file, and re-raise FileFormatError and OSError as InputError."""
    try:
        if path.is_dir():
            if not allow_directory:
                raise FileFormatError("it is a directory")
        elif not path.is_file():
            raise FileFormatError("there is no such file")
        elif path.stat().st_size == 0:
            raise FileFormatError("the file is empty")
        # Corrupt floats can overflow or be signaling NaNs; they become voids.
        with np.errstate(invalid="ignore", over="ignore"):
            yield
    except FileFormatError as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


def validate_raster_size(column_count: int, row_count: int, min_samples: int = 2) -> None:
    """Raise FileFormatError unless each side has `min_samples` to MAX_FILE_SAMPLES samples."""
    if not (min_samples <= column_count <= MAX_FILE_SAMPLES and min_samples <= row_count <= MAX_FILE_SAMPLES):
        raise FileFormatError(
            f"it has {column_count:,} x {row_count:,} samples; "
            f"each side must have {min_samples} to {MAX_FILE_SAMPLES:,}"
        )
