"""The objects that lie on the ground. Each function returns a random shape of the given length."""

import numpy as np

from ..numerics.array_types import FloatArray
from .canvas import Canvas, Shape


def make_stone(canvas: Canvas, length_m: float, sharpness: float = 14.0) -> Shape:
    """A convex solid: the smooth minimum of steep side planes and a few tilted top planes."""
    rng, side_count = canvas.rng, 7
    angles = (np.arange(side_count + 3) + rng.uniform(-0.35, 0.35, side_count + 3)) * (2 * np.pi / side_count)
    angles[side_count:] = rng.uniform(0, 2 * np.pi, 3)
    slopes = np.append(rng.uniform(1.4, 3.0, side_count), rng.uniform(0.15, 0.7, 3))
    heights = np.append(slopes[:side_count] * rng.uniform(0.7, 1.0, side_count), rng.uniform(0.55, 0.8, 3))

    def evaluate(along: FloatArray, across: FloatArray) -> tuple[FloatArray, FloatArray]:
        planes = heights - slopes * (along[..., None] * np.cos(angles) + across[..., None] * np.sin(angles))
        height = -np.logaddexp.reduce(-sharpness * planes, axis=-1) / sharpness
        return 0.42 * length_m * height, 0.72 + 0.5 * np.clip(height, 0.0, 0.7)

    return evaluate


def make_pebble(canvas: Canvas, length_m: float) -> Shape:
    return make_stone(canvas, length_m, sharpness=4.0)


def make_leaf(canvas: Canvas, length_m: float) -> Shape:
    """An ovate or lobed blade with a midrib and veins, curled and tilted."""
    lobe_depth, curl, tilt, bend = canvas.rng.uniform((-0.3, -0.05, -0.1, -0.3), (0.35, 0.14, 0.1, 0.3))

    def evaluate(along: FloatArray, across: FloatArray) -> tuple[FloatArray, FloatArray]:
        across = np.abs(across - bend * along * along)
        width = (1 - along * along) * (1 - 0.3 * along) * (1 - max(lobe_depth, 0) * np.abs(np.sin(7 * along)))
        veins = np.cos(22 * (along - 0.35 * across))
        height_m = length_m * (0.15 + curl * across * across + tilt * along + 0.004 * veins)
        return np.where(across < width, height_m, -1.0), 0.85 + 0.06 * veins + 0.3 * (across < 0.07) + 0.15 * across

    return evaluate


def make_stick(canvas: Canvas, length_m: float) -> Shape:
    """A crooked, tapering twig, which takes a tenth of its width."""
    bend, wave, phase = canvas.rng.uniform((-0.5, 0.05, 0), (0.5, 0.2, 6.3))

    def evaluate(along: FloatArray, across: FloatArray) -> tuple[FloatArray, FloatArray]:
        offset = (across - bend * along * along - wave * np.sin(5 * along + phase)) / (0.1 - 0.04 * along.clip(-1, 1))
        profile = np.sqrt(np.maximum(1 - offset * offset, 0))
        is_inside = (np.abs(offset) < 1) & (np.abs(along) < 1)
        return np.where(is_inside, length_m * (0.02 + 0.015 * profile), -1.0), 0.6 + 0.5 * profile

    return evaluate


def make_blade(canvas: Canvas, length_m: float) -> Shape:
    """A grass blade or a needle, which arches from a dark base to a pale tip."""
    bend = canvas.rng.uniform(-3.0, 3.0)

    def evaluate(along: FloatArray, across: FloatArray) -> tuple[FloatArray, FloatArray]:
        is_inside = np.abs(across - bend * (along * along - 0.5)) < np.minimum(2 - 2 * np.abs(along), 1)
        return np.where(is_inside, length_m * 0.08 * (2 + along - along * along), -1.0), 1 + 0.35 * along

    return evaluate
