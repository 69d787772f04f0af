"""Checksums of the square tiles of a world's rasters. Two tables of them tell where two worlds differ."""

import hashlib
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from ..numerics.array_types import BoolArray, IntArray
from ..world import World
from .world_rasters import get_rasters

TILE_SIZE = 64  # Samples per side.
type RasterWindow = tuple[slice, slice]


def get_tile_counts(shape: tuple[int, ...]) -> tuple[int, int]:
    return -(-shape[0] // TILE_SIZE), -(-shape[1] // TILE_SIZE)


def update_tile_checksums(checksums: IntArray, values: np.ndarray, is_changed: BoolArray) -> IntArray:
    """Return a copy of `checksums` in which the tiles `is_changed` have the checksums of `values`."""
    checksums = checksums.copy()
    checksums[is_changed] = [
        zlib.crc32(values[top : top + TILE_SIZE, left : left + TILE_SIZE].tobytes())
        for top, left in (np.argwhere(is_changed) * TILE_SIZE).tolist()
    ]
    return checksums


def _compute_tile_checksums(values: np.ndarray) -> IntArray:
    tile_counts = get_tile_counts(values.shape)
    return update_tile_checksums(np.zeros(tile_counts, np.uint32), values, np.ones(tile_counts, bool))


def list_tile_windows(is_selected: BoolArray) -> list[RasterWindow]:
    """Return disjoint windows that cover the tiles `is_selected`. They may extend beyond the raster's end."""
    windows: list[RasterWindow] = []
    first_rows: dict[tuple[int, int], int] = {}  # Of the unfinished rectangles, by their range of columns.
    padded = np.pad(is_selected, ((0, 1), (1, 1)))
    borders_by_row: list[list[int]] = [[] for _ in padded]  # The first and the last + 1 column of each run.
    for row, column in np.argwhere(padded[:, 1:] != padded[:, :-1]).tolist():
        borders_by_row[row].append(column)
    for row, borders in enumerate(borders_by_row):
        runs = {run: first_rows.pop(run, row) for run in zip(borders[::2], borders[1::2], strict=True)}
        windows += [
            (slice(first_row * TILE_SIZE, row * TILE_SIZE), slice(left * TILE_SIZE, right * TILE_SIZE))
            for (left, right), first_row in first_rows.items()
        ]
        first_rows = runs
    return windows


def compute_digest(arrays: Iterable[np.ndarray], *settings: object) -> str:
    """Return a hash of `arrays`, and of `settings` as JSON."""
    digest = hashlib.blake2b(msgspec.json.encode(settings), digest_size=8)
    for array in arrays:
        digest.update(np.ascontiguousarray(array).ravel().data)
    return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class WorldChecksums:
    """Identifies the large arrays of a world: its rasters and its input files."""

    geometry: str  # A digest of the settings that determine the layout of the meshes.
    tiles: dict[str, IntArray]  # By raster name.
    inputs: dict[str, int]  # By key of `World.inputs`.

    @classmethod
    def from_world(cls, world: World, known_tiles: dict[str, IntArray] | None = None) -> "WorldChecksums":
        """`known_tiles` has the checksums of some rasters, by name."""
        known_tiles = known_tiles or {}
        return cls(
            compute_digest([], world.recipe.grid, world.recipe.planet, world.sea_level_m),
            {
                name: known_tiles[name] if name in known_tiles else _compute_tile_checksums(values)
                for name, values in get_rasters(world).items()
            },
            {path: zlib.crc32(content.data) for path, content in world.inputs.items()},
        )

    @cached_property
    def revision(self) -> str:
        """The name under which the worker process and a scene refer to this state."""
        return compute_digest(self.tiles.values(), self.geometry, list(self.tiles), self.inputs)

    def find_changed_tiles(self, name: str, bases: Sequence["WorldChecksums"]) -> BoolArray:
        """Return the tiles of the raster `name` that differ from those of any of `bases`."""
        is_changed = np.zeros(self.tiles[name].shape, bool)
        for base in bases:
            is_changed |= self.tiles[name] != base.tiles[name] if name in base.tiles else True
        return is_changed
