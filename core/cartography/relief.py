"""The land: tints with relief shading, and contour lines or hachures."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np
from PIL import ImageColor

from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import FloatArray
from ..raster.image_encoding import quantize_to_uint8
from .sheet import MapSheet, round_to_series
from .svg import add_element, add_image, add_lines

CONTOUR_COLOR, CONTOUR_LABEL_COLOR, HACHURE_COLOR = "#8f5c2c", "#6b3f18", "#4a301c"
INDEX_CONTOUR_PERIOD = 5
ELEVATION_TINTS = ("#cfe0b4", "#e2e9c0", "#f1edc9", "#efdfba", "#e6d3b8", "#e9e3da")
# Tints for ground that is not grass, by weight layer: the color and its opacity.
LAYER_TINTS = {"Sand": ("#f3dc9e", 0.8), "Mud": ("#b9ccb0", 0.7), "Lava": ("#8d7f78", 0.7), "Snow": ("#ffffff", 0.9)}


@dataclass(frozen=True)
class Contours:
    interval_m: float
    lines: dict[int, list[FloatArray]]  # By the multiple of the interval.


def _parse_color(text: str) -> FloatArray:
    return np.array(ImageColor.getrgb(text), np.float32) / 255


def _compute_gradient(sheet: MapSheet, sigma: float) -> tuple[FloatArray, FloatArray]:
    """Return the east and south slopes, exaggerated so that gentle and rugged worlds both show their relief."""
    height_m, pixel_m = sheet.blur_raster(sheet.height_m, sigma), sheet.pixel_size / sheet.units_per_m
    south, east = (np.gradient(height_m, pixel_m, axis=axis) for axis in (0, 1))
    land_slopes = np.hypot(east[::4, ::4], south[::4, ::4])[~sheet.is_water[::4, ::4]]
    gain = 0.9 / max(float(np.quantile(land_slopes, 0.92)) if land_slopes.size else 0.0, 0.12)
    return gain * east, gain * south


def _compute_illumination(sheet: MapSheet) -> FloatArray:
    """Return light from the north-west, at two scales: 0 on level ground, down to about -1 in shadow."""
    illumination = np.zeros(sheet.shape, np.float32)
    for sigma, weight in ((0.0, 0.62), (3.5, 0.38)):
        east, south = _compute_gradient(sheet, sigma)
        illumination += weight * ((1 + 0.8 * east + 0.65 * south) / np.sqrt(1 + east * east + south * south) - 1)
    return illumination


def draw_shaded_relief(parent: Element, sheet: MapSheet, forest_weight: FloatArray) -> None:
    style, (low_m, high_m) = sheet.style, sheet.land_range_m
    elevation = np.clip((sheet.height_m - low_m) / (high_m - low_m), 0, 1)
    if style.is_antique:
        color = lerp(_parse_color("#e8dcac"), _parse_color("#f0d9ab"), smoothstep(elevation, 0.05, 0.5)[..., None])
        shadow_color, light_color, tint_gain = _parse_color("#80623f"), _parse_color("#fcf3d9"), 0.7
    else:
        tints = np.array(list(map(_parse_color, ELEVATION_TINTS)))
        stops = np.linspace(0, 1, len(tints)) ** 1.4
        color = np.stack([np.interp(elevation, stops, channel).astype(np.float32) for channel in tints.T], axis=-1)
        shadow_color, light_color, tint_gain = _parse_color("#8794b3"), _parse_color("#fffdf0"), 1.0
    for name, (tint, opacity) in LAYER_TINTS.items():
        if name in sheet.world.weights:
            weight = tint_gain * opacity * sheet.blur_raster(sheet.sample_layer(name), 1.0)
            color = lerp(color, _parse_color(tint), weight[..., None])
    color = lerp(color, _parse_color(style.forest), 0.5 * smoothstep(forest_weight, 0.42, 0.58)[..., None])
    # Aerial perspective: the contrast is highest on the summits.
    illumination = (_compute_illumination(sheet) * (0.75 + 0.4 * elevation))[..., None]
    color = lerp(color, light_color, np.clip(1.3 * illumination, 0, 0.6))
    color *= lerp(1.0, shadow_color, 0.86 * np.tanh(np.maximum(-illumination, 0)))
    add_image(add_element(parent, "g", id="relief"), quantize_to_uint8(color), sheet.size)


def draw_hachures(parent: Element, sheet: MapSheet, forest_weight: FloatArray) -> None:
    """Draw short strokes down the slopes, heavier where those are steep and face away from the light."""
    east, south = _compute_gradient(sheet, 1.6)
    points = sheet.make_jittered_points(2.7, 0.25, "hachures")

    def sample_gradients(positions: FloatArray) -> FloatArray:
        return np.column_stack([sheet.sample_points(east, positions), sheet.sample_points(south, positions)])

    def sample_directions(positions: FloatArray) -> FloatArray:
        vectors = sample_gradients(positions)
        return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))

    gradients = sample_gradients(points)
    weight = 0.75 * np.linalg.norm(gradients, axis=1) - 0.35 * gradients.sum(axis=1)
    weight *= 1 - 0.8 * sheet.sample_points(forest_weight, points)
    weight[sheet.sample_points(sheet.is_water, points)] = 0
    half_steps = 1.1 * sample_directions(points)
    ends = [points + sign * (half_steps + 1.1 * sample_directions(points + sign * half_steps)) for sign in (-1, 1)]
    strokes, weight_classes = np.stack(ends, axis=1), np.digitize(weight, [0.25, 0.45, 0.7, 1.0])
    group = add_element(parent, "g", id="hachures")
    for weight_class, (width, opacity) in enumerate(((0.25, 0.35), (0.32, 0.48), (0.42, 0.58), (0.55, 0.66)), 1):
        add_lines(group, strokes[weight_classes == weight_class].round(1), HACHURE_COLOR, width, stroke_opacity=opacity)


def trace_contours(sheet: MapSheet) -> Contours:
    """Return the contours of the land, at an interval that keeps them apart on most slopes."""
    height_m, (low_m, high_m) = sheet.blur_raster(sheet.height_m, 0.8), sheet.land_range_m
    rise_per_unit_m = float(np.quantile(np.hypot(*np.gradient(height_m, sheet.pixel_size))[::4, ::4], 0.9))
    interval_m = round_to_series(max(4.5 * rise_per_unit_m, (high_m - low_m) / 40, 0.5))
    multiples = range(int(np.ceil(low_m / interval_m + 0.05)), int(np.floor(high_m / interval_m)) + 1)
    lines = sheet.trace_isolines(height_m, [multiple * interval_m for multiple in multiples], min_length=9.0)
    return Contours(interval_m, dict(zip(multiples, lines, strict=True)))


def draw_contours(parent: Element, contours: Contours) -> None:
    group = add_element(parent, "g", id="contours")
    for multiple, lines in contours.lines.items():
        width, opacity = (0.36, 0.7) if multiple % INDEX_CONTOUR_PERIOD else (0.8, 0.85)
        add_lines(group, lines, CONTOUR_COLOR, width, stroke_opacity=opacity)
