"""The common form of an elevation raster whose header has been read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from affine import Affine

from .image_decoder import PixelData


@dataclass(frozen=True)
class HeightUnits:
    """What a file declares about its samples. The height is (sample * `scale` + `offset`) * `unit_m`."""

    is_physical: bool | None = None  # False for normalized values. None if the dtype and the value range decide.
    scale: float = 1.0
    offset: float = 0.0
    unit_m: float | None = None


@dataclass(frozen=True)
class RasterSource:
    column_count: int
    row_count: int
    format_description: str
    read_pixels: Callable[[], PixelData]
    height_units: HeightUnits = HeightUnits()
    transform: Affine | None = None  # From (column, row) at pixel corners to map coordinates.
    crs: Any = None  # A rasterio CRS.

    @property
    def is_georeferenced(self) -> bool:
        return self.transform is not None or self.crs is not None


def wrap_samples(samples: np.ndarray, is_void: np.ndarray | None = None) -> PixelData:
    """Return the [row, column] array `samples` as single-channel pixels."""
    return PixelData(samples[..., None], None, False, is_void)


def orient_north_up(source: RasterSource) -> RasterSource:
    """Return `source` with its north row and west column first, unless its grid is rotated."""
    if (transform := source.transform) is None or transform.b or transform.d:
        return source
    row_step, column_step = (-1 if transform.e > 0 else 1), (-1 if transform.a < 0 else 1)
    if row_step == column_step == 1:
        return source
    reflection = Affine(
        column_step, 0, source.column_count * (column_step < 0), 0, row_step, source.row_count * (row_step < 0)
    )
    return replace(
        source,
        transform=transform @ reflection,
        read_pixels=lambda: source.read_pixels().select_pixels(np.s_[::row_step, ::column_step]),
    )
