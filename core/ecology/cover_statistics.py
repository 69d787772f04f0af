"""Global stages: the climate and biomes at a sample of the unedited world, and the thresholds that follow from them."""

from dataclasses import dataclass, replace

import numpy as np

from ..config.sections.biomes import Biome
from ..config.sections.land_cover import LandCoverSettings
from ..hydrology.layers import WaterLayers
from ..noise.fractal import FractalNoise
from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import BoolArray, FloatArray
from ..numerics.hashing import derive_seed
from ..raster.grid import Grid
from .biomes import BiomeLayers, classify_biomes
from .climate import ClimateLayers, compute_climate
from .length_scales import MIN_PATCH_CELLS
from .regional_climate import RegionalClimate
from .vegetation_zones import VegetationZones, compute_vegetation_zones

OVERVIEW_CELL_COUNT = 128  # Along the longer side, per landscape scale up to two.
MIN_BIOME_SAMPLE_COUNT = 30  # A biome with fewer samples takes its forest threshold from all of the land.
NO_FOREST_THRESHOLD = 4.0  # Above every forest suitability.


@dataclass(frozen=True, eq=False)
class Overview:
    climate: ClimateLayers
    biomes: BiomeLayers


@dataclass(frozen=True)
class CoverStatistics:
    zones: VegetationZones
    default_forest_threshold: float
    forest_thresholds: dict[str, float]  # By biome name.


def compute_overview(seed: int, water: WaterLayers, regional: RegionalClimate, biomes: tuple[Biome, ...]) -> Overview:
    """Return the climate and the biomes at a regular subsample of the coarse `water`."""
    cell_m = max(regional.model.landscape_scale_m, 0.5 * water.grid.span_m) / OVERVIEW_CELL_COUNT
    step = max(min(round(cell_m / water.grid.cell_m), min(water.grid.shape) // 4), 1)
    row_count, column_count = water.height_m[::step, ::step].shape
    grid = Grid(column_count, row_count, step * water.grid.cell_m)
    rasters = {name: value[::step, ::step] for name, value in vars(water).items() if isinstance(value, np.ndarray)}
    climate = compute_climate(replace(water, grid=grid, **rasters), grid, regional)
    return Overview(climate, classify_biomes(seed, climate, biomes, {}, {}))


def compute_forest_suitability(seed: int, climate: ClimateLayers, settings: LandCoverSettings) -> FloatArray:
    """Return a map that exceeds a biome's forest threshold in its forest patches."""
    patch_size_m = max(settings.patch_size_m, MIN_PATCH_CELLS * climate.grid.cell_m)
    patch_noise = FractalNoise(derive_seed(seed, "forest"), patch_size_m, 4, persistence=0.5)
    # Level ground is grazed, and floods where it is wettest, so forest favors slopes and moist ground.
    slope_factor = smoothstep(climate.slope, 0.1, 0.5)
    moisture = np.minimum(climate.moisture, lerp(settings.moisture + 0.02, 1.0, slope_factor))
    return patch_noise.evaluate_at(*climate.positions_m) + 1.6 * moisture + 0.6 * slope_factor


def compute_cover_statistics(seed: int, overview: Overview, settings: LandCoverSettings) -> CoverStatistics:
    """Return the zones, and thresholds at which forest covers each biome's fraction of the land below the tree line."""
    climate, is_dry = overview.climate, overview.climate.water_depth_m == 0
    zones = compute_vegetation_zones(climate.model, climate.height_m[is_dry], settings)
    suitability = compute_forest_suitability(seed, climate, settings)
    is_eligible = is_dry & (zones.compute_zone_altitude(climate.height_m) < zones.tree_line)
    sorted_eligible = np.sort(suitability[is_eligible] if is_eligible.any() else suitability.ravel())

    def find_threshold(forest_fraction: float, region: BoolArray | None = None) -> float:
        if not forest_fraction:
            return NO_FOREST_THRESHOLD
        values = sorted_eligible
        if region is not None and np.count_nonzero(region) >= MIN_BIOME_SAMPLE_COUNT:
            values = np.sort(suitability[region])
        return float(values[int(max(1.0 - forest_fraction, 0.0) * (len(values) - 1))])

    forest_scale = settings.forest / LandCoverSettings().forest
    thresholds = {
        biome.name: find_threshold(biome.forest * forest_scale, is_eligible & (overview.biomes.sampled_index == index))
        for index, biome in enumerate(overview.biomes.biomes, 1)
    }
    return CoverStatistics(zones, find_threshold(settings.forest), thresholds)
