"""Noise basis functions: smooth pseudorandom values from about -1 to 1, with a feature size of about 1.

Gradients come from a hash instead of a lookup table, so the loops vectorize and the noise does not repeat.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ..numerics.array_types import FloatArray
from ..numerics.jit import compile_inline, compile_kernel, f32, hash_coordinates
from ..raster.filters import apply_gaussian_blur
from ..raster.grid import Grid
from ..raster.resampling import sample_bicubic

type NoiseBasis = Callable[[FloatArray, FloatArray, int], FloatArray]
WHITE_TILE_SIZE, WHITE_CELLS_PER_UNIT = 512, 16


@compile_inline
def _project_gradient(column: Any, row: Any, seed: int, x: float, y: float) -> float:
    """Return the dot product of the offset (`x`, `y`) and the hashed unit gradient at (`column`, `row`)."""
    bits = np.int32(hash_coordinates(np.int32(column), np.int32(row), seed))
    gradient_x, gradient_y = f32(np.int16(bits)) + f32(0.5), f32(bits) * f32(1 / 65536)
    return (gradient_x * x + gradient_y * y) / np.sqrt(gradient_x * gradient_x + gradient_y * gradient_y)


@compile_inline
def _evaluate_corner(column: Any, row: Any, seed: int, x: float, y: float) -> float:
    """Return the contribution of the simplex corner (`column`, `row`) at the offset (`x`, `y`)."""
    falloff = max(f32(0.5) - x * x - y * y, f32(0))
    falloff *= falloff
    return falloff * falloff * _project_gradient(column, row, seed, x, y)


@compile_inline
def _apply_fade(t: float) -> float:
    """Perlin's quintic fade curve."""
    return t * t * t * (t * (t * f32(6) - f32(15)) + f32(10))


@compile_kernel
def _fill_simplex(xs: FloatArray, ys: FloatArray, seed: int, output: FloatArray) -> None:
    """Simplex noise: Perlin (2001), following Gustavson (2005), "Simplex noise demystified"."""
    skew, unskew, one = f32(0.36602540), f32(0.21132487), f32(1)
    for i in range(output.size):
        skew_offset = (xs[i] + ys[i]) * skew
        u, v = np.floor(xs[i] + skew_offset), np.floor(ys[i] + skew_offset)
        unskew_offset = (u + v) * unskew
        x, y = xs[i] - u + unskew_offset, ys[i] - v + unskew_offset
        u_step = one if x > y else f32(0)
        v_step = one - u_step
        corner_sum = _evaluate_corner(u, v, seed, x, y)
        corner_sum += _evaluate_corner(u + u_step, v + v_step, seed, x - u_step + unskew, y - v_step + unskew)
        corner_sum += _evaluate_corner(u + one, v + one, seed, x - one + unskew + unskew, y - one + unskew + unskew)
        output[i] = f32(99) * corner_sum


@compile_kernel
def _fill_perlin(xs: FloatArray, ys: FloatArray, seed: int, output: FloatArray) -> None:
    """Improved gradient noise: Perlin (2002), doi:10.1145/566654.566636."""
    one = f32(1)
    for i in range(output.size):
        u, v = np.floor(xs[i]), np.floor(ys[i])
        x, y = xs[i] - u, ys[i] - v
        north, south = _project_gradient(u, v, seed, x, y), _project_gradient(u, v + one, seed, x, y - one)
        north += _apply_fade(x) * (_project_gradient(u + one, v, seed, x - one, y) - north)
        south += _apply_fade(x) * (_project_gradient(u + one, v + one, seed, x - one, y - one) - south)
        output[i] = f32(1.6) * (north + _apply_fade(y) * (south - north))


@compile_kernel
def _fill_value_noise(xs: FloatArray, ys: FloatArray, seed: int, output: FloatArray) -> None:
    for i in range(output.size):
        u, v = np.floor(xs[i]), np.floor(ys[i])
        x, y = _apply_fade(xs[i] - u), _apply_fade(ys[i] - v)
        column, row = np.int32(u), np.int32(v)
        north, south = f32(hash_coordinates(column, row, seed)), f32(hash_coordinates(column, row + 1, seed))
        north += x * (f32(hash_coordinates(column + 1, row, seed)) - north)
        south += x * (f32(hash_coordinates(column + 1, row + 1, seed)) - south)
        output[i] = (north + y * (south - north)) * f32(2.0**-31) - f32(1)


def make_noise_basis(fill_output: Callable[[FloatArray, FloatArray, int, FloatArray], None]) -> NoiseBasis:
    """Wrap `fill_output(xs, ys, seed, output)`, a kernel on flat float32 arrays, as a basis for arrays of any shape."""

    def sample_noise(x: FloatArray, y: FloatArray, seed: int) -> FloatArray:
        output = np.empty(x.shape, f32)
        fill_output(x.astype(f32, copy=False).ravel(), y.astype(f32, copy=False).ravel(), seed, output.ravel())
        return output

    return sample_noise


sample_simplex_noise = make_noise_basis(_fill_simplex)
sample_perlin_noise = make_noise_basis(_fill_perlin)
sample_value_noise = make_noise_basis(_fill_value_noise)


@lru_cache(maxsize=16)
def _build_white_noise_tile(seed: int, radius: float) -> FloatArray:
    """Return a periodic tile of blurred white noise with a 2-cell margin, scaled to the variance of the other bases."""
    sigma_cells = radius * WHITE_CELLS_PER_UNIT
    margin = 3 * WHITE_CELLS_PER_UNIT + 2
    x, y = Grid(WHITE_TILE_SIZE, WHITE_TILE_SIZE, 1.0, margin).get_positions_m()
    blurred = apply_gaussian_blur(sample_value_noise(x % WHITE_TILE_SIZE, y % WHITE_TILE_SIZE, seed), sigma_cells)
    crop = slice(margin - 2, 2 - margin)
    return np.ascontiguousarray(blurred[crop, crop] * (2.3 * sigma_cells))


def sample_white_noise(x: FloatArray, y: FloatArray, seed: int, radius: float) -> FloatArray:
    """Sample white noise that is blurred over `radius`. The cost is independent of `radius`."""
    tile_x, tile_y = (axis * WHITE_CELLS_PER_UNIT % WHITE_TILE_SIZE for axis in (x, y))
    tile = _build_white_noise_tile(seed, radius)
    return sample_bicubic(tile, Grid(WHITE_TILE_SIZE, WHITE_TILE_SIZE, 1.0, 2), tile_x, tile_y)
