"""The linear albedo of the terrain in one block."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..config import color_ramps
from ..config.sections.biomes import Biome, ColorRamp
from ..config.sections.colors import ColorSettings
from ..config.sections.land_cover import ROAD_LAYER, WEIGHT_LAYERS
from ..noise.basis import sample_value_noise
from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import FloatArray, IntArray
from ..numerics.hashing import derive_seed
from ..numerics.jit import compile_inline, compile_kernel, f32
from ..terrain.geology import Geology
from .biome_weights import SLOT_COUNT
from .biomes import BiomeLayers
from .climate import ClimateLayers
from .height_range import HeightRange
from .land_cover import LandCover
from .length_scales import get_detail_m
from .map_styles import compute_style_colors

BED_TRANSMITTANCE = 0.02, 0.25, 0.22  # Shallow water absorbs the red component of the light that its bed reflects.
HALF_OPACITY_DEPTH_M, DEEP_WATER_DEPTH_M = 0.35, 9.0
SEAMS_PER_BED = 3.5
SEAM_LENGTH = 1 / 8  # In units of the landscape scale.
RAMP_SIZE = 256

# The terms of a position on a ramp. A biome's coefficients are these, followed by its offset and two flags.
RAMP_TERM_COUNT = 6
RAMP_OFFSET, IS_BARE, HAS_UPLAND = range(RAMP_TERM_COUNT, RAMP_TERM_COUNT + 3)
# The rasters that the biomes' colors depend on, after the terms.
NOISE, ROCK_OFFSET, OPEN_GROUND, UPLAND, GRAVEL, GENTLE_GRAVEL, ROCK = range(RAMP_TERM_COUNT, RAMP_TERM_COUNT + 7)
GROUND_RAMP, ROCK_RAMP = range(2)


@dataclass(frozen=True, eq=False)
class Palette:
    colors: ColorSettings
    style_range: HeightRange | None  # Of the unedited world, if `colors.style` colors by height.
    coefficients: FloatArray  # By biome index.
    ramps: FloatArray  # Indexed [biome index, ramp, position, channel].


def build_palette(
    colors: ColorSettings,
    biomes: tuple[Biome, ...],
    custom_ramps: tuple[ColorRamp, ...],
    style_range: HeightRange | None,
) -> Palette:
    coefficients = np.zeros((len(biomes) + 1, HAS_UPLAND + 1), f32)
    ramps = np.zeros((len(biomes) + 1, 2, RAMP_SIZE, 3), f32)
    for index, biome in enumerate(biomes, 1):
        by_moisture = -0.6 * (biome.place == "climate")
        coefficients[index] = (
            *(biome.by_height, biome.by_slope, biome.by_curvature, biome.by_occlusion, biome.by_flow, by_moisture),
            0.5 - by_moisture * biome.moisture,
            biome.layer not in ("", "Snow", "Mud"),
            biome.place == "climate" and not biome.layer,
        )
        for ramp_index, name in enumerate((biome.ground_ramp, biome.rock_ramp)):
            if color_ramp := color_ramps.find_ramp(name, custom_ramps):
                ramps[index, ramp_index] = color_ramps.build_lookup_table(color_ramp).T
    return Palette(colors, style_range, coefficients, ramps)


@compile_inline
def _get_ramp_index(position: float) -> int:
    return int(min(max(position, 0.0), 1.0) * (RAMP_SIZE - 1))


@compile_kernel
def _add_biome_colors(
    indices: IntArray, weights: FloatArray, rasters: FloatArray, coefficients: FloatArray, ramps: FloatArray,
    dry_grass: FloatArray, sediment: FloatArray, output: FloatArray,
) -> None:  # fmt: skip
    for sample in range(len(indices)):
        slot = 0
        while slot < SLOT_COUNT and weights[sample, slot] > 0:
            biome, weight, slot = indices[sample, slot], weights[sample, slot], slot + 1
            if not biome:
                continue
            position = coefficients[biome, RAMP_OFFSET] + rasters[NOISE, sample]
            for term in range(RAMP_TERM_COUNT):
                position += coefficients[biome, term] * rasters[term, sample]
            ground_index = _get_ramp_index(position)
            rock_index = _get_ramp_index(0.55 * position + rasters[ROCK_OFFSET, sample])
            # Gravel on gentle slopes takes the color of a bare biome's ground. Upland grass is dull in every climate.
            ground_gravel = coefficients[biome, IS_BARE] * rasters[GENTLE_GRAVEL, sample]
            gravel = rasters[GRAVEL, sample] - ground_gravel
            upland = coefficients[biome, HAS_UPLAND] * rasters[UPLAND, sample]
            ground = rasters[OPEN_GROUND, sample] - upland + ground_gravel
            rock = rasters[ROCK, sample] + f32(0.75) * gravel
            for channel in range(3):
                output[channel, sample] += weight * (
                    ground * ramps[biome, GROUND_RAMP, ground_index, channel]
                    + rock * ramps[biome, ROCK_RAMP, rock_index, channel]
                    + f32(0.5) * upland * dry_grass[channel]
                    + f32(0.25) * gravel * sediment[channel]
                )


@compile_kernel
def _add_color(color: FloatArray, weight: FloatArray, output: FloatArray) -> None:
    for channel in range(3):
        value, channel_output = color[channel], output[channel]
        for sample in range(weight.size):
            channel_output[sample] += value * weight[sample]


def _list_water_colors(colors: ColorSettings, depth_m: FloatArray, weight: FloatArray) -> list[tuple[Any, FloatArray]]:
    shallow_color = [
        water + bed * transmittance
        for water, bed, transmittance in zip(colors.water, colors.sediment, BED_TRANSMITTANCE, strict=True)
    ]
    opacity, deep_fraction = depth_m / (depth_m + HALF_OPACITY_DEPTH_M), smoothstep(depth_m, 0.0, DEEP_WATER_DEPTH_M)
    shallow_weight = weight * (1.0 - deep_fraction)
    return [
        (colors.sediment, 0.5 * shallow_weight * (1.0 - opacity)),
        (shallow_color, shallow_weight * opacity),
        (colors.water, weight * lerp(opacity, 1.0, deep_fraction) * deep_fraction),
    ]


def compute_albedo(
    seed: int,
    climate: ClimateLayers,
    biomes: BiomeLayers,
    cover: LandCover,
    layer_weights: dict[str, IntArray],
    geology: Geology,
    palette: Palette,
) -> FloatArray:
    """Return the linear albedo, indexed [row, column, channel]."""
    colors, model, height_m, slope = palette.colors, climate.model, climate.height_m, climate.slope
    if palette.style_range:
        is_wet = climate.water_depth_m > 0
        return compute_style_colors(colors.style, colors, palette.style_range, height_m, is_wet, climate.moisture)
    (east_m, south_m), noise, curvature = climate.positions_m, cover.detail_noise, cover.curvature
    speckle_m = max(get_detail_m(model.landscape_scale_m), climate.grid.cell_m)
    speckle = sample_value_noise(east_m / speckle_m, south_m / speckle_m, derive_seed(seed, "speckle"))
    weights = {name: weight * f32(1 / 255) for name, weight in layer_weights.items()}
    strata = geology.compute_bed_hardness(east_m, south_m, height_m) * geology.erosion.strata
    seam_noise = sample_value_noise(
        height_m * (SEAMS_PER_BED / geology.erosion.strata_m),
        east_m / (SEAM_LENGTH * model.landscape_scale_m),
        derive_seed(seed, "seams"),
    )

    open_ground = weights["Grass"] * (1.0 + 0.1 * noise + 0.07 * speckle)
    for name in weights:
        if name not in (*WEIGHT_LAYERS, ROAD_LAYER):
            open_ground += weights[name]
    sediment = weights["Sediment"] * (1.0 + 0.08 * (noise + speckle))
    sediment *= lerp(1.0, 0.45, smoothstep(climate.shore_proximity, 0.1, 0.4))  # Wet gravel is dark.
    scree = sediment * 0.55 * smoothstep(slope, 0.15, 0.6)
    rock = weights["Rock"] * (1.0 + 0.3 * curvature + 0.35 * geology.erosion.strata * seam_noise + 0.12 * speckle)
    rock, gravel = rock + scree, sediment - scree
    weighted_colors: list[tuple[Any, FloatArray]] = [
        (colors.forest_floor, weights["ForestFloor"] * (1.0 + 0.15 * noise + 0.12 * speckle)),
        (colors.snow, weights["Snow"]),
    ]
    if layer_weights["Water"].any():
        weighted_colors += _list_water_colors(colors, climate.water_depth_m, weights["Water"])
    if ROAD_LAYER in weights:
        weighted_colors.append((colors.road, weights[ROAD_LAYER] * (1.0 + 0.1 * speckle)))
    if np.any(default_weight := biomes.blend_values(lambda _: 0.0, 1.0)):
        altitude = np.minimum(cover.zone_altitude, 1.0)
        dryness = smoothstep(climate.moisture - 0.07 * noise - 0.3 * altitude - 0.15 * curvature, 0.62, 0.1)
        high_rock_fraction = np.clip(smoothstep(climate.altitude, 0.2, 0.9) + 0.5 * strata + 0.12 * noise, 0.0, 1.0)
        grass, default_rock = open_ground * default_weight, rock * default_weight
        weighted_colors += [
            (colors.lush_grass, grass * (1.0 - dryness)),
            (colors.dry_grass, grass * dryness),
            (colors.sediment, gravel * default_weight),
            (colors.low_rock, default_rock * (1.0 - high_rock_fraction)),
            (colors.high_rock, default_rock * high_rock_fraction),
        ]
    channels = np.zeros((3, height_m.size), f32)
    for color, weight in weighted_colors:
        _add_color(np.array(color, f32), weight.ravel(), channels)
    if biomes.weights and biomes.present_biomes:
        rasters = [
            climate.altitude - 0.3,
            np.minimum(slope, 1.2) - 0.25,
            np.clip(3.0 * curvature, -1.0, 1.0),
            2.0 * (climate.occlusion - 0.9),
            1.5 * (climate.flow - 0.12),
            climate.moisture,
            0.13 * noise,
            0.2 + 0.22 * seam_noise + 0.2 * strata,
            open_ground,
            open_ground * 0.8 * smoothstep(cover.zone_altitude + 0.25 * slope + 0.05 * noise, 0.12, 0.55),
            gravel,
            gravel * smoothstep(slope, 0.55, 0.3),
            rock,
        ]
        _add_biome_colors(
            *biomes.weights.flat_arrays, np.stack(rasters).reshape(len(rasters), -1), palette.coefficients,
            palette.ramps, np.array(colors.dry_grass, f32), np.array(colors.sediment, f32), channels,
        )  # fmt: skip
    return np.stack(list(channels.clip(0.0, 1.0)), axis=-1).reshape(*height_m.shape, 3)
