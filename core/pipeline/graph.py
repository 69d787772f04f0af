"""The stage graph of a world: input files -> terrain -> water -> ecology -> World."""

from dataclasses import replace
from typing import TYPE_CHECKING

from ..config.file_references import get_file_paths
from ..config.recipe import Recipe
from ..graph import Executor, GlobalStage, StageGraph
from ..graph.blocks import BLOCK_SIZE
from ..numerics.parallel import ProgressCallback
from ..world import World
from .ecology_stages import declare_ecology
from .frozen_inputs import read_frozen_inputs
from .frozen_stages import declare_frozen_stages
from .modifier_stages import declare_modifiers
from .raster_buffers import RasterBuffers
from .recipe_resolution import resolve_recipe
from .region import crop_world, snap_region
from .resource_estimate import check_memory_limit
from .terrain_stages import declare_terrain
from .water_stages import declare_edited_water, declare_sculpt, declare_water
from .world_assembly import declare_world
from .world_inputs import WorldInputs, declare_inputs

if TYPE_CHECKING:
    from ..graph.tiled_executor import TiledExecutor  # It loads Zarr.

# The progress message of each group of stages.
GROUP_MESSAGES = {
    "read": "Reading files",
    "erode": "Shaping and eroding",
    "modifiers": "Applying modifiers",
    "water": "Finding rivers and lakes",
    "climate": "Measuring slopes and moisture",
    "roads": "Building roads and settlements",
    "cover": "Growing grass and forest",
    "scatter": "Placing trees, bushes and rocks",
}


def declare_stages(graph: StageGraph, inputs: WorldInputs, buffers: RasterBuffers | None = None) -> GlobalStage:
    """Declare the stages of the unedited world, then those of the edited one, and return the stage of the World."""
    unedited_inputs = inputs.without_edits()
    terrain = declare_terrain(graph, unedited_inputs)
    water = declare_water(graph, unedited_inputs, terrain)
    ecology = declare_ecology(graph, unedited_inputs, terrain, water, None)

    modifiers = declare_modifiers(graph, inputs, terrain, water.coarse, water.fine)
    water = declare_edited_water(graph, inputs, water, modifiers, declare_sculpt(graph, inputs))
    ecology = declare_ecology(graph, inputs, modifiers.terrain, water, ecology)
    return declare_world(graph, inputs, modifiers.terrain, water, ecology, buffers)


class Pipeline:
    """Generates worlds. With `is_incremental`, a run reuses every block of the previous run that is still valid.

    `block_size` is part of the result: only tests change it.
    With `buffers`, a run overwrites the rasters of the previous run's world where they change.
    With `tiled_executor`, it keeps the blocks on disk.
    """

    def __init__(
        self, *, is_incremental: bool = True, block_size: int = BLOCK_SIZE, buffers: RasterBuffers | None = None,
        tiled_executor: "TiledExecutor | None" = None,
    ) -> None:  # fmt: skip
        self._tiled_executor = tiled_executor
        self._block_size, self.buffers = block_size, buffers
        self._reader = Executor(is_incremental=is_incremental)
        self._frozen_reader = Executor(is_incremental=is_incremental)
        self.executor = Executor(GROUP_MESSAGES, is_incremental=is_incremental)

    def run(
        self, recipe: Recipe, progress: ProgressCallback | None = None, region_m: tuple[float, ...] | None = None
    ) -> World:
        """Return the world of `recipe`, or only its window `region_m`: west, north, east and south."""
        recipe, graph = recipe.as_validated(), StageGraph(self._block_size)
        executor = self._tiled_executor or self.executor
        if recipe.edits.frozen:
            frozen = read_frozen_inputs(self._reader, recipe, self._frozen_reader)
            check_memory_limit(frozen.inputs.recipe)
            region, output = snap_region(region_m, frozen.inputs.grid), declare_frozen_stages(graph, frozen)
        else:
            recipe = resolve_recipe(recipe)
            check_memory_limit(recipe, is_on_disk=executor is not self.executor)
            region = snap_region(region_m, recipe.sample_grid)
            inputs = replace(self._read_inputs(recipe, progress), region=region)
            output = declare_stages(graph, inputs, None if region else self.buffers)
        world: World = executor.run(graph, output, progress)
        durations_s = self._reader.durations_s | executor.durations_s
        world = replace(world, stages_s={group: round(duration_s, 4) for group, duration_s in durations_s.items()})
        return crop_world(world, region) if region else world

    def _read_inputs(self, recipe: Recipe, progress: ProgressCallback | None) -> WorldInputs:
        graph = StageGraph()
        output = declare_inputs(graph, recipe)  # Rejects missing and oversized files, before any progress message.
        if progress and get_file_paths(recipe):
            progress(0.0, GROUP_MESSAGES["read"])
        inputs: WorldInputs = self._reader.run(graph, output)
        return inputs
