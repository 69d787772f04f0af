"""Memory and run time estimates. Blender's process imports this module, so it must not load numba."""

import contextlib
import math
from dataclasses import dataclass
from pathlib import Path

from ..config import limits
from ..config.recipe import Recipe
from ..config.sections.land_cover import WEIGHT_LAYERS
from ..errors import InputError
from ..numerics.parallel import get_thread_count
from ..raster.grid import Grid

BASE_BYTES, BYTES_PER_THREAD = 130e6, 20e6
BYTES_PER_COARSE_SAMPLE, BYTES_PER_SAMPLE, BYTES_PER_INSTANCE = 450, 60, 220
BYTES_PER_LAYER_SAMPLE = 2  # Of each weight layer that a biome adds, in its blocks and assembled.
BYTES_PER_MODIFIER_SAMPLE = 32  # Eight float32 rasters of its effect and its patch.
BYTES_PER_DENSITY_SAMPLE = 4  # Of each scatter layer, likewise.
# Blender itself, its copies of the world, and the worker's cache of blocks.
SCENE_BASE_BYTES, SCENE_BYTES_PER_SAMPLE, SCENE_BYTES_PER_INSTANCE = 250e6, 300, 300
# On disk: the samples of a tile with its halos, and the rasters that stay whole.
TILE_SAMPLE_COUNT, BYTES_PER_CLEARING_SAMPLE, BYTES_PER_ROAD_SAMPLE = 4096 * 4096, 4, 24
MIN_ROAD_CELL_M, MAX_ROAD_STRIDE = 4.0, 8
MIN_CHECKED_BYTES = 500e6

# CPU time on one core at 2 GHz. The coarse stages and the scene are serial, and the others use all cores.
BASE_SECONDS, SECONDS_PER_COARSE_SAMPLE, SCENE_SECONDS_PER_SAMPLE = 0.5, 18e-6, 0.8e-6
SECONDS_PER_SAMPLE, SECONDS_PER_INSTANCE = 4.2e-6, 1.5e-6
BIOME_SECONDS_PER_SAMPLE = 0.3e-6
SECONDS_PER_BIOME_SAMPLE = 0.012e-6  # Of each biome, and of each weight layer that they add.
EROSION_TIME_FRACTION = 0.55
COARSE_CELLS_PER_LANDSCAPE, MAX_COARSE_SAMPLE_COUNT = 256, 1025 * 1025
SAMPLES_PER_BLOCK = 256 * 256


@dataclass(frozen=True)
class ResourceEstimate:
    memory_bytes: float
    time_s: float

    def __str__(self) -> str:
        return f"About {format_duration(self.time_s)} and {self.memory_bytes / 1e9:.1f} GB"


def format_duration(time_s: float) -> str:
    return f"{time_s:.0f} s" if time_s < 100 else f"{time_s / 60:.0f} min"


def is_large_world(grid: Grid) -> bool:
    return max(grid.shape) > limits.MAX_IN_MEMORY_SAMPLES


def _count_coarse_samples(recipe: Recipe) -> int:
    grid = recipe.sample_grid
    if not recipe.heightmap.file:
        grid = grid.with_cell_size(recipe.landscape_scale_m / COARSE_CELLS_PER_LANDSCAPE)
    return min(grid.rows * grid.columns, MAX_COARSE_SAMPLE_COUNT)


def _count_modifier_samples(recipe: Recipe) -> float:
    """Return the samples in the windows of all modifiers of points. A mask's extent is unknown until it is read."""
    grid, sample_count = recipe.sample_grid, 0.0
    for modifier in recipe.modifiers:
        if modifier.enabled and not modifier.mask:
            margin_m = 2.0 * (modifier.radius_m + modifier.falloff_m)
            sides_m = (max(axis_m) - min(axis_m) + margin_m for axis_m in zip(*modifier.points_m, strict=True))
            sample_count += math.prod(map(min, sides_m, grid.size_m)) / grid.cell_m**2
    return sample_count


def _estimate_resident_bytes(recipe: Recipe) -> float:
    """Return the size of the rasters that are in memory even if the blocks are on disk."""
    grid, bytes_per_sample = recipe.sample_grid, float(BYTES_PER_CLEARING_SAMPLE * bool(recipe.masks.clearing))
    if recipe.paths or recipe.settlements.count or recipe.settlements.sites or recipe.landmarks:
        bytes_per_sample += BYTES_PER_ROAD_SAMPLE / min(max(MIN_ROAD_CELL_M // grid.cell_m, 1), MAX_ROAD_STRIDE) ** 2
    return grid.rows * grid.columns * bytes_per_sample


def estimate_resources(recipe: Recipe, in_scene: bool, is_on_disk: bool = False) -> ResourceEstimate:
    """Estimate the memory and run time of a resolved `recipe`. `in_scene` includes building the Blender scene."""
    sample_count, coarse_count = recipe.sample_grid.rows * recipe.sample_grid.columns, _count_coarse_samples(recipe)
    instance_count, thread_count = sum(layer.count for layer in recipe.scatter_layers.values()), get_thread_count()
    biomes = recipe.biomes if recipe.has_biomes else ()
    layer_count = len({biome.layer for biome in biomes} - {"", *WEIGHT_LAYERS})
    bytes_per_sample = BYTES_PER_SAMPLE + SCENE_BYTES_PER_SAMPLE * in_scene + BYTES_PER_LAYER_SAMPLE * layer_count
    bytes_per_sample += BYTES_PER_DENSITY_SAMPLE * len(recipe.scatter_layers)
    is_streamed = is_on_disk and is_large_world(recipe.sample_grid)
    memory_bytes = (
        BASE_BYTES
        + SCENE_BASE_BYTES * in_scene
        + thread_count * BYTES_PER_THREAD
        + coarse_count * BYTES_PER_COARSE_SAMPLE
        + (TILE_SAMPLE_COUNT if is_streamed else sample_count) * bytes_per_sample
        + _estimate_resident_bytes(recipe) * is_streamed
        + _count_modifier_samples(recipe) * BYTES_PER_MODIFIER_SAMPLE
        + instance_count * (BYTES_PER_INSTANCE + SCENE_BYTES_PER_INSTANCE * in_scene)
    )
    erosion_factor = 1.0 if recipe.erosion.strength else 1.0 - EROSION_TIME_FRACTION
    serial_s = BASE_SECONDS + coarse_count * SECONDS_PER_COARSE_SAMPLE * erosion_factor
    serial_s += sample_count * SCENE_SECONDS_PER_SAMPLE * in_scene
    seconds_per_sample = SECONDS_PER_SAMPLE * erosion_factor + BIOME_SECONDS_PER_SAMPLE * recipe.has_biomes
    seconds_per_sample += SECONDS_PER_BIOME_SAMPLE * (len(biomes) + layer_count)
    parallel_s = sample_count * seconds_per_sample + instance_count * SECONDS_PER_INSTANCE
    return ResourceEstimate(
        memory_bytes, serial_s + parallel_s / min(thread_count, 1 + sample_count // SAMPLES_PER_BLOCK)
    )


def get_memory_limit_bytes() -> int:
    """Return the minimum of the physical memory, the process's address-space limit and the cgroup limit."""
    import psutil

    limits_bytes = [psutil.virtual_memory().total]
    if hasattr(psutil, "RLIMIT_AS"):
        limits_bytes.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    with contextlib.suppress(OSError, ValueError):
        limits_bytes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return int(min(limit for limit in limits_bytes if limit > 0))


def check_memory_limit(recipe: Recipe, in_scene: bool = False, is_on_disk: bool = False) -> None:
    """Raise InputError if the estimated memory use of `recipe` exceeds the memory limit."""
    if is_large_world(grid := recipe.sample_grid) and not is_on_disk:
        raise InputError(
            f"grid.samples = {recipe.grid.samples} gives {grid.columns} x {grid.rows} samples; the limit in memory is "
            f"{limits.MAX_IN_MEMORY_SAMPLES}. Reduce it, or build the world on disk with `landwright generate`."
        )
    required_bytes = estimate_resources(recipe, in_scene, is_on_disk).memory_bytes
    if required_bytes > MIN_CHECKED_BYTES and required_bytes > (limit_bytes := get_memory_limit_bytes()):
        raise InputError(
            f"This world needs about {required_bytes / 1e9:.1f} GB of memory, but the limit is "
            f"{limit_bytes / 1e9:.1f} GB. Reduce grid.samples, the scatter counts or the modifiers."
        )
