"""One drawing function for each ground layer. Colors are linear, and are scaled afterward to the layer's mean."""

from collections.abc import Callable

import numpy as np

from ..numerics.array_math import smoothstep
from .canvas import Canvas, Color
from .shapes import make_blade, make_leaf, make_pebble, make_stick, make_stone

STONE_COLORS = (0.23, 0.22, 0.2), (0.13, 0.13, 0.135), (0.3, 0.24, 0.17), (0.36, 0.35, 0.33), (0.2, 0.15, 0.11)
LEAF_COLORS = (0.2, 0.1, 0.035), (0.1, 0.055, 0.028), (0.28, 0.19, 0.08), (0.16, 0.12, 0.07)
GRASS_COLORS = (0.07, 0.14, 0.025), (0.11, 0.17, 0.035), (0.05, 0.1, 0.03), (0.15, 0.17, 0.05)
STRAW_COLORS = (0.24, 0.2, 0.09), (0.15, 0.11, 0.05)
WOOD_COLORS = (0.13, 0.1, 0.07), (0.06, 0.042, 0.03), (0.22, 0.19, 0.14)


def _draw_soil(canvas: Canvas, color: Color, relief_m: float) -> None:
    canvas.height_m += relief_m * (canvas.make_noise(0.6, 0.1, 1.6) + 0.12 * canvas.make_noise(0.04, 0.004))
    canvas.blend_color(color, 1.0)
    canvas.scale_brightness(0.1 * canvas.make_noise(0.5, 0.05) + 0.16 * canvas.make_noise(0.03, 0.004, 0.6))


def draw_grass(canvas: Canvas) -> None:
    _draw_soil(canvas, (0.05, 0.04, 0.022), 0.004)
    vigor, angles = smoothstep(canvas.make_noise(0.4, 0.12), -1.6, 0.8), 2.5 * canvas.make_noise(0.4, 0.25)
    canvas.scatter_objects(make_blade, 7000, (0.05, 0.13), 0.04, STRAW_COLORS)
    canvas.scatter_objects(make_blade, 36000, (0.05, 0.14), 0.055, GRASS_COLORS, density=vigor, angles=angles)
    clover = smoothstep(canvas.make_noise(0.4, 0.15), 0.7, 1.6)
    canvas.scatter_objects(make_leaf, 9000, (0.016, 0.05), 0.7, GRASS_COLORS[:3], density=clover, lift_m=0.02)
    canvas.darken_hollows(0.012, 0.008)


def draw_forest_floor(canvas: Canvas) -> None:
    _draw_soil(canvas, (0.05, 0.033, 0.02), 0.007)
    moss = smoothstep(canvas.make_noise(0.55, 0.03, 1.6), 0.55, 0.9)
    canvas.scatter_objects(make_blade, 16000, (0.04, 0.08), 0.045, (*LEAF_COLORS, *STRAW_COLORS))
    tufts = canvas.make_noise(0.03, 0.006, 0.8)
    canvas.height_m += 0.035 * canvas.apply_blur(moss, 0.02) + 0.002 * moss * tufts
    canvas.blend_color(np.exp(0.3 * tufts)[..., None] * (0.075, 0.12, 0.022), moss)
    litter = (1.02 - moss) * smoothstep(canvas.make_noise(0.5, 0.2), -2.0, 0.5)
    canvas.scatter_objects(make_pebble, 30, (0.03, 0.1), 0.75, STONE_COLORS)
    canvas.scatter_objects(
        make_leaf, 4200, (0.05, 0.12), 0.58, LEAF_COLORS, density=litter, roughness=0.65, lift_m=0.01
    )
    canvas.scatter_objects(make_stick, 110, (0.12, 0.6), 0.22, WOOD_COLORS, lift_m=0.012)
    canvas.darken_hollows(0.012, 0.008)


def draw_sediment(canvas: Canvas) -> None:
    _draw_soil(canvas, (0.16, 0.135, 0.1), 0.006)
    coarseness = smoothstep(canvas.make_noise(0.7, 0.25), -1.8, 0.8)
    canvas.scatter_objects(make_pebble, 16000, (0.012, 0.04), 0.8, STONE_COLORS)
    canvas.scatter_objects(make_pebble, 2600, (0.045, 0.14), 0.75, STONE_COLORS, density=coarseness, lift_m=0.008)
    canvas.scatter_objects(make_stone, 230, (0.1, 0.3), 0.7, STONE_COLORS, density=coarseness, lift_m=0.01)
    grain = canvas.make_noise(0.05, 0.005, 0.9)
    canvas.height_m += 0.0005 * grain
    canvas.scale_brightness(0.1 * grain)
    canvas.darken_hollows(0.016, 0.012)


def draw_sand(canvas: Canvas) -> None:
    _draw_soil(canvas, (0.44, 0.34, 0.21), 0.0025)
    canvas.color = canvas.color**0.45
    ripples = canvas.make_noise(0.1, 0.12, 0.0, anisotropy=14.0)
    canvas.height_m += 0.0035 * ripples
    canvas.scale_brightness(0.025 * ripples)
    canvas.scatter_objects(make_pebble, 260, (0.006, 0.03), 0.8, np.sqrt(STONE_COLORS).tolist())
    canvas.darken_hollows(0.006, 0.008)


def draw_mud(canvas: Canvas) -> None:
    _draw_soil(canvas, (0.07, 0.052, 0.032), 0.009)
    wetness = smoothstep(canvas.height_m, 0.002, -0.009)
    canvas.height_m = np.maximum(canvas.height_m, -0.009)
    canvas.roughness -= 0.25 + 0.55 * wetness
    canvas.blend_color((0.035, 0.028, 0.02), 0.8 * wetness)
    canvas.scatter_objects(make_pebble, 700, (0.012, 0.06), 0.8, WOOD_COLORS, roughness=0.5)
    canvas.scatter_objects(make_blade, 3500, (0.06, 0.2), 0.035, (*STRAW_COLORS, GRASS_COLORS[2]), density=1 - wetness)
    canvas.darken_hollows(0.012, 0.01)


def draw_rock(canvas: Canvas) -> None:
    """Fracture faces at four scales, with few open cracks. Each finer set spalls only some of the faces."""
    canvas.blend_color((0.2, 0.19, 0.175), 1.0)
    fracture_sets = (18, 0.6, 0.035), (110, 2.2, 0.018), (800, 1.9, 0.007), (6000, 1.6, 0.002)
    for count, aspect, step_m in fracture_sets:
        cells, offsets_m, border_m = canvas.make_cells(count, aspect, 0.35 * step_m)
        steps, tones, *tilts = canvas.rng.normal(size=(4, count))[:, cells]
        is_broken = smoothstep(canvas.make_noise(1.5, 0.3), -1.0, 0.4) if count > 100 else 1.0
        cracks = smoothstep(border_m, 0.004 + 0.3 * step_m, 0.0) * smoothstep(canvas.make_noise(1.0, 0.1), 0.6, 1.6)
        faces_m = step_m * steps + 0.16 * (tilts[0] * offsets_m[..., 0] + tilts[1] * offsets_m[..., 1])
        canvas.height_m += is_broken * (canvas.apply_blur(faces_m, 0.15 * step_m) - 0.5 * step_m * cracks)
        canvas.scale_brightness(is_broken * (0.06 * tones - 16 * step_m * cracks))
    beds, grain = canvas.make_noise(0.4, 0.03, 1.2, anisotropy=25.0).T, canvas.make_noise(0.2, 0.012, 0.9)
    canvas.height_m += 0.002 * beds + 0.0012 * grain + 0.012 * canvas.make_noise(1.0, 0.05, 2.0)
    canvas.scale_brightness(0.04 * beds + 0.12 * grain + 0.09 * canvas.make_noise(1.0, 0.04, 1.4, anisotropy=12.0))
    canvas.blend_color(canvas.color * (1.12, 0.99, 0.84), smoothstep(canvas.make_noise(1.5, 0.05, 1.5), 0.2, 1.8))
    for color, threshold in (((0.33, 0.34, 0.3), 1.6), ((0.08, 0.08, 0.07), 1.7), ((0.22, 0.23, 0.1), 2.5)):
        lichen = 0.8 * canvas.make_noise(0.16, 0.02, 1.3) + 0.6 * canvas.make_noise(1.6, 0.6)
        canvas.blend_color(color, 0.6 * smoothstep(lichen, threshold - 0.2, threshold + 0.1))
    canvas.darken_hollows(0.04, 0.04)


def draw_lava(canvas: Canvas) -> None:
    _draw_soil(canvas, (0.025, 0.022, 0.022), 0.018)
    colors = (0.035, 0.033, 0.035), (0.055, 0.032, 0.024), (0.05, 0.048, 0.048)
    canvas.scatter_objects(make_stone, 3000, (0.06, 0.38), 0.8, colors, roughness=0.7, lift_m=0.02)
    vesicles = smoothstep(canvas.make_noise(0.03, 0.012, 0.5), 0.6, 1.6)
    canvas.height_m += 0.005 * canvas.make_noise(0.1, 0.015, 1.5) - 0.005 * vesicles
    canvas.darken_hollows(0.025, 0.02)


def draw_road(canvas: Canvas) -> None:
    _draw_soil(canvas, (0.25, 0.195, 0.13), 0.0018)
    gravel = smoothstep(canvas.make_noise(0.5, 0.15), -2.0, 1.2)
    canvas.scatter_objects(make_stone, 11000, (0.008, 0.045), 0.8, STONE_COLORS, density=gravel)
    canvas.blend_color((0.25, 0.195, 0.13), 0.3)  # Dust.
    canvas.darken_hollows(0.006, 0.006)


def draw_snow(canvas: Canvas) -> None:
    """Sastrugi: the wind cuts steps into the drifts."""
    drifts = canvas.make_noise(0.9, 0.06, 2.1, anisotropy=2.5)
    steps = np.floor(1.5 * drifts) + smoothstep(1.5 * drifts % 1, 0.55, 1.0)
    grain = canvas.make_noise(0.04, 0.008, 0.6)
    canvas.height_m += 0.012 * drifts + 0.003 * steps + 0.0003 * grain
    canvas.scale_brightness(0.015 * grain + 0.012 * drifts)
    canvas.roughness += 0.08 * grain - 0.35


DRAW_FUNCTIONS: dict[str, Callable[[Canvas], None]] = {
    "Grass": draw_grass,
    "ForestFloor": draw_forest_floor,
    "Sediment": draw_sediment,
    "Sand": draw_sand,
    "Mud": draw_mud,
    "Rock": draw_rock,
    "Lava": draw_lava,
    "Road": draw_road,
    "Snow": draw_snow,
}
