"""Declaration of stages and of their inputs.

A stage calls a pure function with its `inputs` as positional arguments. An input is one of:

- a constant, such as a settings section, which is passed as it is;
- a GlobalStage, for its whole result;
- a LocalStage, for its result in the window of the block, or assembled whole if a global stage reads it;
- a Window, PerBlock or Features, for the part of a result or constant that the block reads;
- Unassembled, for the blocks of a LocalStage as a Mosaic;
- WINDOW or BLOCK, for the block's grid with or without the halo.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from operator import attrgetter
from typing import Any

from ..raster.grid import Grid
from .blocks import BLOCK_SIZE, BlockLayout, get_index_ranges
from .equality import is_equal

type Bounds = tuple[float, float, float, float]  # West, north, east, south, in meters from the north-west corner.
BlockGrid = Enum("BlockGrid", "WINDOW BLOCK")
WINDOW, BLOCK = BlockGrid.WINDOW, BlockGrid.BLOCK
MAX_TRIVIAL_COST = 0.1


class Stage:
    """A node of the graph. It is not a dataclass, so that `is_equal` compares it by identity."""

    def __init__(self, name: str, function: Callable[..., Any], inputs: tuple[Any, ...], cost: float) -> None:
        self.name, self.function, self.inputs, self.cost = name, function, inputs, cost

    @property
    def group(self) -> str:
        """The first word of `name`, under which progress and time are reported."""
        return self.name.partition(" ")[0]

    @property
    def all_inputs(self) -> tuple[Any, ...]:
        """`inputs`, followed by any other stage that it reads."""
        return self.inputs

    @cached_property
    def sources(self) -> list["Stage"]:
        """The stages that it reads."""
        return [source for source in map(get_source, self.all_inputs) if isinstance(source, Stage)]

    @property
    def is_trivial(self) -> bool:
        """Whether it only selects or converts its inputs' values."""
        return self.cost <= MAX_TRIVIAL_COST


class GlobalStage(Stage):
    """Runs once."""


class LocalStage(Stage):
    """Runs once for each block of `layout`. See `StageGraph.add_local`."""

    layout: BlockLayout
    halo: int
    is_table: bool
    is_sparse: bool
    passthrough: "LocalStage | None"

    @property
    def all_inputs(self) -> tuple[Any, ...]:
        return *self.inputs, self.passthrough


@dataclass(frozen=True)
class Window:
    """The rasters of `source` that cover the block and its halo, plus `padding` of the source's own samples.

    `source` is a LocalStage on any grid, or a GlobalStage or constant whose value has a `grid` field, or is None.
    A global stage names the `region` that it reads of a LocalStage.
    """

    source: Any
    padding: int = 0
    region: Grid | None = None


@dataclass(frozen=True)
class Unassembled:
    """The Mosaic of the LocalStage `source`, for a global stage that seldom or never needs the whole rasters."""

    source: LocalStage


@dataclass(frozen=True)
class PerBlock:
    """The result of `select(value, window)`, where `value` is that of `source`, a GlobalStage or a constant."""

    source: Any
    select: Callable[[Any, Grid], Any]


@dataclass(frozen=True)
class Features:
    """The list of those items of `source` whose bounds intersect the block and its halo.

    `source` is a GlobalStage or a constant. `get_bounds(item)` must include the item's whole area of effect.
    """

    source: Any
    get_bounds: Callable[[Any], Bounds]

    def select(self, items: Sequence[Any], window: Grid) -> list[Any]:
        """Return those `items` whose bounds intersect `window`."""
        (north_m, south_m), (west_m, east_m) = (
            (indices[0] * window.cell_m, indices[-1] * window.cell_m) for indices in get_index_ranges(window)
        )
        return [
            item
            for item, bounds in zip(items, map(self.get_bounds, items), strict=True)
            if bounds[0] <= east_m and bounds[1] <= south_m and bounds[2] >= west_m and bounds[3] >= north_m
        ]


def get_source(stage_input: Any) -> Any:
    """Return the stage or constant that `stage_input` reads."""
    return stage_input.source if isinstance(stage_input, (Window, PerBlock, Features, Unassembled)) else stage_input


class StageGraph:
    """The stages of one run.

    Declaring a stage again with equal inputs returns the first one. Declared with other inputs, the two are variants:
    they share the result of every block whose arguments are equal.
    """

    def __init__(self, block_size: int = BLOCK_SIZE) -> None:
        self.block_size = block_size
        self.variants: dict[str, list[Any]] = {}  # By name, in order of declaration.

    def add_global(self, name: str, function: Callable[..., Any], *inputs: Any, cost: float = 1.0) -> GlobalStage:
        """Declare a stage that runs once. `cost` is its approximate time in units of 10 ms, for progress."""
        return self._register_stage(GlobalStage(name, function, inputs, cost))

    def add_local(
        self,
        name: str,
        function: Callable[..., Any],
        *inputs: Any,
        grid: Grid,
        halo: int = 0,
        overlap: int = 0,
        is_table: bool = False,
        is_sparse: bool = False,
        passthrough: LocalStage | None = None,
        cost: float = 1.0,
    ) -> LocalStage:
        """Declare a stage that runs for each block of `grid`, on a window that is `halo` samples wider per side.

        The result's rasters are cropped to the block; neighbors are cross-faded over `overlap` samples.
        With `is_table` the result is kept as it is, and a reader gets the list of the blocks' results.
        With `is_sparse` or `passthrough`, a block is skipped if all of its Features and PerBlock inputs are empty
        or None. Its result is then None, or that of `passthrough`, a stage on the same grid.
        `cost` is the approximate time of a block in units of 10 ms, for progress.
        """
        if overlap % 2 or overlap > min(2 * halo, self.block_size):
            raise ValueError(f"{name}: overlap = {overlap} must be even, and at most 2 * halo and the block size.")
        stage = LocalStage(name, function, inputs, cost)
        stage.layout, stage.halo, stage.is_table = BlockLayout(grid, self.block_size, overlap), halo, is_table
        stage.is_sparse, stage.passthrough = is_sparse or passthrough is not None, passthrough
        return self._register_stage(stage)

    def select_field(self, stage: Stage, field: str) -> Any:
        """Declare a stage for the attribute `field` of `stage`, which does not keep the other fields in memory."""
        name = f"{stage.name} .{field}"
        if isinstance(stage, LocalStage):
            return self.add_local(name, _get_field, stage, field, grid=stage.layout.grid, cost=0.0)
        return self.add_global(name, _get_field, stage, field, cost=0.0)

    def _register_stage[StageType: Stage](self, stage: StageType) -> StageType:
        variants: list[StageType] = self.variants.setdefault(stage.name, [])
        for variant in variants:
            if all(is_equal(getattr(variant, name, None), value) for name, value in vars(stage).items()):
                return variant
        variants.append(stage)
        return stage


def _get_field(value: Any, field: str) -> Any:
    return None if value is None else attrgetter(field)(value)
