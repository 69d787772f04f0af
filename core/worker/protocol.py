"""The files through which the client and the worker process exchange a job. Each job has its own directory."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import msgspec

from ..config.recipe import Recipe
from ..geometry.mesh import MeshPart, Models
from ..raster.grid import Grid
from ..storage.npz_archive import load_archive, save_archive
from ..world import World

REQUEST_FILE = "request"  # The client deletes it to cancel the job.
EVENTS_FILE = "events"  # One line of JSON per event.
WORLD_FILE, MODELS_FILE, RESULT_FILE = "world.npz", "models.npz", "result.json"
REGION_FILE = "region.json"  # The stored format of a world has no region.

# The result of each: a ScenePayload, a World, a Preview, the resolved Recipe, and twice an ExportResult.
type JobKind = Literal["scene", "world", "preview", "resolve", "export", "map"]


def save_world_result(job_directory: Path, world: World) -> None:
    with (job_directory / WORLD_FILE).open("wb") as file:
        replace(world, region=None).save(file)
    (job_directory / REGION_FILE).write_bytes(msgspec.json.encode(world.region))


def load_world_result(job_directory: Path) -> World:
    region = msgspec.json.decode((job_directory / REGION_FILE).read_bytes(), type=Grid | None)
    with (job_directory / WORLD_FILE).open("rb") as file:
        return replace(World.load(file), region=region)


def load_recipe_result(job_directory: Path) -> Recipe:
    return Recipe().changed(msgspec.json.decode((job_directory / RESULT_FILE).read_bytes()))


def save_models(job_directory: Path, models: Models) -> None:
    with (job_directory / MODELS_FILE).open("wb") as file:
        save_archive(file, models)


def load_models(job_directory: Path) -> Models:
    with (job_directory / MODELS_FILE).open("rb") as file:
        return load_archive(file, dict[str, list[MeshPart]])


@dataclass(frozen=True)
class ExportResult:
    paths: list[str]
    notes: list[str]

    @classmethod
    def load(cls, job_directory: Path) -> "ExportResult":
        return msgspec.json.decode((job_directory / RESULT_FILE).read_bytes(), type=cls)
