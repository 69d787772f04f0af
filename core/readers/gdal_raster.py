"""Reader for the raster formats that GDAL decodes, with their sidecar files."""

import re
import uuid
from dataclasses import replace
from functools import partial
from typing import Any

import affine
import numpy as np
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import MemoryFile

from ..config.file_types import DTED_SUFFIXES, ESRI_BINARY_SUFFIXES, TIFF_SUFFIXES
from .base import TRUNCATED_FILE_MESSAGE, FileFormatError, validate_raster_size
from .gdal_dataset import convert_gdal_errors, open_dataset
from .height_units import UNITS_M, get_height_unit_m, parse_length_unit_m
from .image_decoder import PixelData, validate_end_marker
from .raster_source import HeightUnits, RasterSource
from .source_files import FileEntry, RasterFiles

# The only drivers that are ever used. None of them follows a reference to another dataset.
DRIVERS_BY_SUFFIX = {
    **dict.fromkeys(TIFF_SUFFIXES, ("GTiff",)),
    **dict.fromkeys(ESRI_BINARY_SUFFIXES, ("EHdr", "ENVI")),
    **dict.fromkeys(DTED_SUFFIXES, ("DTED",)),
    **dict.fromkeys((".jpg", ".jpeg"), ("JPEG",)),
    ".png": ("PNG",),
}
FORMAT_NAMES = {"GTiff": "TIFF", "EHdr": "ESRI raster", "ENVI": "ENVI raster"}
UNIT_NAMES_BY_EPSG_CODE = {9002: "foot", 9003: "us survey foot", 9036: "kilometer"}
MAX_CHANNEL_COUNT = 4
MIN_BLOCK_LIMIT_SAMPLES = 4096**2
SINGLE_CELL_GRID = b"ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n0\n"


def open_raster(files: RasterFiles) -> RasterSource:
    main = files.main
    with _open_raster_dataset(files) as dataset:
        validate_raster_size(dataset.width, dataset.height)
        _validate_layout(dataset, main)
        dtype, crs, driver = np.dtype(dataset.dtypes[0]), dataset.crs or None, dataset.driver
        transform = None if dataset.transform.is_identity else dataset.transform
        scale, offset, unit_name = dataset.scales[0], dataset.offsets[0], dataset.units[0]
        column_count, row_count = dataset.width, dataset.height
    if transform is None and ".wld" in files.sidecars:
        transform = _read_world_file(files.sidecars[".wld"])
    # GDAL ignores the linear unit of a GeoTIFF that has no projection.
    name = UNIT_NAMES_BY_EPSG_CODE.get(main.tiff_tags.linear_unit_code or 0)
    if name and crs and not (crs.is_projected or crs.is_geographic):
        crs = CRS.from_wkt(f'LOCAL_CS["unnamed",UNIT["{name}",{UNITS_M[name]!r}]]')
    is_gis_format = driver not in ("GTiff", "PNG", "JPEG")
    height_units = HeightUnits(
        True if (scale, offset) != (1, 0) or is_gis_format else None, scale, offset, get_height_unit_m(unit_name, crs)
    )
    format_name = "GeoTIFF" if driver == "GTiff" and (crs or transform) else FORMAT_NAMES.get(driver, driver)
    description = f"{8 * dtype.itemsize}-bit {'float ' * (dtype.kind == 'f')}{format_name}"
    return RasterSource(
        column_count, row_count, description, partial(_read_pixels, files), height_units, transform, crs
    )


def apply_projection_file(source: RasterSource, entry: FileEntry) -> RasterSource:
    """Return `source` with the CRS and the height unit of the .prj file `entry`, in WKT or ArcInfo's keyword form."""
    text = entry.read_bytes().decode("utf-8-sig", "replace").strip()
    if not text:
        return source
    # rasterio has no parser for the keyword form, but GDAL applies its own to the .prj file of an ASCII grid.
    directory_name = uuid.uuid4().hex
    with (
        convert_gdal_errors("AAIGrid"),
        MemoryFile(text.encode(), directory_name, "raster.prj"),
        MemoryFile(SINGLE_CELL_GRID, directory_name, "raster.asc") as grid_file,
        grid_file.open("AAIGrid") as dataset,
    ):
        crs, cell_scale = dataset.crs or None, dataset.transform.a  # GDAL converts arc seconds to degrees.
    if crs is None:
        raise FileFormatError(f"{entry.name} is not a valid coordinate system in UTF-8; correct or remove it")
    keyword = re.search(r"^zunits\s+(\w+)", text, re.IGNORECASE | re.MULTILINE)
    unit_m = source.height_units.unit_m or (parse_length_unit_m(keyword[1]) if keyword else None)
    return replace(
        source,
        crs=crs,
        transform=source.transform and source.transform.scale(cell_scale) @ source.transform,
        height_units=replace(source.height_units, unit_m=unit_m or get_height_unit_m(None, crs)),
    )


def _read_world_file(entry: FileEntry) -> affine.Affine:
    """GDAL cannot read a world file through a Python opener."""
    try:
        return affine.loadsw(entry.read_bytes().decode("utf-8-sig").replace(",", "."))
    except ValueError:
        raise FileFormatError(f"the world file {entry.name} must be UTF-8 text with six numbers") from None


def _open_raster_dataset(files: RasterFiles) -> Any:
    name = f"raster{files.main.suffix}"
    # GDAL would open a .msk file with any driver, so `_read_mask_file` reads it instead.
    sidecar_names = {".hdr": "raster.hdr", ".aux.xml": f"{name}.aux.xml"}
    if files.main.suffix in ESRI_BINARY_SUFFIXES and ".hdr" not in files.sidecars:
        raise FileFormatError(f"its header file {files.main.stem}.hdr is missing")
    sidecars = {sidecar_names[suffix]: entry for suffix, entry in files.sidecars.items() if suffix in sidecar_names}
    return open_dataset({name: files.main, **sidecars}, DRIVERS_BY_SUFFIX[files.main.suffix])


def _validate_layout(dataset: Any, entry: FileEntry) -> None:
    """Reject complex samples, truncated files, and blocks that would take far more memory than the raster."""
    if "complex" in dataset.dtypes[0]:
        raise FileFormatError("its samples are complex numbers")
    (block_rows, block_columns), sample_count = dataset.block_shapes[0], dataset.width * dataset.height
    if block_rows * block_columns * dataset.count > MAX_CHANNEL_COUNT * max(sample_count, MIN_BLOCK_LIMIT_SAMPLES):
        raise FileFormatError(f"its blocks of {block_columns} x {block_rows} x {dataset.count} samples are too large")
    required_bytes = 0
    if dataset.driver in ("EHdr", "ENVI"):
        required_bytes = sample_count * dataset.count * np.dtype(dataset.dtypes[0]).itemsize
    elif dataset.driver == "GTiff":
        last_block = f"{(dataset.width - 1) // block_columns}_{(dataset.height - 1) // block_rows}"
        required_bytes = sum(
            int(dataset.get_tag_item(f"BLOCK_{item}_{last_block}", "TIFF", 1) or 0) for item in ("OFFSET", "SIZE")
        )
    elif not entry.archive:
        validate_end_marker(entry.path, dataset.driver)
    if required_bytes > entry.size_bytes:
        raise FileFormatError(TRUNCATED_FILE_MESSAGE)


def _read_pixels(files: RasterFiles) -> PixelData:
    with _open_raster_dataset(files) as dataset:
        has_color = dataset.count > 2 and np.dtype(dataset.dtypes[0]).kind == "u"
        color = np.moveaxis(dataset.read([1, 2, 3] if has_color else [1]), 0, 2)
        has_alpha = dataset.count > 1 and dataset.colorinterp[-1] == ColorInterp.alpha
        alpha = dataset.read(dataset.count)[..., None] if has_alpha else None
        void_masks = [] if dataset.nodata is None else [(color == dataset.nodata).all(axis=2)]
        if dataset.mask_flag_enums[0] == [MaskFlags.per_dataset]:
            void_masks.append(dataset.read_masks(1) == 0)
        if dataset.colorinterp[0] == ColorInterp.palette and color.dtype == np.uint8:
            palette = dataset.colormap(1)
            color = np.array([palette.get(index, (0, 0, 0))[:3] for index in range(256)], np.uint8)[color[..., 0]]
        elif color.dtype == np.uint8 and (bit_count := dataset.get_tag_item("NBITS", "IMAGE_STRUCTURE", 1)):
            color *= 255 // (2 ** int(bit_count) - 1)
    if entry := files.sidecars.get(".msk"):
        void_masks.append(_read_mask_file(entry, color.shape[:2]))
    return PixelData(color, alpha, False, np.logical_or.reduce(void_masks) if void_masks else None)


def _read_mask_file(entry: FileEntry, shape: tuple[int, ...]) -> np.ndarray:
    try:
        with open_dataset({"mask.tif": entry}, ("GTiff",)) as dataset:
            if dataset.shape != shape:
                raise FileFormatError("its dimensions differ from those of the raster")
            _validate_layout(dataset, entry)
            return np.asarray(dataset.read(1) == 0)
    except FileFormatError as error:
        raise FileFormatError(f"{entry.name}: {error}") from None
