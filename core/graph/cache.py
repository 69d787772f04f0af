"""The results of earlier tasks, each with the arguments from which it was computed."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .equality import is_equal
from .inputs import StageResults, TaskIndex, get_block_mapping, is_selection, resolve_input
from .stages import Features, LocalStage, PerBlock, Stage, Window, get_source


@dataclass(frozen=True, eq=False)
class CacheEntry:
    key: tuple[Any, ...]  # The function and its arguments, whose rasters are those of other entries' results.
    selections: dict[int, Any]  # By input index, for the inputs for which `is_selection` holds.
    result: Any


@dataclass(eq=False)
class StageRecord:
    """One run of one stage."""

    stage: Stage
    source_values: list[Any]  # The result of `get_source_value` for each of `stage.all_inputs`.
    entries: dict[TaskIndex, CacheEntry] = field(default_factory=dict)
    results: StageResults = field(default_factory=dict)  # The same dict from run to run, until a result changes.

    @cached_property
    def _structure(self) -> list[Any]:
        """With `_functions`, all that determines the results, except the values of the sources."""
        stage = self.stage
        options = (stage.layout, stage.halo, stage.is_table, stage.is_sparse) if isinstance(stage, LocalStage) else None
        return [options, *map(_describe_input, stage.all_inputs)]

    @cached_property
    def _functions(self) -> list[Any]:
        inputs = self.stage.inputs
        return [
            self.stage.function,
            *(item.select for item in inputs if isinstance(item, PerBlock)),
            *(item.get_bounds for item in inputs if isinstance(item, Features)),
        ]

    def find_unaffected_tasks(self, other: "StageRecord", tasks: list[TaskIndex]) -> list[TaskIndex]:
        """Return those `tasks` of `other` that this record holds, and that read nothing in which the two differ.

        The cost depends on the number of changed inputs. The other tasks may still turn out to have equal keys.
        """
        stage = other.stage
        if self._structure != other._structure or not is_equal(self._functions, other._functions):
            return []
        tasks = [task for task in tasks if task in self.entries]
        changed_selections = []
        for index, (stage_input, old, new) in enumerate(
            zip(stage.all_inputs, self.source_values, other.source_values, strict=True)
        ):
            if old is new or not tasks:
                continue
            if isinstance(get_source(stage_input), LocalStage):
                changed = {block for block, result in new.items() if block not in old or old[block] is not result}
                mapping = get_block_mapping(stage, stage_input)
                tasks = [task for task in tasks if changed.isdisjoint(mapping[task].blocks)]
            elif not is_equal(old, new):
                if not is_selection(stage_input):
                    return []
                changed_selections.append((index, stage_input, new))
        return [
            task
            for task in tasks
            if all(
                is_equal(self.entries[task].selections[index], resolve_input(stage, task, stage_input, value))
                for index, stage_input, value in changed_selections
            )
        ]


def _describe_input(stage_input: Any) -> tuple[Any, ...]:
    source = get_source(stage_input)
    blocks = (source.layout, source.is_table) if isinstance(source, LocalStage) else None
    if isinstance(stage_input, Window):
        return Window, blocks, stage_input.padding, stage_input.region
    return None if source is stage_input else type(stage_input), blocks


class TaskCache:
    """Holds one record per stage name and variant.

    Keys compare by content. So a changed block invalidates only the neighbors whose halos contain a changed sample,
    and nothing is hashed.
    """

    def __init__(self) -> None:
        self._records: dict[str, dict[int, StageRecord]] = {}

    def list_records(self, name: str, variant: int) -> list[StageRecord]:
        """Return the records of the stage `name`, starting with that of `variant`."""
        records = self._records.get(name, {})
        return [records[index] for index in sorted(records, key=lambda index: index != variant)]

    def set_record(self, variant: int, record: StageRecord) -> None:
        self._records.setdefault(record.stage.name, {})[variant] = record

    def remove_stage(self, name: str) -> None:
        """Drop the records of every variant of the stage `name`."""
        self._records.pop(name, None)

    def remove_other_variants(self, variant_counts: dict[str, int]) -> None:
        """Drop the records of all but the first `variant_counts[name]` variants of each stage."""
        self._records = {
            name: {variant: self._records[name][variant] for variant in range(count)}
            for name, count in variant_counts.items()
        }
