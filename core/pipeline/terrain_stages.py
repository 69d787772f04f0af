"""The stages of the base terrain: shape and erosion."""

from dataclasses import dataclass

from ..graph import WINDOW, GlobalStage, LocalStage, Stage, StageGraph, Window
from ..numerics.array_types import FloatArray
from ..raster.grid import Grid
from ..terrain.base_heightfield import BaseHeightFunction
from ..terrain.coarse_terrain import (
    crop_margin,
    generate_coarse_terrain,
    make_erosion_parameters,
)
from ..terrain.constraints import build_guides
from ..terrain.erosion.detail import HALO_CELLS, declare_detail_level
from ..terrain.erosion.multigrid import COARSE_CELL_COUNT
from ..terrain.fine_terrain import add_catchment, finish_terrain, list_detail_levels, sample_uneroded_terrain
from ..terrain.imported_heightfield import downsample_terrain, get_coarse_grid, load_terrain
from .world_inputs import WorldInputs

THUMBNAIL_CELL_COUNT = 255


@dataclass(frozen=True)
class TerrainStages:
    coarse_grid: Grid
    coarse: GlobalStage  # TerrainLayers on the coarse grid.
    fine: LocalStage  # TerrainLayers on the world's grid.
    coast: GlobalStage  # The prescribed Shoreline, or None.
    thumbnails: GlobalStage  # For World.thumbnails.
    notes: GlobalStage  # A list of messages.
    # What edits add. A block has None where they add nothing.
    landmark_biomes: LocalStage  # Weights by biome name.
    resurfaced: LocalStage  # See EditedTerrain.weights.
    clearing: LocalStage
    lock: LocalStage | None = None  # The weight of the `lock` modifiers. None without modifiers.


def declare_empty_layer(graph: StageGraph, grid: Grid) -> LocalStage:
    """Declare a stage that is None in every block. A constant None would not match the edited world's cache keys."""
    return graph.add_local("erode empty", lambda: None, grid=grid, is_sparse=True, cost=0.0)


def declare_terrain(graph: StageGraph, inputs: WorldInputs) -> TerrainStages:
    recipe, masks, imported, shape = inputs.recipe, inputs.masks, inputs.imported, inputs.recipe.shape
    ocean = 0.0 if imported or "masks.land" in masks else inputs.water.ocean
    width_m, depth_m = inputs.grid.size_m
    anchors_m = [(width_m / 2 + east, depth_m / 2 - north, radius) for east, north, radius in recipe.water.anchors_m]
    guides = graph.add_global(
        "erode guides", build_guides, recipe.seed, inputs.grid, masks.get("masks.land"), masks.get("masks.mountains"),
        ocean, 0.0 if imported else recipe.mountains.chains, anchors_m if ocean else [],
        (shape.offset_east_m, shape.offset_north_m) if recipe.mountains.follow_offset else (0.0, 0.0),
    )  # fmt: skip
    base = graph.add_global(
        "erode base", BaseHeightFunction, recipe.seed, shape, recipe.mountains, inputs.grid, guides, inputs.sea_level_m
    )
    coarse, fine = (_declare_imported_terrain if imported else _declare_generated_terrain)(graph, inputs, base)
    coarse_cell_m, empty = recipe.landscape_scale_m / COARSE_CELL_COUNT, declare_empty_layer(graph, inputs.grid)
    return TerrainStages(
        get_coarse_grid(inputs.grid) if imported else inputs.grid.with_cell_size(coarse_cell_m), coarse, fine,
        graph.select_field(guides, "coast"), graph.add_global("erode thumbnails", _make_thumbnails, base),
        graph.add_global("erode notes", list), empty, empty, empty,
    )  # fmt: skip


def _declare_generated_terrain(
    graph: StageGraph, inputs: WorldInputs, base: GlobalStage
) -> tuple[GlobalStage, LocalStage]:
    recipe, grid, scale_m = inputs.recipe, inputs.grid, inputs.recipe.landscape_scale_m
    parameters = graph.add_global("erode parameters", make_erosion_parameters, base, recipe.erosion, scale_m)
    coarse = graph.add_global(
        "erode coarse", generate_coarse_terrain, parameters, base, inputs.water.lakes, inputs.water.coast,
        cost=40,
    )  # fmt: skip
    parent: Stage = graph.select_field(coarse, "layers")
    cropped = graph.add_global("erode cropped", crop_margin, parent)
    if not recipe.erosion.strength:
        heights = graph.add_local("erode shape", sample_uneroded_terrain, base, WINDOW, grid=grid, cost=3)
        return cropped, declare_catchment(graph, heights, cropped, grid)
    for level in list_detail_levels(grid, scale_m, recipe.erosion.strength):
        parent = declare_detail_level(
            graph, parameters, level, parent, submersion=graph.select_field(coarse, "submersion")
        )
    return cropped, graph.add_local(
        "erode result", finish_terrain, parameters, base, WINDOW, Window(parent, 2), grid=grid
    )


def _declare_imported_terrain(
    graph: StageGraph, inputs: WorldInputs, base: GlobalStage
) -> tuple[GlobalStage, LocalStage]:
    assert inputs.imported
    recipe = inputs.recipe
    terrain = graph.add_global(
        "erode imported", load_terrain, base, inputs.imported.elevation, recipe.heightmap.scale, recipe.erosion,
        cost=200 if recipe.erosion.strength else 5,
    )  # fmt: skip
    coarse = graph.add_global("erode imported coarse", downsample_terrain, terrain, cost=20)
    return coarse, declare_catchment(graph, Window(terrain), coarse, inputs.grid)


def declare_catchment(graph: StageGraph, terrain: LocalStage | Window, coarse: GlobalStage, grid: Grid) -> LocalStage:
    return graph.add_local(
        "erode catchment", add_catchment, terrain, Window(coarse, 2), grid=grid, halo=HALO_CELLS, cost=2
    )


def _make_thumbnails(base: BaseHeightFunction) -> dict[str, FloatArray]:
    grid = base.grid.with_cell_size(base.grid.span_m / THUMBNAIL_CELL_COUNT)
    points_m = grid.get_positions_m()
    return {"noise": base.compute_noise(*points_m, grid.cell_m), "falloff": base.compute_falloff(*points_m)}
