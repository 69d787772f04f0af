"""Selection of the reader for each file of an elevation input."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..config.file_types import DTED_SUFFIXES, ESRI_BINARY_SUFFIXES, RAW_SUFFIXES, WORLD_FILE_SUFFIXES
from ..config.sections.inputs import HeightmapSettings
from . import binary_arrays, esri_ascii, xyz_points
from .base import FileFormatError
from .image_decoder import PixelData, open_image
from .mosaic import Tile, build_mosaic
from .raster_source import RasterSource, orient_north_up
from .source_files import MAX_TILE_COUNT, RasterFiles, find_raster_files, open_archive

OPENERS_BY_SUFFIX = {
    ".asc": esri_ascii.open_raster,
    ".xyz": xyz_points.open_raster,
    ".hgt": binary_arrays.open_srtm,
    ".npy": binary_arrays.open_numpy,
}


@contextmanager
def open_elevation_source(path: Path, settings: HeightmapSettings) -> Iterator[RasterSource]:
    """Yield the file, zip archive or tile directory `path` as one raster."""
    with ExitStack() as stack:
        rasters: list[RasterFiles] = []
        for files in find_raster_files(path):
            rasters += stack.enter_context(open_archive(files.main.path)) if files.main.suffix == ".zip" else [files]
            if len(rasters) > MAX_TILE_COUNT:
                raise FileFormatError(f"it has more than {MAX_TILE_COUNT:,} tiles")
        tiles = []
        for files in rasters:
            try:
                tiles.append(Tile(files.main.name, _open_raster(files, settings), files.main.tile_index))
            except FileFormatError as error:
                prefix = "" if files.main.name == path.name else f"{files.main.name}: "
                raise FileFormatError(f"{prefix}{error}") from None
        yield build_mosaic(tiles)


def _open_raster(files: RasterFiles, settings: HeightmapSettings) -> RasterSource:
    main = files.main
    if main.suffix in OPENERS_BY_SUFFIX:
        source = OPENERS_BY_SUFFIX[main.suffix](main)
    elif main.suffix in RAW_SUFFIXES:
        source = binary_arrays.open_raw(main, settings.raw_columns, settings.byte_order)
    elif (
        main.suffix in (*ESRI_BINARY_SUFFIXES, *DTED_SUFFIXES)
        or main.tiff_tags.requires_gdal
        or files.sidecars
        or (main.archive and main.suffix in WORLD_FILE_SUFFIXES)
    ):
        from .gdal_raster import open_raster  # Deferred, because GDAL is slow to import.

        source = open_raster(files)
    elif main.archive:
        raise FileFormatError("this format cannot be read from an archive; extract it first")
    else:
        source = _open_plain_image(main.path)
    if ".prj" in files.sidecars and source.crs is None:
        from .gdal_raster import apply_projection_file

        source = apply_projection_file(source, files.sidecars[".prj"])
    return orient_north_up(source)


def _open_plain_image(path: Path) -> RasterSource:
    def read_pixels() -> PixelData:
        with open_image(path, 2) as image:
            return image.read_pixels()

    with open_image(path, 2) as image:
        description = f"{8 * image.dtype.itemsize}-bit {'float ' * (image.dtype.kind == 'f')}{image.format}"
        return RasterSource(image.column_count, image.row_count, description, read_pixels)
