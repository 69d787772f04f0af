"""Builds a world in a store under its output directory, from which it is exported."""

import contextlib
import hashlib
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ..config.file_references import map_file_settings
from ..config.recipe import PRESENTATION_SECTIONS, Recipe
from ..errors import InputError
from ..graph.block_store import BlockStore
from ..graph.tile_jobs import run_tiles_locally
from ..graph.tiled_executor import TiledExecutor
from ..numerics.parallel import ProgressCallback
from ..pipeline.graph import GROUP_MESSAGES, Pipeline
from ..pipeline.input_files import flatten_input_files, read_input_files
from ..pipeline.recipe_resolution import resolve_recipe
from ..pipeline.region import snap_region
from ..pipeline.resource_estimate import check_memory_limit, is_large_world
from ..storage.atomic_write import translate_write_errors
from ..storage.directory_lock import lock_directory
from ..version import VERSION
from ..world import World
from .cluster import connect_cluster
from .requirements import check_disk_space, check_large_recipe

BUILD_DIRECTORY_NAME = ".landwright-build"


def _compute_store_name(recipe: Recipe, region_m: tuple[float, ...] | None) -> str:
    """Return a name that differs for whatever gives other blocks."""
    document = map_file_settings(recipe, lambda _, path: Path(path).name).to_document()
    settings = {key: value for key, value in document.items() if key not in PRESENTATION_SECTIONS}
    files = flatten_input_files(read_input_files(recipe))
    return hashlib.sha256(msgspec.msgpack.encode([VERSION, __name__, settings, files, region_m])).hexdigest()[:16]


def _prepare_store(build_directory: Path, name: str) -> Path:
    """Return the directory of the store `name`, after deleting those of other recipes."""
    if any(path.is_symlink() for path in (build_directory, *build_directory.rglob("*"))):
        raise InputError(f"{build_directory} contains a link. Delete it, or choose another output directory.")
    for other_directory in set(build_directory.glob("*.zarr")) - {directory := build_directory / f"{name}.zarr"}:
        shutil.rmtree(other_directory)
    directory.mkdir(exist_ok=True)
    return directory


@contextlib.contextmanager
def open_stored_world(
    recipe: Recipe, output_directory: Path, scheduler: str | None, on_progress: ProgressCallback | None,
    region_m: tuple[float, ...] | None,
) -> Iterator[World]:  # fmt: skip
    """Yield the world. Its store is deleted when this context ends without an error, and else kept for resuming."""
    resolved = resolve_recipe(recipe := recipe.as_validated())
    region = snap_region(region_m, resolved.sample_grid)
    if is_large := is_large_world(resolved.sample_grid):
        check_large_recipe(resolved, region)
    check_memory_limit(resolved, is_on_disk=True)
    build_directory, name = output_directory.resolve() / BUILD_DIRECTORY_NAME, _compute_store_name(recipe, region_m)
    with translate_write_errors(output_directory):
        build_directory.mkdir(parents=True, exist_ok=True)
        with lock_directory(build_directory):
            check_disk_space(resolved, region, store_directory := _prepare_store(build_directory, name))
            with contextlib.ExitStack() as stack:
                runner = scheduler and stack.enter_context(connect_cluster(scheduler, store_directory))
                executor = TiledExecutor(
                    BlockStore(store_directory), GROUP_MESSAGES, runner or run_tiles_locally, is_lazy=is_large
                )
                world = Pipeline(is_incremental=False, tiled_executor=executor).run(recipe, on_progress, region_m)
            yield world
            shutil.rmtree(store_directory)
        with contextlib.suppress(OSError):
            build_directory.rmdir()
