"""The `gltf` target: the entire world in one file, its view from the player start, and its levels of detail."""

import math
from functools import partial
from typing import Any

from ...geometry.mesh import Model, Models
from ...numerics.parallel import map_parallel
from ...world import World
from .. import instance_tables
from ..formats import glb
from ..formats.lazy_files import LazyFiles
from ..mesh_package import MeshPackage
from ..package import MeshFormat

FIELD_OF_VIEW_DEG = 60  # Vertical. The screen coverages give the levels' distances in such a view.


def _encode_prefab(package: MeshPackage, stem: str, entry: dict[str, Any]) -> bytes:
    """Return an asset with its levels of detail (MSFT_lod) and its colliders."""
    asset, document = package.asset_models[entry["name"]], glb.GlbDocument()
    names = [f"{stem}_LOD{index}" for index in range(len(asset.levels))]
    meshes = [document.add_mesh(name, level.model) for name, level in zip(names, asset.levels, strict=True)]
    ids = [document.add_node(name, is_root=False, mesh=mesh) for name, mesh in zip(names[1:], meshes[1:], strict=True)]
    view_height_per_m = 2 * math.tan(math.radians(FIELD_OF_VIEW_DEG / 2))
    coverages = [(asset.size_m / (view_height_per_m * level.max_distance_m)) ** 2 for level in asset.levels]
    lod_properties: dict[str, Any] = {"extensions": {"MSFT_lod": {"ids": ids}}} if ids else {}
    document.add_node(stem, mesh=meshes[0], extras={"MSFT_screencoverage": coverages}, **lod_properties)
    colliders = []
    for index, collider in enumerate(entry["colliders"]):
        name, shape, (width_m, height_m, _) = f"Collider{index}", collider["shape"], collider["size"]
        # Godot reads `radius`, which the specification has since split in two.
        radii = dict.fromkeys(("radius", "radiusBottom", "radiusTop"), width_m / 2)
        parameters: dict[str, dict[str, Any]] = {
            "box": {"size": collider["size"]},
            "capsule": {"height": round(height_m - width_m, 3), **radii},
            "convex": {"mesh": meshes[-1]},
        }
        translation = [0, 0, 0] if shape == "convex" else collider["center"]
        colliders.append(document.add_collider(name, shape, parameters[shape], translation=translation))
    document.add_static_body(colliders)
    return document.to_bytes()


def _add_level_features(document: glb.GlbDocument, package: MeshPackage) -> None:
    """Add empty nodes. glTF has no curves, so a spline's points are in its node's extras."""
    features, add_child = package.features, partial(document.add_node, is_root=False)

    def convert_points(points_m: Any) -> Any:
        return package.frame.translate_points(points_m).round(3).tolist()

    splines = [
        add_child(
            spline.name,
            extras={"kind": spline.kind, "points": convert_points(spline.points_m), "widths": spline.widths_m.tolist()},
        )
        for spline in features.splines
    ]
    markers = [
        add_child(
            one.name, translation=convert_points(one.position_m), extras={"kind": one.kind, "radius": one.radius_m}
        )
        for one in features.markers
    ]
    document.add_group("Splines", splines)
    document.add_group("Markers", markers)
    half_yaw_rad = features.player_start.yaw_rad / 2
    rotation = [0.0, math.sin(half_yaw_rad), 0.0, math.cos(half_yaw_rad)]
    document.add_node("PlayerStart", translation=package.start_m.round(3).tolist(), rotation=rotation)


def _encode_world(package: MeshPackage, is_start_view: bool) -> bytes:
    """With `is_start_view`, each tile and instance has the level of detail that it has from the player start."""
    document, colliders = glb.GlbDocument(), []

    def add_solid_model(name: str, model: Model) -> None:
        if (mesh_index := document.add_model(name, model)) is not None:
            colliders.append(document.add_collider(f"Collider_{name}", "trimesh", {"mesh": mesh_index}))

    for tile in package.tiles:
        add_solid_model(tile.name, tile.build_model(package.select_start_level(tile) if is_start_view else 0))
    for name, model in package.water_models.items():
        document.add_model(name, model)
    for name, model in package.structure_models.items():
        add_solid_model(name, model)
    instances_by_asset = instance_tables.group_instances_by_asset(package.world, package.frame)
    for name, asset in package.asset_models.items():
        instances = instances_by_asset[name]
        if not is_start_view:
            document.add_model(name, asset.main_model, instances)
            continue
        level_indices = asset.select_levels(instances, package.start_m)
        for index, level in enumerate(asset.levels):
            document.add_model(f"{name}_LOD{index}", level.model, instances[level_indices == index])
    document.add_static_body(colliders)
    _add_level_features(document, package)
    return document.to_bytes()


def make_files(world: World, model_overrides: Models) -> LazyFiles:
    """Return the target's files. `model_overrides` replaces proxies by asset name."""
    package = MeshPackage(world, MeshFormat("glb", glb.make_model_files), model_overrides)
    package.add_prefabs("glb", partial(_encode_prefab, package))
    # Fill the cached property now; otherwise each level's thread would recompute it.
    map_parallel(lambda tile: tile.material, package.tiles)

    def encode_level(level: int) -> bytes:
        return glb.encode_models({tile.name: tile.build_model(level) for tile in package.tiles})

    level_files: LazyFiles = {
        "World.glb": partial(_encode_world, package, is_start_view=False),
        **{f"Terrain_LOD{level}.glb": partial(encode_level, level) for level in package.levels[1:]},
    }
    return {
        **level_files,
        "Start.glb": partial(_encode_world, package, is_start_view=True),
        "instances/.gdignore": bytes,  # Otherwise Godot imports the CSV file as translations.
        **package.finalize_mesh_files(levels=list(level_files), start_view="Start.glb"),
    }
