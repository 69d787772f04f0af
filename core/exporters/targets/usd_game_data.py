"""The prims of the `usd` target that only a game needs: prefabs, ground layers, splines, markers and the start."""

import math
from typing import Any

import numpy as np

from ...numerics.array_types import FloatArray
from ..formats.usda import encode_layer, format_array, format_extent, format_prim, format_schemas, format_text
from ..ground_layers import MAP_NAMES
from ..mesh_package import MeshPackage
from ..name_sanitization import make_unique_names, sanitize_identifier

GUIDE = 'uniform token purpose = "guide"'  # Renders omit the prim.


def select_variant(level: int) -> str:
    """Return the prim metadata that selects a level of detail."""
    return f'variants = {{ string LOD = "LOD{level}" }}'


def _format_transform(position_m: FloatArray, **operations: str) -> list[str]:
    """Return a translation, followed by `operations`: `name="type = value"`."""
    operations = {"translate": f"double3 = {format_array(np.array([position_m]), 3)[1:-1]}", **operations}
    order = ", ".join(f'"xformOp:{name}"' for name in operations)
    statements = [text.replace(" =", f" xformOp:{name} =") for name, text in operations.items()]
    return [*statements, f"uniform token[] xformOpOrder = [{order}]"]


def _format_collider(index: int, collider: dict[str, Any]) -> str:
    center_m, size_m = np.array(collider["center"]), np.array(collider["size"])
    if collider["shape"] == "convex":
        schemas = format_schemas("PhysicsCollisionAPI", "PhysicsMeshCollisionAPI")
        return format_prim('over "Mesh0"', ['uniform token physics:approximation = "convexHull"'], [schemas])
    if collider["shape"] == "box":
        prim_type, size_m = "Cube", np.ones(3)
        body = ["double size = 1", *_format_transform(center_m, scale=f"float3 = {tuple(collider['size'])}")]
    else:
        prim_type = "Capsule"
        body = [f"double radius = {size_m[0] / 2:.4f}", f"double height = {size_m[1] - size_m[0]:.4f}"]
        body += ['uniform token axis = "Y"', *_format_transform(center_m)]
    body += [GUIDE, format_extent(np.array([-size_m, size_m]) / 2)]
    return format_prim(f'def {prim_type} "Collider{index}"', body, [format_schemas("PhysicsCollisionAPI")])


def encode_prefab(_stem: str, entry: dict[str, Any]) -> bytes:
    """Return an asset with its colliders, and a variant set named LOD that selects the viewport's model."""
    paths, distances_m = ([lod[key] for lod in entry["lods"]] for key in ("file", "max_distance_m"))
    variants = [
        format_prim(f'"LOD{index}"', metadata=[f"prepend references = @../{path}@"]) for index, path in enumerate(paths)
    ]
    body = [
        f"custom float[] lodMaxDistances = {distances_m}",
        format_prim('variantSet "LOD" =', variants),
        *(_format_collider(index, collider) for index, collider in enumerate(entry["colliders"])),
    ]
    return encode_layer("Model", body, [select_variant(paths.index(entry["file"])), 'prepend variantSets = "LOD"'])


def _format_named_prims(prim_type: str, bodies: dict[str, list[str]]) -> list[str]:
    """Return a prim for each body, with its key as the display name."""
    return [
        format_prim(f'def {prim_type} "{identifier}"', bodies[name], [f"displayName = {format_text(name)}"])
        for name, identifier in make_unique_names(bodies, sanitize_identifier).items()
    ]


def format_level_prims(package: MeshPackage) -> list[str]:
    """Return the children of /World that have the splines, markers, ground layers and player start."""
    features, translate_points = package.features, package.frame.translate_points
    splines = {
        spline.name: [
            GUIDE,
            f'custom token kindName = "{spline.kind}"',
            'uniform token type = "linear"',
            f"int[] curveVertexCounts = [{len(spline.points_m)}]",
            f"point3f[] points = {format_array(translate_points(spline.points_m), 3)}",
            f'float[] widths = {format_array(spline.widths_m, 3)} (interpolation = "vertex")',
            format_extent(translate_points(spline.points_m), float(spline.widths_m.max()) / 2),
        ]
        for spline in features.splines
    }
    markers = {
        marker.name: [
            f'custom token kindName = "{marker.kind}"',
            f"custom float radius = {marker.radius_m:.3f}",
            *_format_transform(translate_points(marker.position_m)),
        ]
        for marker in features.markers
    }
    layers = {
        entry["layer"]: [
            f"custom float tileSize = {entry['tile_size_m']}",
            f"custom color3f meanColor = {entry['mean_color']}",
            *(f"custom asset {name}Map = @./{entry[name]}@" for name in MAP_NAMES),
        ]
        for entry in package.metadata["ground_textures"]
    }
    yaw_deg = math.degrees(features.player_start.yaw_rad)
    return [
        format_prim('def Scope "Splines"', _format_named_prims("BasisCurves", splines)),
        format_prim('def Scope "Markers"', _format_named_prims("Xform", markers)),
        format_prim('def Scope "GroundLayers"', _format_named_prims("Scope", layers)),
        format_prim('def Xform "PlayerStart"', _format_transform(package.start_m, rotateY=f"float = {yaw_deg:.3f}")),
    ]
