"""Local stage: climate, biomes, land cover, color and scatter density, in one pass while a block is in the cache."""

from dataclasses import dataclass

import numpy as np

from ..config.sections.biomes import Biome
from ..config.sections.land_cover import LandCoverSettings
from ..hydrology.layers import WaterLayers
from ..numerics.array_types import FloatArray, IntArray
from ..numerics.float16 import encode_float16
from ..numerics.hashing import derive_seed
from ..raster.grid import Grid
from ..terrain.geology import Geology
from .albedo import Palette, compute_albedo
from .biome_masks import BiomeMask
from .biomes import classify_biomes
from .climate import compute_climate, get_climate_halo, normalize_catchment
from .cover_statistics import CoverStatistics
from .land_cover import compute_land_cover, compute_layer_weights
from .regional_climate import RegionalClimate
from .road_proximity import to_road_distance_m
from .scatter import ScatterGround
from .scatter_density import (
    DensityRule,
    compute_kind_densities,
    compute_water_distance_m,
    filter_density,
    get_water_distance_halo,
)


@dataclass(frozen=True, eq=False)
class SurfaceParameters:
    """What is the same for every block."""

    seed: int
    cover: LandCoverSettings
    biomes: tuple[Biome, ...]
    density_rules: dict[str, DensityRule]  # By scatter layer.
    geology: Geology
    palette: Palette
    regional: RegionalClimate
    statistics: CoverStatistics


@dataclass(frozen=True, eq=False)
class SurfaceLayers:
    weights: dict[str, IntArray]  # uint8, by layer name.
    color: FloatArray  # float16.
    maps: dict[str, FloatArray]  # float16.
    dominant_biome: IntArray  # An index as in BiomeLayers.
    biome_indices: list[int]  # Those that the block has. It is not meaningful in a larger window.
    scatter_ground: ScatterGround


def get_surface_halo(landscape_scale_m: float, density_rules: dict[str, DensityRule], cell_m: float) -> int:
    return max(get_climate_halo(landscape_scale_m, cell_m), get_water_distance_halo(density_rules, cell_m))


def compute_surface(
    parameters: SurfaceParameters,
    block: Grid,
    water: WaterLayers,
    sediment_m: FloatArray,
    landmark_weights: dict[str, FloatArray] | None,
    biome_masks: dict[str, BiomeMask],
    clearing: FloatArray | None,
    site_clearing: FloatArray | None,
    road_proximity_m: FloatArray | None,
    openness: FloatArray | None,
) -> SurfaceLayers:
    """Return the surface of `block`. The rasters are on the window of `water`.

    The last four affect only the weights and the color: instances are removed after the scatter.
    `openness` is the clearing that roads and settlements make.
    """
    seed, interior = parameters.seed, water.grid.get_slices(block)
    climate = compute_climate(water, block, parameters.regional)
    landmark_weights = {name: weight[interior] for name, weight in (landmark_weights or {}).items()}
    biomes = classify_biomes(seed, climate, parameters.biomes, biome_masks, landmark_weights)
    cover = compute_land_cover(seed, climate, biomes, sediment_m[interior], parameters.statistics, parameters.cover)
    road_distance_m = to_road_distance_m(road_proximity_m, block.cell_m)
    for other in (site_clearing, openness):
        if other is not None:
            clearing = other if clearing is None else np.maximum(clearing, other)
    clearing, road_distance_m = (None if values is None else values[interior] for values in (clearing, road_distance_m))
    weights = compute_layer_weights(climate, biomes, cover, clearing, road_distance_m)
    color = compute_albedo(seed, climate, biomes, cover, weights, parameters.geology, parameters.palette)

    kind_densities, water_distance_m = compute_kind_densities(climate, biomes, cover), None
    if site_clearing is not None:
        kind_densities = {kind: values * (1.0 - site_clearing[interior]) for kind, values in kind_densities.items()}
    if halo := get_water_distance_halo(parameters.density_rules, block.cell_m):
        water_distance_m = compute_water_distance_m(water, block, parameters.regional, halo)
    densities = {
        name: filter_density(derive_seed(seed, name), kind_densities[rule.kind], rule.limits, climate, water_distance_m)
        for name, rule in parameters.density_rules.items()
    }
    maps = {
        "flow": normalize_catchment(water.catchment_m2[interior], climate.model.landscape_scale_m),
        "slope_deg": np.arctan(climate.slope) * (180 / np.pi),
        "curvature": climate.curvature,
        "occlusion": climate.occlusion,
        "moisture": climate.moisture,
        "temperature_c": climate.temperature_c,
    }
    maps = {name: encode_float16(values) for name, values in maps.items()}
    scatter_ground = ScatterGround(
        {name: encode_float16(density) for name, density in densities.items()},
        encode_float16(climate.slope),
        maps["curvature"],
        biomes.sampled_index,
    )
    return SurfaceLayers(
        weights, encode_float16(color), maps, biomes.dominant_index, biomes.present_indices, scatter_ground
    )
