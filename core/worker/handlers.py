"""What the worker process does for each kind of job."""

from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from ..config.recipe import Recipe
from ..exporters import write_export
from ..numerics.parallel import ProgressCallback
from ..pipeline.recipe_resolution import make_preview_recipe, resolve_recipe
from ..pipeline.resource_estimate import check_memory_limit
from ..visualization.preview import Preview
from ..visualization.scene_payload import PatchRequest, PayloadBuilder
from . import protocol


class JobHandler:
    """Keeps the stage cache, the assembled rasters and the parts of the previous scene payload between jobs."""

    def __init__(self) -> None:
        self._payload_builder = PayloadBuilder()

    @cached_property
    def _pipeline(self) -> Any:
        from ..pipeline.graph import Pipeline  # Deferred, because an export does not need numba.
        from ..pipeline.raster_buffers import RasterBuffers

        return Pipeline(buffers=RasterBuffers())

    def run_request(self, request: dict[str, Any], job_directory: Path, on_progress: ProgressCallback) -> None:
        """Run `request`, and save its result in `job_directory`."""
        if request["kind"] == "export":
            _run_export(Path(request["output_directory"]), job_directory, on_progress)
            return
        if request["kind"] == "map":
            _run_map(Path(request["path"]), job_directory, on_progress)
            return
        recipe = Recipe().changed(request["recipe"])
        match request["kind"]:
            case "scene":
                check_memory_limit(resolve_recipe(recipe), in_scene=True)
                world = self._pipeline.run(recipe, on_progress)
                on_progress(0.96, "Preparing the scene")
                checksums = self._pipeline.buffers.compute_checksums(world)
                patch_request = msgspec.convert(request["patch"], PatchRequest | None)
                self._payload_builder.build_payload(world, checksums, patch_request).save(job_directory)
            case "world":
                protocol.save_world_result(job_directory, self._pipeline.run(recipe, on_progress, request["region_m"]))
            case "preview":
                Preview.from_world(self._pipeline.run(make_preview_recipe(recipe))).save(job_directory)
            case "resolve":
                (job_directory / protocol.RESULT_FILE).write_bytes(
                    msgspec.json.encode(resolve_recipe(recipe).to_document())
                )


def _run_export(output_directory: Path, job_directory: Path, on_progress: ProgressCallback) -> None:
    world, models = protocol.load_world_result(job_directory), protocol.load_models(job_directory)
    notes: list[str] = []
    target = world.recipe.export.target
    paths = write_export(world, output_directory, target, models, on_progress, notes.append)
    result = protocol.ExportResult([str(path) for path in paths], notes)
    (job_directory / protocol.RESULT_FILE).write_bytes(msgspec.json.encode(result))


def _run_map(path: Path, job_directory: Path, on_progress: ProgressCallback) -> None:
    from ..cartography import write_map  # Deferred, because it loads SciPy.

    on_progress(0.1, "Drawing the map")
    result = protocol.ExportResult([str(path)], write_map(protocol.load_world_result(job_directory), path))
    (job_directory / protocol.RESULT_FILE).write_bytes(msgspec.json.encode(result))
