"""The data of the viewport's overlays: a raster with its palette and legend, the contour interval and the border."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..config.fields import Color
from ..geometry.sphere_projection import SphereProjection
from ..numerics.array_types import BoolArray, FloatArray
from ..numerics.parallel import map_row_blocks
from ..raster.stencils import compute_gradient_rows
from ..world import MAX_WALKABLE_SLOPE_DEG, World

PALETTE_SIZE = 900  # A tenth of a degree for each entry, so that the limits of the slope classes are exact.
SLOPE_LIMITS_DEG = (0.0, 10.0, MAX_WALKABLE_SLOPE_DEG, 45.0, 90.0)
# All colors are sRGB. Those of the slope classes also differ in lightness, for readers with color blindness.
SLOPE_COLORS = ((0.80, 0.93, 0.78), (0.30, 0.68, 0.55), (0.98, 0.62, 0.20), (0.62, 0.12, 0.25))
FLOW_STOPS = {0.0: (0.9, 0.88, 0.82), 0.1: (0.55, 0.8, 0.88), 0.3: (0.1, 0.45, 0.85), 0.8: (0.03, 0.08, 0.45)}
FLOW_LABELS = ("Divides", "Rills", "Gullies", "Valley floors")
WEIGHT_STOPS = {0.0: (0.4, 0.4, 0.45), 0.5: (0.9, 0.35, 0.3), 1.0: (1.0, 0.93, 0.45)}
TARGET_CONTOUR_COUNT = 40


@dataclass(frozen=True)
class LegendEntry:
    color: Color
    label: str
    fraction: float | None = None  # Of the dry land.


@dataclass(frozen=True, eq=False)
class OverlayMap:
    values: FloatArray  # From 0 to 1, on the world's grid.
    is_shown: BoolArray  # False under water, whose surface the overlay would otherwise cover in places.
    palette: FloatArray  # PALETTE_SIZE colors, which divide that range evenly.
    legend: list[LegendEntry]
    summary: str


def _interpolate_palette(stops: dict[float, Color]) -> FloatArray:
    positions = np.linspace(0.0, 1.0, PALETTE_SIZE)
    return np.column_stack(
        [np.interp(positions, list(stops), channel) for channel in zip(*stops.values(), strict=True)]
    )


def make_slope_map(world: World) -> OverlayMap:
    """Classify the slope at full resolution, with the gradient of `World.walkable_fraction`."""

    def compute_rows(rows: slice) -> FloatArray:
        south, east = compute_gradient_rows(world.height_m, world.grid.cell_m, rows)
        return np.arctan(np.sqrt(south * south + east * east)) * np.float32(2 / np.pi)

    values, is_dry = map_row_blocks(compute_rows, world.grid.shape), np.isnan(world.water_m)
    limits = [limit_deg / 90.0 for limit_deg in SLOPE_LIMITS_DEG[:-1]]
    steeper_counts = [*(int(np.count_nonzero(is_dry & (values >= limit))) for limit in limits), 0]
    fractions = (-np.diff(steeper_counts) / max(steeper_counts[0], 1)).tolist()
    legend = [
        LegendEntry(color, f"{low_deg:g}° to {high_deg:g}°", fraction)
        for color, (low_deg, high_deg), fraction in zip(
            SLOPE_COLORS, pairwise(SLOPE_LIMITS_DEG), fractions, strict=True
        )
    ]
    class_indices = np.searchsorted(limits, (np.arange(PALETTE_SIZE) + 0.5) / PALETTE_SIZE) - 1
    walkable_fraction = sum(fractions[: SLOPE_LIMITS_DEG.index(MAX_WALKABLE_SLOPE_DEG)])
    summary = f"Walkable: {walkable_fraction:.1%} of the dry land"
    return OverlayMap(values, is_dry, np.array(SLOPE_COLORS)[class_indices], legend, summary)


def make_flow_map(world: World) -> OverlayMap:
    legend = [LegendEntry(color, label) for color, label in zip(FLOW_STOPS.values(), FLOW_LABELS, strict=True)]
    values, is_shown = world.maps["flow"].astype(np.float32), np.isnan(world.water_m)
    return OverlayMap(
        values, is_shown, _interpolate_palette(FLOW_STOPS), legend, "The area that drains through a point"
    )


def make_weight_map(world: World, layer_name: str) -> OverlayMap:
    """A layer that `world` lacks has the weight 0."""
    values = world.weights.get(layer_name, np.zeros(world.grid.shape, np.uint8)) / np.float32(255)
    is_shown = np.isnan(world.water_m) | (layer_name == "Water")
    legend = [LegendEntry(color, f"Weight {weight:g}") for weight, color in WEIGHT_STOPS.items()]
    return OverlayMap(
        values, is_shown, _interpolate_palette(WEIGHT_STOPS), legend, f"Covers {values.mean():.1%} of the world"
    )


def make_empty_map(world: World) -> OverlayMap:
    """Return a map without a legend, which only keeps the contours off the water."""
    return OverlayMap(np.zeros(world.grid.shape, np.float32), np.isnan(world.water_m), np.zeros((1, 3)), [], "")


def choose_contour_interval_m(world: World) -> float:
    """Return the smallest of 1, 2 or 5 times a power of ten that gives at most TARGET_CONTOUR_COUNT contours."""
    min_interval_m = max(float(np.ptp(world.height_m)), 1.0) / TARGET_CONTOUR_COUNT
    power = 10.0 ** math.floor(math.log10(min_interval_m))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= min_interval_m)


def trace_border_m(world: World) -> FloatArray:
    """Return the closed outline of the world, on the ground or the water, as projected points in export coordinates."""
    row_count, column_count = world.grid.shape
    rows, columns = np.arange(row_count), np.arange(column_count)
    sides = ((0, columns), (rows, column_count - 1), (row_count - 1, columns[::-1]), (rows[::-1], 0))
    rows, columns = np.concatenate([np.broadcast_arrays(*side) for side in sides], axis=1)
    surface_m = np.fmax(world.height_m[rows, columns], world.water_m[rows, columns])
    flat_m = np.column_stack([columns * world.grid.cell_m, surface_m, rows * world.grid.cell_m])
    return SphereProjection.from_world(world).project_points(flat_m)
