"""The stages of climate, biomes, dunes, land cover and color."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..config.recipe import Recipe
from ..config.sections.biomes import Biome
from ..config.sections.land_cover import ROAD_LAYER, WEIGHT_LAYERS
from ..ecology import dunes
from ..ecology.albedo import build_palette
from ..ecology.biome_masks import BiomeMask, prepare_biome_mask, select_biome_masks
from ..ecology.biomes import DEFAULT_BIOME_NAME
from ..ecology.cover_statistics import compute_cover_statistics, compute_overview
from ..ecology.height_range import HeightRange
from ..ecology.land_cover import list_extra_layers
from ..ecology.regional_climate import compute_regional_climate
from ..ecology.scatter_density import DensityRule
from ..ecology.surface import SurfaceLayers, SurfaceParameters, compute_surface, get_surface_halo
from ..graph import BLOCK, GlobalStage, LocalStage, PerBlock, Raster, Stage, StageGraph
from ..graph.blocks import get_covering_window
from ..graph.rasters import crop_rasters
from ..hydrology.layers import WaterClass, WaterLayers
from ..hydrology.shore_constraints import apply_height_change
from ..infrastructure.land_use import tint_fields
from ..numerics.array_types import ArrayRef, FloatArray
from ..numerics.float16 import encode_float16
from ..raster.grid import Grid
from ..raster.resampling import resize_to_grid
from ..terrain.geology import Geology
from ..terrain.layers import TerrainLayers
from .road_stages import RoadStages, declare_roads
from .scatter_stages import ScatterStages, declare_scatter
from .terrain_stages import TerrainStages
from .water_stages import WaterStages
from .world_inputs import WorldInputs

SHORE_HALO = 2  # Of `apply_height_change`.


@dataclass(frozen=True)
class StatisticsStages:
    """What the edited world takes from the unedited one."""

    regional: GlobalStage
    overview: GlobalStage
    height_m: LocalStage  # Before dunes.
    style_range: GlobalStage | None


@dataclass(frozen=True)
class EcologyStages:
    ground: LocalStage  # The final WaterLayers, with dunes and roads.
    weights: LocalStage  # uint8 rasters by layer name.
    color: LocalStage
    maps: list[LocalStage]  # Each gives some of World.maps: float16 rasters by name.
    instances: Stage  # A list of Instances: that of a local stage with `is_table`.
    layer_names: GlobalStage  # The keys of World.weights, in order. A layer that no block has is zero.
    biome_names: GlobalStage  # For World.biomes.
    assets: GlobalStage  # For World.assets.
    notes: GlobalStage  # A list of messages.
    statistics: StatisticsStages
    scatter: ScatterStages
    roads: RoadStages


def declare_ecology(
    graph: StageGraph,
    inputs: WorldInputs,
    terrain: TerrainStages,
    water: WaterStages,
    unedited: EcologyStages | None,
) -> EcologyStages:
    """`unedited` is the result of the call for the unedited world, or None in that call."""
    recipe, grid, biomes = inputs.recipe, inputs.grid, inputs.recipe.biomes
    statistics = unedited.statistics if unedited else _declare_statistics(graph, inputs, water)
    masks = _declare_biome_masks(graph, inputs, inputs.masks if unedited else {})
    ground = _declare_dunes(graph, inputs, terrain, water, statistics, masks)
    roads = declare_roads(graph, inputs, water, ground, terrain.lock, unedited.roads if unedited else None)
    paved, cleared, openness, crop = (
        roads.cover and graph.select_field(roads.cover, name)
        for name in ("paved_proximity_m", "cleared_proximity_m", "openness", "crop")
    )
    clearing = None
    if unedited and (mask := inputs.masks.get("masks.clearing")):
        clearing = graph.add_global("cover clearing", _resize_mask, mask.values, grid)
    rules = {
        name: DensityRule.from_layer(kind, recipe.scatter_layers[name]) for name, kind in recipe.scatter_kinds.items()
    }
    parameters = graph.add_global(
        "cover parameters", SurfaceParameters, recipe.seed, recipe.cover, biomes, rules,
        Geology(recipe.seed, recipe.erosion, recipe.landscape_scale_m),
        graph.add_global("cover palette", build_palette, recipe.colors, biomes, recipe.ramps, statistics.style_range),
        statistics.regional,
        graph.add_global("cover statistics", compute_cover_statistics, recipe.seed, statistics.overview, recipe.cover),
    )  # fmt: skip
    surface = graph.add_local(
        "cover", compute_surface, parameters, BLOCK, roads.ground, graph.select_field(terrain.fine, "sediment_m"),
        terrain.landmark_biomes, PerBlock(masks, select_biome_masks), PerBlock(clearing, _select_nonzero_window),
        terrain.clearing, paved, openness,
        grid=grid, halo=get_surface_halo(recipe.landscape_scale_m, rules, grid.cell_m), cost=3,
    )  # fmt: skip
    block_biomes = graph.add_local("cover biomes", _list_block_biomes, surface, grid=grid, is_table=True, cost=0.1)
    present_biomes = graph.add_global(
        "cover biome list", _list_present_biomes, biomes, block_biomes if recipe.has_biomes else []
    )
    scatter = declare_scatter(
        graph, inputs, roads.ground, cleared, graph.select_field(surface, "scatter_ground"),
        graph.select_field(statistics.regional, "model"), present_biomes, unedited.scatter if unedited else None,
    )  # fmt: skip
    maps = [
        graph.add_local("cover erosion maps", _make_erosion_maps, terrain.fine, grid=grid, cost=0.1),
        graph.add_local("cover maps", _make_surface_maps, surface, biomes, present_biomes, grid=grid, cost=0.1),
    ]
    weights, color = graph.select_field(surface, "weights"), graph.select_field(surface, "color")
    if crop and recipe.colors.style == "natural":
        color = graph.add_local("cover fields", tint_fields, color, weights, crop, grid=grid, cost=0.1)
    has_roads = bool(
        recipe.paths or recipe.settlements.count or recipe.settlements.sites or inputs.stored_features.roads
    )
    return EcologyStages(
        ground=roads.ground,
        weights=weights,
        color=color,
        maps=maps,
        instances=scatter.instances,
        layer_names=graph.add_global("cover layer names", _list_layer_names, present_biomes, has_roads),
        biome_names=graph.add_global("cover biome names", _list_biome_names, present_biomes),
        assets=scatter.assets,
        notes=scatter.notes,
        statistics=statistics,
        scatter=scatter,
        roads=roads,
    )


def _declare_statistics(graph: StageGraph, inputs: WorldInputs, water: WaterStages) -> StatisticsStages:
    recipe = inputs.recipe
    regional = graph.add_global(
        "climate", compute_regional_climate, recipe.seed, water.coarse, inputs.grid.size_m, recipe.landscape_scale_m,
        inputs.sea_level_m, recipe.cover.moisture, recipe.cover.moisture_scale_m, recipe.climate, cost=3,
    )  # fmt: skip
    overview = graph.add_global(
        "climate overview", compute_overview, recipe.seed, water.coarse, regional, recipe.biomes
    )
    style_range = None
    if recipe.colors.style != "natural":  # Its bands divide the exact range, as those of the exported maps do.
        ranges = graph.add_local("climate ranges", _measure_height_range, water.fine, grid=inputs.grid, is_table=True)
        style_range = graph.add_global("climate range", HeightRange.merge, ranges)
    return StatisticsStages(regional, overview, graph.select_field(water.fine, "height_m"), style_range)


def _measure_height_range(water: WaterLayers) -> HeightRange:
    return HeightRange.from_heights(water.height_m, water.water_class != WaterClass.DRY.value)


def _declare_biome_masks(graph: StageGraph, inputs: WorldInputs, images: dict[str, ArrayRef]) -> GlobalStage:
    recipe = inputs.recipe
    masks = {
        biome.name: graph.add_global(
            f"climate mask {biome.name}", prepare_biome_mask, mask.values, inputs.grid, recipe.landscape_scale_m
        )
        for index, biome in enumerate(recipe.biomes)
        if (mask := images.get(f"biomes.{index}.mask"))
    }
    return graph.add_global(
        "climate masks", lambda names, *values: dict(zip(names, values, strict=True)), list(masks), *masks.values()
    )


def _can_have_dunes(recipe: Recipe) -> bool:
    if recipe.heightmap.file and not recipe.erosion.strength:
        return False  # The heights of a file without erosion are taken as they are.
    return any(
        biome.dunes_m and (biome.mask or (recipe.landmarks if biome.place == "painted" else recipe.climate.biomes))
        for biome in recipe.biomes
    )


def _declare_dunes(
    graph: StageGraph,
    inputs: WorldInputs,
    terrain: TerrainStages,
    water: WaterStages,
    statistics: StatisticsStages,
    masks: GlobalStage,
) -> LocalStage:
    """Return the stage of the WaterLayers with dunes."""
    recipe, grid = inputs.recipe, inputs.grid
    if not _can_have_dunes(recipe):
        return water.fine
    heights_m = {biome.name: biome.dunes_m for biome in recipe.biomes if biome.dunes_m}
    wavelength_m = dunes.get_wavelength_m(heights_m, grid.cell_m)
    field = graph.add_global(
        "climate dune field",
        dunes.compute_dune_field,
        statistics.regional,
        statistics.overview,
        heights_m,
        wavelength_m,
    )
    return graph.add_local(
        "climate dunes", partial(_add_dunes, recipe.seed, inputs.sea_level_m), field, BLOCK, water.fine,
        statistics.height_m, terrain.resurfaced, terrain.landmark_biomes, PerBlock(masks, select_biome_masks),
        grid=grid, halo=dunes.get_dune_halo(wavelength_m, grid.cell_m) + SHORE_HALO,
    )  # fmt: skip


def _add_dunes(
    seed: int,
    sea_level_m: float | None,
    field: dunes.DuneField,
    block: Grid,
    water: WaterLayers,
    unedited_height_m: FloatArray,
    resurfaced: FloatArray | None,
    landmark_weights: dict[str, FloatArray] | None,
    masks: dict[str, BiomeMask],
) -> WaterLayers:
    grid = get_covering_window(water.grid, block, SHORE_HALO)
    result = dunes.compute_dunes(seed, field, grid, water, unedited_height_m, landmark_weights or {}, masks)
    retained = 1.0 if resurfaced is None else 1.0 - resurfaced[water.grid.get_slices(grid)]
    water = crop_rasters(water, water.grid, grid)
    if result:
        offset_m, sand = (values * retained for values in result)
        water = apply_height_change(water, water.height_m + offset_m, sea_level_m)
        water = replace(water, catchment_m2=water.catchment_m2 * np.square(1.0 - sand))  # Dunes bury dry channels.
    block_water: WaterLayers = crop_rasters(water, grid, block, copy=True)
    return block_water


def _resize_mask(mask: FloatArray, grid: Grid) -> Raster:
    return Raster(grid, resize_to_grid(mask, grid, grid))


def _select_nonzero_window(raster: Raster | None, window: Grid) -> FloatArray | None:
    values = raster.values[raster.grid.get_slices(window)] if raster else None
    return values if values is not None and values.any() else None


def _list_block_biomes(surface: SurfaceLayers) -> list[int]:
    return surface.biome_indices


def _list_present_biomes(biomes: tuple[Biome, ...], block_indices: list[list[int]]) -> list[Biome]:
    return [biomes[index - 1] for index in sorted(set().union(*block_indices)) if index]


def _list_biome_names(present_biomes: list[Biome]) -> list[str]:
    return [DEFAULT_BIOME_NAME, *(biome.name for biome in present_biomes)]


def _list_layer_names(present_biomes: list[Biome], has_roads: bool) -> list[str]:
    return [*WEIGHT_LAYERS, *list_extra_layers(present_biomes), *[ROAD_LAYER] * has_roads]


def _make_erosion_maps(terrain: TerrainLayers) -> dict[str, FloatArray]:
    return {"wear_m": encode_float16(terrain.wear_m), "sediment_m": encode_float16(terrain.sediment_m)}


def _make_surface_maps(
    surface: SurfaceLayers, biomes: tuple[Biome, ...], present_biomes: list[Biome]
) -> dict[str, FloatArray]:
    """The map "biome" indexes the biomes that the world has."""
    map_indices = np.array([0, *np.cumsum([biome in present_biomes for biome in biomes])], np.float16)
    densities = {f"{name}_density": density for name, density in surface.scatter_ground.densities.items()}
    return {**surface.maps, "biome": map_indices.take(surface.dominant_biome), **densities}
