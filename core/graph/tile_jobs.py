"""Computes one tile of a pass: a square of blocks, with the blocks around it that their halos need."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..numerics.parallel import map_parallel
from .block_store import BlockStore
from .blocks import BlockIndex
from .executor import Executor, Results
from .inputs import clear_block_mappings
from .plan import plan_steps
from .stages import Stage
from .stored_rasters import RasterTypes, list_raster_types

type TileBlocks = dict[str, list[BlockIndex]]  # By the name of an output's array.
type Tile = tuple[BlockIndex, TileBlocks]


@dataclass(frozen=True, eq=False)
class TileJob:
    """What all tiles of one pass share. It is sent once to each worker of a cluster."""

    store: BlockStore
    stages: list[Stage]
    global_results: Results
    array_names: dict[Stage, str]  # Of the stored sources, and of the outputs.
    record_name: str  # Of the array that has the RasterTypes of each output, for each completed tile.

    def compute_tile(self, tile: Tile) -> None:
        """Store the outputs of `tile`. It can be repeated after a kill, because its record is written last."""
        tile_index, blocks = tile
        outputs = {stage: name for stage, name in self.array_names.items() if name in blocks}
        tasks: dict[Stage, set[Any]] = {stage: set(blocks[name]) for stage, name in outputs.items()}
        steps, results = plan_steps(self.stages, tasks), dict(self.global_results)
        for stage in tasks.keys() & self.array_names.keys() - set(self.stages):
            results[stage] = read_blocks(self.store, self.array_names[stage], sorted(tasks[stage]))
        Executor().run_steps(steps, results)
        types: dict[str, RasterTypes] = {name: {} for name in blocks}
        entries = [(name, index, results[stage][index]) for stage, name in outputs.items() for index in blocks[name]]
        map_parallel(lambda entry: self.store.write_block(*entry), entries)
        for name, _, result in entries:
            types[name] |= list_raster_types(result)
        self.store.write_block(self.record_name, tile_index, types)
        clear_block_mappings()


type TileRunner = Callable[[TileJob, list[Tile]], Iterator[object]]  # Yields once for each completed tile.


def read_blocks(store: BlockStore, name: str, indices: list[Any]) -> dict[Any, Any]:
    return dict(zip(indices, map_parallel(partial(store.read_block, name), indices), strict=True))


def run_tiles_locally(job: TileJob, tiles: list[Tile]) -> Iterator[object]:
    """One tile at a time, with its blocks on all cores."""
    return map(job.compute_tile, tiles)
