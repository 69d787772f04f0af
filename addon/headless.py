"""The command-line commands that require Blender, either as the application or as the `bpy` module."""

import contextlib
import ctypes
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import bpy

from ..core import InputError, World
from ..core.storage.backups import write_files_with_backup
from ..core.visualization.scene_payload import ScenePayload
from ..core.worker.protocol import ExportResult
from ..scene import builder
from ..scene.data import world_storage
from ..scene.environment import render_settings
from . import registration, relative_paths
from .export_job import ExportJob
from .properties import recipe_binding


@contextlib.contextmanager
def _suppress_stdout() -> Iterator[None]:
    """Redirect file descriptor 1 to the null device. Blender logs to stdout, which is reserved for the summary."""
    sys.stdout.flush()
    stdout_fd = os.dup(1)
    with open(os.devnull, "wb") as null_file:
        os.dup2(null_file.fileno(), 1)
    try:
        yield
    finally:
        ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
        os.dup2(stdout_fd, 1)
        os.close(stdout_fd)


@contextlib.contextmanager
def _ensure_registered() -> Iterator[None]:
    """Register the add-on for the duration of the block, unless it is already registered."""
    if hasattr(bpy.types.Scene, "landwright"):
        yield
        return
    registration.register()
    try:
        yield
    finally:
        registration.unregister()


@contextlib.contextmanager
def open_scene(world: World) -> Iterator[bpy.types.Scene]:
    """Build `world` in an empty Blender file, ready to render, and yield its scene."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with _ensure_registered():
        recipe_binding.write_recipe(bpy.context.scene, world.recipe)
        builder.build_scene(bpy.context.scene, ScenePayload.from_world(world))
        world_storage.store_recipe(bpy.context.scene, recipe_binding.read_recipe(bpy.context.scene))
        render_settings.configure_render(bpy.context.scene, world.recipe.picture, world.recipe.look)
        yield bpy.context.scene


@contextlib.contextmanager
def _prepare_scene(world: World, output_path: Path) -> Iterator[str]:
    """Build `world` in an empty Blender file and yield a temporary path, whose content then replaces `output_path`."""
    with open_scene(world), tempfile.TemporaryDirectory() as temporary_directory:
        temporary_path = Path(temporary_directory, "made" + output_path.suffix.lower())
        yield str(temporary_path)
        write_files_with_backup(output_path.parent, {output_path.name: temporary_path.read_bytes()})


def render_world(world: World, output_path: Path) -> None:
    """Render `world` to the PNG file `output_path`."""
    with _suppress_stdout(), _prepare_scene(world, output_path) as temporary_path:
        # Without a GPU, EEVEE runs in software, where anisotropic filtering of distant water takes minutes.
        bpy.context.scene.render.anisotropic_filter = "FILTER_0"
        bpy.context.scene.render.filepath = temporary_path
        bpy.ops.render.render(write_still=True)


def save_blend_file(world: World, output_path: Path) -> None:
    """Save `world` as the compressed .blend file `output_path`."""
    with _suppress_stdout(), _prepare_scene(world, output_path) as temporary_path:
        relative_paths.make_paths_relative(bpy.context.scene, output_path)  # Not relative to `temporary_path`.
        bpy.ops.wm.save_as_mainfile(filepath=temporary_path, compress=True, copy=True, relative_remap=False)


def export_stored_world(
    blend_path: Path | None, output_directory: Path, target: str | None
) -> tuple[World, ExportResult]:
    """Export the world stored in `blend_path`, or in the open file if None. Return the world and the written paths."""
    with _suppress_stdout(), _ensure_registered():
        if blend_path:
            try:
                bpy.ops.wm.open_mainfile(filepath=str(blend_path.absolute()), use_scripts=False)
            except RuntimeError as error:
                raise InputError(f"Cannot open {blend_path}. {str(error).strip()}") from None
        job = ExportJob(bpy.context.scene, output_directory, target)
        job.run_to_completion()
        assert job.world and job.result
        return job.world, job.result
