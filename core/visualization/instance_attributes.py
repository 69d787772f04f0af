"""Color variation and snow cover of proxy instances, derived from their positions in the world."""

import numpy as np

from ...proxies.rocks import STONE_COLOR
from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import FloatArray
from ..world import World

WARM_COLOR_SHIFT = np.array([0.3, 0.09, -0.06])
COLOR_PATCH_SIZE_M = 90.0  # The minimum size of a patch of similarly colored instances.
SNOW_LINE_CELL_COUNT = 12  # Along the world's longer side.


def compute_bedrock_tint(world: World) -> FloatArray:
    """Return the RGB factors that match a rock proxy to the world's cliffs, including the darkening by rock joints."""
    return np.asarray(
        np.mean([world.recipe.colors.low_rock, world.recipe.colors.high_rock], axis=0) / STONE_COLOR * 0.62
    )


def compute_color_variation(world: World) -> FloatArray:
    """Return each instance's relative RGB change, from per-instance noise, per-patch noise and low moisture."""
    x, _, z = world.instances.position_m.T
    patch_grid = world.grid.with_cell_size(max(COLOR_PATCH_SIZE_M, world.grid.span_m / 50))
    # The per-instance noise is a hash of the position, so removing one instance does not affect the others.
    warmth, brightness = (
        (x * x_factor + z * z_factor) % 1.0 * 2.0 - 1.0 + 0.9 * patch_grid.sample_bilinear(patch_noise, x, z)
        for (x_factor, z_factor), patch_noise in zip(
            ((71.37, 113.91), (157.13, 47.77)),
            np.random.default_rng(0).normal(size=(2, *patch_grid.shape)),
            strict=True,
        )
    )
    warmth += lerp(-0.3, 1.6, smoothstep(world.grid.sample_bilinear(world.maps["moisture"], x, z), 0.8, 0.15))
    return np.asarray(
        np.clip(warmth, -0.8, 2.5)[:, None] * WARM_COLOR_SHIFT + 0.25 * np.clip(brightness, -1.7, 1.5)[:, None]
    )


def compute_snow_cover(world: World) -> FloatArray:
    """Return each instance's snow cover, from 0 to 1. Partial cover extends slightly below the local snow line."""
    x, y, z = world.instances.position_m.T
    stride = max(max(world.grid.shape) // 256, 1)
    height_m, is_snow = world.height_m[::stride, ::stride], world.weights["Snow"][::stride, ::stride] > 127
    if not is_snow.any():
        return np.zeros(len(y))
    falloff_m = 0.035 * float(np.ptp(np.fmax(height_m, world.water_m[::stride, ::stride]))) + 1.0
    coarse_grid = world.grid.with_cell_size(world.grid.span_m / SNOW_LINE_CELL_COUNT)
    south_m, east_m = (index * stride * world.grid.cell_m for index in np.nonzero(is_snow))
    snow_line_m = np.full(coarse_grid.shape, height_m.max() + falloff_m)
    for row, column, _ in coarse_grid.compute_bilinear_weights(east_m, south_m):
        np.minimum.at(snow_line_m, (row, column), height_m[is_snow])
    partial_cover = smoothstep(coarse_grid.sample_bilinear(snow_line_m, x, z) - y, falloff_m, 0.0)
    return lerp(0.7 * partial_cover, 1.0, world.grid.sample_bilinear(world.weights["Snow"], x, z) / 255)


def compute_snow_noise(vertices_m: FloatArray) -> FloatArray:
    """Return noise from 0 to 1 for a model's vertices, in patches as wide as a branch.

    Snow appears first where it is high.
    """
    phases = vertices_m @ np.random.default_rng(0).normal(0, 2.6, (3, 8)) + np.arange(8)
    sinusoids = np.sin(phases.astype(np.float32))
    return smoothstep(sinusoids.sum(axis=1), -4.0, 4.0)
