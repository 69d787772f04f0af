"""The density of each scatter layer in one block. 1 is full density, which a biome's multiplier may exceed."""

from dataclasses import dataclass

import numpy as np

from ..config.sections.scatter import ScatterLayerSettings
from ..hydrology.layers import WaterClass, WaterLayers
from ..noise.fractal import FractalNoise
from ..numerics.array_math import degrees_to_slope, lerp, smoothstep
from ..numerics.array_types import FloatArray
from ..numerics.hashing import derive_seed
from ..raster.distance_transform import compute_distance_transform
from ..raster.grid import Grid
from ..raster.resampling import resample_rows
from .biomes import BiomeLayers
from .climate import ClimateLayers
from .land_cover import LandCover
from .length_scales import get_max_radius_m
from .regional_climate import RegionalClimate

# The fields of a scatter layer that restrict its density.
DENSITY_FILTER_FIELDS = (
    "noise",
    "noise_scale_m",
    "threshold",
    "slope_min_deg",
    "slope_max_deg",
    "height_min_m",
    "height_max_m",
    "water_min_m",
    "water_max_m",
)


@dataclass(frozen=True)
class DensityRule:
    """What the density of a scatter layer depends on."""

    kind: str
    limits: ScatterLayerSettings  # Only its DENSITY_FILTER_FIELDS are set.

    @classmethod
    def from_layer(cls, kind: str, layer: ScatterLayerSettings) -> "DensityRule":
        return cls(kind, ScatterLayerSettings(**{name: getattr(layer, name) for name in DENSITY_FILTER_FIELDS}))


def compute_kind_densities(climate: ClimateLayers, biomes: BiomeLayers, cover: LandCover) -> dict[str, FloatArray]:
    """Return the density of each asset kind."""
    noise, shore_proximity = cover.detail_noise, climate.shore_proximity
    bare_ground = climate.is_inland * (1.0 - cover.snow)
    soil = bare_ground * (1.0 - cover.rock) * (1.0 - cover.sediment)
    forest_edge = smoothstep(np.abs(cover.forest_margin + 0.12), 0.25, 0.0) * cover.tree_line_mask
    isolated_trees = biomes.blend_values(lambda biome: 0.2 * min(biome.forest, 0.25), 0.018) * smoothstep(
        noise, -0.6, 0.8
    )
    riparian_trees = smoothstep(shore_proximity, 0.0, 0.03) * smoothstep(noise, 0.2, -0.4)
    riparian_trees *= biomes.blend_values(lambda biome: 0.5 * (biome.forest > 0), 0.5)
    open_land_trees = isolated_trees + 0.12 * forest_edge * forest_edge + riparian_trees
    thicket = smoothstep(noise, 0.1, 0.8) * smoothstep(cover.tree_line_offset, 0.1, 0.0)
    bushes = np.minimum(0.015 + 0.7 * forest_edge * (0.3 + thicket) + 0.2 * thicket + 2.0 * shore_proximity, 1.0)
    rocks = 0.003 + 0.6 * cover.sediment * smoothstep(noise, -0.5, 0.6) + 0.6 * cover.rock * (1.0 - cover.rock)
    rocks = np.minimum(rocks + 0.3 * smoothstep(noise + cover.curvature, 0.6, 1.1), 1.0)
    return {
        "tree": soil * soil * (cover.forest + (1.0 - cover.forest) * cover.tree_line_mask * open_land_trees),
        "bush": soil * bushes * biomes.blend_values(lambda biome: biome.bush_cover, 1.0),
        "rock": bare_ground
        * smoothstep(climate.slope, 1.0, 0.65)
        * rocks
        * biomes.blend_values(lambda b: b.rock_cover, 1.0),
    }


def get_water_distance_halo(rules: dict[str, DensityRule], cell_m: float) -> int:
    """Return the distance in cells up to which the limits of `rules` use the edited water, or 0 if they have none."""
    distance_m = max((max(rule.limits.water_min_m, rule.limits.water_max_m) for rule in rules.values()), default=0.0)
    return int(min(distance_m + cell_m, get_max_radius_m(cell_m)) / cell_m) if distance_m else 0


def compute_water_distance_m(water: WaterLayers, block: Grid, regional: RegionalClimate, halo: int) -> FloatArray:
    """Return the distance to water: exact up to `halo` cells, and beyond that from the unedited coarse water."""
    distance_cells = compute_distance_transform(water.water_class != WaterClass.DRY.value)[water.grid.get_slices(block)]
    far_distance_m = resample_rows(regional.water_distance_m, regional.grid, block, slice(None))
    min_far_distance_m = (halo + 0.01) * block.cell_m
    return np.where(
        distance_cells <= halo, distance_cells * block.cell_m, np.maximum(far_distance_m, min_far_distance_m)
    )


def filter_density(
    seed: int,
    density: FloatArray,
    limits: ScatterLayerSettings,
    climate: ClimateLayers,
    water_distance_m: FloatArray | None,
) -> FloatArray:
    """Return `density` restricted by the DENSITY_FILTER_FIELDS of `limits`."""
    if limits == ScatterLayerSettings():
        return density
    if limits.noise:
        noise = FractalNoise(derive_seed(seed, "clumps"), limits.noise_scale_m, 3).evaluate_at(*climate.positions_m)
        density = density * lerp(1.0, smoothstep(noise, 0.0, 0.5), limits.noise)
    is_allowed = density >= limits.threshold
    for values, minimum, maximum in (
        (climate.slope, degrees_to_slope(limits.slope_min_deg), degrees_to_slope(limits.slope_max_deg)),
        (climate.height_m, limits.height_min_m, limits.height_max_m),
        (water_distance_m, limits.water_min_m, limits.water_max_m or np.inf),
    ):
        if values is not None:
            is_allowed &= (values >= minimum) & (values <= maximum)
    return density * is_allowed
