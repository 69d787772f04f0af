"""The backend inside Blender, which runs each operation in the worker process."""

from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from ..config.limits import MAX_IN_MEMORY_SAMPLES
from ..config.recipe import Recipe
from ..errors import InputError
from ..numerics.parallel import ProgressCallback
from ..world import World
from . import protocol
from .backend import Backend
from .client import WorkerClient


class WorkerBackend(Backend):
    def __init__(self, worker: WorkerClient) -> None:
        self._worker = worker

    def resolve_recipe(self, recipe: Recipe) -> Recipe:
        self._worker.start_job(recipe, "resolve")
        return self._worker.wait_for_job(protocol.load_recipe_result)

    def generate_world(
        self, recipe: Recipe, on_progress: ProgressCallback | None = None, region_m: tuple[float, ...] | None = None
    ) -> World:
        self._worker.start_job(recipe, "world", region_m)
        return self._worker.wait_for_job(protocol.load_world_result, on_progress)

    def open_stored_world(self, *_: object) -> NoReturn:
        raise InputError(
            f"Blender cannot take --scheduler or grid.samples above {MAX_IN_MEMORY_SAMPLES}. Run `landwright` itself."
        )

    def export_world(self, world: World, output_directory: Path, target: str | None) -> protocol.ExportResult:
        recipe = world.recipe.changed({"export.target": target} if target else {})
        self._worker.start_export(replace(world, recipe=recipe), {}, output_directory)
        return self._worker.wait_for_job(protocol.ExportResult.load)

    def write_map(self, world: World, path: Path) -> protocol.ExportResult:
        self._worker.start_map(world, path)
        return self._worker.wait_for_job(protocol.ExportResult.load)
