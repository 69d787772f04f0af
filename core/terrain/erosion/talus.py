"""Talus: rockfall buries the hollows of the slopes below crags, and leaves their ribs standing."""

from dataclasses import dataclass

import numpy as np

from ...noise.fractal import FractalNoise
from ...numerics.array_math import lerp, smoothstep
from ...numerics.array_types import FloatArray
from ...numerics.hashing import derive_seed
from ...raster.filters import apply_gaussian_blur, compute_slope, dilate
from ...raster.resampling import evaluate_smooth_field
from ..layers import TerrainLayers
from .parameters import ErosionParameters


@dataclass(frozen=True)
class TalusParameters:
    """Lengths in meters are those of the reference landscape."""

    smoothing_cells: float = 5.0
    runout_slopes: tuple[float, float] = (0.2, 0.55)  # Rockfall does not reach gentler ground.
    shedding_slopes: tuple[float, float] = (0.75, 1.15)  # Over this range, a slope stops holding debris and sheds it.
    source_distance_cells: float = 8.0
    full_source_fraction: float = 0.25  # The fraction of crags in the surroundings that gives the full supply.
    min_source_weight: float = 0.1  # Of soil, relative to crags.
    source_bias: float = 0.25
    deposit_bias: float = 0.5  # A finer level continues the talus of the coarser ones.
    patch_scale_m: float = 220.0  # Of the alternation between fractured and massive rock.
    patch_thresholds: tuple[float, float] = (-0.3, 0.5)
    stream_areas_m2: tuple[float, float] = (3000.0, 20000.0)  # Over this range, a stream starts to clear its bed.
    fill_levels_cells: tuple[float, float] = (-0.9, 0.14)  # Above the smoothed ground, at no and at full supply.
    full_burial_supply: float = 0.7


TALUS = TalusParameters()


def compute_rockfall_m(parameters: ErosionParameters, terrain: TerrainLayers) -> FloatArray:
    """Return the height change, whose sum is zero. Debris forms a smooth sheet, whose level rises with the supply."""
    p, grid, length_factor = TALUS, terrain.grid, parameters.length_factor
    sheet_m = apply_gaussian_blur(terrain.height_m, p.smoothing_cells)
    slope = compute_slope(sheet_m, grid.cell_m)
    is_shedding = smoothstep(slope, *p.shedding_slopes)
    crag_fraction = apply_gaussian_blur(is_shedding, p.source_distance_cells)
    source = smoothstep(crag_fraction, 0.0, p.full_source_fraction)
    noise = FractalNoise(derive_seed(parameters.seed, "talus"), p.patch_scale_m * length_factor, 3)
    fracturing = evaluate_smooth_field(noise.evaluate_at, grid, 4) + lerp(-p.source_bias, p.source_bias, source)
    fracturing += p.deposit_bias * smoothstep(terrain.sediment_m, 0.0, 0.5 * grid.cell_m)
    is_stream = smoothstep(dilate(terrain.catchment_m2, 2) / (length_factor * length_factor), *p.stream_areas_m2)
    supply: FloatArray = smoothstep(fracturing, *p.patch_thresholds) * smoothstep(slope, *p.runout_slopes)
    supply = apply_gaussian_blur(supply * (1.0 - is_shedding) * (1.0 - is_stream), 3.0)
    depth_m = np.maximum(sheet_m + lerp(*p.fill_levels_cells, supply) * grid.cell_m - terrain.height_m, 0.0)
    deposit_m = depth_m * smoothstep(supply, 0.0, p.full_burial_supply) * (1.0 - parameters.softness)
    # Each deposit comes from its surroundings, in proportion to their weight. The blur is symmetric, so the sums agree.
    demand_m = apply_gaussian_blur(deposit_m / (crag_fraction + p.min_source_weight), p.source_distance_cells)
    return deposit_m - (is_shedding + p.min_source_weight) * demand_m
