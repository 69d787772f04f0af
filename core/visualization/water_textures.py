"""Textures of the water material: the water maps packed into 8-bit images, and tileable waves and foam."""

import math
from functools import cache, partial
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..noise.spectral import synthesize_tileable_noise
from ..numerics.array_math import smoothstep
from ..numerics.array_types import FloatArray, IntArray
from ..raster import image_encoding
from ..raster.grid import Grid
from ..raster.normals import gradients_to_normals
from ..raster.stencils import apply_box_blur, compute_local_mean
from ..readers import read_color_image
from ..world import World
from .water_maps import MAX_FLOW_M_S, compute_water_maps

MAX_MAP_SIZE_PX = 2049
TILE_SIZE_PX = 512
SOLID_SHADING_COLOR = (0.04, 0.16, 0.3)  # The water color in the viewport's Solid shading mode.
# Depth and shore distance are stored as sqrt(value / maximum), which gives 8 bits more precision near the shore.
MAX_ENCODED_DEPTH_M = 40.0
MAX_ENCODED_SHORE_DISTANCE_M = 200.0


def get_coast_scale(world: World) -> float:
    """Return the factor that widens surf and shallows in a large world, whose cells could not resolve them."""
    return math.sqrt(max(world.grid.span_m / 2048, 1.0))


def get_map_step(grid: Grid) -> int:
    """Return the samples per pixel. The step divides both cell counts, so the images end at the world's border."""
    cell_count_gcd = math.gcd(grid.columns - 1, grid.rows - 1)
    target_step = math.ceil(max(grid.shape) / MAX_MAP_SIZE_PX)
    return max(step for step in range(1, target_step + 1) if cell_count_gcd % step == 0)


def encode_water_maps(world: World) -> dict[str, bytes]:
    """Return the PNG files "Water" and "Flow".

    Their channels are depth, shore distance, salinity and surf; and east, north, whitewater and 1 - gradient.
    """
    step = get_map_step(world.grid)
    maps = compute_water_maps(world, step)
    salinity = np.zeros_like(maps.depth_m)
    if world.sea_level_m is not None:
        # The local mean over the water samples, which also extends the values slightly under the shore.
        water_mask = (maps.depth_m > 0).astype(np.float32)
        salinity = compute_local_mean(maps.salinity, water_mask, default=1.0, default_weight=1e-6)
    # Suppress surf around tiny islands, where it would form concentric rings, and in ponds, which have no waves.
    stride = max(max(salinity.shape) // 256, 1)
    land_fraction = apply_box_blur((maps.depth_m[::stride, ::stride] == 0).astype(np.float32), (3,), pass_count=3)
    surf = smoothstep(land_fraction, 0.14, 0.32) * smoothstep(land_fraction, 0.85, 0.65)
    surf = surf.repeat(stride, axis=0)[: len(salinity)].repeat(stride, axis=1)[:, : salinity.shape[1]]
    flow = 0.5 + maps.flow_m_s * np.array([0.5, -0.5], np.float32) / MAX_FLOW_M_S
    channels_by_image = {
        "Water": [
            np.sqrt(maps.depth_m / MAX_ENCODED_DEPTH_M),
            np.sqrt(maps.shore_distance_m / (MAX_ENCODED_SHORE_DISTANCE_M * get_coast_scale(world))),
            salinity,
            surf,
        ],
        "Flow": [flow, maps.whitewater, 1.0 - maps.gradient],
    }
    return {
        name: image_encoding.encode_png(image_encoding.quantize_to_uint8(np.dstack(channels)))
        for name, channels in channels_by_image.items()
    }


_synthesize_noise = partial(synthesize_tileable_noise, TILE_SIZE_PX)


def _map_to_quantiles(values: FloatArray) -> FloatArray:
    """Equalize the histogram of `values` to the range 0 to 1, so that a threshold equals the fraction below it."""
    quantiles = np.linspace(0.0, 1.0, 64)
    return np.asarray(np.interp(values, np.quantile(values[::4, ::4], quantiles), quantiles))


def _synthesize_wave_heights() -> FloatArray:
    """Return wind waves (Tessendorf 2001, "Simulating ocean water") whose crests are sharper than their troughs."""
    return np.asarray(np.exp(0.3 * _synthesize_noise(1, 5.0, 90.0, 2.4, anisotropy=1.8)))


def _heights_to_normal_map(heights: FloatArray) -> IntArray:
    """Return a tileable normal map with the RMS slope that the shader expects, for any unit of `heights`."""
    east, south = (np.roll(heights, -1, axis) - np.roll(heights, 1, axis) for axis in (1, 0))
    run = 4.0 * np.sqrt(np.mean(east * east + south * south)) + 1e-12
    return image_encoding.encode_normal_map(gradients_to_normals(south / run, east / run))


@cache
def _make_default_wave_texture() -> bytes:
    return image_encoding.encode_png(_heights_to_normal_map(_synthesize_wave_heights()))


def make_wave_texture(path: Path | None) -> bytes:
    """Return a tileable normal map as a PNG file.

    `path` is a normal map or a grayscale height image. If it is None, the waves are synthesized.
    """
    if path is None:
        return _make_default_wave_texture()
    try:
        color = read_color_image(path)
    except InputError as error:
        raise InputError(f"waves.image: {error}") from None
    is_normal_map = color[..., 2].min() > 0.4 and np.abs(color[..., :2].mean(axis=(0, 1)) - 0.5).max() < 0.1
    if is_normal_map and color[..., 2].mean() > 0.8:
        return image_encoding.encode_png(image_encoding.quantize_to_uint8(color))
    return image_encoding.encode_png(_heights_to_normal_map(color.mean(axis=-1)))


@cache
def make_foam_texture() -> bytes:
    """Return a PNG file whose channels are a foam pattern, the crests of the default waves, and variation noise."""
    filament_distance = np.minimum(
        np.abs(_synthesize_noise(2, 7.0, 30.0, 1.0)), 0.12 + np.abs(_synthesize_noise(3, 16.0, 60.0, 1.0))
    )
    foam = 0.22 * _synthesize_noise(4, 3.0, 200.0, 1.3) - filament_distance
    channels = [
        foam,
        np.log(_synthesize_wave_heights()) + 0.1 * _synthesize_noise(5, 30.0, 200.0, 1.0),
        _synthesize_noise(6, 4.0, 150.0, 1.3),
    ]
    return image_encoding.encode_png(
        image_encoding.quantize_to_uint8(np.dstack([_map_to_quantiles(channel) for channel in channels]))
    )


def make_solid_texture() -> bytes:
    """Return a 2 x 2 PNG file filled with SOLID_SHADING_COLOR."""
    return image_encoding.encode_png(image_encoding.linear_to_srgb(np.full((2, 2, 3), SOLID_SHADING_COLOR)))
