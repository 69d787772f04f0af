"""The terrain's heights, maps and layer textures, for scripts/terrain.gd."""

import io
from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image

from ...ground_textures import GROUND_TEXTURES
from ...numerics.array_types import FloatArray, IntArray
from ...raster.image_encoding import encode_png, linear_to_srgb
from ...visualization import map_images
from ...world import World
from ..ground_layers import JPEG_QUALITY, make_ground_layers
from .project import PlayProject

CHUNK_CELL_COUNT = 64  # As in terrain.gd.
SHADED_LAYERS = {"grass": "Grass", "forest": "ForestFloor", "rock": "Rock", "road": "Road", "water": "Water"}


def sample_terrain_m(world: World, east_m: FloatArray, south_m: FloatArray) -> FloatArray:
    """Return the height of Godot's height field, which splits every cell from north-east to south-west."""
    grid, height_m = world.grid, world.height_m
    column, row = (
        np.clip(position_m // grid.cell_m, 0, count - 2).astype(int)
        for position_m, count in ((east_m, grid.columns), (south_m, grid.rows))
    )
    u, v = east_m / grid.cell_m - column, south_m / grid.cell_m - row
    excess = np.maximum(u + v - 1, 0)
    return np.asarray(
        height_m[row, column] * (1 - u - v + excess) + height_m[row, column + 1] * (u - excess)
        + height_m[row + 1, column] * (v - excess) + height_m[row + 1, column + 1] * excess
    )  # fmt: skip


def _compute_height_ranges(height_m: FloatArray) -> list[dict[str, object]]:
    """Return the lowest and highest height of every chunk, for each depth of the quadtree from its root."""
    low_m = high_m = height_m
    stride, depths = CHUNK_CELL_COUNT, []
    for axis, sample_count in enumerate(height_m.shape):  # A chunk shares its last samples with the next one.
        starts = np.arange(0, sample_count - 1, stride)
        ends = np.minimum(starts + stride, sample_count - 1)
        low_m = np.minimum(np.minimum.reduceat(low_m, starts, axis), low_m.take(ends, axis))
        high_m = np.maximum(np.maximum.reduceat(high_m, starts, axis), high_m.take(ends, axis))
    while True:
        depths.append({"column_count": low_m.shape[1], "values": np.column_stack([low_m.ravel(), high_m.ravel()])})
        if low_m.size == 1:
            return depths[::-1]
        for axis, chunk_count in enumerate(low_m.shape):
            starts = np.arange(0, chunk_count, 2)
            low_m, high_m = np.minimum.reduceat(low_m, starts, axis), np.maximum.reduceat(high_m, starts, axis)


def _encode_jpeg(pixels: IntArray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=JPEG_QUALITY, subsampling=0)
    return file.getvalue()


def _compute_terrain_data(world: World) -> dict[str, object]:
    layers = make_ground_layers(world)
    if not any(layer.name == "Rock" for layer in layers):  # Rock models and road surfaces use these textures too.
        layers.append(
            replace(layers[0], name="Rock", texture_name="Rock", mean_color=GROUND_TEXTURES["Rock"].mean_color)
        )
    if world.roads and not any(layer.name == "Road" for layer in layers):
        layers.append(replace(layers[0], name="Road", texture_name="Road"))
    layers = [
        replace(layer, mean_color=world.recipe.colors.road) if layer.name == "Road" else layer for layer in layers
    ]
    names = [layer.name for layer in layers]
    slices = [(*names[start : start + 4], "", "", "")[:4] for start in range(0, len(names), 4)]
    return {
        "sample_counts": np.array(world.grid.shape[::-1]),
        "cell_m": float(world.grid.cell_m),
        "heights": world.height_m.astype("<f4").tobytes(),
        "height_ranges": _compute_height_ranges(world.height_m),
        "shader_parameters": {
            "cell_m": float(world.grid.cell_m),
            "layer_count": len(world.weights),
            "layer_means": np.array([layer.mean_color for layer in layers]),
            "layer_sizes_m": np.array([layer.tile_size_m for layer in layers]),
            **{f"{key}_layer": names.index(name) if name in names else -1 for key, name in SHADED_LAYERS.items()},
        },
        "textures": {
            "color_map": encode_png(linear_to_srgb(world.color)),
            "normal_map": encode_png(map_images.compute_normal_map(world)),
        },
        "texture_arrays": {
            "weight_maps": [encode_png(map_images.pack_layer_rows(one, world, slice(None))) for one in slices],
            "layer_colors": [layer.encode_map("color") for layer in layers],
            "layer_normals": [layer.encode_map("normal") for layer in layers],
            "layer_surfaces": [_encode_jpeg(np.dstack([one.height, one.roughness, one.height])) for one in layers],
        },
    }


def add_terrain(project: PlayProject) -> None:
    project.scene.add_node(
        "Node3D",
        "Terrain",
        position=project.corner,
        script=project.link_script("terrain"),
        data=project.add_data("data/Terrain.res", partial(_compute_terrain_data, project.world)),
        material=project.add_material("terrain"),
    )
    if project.world.recipe.look.grass:
        script, material = project.link_script("grass"), project.add_material("grass")
        project.scene.add_node("Node3D", "Grass", script=script, material=material)
