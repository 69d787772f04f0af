"""A world as its differences from one or more earlier worlds of the same geometry."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..config.file_references import validate_embedded_inputs
from ..storage.migrations import migrate_document
from ..storage.packed_arrays import convert_document, decode_document, encode_document
from ..storage.world_format import WORLD_FORMAT_VERSION, WORLD_MIGRATIONS, WorldRecord, report_damaged_world
from ..world import World, convert_from_record, convert_to_record
from .tile_checksums import RasterWindow, WorldChecksums, list_tile_windows
from .world_rasters import get_rasters, replace_rasters


@dataclass(frozen=True, eq=False)
class RasterPatch:
    name: str
    first_row: int
    first_column: int
    values: np.ndarray

    @property
    def window(self) -> RasterWindow:
        row_count, column_count = self.values.shape[:2]
        return (
            slice(self.first_row, self.first_row + row_count),
            slice(self.first_column, self.first_column + column_count),
        )


@dataclass(frozen=True, eq=False)
class WorldPatch:
    record: WorldRecord  # The new world with empty rasters, and with only those inputs that have changed.
    rasters: list[RasterPatch]
    input_paths: list[str]  # All keys of `World.inputs`.

    @classmethod
    def from_world(cls, world: World, checksums: WorldChecksums, bases: Sequence[WorldChecksums]) -> "WorldPatch":
        """Return the patch that turns the world of any of `bases` into `world`, whose checksums are `checksums`."""
        rasters = get_rasters(world)
        empty_rasters = {name: values[:0, :0] for name, values in rasters.items()}
        changed_inputs = {
            path: content
            for path, content in world.inputs.items()
            if any(base.inputs.get(path) != checksums.inputs[path] for base in bases)
        }
        return cls(
            convert_to_record(replace(replace_rasters(world, empty_rasters), inputs=changed_inputs)),
            [
                RasterPatch(name, rows.start, columns.start, values[rows, columns])
                for name, values in rasters.items()
                for rows, columns in list_tile_windows(checksums.find_changed_tiles(name, bases))
            ],
            list(world.inputs),
        )

    @property
    def windows_by_raster(self) -> dict[str, list[RasterWindow]]:
        windows: dict[str, list[RasterWindow]] = {}
        for patch in self.rasters:
            windows.setdefault(patch.name, []).append(patch.window)
        return windows

    def apply_to(self, base: World) -> World:
        """Return the patched world. Its rasters are those of `base`, modified in place."""
        world, base_rasters = convert_from_record(self.record), get_rasters(base)
        rasters = {
            name: base_rasters[name] if name in base_rasters else np.zeros(base.grid.shape, empty.dtype)
            for name, empty in get_rasters(world).items()
        }
        for patch in self.rasters:
            rasters[patch.name][patch.window] = patch.values
        inputs = base.inputs | world.inputs
        world = replace(replace_rasters(world, rasters), inputs={path: inputs[path] for path in self.input_paths})
        validate_embedded_inputs(world.recipe, world.inputs)
        return world

    def to_bytes(self) -> bytes:
        return encode_document({"format": WORLD_FORMAT_VERSION, **vars(self)})

    @classmethod
    def from_bytes(cls, content: bytes) -> "WorldPatch":
        document = decode_document(content)
        record = migrate_document(document["record"], document["format"], WORLD_MIGRATIONS, "The stored world")
        return convert_document(document | {"record": record}, cls)


def apply_stored_patch(content: bytes, base: World) -> World:
    """Apply the result of `WorldPatch.to_bytes` to `base`. Raises InputError if it is damaged."""
    with report_damaged_world():
        return WorldPatch.from_bytes(content).apply_to(base)
