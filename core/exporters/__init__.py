"""Export a World as files. Each target declares its files, and `replace_files` writes them in one transaction."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from ..config.schema import format_suggestion, get_section_schema
from ..config.sections.export import ExportSettings
from ..errors import InputError
from ..geometry.mesh import Models
from ..numerics.parallel import ProgressCallback
from ..storage.backups import BackupCallback
from ..world import World
from .directory_transaction import replace_files
from .formats.lazy_files import LazyFiles
from .geotiff import make_geotiff_files
from .package import make_recipe_files
from .targets import generic, gltf, godot, unity, unreal, usd

TARGETS = get_section_schema(ExportSettings)["target"].choices
# One entry for each choice of export.target. The key also names the README template, templates/<target>.txt.
TARGET_EXPORTERS: dict[str, Callable[[World, Models], LazyFiles]] = {
    "generic": generic.make_files,
    "unreal": unreal.make_files,
    "unity": unity.make_files,
    "godot": godot.make_files,
    "gltf": gltf.make_files,
    "usd": usd.make_files,
}


def check_target(target: str) -> None:
    """Raise InputError unless `target` is in TARGETS, ignoring case."""
    if target.lower() not in TARGETS:
        suggestion = format_suggestion(target.lower(), TARGETS)
        raise InputError(f"Unknown export target {target!r}.{suggestion} Targets: {', '.join(TARGETS)}.")


def write_export(
    world: World,
    output_directory: Path,
    target: str,
    model_overrides: Models | None = None,
    on_progress: ProgressCallback | None = None,
    on_backup: BackupCallback | None = None,
) -> list[Path]:
    """Write the files of `target` and the recipe to `output_directory`, and return their paths.

    `model_overrides` replace the proxies of the assets that they name. `on_progress` is called in the calling
    thread as files are written; an exception that it raises aborts the export and preserves the previous one.
    `on_backup` receives a message if edited files were backed up; by default, that message is logged as a warning.
    """
    check_target(target)
    target = target.lower()
    # The exported recipe must name the target in order to reproduce these files.
    export_settings = structs.replace(world.recipe.export, target=target)
    world = replace(world, recipe=structs.replace(world.recipe, export=export_settings))
    target_files = TARGET_EXPORTERS[target](world, model_overrides or {}) | make_geotiff_files(world)
    return replace_files(output_directory, target_files | make_recipe_files(world), on_progress, on_backup)
