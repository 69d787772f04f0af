"""Readers for elevation files, masks and images. Image libraries and GDAL are imported lazily."""

from .elevation import Elevation, RasterHeader, list_elevation_files, read_elevation, read_elevation_header
from .masks import read_color_image, read_image_size, read_mask

__all__ = [
    "Elevation",
    "RasterHeader",
    "list_elevation_files",
    "read_color_image",
    "read_elevation",
    "read_elevation_header",
    "read_image_size",
    "read_mask",
]
