"""8-bit images derived from a world's maps, for the scene, the panel and the exporters."""

from functools import partial

import numpy as np

from ..numerics.array_types import FloatArray, IntArray
from ..numerics.parallel import add_halo, map_row_blocks
from ..raster.image_encoding import encode_normal_map, linear_to_srgb, quantize_to_uint8
from ..raster.normals import compute_normal_rows
from ..raster.stencils import apply_box_blur, compute_local_mean
from ..world import World

THUMBNAIL_SIZE_PX = 256
WETNESS_HALO = 2
# A height is a fixed-point number in three bytes. It is linear in the channels, so it survives interpolation.
HEIGHT_STEP_M, HEIGHT_OFFSET_M = 1 / 64, 32768.0
HEIGHT_CHANNEL_SCALES_M = tuple(255 * HEIGHT_STEP_M * 256**exponent for exponent in (2, 1, 0))


def compute_normal_map_rows(world: World, rows: slice) -> IntArray:
    """Return `rows` of a uint8 normal map in which red is east, green is north and blue is up."""
    return encode_normal_map(compute_normal_rows(world.height_m, world.grid.cell_m, rows))


def compute_normal_map(world: World) -> IntArray:
    return map_row_blocks(partial(compute_normal_map_rows, world), (*world.grid.shape, 3), np.uint8)


def encode_height_rows(world: World, rows: slice) -> IntArray:
    steps = np.rint(world.height_m[rows] / HEIGHT_STEP_M + HEIGHT_OFFSET_M / HEIGHT_STEP_M).clip(0, 2**24 - 1)
    return steps.astype(">u4")[..., None].view(np.uint8)[..., 1:]


def pack_layer_rows(layer_names: tuple[str, ...], world: World, rows: slice) -> IntArray:
    """Return `rows` of an image with one channel per layer. That of a layer which `world` lacks is 0."""
    zeros = np.zeros(world.height_m[rows].shape, np.uint8)
    return np.stack([world.weights[name][rows] if name in world.weights else zeros for name in layer_names], axis=-1)


def compute_layer_mean_colors(world: World, layer_names: tuple[str, ...]) -> IntArray:
    """Return a low-resolution sRGB map of the local mean color of the samples where `layer_names` dominate."""
    subsample = np.s_[:: max(world.grid.rows // 128, 1), :: max(world.grid.columns // 128, 1)]
    layer_weights = [
        world.weights[name][subsample][..., None] / np.float32(255) for name in layer_names if name in world.weights
    ]
    weight, color = np.sum(np.power(layer_weights, 8), axis=0) + 1e-20, world.color[subsample].astype(np.float32)
    global_mean = (weight * color).sum(axis=(0, 1)) / weight.sum()
    return linear_to_srgb(compute_local_mean(color, weight, global_mean, default_weight=1e-4))


def compute_wetness_rows(world: World, rows: slice) -> IntArray:
    """Return `rows` of a uint8 map that is white under water and falls to black within a few samples of the shore."""
    padded_rows, crop = add_halo(rows, WETNESS_HALO)
    water_mask = np.isfinite(world.water_m[padded_rows]).astype(np.float32)
    return quantize_to_uint8(2.0 * apply_box_blur(water_mask, (2, 4))[crop])


def get_display_colors(world: World, subsample: tuple[slice, slice]) -> FloatArray:
    """Return the linear colors at `subsample`. In the natural style, water includes the blue of the reflected sky."""
    color = world.color[subsample].astype(np.float32)
    if world.recipe.colors.style == "natural":
        is_water = world.weights["Water"][subsample] > 127
        color[is_water] = 0.5 * color[is_water] + np.array([0.02, 0.07, 0.13], np.float32)
    return color


def render_hillshaded_map(world: World, step: int = 1) -> IntArray:
    """Return a top-down sRGB image of every `step`th sample, lit from the northwest."""
    surface_m = np.fmax(world.height_m[::step, ::step], world.water_m[::step, ::step])

    def shade_block(rows: slice) -> IntArray:
        subsample = np.s_[rows.start * step : rows.stop * step : step, ::step]
        east, up, south = np.moveaxis(compute_normal_rows(surface_m, world.grid.cell_m * step, rows), -1, 0)
        diffuse = np.maximum(0.63 * up - 0.55 * (east + south), 0.0)
        irradiance = 1.7 * diffuse + 0.45 * world.maps["occlusion"][subsample].astype(np.float32)
        return linear_to_srgb(get_display_colors(world, subsample) * irradiance[..., None])

    return map_row_blocks(shade_block, (*surface_m.shape, 3), np.uint8)


def render_thumbnails(world: World) -> dict[str, IntArray]:
    """Return uint8 versions of `world.thumbnails`, and thumbnails of the moisture and color maps."""
    step = -(-max(world.grid.shape) // (THUMBNAIL_SIZE_PX + 1))
    images = {name: quantize_to_uint8(values) for name, values in world.thumbnails.items()}
    return images | {
        "moisture": quantize_to_uint8(world.maps["moisture"][::step, ::step]),
        "color": linear_to_srgb(world.color[::step, ::step]),
    }
