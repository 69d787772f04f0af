"""The biomes of one block, from the climate, painted masks and landmarks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..config.sections.biomes import Biome
from ..noise.basis import sample_value_noise
from ..noise.fractal import FractalNoise, warp_positions
from ..numerics.array_math import smoothstep
from ..numerics.array_types import FloatArray, IntArray
from ..numerics.hashing import derive_seed
from ..raster.resampling import sample_bicubic
from .biome_masks import BiomeMask, find_affected_slices, get_warp_amplitude_m
from .biome_weights import BiomeWeights
from .climate import ClimateLayers

DEFAULT_BIOME_NAME = "Default"  # Takes the weight that no biome has, and uses the recipe's `cover` and `colors`.
DEGREES_PER_MOISTURE = 30.0  # Scale of the moisture axis in the temperature-moisture distance metric.
BORDER_NOISE_SCALE, WARP_NOISE_SCALE = 1 / 22, 1 / 8  # In units of the landscape scale.
MAX_WARP_SCALE = 9.0  # In units of the warp's amplitude.


@dataclass(frozen=True, eq=False)
class BiomeLayers:
    """The biomes of a block. Index 0 is the default biome, and index n is `biomes[n - 1]`."""

    biomes: tuple[Biome, ...]
    weights: BiomeWeights | None  # None if the block has only the default biome.
    present_indices: list[int]
    dominant_index: IntArray
    sampled_index: IntArray  # Drawn at random by weight, for the assets of instances.

    @property
    def present_biomes(self) -> list[Biome]:
        return [self.biomes[index - 1] for index in self.present_indices if index]

    def blend_values(self, get_value: Callable[[Biome], float], default: float) -> Any:
        """Return the weighted mean of `get_value(biome)` at each sample, or a scalar if it is the same at all."""
        values = [default, *(float(get_value(biome)) for biome in self.biomes)]
        if self.weights is None or len({values[index] for index in self.present_indices}) == 1:
            return np.float32(values[self.present_indices[0]])  # The same bits as in a block with more biomes.
        return self.weights.blend_values(values)


def _assign_procedural_biomes(
    weights: BiomeWeights, climate: ClimateLayers, biomes: tuple[Biome, ...], border_noise: FloatArray
) -> None:
    temperature_c = climate.temperature_c + 0.8 * border_noise
    # The curvature term makes biome borders follow spurs and gullies.
    moisture = climate.moisture + 0.045 * border_noise - 0.3 * np.clip(climate.curvature, -0.2, 0.2)
    indexed_biomes = list(enumerate(biomes, 1))
    if table := [(i, biome.temperature_c, biome.moisture) for i, biome in indexed_biomes if biome.place == "climate"]:
        # The influence of moisture decreases with the temperature.
        moisture_scale_c = DEGREES_PER_MOISTURE * smoothstep(temperature_c, -4.0, 9.0)
        weights.assign_climates(temperature_c, moisture, moisture_scale_c, np.array(table, float))
    terrain_matches: dict[str, FloatArray] = {}
    if climate.wetland_suitability is not None:
        terrain_matches["wetland"] = smoothstep(climate.wetland_suitability + 0.18 * border_noise, -0.08, 0.08)
    if climate.sea_proximity is not None and climate.model.sea_level_m is not None:
        terrain_matches["shore"] = (
            smoothstep(climate.height_m - climate.model.sea_level_m + 0.7 * border_noise, 2.2, 0.8)
            * smoothstep(temperature_c, -3.0, 1.0)
            * smoothstep(climate.sea_proximity, 0.05, 0.2)
            * smoothstep(climate.slope, 0.5, 0.3)
        )
    for index, biome in indexed_biomes:
        if (alpha := terrain_matches.get(biome.place)) is not None and alpha.any():
            if biome.place == "wetland":
                temperature_match = smoothstep(np.abs(temperature_c - biome.temperature_c), 13.0, 10.0)
                alpha = alpha * temperature_match * smoothstep(moisture - biome.moisture, -0.12, -0.04)
            weights.composite_biome(index, alpha)


def classify_biomes(
    seed: int,
    climate: ClimateLayers,
    biomes: tuple[Biome, ...],
    masks: Mapping[str, BiomeMask],
    landmark_weights: Mapping[str, FloatArray],
) -> BiomeLayers:
    """Return the biomes of a block. Precedence: `landmark_weights`, then `masks`, then the climate.

    Both mappings are by biome name. `landmark_weights` are at the block's samples.
    """
    block, scale_m = climate.grid, climate.model.landscape_scale_m
    indices, warp_m = {biome.name: index for index, biome in enumerate(biomes, 1)}, get_warp_amplitude_m(scale_m)
    mask_slices = {
        name: slices for name in indices if name in masks and (slices := find_affected_slices(masks[name], block))
    }
    landmark_names = [name for name in indices if name in landmark_weights and landmark_weights[name].any()]
    if not (climate.model.settings.biomes or mask_slices or landmark_names):
        default_index = np.zeros(block.shape, np.uint8)
        return BiomeLayers(biomes, None, [0], default_index, default_index)

    weights = BiomeWeights.create_default(block.shape)
    border_noise = FractalNoise(
        derive_seed(seed, "borders"), BORDER_NOISE_SCALE * scale_m, 6, persistence=0.62
    ).evaluate_at(*climate.positions_m, block.cell_m)
    if climate.model.settings.biomes:
        _assign_procedural_biomes(weights, climate, biomes, border_noise)
    if mask_slices:
        warp_scale_m = min(WARP_NOISE_SCALE * scale_m, MAX_WARP_SCALE * warp_m)
        east_m, south_m = warp_positions(*climate.positions_m, derive_seed(seed, "paint"), warp_scale_m, warp_m, 5)
        # Shifts the mask edges slightly, so that they follow terrain features.
        edge_offset = 0.22 * border_noise + 0.5 * np.clip(climate.curvature, -0.5, 0.5)
        for name, slices in mask_slices.items():
            gray = np.clip(sample_bicubic(masks[name].values, masks[name].grid, east_m[slices], south_m[slices]), 0, 1)
            alpha = smoothstep(gray + edge_offset[slices] * 4.0 * gray * (1.0 - gray), 0.2, 0.75)
            weights.composite_biome(indices[name], alpha, *(axis.start for axis in slices))
    for name in landmark_names:
        weights.composite_biome(indices[name], landmark_weights[name])
    columns, rows = (np.rint(axis_m / block.cell_m) for axis_m in climate.positions_m)
    random = 0.5 + 0.5 * sample_value_noise(columns, rows, derive_seed(seed, "biome"))
    return BiomeLayers(biomes, weights, *weights.select_biomes(random))
