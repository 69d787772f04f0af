"""The `usd` target: a stage that references one layer for each terrain tile, water mesh and model."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from ...geometry.mesh import Models
from ...numerics.parallel import map_parallel
from ...world import Instances, World
from .. import instance_tables
from ..formats import usda
from ..formats.lazy_files import LazyFiles
from ..formats.usda import format_array, format_prim
from ..mesh_package import MeshPackage
from ..mesh_tiles import MeshTile
from ..name_sanitization import sanitize_identifier
from ..package import MeshFormat
from .usd_game_data import encode_prefab, format_level_prims, select_variant


def _format_reference(name: str, layer_path: str, body: Iterable[str] = (), *metadata: str) -> str:
    references = [f"prepend references = @./{layer_path}@"] if layer_path else []
    return format_prim(f'def Xform "{name}"', body, [*references, *metadata])


def _encode_tile_layer(package: MeshPackage, tile: MeshTile, material_prim: str) -> bytes:
    """Return a layer with a variant set named LOD, one mesh per variant, which Unreal imports as levels of detail."""
    variants = []
    for level in package.levels:
        model = tile.build_model(level)
        mesh_prims = [usda.format_mesh(f"LOD{level}", model, ["/Tile/Material"], is_solid=True)] if model else []
        variants.append(format_prim(f'"LOD{level}"', mesh_prims))
    weight_maps = [
        f"custom asset weights:{stem} = @../weight/{stem}{tile.raster_tile.suffix}.png@"
        for stem in package.layer_stems.values()
    ]
    body = [*weight_maps, material_prim, format_prim('variantSet "LOD" =', variants)]
    return usda.encode_layer("Tile", body, [select_variant(0), 'prepend variantSets = "LOD"'])


def _format_prototypes(stem: str, prototypes: dict[str, str], prototype_indices: np.ndarray) -> list[str]:
    """Return the statements of the instancer `stem` that declare `prototypes`, which are prims by name."""
    paths = ", ".join(f"</World/Instances/{stem}/Prototypes/{name}>" for name in prototypes)
    return [
        f"rel prototypes = [{paths}]",
        f"int[] protoIndices = {format_array(prototype_indices)}",
        format_prim('def Scope "Prototypes"', prototypes.values()),
    ]


def _format_instancer(display_name: str, stem: str, prefab_path: str, instances: Instances) -> str:
    orientations = format_array(np.roll(instances.rotation, 1, axis=1), 6)
    body = [
        f"point3f[] positions = {format_array(instances.position_m, 3)}",
        f"quath[] orientations = {orientations}",  # For readers older than USD 24.03.
        f"quatf[] orientationsf = {orientations}",
        f"float3[] scales = {format_array(np.repeat(instances.scale[:, None], 3, axis=1), 4)}",
        *_format_prototypes(stem, {stem: _format_reference(stem, prefab_path)}, np.zeros(len(instances), int)),
    ]
    return format_prim(f'def PointInstancer "{stem}"', body, [f"displayName = {usda.format_text(display_name)}"])


def _encode_start_view(package: MeshPackage) -> bytes:
    """Return a layer over World.usda that gives each tile and instance its level as seen from the player start."""
    instances_by_asset, instancer_prims = instance_tables.group_instances_by_asset(package.world, package.frame), []
    for entry in package.metadata["assets"]:
        if not entry["count"] or not entry["prefab"]:
            continue
        stem, asset = package.asset_stems[entry["name"]], package.asset_models[entry["name"]]
        levels = asset.select_levels(instances_by_asset[entry["name"]], package.start_m)
        # The main level is the prototype of World.usda, which would otherwise be left without an instance.
        names = [stem if index == asset.main_level else f"{stem}_LOD{index}" for index in range(len(asset.levels))]
        prototypes = {
            name: _format_reference(name, "" if name == stem else entry["prefab"], (), select_variant(index))
            for index, name in enumerate(names)
        }
        body = [
            f"int64[] invisibleIds = {format_array(np.flatnonzero(levels == len(names)))}",
            *_format_prototypes(stem, prototypes, np.minimum(levels, len(names) - 1)),
        ]
        instancer_prims.append(format_prim(f'over "{stem}"', body))
    tile_prims = [
        format_prim(f'over "{tile.name}"', metadata=[select_variant(package.select_start_level(tile))])
        for tile in package.tiles
    ]
    overrides = [format_prim('over "Terrain"', tile_prims), format_prim('over "Instances"', instancer_prims)]
    return usda.encode_layer("World", overrides, sublayer_path="World.usda")


def make_files(world: World, model_overrides: Models) -> LazyFiles:
    """Return the target's files. `model_overrides` replaces proxies by asset name."""
    package = MeshPackage(world, MeshFormat("usda", usda.make_model_files, sanitize_identifier), model_overrides)
    package.add_prefabs("usda", encode_prefab)
    output_files: LazyFiles = {"Start.usda": partial(_encode_start_view, package)}
    tile_prims = []
    for tile, material in zip(package.tiles, map_parallel(lambda tile: tile.material, package.tiles), strict=True):
        material_prim, texture_files = usda.build_material("/Tile/Material", material, f"terrain/{tile.name}")
        layer_path = f"terrain/{tile.name}.usda"
        output_files |= {layer_path: partial(_encode_tile_layer, package, tile, material_prim), **texture_files}
        tile_prims.append(_format_reference(tile.name, layer_path))
    water_prims = [
        _format_reference(name, package.add_mesh(f"water/{name}", model))
        for name, model in package.water_models.items()
    ]
    solid_mesh = format_prim('over "Mesh0"', metadata=[usda.format_schemas("PhysicsCollisionAPI")])
    structure_prims = [
        _format_reference(name, package.add_mesh(f"roads/{name}", model), [solid_mesh])
        for name, model in package.structure_models.items()
    ]

    def encode_stage() -> bytes:
        instances_by_asset = instance_tables.group_instances_by_asset(world, package.frame)
        instancer_prims = [
            _format_instancer(name, package.asset_stems[name], asset["prefab"], instances_by_asset[name])
            for name, asset in zip(world.assets, package.metadata["assets"], strict=True)
            if asset["count"]
        ]
        groups = {"Terrain": tile_prims, "Water": water_prims, "Instances": instancer_prims}
        groups |= {"Structures": structure_prims} if structure_prims else {}
        group_prims = [format_prim(f'def Xform "{name}"', body) for name, body in groups.items()]
        return usda.encode_layer("World", [*group_prims, *format_level_prims(package)])

    common_files = package.finalize_mesh_files(stage="World.usda", start_view="Start.usda")
    return {"World.usda": encode_stage, **output_files} | common_files
