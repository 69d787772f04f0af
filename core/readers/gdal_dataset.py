"""Access to GDAL that is confined to a fixed driver and a fixed set of files."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.abc import FileContainer
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError

from .base import FileFormatError
from .source_files import ARCHIVE_ERRORS, FileEntry

GDAL_OPTIONS = {
    "GTIFF_REPORT_COMPD_CS": True,  # Include the vertical CRS.
    "GTIFF_HONOUR_NEGATIVE_SCALEY": True,
    "GDAL_CACHEMAX": 64 << 20,  # Each block is read once.
}
GDAL_ERRORS = (RasterioError, CPLE_BaseError, CRSError, UnicodeDecodeError)
VIRTUAL_DIRECTORY = "input"
VIRTUAL_PATH_PATTERN = re.compile(r"/vsi\S*/")


class ErrorRecordingFile(io.RawIOBase):
    """Appends the errors of `file` to `errors`, because rasterio's C callbacks cannot propagate an exception."""

    def __init__(self, file: IO[bytes], errors: list[Exception]) -> None:
        self._file, self._errors = file, errors

    def _call_method(self, method: Callable[..., Any], fallback: Any, *arguments: int) -> Any:
        try:
            return method(*arguments)
        except (OSError, ValueError, OverflowError, *ARCHIVE_ERRORS) as error:
            self._errors.append(error)
            return fallback

    def read(self, size: int = -1) -> Any:
        return self._call_method(self._file.read, b"", size)

    def seek(self, offset: int, whence: int = 0) -> Any:
        return self._call_method(self._file.seek, 0, offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def close(self) -> None:
        self._file.close()
        super().close()


class VirtualDirectory(FileContainer):
    """A read-only directory that contains only `files`. GDAL never receives a real path."""

    def __init__(self, files: Mapping[str, FileEntry]) -> None:
        self.read_errors: list[Exception] = []
        self._files = {f"{VIRTUAL_DIRECTORY}/{name}": file for name, file in files.items()}

    def _get_file(self, path: str) -> FileEntry:
        if path not in self._files:
            raise FileNotFoundError(path)
        return self._files[path]

    def open(self, path: str, mode: str = "r", **options: Any) -> ErrorRecordingFile:
        return ErrorRecordingFile(self._get_file(path).open(), self.read_errors)

    def size(self, path: str) -> int:
        return 0 if self.isdir(path) else self._get_file(path).size_bytes

    def isfile(self, path: str) -> bool:
        return path in self._files

    def isdir(self, path: str) -> bool:
        return path == VIRTUAL_DIRECTORY

    def ls(self, path: str) -> list[str]:
        return [name.removeprefix(f"{VIRTUAL_DIRECTORY}/") for name in self._files]

    def mtime(self, path: str) -> int:
        return 0

    def rm(self, path: str) -> None:
        raise PermissionError(path)


@contextmanager
def convert_gdal_errors(format_name: str) -> Iterator[None]:
    """Apply GDAL_OPTIONS, and re-raise GDAL's errors as FileFormatError."""
    try:
        with rasterio.Env(**GDAL_OPTIONS), warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            yield
    except GDAL_ERRORS as error:
        detail = VIRTUAL_PATH_PATTERN.sub("", str(error.__cause__ or error)).partition("\n")[0][:160].rstrip(".")
        raise FileFormatError(f"it is corrupt, or not in the format {format_name} ({detail})") from None


@contextmanager
def open_dataset(files: Mapping[str, FileEntry], drivers: tuple[str, ...]) -> Iterator[Any]:
    """Open the first of `files`, which are keyed by the names that GDAL sees, with one of `drivers`."""
    with convert_gdal_errors(drivers[0]):
        path, directory = f"{VIRTUAL_DIRECTORY}/{next(iter(files))}", VirtualDirectory(files)
        for driver in drivers:
            try:
                dataset = rasterio.open(path, driver=driver, opener=directory)
                break
            except RasterioError:
                if driver == drivers[-1]:
                    raise
        with dataset:
            # The first access to a mask or to the samples would make GDAL open this path or URL with any driver.
            if dataset.get_tag_item("OVERVIEW_FILE", "OVERVIEWS") is not None:
                raise FileFormatError("its metadata refers to another file; remove the item OVERVIEW_FILE")
            yield dataset
        if directory.read_errors:
            raise FileFormatError(f"it is corrupt ({directory.read_errors[0]})")
