"""What a build on disk needs of its recipe and of the disk. Both are checked before it starts."""

import shutil
from pathlib import Path

import msgspec

from ..config import limits
from ..config.recipe import Recipe
from ..errors import InputError
from ..raster.grid import Grid

# Of the store at its largest, with the export. Biomes and roads each add a pass, and its stored results.
DISK_BYTES_PER_SAMPLE, DISK_BYTES_PER_PASS_SAMPLE = 30, 20


def check_large_recipe(recipe: Recipe, region: Grid | None) -> None:
    """Raise InputError if `recipe` needs one of a large world's rasters whole."""
    export, max_samples = recipe.export, limits.MAX_IN_MEMORY_SAMPLES
    limit_text = f"at most {max_samples} samples a side, and grid.samples is {recipe.grid.samples}"
    files = {"heightmap.file": recipe.heightmap.file, "edits.frozen": recipe.edits.frozen}
    for key, path in (files | {"edits.sculpt": recipe.edits.sculpt}).items():
        if path:
            raise InputError(f"{key} needs a world of {limit_text}.")
    if region:
        if max(region.shape) > max_samples:
            raise InputError(f"The region has {region.columns} x {region.rows} samples; the limit is {max_samples}.")
        return
    options = {f'target = "{export.target}"': export.target != "generic", 'models = "yes"': export.models == "yes"}
    options |= {name: getattr(export, name) for name in ("exr", "r32", "geotiff")}
    options |= {f"maps.{name}": value for name, value in msgspec.structs.asdict(export.maps).items()}
    for option, is_enabled in options.items():
        if is_enabled:
            raise InputError(f"export.{option} needs {limit_text}. Export a part of the world with --region.")
    if (tile_cell_count := (recipe.grid.samples - 1) // export.tiles) >= max_samples:
        raise InputError(
            f"export.tiles = {export.tiles} gives tiles of {tile_cell_count + 1} samples; the limit is {max_samples}."
        )


def check_disk_space(recipe: Recipe, region: Grid | None, store_directory: Path) -> None:
    """Raise InputError if the build would not fit beside what `store_directory` holds of it."""
    has_instances = any(layer.count for layer in recipe.scatter_layers.values())
    has_roads = bool(recipe.paths or recipe.settlements.count or recipe.settlements.sites)
    grid = region if region and not (has_instances or has_roads or recipe.has_biomes) else recipe.sample_grid
    bytes_per_sample = DISK_BYTES_PER_SAMPLE + DISK_BYTES_PER_PASS_SAMPLE * (recipe.has_biomes + has_roads)
    stored_bytes = sum(path.stat().st_size for path in store_directory.rglob("*"))
    required_bytes = grid.rows * grid.columns * bytes_per_sample - stored_bytes
    if required_bytes > (free_bytes := shutil.disk_usage(store_directory).free):
        raise InputError(
            f"This world needs about {required_bytes / 1e9:.1f} GB in {store_directory.parent}, which has "
            f"{free_bytes / 1e9:.1f} GB free. Reduce grid.samples, or choose another output directory."
        )
