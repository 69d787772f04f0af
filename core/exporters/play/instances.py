"""Each asset's transforms, levels of detail and colliders, for scripts/instances.gd."""

import io
import math
from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image

from ....proxies.plants import species
from ...geometry.coordinate_systems import directions_from_blender
from ...geometry.mesh import Material, MeshPart, Models
from ...geometry.quaternions import rotate_by_quaternions
from ...numerics.array_types import FloatArray, IntArray
from ...visualization import instance_attributes
from ...world import Instances, World
from ..asset_models import AssetModel
from ..formats.godot_scene import sanitize_node_name
from ..name_sanitization import make_unique_names, sanitize_file_stem
from .environment import SHADOW_DISTANCE_M
from .meshes import VertexArrays, convert_proxy_arrays
from .project import PlayProject
from .terrain import sample_terrain_m

MIN_CHUNK_SIZE_M, MORTON_BITS = 16.0, 15
MAX_CHUNK_SIZE_RATIO = 0.9  # To the distance at which a chunk is split. Smaller chunks need more draw calls.
MAX_DISTANCE_RATIO = 3.5  # Between the farthest and the nearest distance at which chunks of one size are drawn.


def compute_morton_codes(positions_m: FloatArray) -> IntArray:
    """Interleave the bits of the column and the row of the smallest chunk at each position."""
    column, row = np.clip(positions_m[:, ::2] // MIN_CHUNK_SIZE_M, 0, 2**MORTON_BITS - 1).astype(np.int32).T
    codes = np.zeros(len(column), np.int32)
    for bit in range(MORTON_BITS):
        codes |= ((column >> bit & 1) | (row >> bit & 1) << 1) << 2 * bit
    return codes


def plan_depths(max_distances_m: list[float], span_m: float) -> list[dict[str, float]]:
    """Return the quadtree's depths, the coarsest first, for levels of detail that end at `max_distances_m`."""

    def get_size_exponent(distance_m: float) -> int:
        exponent = math.floor(math.log2(max(MAX_CHUNK_SIZE_RATIO * distance_m / MIN_CHUNK_SIZE_M, 1.0)))
        return min(exponent, MORTON_BITS)

    # Each row is a level, and the distance from which its chunks are drawn. Beyond the last level, nothing is.
    rows, cull_distance_m = [(0, 0.0)], max_distances_m[-1]
    for level, start_m in enumerate(max_distances_m[:-1], 1):
        rows.append((level, start_m))
        while (ratio := max_distances_m[level] / start_m) > MAX_DISTANCE_RATIO:
            start_m *= min(math.sqrt(ratio), MAX_DISTANCE_RATIO)
            rows.append((level, start_m))
    last_drawn_index, start_m = len(rows) - 1, 2 * cull_distance_m
    while start_m < span_m:
        rows.append((-1, start_m))
        start_m *= 2
    return [
        {
            "level": level,
            "shift": 2 * get_size_exponent(start_m or max_distances_m[0]),
            "split_distance_m": start_m,
            "cull_distance_m": cull_distance_m if index == last_drawn_index else 0.0,
            "casts_shadows": start_m < SHADOW_DISTANCE_M,
        }
        for index, (level, start_m) in enumerate(rows)
    ][::-1]


def _convert_generated_part(part: MeshPart) -> VertexArrays:
    """Return `part` with the colors of its atlas at the vertices. Green ones are translucent, as leaves."""
    with Image.open(io.BytesIO(part.material.color_png or b"")) as image:
        column, row = (part.uv * image.size).astype(int).T
        colors = (np.asarray(image)[row % image.height, column % image.width, :3] + 0.5) / 255
    colors = np.column_stack([colors, colors[:, 1] > colors[:, 0]])
    return VertexArrays(part.triangles, {"vertices": part.points_m, "normals": part.normals, "colors": colors})


def _describe_generated_levels(world: World, name: str, asset: AssetModel) -> dict[str, object]:
    kind, style = world.assets[name], world.recipe.models.style
    levels = [list(map(_convert_generated_part, level.model)) for level in asset.levels]
    if not species.is_grown(name, kind, style):  # The proxy itself has the masonry pattern.
        proxy = species.make_model(name, kind, style)
        levels[0] = [convert_proxy_arrays(replace(proxy, vertices_m=directions_from_blender(proxy.vertices_m)))]
    return {"levels": [[arrays.to_dictionary() for arrays in level] for level in levels], "materials": []}


def _describe_material(material: Material) -> dict[str, object]:
    return {
        "color": np.array([[*((1.0, 1.0, 1.0) if material.color_png else material.color), material.opacity]], float),
        "roughness": float(material.roughness),
        "color_image": material.color_png or b"",
        "normal_image": material.normal_png or b"",
        "cutout": material.cutout,
        "two_sided": material.two_sided,
        "repeats": material.repeats,
    }


def _describe_override_levels(asset: AssetModel) -> dict[str, object]:
    def describe_part(part: MeshPart) -> dict[str, object]:
        attributes = {"vertices": part.points_m, "normals": part.normals, "uv": part.uv}
        if part.tangents is not None:
            attributes["tangents"] = part.tangents.ravel()
        return VertexArrays(part.triangles, attributes).to_dictionary() | {"material": materials.index(part.material)}

    materials = list(dict.fromkeys(part.material for level in asset.levels for part in level.model))
    return {
        "levels": [list(map(describe_part, level.model)) for level in asset.levels],
        "materials": list(map(_describe_material, materials)),
    }


def _compute_asset_data(
    world: World, name: str, asset: AssetModel, is_override: bool, instances: Instances, variation: FloatArray
) -> dict[str, object]:
    position_m, codes = instances.position_m.astype(float), compute_morton_codes(instances.position_m)
    if world.assets[name] != "building":  # A building stands at its floor level.
        east_m, _, south_m = position_m.T
        bilinear_m = world.grid.sample_bilinear(world.height_m, east_m, south_m)
        position_m[:, 1] += sample_terrain_m(world, east_m, south_m) - bilinear_m
    axes = rotate_by_quaternions(instances.rotation[:, None], np.eye(3)) * instances.scale[:, None, None]
    matrices = np.dstack([axes.swapaxes(1, 2), position_m]).reshape(-1, 12)
    order, scale = np.argsort(codes, kind="stable"), max(float(np.median(instances.scale)), 0.01)
    return {
        "buffer": np.column_stack([matrices, np.ones((len(codes), 4)), variation])[order].ravel(),
        "codes": codes[order],
        # The second level casts the shadow of the first, which would be drawn again for each shadow cascade.
        "has_shadow_proxy": world.assets[name] in ("tree", "bush") and len(asset.levels) > 1 and not is_override,
        "max_scale": float(instances.scale.max()),
        "depths": plan_depths([max(scale * one.max_distance_m, 1.0) for one in asset.levels], world.grid.span_m),
        "colliders": [
            {
                "shape": one.shape,
                "center": one.center_m[None],
                "size": one.size_m[None],
                "points": one.points_m - one.center_m,
            }
            for one in asset.colliders
        ],
        **(_describe_override_levels(asset) if is_override else _describe_generated_levels(world, name, asset)),
    }


def _compute_variation(world: World) -> FloatArray:
    """Return each instance's color factor and snow cover."""
    kinds = np.array(list(world.assets.values()), str)[world.instances.asset, None]
    offset = np.maximum(instance_attributes.compute_color_variation(world) * 2 * world.recipe.models.variety, -0.75)
    rock_factor = instance_attributes.compute_bedrock_tint(world) * (1 + offset[:, 1:2])
    factor = np.select([kinds == "rock", kinds == "building"], [rock_factor, 1 + 0.3 * offset], 1 + offset)
    return np.column_stack([factor, instance_attributes.compute_snow_cover(world) * world.recipe.models.snow])


def _select_shader(name: str, kind: str) -> str:
    if kind == "rock":
        return "rock"
    return "plant" if species.select_species(name, kind) else "masonry"


def add_instances(project: PlayProject, asset_models: dict[str, AssetModel], model_overrides: Models) -> None:
    """Add a node for each asset that has a model and instances."""
    world = project.world
    project.scene.add_node("Node3D", "Instances", position=project.corner)
    if not asset_models or not len(world.instances):
        return
    variation, stems = _compute_variation(world), make_unique_names(world.assets, sanitize_file_stem)
    node_names = make_unique_names(world.assets, sanitize_node_name)
    materials = {name: project.add_material(name) for name in ("plant", "rock", "masonry")}
    for index, (name, kind) in enumerate(world.assets.items()):
        if name in asset_models and len(rows := np.flatnonzero(world.instances.asset == index)):
            arguments = (name, asset_models[name], name in model_overrides, world.instances[rows], variation[rows])
            project.scene.add_node(
                "Node3D",
                node_names[name],
                "Instances",
                script=project.link_script("instances"),
                data=project.add_data(f"instances/{stems[name]}.res", partial(_compute_asset_data, world, *arguments)),
                material=materials[_select_shader(name, kind)],
                metadata={"label": name, "kind": kind},
            )
