"""The operations that load numba or GDAL, run in this process."""

from contextlib import AbstractContextManager
from pathlib import Path

from .. import export, generate
from ..config.recipe import Recipe
from ..numerics.parallel import ProgressCallback
from ..pipeline.recipe_resolution import resolve_recipe
from ..world import World
from . import protocol


class Backend:
    def resolve_recipe(self, recipe: Recipe) -> Recipe:
        return resolve_recipe(recipe)

    def generate_world(
        self, recipe: Recipe, on_progress: ProgressCallback | None = None, region_m: tuple[float, ...] | None = None
    ) -> World:
        return generate(recipe, on_progress, region_m=region_m)

    def open_stored_world(
        self, recipe: Recipe, output_directory: Path, scheduler: str | None, on_progress: ProgressCallback,
        region_m: tuple[float, ...] | None,
    ) -> AbstractContextManager[World]:  # fmt: skip
        from ..large_worlds.build import open_stored_world  # Deferred, because it loads Zarr.

        return open_stored_world(recipe, output_directory, scheduler, on_progress, region_m)

    def export_world(self, world: World, output_directory: Path, target: str | None) -> protocol.ExportResult:
        return protocol.ExportResult([str(path) for path in export(world, output_directory, target)], [])

    def write_map(self, world: World, path: Path) -> protocol.ExportResult:
        from ..cartography import write_map  # Deferred, because it loads SciPy.

        return protocol.ExportResult([str(path)], write_map(world, path))
