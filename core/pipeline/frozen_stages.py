"""The stages of a frozen world, whose stored rasters take the place of the generated terrain and water."""

from dataclasses import replace
from typing import Any

from msgspec import structs

from ..config.sections.settlements import SettlementSettings
from ..ecology.instance_edits import apply_instance_edits
from ..frozen import stored_layers
from ..frozen.blending import blend_surface
from ..graph import GlobalStage, Raster, StageGraph, Window
from ..hydrology.layers import WaterLayers
from ..hydrology.parameters import HydrologyParameters
from ..infrastructure.built_features import BuiltFeatures
from ..numerics.array_types import FloatArray
from ..readers.instance_edits import InstanceEdits
from ..readers.sculpt_layers import IDENTITY_Z_TRANSFORM, Sculpt
from ..terrain.imported_heightfield import downsample_terrain, get_coarse_grid
from ..world import World
from .ecology_stages import declare_ecology
from .frozen_inputs import FrozenInputs
from .input_files import embed_input_files
from .modifier_stages import declare_modifiers
from .terrain_stages import TerrainStages, declare_catchment, declare_empty_layer
from .vertical_transform import transform_heights
from .water_stages import WaterStages, declare_edited_water, make_hydrology_parameters
from .world_assembly import declare_world
from .world_inputs import WorldInputs


def declare_frozen_stages(graph: StageGraph, frozen: FrozenInputs) -> GlobalStage:
    """Declare the stages that apply the later edits to the stored world, and return the stage of the World."""
    world = frozen.base.world
    if not frozen.has_surface_edits:
        return graph.add_global("assemble frozen", _finish_world, frozen, world)
    before_inputs, after_inputs = _make_surface_inputs(frozen)
    terrain, water = _declare_stored_ground(graph, world, make_hydrology_parameters(frozen.later_inputs))
    unedited = declare_ecology(graph, before_inputs.without_edits(), terrain, water, None)
    before = declare_world(
        graph, before_inputs, terrain, water, declare_ecology(graph, before_inputs, terrain, water, unedited)
    )
    terrain, water = _declare_edited_ground(graph, frozen, terrain, water)
    after = declare_world(
        graph, after_inputs, terrain, water, declare_ecology(graph, after_inputs, terrain, water, unedited)
    )
    blended = graph.add_global("cover blend", blend_surface, world, before, after, frozen.clearing_change, cost=10)
    return graph.add_global("assemble frozen", _finish_world, frozen, blended)


def _make_surface_inputs(frozen: FrozenInputs) -> tuple[WorldInputs, WorldInputs]:
    """Return the inputs of the ecology on the stored ground, without and with the later edits."""
    recipe, later_recipe = frozen.inputs.recipe, frozen.later_inputs.recipe
    # The stored ground has its dunes already, and the grades of its paths.
    frozen_paths = tuple(structs.replace(path, grading=0.0) for path in frozen.base.world.recipe.paths)
    recipe = structs.replace(
        recipe,
        biomes=tuple(structs.replace(biome, dunes_m=0.0) for biome in recipe.biomes),
        water=later_recipe.water,
        paths=frozen_paths,
        settlements=SettlementSettings(),
    )
    inputs = replace(frozen.inputs, recipe=recipe, files={}, sculpt=Sculpt(), instance_edits=InstanceEdits())
    if (stored := frozen.base.world).roads or stored.settlements:  # An earlier format has only the recipe's paths.
        features = BuiltFeatures(stored.roads, stored.settlements)
        inputs = replace(inputs, stored_features=features, stored_path_count=len(frozen_paths))
    masks = {key: mask for key, mask in inputs.masks.items() if key != "masks.clearing"}
    return (
        replace(inputs, masks=masks | ({"masks.clearing": frozen.base.clearing} if frozen.base.clearing else {})),
        replace(inputs, recipe=structs.replace(recipe, paths=frozen_paths + later_recipe.paths)),
    )


def _declare_stored_ground(
    graph: StageGraph, world: World, parameters: HydrologyParameters
) -> tuple[TerrainStages, WaterStages]:
    grid = world.grid
    layers = graph.add_global("read stored terrain", stored_layers.get_terrain_layers, world)
    coarse = graph.add_global("read stored coarse terrain", downsample_terrain, layers, cost=20)
    biomes = graph.add_local(
        "read stored biomes", _compute_landmark_biomes, Window(Raster(grid, world.maps["biome"])), world.biomes,
        world.recipe.biomes, grid=grid, halo=stored_layers.BIOME_HALO, cost=0.1,
    )  # fmt: skip
    terrain = TerrainStages(
        coarse_grid=get_coarse_grid(grid),
        coarse=coarse,
        fine=declare_catchment(graph, Window(layers), coarse, grid),
        landmark_biomes=biomes,
        resurfaced=declare_empty_layer(graph, grid),
        clearing=declare_empty_layer(graph, grid),
        coast=graph.add_global("read stored coast", lambda: None),
        thumbnails=graph.add_global("read stored thumbnails", dict),
        notes=graph.add_global("read stored notes", list),
    )
    water = graph.add_global("read stored water", stored_layers.classify_stored_water, world)
    coarse_water = graph.add_global("read stored coarse water", stored_layers.downsample_water, water, coarse)
    catchment_m2 = graph.select_field(terrain.fine, "catchment_m2")
    dry_basins = graph.add_global("read stored dry basins", stored_layers.find_dry_basins, world)
    return terrain, WaterStages(
        coarse=coarse_water,
        fine=graph.add_local(
            "water frozen blocks", _attach_catchment, Window(water), catchment_m2, grid=grid, cost=0.1
        ),
        rivers=graph.add_global("read stored rivers", list, world.rivers),
        lakes=graph.add_global("read stored lakes", list, world.lakes),
        network=graph.add_global(
            "water graph", stored_layers.build_network, world, coarse_water, dry_basins, parameters
        ),
        dry_basins=dry_basins,
        notes=terrain.notes,
    )


def _declare_edited_ground(
    graph: StageGraph, frozen: FrozenInputs, terrain: TerrainStages, water: WaterStages
) -> tuple[TerrainStages, WaterStages]:
    inputs, sculpt_m = frozen.later_inputs, frozen.sculpt_offset_m
    modifiers = declare_modifiers(graph, inputs, terrain, water.coarse, water.fine)
    sculpt = None if sculpt_m is None else Raster(inputs.grid, sculpt_m)
    return modifiers.terrain, declare_edited_water(graph, inputs, water, modifiers, sculpt)


def _compute_landmark_biomes(biome_map: Raster, *arguments: Any) -> dict[str, FloatArray] | None:
    return stored_layers.compute_landmark_biomes(biome_map.values, *arguments) or None


def _attach_catchment(water: WaterLayers, catchment_m2: FloatArray) -> WaterLayers:
    return replace(water, catchment_m2=catchment_m2)


def _finish_world(frozen: FrozenInputs, world: World) -> World:
    inputs = frozen.inputs
    if frozen.z_transform != IDENTITY_Z_TRANSFORM:
        world = transform_heights(world, *frozen.z_transform)
    instances, assets = apply_instance_edits(
        inputs.instance_edits, world.instances, world.assets, world.height_m, world.grid
    )
    return replace(
        world, recipe=inputs.recipe, inputs=embed_input_files(inputs.files), instances=instances, assets=assets
    )
