"""The stages that place trees, bushes and rocks."""

import math
from dataclasses import dataclass
from functools import partial

from ..ecology.scatter import MaskWindow, ScatterParameters, crop_mask, list_assets, scatter_instances
from ..ecology.scatter_thresholds import LayerSolution, LayerTarget, get_scatter_halo, solve_scatter_layers
from ..graph import BLOCK, WINDOW, GlobalStage, LocalStage, Mosaic, PerBlock, StageGraph, Unassembled
from ..numerics.array_types import FloatArray
from ..raster.grid import Grid
from ..raster.poisson_disk import PointPattern, measure_density
from .world_inputs import WorldInputs


@dataclass(frozen=True)
class ScatterStages:
    densities: LocalStage | None  # By layer name. None without instances.
    solutions: GlobalStage
    instances: LocalStage  # A table of Instances.
    assets: GlobalStage
    notes: GlobalStage


def declare_scatter(
    graph: StageGraph,
    inputs: WorldInputs,
    water: LocalStage,
    road_proximity: LocalStage | None,
    ground: LocalStage,
    model: GlobalStage,
    present_biomes: GlobalStage,
    unedited: ScatterStages | None,
) -> ScatterStages:
    """`water` gives the final WaterLayers, `ground` a ScatterGround, and `model` a ClimateModel.

    `unedited` is the result of the call for the unedited world, or None in that call.
    """
    recipe, grid, layers = inputs.recipe, inputs.grid, inputs.recipe.scatter_layers
    targets = {name: LayerTarget.from_layer(layer) for name, layer in layers.items() if layer.count}
    # Without instances, a region needs no block outside it.
    densities = graph.select_field(ground, "densities") if targets else None
    solutions = _declare_solutions(graph, inputs, targets, densities, unedited)
    assets = graph.add_global("scatter assets", list_assets, layers, recipe.scatter_kinds, present_biomes)
    patterns = graph.add_global("scatter patterns", _get_patterns, solutions)
    parameters = graph.add_global(
        "scatter parameters", ScatterParameters, recipe.seed, layers, recipe.biomes, model, patterns, assets
    )
    mask_keys = recipe.get_layer_keys("mask")
    masks = {name: inputs.masks[key].values for name, key in mask_keys.items() if key in inputs.masks}
    clearing = inputs.masks.get("masks.clearing")
    instances = graph.add_local(
        "scatter", scatter_instances, parameters, WINDOW, BLOCK, graph.select_field(water, "height_m"), ground,
        road_proximity, clearing and PerBlock(clearing.values, partial(crop_mask, grid.size_m)),
        PerBlock(masks, partial(_crop_masks, grid.size_m)),
        grid=grid, halo=get_scatter_halo([target.radius_m for target in targets.values()], grid.cell_m), is_table=True,
    )  # fmt: skip
    notes = graph.add_global("scatter notes", _list_notes, solutions)
    return ScatterStages(densities, solutions, instances, assets, notes)


def _declare_solutions(
    graph: StageGraph,
    inputs: WorldInputs,
    targets: dict[str, LayerTarget],
    densities: LocalStage | None,
    unedited: ScatterStages | None,
) -> GlobalStage:
    seed, grid = inputs.recipe.seed, inputs.grid
    if not unedited:
        return graph.add_global(
            "scatter thresholds", solve_scatter_layers, seed, targets, densities or {}, grid, cost=3
        )
    if not densities or densities is unedited.densities:
        return unedited.solutions
    areas = graph.add_local(
        "scatter areas", _measure_areas_m2, densities, WINDOW, BLOCK, grid=grid, halo=1, is_table=True, cost=0.2
    )
    return graph.add_global(
        "scatter edited thresholds", _update_solutions, seed, targets, Unassembled(densities), areas, unedited.solutions
    )


def _measure_areas_m2(densities: dict[str, FloatArray], window: Grid, block: Grid) -> dict[str, float]:
    rows, columns = window.get_slices(block)
    return {
        name: measure_density(density[rows.start :, columns.start :], block.cell_m).weighted_area_m2
        for name, density in densities.items()
    }


def _update_solutions(
    seed: int,
    targets: dict[str, LayerTarget],
    densities: Mosaic,
    block_areas_m2: list[dict[str, float]],
    unedited: dict[str, LayerSolution],
) -> dict[str, LayerSolution]:
    if all(unedited[name].fits_area(math.fsum(areas_m2[name] for areas_m2 in block_areas_m2)) for name in targets):
        return unedited
    return solve_scatter_layers(seed, targets, densities.assemble_result(), densities.window, unedited)


def _crop_masks(size_m: tuple[float, float], masks: dict[str, FloatArray], window: Grid) -> dict[str, MaskWindow]:
    return {name: crop_mask(size_m, mask, window) for name, mask in masks.items()}


def _get_patterns(solutions: dict[str, LayerSolution]) -> dict[str, PointPattern | None]:
    return {name: solution.pattern for name, solution in solutions.items()}


def _list_notes(solutions: dict[str, LayerSolution]) -> list[str]:
    return [solution.note for solution in solutions.values() if solution.note]
