"""Stream power and threshold hillslopes: the valleys, spurs and crests of the global levels.

Rivers in equilibrium with uplift obey slope = steepness / sqrt(area) (Whipple and Tucker 1999,
doi:10.1029/1999JB900120), up to the slope at which rock slides. Each pass moves the terrain toward that state in one
implicit step (Braun and Willett 2013, doi:10.1016/j.geomorph.2012.10.008).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...noise.fractal import FractalNoise
from ...numerics.array_math import compute_quantile, lerp, smoothstep
from ...numerics.array_types import FloatArray
from ...numerics.hashing import derive_seed
from ...raster.filters import apply_gaussian_blur, compute_slope
from ...raster.grid import Grid
from ...routing.flow_accumulation import accumulate_flow_mfd
from ...routing.priority_flood import fill_depressions, make_border_outlets, make_slope_rules
from .glaciers import apply_trough_profile, compute_ice_cover
from .multigrid import COARSE_CELL_COUNT, MULTIGRID_LEVELS, LevelState, MultigridLevel
from .parameters import ErosionParameters
from .valley_floors import apply_floor_slope, compute_floor_cover


@dataclass(frozen=True)
class StreamPowerParameters:
    """Lengths and slopes are those of the reference landscape."""

    steepness_m: float = 130.0  # Channel slope times sqrt(area), per unit of regional slope.
    steepness_contrast: float = 0.45  # Between the hardest formation and an average one.
    lowland_regional_slope: float = 0.04
    lowland_hillslope: float = 0.19
    mountain_regional_slopes: tuple[float, float] = (0.13, 0.3)  # Over this range, lowland turns into mountains.
    hillslope_fraction: float = 0.87  # Of the threshold slope, in the high mountains.
    foothill_fractions: tuple[float, float] = (0.33, 0.8)  # Of that, at the foot of the range.
    low_slope_factors: tuple[float, float] = (0.5, 0.8)  # The upper foothill fraction applies below this range.
    upland_altitudes: tuple[float, float] = (0.02, 0.45)  # The lowest range over which foothills turn into crags.
    upland_area_factors: tuple[float, float] = (2.0, 0.35)  # That range as areas, relative to erosion.rugged_fraction.
    upland_hardness_shift: float = 0.17  # Hard formations stand as crags among the foothills.
    core_steepness_factors: tuple[float, float] = (0.7, 1.7)  # At the base and at the summit.
    dip_asymmetry: float = 0.23  # Slopes that follow the dip are gentler by this fraction, and scarps steeper.
    creep_length_m: float = 28.0  # Soil creep rounds this much of a crest, also in a larger landscape.
    gully_area_m2: float = 1500.0
    max_slope_factor: float = 1.25  # The steepest slope, relative to the local hillslope.
    incision_rate: float = 30.0  # Dimensionless, at maturity 1.
    graded_lengths_m: tuple[float, float] = (50.0, 160.0)  # Over this range of sqrt(area), a stream becomes graded.
    graded_relaxation: float = 0.986
    canyon_area_m2: float = 6300.0  # A river of this catchment cuts halfway through a plateau.
    bed_noise: float = 0.55  # Uneven beds keep the streams from straightening along the grid.
    pass_noise: float = 0.35
    border_wear: float = 0.36  # The fraction of its height that the border loses in the end.
    half_wear_maturity: float = 0.25
    border_lift: float = 0.5
    low_border_altitude: float = 0.22
    plateau_rim_fraction: float = 0.4
    full_asymmetry_dip: float = 0.4
    mountain_slope_fractions: tuple[float, float] = (
        0.14,
        0.42,
    )  # Of the threshold slope; these too identify mountains.
    mountain_contrast: float = 0.25  # Each contrast is between the hardest formation and an average one.
    rock_slope_contrast: float = 0.22
    soil_slope_contrast: float = 0.35
    rock_uplift_factors: tuple[float, float] = (
        0.8,
        1.0,
    )  # Of a hillslope, over the range of regional slopes that follows.
    rock_uplift_slopes: tuple[float, float] = (0.2, 0.6)
    soil_uplift_factors: tuple[float, float] = (0.6, 1.15)
    soil_uplift_slopes: tuple[float, float] = (0.05, 0.16)
    canyon_regional_slope: float = 1.6
    min_bed_thickness_cells: float = 2.5
    bedded_hardnesses: tuple[float, float] = (0.2, 0.9)  # Over this range, a formation starts to show its beds.
    cliff_steepening: float = 1.1
    bench_flattening: float = 0.45
    bed_noise_scale_cells: float = 7.0
    pass_noise_scale_cells: float = 3.0
    gullying_by_ruggedness: tuple[float, float] = (0.15, 0.75)
    gullying_contrast: float = 0.9
    gullying_limits: tuple[float, float] = (0.1, 1.4)
    lowland_gullying: float = 0.3
    divide_area_fraction: float = 0.6  # Of the gully area. It bounds the slope at a divide.
    creep_compensation: float = 0.25  # Steepens a rounded hill's flanks, so that it keeps its height.
    incision_length_m: float = 60.0  # The sqrt(area) at which incision is twice as fast as on a divide.


STREAM_POWER = StreamPowerParameters()


class SlopeCoefficients(NamedTuple):
    """The terms of the equilibrium slope that do not depend on the drainage network."""

    hillslope: FloatArray
    steepness_m: FloatArray
    gullying: FloatArray
    soil_cover: FloatArray
    max_slope: FloatArray
    hardness: FloatArray


class IncisionResult(NamedTuple):
    height_m: FloatArray
    catchment_m2: FloatArray
    equilibrium_slope: FloatArray
    ice_cover: FloatArray  # 1 on the axis of a glacial trough, and 0 outside it.


def _add_sea_outlets(parameters: ErosionParameters, height_m: FloatArray, outlet_m: FloatArray) -> FloatArray:
    if parameters.base_level_m is None:
        return outlet_m
    return np.where(height_m < parameters.base_level_m, height_m, outlet_m)


def make_outlets(parameters: ErosionParameters, height_m: FloatArray) -> FloatArray:
    """Return the `outlet_m` raster of the border and the sea."""
    return _add_sea_outlets(parameters, height_m, make_border_outlets(height_m))


def _make_initial_outlets(parameters: ErosionParameters, height_m: FloatArray) -> FloatArray:
    """Raise low borders, so that streams join before they leave, and lower high ones, which wear down too."""
    p, outlet_m, above_m = STREAM_POWER, make_border_outlets(height_m), height_m - float(height_m.min())
    eroded_fraction = p.border_wear * parameters.maturity / (p.half_wear_maturity + parameters.maturity)
    outlet_m += (
        p.border_lift * np.minimum(above_m, p.low_border_altitude * parameters.relief_m) - eroded_fraction * above_m
    )
    if plateau_m := parameters.settings.plateau * parameters.relief_m:
        # One mouth, in the middle half of a side, so that the canyon crosses the world.
        is_outer_row, is_outer_column = (np.abs(np.linspace(-1.0, 1.0, count)) > 0.5 for count in height_m.shape)
        mouth_index = np.argmin(np.where(is_outer_row[:, None] & is_outer_column, np.inf, outlet_m))
        outlet_m += p.plateau_rim_fraction * plateau_m
        outlet_m.flat[mouth_index] = height_m.flat[mouth_index] - plateau_m
    return _add_sea_outlets(parameters, height_m, outlet_m)


def _sample_noise(parameters: ErosionParameters, state: LevelState, purpose: str, scale_cells: float) -> FloatArray:
    noise = FractalNoise(derive_seed(parameters.seed, purpose), scale_cells * state.grid.cell_m)
    return noise.evaluate_at(*state.grid.get_positions_m())


def _compute_dip_alignment(parameters: ErosionParameters, state: LevelState) -> FloatArray:
    """Return 1 on slopes that descend in the dip direction, and -1 on the opposite scarps. Level beds give 0."""
    south, east = np.gradient(apply_gaussian_blur(state.height_m, 1.5), state.grid.cell_m)
    dip_east, dip_south = parameters.geology.dip_direction
    alignment = -(east * dip_east + south * dip_south) / np.sqrt(east * east + south * south + 0.01)
    return np.asarray(alignment * min(parameters.geology.dip / STREAM_POWER.full_asymmetry_dip, 1.0))


def _compute_upland_weight(parameters: ErosionParameters, altitude: FloatArray, grid: Grid) -> FloatArray:
    """Return 1 on the highest land, whose area is erosion.rugged_fraction whatever the seed, and 0 on the lowest."""
    start, end = (
        max(
            min_altitude,
            compute_quantile(altitude[grid.interior], max(1.0 - factor * parameters.settings.rugged_fraction, 0.0)),
        )
        for min_altitude, factor in zip(STREAM_POWER.upland_altitudes, STREAM_POWER.upland_area_factors, strict=True)
    )
    return smoothstep(altitude + parameters.settings.plateau, start, max(end, start + 0.01))


def _compute_coefficients(parameters: ErosionParameters, state: LevelState, level: MultigridLevel) -> SlopeCoefficients:
    p, settings, cell_m = STREAM_POWER, parameters.settings, state.grid.cell_m
    positions_m, altitude = state.grid.get_positions_m(), parameters.compute_altitude(state.height_m)
    hardness = parameters.geology.compute_hardness(*positions_m)
    slope = apply_gaussian_blur(compute_slope(state.height_m, cell_m), 1.3)
    regional_slope = state.regional_slope / parameters.slope_factor
    # Where the shape is steep there will be mountains; once they exist, their own slope identifies them.
    mountains = smoothstep(slope / parameters.threshold_slope, *p.mountain_slope_fractions) * (
        2 * level.cell_count >= COARSE_CELL_COUNT
    )
    if not level.is_last:
        mountains = np.maximum(
            mountains, smoothstep(regional_slope * (1.0 + p.mountain_contrast * hardness), *p.mountain_regional_slopes)
        )
    upland = _compute_upland_weight(parameters, altitude + p.upland_hardness_shift * hardness, state.grid)
    rock_slope = p.hillslope_fraction * parameters.threshold_slope * (1.0 + p.rock_slope_contrast * hardness)
    rock_slope *= lerp(
        *p.rock_uplift_factors, smoothstep(np.maximum(regional_slope, 0.5 * slope), *p.rock_uplift_slopes)
    )
    # In a landscape that is low for its width, even the foothills have room for threshold slopes.
    lowness = (p.low_slope_factors[1] - parameters.slope_factor) / (p.low_slope_factors[1] - p.low_slope_factors[0])
    foothill_fraction = lerp(*p.foothill_fractions, min(max(lowness, 0.0), 1.0)).item()
    rock_slope *= lerp(foothill_fraction, 1.0, upland)
    rock_slope *= 1.0 - p.dip_asymmetry * settings.grain * _compute_dip_alignment(parameters, state)
    if level.is_last:
        regional_slope = np.maximum(regional_slope, p.canyon_regional_slope * settings.plateau * mountains * mountains)
        if settings.strata and settings.strata_m > p.min_bed_thickness_cells * cell_m:
            beds = parameters.geology.compute_bed_hardness(*positions_m, state.height_m)
            bedding = settings.strata * smoothstep(hardness + 2.0 * settings.strata, *p.bedded_hardnesses)
            rock_slope *= 1.0 + bedding * np.maximum(p.cliff_steepening * beds, p.bench_flattening * beds)
    soil_slope = p.lowland_hillslope * parameters.slope_factor * (1.0 + p.soil_slope_contrast * hardness)
    soil_slope *= lerp(*p.soil_uplift_factors, smoothstep(regional_slope, *p.soil_uplift_slopes))
    steepness_m = p.steepness_m * parameters.slope_factor * lerp(p.lowland_regional_slope, regional_slope, mountains)
    # The center of a range rises fastest: valleys run level far into it, and end in headwalls.
    core = np.clip(altitude, 0.0, 1.0) * (1.0 - settings.plateau)
    steepness_m *= (1.0 + p.steepness_contrast * hardness) * lerp(*p.core_steepness_factors, core * core)
    steepness_m *= 1.0 + p.bed_noise * _sample_noise(
        parameters, state, f"stream beds {level.cell_count}", p.bed_noise_scale_cells
    )
    gullying = lerp(*p.gullying_by_ruggedness, settings.ruggedness).item() - p.gullying_contrast * hardness
    return SlopeCoefficients(
        hillslope=lerp(soil_slope, rock_slope, mountains),
        steepness_m=steepness_m,
        gullying=np.clip(gullying, *p.gullying_limits) * lerp(p.lowland_gullying, 1.0, mountains),
        soil_cover=np.maximum(1.0 - mountains * upland, parameters.softness),
        max_slope=np.maximum(p.max_slope_factor * rock_slope, parameters.talus_slope),
        hardness=hardness,
    )


def compute_equilibrium_slope(coefficients: SlopeCoefficients, area_m2: FloatArray, run_m: FloatArray) -> FloatArray:
    """Return the slope that balances uplift, for the rain-weighted `area_m2` and the distance `run_m` from a divide."""
    p = STREAM_POWER
    # Hillslopes ease a little as water gathers, which starts gullies.
    easing = 1.0 / np.sqrt(np.sqrt(np.sqrt(area_m2 / p.gully_area_m2 + p.divide_area_fraction)))
    hillslope = coefficients.hillslope * lerp(1.0, easing, coefficients.gullying)
    soil_cover = coefficients.soil_cover
    hillslope *= np.sqrt(run_m / (run_m + p.creep_length_m * soil_cover)) * (1.0 + p.creep_compensation * soil_cover)
    channel_slope = coefficients.steepness_m / np.sqrt(area_m2)
    return np.asarray(hillslope * channel_slope / np.sqrt(hillslope * hillslope + channel_slope * channel_slope))


def _compute_relaxation(
    parameters: ErosionParameters, state: LevelState, level: MultigridLevel, area_m2: FloatArray
) -> FloatArray:
    p, maturity, plateau, length_m = STREAM_POWER, parameters.maturity, parameters.settings.plateau, np.sqrt(area_m2)
    incision = p.incision_rate * maturity * maturity * (maturity + length_m / p.incision_length_m)
    # Rivers reach equilibrium long before hillslopes do, which makes their profiles concave.
    is_river = smoothstep(length_m, *p.graded_lengths_m) * (2 * level.cell_count >= COARSE_CELL_COUNT)
    grading = is_river * parameters.settings.river_grading
    relaxation: FloatArray = lerp(level.relaxation, p.graded_relaxation, grading) * incision / (1.0 + incision)
    if plateau and not level.is_last:
        # Large rivers cut back into a plateau long before its surface has changed.
        size = area_m2 / p.canyon_area_m2
        retreat = size * np.sqrt(size) * (plateau * maturity)
        relaxation = np.maximum(relaxation, retreat / (1.0 + retreat))
    if parameters.base_level_m is not None:
        relaxation *= state.height_m >= parameters.base_level_m
    return relaxation


def incise_valleys(parameters: ErosionParameters, state: LevelState, level: MultigridLevel) -> IncisionResult:
    """Run the passes of `level`. The result has no depression."""
    cell_m, start_m, length_factor = state.grid.cell_m, state.height_m, parameters.length_factor
    coefficients = _compute_coefficients(parameters, state, level)
    outlet_m = (_make_initial_outlets if level is MULTIGRID_LEVELS[0] else make_outlets)(parameters, start_m)
    drainage = fill_depressions(start_m, outlet_m)
    floor_cover = ice_cover = np.zeros_like(start_m)
    for pass_index in range(level.pass_count):
        catchment_m2 = accumulate_flow_mfd(drainage, cell_m * cell_m)
        area_m2 = catchment_m2 * (parameters.runoff / (length_factor * length_factor))
        slope = compute_equilibrium_slope(coefficients, area_m2, catchment_m2 / (cell_m * min(length_factor, 1.0)))
        # After the first pass the streams are in their valleys. Coarser levels cannot resolve a valley floor.
        if pass_index == 1 and 2 * level.cell_count >= COARSE_CELL_COUNT:
            floor_cover = compute_floor_cover(
                parameters, state.grid, drainage, coefficients.steepness_m, coefficients.hardness
            )
            ice_cover = compute_ice_cover(parameters, state.grid, drainage)
        slope = apply_floor_slope(parameters, slope, floor_cover)
        if ice_cover.any():
            slope = apply_trough_profile(slope, coefficients.hillslope, ice_cover)
        if not level.is_last:
            purpose = f"jitter {pass_index} {level.cell_count}"
            slope *= 1.0 + STREAM_POWER.pass_noise * _sample_noise(
                parameters, state, purpose, STREAM_POWER.pass_noise_scale_cells
            )
        relaxation = _compute_relaxation(parameters, state, level, area_m2)
        rules = make_slope_rules(relaxation, slope * cell_m, coefficients.max_slope * cell_m)
        drainage = fill_depressions(start_m, outlet_m, rules)
    return IncisionResult(np.array(drainage.height_m), catchment_m2, slope, ice_cover)
