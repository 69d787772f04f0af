"""Every feature through each interface, once each."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import bpy
import landwright
import numpy as np
from landwright.addon.properties import recipe_binding
from landwright.core import Recipe, export, generate
from landwright.core.config.recipe import list_presets
from landwright.core.exporters import TARGETS
from landwright.core.exporters.formats.tiff import encode_float_tiff
from landwright.core.raster import image_encoding
from landwright.scene.environment import render_settings
from timing import SEEDS, time_call, time_command


def _iterate_recipes(samples: int, directory: Path) -> Iterator[tuple[str, Recipe]]:
    size = {"seed": SEEDS[0], "grid.samples": samples}
    yield from ((name, Recipe.preset(name).changed(size)) for name in list_presets() if name != "heightmap")
    z, x = np.mgrid[-1:1:1024j, -1:1:1024j]
    masks = {
        "land": np.hypot(x, z) < 0.8,
        "mountains": np.hypot(x, 2 * z + 0.6) < 0.5,
        "lakes": np.hypot(x + 0.3, z - 0.3) < 0.1,
        "rivers": (np.abs(x - 0.2 - 0.1 * np.sin(6 * z)) < 0.01) & (z > 0),
    }
    for name, mask in masks.items():
        (directory / f"{name}.png").write_bytes(image_encoding.encode_png(image_encoding.quantize_to_uint8(mask)))
    yield "masks", Recipe().changed(size | {"masks": {name: directory / f"{name}.png" for name in masks}})
    (directory / "land.tif").write_bytes(
        encode_float_tiff(generate(Recipe().changed(size)).height_m, 2048 / (samples - 1))
    )
    yield "import", Recipe.preset("heightmap").changed({"heightmap.file": directory / "land.tif"})


def _measure_generation(recipe: Recipe, directory: Path) -> list[float]:
    (directory / "r.toml").write_text(recipe.to_toml(), "utf-8")
    recipe_binding.write_recipe(bpy.context.scene, recipe)
    return [
        time_call(lambda: generate(recipe)),
        time_command("generate", directory / "r.toml", "--out", "w")[0],
        time_call(bpy.ops.landwright.generate),
    ]


def _measure_scene_operations(
    samples: int, directory: Path, name_filter: str
) -> Iterator[tuple[str, list[float | None]]]:
    """Time saving, reopening and exporting a generated world."""
    recipe, blend_path = Recipe().changed({"seed": SEEDS[1], "grid.samples": samples}), str(directory / "w.blend")
    world = generate(recipe)
    recipe_binding.write_recipe(bpy.context.scene, recipe)
    bpy.ops.landwright.generate()
    yield "save", [None, None, time_call(lambda: bpy.ops.wm.save_as_mainfile(filepath=blend_path))]
    yield "reopen", [None, None, time_call(lambda: bpy.ops.wm.open_mainfile(filepath=blend_path))]
    yield (
        "render set-up",
        [
            None,
            None,
            time_call(lambda: render_settings.configure_render(bpy.context.scene, recipe.picture, recipe.look)),
        ],
    )

    def measure_export(target: str) -> list[float | None]:
        bpy.context.scene.landwright.export.target = target
        return [
            time_call(lambda: export(world, directory / "out", target)),
            time_command("export", blend_path, "--out", "w", "--target", target)[0],
            time_call(lambda: bpy.ops.landwright.export(directory=str(directory / "out"))),
        ]

    yield from ((f"export {target}", measure_export(target)) for target in TARGETS if name_filter in f"export {target}")


def print_report(sizes: list[int], name_filter: str) -> None:
    print("| Feature | Samples | Python | Command line | Operator |\n|-|-|-|-|-|")
    landwright.register()
    try:
        with tempfile.TemporaryDirectory() as temporary_directory:
            directory = Path(temporary_directory)
            _measure_generation(Recipe.preset("continent").changed({"grid.samples": 129}), directory)  # Warms up.
            for samples in sizes:
                generation_rows = (
                    (name, _measure_generation(recipe, directory))
                    for name, recipe in _iterate_recipes(samples, directory)
                    if name_filter in name
                )
                for rows in (generation_rows, _measure_scene_operations(samples, directory, name_filter)):
                    for name, times_s in rows:
                        cells = " | ".join("" if time_s is None else f"{time_s:.2f}" for time_s in times_s)
                        print(f"| {name} | {samples} | {cells} |", flush=True)
    finally:
        landwright.unregister()
