"""The command-line interface, for `landwright` and for `blender --command landwright`."""

import argparse
import gc
import json
import math
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

from .core import InputError, LandwrightError, Recipe, World, freeze_world
from .core.config.file_references import get_file_paths, map_file_settings
from .core.config.file_types import MAP_SUFFIXES
from .core.config.limits import MAX_IN_MEMORY_SAMPLES
from .core.config.recipe import DEFAULT_PRESET, list_presets
from .core.config.toml_reader import parse_toml
from .core.large_worlds.time_estimate import TimeEstimator
from .core.numerics.allocator import retain_free_memory
from .core.pipeline import input_files, recipe_relocation, recipe_resolution, resource_estimate
from .core.storage.atomic_write import check_writable
from .core.storage.backups import write_files_with_backup
from .core.version import VERSION
from .core.worker.backend import Backend
from .core.worker.protocol import ExportResult


class CommandParser(argparse.ArgumentParser):
    """Raises InputError on invalid arguments instead of exiting."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def _build_parser() -> CommandParser:
    recipe_options = CommandParser(add_help=False)
    recipe_options.add_argument(
        "recipe", nargs="?", type=Path, metavar="RECIPE.toml", help="settings that override the preset"
    )
    recipe_options.add_argument("--preset", default=DEFAULT_PRESET, metavar="NAME", help="the base preset")
    recipe_options.add_argument("--seed", type=int, metavar="N", help="the random seed")
    recipe_options.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="override one setting")
    recipe_options.add_argument(
        "--allow-outside-files", action="store_true", help="let RECIPE.toml use files outside its directory"
    )
    export_options = CommandParser(add_help=False)
    export_options.add_argument("--out", type=Path, required=True, metavar="DIR", help="the output directory")
    export_options.add_argument("--target", metavar="NAME", help="the export target")
    export_options.add_argument("--json", action="store_true", help="print the summary as JSON")

    parser = CommandParser(prog="landwright", description="Generate eroded terrain, water and plants.")
    parser.add_argument("--version", action="version", version=VERSION)
    commands = parser.add_subparsers(dest="command", required=True)
    generate_parser = commands.add_parser(
        "generate", parents=[recipe_options, export_options], help="write a world's tiles and tables"
    )
    generate_options = generate_parser.add_mutually_exclusive_group()
    generate_options.add_argument(
        "--region", metavar="WEST,NORTH,EAST,SOUTH", help="only this window, in meters from the north-west corner"
    )
    generate_options.add_argument(
        "--freeze", action="store_true", help="store the world in the export, as the base of its Recipe.toml"
    )
    generate_parser.add_argument(
        "--scheduler", metavar="local|ADDRESS", help="build on Dask: in local processes, or on that scheduler's cluster"
    )
    render_parser = commands.add_parser("render", parents=[recipe_options], help="render a world")
    render_parser.add_argument("--out", type=Path, required=True, metavar="PICTURE.png")
    render_parser.add_argument("--engine", metavar="cycles|eevee")
    render_parser.add_argument("--view", metavar="NAME", help="the camera view")
    render_parser.add_argument("--size", metavar="WxH")
    render_parser.add_argument("--samples", type=int, metavar="N")
    blend_parser = commands.add_parser("blend", parents=[recipe_options], help="save a world as a Blender file")
    blend_parser.add_argument("--out", type=Path, required=True, metavar="FILE.blend")
    export_parser = commands.add_parser(
        "export", parents=[export_options], help="export the world stored in a Blender file"
    )
    export_parser.add_argument(
        "file", nargs="?", type=Path, metavar="FILE.blend", help="defaults to the file open in Blender"
    )
    map_parser = commands.add_parser("map", parents=[recipe_options], help="draw a labeled map to print")
    map_parser.add_argument("--out", type=Path, required=True, metavar="MAP.svg|MAP.png")
    map_parser.add_argument("--style", metavar="parchment|topographic")
    map_parser.add_argument("--grid", metavar="none|square|hex")
    map_parser.add_argument("--title", metavar="TEXT")
    seeds_parser = commands.add_parser("seeds", parents=[recipe_options], help="draw a contact sheet of several seeds")
    seeds_parser.add_argument("--out", type=Path, required=True, metavar="SHEET.png")
    seeds_parser.add_argument("--count", type=int, default=12, metavar="N", help="the number of consecutive seeds")
    recipe_parser = commands.add_parser(
        "recipe", parents=[recipe_options], help="print the complete recipe as commented TOML"
    )
    recipe_parser.add_argument("--out", type=Path, metavar="RECIPE.toml", help="write it to a file instead")
    commands.add_parser("presets", help="list the presets")
    return parser


def _load_recipe(arguments: argparse.Namespace) -> Recipe:
    """Apply, in increasing precedence, the preset, the recipe file, `--set` and the dedicated options."""
    recipe = Recipe.preset(arguments.preset)
    if arguments.recipe:
        recipe = recipe.with_toml_file(
            arguments.recipe, preset_name=arguments.preset, allow_outside_files=arguments.allow_outside_files
        )
    overrides: dict[str, Any] = {}
    for assignment in arguments.set:
        key, separator, text = assignment.partition("=")
        if not separator:
            raise InputError(f"--set {assignment} must have the form KEY=VALUE.")
        try:
            overrides[key] = parse_toml(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            overrides[key] = text.strip()
    keys_by_option = {"seed": "seed", "engine": "picture.engine", "view": "picture.view", "samples": "picture.samples"}
    keys_by_option |= {"style": "map.style", "grid": "map.grid", "title": "map.title"}
    overrides |= {
        key: value for name, key in keys_by_option.items() if (value := getattr(arguments, name, None)) is not None
    }
    if size := getattr(arguments, "size", None):
        if not (match := re.fullmatch(r"(\d{1,9})[xX](\d{1,9})", size)):
            raise InputError(f"--size {size} must have the form WxH, such as 1600x900.")
        overrides |= {"picture.width": int(match[1]), "picture.height": int(match[2])}
    return recipe.changed(overrides, Path.cwd())


def _print_status(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _parse_region(text: str | None) -> tuple[float, ...] | None:
    if text is None:
        return None
    with suppress(ValueError):
        if len(region_m := tuple(map(float, text.split(",")))) == 4 and all(map(math.isfinite, region_m)):
            return region_m
    raise InputError(f"--region {text} must be four numbers, WEST,NORTH,EAST,SOUTH, such as 0,0,512,512.")


def _generate_world(recipe: Recipe, backend: Backend, region_m: tuple[float, ...] | None = None) -> World:
    printed_messages: set[str] = set()

    def report_progress(_: float, message: str) -> None:
        if message not in printed_messages:
            printed_messages.add(message)
            _print_status(message)

    world = backend.generate_world(recipe, report_progress, region_m)
    for note in world.notes:
        _print_status(note)
    return world


def _require_bpy() -> None:
    if "bpy" not in sys.modules and not find_spec("bpy"):
        raise LandwrightError("This command requires Blender's module bpy, which is available for Python 3.13 only.")


@contextmanager
def _open_generated_world(recipe: Recipe, arguments: argparse.Namespace, backend: Backend) -> Iterator[World]:
    region_m = _parse_region(arguments.region)
    is_large = bool(recipe.grid.samples) and resource_estimate.is_large_world(recipe.sample_grid)
    if not (is_large or arguments.scheduler):
        yield _generate_world(recipe, backend, region_m)
        return
    if is_large and arguments.freeze:
        raise InputError(f"--freeze needs at most {MAX_IN_MEMORY_SAMPLES} samples a side.")
    recipe = recipe.changed({"export.target": arguments.target.lower()} if arguments.target else {})
    with backend.open_stored_world(
        recipe, arguments.out, arguments.scheduler, TimeEstimator(_print_status), region_m
    ) as world:
        for note in world.notes:
            _print_status(note)
        yield world


def _export_world(arguments: argparse.Namespace, backend: Backend) -> None:
    from .core.exporters import check_target  # Deferred, so that the other commands start faster.

    recipe = _load_recipe(arguments) if arguments.command == "generate" else None
    if arguments.target:
        check_target(arguments.target)
    check_writable(arguments.out)
    if recipe:
        with _open_generated_world(recipe, arguments, backend) as world:
            start_time_s = time.perf_counter()
            result = backend.export_world(
                freeze_world(world) if arguments.freeze else world, arguments.out, arguments.target
            )
            _report_export(arguments, world, result, start_time_s)
    else:
        _require_bpy()
        from .addon import headless

        start_time_s = time.perf_counter()
        world, result = headless.export_stored_world(arguments.file, arguments.out, arguments.target)
        _report_export(arguments, world, result, start_time_s)


def _report_export(arguments: argparse.Namespace, world: World, result: ExportResult, start_time_s: float) -> None:
    from .core.exporters.heightmaps import get_extremes

    for note in (*result.notes, f"Wrote {len(result.paths)} files to {arguments.out}"):
        _print_status(note)
    if arguments.json:
        summary = {
            "out": str(arguments.out),
            "files": len(result.paths),
            "seed": world.recipe.seed,
            "samples": [world.grid.columns, world.grid.rows],
            "size_m": world.grid.size_m,
            "height_range_m": get_extremes(world.height_m),
            "walkable_fraction": round(world.walkable_fraction, 4),
            "rivers": len(world.rivers),
            "lakes": len(world.lakes),
            "instances": world.counts(),
            "notes": world.notes + result.notes,
            "stages_s": world.stages_s | {"export": round(time.perf_counter() - start_time_s, 4)},
        }
        print(json.dumps(summary, indent=2))


def _check_output_file(path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise InputError(f"--out {path} must name a file that ends in {' or '.join(suffixes)}.")
    check_writable(path.parent)


def _write_recipe(arguments: argparse.Namespace) -> None:
    recipe = _load_recipe(arguments)
    if arguments.out:
        _check_output_file(arguments.out, ".toml")
        directory, files = arguments.out.parent, recipe_relocation.relocate_recipe(recipe, arguments.out)
        write_files_with_backup(directory, files, obsolete_names=input_files.find_obsolete_inputs(directory, files))
        for relative_path in sorted(files.keys() - {arguments.out.name}):
            _print_status(f"Copied an input file to {arguments.out.parent / relative_path}")
    else:
        sys.stdout.buffer.write(recipe.to_toml().encode())  # TOML is UTF-8, regardless of the console's code page.
        sys.stdout.flush()


def _write_contact_sheet(arguments: argparse.Namespace, backend: Backend) -> None:
    from .core.visualization import map_images, preview  # Deferred, so that the other commands start faster.

    recipe, maps_by_seed = recipe_resolution.make_preview_recipe(_load_recipe(arguments), backend.resolve_recipe), {}
    _check_output_file(arguments.out, ".png")
    if not 1 <= arguments.count <= 400:
        raise InputError(f"--count {arguments.count} must be between 1 and 400.")
    for seed in range(recipe.seed, recipe.seed + arguments.count):
        _print_status(f"Seed {seed}")
        maps_by_seed[seed] = map_images.render_hillshaded_map(backend.generate_world(recipe.changed({"seed": seed})))
    write_files_with_backup(arguments.out.parent, {arguments.out.name: preview.render_contact_sheet(maps_by_seed)})
    _print_status(f"Wrote {arguments.out}")


def _write_map(arguments: argparse.Namespace, backend: Backend) -> None:
    recipe = _load_recipe(arguments)
    _check_output_file(arguments.out, *MAP_SUFFIXES)
    world = _generate_world(recipe, backend)
    _print_status("Drawing the map")
    for note in (*backend.write_map(world, arguments.out).notes, f"Wrote {arguments.out}"):
        _print_status(note)


def _write_scene(arguments: argparse.Namespace, backend: Backend) -> None:
    recipe = _load_recipe(arguments)
    _check_output_file(arguments.out, ".png" if arguments.command == "render" else ".blend")
    resource_estimate.check_memory_limit(backend.resolve_recipe(recipe), in_scene=True)
    _require_bpy()
    world = _generate_world(recipe, backend)
    from .addon import headless  # Deferred, because bpy is slow to import.

    # A world from the worker process has only the names of its input files, but the scene needs their paths.
    input_paths = get_file_paths(recipe)
    world = replace(world, recipe=map_file_settings(world.recipe, lambda key, path: input_paths.get(key, path)))
    (headless.render_world if arguments.command == "render" else headless.save_blend_file)(world, arguments.out)
    _print_status(f"Wrote {arguments.out}")


def main(argv: Sequence[str], backend: Backend | None = None) -> int:
    """Run one command and return its exit status. Blender passes a `backend` that uses its worker process."""
    backend = backend or Backend()
    try:
        arguments = _build_parser().parse_args(argv)
        if arguments.command == "presets":
            print("\n".join(f"{name:12} {text}" for name, text in list_presets().items()))
        elif arguments.command == "recipe":
            _write_recipe(arguments)
        elif arguments.command in ("generate", "export"):
            _export_world(arguments, backend)
        elif arguments.command == "map":
            _write_map(arguments, backend)
        elif arguments.command == "seeds":
            _write_contact_sheet(arguments, backend)
        else:
            _write_scene(arguments, backend)
    except LandwrightError as error:
        _print_status(f"landwright: {error}")
        return 2 if isinstance(error, InputError) else 1
    except (KeyboardInterrupt, MemoryError) as error:
        _print_status(
            "landwright: " + ("Out of memory. Lower grid.samples." if isinstance(error, MemoryError) else "Stopped.")
        )
        return 1
    except SystemExit:  # After --help or --version.
        pass
    return 0


def run() -> NoReturn:
    """Entry point of the `landwright` console script."""
    gc.set_threshold(200_000)  # Importing numba allocates many objects but no garbage.
    retain_free_memory()
    status = main(sys.argv[1:])
    # Without the final garbage collection, bpy hangs on its threads and OpenImageIO prints a leak report.
    if not {"bpy", "OpenImageIO"} & sys.modules.keys():
        gc.freeze()  # Skip the garbage collection at exit, which would free nothing.
    sys.exit(status)
