"""Discovery of the files that make up an elevation input: tiles, archive members and sidecar files.

The readers can open only the files that are found here, and exactly these are bundled with a recipe.
"""

import logging
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO

from ..config.file_types import (
    ELEVATION_SUFFIXES,
    ESRI_BINARY_SUFFIXES,
    GIS_SUFFIXES,
    TIFF_SUFFIXES,
    WORLD_FILE_SUFFIXES,
)
from .base import MAX_FILE_SAMPLES, FileFormatError

MAX_TILE_COUNT = 4096
MAX_SIDECAR_BYTES = 16 << 20
MAX_EXPANDED_BYTES = 9 * MAX_FILE_SAMPLES**2  # The largest raster in float64, with room for its metadata.
TILE_INDEX_PATTERN = re.compile(r"(?<![a-z])(?:x(\d{1,6})_?y(\d{1,6})|y(\d{1,6})_?x(\d{1,6}))$", re.IGNORECASE)
PIXEL_SCALE_TAG, TRANSFORMATION_TAG, GDAL_METADATA_TAG, GDAL_NODATA_TAG = 33550, 34264, 42112, 42113
BASELINE_COMPRESSIONS = (1, 2, 3, 4, 5, 7, 8, 32773, 32946)  # None, CCITT, LZW, JPEG, Deflate and PackBits.
ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)

# Otherwise tifffile's warnings about a corrupt file reach stderr.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class TiffTags:
    has_transform: bool = False
    has_geo_keys: bool = False
    linear_unit_code: int | None = None  # An EPSG code.
    requires_gdal: bool = False


@dataclass(frozen=True)
class FileEntry:
    """A file on disk, or the member `member` of the open archive `archive`."""

    path: Path
    archive: zipfile.ZipFile | None = None
    member: zipfile.ZipInfo | None = None

    @property
    def name(self) -> str:
        return self.member.filename if self.member else self.path.name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return self.name[: len(self.name) - len(self.suffix)]

    @property
    def size_bytes(self) -> int:
        return self.member.file_size if self.member else self.path.stat().st_size

    @property
    def tile_index(self) -> tuple[int, int] | None:
        """The x and y of a name such as `height_x0_y1.png`."""
        match = TILE_INDEX_PATTERN.search(self.stem)
        return (int(match[1] or match[4]), int(match[2] or match[3])) if match else None

    def open(self) -> IO[bytes]:
        return self.archive.open(self.member) if self.archive and self.member else self.path.open("rb")

    def read_bytes(self) -> bytes:
        with self.open() as file:
            return file.read(self.size_bytes)

    @cached_property
    def tiff_tags(self) -> TiffTags:
        """The tags that decide which sidecar files and which decoder a TIFF needs, read without importing GDAL."""
        if self.suffix not in TIFF_SUFFIXES:
            return TiffTags()
        import tifffile

        try:
            with self.open() as file, tifffile.TiffFile(file, size=self.size_bytes) as tiff:
                page = tiff.pages.first
                has_transform = PIXEL_SCALE_TAG in page.tags or TRANSFORMATION_TAG in page.tags
                geo_keys = page.geotiff_tags or {}
                requires_gdal = (
                    has_transform
                    or bool(geo_keys)
                    or any(tag in page.tags for tag in (GDAL_METADATA_TAG, GDAL_NODATA_TAG))
                    or page.compression not in BASELINE_COMPRESSIONS
                    or page.bitspersample == 64
                    or 0 in page.databytecounts  # A sparse file.
                    or any(other_page.is_mask for other_page in tiff.pages[1:2])
                )
                return TiffTags(has_transform, bool(geo_keys), geo_keys.get("ProjLinearUnitsGeoKey"), requires_gdal)
        except Exception as error:  # A corrupt tag can have any type and length, so it can raise any exception.
            raise FileFormatError(f"{self.name} is not a TIFF, or its tags are corrupt ({error})") from None


@dataclass(frozen=True)
class RasterFiles:
    """A raster file and its sidecar files, which are keyed by canonical suffix: .wld for any world file."""

    main: FileEntry
    sidecars: dict[str, FileEntry]


def find_raster_files(path: Path) -> list[RasterFiles]:
    """Return the file `path`, or the tiles in the directory `path`. Archives are not opened."""
    directory = path if path.is_dir() else path.parent
    if path.is_file() and path.suffix.lower() not in ELEVATION_SUFFIXES:
        raise FileFormatError(f"the extension of an elevation file must be one of {', '.join(ELEVATION_SUFFIXES)}")
    prefix = "" if path.is_dir() else path.stem.lower()
    entries = _build_name_index(
        FileEntry(child) for child in directory.iterdir() if child.name.lower().startswith(prefix) and child.is_file()
    )
    rasters = _select_tiles(entries) if path.is_dir() else [_attach_sidecars(FileEntry(path), entries)]
    allowed_directories = {directory.resolve(), (path if path.is_dir() else path.resolve().parent).resolve()}
    for entry in (entry for raster in rasters for entry in (raster.main, *raster.sidecars.values())):
        if entry.path != path and entry.path.resolve().parent not in allowed_directories:
            raise FileFormatError(f"{entry.name} links to a file outside its directory; replace the link with a copy")
    return rasters


@contextmanager
def open_archive(path: Path) -> Iterator[list[RasterFiles]]:
    """Yield the rasters in the zip archive `path`. Nothing is extracted."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if (size_bytes := sum(member.file_size for member in members)) > MAX_EXPANDED_BYTES:
                raise FileFormatError(f"it expands to {size_bytes:,} bytes; the limit is {MAX_EXPANDED_BYTES:,}")
            # zipfile expands the other methods without a bound on memory.
            if any(member.flag_bits & 1 or member.compress_type > zipfile.ZIP_DEFLATED for member in members):
                raise FileFormatError("the archive is encrypted, or not compressed with Deflate; extract it first")
            entries = (FileEntry(path, archive, member) for member in members)
            yield _select_tiles(_build_name_index(entry for entry in entries if entry.suffix != ".zip"))
    except ARCHIVE_ERRORS as error:
        raise FileFormatError(f"the archive is corrupt ({error})") from None


def _build_name_index(entries: Iterable[FileEntry]) -> dict[str, FileEntry]:
    return {entry.name.lower(): entry for entry in sorted(entries, key=lambda entry: entry.name)}


def _attach_sidecars(main: FileEntry, entries: dict[str, FileEntry]) -> RasterFiles:
    name, stem, suffix, tags = main.name.lower(), main.stem.lower(), main.suffix, main.tiff_tags
    candidate_names = {}
    if suffix in ESRI_BINARY_SUFFIXES:
        candidate_names[".hdr"] = [f"{stem}.hdr", f"{name}.hdr"]
    if suffix in WORLD_FILE_SUFFIXES and not tags.has_transform:
        candidate_names[".wld"] = [stem + world_file_suffix for world_file_suffix in WORLD_FILE_SUFFIXES[suffix]]
    if suffix in (*WORLD_FILE_SUFFIXES, *ESRI_BINARY_SUFFIXES):
        candidate_names |= {".aux.xml": [f"{name}.aux.xml"], ".msk": [f"{name}.msk"]}
    has_world_file = any(candidate in entries for candidate in candidate_names.get(".wld", ()))
    if (has_world_file or tags.has_transform or suffix in (".asc", ".xyz", *ESRI_BINARY_SUFFIXES)) and (
        not tags.has_geo_keys
    ):
        candidate_names[".prj"] = [f"{stem}.prj"]
    sidecars = {
        sidecar_suffix: entry
        for sidecar_suffix, names in candidate_names.items()
        if (entry := next((entries[candidate] for candidate in names if candidate in entries), None))
    }
    for entry in sidecars.values():
        if entry.size_bytes > (limit_bytes := MAX_EXPANDED_BYTES if entry.suffix == ".msk" else MAX_SIDECAR_BYTES):
            raise FileFormatError(f"{entry.name} has {entry.size_bytes:,} bytes; the limit is {limit_bytes:,}")
    return RasterFiles(main, sidecars)


def _select_tiles(entries: dict[str, FileEntry]) -> list[RasterFiles]:
    """Return the set of tiles with indexed names, or else the georeferenced rasters, or else the only raster."""
    candidates = [
        entry
        for entry in entries.values()
        if entry.suffix in ELEVATION_SUFFIXES and not PurePosixPath(entry.name).name.startswith(".")
    ]
    tile_sets = defaultdict(list)
    for entry in candidates:
        if entry.tile_index:
            tile_sets[TILE_INDEX_PATTERN.sub("x*_y*", entry.stem) + entry.suffix].append(entry)
    if tile_sets:
        set_names = [name for name in tile_sets if "height" in name.lower()] or list(tile_sets)
        if len(set_names) > 1:
            raise FileFormatError(
                f"it has several tile sets ({', '.join(set_names[:4])}); move the heights to a directory of their own"
            )
        candidates = tile_sets[set_names[0]]
    if len(candidates) > MAX_TILE_COUNT:
        raise FileFormatError(f"it has {len(candidates):,} tiles; the limit is {MAX_TILE_COUNT:,}")
    rasters = [_attach_sidecars(entry, entries) for entry in candidates]
    if not tile_sets and len(rasters) > 1:
        rasters = [raster for raster in rasters if raster.sidecars or raster.main.suffix in (*GIS_SUFFIXES, ".zip")]
    if not rasters:
        raise FileFormatError("it has neither georeferenced elevation files nor tiles named like height_x0_y0.png")
    return rasters
