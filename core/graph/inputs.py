"""The part of each input that a task reads."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..raster.grid import Grid
from .blocks import BlockIndex, BlockLayout, get_covering_window
from .rasters import Mosaic
from .stages import BLOCK, WINDOW, Features, GlobalStage, LocalStage, PerBlock, Stage, Unassembled, Window, get_source

type TaskIndex = BlockIndex | None  # None is the only task of a global stage.
type StageResults = dict[Any, Any]  # By task.


@dataclass(frozen=True)
class BlockSelection:
    window: Grid
    blocks: dict[BlockIndex, Grid]  # The extents of those that intersect `window`, in row-major order.


class BlockMapping(dict[TaskIndex, BlockSelection]):
    """The blocks of `source` that each task of a stage with the layout `reader` reads, computed on demand."""

    def __init__(
        self, source: BlockLayout, padding: int, region: Grid | None, reader: BlockLayout | None, halo: int
    ) -> None:
        self._source, self._padding, self._region, self._reader, self._halo = source, padding, region, reader, halo

    def __missing__(self, task: TaskIndex) -> BlockSelection:
        source = self._source
        reader_window = self._reader.get_block(task, self._halo) if self._reader and task else self._region
        window = get_covering_window(source.grid, reader_window or source.grid, self._padding)
        self[task] = BlockSelection(window, {index: source.get_extent(index) for index in source.find_blocks(window)})
        return self[task]


_get_shared_mapping = lru_cache(maxsize=2048)(BlockMapping)  # Most stages have one of a few layouts and halos.
clear_block_mappings = _get_shared_mapping.cache_clear  # Those of a large world would fill the memory.


def get_block_mapping(stage: Stage, stage_input: Any) -> BlockMapping:
    """Return the mapping for `stage_input`, an input of `stage` whose source is a LocalStage."""
    padding, region = (stage_input.padding, stage_input.region) if isinstance(stage_input, Window) else (0, None)
    reader, halo = (stage.layout, stage.halo) if isinstance(stage, LocalStage) else (None, 0)
    return _get_shared_mapping(get_source(stage_input).layout, padding, region, reader, halo)


def get_source_value(stage_input: Any, results: dict[Stage, StageResults]) -> Any:
    """Return the constant that `stage_input` reads, the result of its global stage, or those of its local stage."""
    source = get_source(stage_input)
    if isinstance(source, GlobalStage):
        return results[source][None]
    return results[source] if isinstance(source, LocalStage) else source


def is_selection(stage_input: Any) -> bool:
    """Return whether `stage_input` gives each block its own part of a constant or of a global result."""
    return isinstance(stage_input, (Window, PerBlock, Features)) and not isinstance(stage_input.source, LocalStage)


def resolve_input(stage: Stage, task: TaskIndex, stage_input: Any, value: Any) -> Any:
    """Return what `task` reads of `value`, the result of `get_source_value`. Rasters are still a Mosaic."""
    source = get_source(stage_input)
    if isinstance(source, LocalStage):
        selection = get_block_mapping(stage, stage_input)[task]
        if source.is_table:
            return [value[index] for index in selection.blocks]
        blocks = [(extent, value[index]) for index, extent in selection.blocks.items()]
        return Mosaic(selection.window, blocks, source.layout.overlap)
    window = stage.layout.get_block(task, stage.halo) if isinstance(stage, LocalStage) and task else None
    if stage_input is WINDOW or stage_input is BLOCK:
        assert isinstance(stage, LocalStage) and task, "Only a local stage can read WINDOW and BLOCK."
        return window if stage_input is WINDOW else stage.layout.get_block(task)
    if isinstance(stage_input, (Features, PerBlock)):
        assert window, "Only a local stage can have Features and PerBlock inputs."
        return stage_input.select(value, window)
    if isinstance(stage_input, Window) and value is not None:
        window = get_covering_window(value.grid, window or stage_input.region or value.grid, stage_input.padding)
        return Mosaic(window, [(value.grid, value)])
    return value


def assemble_argument(stage_input: Any, argument: Any) -> Any:
    """Return what the stage's function gets for `argument`, the result of `resolve_input`."""
    # A Mosaic that a global stage has returned is passed as it is.
    is_pending = isinstance(argument, Mosaic) and not isinstance(stage_input, (Unassembled, GlobalStage))
    return argument.assemble_result() if is_pending else argument
