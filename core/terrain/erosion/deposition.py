"""Alluvial fans: mountain streams drop their load where the bedrock is too gentle to carry it."""

from dataclasses import dataclass

import numpy as np

from ...numerics.array_math import lerp, smoothstep, sum_fixed_point
from ...numerics.array_types import FloatArray
from ...raster.cone_envelope import compute_cone_envelope
from ...raster.filters import apply_gaussian_blur, compute_slope, dilate
from .parameters import ErosionParameters
from .stream_power import IncisionResult


@dataclass(frozen=True)
class FanParameters:
    """Lengths and slopes are those of the reference landscape."""

    catchment_length_m: float = 316.0  # sqrt(area) of a stream of size 1.
    transport_slope: float = 0.07  # The slope at which a stream of size 1 carries its load.
    stream_sizes: tuple[float, float] = (0.2, 0.85)  # The smallest stream with a fan, and the limit of its growth.
    apex_thickness_fraction: float = 0.022  # Of the relief, at erosion.sediment = 1 and size 1.
    min_thickness_fraction: float = 0.002
    max_apex_slope: float = 0.34
    source_slopes: tuple[float, float] = (0.15, 0.33)  # Over this range, the surroundings start to supply sediment.
    bed_slope_factor: float = 1.5  # Uplift has steepened the beds beyond their equilibrium slope.
    max_slope_factor: float = 2.0
    source_radius_cells: float = 3.0
    deposition_slope_ratios: tuple[float, float] = (
        3.6,
        1.6,
    )  # Of the bed to the transport slope, over which deposition starts.
    smooth_thickness_cells: float = 0.1
    descent_radius_cells: int = 14
    max_descent_excess: float = 0.14  # The ground below an apex may be this much steeper than its cone.
    smoothing_cells: float = 1.5


FANS = FanParameters()


def compute_fan_thickness_m(
    parameters: ErosionParameters, incision: IncisionResult, wear_m: FloatArray, cell_m: float
) -> FloatArray:
    """Return the thickness of the fans. Their volume is at most that of `wear_m`."""
    p, height_m, slope_factor = FANS, incision.height_m, parameters.slope_factor
    length_m, bed_slope = np.sqrt(incision.catchment_m2), p.bed_slope_factor * incision.equilibrium_slope
    size = length_m / (p.catchment_length_m * parameters.length_factor)
    transport_slope = p.transport_slope * min(slope_factor, p.max_slope_factor) / np.sqrt(size)
    supply = smoothstep(
        apply_gaussian_blur(compute_slope(height_m, cell_m), p.source_radius_cells) / slope_factor, *p.source_slopes
    )
    apex_fraction = p.apex_thickness_fraction * parameters.settings.sediment * np.minimum(size, p.stream_sizes[1])
    apex_fraction *= supply * smoothstep(bed_slope / transport_slope, *p.deposition_slope_ratios)
    apex_fraction *= (
        (size > p.stream_sizes[0])
        & (bed_slope < p.max_apex_slope * max(slope_factor, 1.0))
        & (apex_fraction > p.min_thickness_fraction)
        & (parameters.base_level_m is None or height_m > parameters.base_level_m)
    )
    # From the lip of a hanging valley, a cone as gentle as its own bed would bury everything below.
    descent = (height_m + dilate(-height_m, p.descent_radius_cells)) / (p.descent_radius_cells * cell_m)
    drop_per_cell_m = (
        np.maximum(np.maximum(transport_slope, bed_slope), descent - p.max_descent_excess * slope_factor) * cell_m
    )
    surface_m = compute_cone_envelope(height_m, apex_fraction * parameters.relief_m, drop_per_cell_m, length_m / cell_m)
    # Cones meet in creases, and end in steps behind spurs.
    blend = smoothstep(
        apply_gaussian_blur(surface_m - height_m, 1.0), 0.0, p.smooth_thickness_cells * cell_m * slope_factor
    )
    thickness_m = np.maximum(lerp(surface_m, apply_gaussian_blur(surface_m, p.smoothing_cells), blend) - height_m, 0.0)
    deposited, eroded = (sum_fixed_point(values / parameters.relief_m) for values in (thickness_m, wear_m))
    return thickness_m * (eroded / deposited if deposited > eroded else 1.0)
