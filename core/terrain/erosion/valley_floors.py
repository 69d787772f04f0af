"""Lateral erosion: a large river of low gradient planes a floor whose width grows with its discharge."""

import math
from dataclasses import dataclass

import numpy as np

from ...noise.fractal import FractalNoise
from ...numerics.array_math import lerp, smoothstep
from ...numerics.array_types import FloatArray
from ...numerics.hashing import derive_seed
from ...raster.cone_envelope import compute_corridor_cover
from ...raster.grid import Grid
from ...routing.flow_accumulation import accumulate_flow_d8
from ...routing.priority_flood import DrainageSurface
from .parameters import ErosionParameters


@dataclass(frozen=True)
class ValleyFloorParameters:
    """Lengths and slopes are those of the reference landscape."""

    half_width_fraction: float = 0.075  # Of sqrt(catchment).
    max_catchment_length_m: float = 900.0
    channel_slopes: tuple[float, float] = (0.16, 0.03)  # Over this range, a river starts to widen its valley.
    hardness_narrowing: float = 0.6  # Hard formations keep gorges.
    width_noise: float = 0.5
    width_noise_scale_m: float = 250.0
    floor_slope: float = 0.012


VALLEY_FLOORS = ValleyFloorParameters()


def compute_floor_cover(
    parameters: ErosionParameters, grid: Grid, drainage: DrainageSurface, steepness_m: FloatArray, hardness: FloatArray
) -> FloatArray:
    """Return 1 on valley floors, and 0 elsewhere."""
    p, settings, length_factor = VALLEY_FLOORS, parameters.settings, parameters.length_factor
    length_m = np.sqrt(accumulate_flow_d8(drainage)[0]) * (grid.cell_m / length_factor)
    noise = FractalNoise(derive_seed(parameters.seed, "valley width"), p.width_noise_scale_m * length_factor)
    half_width_m = np.minimum(length_m, p.max_catchment_length_m) * smoothstep(
        steepness_m / length_m, *p.channel_slopes
    )
    half_width_m *= (1.0 - p.hardness_narrowing * hardness) * (1.0 + p.width_noise * noise.evaluate_on_grid(grid))
    # Sediment armors the bed, and turns the river against its banks.
    supply = math.sqrt(min(2.0 * settings.sediment, 1.0)) * (1.0 - settings.plateau)
    half_width_m *= p.half_width_fraction * length_factor * supply
    return smoothstep(compute_corridor_cover(half_width_m / grid.cell_m), 0.0, 0.3)


def apply_floor_slope(parameters: ErosionParameters, slope: FloatArray, floor_cover: FloatArray) -> FloatArray:
    """Return the equilibrium `slope`, reduced on the valley floors."""
    return lerp(slope, np.minimum(slope, VALLEY_FLOORS.floor_slope * parameters.slope_factor), floor_cover)
