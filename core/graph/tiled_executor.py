"""Runs a stage graph with the blocks on disk, in passes of tiles. It resumes what its store has completed."""

import time
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ..numerics.parallel import ProgressCallback
from .block_store import BlockStore
from .blocks import BlockIndex
from .executor import Results
from .inputs import assemble_argument, clear_block_mappings, get_block_mapping, get_source_value, resolve_input
from .passes import Pass, iter_passes
from .plan import make_plan
from .progress import ProgressReporter
from .stages import GlobalStage, LocalStage, Stage, StageGraph, Unassembled, get_source
from .stored_rasters import RasterTypes, StoredMosaic
from .tile_jobs import TileBlocks, TileJob, TileRunner, read_blocks

TILE_BLOCK_COUNT = 8  # Per side. A larger tile takes more memory, and a smaller one repeats more blocks for halos.


class TiledExecutor:
    """With `is_lazy`, a global stage that reads a whole raster gets a StoredRaster."""

    def __init__(self, store: BlockStore, messages: Mapping[str, str], run_tiles: TileRunner, *, is_lazy: bool) -> None:
        self._store, self._messages, self._is_lazy = store, messages, is_lazy
        self._run_tiles = run_tiles
        self._results: Results = {}  # Of the global stages.
        self._array_names: dict[Stage, str] = {}
        self._raster_types: defaultdict[str, RasterTypes] = defaultdict(dict)  # By array name.
        self.durations_s: dict[str, float] = {}  # By stage group. A pass counts for that of its costliest stage.

    def run(self, graph: StageGraph, output: GlobalStage, on_progress: ProgressCallback | None = None) -> Any:
        steps = make_plan(graph, output)
        progress = ProgressReporter(steps, self._messages, on_progress)
        for index, item in enumerate(iter_passes(steps)):
            start_s = time.perf_counter()
            if isinstance(item, Pass):
                stage = max((step.stage for step in item.steps), key=lambda stage: stage.cost)
                self._run_pass(item, f"pass {index}", stage, progress)
            else:
                progress.report_stage(stage := item.stage)
                self._results[stage] = {None: stage.function(*(self._read_input(stage, one) for one in stage.inputs))}
                progress.count_tasks(item, 1)
            self.durations_s[stage.group] = self.durations_s.get(stage.group, 0.0) + time.perf_counter() - start_s
        clear_block_mappings()
        return self._results[output][None]

    def _read_input(self, stage: Stage, stage_input: Any) -> Any:
        """Return the argument of the global `stage`."""
        if not isinstance(source := get_source(stage_input), LocalStage):
            value = get_source_value(stage_input, self._results)
        elif self._is_lazy and not source.is_table and not getattr(stage_input, "region", None):
            name = self._array_names[source]
            mosaic = StoredMosaic(self._store, name, source.layout, self._raster_types[name])
            return mosaic if isinstance(stage_input, Unassembled) else mosaic.assemble_result()
        else:
            indices = list(get_block_mapping(stage, stage_input)[None].blocks)
            value = read_blocks(self._store, self._array_names[source], indices)
        return assemble_argument(stage_input, resolve_input(stage, None, stage_input, value))

    def _run_pass(self, item: Pass, name: str, main_stage: Stage, progress: ProgressReporter) -> None:
        tiles: defaultdict[BlockIndex, TileBlocks] = defaultdict(dict)
        for index, step in enumerate(item.outputs):
            self._array_names[step.stage] = array_name = f"{name} output {index}"
            self._store.ensure_array(array_name, _get_array_shape(step.tasks))
            for block in filter(None, step.tasks):
                tile = tiles[block[0] // TILE_BLOCK_COUNT, block[1] // TILE_BLOCK_COUNT]
                tile.setdefault(array_name, []).append(block)
        self._store.ensure_array(name, _get_array_shape(list(tiles)))
        records = read_blocks(self._store, name, sorted(tiles))
        pending = [(index, tiles[index]) for index, record in records.items() if record is None]

        def count_tiles(tile_count: int) -> None:
            for step in item.steps:
                progress.count_tasks(step, len(step.tasks) * tile_count / len(tiles))
            progress.report_stage(main_stage)

        count_tiles(len(tiles) - len(pending))
        stages = [step.stage for step in item.steps]
        results = {one: self._results[one] for stage in stages for one in stage.sources if one in self._results}
        for _ in self._run_tiles(TileJob(self._store, stages, results, dict(self._array_names), name), pending):
            count_tiles(1)
        for record in read_blocks(self._store, name, sorted(tiles)).values():
            for array_name, types in record.items():
                self._raster_types[array_name] |= types
        for stage in item.expired_stages:
            self._store.delete_array(self._array_names.pop(stage))


def _get_array_shape(indices: list[Any]) -> tuple[int, int]:
    return max(index[0] for index in indices) + 1, max(index[1] for index in indices) + 1
