"""Exports what the scene shows. The worker process writes the files."""

from abc import abstractmethod
from dataclasses import replace
from pathlib import Path

import bpy
import msgspec

from ..core import InputError, Recipe, World
from ..core.config.file_types import MAP_SUFFIXES
from ..core.exporters.package import should_export_models
from ..core.geometry.mesh import Models
from ..core.storage.atomic_write import check_writable
from ..core.worker.protocol import ExportResult, load_world_result
from ..scene.readback import custom_models
from . import pending_edits, session
from .job import Job
from .properties import recipe_binding


class ShownWorldJob(Job):
    """Writes files from the world that the scene shows, with its stored settings except for `overrides`."""

    def __init__(self, scene: bpy.types.Scene, output_directory: Path, overrides: dict[str, object]) -> None:
        self._overrides, self._output_directory = overrides, output_directory
        self.world: World | None = None  # None while the worker fits the world to changed heights.
        self.result: ExportResult | None = None
        super().__init__(scene)

    @abstractmethod
    def _start_writing(self, scene: bpy.types.Scene, world: World) -> None: ...

    def _submit_first_request(self, scene: bpy.types.Scene) -> None:
        check_writable(self._output_directory)
        shown_world = pending_edits.read_shown_world(scene)
        self.notes += shown_world.notes
        if isinstance(shown_world.world_or_recipe, Recipe):
            session.get_worker().start_job(shown_world.world_or_recipe.changed(self._overrides), "world")
        else:
            self._submit_world(scene, shown_world.world_or_recipe)

    def _submit_world(self, scene: bpy.types.Scene, world: World) -> None:
        self.world = replace(world, recipe=world.recipe.changed(self._overrides))
        self._start_writing(scene, self.world)

    def _run_step(self, scene: bpy.types.Scene) -> bool:
        if self.world is None:
            if world := session.get_worker().poll_job(load_world_result):
                self._submit_world(scene, world)
            return True
        if result := session.get_worker().poll_job(ExportResult.load):
            self.result = replace(result, notes=self.notes + result.notes)
            written = f"{len(result.paths)} files to {self._output_directory}" if result.paths[1:] else result.paths[0]
            self.notes = [*self.result.notes, f"Wrote {written}"]
        return result is None

    def _stop_worker_job(self) -> None:
        # Unlike a killed process, a discarded job removes its staged files and keeps the previous export whole.
        session.get_worker().discard_job()


class ExportJob(ShownWorldJob):
    """Uses the scene's current `export` section. `target` overrides `export.target`."""

    def __init__(self, scene: bpy.types.Scene, output_directory: Path, target: str | None = None) -> None:
        settings = recipe_binding.read_section(scene, "export")
        overrides = {"export": msgspec.to_builtins(settings), "export.target": target or settings.target}
        super().__init__(scene, output_directory, overrides)

    def _start_writing(self, scene: bpy.types.Scene, world: World) -> None:
        models: Models = {}
        if should_export_models(world):
            world, models = custom_models.collect_model_overrides(scene, world)
        session.get_worker().start_export(world, models, self._output_directory)


class MapJob(ShownWorldJob):
    """Draws the printed map, with the scene's current `map` section."""

    def __init__(self, scene: bpy.types.Scene, path: Path) -> None:
        if path.suffix.lower() not in MAP_SUFFIXES or path.is_dir():
            raise InputError(f"The map {path} must be a file that ends in {' or '.join(MAP_SUFFIXES)}.")
        self._path = path
        super().__init__(scene, path.parent, {"map": msgspec.to_builtins(recipe_binding.read_section(scene, "map"))})

    def _start_writing(self, scene: bpy.types.Scene, world: World) -> None:
        session.get_worker().start_map(world, self._path)

    def _stop_worker_job(self) -> None:
        session.get_worker().cancel_job()  # Drawing cannot be interrupted, so a discarded job would write its file.
