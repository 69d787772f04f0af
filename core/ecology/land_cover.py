"""The coverage of snow, rock, sediment and forest in one block, and the weights of the terrain layers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..config.sections.biomes import Biome
from ..config.sections.land_cover import ROAD_LAYER, WEIGHT_LAYERS, LandCoverSettings
from ..noise.fractal import FractalNoise
from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import FloatArray, IntArray
from ..numerics.hashing import derive_seed
from .biomes import BiomeLayers
from .climate import ClimateLayers
from .cover_statistics import CoverStatistics, compute_forest_suitability

# In units of the landscape scale.
DETAIL_NOISE_SCALE = 1 / 28
DEPOSIT_THICKNESSES = 0.1 / 2048, 0.9 / 2048  # Between these, sediment covers the bedrock.

ROCK_SLOPES = 1.32, 0.8  # Where rock shows on vegetated and on bare land.
# Wide landscapes have gentler cliffs, and their large cells underestimate slopes.
ROCK_SLOPE_LANDSCAPE_M, MIN_ROCK_SLOPE_FACTOR = 55_000.0, 0.68
MAX_SNOW_SLOPES = 0.95, 1.4  # At the snow line, and far above it.
FULL_WATER_DEPTH_M = 0.3
BEACH_HEIGHTS_M = 2.2, 1.4
ROAD_VERGE_M = 1.0, 5.0  # Between these distances from a road, the forest floor begins.


@dataclass(frozen=True, eq=False)
class LandCover:
    """Coverages are from 0 to 1, and overlap."""

    snow: FloatArray
    rock: FloatArray
    sediment: FloatArray
    biome_scree: FloatArray | float  # The part of `sediment` that replaces a bare biome's ground layer.
    forest: FloatArray
    forest_margin: FloatArray  # Positive in forest patches.
    zone_altitude: FloatArray  # On the scale of the tree line.
    tree_line_offset: FloatArray  # The zone altitude above the tree line.
    tree_line_mask: FloatArray  # Falls from 1 to 0 just below the tree line.
    curvature: FloatArray  # Limited to between -1 and 1.
    detail_noise: FloatArray  # Perturbs the layer boundaries.


def list_extra_layers(biomes: list[Biome]) -> list[str]:
    """Return the weight layers that `biomes` add to the built-in ones."""
    return list(dict.fromkeys(biome.layer for biome in biomes if biome.layer and biome.layer not in WEIGHT_LAYERS))


def _sum_layer_weights(biomes: BiomeLayers, layer: str) -> Any:
    """Return the total weight of the biomes whose ground layer is `layer`."""
    return biomes.blend_values(lambda biome: biome.layer == layer, 0.0)


def _compute_snow(
    climate: ClimateLayers, biomes: BiomeLayers, height_offset: FloatArray, curvature: FloatArray, noise: FloatArray
) -> FloatArray:
    """`height_offset` is the zone altitude above the snow line."""
    offset = height_offset + 0.035 * noise + 0.07 * climate.northness - 0.1 * curvature + 0.11 * climate.flow
    if np.any(biome_weight := _sum_layer_weights(biomes, "Snow")):
        biome_offset = 0.12 * (biome_weight - 0.45) + 0.02 * noise + 0.03 * climate.northness
        offset = np.where(biome_weight > 0, np.maximum(offset, biome_offset), offset)
    if not (snow := smoothstep(offset, -0.05, 0.05)).any():
        return snow
    max_slope = lerp(*MAX_SNOW_SLOPES, smoothstep(offset, 0.0, 0.25))
    return snow * smoothstep(climate.slope + 0.6 * curvature + 0.08 * noise - max_slope, 0.4, -0.1)


def _compute_water_sediment(climate: ClimateLayers, noise: FloatArray) -> FloatArray:
    """Return the coverage of the gravel in gullies and on banks, and of beaches."""
    alluvium = 0.7 * smoothstep(climate.flow + 0.08 * noise, 0.42, 0.62) * smoothstep(climate.slope, 0.12, 0.35)
    sediment = np.maximum(alluvium, smoothstep(climate.shore_proximity * (1.0 + noise), 0.28, 0.5))
    if climate.sea_proximity is None or climate.model.sea_level_m is None:
        return sediment
    beach = smoothstep(climate.height_m - climate.model.sea_level_m + 0.35 * noise, *BEACH_HEIGHTS_M)
    return np.maximum(sediment, beach * smoothstep(climate.sea_proximity * (1.0 + 0.6 * noise), 0.02, 0.08))


def compute_land_cover(
    seed: int,
    climate: ClimateLayers,
    biomes: BiomeLayers,
    sediment_m: FloatArray,
    statistics: CoverStatistics,
    settings: LandCoverSettings,
) -> LandCover:
    scale_m, zones, slope = climate.model.landscape_scale_m, statistics.zones, climate.slope
    noise = FractalNoise(derive_seed(seed, "grain"), DETAIL_NOISE_SCALE * scale_m, 8, persistence=0.72).evaluate_at(
        *climate.positions_m, climate.grid.cell_m
    )
    curvature, altitude = np.clip(climate.curvature, -1.0, 1.0), zones.compute_zone_altitude(climate.height_m)
    tree_line_offset = altitude - zones.tree_line + 0.035 * noise + 0.04 * climate.northness
    # Soil depth decreases with altitude and aridity, until every slope is bare.
    barrenness = np.maximum(smoothstep(tree_line_offset, -0.14, 0.16), smoothstep(climate.moisture, 0.2, 0.02))
    deposits = smoothstep(sediment_m, *(thickness * scale_m for thickness in DEPOSIT_THICKNESSES))

    rock_slope = lerp(*ROCK_SLOPES, np.maximum(barrenness, biomes.blend_values(lambda biome: biome.bare, 0.0)))
    rock_slope *= min(max(1.12 - scale_m / ROCK_SLOPE_LANDSCAPE_M, MIN_ROCK_SLOPE_FACTOR), 1.0)
    rock = smoothstep(slope + 0.16 * noise + 0.35 * curvature - 0.15 * deposits - rock_slope, -0.1, 0.1)

    talus = deposits * smoothstep(slope, 0.4, 0.6) * smoothstep(tree_line_offset + 0.08 * noise, -0.3, -0.1)
    scree, biome_scree = (
        barrenness * smoothstep(noise, -1.2, 0.5),
        biomes.blend_values(lambda b: b.bare * bool(b.layer), 0.0),
    )
    if biomes.present_biomes:  # On the plains of an arid biome, its ground layer replaces the scree.
        scree *= 1.0 - biomes.blend_values(lambda _: 1.0, 0.0) * smoothstep(slope, 0.25, 0.03)
    if np.any(biome_scree):
        # In a bare biome, steep ground is scree instead of sand. The tolerance exempts the slip faces of dunes.
        slope_tolerance = biomes.blend_values(lambda biome: 0.2 * bool(biome.dunes_m), 0.0)
        biome_scree = biome_scree * smoothstep(slope + 0.08 * noise - slope_tolerance, 0.42, 0.6)
        scree = np.maximum(scree, biome_scree)

    tree_line_mask = smoothstep(tree_line_offset + 0.3 * np.maximum(curvature, 0.0), 0.0, -0.08)
    tree_line_mask *= altitude < zones.tree_line
    forest_margin = compute_forest_suitability(seed, climate, settings)
    forest_margin -= biomes.blend_values(
        lambda b: statistics.forest_thresholds[b.name], statistics.default_forest_threshold
    )
    return LandCover(
        snow=_compute_snow(climate, biomes, altitude - zones.snow_line, curvature, noise),
        rock=np.maximum(rock, _sum_layer_weights(biomes, "Rock")),
        sediment=np.maximum(np.maximum(talus, scree), _compute_water_sediment(climate, noise)),
        biome_scree=biome_scree,
        forest=smoothstep(forest_margin + 0.14 * noise, -0.14, 0.18) * tree_line_mask,
        forest_margin=forest_margin,
        zone_altitude=altitude,
        tree_line_offset=tree_line_offset,
        tree_line_mask=tree_line_mask,
        curvature=curvature,
        detail_noise=noise,
    )


def compute_layer_weights(
    climate: ClimateLayers,
    biomes: BiomeLayers,
    cover: LandCover,
    clearing: FloatArray | None,
    road_distance_m: FloatArray | None,
) -> dict[str, IntArray]:
    """Return uint8 weights that sum to 255, for the built-in layers and for the others that the block has."""
    alphas = {"Water": smoothstep(climate.water_depth_m, 0.0, FULL_WATER_DEPTH_M)}
    forest_floor = cover.forest if clearing is None else cover.forest * (1.0 - clearing)
    if road_distance_m is not None:
        cell_m = climate.grid.cell_m
        alphas[ROAD_LAYER] = smoothstep(road_distance_m + 0.25 * cover.detail_noise, 0.5 * cell_m, -0.3 * cell_m)
        forest_floor = forest_floor * smoothstep(road_distance_m, *ROAD_VERGE_M)
    alphas |= {"Snow": cover.snow, "Rock": cover.rock}
    if extra_layers := list_extra_layers(biomes.present_biomes):
        unassigned, exposure = np.ones_like(cover.forest), (1.0 - 0.6 * cover.forest) * (1.0 - cover.biome_scree)
        for name in filter(extra_layers.__contains__, list_extra_layers(list(biomes.biomes))):
            weight = _sum_layer_weights(biomes, name)
            # An alpha is relative to the weight that the preceding layers leave.
            alphas[name], unassigned = weight / np.maximum(unassigned, 1e-3) * exposure, unassigned - weight
    alphas["Sediment"] = np.maximum(cover.sediment, _sum_layer_weights(biomes, "Sediment"))
    alphas["ForestFloor"] = np.maximum(forest_floor, _sum_layer_weights(biomes, "ForestFloor"))

    # Quantizing the remainder, not each weight, keeps the sum at 255.
    remainder, previous_uint8 = np.full_like(cover.forest, 255.0), np.full(cover.forest.shape, 255, np.uint8)
    weights: dict[str, IntArray] = {}
    for name, alpha in alphas.items():
        remainder *= 1.0 - np.clip(alpha, 0.0, 1.0)
        remainder_uint8 = np.rint(remainder).astype(np.uint8)
        weights[name], previous_uint8 = previous_uint8 - remainder_uint8, remainder_uint8
    return weights | {"Grass": previous_uint8}
