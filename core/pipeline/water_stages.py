"""The stages of the sea, lakes and rivers, and of sculpts."""

from dataclasses import dataclass, replace

import numpy as np

from ..graph import BLOCK, GlobalStage, LocalStage, PerBlock, Raster, StageGraph, Window
from ..hydrology import catchments, lake_outlines, surfaces
from ..hydrology.channel_carving import get_min_width_m
from ..hydrology.editing import block_editing
from ..hydrology.editing.edited_water import EditedWater, edit_water
from ..hydrology.editing.water_index import WaterIndex
from ..hydrology.editing.water_network import WaterNetwork
from ..hydrology.features import WaterFeatures
from ..hydrology.layers import WaterLayers
from ..hydrology.network import Hydrology, compute_hydrology, prepare_terrain
from ..hydrology.parameters import HydrologyParameters
from ..hydrology.river_profiles import export_rivers
from ..raster.grid import Grid
from ..readers.sculpt_layers import SculptLayer
from ..terrain.geology import Geology
from ..terrain.layers import TerrainLayers
from ..terrain.modifiers.sculpt import sum_sculpt_layers
from .modifier_stages import ModifierStages, list_active_modifiers
from .terrain_stages import TerrainStages
from .world_inputs import WorldInputs

MIN_PAINTED_CHANGE_M = 0.5
REGION_LAKE_PADDING = 0.05  # Of the landscape scale. A lake's arms may join this far outside an exported region.


@dataclass(frozen=True)
class WaterStages:
    coarse: GlobalStage  # WaterLayers on the coarse grid, without sculpts and modifiers.
    fine: LocalStage  # WaterLayers on the world's grid.
    rivers: GlobalStage  # For World.rivers.
    lakes: GlobalStage  # For World.lakes.
    network: GlobalStage  # The WaterNetwork without edits.
    dry_basins: GlobalStage | Raster | None
    notes: GlobalStage  # A list of messages.


def make_hydrology_parameters(inputs: WorldInputs) -> HydrologyParameters:
    recipe, erosion = inputs.recipe, inputs.recipe.erosion
    geology = Geology(recipe.seed, erosion, recipe.landscape_scale_m) if erosion.strength else None
    return HydrologyParameters(
        recipe.seed, inputs.grid.size_m, recipe.landscape_scale_m, inputs.water, erosion.rainfall_mm / 1000.0, geology,
        fills_depressions=bool(geology) and not inputs.imported,
    )  # fmt: skip


def declare_water(graph: StageGraph, inputs: WorldInputs, terrain: TerrainStages) -> WaterStages:
    """Declare the water of the world without edits."""
    grid, parameters = inputs.grid, make_hydrology_parameters(inputs)
    masks = [inputs.masks.get(key) for key in ("masks.rivers", "masks.lakes")]
    dry_basins = Raster(grid, basins.values) if (basins := inputs.imported and inputs.imported.dry_basins) else None
    routing_terrain = graph.add_global("water masks", prepare_terrain, terrain.coarse, *masks, dry_basins, parameters)
    hydrology = graph.add_global("water network", compute_hydrology, routing_terrain, parameters, cost=10)
    features = graph.select_field(hydrology, "features")
    ground = graph.add_global("water ground", surfaces.CoarseGround.from_hydrology, hydrology, terrain.coarse)
    coarse = graph.add_global(
        "water coarse", surfaces.carve_terrain, terrain.coarse, features, ground, dry_basins, parameters, True
    )
    fine = graph.add_local(
        "water carving", surfaces.carve_terrain, terrain.fine, PerBlock(features, WaterFeatures.select_window),
        Window(ground, 2), Window(dry_basins), parameters, grid=grid, halo=surfaces.HALO, cost=2,
    )  # fmt: skip
    if any(masks):
        painted = graph.add_global("water painted catchments", _mask_painted_catchments, hydrology, terrain.coarse)
        fine = graph.add_local(
            "water painted flow", catchments.update_catchments, fine, PerBlock(painted, catchments.select_catchments),
            grid=grid, halo=catchments.HALO, passthrough=fine,
        )  # fmt: skip
    rivers, min_width_m = graph.select_field(hydrology, "rivers"), get_min_width_m(grid.cell_m, parameters)
    return WaterStages(
        coarse,
        fine,
        graph.add_global("water rivers", export_rivers, rivers, min_width_m),
        _declare_lakes(graph, inputs, fine, graph.select_field(hydrology, "features.lakes")),
        graph.add_global("water graph", _build_network, coarse, hydrology),
        dry_basins,
        graph.add_global("water notes", list),
    )


def declare_sculpt(graph: StageGraph, inputs: WorldInputs) -> GlobalStage | None:
    """Return the stage of the sculpt's offset, a Raster, or None without a sculpt."""
    layers = [layer for layer in inputs.sculpt.layers if layer.offset_m.any()]
    return graph.add_global("water sculpt", _rasterize_sculpt, layers, inputs.grid) if layers else None


def declare_edited_water(
    graph: StageGraph, inputs: WorldInputs, water: WaterStages, modifiers: ModifierStages,
    sculpt: GlobalStage | Raster | None,
) -> WaterStages:  # fmt: skip
    """Add the modifiers and `sculpt` to the ground that the unedited `water` has shaped, and fit the water to it."""
    placed = [modifier for modifier in list_active_modifiers(inputs) if modifier.kind.name in ("lake", "river")]
    if not (sculpt or placed or modifiers.coarse_patches):
        return water
    grid, parameters = inputs.grid, make_hydrology_parameters(inputs)
    unedited = graph.add_global("water index", WaterIndex, water.network, cost=0.0)
    edited = graph.add_global(
        "water rerouting", edit_water, unedited, water.coarse, modifiers.coarse_patches, sculpt, placed,
        parameters, grid.cell_m, cost=4,
    )  # fmt: skip
    fine = graph.add_local(
        "water offsets", block_editing.apply_edits, water.fine, PerBlock(edited, EditedWater.select_block),
        Window(water.dry_basins), parameters, modifiers.lock, modifiers.fine_offset_m, Window(sculpt), grid=grid,
        halo=block_editing.HALO, passthrough=water.fine,
    )  # fmt: skip
    fine = graph.add_local(
        "water edited flow", block_editing.update_flow, fine, water.fine, PerBlock(edited, EditedWater.is_changed),
        grid=grid, halo=block_editing.FLOW_HALO, passthrough=fine,
    )  # fmt: skip
    # A frozen world's rivers keep their stored widths.
    min_width_m = 0.0 if inputs.recipe.edits.frozen else get_min_width_m(grid.cell_m, parameters)
    basins, intact_ids = (graph.select_field(edited, field) for field in ("lakes", "intact_lake_ids"))
    return replace(
        water,
        fine=fine,
        rivers=graph.add_global(
            "water edited rivers", export_rivers, graph.select_field(edited, "rivers"), min_width_m
        ),
        lakes=_declare_lakes(graph, inputs, fine, basins, water.lakes, intact_ids),
        notes=graph.select_field(edited, "notes"),
    )


def _declare_lakes(
    graph: StageGraph, inputs: WorldInputs, water: LocalStage, basins: GlobalStage, *unedited: GlobalStage
) -> GlobalStage:
    """`unedited` are the last arguments of `trace_lakes`."""
    grid = inputs.grid
    patches = graph.add_local(
        "water shores", lake_outlines.collect_lake_patches, water, BLOCK, grid=grid, halo=lake_outlines.HALO,
        is_table=True, cost=0.2,
    )  # fmt: skip
    padding = round(REGION_LAKE_PADDING * inputs.recipe.landscape_scale_m / grid.cell_m)
    # Exact instance counts need every block anyway.
    has_instances = any(layer.count for layer in inputs.recipe.scatter_layers.values())
    nearby_patches = Window(patches, padding, None if has_instances else inputs.region)
    return graph.add_global("water outlines", lake_outlines.trace_lakes, basins, nearby_patches, grid, *unedited)


def _mask_painted_catchments(hydrology: Hydrology, terrain: TerrainLayers) -> Raster:
    is_changed = np.abs(hydrology.terrain.height_m - terrain.height_m) > MIN_PAINTED_CHANGE_M
    return catchments.mask_catchments(hydrology, hydrology.flow.catchment_m2, is_changed)


def _rasterize_sculpt(layers: list[SculptLayer], grid: Grid) -> Raster:
    return Raster(grid, sum_sculpt_layers(layers, grid))


def _build_network(coarse: WaterLayers, hydrology: Hydrology) -> WaterNetwork:
    return WaterNetwork.from_water(coarse, hydrology.rivers, hydrology.features.lakes, hydrology.terrain.is_dry_basin)
