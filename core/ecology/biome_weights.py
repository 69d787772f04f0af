"""Sparse biome weights: each sample lists only the biomes that it has, so a biome costs by the area that it covers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import FloatArray, IntArray
from ..numerics.jit import compile_kernel, f32

CLIMATE_SLOT_COUNT = 4  # The number of climate biomes that can blend at a sample.
SLOT_COUNT = 6
BLEND_WIDTH_C = 2.2  # A biome's weight falls to 0 where its distance exceeds the minimum distance by this much.
# The columns of a climate table.
INDEX, TEMPERATURE, MOISTURE = range(3)


@compile_kernel
def _assign_nearest_climates(
    temperature_c: FloatArray, moisture: FloatArray, moisture_scale_c: FloatArray, table: FloatArray,
    distances: FloatArray, nearest: IntArray, indices: IntArray, weights: FloatArray,
) -> None:  # fmt: skip
    """`distances` and `nearest` are work buffers for the nearest climates and the next one, in ascending order."""
    for sample in range(temperature_c.size):
        for slot in range(distances.size):
            distances[slot] = 1e30
        for entry in range(len(table)):
            temperature_difference = temperature_c[sample] - table[entry, TEMPERATURE]
            moisture_difference = (moisture[sample] - table[entry, MOISTURE]) * moisture_scale_c[sample]
            distance = temperature_difference * temperature_difference + moisture_difference * moisture_difference
            slot = CLIMATE_SLOT_COUNT
            if distance < distances[slot]:
                while slot and distance < distances[slot - 1]:
                    distances[slot], nearest[slot] = distances[slot - 1], nearest[slot - 1]
                    slot -= 1
                distances[slot], nearest[slot] = distance, table[entry, INDEX]
        # The blend ends before the first climate that has no slot, so that the weights are continuous.
        minimum_c = np.sqrt(distances[0])
        width_c = min(np.sqrt(distances[CLIMATE_SLOT_COUNT]) - minimum_c, BLEND_WIDTH_C)
        indices[sample, 0], weight_sum, slot = nearest[0], 1.0, 1
        while slot < CLIMATE_SLOT_COUNT:
            t = 1.0 - (np.sqrt(distances[slot]) - minimum_c) / width_c
            if not t > 0:
                break
            indices[sample, slot], weights[sample, slot] = nearest[slot], t * t * (3.0 - 2.0 * t)
            weight_sum, slot = weight_sum + weights[sample, slot], slot + 1
        for used_slot in range(slot):
            weights[sample, used_slot] /= weight_sum


@compile_kernel
def _composite_biome(
    biome_index: int, alpha: FloatArray, first_row: int, first_column: int, indices: IntArray, weights: FloatArray
) -> None:
    for row in range(alpha.shape[0]):
        for column in range(alpha.shape[1]):
            weight = min(alpha[row, column], f32(1))
            if weight <= 0:
                continue
            i, j, transmittance, used_count = first_row + row, first_column + column, f32(1) - weight, 0
            for slot in range(SLOT_COUNT):
                index, remainder = indices[i, j, slot], weights[i, j, slot] * transmittance
                weights[i, j, slot] = 0.0
                if index == biome_index or used_count == SLOT_COUNT - 1:  # A full list loses its last entry.
                    weight += remainder
                elif remainder > 0:
                    indices[i, j, used_count], weights[i, j, used_count] = index, remainder
                    used_count += 1
            indices[i, j, used_count], weights[i, j, used_count] = biome_index, weight


@compile_kernel
def _blend_values(indices: IntArray, weights: FloatArray, values: FloatArray, output: FloatArray) -> None:
    for sample in range(output.size):
        # Relative to the first value, so that the mean of equal values is exact.
        first_value, difference, slot = values[indices[sample, 0]], f32(0), 1
        while slot < SLOT_COUNT and weights[sample, slot] > 0:
            difference += weights[sample, slot] * (values[indices[sample, slot]] - first_value)
            slot += 1
        output[sample] = first_value + difference


@compile_kernel
def _select_biomes(
    indices: IntArray,
    weights: FloatArray,
    random: FloatArray,
    totals: FloatArray,
    dominant: IntArray,
    sampled: IntArray,
) -> None:
    for sample in range(random.size):
        max_weight, remainder, slot = f32(0), random[sample], 0
        while slot < SLOT_COUNT and weights[sample, slot] > 0:
            weight = weights[sample, slot]
            totals[indices[sample, slot]] += weight
            if weight > max_weight:
                max_weight, dominant[sample] = weight, indices[sample, slot]
            if remainder >= 0:
                remainder, sampled[sample] = remainder - weight, indices[sample, slot]
            slot += 1


@dataclass(frozen=True, eq=False)
class BiomeWeights:
    """Rasters of SLOT_COUNT entries per sample. The used slots come first, and their weights sum to 1.

    Index 0 is the default biome, and index n is entry n - 1 of the recipe's `biomes`.
    """

    indices: IntArray
    weights: FloatArray

    @classmethod
    def create_default(cls, shape: tuple[int, int]) -> "BiomeWeights":
        weights = np.zeros((*shape, SLOT_COUNT), f32)
        weights[..., 0] = 1.0
        return cls(np.zeros(weights.shape, np.uint8), weights)

    @property
    def flat_arrays(self) -> tuple[IntArray, FloatArray]:
        """The indices and the weights, indexed [sample, slot]."""
        return self.indices.reshape(-1, SLOT_COUNT), self.weights.reshape(-1, SLOT_COUNT)

    def assign_climates(
        self, temperature_c: FloatArray, moisture: FloatArray, moisture_scale_c: FloatArray, table: FloatArray
    ) -> None:
        """Replace the default biome with the nearest of `table`, whose rows have index, temperature and moisture."""
        _assign_nearest_climates(
            temperature_c.ravel(), moisture.ravel(), moisture_scale_c.ravel(), table,
            np.empty(CLIMATE_SLOT_COUNT + 1), np.zeros(CLIMATE_SLOT_COUNT + 1, np.uint8), *self.flat_arrays,
        )  # fmt: skip

    def composite_biome(self, biome_index: int, alpha: FloatArray, first_row: int = 0, first_column: int = 0) -> None:
        """Composite a biome over the others, in the rectangle of `alpha` that starts at the given sample."""
        alpha = np.ascontiguousarray(alpha, f32)
        _composite_biome(biome_index, alpha, first_row, first_column, self.indices, self.weights)

    def blend_values(self, values: Sequence[float]) -> FloatArray:
        """Return the weighted mean of `values`, which has one entry for each biome index."""
        output = np.empty(self.indices.shape[:2], f32)
        _blend_values(*self.flat_arrays, np.array(values, f32), output.ravel())
        return output

    def select_biomes(self, random: FloatArray) -> tuple[list[int], IntArray, IntArray]:
        """Return the indices that occur, each sample's dominant index, and one drawn by weight with `random`."""
        totals, (dominant, sampled) = np.zeros(256), np.empty((2, *random.shape), np.uint8)
        _select_biomes(*self.flat_arrays, random.ravel(), totals, dominant.ravel(), sampled.ravel())
        return np.flatnonzero(totals).tolist(), dominant, sampled
