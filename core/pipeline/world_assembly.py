"""The stages that assemble the blocks into the arrays of a World."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..ecology.instance_edits import apply_instance_edits
from ..graph import GlobalStage, LocalStage, Mosaic, StageGraph, Unassembled, Window
from ..infrastructure.ground_fitting import FittedFeatures, add_features
from ..numerics.array_types import IntArray
from ..readers.sculpt_layers import IDENTITY_Z_TRANSFORM
from ..world import Instances, World
from .ecology_stages import EcologyStages
from .input_files import embed_input_files
from .raster_buffers import RasterBuffers
from .resource_estimate import is_large_world
from .terrain_stages import TerrainStages
from .vertical_transform import transform_heights
from .water_stages import WaterStages
from .world_inputs import WorldInputs


def declare_world(
    graph: StageGraph,
    inputs: WorldInputs,
    terrain: TerrainStages,
    water: WaterStages,
    ecology: EcologyStages,
    buffers: RasterBuffers | None = None,
) -> GlobalStage:
    """Declare the stage whose result is the World. Each field is assembled alone, so that its blocks are freed.

    For a region, only the rasters are cropped: `crop_world` does the rest.
    With `buffers`, which requires the whole grid, only the blocks that differ from their content are copied.
    """

    def assemble_blocks(name: str, stage: LocalStage) -> GlobalStage:
        if buffers:
            return graph.add_global(name, Mosaic.split_result, Unassembled(stage))
        return graph.add_global(name, lambda rasters: rasters, Window(stage, region=inputs.region))

    map_stages = ecology.maps
    if is_large_world(inputs.grid) and not inputs.region:  # The other maps would take a third of the disk space.
        map_stages = [graph.add_local("cover occlusion", _select_occlusion, *map_stages, grid=inputs.grid, cost=0.0)]
    maps = [assemble_blocks(f"assemble maps {index}", stage) for index, stage in enumerate(map_stages)]
    fields: dict[str, Any] = {
        "height_m": assemble_blocks("assemble height", graph.select_field(ecology.ground, "height_m")),
        "water_m": assemble_blocks("assemble water", graph.select_field(ecology.ground, "surface_m")),
        "weights": graph.add_global(
            "assemble weights", _sort_weights, assemble_blocks("assemble layers", ecology.weights), ecology.layer_names
        ),
        "color": assemble_blocks("color", ecology.color),
        "maps": graph.add_global("assemble maps", _merge_maps, *maps),
        "thumbnails": terrain.thumbnails,
        "rivers": water.rivers,
        "lakes": water.lakes,
        "assets": ecology.assets,
        "instances": graph.add_global(
            "assemble instances", Instances.concatenate, Window(ecology.instances, 1, inputs.region)
        ),
        "biomes": ecology.biome_names,
        "notes": graph.add_global(
            "assemble notes", _merge_notes, inputs.notes, terrain.notes, water.notes, ecology.notes
        ),
    }
    return graph.add_global(
        "assemble", _make_world, inputs, buffers, ecology.roads.features, list(fields), *fields.values()
    )


def _sort_weights(weights: dict[str, IntArray], layer_names: list[str]) -> dict[str, IntArray]:
    shape = next(iter(weights.values())).shape
    return {name: weights[name] if name in weights else np.zeros(shape, np.uint8) for name in layer_names}


def _merge_maps(*maps: dict[str, Any]) -> dict[str, Any]:
    return {name: values for rasters in maps for name, values in rasters.items()}


def _select_occlusion(*maps: dict[str, Any]) -> dict[str, Any]:
    return {"occlusion": _merge_maps(*maps)["occlusion"]}


def _merge_notes(*notes: list[str]) -> list[str]:
    return [note for stage_notes in notes for note in stage_notes]


def _make_world(
    inputs: WorldInputs,
    buffers: RasterBuffers | None,
    built: FittedFeatures | None,
    field_names: list[str],
    *field_values: Any,
) -> World:
    world = World(
        recipe=inputs.recipe,
        region=inputs.region,
        sea_level_m=inputs.sea_level_m,
        inputs=embed_input_files(inputs.files),
        **dict(zip(field_names, field_values, strict=True)),
    )
    if buffers:
        world = buffers.assemble_world(world)
    if built:
        world = add_features(world, built)
    if inputs.sculpt.z_transform != IDENTITY_Z_TRANSFORM:
        world = transform_heights(world, *inputs.sculpt.z_transform)
    instances, assets = apply_instance_edits(
        inputs.instance_edits, world.instances, world.assets, world.height_m, inputs.grid, inputs.region
    )
    return replace(world, instances=instances, assets=assets)
