"""Differential weathering: beds and joints stand out of bare rock, and soil is hummocky."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...noise.basis import sample_simplex_noise
from ...noise.fractal import FractalNoise
from ...numerics.array_math import lerp, smoothstep
from ...numerics.array_types import FloatArray
from ...numerics.hashing import derive_seed
from ...raster.filters import apply_gaussian_blur, compute_slope
from ...raster.grid import Grid
from ...raster.resampling import evaluate_smooth_field
from ..layers import TerrainLayers
from .levels import DetailLevel
from .parameters import ErosionParameters

FULL_WEATHERING_INTENSITY = 0.5
MEAN_ABSOLUTE_NOISE = 0.4


@dataclass(frozen=True)
class WeatheringParameters:
    """Lengths are in cells, because each level adds the next octave of the same forms."""

    exposure_slopes: tuple[float, float] = (0.9, 1.45)  # Over this range, a slope loses its soil.
    patch_scale_cells: float = 90.0  # Of the alternation between rough and smooth ground.
    rock_relief_cells: float = 0.7  # At erosion.ruggedness = 1.
    channel_areas_cells: tuple[float, float] = (10.0, 60.0)  # Over this range, runoff wears the rock smooth.
    soil_levels: tuple[float, float] = (1.1, -1.2)  # Within the rock's relief, at the least and at full exposure.
    bed_thickness_cells: float = 7.0
    bed_length_cells: float = 45.0
    joint_spacing_cells: float = 13.0
    joint_length_cells: float = 19.0
    block_size_cells: float = 5.5
    hummock_scale_cells: float = 10.0
    hummock_relief_cells: float = 0.08  # Per unit slope.
    plain_relief_cells: float = 0.022
    swale_slopes: tuple[float, float] = (0.15, 0.5)  # Below these, runoff gathers in swales on all ground.
    swale_gullying: float = 0.6
    # What a full cover of sediment removes of the gullies, the hummocks and the stones.
    sediment_damping: tuple[float, float, float] = (0.55, 0.85, 0.7)
    soil_hummock_damping: float = 0.35  # On the softest rock.
    edge_width_cells: float = 1.2
    edge_gain: float = 0.4
    crest_slopes: tuple[float, float] = (0.2, 0.55)  # Over this range of regional slope, crests become sharp.
    crest_gain: float = 0.25
    stone_size_cells: float = 6.5
    stone_relief_cells: tuple[float, float] = (0.14, 0.14)  # Per unit slope, on soil and on bare rock.
    tussock_relief_cells: float = 0.022
    bedded_rock_resistance: float = 0.7  # At erosion.strata = 1, gullies are this much weaker.
    ledge_heights_cells: tuple[float, float] = (3.0, 50.0)
    ledge_slopes: tuple[float, float] = (0.15, 0.5)
    ledge_rate: float = 0.6  # The fraction of a ledge's offset that one level adds, at erosion.strata = 1.
    slope_smoothing_cells: float = 1.5
    region_cells: float = 6.0
    full_convexity_cells: float = 3.0
    full_cover_cells: float = 0.25  # Sediment as thick as these two together covers the bedrock.
    full_cover_m: float = 0.1
    exposure_bias: float = 0.25  # The slope that hard, convex or high ground each count for.
    exposure_noise: float = 0.15
    burial: float = 0.6  # What a full cover of sediment removes of swales and ledges.
    gully_resistance: float = 0.5  # Of the hardest formation.
    gully_thresholds: tuple[float, float] = (0.0, 1.1)
    soft_rock_exposure_shift: float = 0.5
    roughness_contrast: float = 0.3
    roughness_thresholds: tuple[float, float] = (-0.7, 0.7)
    beds_per_group: float = 4.0
    joint_warp_cells: float = 2.0
    rib_sharpness: float = 3.0
    rib_raggedness: float = 0.8
    rib_thresholds: tuple[float, float] = (-0.4, 0.6)
    joint_relief: float = 1.6  # These two are relative to a rib.
    block_relief: float = 0.2
    max_hummock_slope: float = 0.8
    hummock_factors: tuple[float, float] = (0.2, 1.3)  # On smooth and on rough ground, like the next two.
    stone_factors: tuple[float, float] = (0.45, 1.05)
    tussock_factors: tuple[float, float] = (0.4, 1.4)
    crest_contrast: float = 0.15
    full_outcrop_exposure: float = 0.25


WEATHERING = WeatheringParameters()


class SurfaceState(NamedTuple):
    """What the processes of one level read from the ground before they change it."""

    slope: FloatArray
    regional_slope: FloatArray
    hardness: FloatArray
    sediment_cover: FloatArray  # These four range from 0 to 1.
    rock_exposure: FloatArray
    roughness: FloatArray
    gullying: FloatArray


def assess_surface(parameters: ErosionParameters, seed: int, terrain: TerrainLayers) -> SurfaceState:
    p, height_m, grid, cell_m = WEATHERING, terrain.height_m, terrain.grid, terrain.grid.cell_m
    slope = apply_gaussian_blur(compute_slope(height_m, cell_m), p.slope_smoothing_cells)
    hardness = evaluate_smooth_field(parameters.geology.compute_hardness, grid, 4)
    rough_patches, gully_patches = (
        evaluate_smooth_field(
            FractalNoise(derive_seed(seed, purpose), p.patch_scale_cells * cell_m, 2).evaluate_at, grid, 8
        )
        for purpose in ("rough patches", "gully patches")
    )
    convexity = np.clip(
        (height_m - apply_gaussian_blur(height_m, p.region_cells)) / (p.full_convexity_cells * cell_m), -1.0, 1.0
    )
    sediment_cover = smoothstep(
        terrain.sediment_m, 0.0, p.full_cover_cells * cell_m + p.full_cover_m * parameters.length_factor
    )
    bareness = slope + p.exposure_bias * (hardness + convexity + parameters.compute_altitude(height_m))
    bareness += p.exposure_noise * rough_patches
    regional_slope = apply_gaussian_blur(slope, p.region_cells)
    swales = p.swale_gullying * smoothstep(regional_slope, *p.swale_slopes[::-1]) * (1.0 - p.burial * sediment_cover)
    gullying = smoothstep(
        gully_patches - p.gully_resistance * hardness + swales + parameters.settings.ruggedness, *p.gully_thresholds
    )
    gullying = lerp(gullying, 1.0, parameters.softness) * (1.0 - p.sediment_damping[0] * sediment_cover)
    strata = parameters.settings.strata
    return SurfaceState(
        slope=slope,
        regional_slope=regional_slope,
        hardness=hardness,
        sediment_cover=sediment_cover,
        rock_exposure=smoothstep(bareness - p.soft_rock_exposure_shift * parameters.softness, *p.exposure_slopes)
        * (1.0 - sediment_cover),
        roughness=smoothstep(rough_patches + p.roughness_contrast * hardness, *p.roughness_thresholds),
        gullying=gullying * (1.0 - p.bedded_rock_resistance * strata * strata),
    )


def _compute_rock_relief(
    parameters: ErosionParameters,
    seed: int,
    cell_m: float,
    east_m: FloatArray,
    south_m: FloatArray,
    height_m: FloatArray,
) -> FloatArray:
    """Return the relief of bare rock, from about -1 to 1: ribs along the beds, and clefts along the joints."""
    p, geology = WEATHERING, parameters.geology
    along, across = (axis_m / cell_m for axis_m in geology.to_strike_axes_m(east_m, south_m))
    bedding = geology.compute_bedding_height_m(east_m, south_m, height_m) / cell_m
    beds = sample_simplex_noise(bedding / p.bed_thickness_cells, along / p.bed_length_cells, derive_seed(seed, "beds"))
    # Few beds stand out at each scale, and each only in places.
    prominence = sample_simplex_noise(
        bedding / (p.beds_per_group * p.bed_thickness_cells),
        along / (2.0 * p.bed_length_cells),
        derive_seed(seed, "prominence"),
    )
    blocks = sample_simplex_noise(along / p.block_size_cells, across / p.block_size_cells, derive_seed(seed, "blocks"))
    joints = sample_simplex_noise(
        (along + p.joint_warp_cells * blocks) / p.joint_spacing_cells,
        across / p.joint_length_cells,
        derive_seed(seed, "joints"),
    )
    ribs = np.clip(p.rib_sharpness * beds + p.rib_raggedness * blocks, -1.0, 1.0) * smoothstep(
        prominence, *p.rib_thresholds
    )
    return np.asarray(ribs + p.joint_relief * (np.abs(joints) - MEAN_ABSOLUTE_NOISE) + p.block_relief * blocks)


def compute_weathering_offset_m(
    parameters: ErosionParameters,
    seed: int,
    terrain: TerrainLayers,
    surface: SurfaceState,
    level: DetailLevel,
    is_generated: bool,
) -> FloatArray:
    """Return the height offset of one level. Unless the terrain `is_generated`, its plains and crests stay."""
    p, cell_m, intensity = WEATHERING, terrain.grid.cell_m, level.intensity
    positions_m, amount = terrain.grid.get_positions_m(), min(intensity / FULL_WEATHERING_INTENSITY, 1.0)
    noise = FractalNoise(derive_seed(seed, "hummocks"), p.hummock_scale_cells * cell_m, 2, persistence=0.7)
    relief_cells = np.minimum(surface.slope, p.max_hummock_slope) * (
        1.0 - p.sediment_damping[1] * surface.sediment_cover
    )
    relief_cells *= p.hummock_relief_cells * level.hummock_factor * (1.0 - p.soil_hummock_damping * parameters.softness)
    relief_cells += p.plain_relief_cells * is_generated * min(parameters.slope_factor, 1.0)
    offset_m = (
        noise.evaluate_at(*positions_m) * relief_cells * lerp(*p.hummock_factors, surface.roughness) * (amount * cell_m)
    )
    if is_generated:
        # Resampling rounds each crest and each edge of a gully by one octave, which the slopes between them restore.
        edge_m = terrain.height_m - apply_gaussian_blur(terrain.height_m, p.edge_width_cells)
        rockiness = smoothstep(surface.regional_slope + p.crest_contrast * surface.hardness, *p.crest_slopes)
        crest_gain = p.crest_gain * min(intensity, 1.0) * (1.0 - parameters.softness)
        offset_m += edge_m * (p.edge_gain * amount) + np.maximum(edge_m, 0.0) * rockiness * crest_gain
    return offset_m


def compute_ledge_relief_m(
    parameters: ErosionParameters, grid: Grid, height_m: FloatArray, surface: SurfaceState, intensity: float
) -> FloatArray:
    """Return the offset that steps the slopes at the beds. Each level that resolves the steps sharpens them further."""
    p, settings, offset_m = WEATHERING, parameters.settings, np.zeros_like(height_m)
    if not (settings.strata and p.ledge_heights_cells[0] < settings.strata_m / grid.cell_m < p.ledge_heights_cells[1]):
        return offset_m
    rate = smoothstep(surface.regional_slope, *p.ledge_slopes) * (1.0 - p.burial * surface.sediment_cover)
    rate *= p.ledge_rate * settings.strata * settings.strata * min(intensity / FULL_WEATHERING_INTENSITY, 1.0)
    is_bare = rate > 0
    points_m = (values_m[is_bare] for values_m in (*grid.get_positions_m(), height_m))
    offset_m[is_bare] = rate[is_bare] * parameters.geology.compute_ledge_offset_m(*points_m)
    return offset_m


def compute_crag_relief_m(
    parameters: ErosionParameters, seed: int, terrain: TerrainLayers, surface: SurfaceState, intensity: float
) -> FloatArray:
    """Return the relief of the bare rock between the gullies."""
    p, cell_m = WEATHERING, terrain.grid.cell_m
    exposure = surface.rock_exposure * smoothstep(
        terrain.catchment_m2 / (cell_m * cell_m), *p.channel_areas_cells[::-1]
    )
    is_rock, offset_m = exposure > 0, np.zeros_like(exposure)
    points_m = (values_m[is_rock] for values_m in (*terrain.grid.get_positions_m(), terrain.height_m))
    relief_m = (
        p.rock_relief_cells * parameters.settings.ruggedness * min(intensity / FULL_WEATHERING_INTENSITY, 1.0) * cell_m
    )
    relief = _compute_rock_relief(parameters, seed, cell_m, *points_m)
    # Soil fills the rock's relief up to a level that sinks with the exposure, which gives an outcrop a sharp edge.
    soil_level = lerp(p.soil_levels[0], p.soil_levels[1], exposure[is_rock])
    offset_m[is_rock] = (
        relief_m
        * (np.maximum(relief, soil_level) - np.maximum(soil_level, 0.0))
        * np.minimum(exposure[is_rock] / p.full_outcrop_exposure, 1.0)
    )
    return offset_m


def compute_stone_relief_m(parameters: ErosionParameters, seed: int, grid: Grid, surface: SurfaceState) -> FloatArray:
    """Return the height of the stones and blocks that runoff flows around, and does not remove."""
    p, (east_m, south_m) = WEATHERING, grid.get_positions_m()
    noise = FractalNoise(
        derive_seed(seed, "stones"), p.stone_size_cells * grid.cell_m, 2, "fbm", 0.75, 2.3
    ).evaluate_at(east_m, south_m)
    stoniness = lerp(*p.stone_factors, surface.roughness) * (1.0 - p.sediment_damping[2] * surface.sediment_cover)
    relief_cells = lerp(p.stone_relief_cells[0] * stoniness, p.stone_relief_cells[1], surface.rock_exposure)
    relief_cells *= np.minimum(surface.slope, 1.0) * (0.5 + parameters.settings.ruggedness)
    relief_cells += (
        p.tussock_relief_cells * min(parameters.slope_factor, 1.0) * lerp(*p.tussock_factors, surface.roughness)
    )
    return noise * np.abs(noise) * relief_cells * grid.cell_m
