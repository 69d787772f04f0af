"""Runs one task: a global stage, or one block of a local stage."""

from collections.abc import Sequence
from typing import Any

from ..numerics.parallel import raise_if_cancelled
from .cache import CacheEntry, StageRecord
from .equality import is_equal
from .inputs import TaskIndex, assemble_argument, get_block_mapping, is_selection, resolve_input
from .rasters import Mosaic, crop_rasters
from .stages import Features, LocalStage, PerBlock


def run_task(record: StageRecord, earlier_records: Sequence[StageRecord], task: TaskIndex) -> tuple[CacheEntry, bool]:
    """Return the entry of `task` for `record`, and whether it was computed, rather than skipped or found equal."""
    stage = record.stage
    inputs = list(zip(stage.inputs, record.source_values, strict=False))
    selections = {
        index: resolve_input(stage, task, stage_input, value)
        for index, (stage_input, value) in enumerate(inputs)
        if is_selection(stage_input)
    }
    if isinstance(stage, LocalStage) and task and _is_skipped(stage, selections):
        return CacheEntry((), selections, _get_passthrough_result(stage, task, record.source_values[-1])), False
    arguments = [
        selections[index] if index in selections else resolve_input(stage, task, stage_input, value)
        for index, (stage_input, value) in enumerate(inputs)
    ]
    grids = None  # Those that the result is cropped from and to.
    if isinstance(stage, LocalStage) and task and not stage.is_table:
        grids = stage.layout.get_block(task, stage.halo), stage.layout.get_extent(task)
    key = stage.function, grids, arguments
    for earlier_record in earlier_records:
        if (entry := earlier_record.entries.get(task)) and is_equal(entry.key, key):
            return CacheEntry(key, selections, entry.result), False
    raise_if_cancelled()
    result = stage.function(*map(assemble_argument, stage.inputs, arguments))
    return CacheEntry(key, selections, crop_rasters(result, *grids, copy=True) if grids else result), True


def _is_skipped(stage: LocalStage, selections: dict[int, Any]) -> bool:
    return stage.is_sparse and all(
        selection is None or (isinstance(selection, (list, tuple, dict)) and not selection)
        for index, selection in selections.items()
        if isinstance(stage.inputs[index], (Features, PerBlock))
    )


def _get_passthrough_result(stage: LocalStage, task: tuple[int, int], source_results: Any) -> Any:
    if (source := stage.passthrough) is None:
        return None
    extent = stage.layout.get_extent(task)
    blocks = [
        (source_extent, source_results[index])
        for index, source_extent in get_block_mapping(stage, source)[task].blocks.items()
        if source_extent.intersect(extent)
    ]
    return Mosaic(extent, blocks, source.layout.overlap).assemble_result()
