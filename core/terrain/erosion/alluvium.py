"""Alluvium on a given height field, which has no global level to build its fans."""

from dataclasses import dataclass

import numpy as np

from ...numerics.array_math import smoothstep
from ...numerics.array_types import FloatArray
from ...raster.filters import apply_gaussian_blur
from ...routing.flow_accumulation import accumulate_flow_mfd
from ...routing.priority_flood import DrainageSurface
from .parameters import ErosionParameters


@dataclass(frozen=True)
class AlluviumParameters:
    settling_slope_ratios: tuple[float, float] = (0.75, 0.35)  # Of the local slope to the mean slope upstream.
    max_thickness_cells: float = 1.8  # Per unit of that mean slope, at erosion.sediment = 1.
    source_slopes: tuple[float, float] = (0.08, 0.16)  # A gentler catchment yields silt, which stays in suspension.
    bed_load_fraction: float = 0.25
    spreading_cells: float = 1.5


ALLUVIUM = AlluviumParameters()


def compute_alluvium_m(
    parameters: ErosionParameters, drainage: DrainageSurface, wear_m: FloatArray, slope: FloatArray, cell_m: float
) -> FloatArray:
    """Return the part of `wear_m` that settles downstream, where the ground is much gentler than its catchment."""
    p = ALLUVIUM
    upstream_slope = accumulate_flow_mfd(drainage, slope) / accumulate_flow_mfd(drainage) + 1e-6
    capacity_m = smoothstep(slope / upstream_slope, *p.settling_slope_ratios) * upstream_slope
    capacity_m *= smoothstep(upstream_slope, *p.source_slopes)
    capacity_m *= p.max_thickness_cells * parameters.settings.sediment * cell_m
    load_m = accumulate_flow_mfd(drainage, p.bed_load_fraction * wear_m, loss=capacity_m)
    return np.maximum(apply_gaussian_blur(np.minimum(load_m, capacity_m), p.spreading_cells), 0.0)
