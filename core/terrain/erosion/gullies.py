"""Gullies, rills and swales: incision by the runoff that gathers within a window."""

from dataclasses import dataclass

import numpy as np

from ...numerics.array_math import lerp, smoothstep
from ...numerics.array_types import FloatArray
from ...raster.filters import apply_gaussian_blur, dilate, dilate_3x3
from ...routing.flow_accumulation import accumulate_flow_mfd
from ...routing.priority_flood import DrainageSurface, fill_depressions, make_slope_rules
from .levels import DetailLevel
from .parameters import ErosionParameters
from .weathering import SurfaceState


@dataclass(frozen=True)
class GullyParameters:
    relaxations: tuple[float, float] = (0.52, 0.84)  # On the least and on the most gullied ground.
    rock_resistance: float = 0.15
    head_areas_cells: tuple[float, float] = (54.0, 18.0)  # The catchment of a channel head, likewise.
    soil_head_area_factor: float = 3.5  # On the softest rock, creep fills small gullies.
    channel_slope_factor: float = 0.55  # Relative to the slope of the ground.
    channel_easing: float = 0.125  # Per head area.
    wall_relaxation: float = 0.9  # Near 1, walls are planar and end in a sharp shoulder.
    wall_slope_factors: tuple[float, float] = (1.4, 1.2)  # On hard and on the softest rock.
    min_wall_slope: float = 0.08
    max_soil_slope_factor: float = 1.05  # Walls of soil stand this much steeper than talus.
    rock_wall_slope_factor: float = 1.1
    footslope_radius_cells: int = 3
    footslope_concavities: tuple[float, float] = (0.03, 0.15)
    floor_slopes: tuple[float, float] = (0.4, 0.25)  # Over this range, the gentlest ground nearby becomes a floor.
    floor_slope_ratios: tuple[float, float] = (0.72, 0.5)  # Likewise, relative to the steepest ground nearby.
    planation_fractions: tuple[float, float] = (0.6, 0.45)  # The floor takes over this part of a footslope.
    soil_planation: float = 0.5  # On the softest rock, creep restores part of the footslope.
    creek_sizes: tuple[float, float] = (1.5, 6.0)  # Over this range of sqrt(area / head area), a bed gets banks.
    creek_slopes: tuple[float, float] = (0.016, 0.15)
    creek_depth_cells: float = 0.45
    creek_width_cells: float = 0.75  # A narrower bed would alias on the diagonals.
    thalweg_fractions: tuple[float, float] = (0.15, 0.9)  # Of the largest catchment among the neighbors.
    # Over this range of sqrt(catchment) in the reference landscape, a stream becomes a river.
    river_lengths_m: tuple[float, float] = (170.0, 250.0)


GULLIES = GullyParameters()


def make_runoff_m2(parent_catchment_m2: FloatArray, cell_m: float, cell_ratio: float) -> FloatArray:
    """Return each cell's own area, plus the inflow on the window's border. `cell_ratio` is relative to the parent."""
    runoff_m2 = np.maximum(parent_catchment_m2 * min(cell_ratio, 1.0), cell_m * cell_m)
    runoff_m2[1:-1, 1:-1] = cell_m * cell_m
    return runoff_m2


def _compute_river_clearance(parameters: ErosionParameters, catchment_m2: FloatArray) -> FloatArray:
    """Return 0 in and beside rivers, and 1 elsewhere. Without the width, gullies would flank each river."""
    length_m = np.sqrt(dilate(catchment_m2, 2)) / parameters.length_factor
    return apply_gaussian_blur(smoothstep(length_m, *GULLIES.river_lengths_m[::-1]), 1.0)


def _compute_wall_slope(
    parameters: ErosionParameters, level: DetailLevel, surface: SurfaceState, height_m: FloatArray
) -> FloatArray:
    """Return the slope that the ground between the channels tends to."""
    p, slope, softness, cell_m = GULLIES, surface.slope, parameters.softness, level.grid.cell_m
    wall_slope = lerp(*p.wall_slope_factors, softness).item() * slope
    wall_slope += surface.gullying * (p.min_wall_slope * min(parameters.slope_factor, 1.0))
    max_soil_slope = p.max_soil_slope_factor * parameters.talus_slope * max(parameters.slope_factor, 1.0)
    wall_slope = np.minimum(wall_slope, np.maximum(max_soil_slope, p.rock_wall_slope_factor * slope))
    if not level.planes_floors:
        return wall_slope

    min_slope, max_slope = (
        sign * apply_gaussian_blur(dilate(sign * slope, p.footslope_radius_cells), 1.0) for sign in (-1.0, 1.0)
    )
    max_slope += 1e-3
    concavity = (apply_gaussian_blur(height_m, p.footslope_radius_cells) - height_m) / (cell_m * (max_slope + 0.02))
    is_footslope = smoothstep(concavity, *p.footslope_concavities) * (1.0 - p.soil_planation * softness)
    is_footslope *= smoothstep(min_slope, *p.floor_slopes) * smoothstep(min_slope / max_slope, *p.floor_slope_ratios)
    is_floor = is_footslope * smoothstep((slope - min_slope) / (max_slope - min_slope), *p.planation_fractions)
    return lerp(np.maximum(wall_slope, is_footslope * np.minimum(max_slope, max_soil_slope)), min_slope, is_floor)


def _compute_creek_depth_m(
    surface: SurfaceState, catchment_m2: FloatArray, head_area_m2: FloatArray, cell_m: float
) -> FloatArray:
    """Return the depth of the narrow beds that the largest flows cut into their gullies and across fans."""
    p = GULLIES
    depth = smoothstep(catchment_m2 / dilate_3x3(catchment_m2), *p.thalweg_fractions)
    depth *= smoothstep(np.sqrt(catchment_m2 / head_area_m2), *p.creek_sizes)
    depth *= smoothstep(surface.regional_slope, *p.creek_slopes)
    return apply_gaussian_blur(depth, p.creek_width_cells) * (p.creek_depth_cells * cell_m)


def incise_gullies(
    parameters: ErosionParameters,
    level: DetailLevel,
    surface: SurfaceState,
    drainage: DrainageSurface,
    outlet_m: FloatArray,
    runoff_m2: FloatArray,
) -> tuple[FloatArray, FloatArray, DrainageSurface]:
    """Return the incised heights, which are nowhere above `drainage`, the catchments, and their path to `outlet_m`."""
    p, start_m, cell_m, intensity = GULLIES, np.array(drainage.height_m), level.grid.cell_m, level.intensity
    relaxation = lerp(*p.relaxations, surface.gullying) * (1.0 - p.rock_resistance * surface.rock_exposure)
    # The depth of incision is proportional to relaxation / (1 - relaxation).
    relaxation = intensity * relaxation / (1.0 + (intensity - 1.0) * relaxation)
    wall_relaxation = np.maximum(relaxation, p.wall_relaxation * level.sharpness)
    head_area_m2 = lerp(*p.head_areas_cells, surface.gullying) * (cell_m * cell_m)
    if level.keeps_rivers:
        head_area_m2 *= lerp(1.0, p.soil_head_area_factor, parameters.softness).item()
    wall_slope = _compute_wall_slope(parameters, level, surface, start_m)
    for _ in range(level.pass_count):
        catchment_m2 = accumulate_flow_mfd(drainage, runoff_m2)
        size = catchment_m2 / head_area_m2
        is_wall = 1.0 / (1.0 + size * size)
        channel_slope = p.channel_slope_factor * surface.slope / np.sqrt(np.sqrt(1.0 + p.channel_easing * size))
        clearance = _compute_river_clearance(parameters, catchment_m2) if level.keeps_rivers else 1.0
        rules = make_slope_rules(
            lerp(relaxation, wall_relaxation, is_wall) * clearance, lerp(channel_slope, wall_slope, is_wall) * cell_m
        )
        drainage = fill_depressions(start_m, outlet_m, rules)
    height_m = np.minimum(drainage.height_m, start_m)
    if level.keeps_rivers:
        catchment_m2 = accumulate_flow_mfd(drainage, runoff_m2)
        height_m -= _compute_creek_depth_m(surface, catchment_m2, head_area_m2, cell_m) * (clearance * level.sharpness)
    return height_m, np.array(catchment_m2), drainage
