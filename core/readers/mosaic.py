"""Assembly of adjacent tiles into one raster, by their georeference or by the indices in their names."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, product

import numpy as np
from affine import Affine

from .base import FileFormatError, validate_raster_size
from .image_decoder import PixelData
from .nodata import mark_voids
from .raster_source import RasterSource

MAX_CELL_DRIFT = 0.5  # How far, in cells, a differing cell size may displace the far edge of a tile.
MAX_SHARED_EDGE_MISMATCH = 0.25  # Relative to the difference between adjacent rows.
EDGE_INDICES = [0, 1, -2, -1]


@dataclass(frozen=True)
class Tile:
    name: str
    source: RasterSource
    index: tuple[int, int] | None  # The x and y in its name.


def build_mosaic(tiles: list[Tile]) -> RasterSource:
    """Return the union of `tiles`. Its size is validated from their headers, before any of them is decoded."""
    first_tile = tiles[0]
    if len(tiles) == 1:
        return first_tile.source
    for tile in tiles:
        if (tile.source.crs, tile.source.height_units) != (first_tile.source.crs, first_tile.source.height_units):
            raise FileFormatError(f"{tile.name} and {first_tile.name} differ in their CRS or height unit")
    transforms = [tile.source.transform for tile in tiles if tile.source.transform]
    has_indices = all(tile.index for tile in tiles)
    # Some exporters give every tile the same transform, which states only the cell size.
    if len(transforms) == len(tiles) and not (has_indices and len(set(transforms)) == 1):
        offsets = _locate_by_transform(tiles, transforms)
    elif has_indices:
        offsets = _locate_by_index(tiles)
    else:
        name = next(tile.name for tile in tiles if not tile.source.transform)
        raise FileFormatError(f"{name} has neither a georeference nor a name like height_x0_y0; move it elsewhere")
    origin = offsets.min(axis=0)
    starts = offsets - origin
    stops = starts + [(tile.source.column_count, tile.source.row_count) for tile in tiles]
    _validate_adjacency(tiles, starts, stops)
    column_count, row_count = stops.max(axis=0).tolist()
    validate_raster_size(column_count, row_count)
    transform = first_tile.source.transform
    return replace(
        first_tile.source,
        column_count=column_count,
        row_count=row_count,
        format_description=f"{len(tiles)} tiles of {first_tile.source.format_description}",
        read_pixels=partial(_read_mosaic_pixels, tiles, starts.tolist(), (row_count, column_count)),
        transform=transform and transform @ Affine.translation(*(origin - offsets[0]).tolist()),
    )


def _locate_by_transform(tiles: list[Tile], transforms: list[Affine]) -> np.ndarray:
    """Return the (column, row) of each tile in the grid of the first."""
    if transforms[0].determinant == 0:
        raise FileFormatError(f"the cell size of {tiles[0].name} is zero")
    offsets = []
    for tile, transform in zip(tiles, transforms, strict=True):
        relative, size = ~transforms[0] @ transform, (tile.source.column_count, tile.source.row_count)
        offset = relative @ (0, 0)
        if not np.abs(np.subtract(relative @ size, offset) - size).max() < MAX_CELL_DRIFT:
            raise FileFormatError(f"{tile.name} and {tiles[0].name} differ in their cell size")
        offsets.append(offset)
    return np.rint(np.clip(offsets, -1e15, 1e15)).astype(np.int64)


def _locate_by_index(tiles: list[Tile]) -> np.ndarray:
    """Return the (column, row) of each tile. The seams decide whether y runs south, and whether edges are shared."""
    tiles_by_index = {tile.index: tile for tile in tiles if tile.index}
    x_range, y_range = (range(min(indices), max(indices) + 1) for indices in zip(*tiles_by_index, strict=True))
    if len(tiles_by_index) < len(tiles):
        raise FileFormatError("several tiles have the same x and y in their names")
    for x, y in product(x_range, y_range):
        if (x, y) not in tiles_by_index:
            raise FileFormatError(f"the tile x{x}_y{y} is missing")
    widths = {x: tiles_by_index[x, y_range[0]].source.column_count for x in x_range}
    heights = {y: tiles_by_index[x_range[0], y].source.row_count for y in y_range}
    for (x, y), tile in tiles_by_index.items():
        if (tile.source.column_count, tile.source.row_count) != (widths[x], heights[y]):
            raise FileFormatError(f"the dimensions of {tile.name} differ from those of its neighbors")
    validate_raster_size(*(sum(sides.values()) - len(sides) + 1 for sides in (widths, heights)))

    row_edges, column_edges = {}, {}
    for index, tile in tiles_by_index.items():
        color = _read_tile_pixels(tile).color
        row_edges[index], column_edges[index] = color[EDGE_INDICES], color[:, EDGE_INDICES].swapaxes(0, 1)
    east_seams = [(column_edges[x, y], column_edges[x + 1, y]) for x, y in product(x_range[:-1], y_range)]
    south_seams = [(row_edges[x, y], row_edges[x, y + 1]) for x, y in product(x_range, y_range[:-1])]
    north_seams = [seam[::-1] for seam in south_seams]
    if _measure_seams(north_seams)[0] < _measure_seams(south_seams)[0]:
        y_range, south_seams = y_range[::-1], north_seams
    mismatch, row_difference = _measure_seams(east_seams + south_seams)
    # Where all seams are flat, only the convention remains: tiles with shared edges have 2^n + 1 samples.
    is_shared = mismatch < MAX_SHARED_EDGE_MISMATCH * row_difference if row_difference else widths[x_range[0]] % 2
    columns, rows = (
        dict(zip(indices, accumulate((sides[index] - int(is_shared) for index in indices), initial=0), strict=False))
        for indices, sides in ((x_range, widths), (y_range, heights))
    )
    return np.array([(columns[x], rows[y]) for x, y in tiles_by_index])


def _measure_seams(seams: list[tuple[np.ndarray, np.ndarray]]) -> tuple[float, float]:
    """Return the total absolute difference across `seams`, and that between the two rows on each side of them."""
    totals = np.zeros(3)
    for edges_before, edges_after in seams:
        if edges_before.shape == edges_after.shape:
            differences = np.abs(np.diff(np.concatenate([edges_before[2:], edges_after[:2]], dtype=np.float64), axis=0))
            totals += np.nan_to_num(differences, posinf=0).sum(axis=(1, 2))
    return float(totals[1]), float(totals[0] + totals[2]) / 2


def _validate_adjacency(tiles: list[Tile], starts: np.ndarray, stops: np.ndarray) -> None:
    from scipy.sparse.csgraph import connected_components

    is_touching = ((starts[:, None] <= stops) & (stops[:, None] >= starts)).all(axis=2)
    labels = connected_components(is_touching, directed=False)[1]
    if labels.any():
        raise FileFormatError(f"{tiles[labels.argmax()].name} and {tiles[0].name} are not joined by adjacent tiles")
    if len(np.unique(starts, axis=0)) < len(tiles):
        raise FileFormatError("several of its files cover the same area; set heightmap.file to one of them")


def _read_tile_pixels(tile: Tile) -> PixelData:
    try:
        return tile.source.read_pixels()
    except FileFormatError as error:
        raise FileFormatError(f"{tile.name}: {error}") from None


def _read_mosaic_pixels(tiles: list[Tile], starts: list[list[int]], shape: tuple[int, int]) -> PixelData:
    """Paste the tiles in order. A void never replaces data, and samples that no tile covers are voids."""
    color, is_void = np.empty((0, 0, 0)), np.ones(shape, bool)
    for tile, (column, row) in zip(tiles, starts, strict=True):
        pixels = _read_tile_pixels(tile)
        dtype, channel_count = pixels.color.dtype, pixels.color.shape[2]
        if tile is tiles[0]:
            color = np.zeros((*shape, channel_count), dtype)
        elif channel_count != color.shape[2] or (dtype != color.dtype and "u" in (dtype.kind, color.dtype.kind)):
            raise FileFormatError(f"{tile.name} and {tiles[0].name} differ in their sample type or channel count")
        color = color.astype(np.result_type(color, dtype), copy=False)
        is_valid = np.ones(pixels.color.shape[:2], bool) if pixels.is_void is None else ~pixels.is_void
        if dtype.kind != "u":
            is_valid &= ~np.isnan(mark_voids(pixels.color[..., 0]))
        if pixels.alpha is not None:
            is_valid &= pixels.alpha[..., 0] != 0
        window = np.s_[row : row + tile.source.row_count, column : column + tile.source.column_count]
        np.copyto(color[window], pixels.color, where=is_valid[..., None])
        is_void[window] &= ~is_valid
    return PixelData(color, None, False, is_void)
