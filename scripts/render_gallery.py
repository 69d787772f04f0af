"""Render the manual's gallery and the panel's thumbnails from the bundled presets, without post-processing."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from landwright.core import Recipe, generate
from landwright.core.config.recipe import list_presets
from landwright.core.raster.image_encoding import quantize_to_uint8
from PIL import Image

DOCS_DIRECTORY = Path(__file__).resolve().parents[1] / "docs"
# The `landwright render` options of each image. The first three are rendered at the default size.
GALLERY_OPTIONS = {
    "highlands": "--preset highlands",
    "ground": "--preset highlands --seed 3 --view ground",
    "continent": "--preset continent",
    "kingdom": "--preset kingdom --samples 8",
    "alpine": "--preset alpine --set look.light=golden_hour",
    "canyon": "--preset canyon",
    "desert": "--preset desert",
    "volcano": "--preset volcano",
    "archipelago": "--preset archipelago --view aerial --set look.light=noon",
    "hills": "--preset hills --set look.light=overcast",
    "orbit": "--preset continent --view orbit --set planet.radius_m=15000",
}
SETTLEMENT_FIGURES = """## Settlements, roads and maps

The preset `kingdom`, by `uv run scripts/render_settlement_figures.py`, which sets only the camera and the sun.

| | |
|-|-|
| ![A village from the air](images/village-air.jpg) | ![Its street](images/village-street.jpg) |
| ![A bridge](images/bridge.jpg) | ![A switchback](images/switchback.jpg) |
| ![A parchment map](images/map-parchment.jpg) | ![A topographic map](images/map-topographic.jpg) |"""
REDUCED_SIZE_OPTION = "--size 960x540"
THUMBNAIL_VIEWS = dict.fromkeys(("archipelago", "classic", "continent", "island"), "--view map")


def render_image(options: str) -> Image.Image:
    """Run `landwright render` with `options` in a subprocess, and return the image."""
    with tempfile.TemporaryDirectory() as directory:
        command = [sys.executable, "-c", "from landwright.cli import run; run()", "render", *options.split()]
        subprocess.run([*command, "--out", str(image_path := Path(directory, "image.png"))], check=True)
        return Image.open(image_path).convert("RGB")


def render_thumbnail(preset: str) -> Image.Image:
    """Render `preset`. The `heightmap` preset has no terrain without a file, so it gets a grayscale height field."""
    if preset != "heightmap":
        return render_image(f"--preset {preset} --size 192x192 --samples 12 {THUMBNAIL_VIEWS.get(preset, '')}")
    height_m = generate(Recipe().changed({"grid.samples": 193})).height_m[1:, 1:]
    return Image.fromarray(quantize_to_uint8((height_m - height_m.min()) / np.ptp(height_m)))


def main() -> None:
    parser, valid_names = argparse.ArgumentParser(description=__doc__), [*GALLERY_OPTIONS, "thumbnails"]
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"images to render (default: all): {', '.join(valid_names)}"
    )
    names = parser.parse_args().names or valid_names
    if unknown_names := set(names) - set(valid_names):
        parser.error(f"unknown image name: {min(unknown_names)}")
    paragraphs = [
        "# Gallery",
        "Made by `uv run scripts/render_gallery.py`, in Cycles, with no change to the scene and no retouching.",
    ]
    (DOCS_DIRECTORY / "images/gallery").mkdir(parents=True, exist_ok=True)
    for index, (name, base_options) in enumerate(GALLERY_OPTIONS.items()):
        options = f"{base_options} {REDUCED_SIZE_OPTION}" if index > 2 else base_options
        path = f"images/gallery/{name}.jpg"
        paragraphs += [f"![{name}]({path})", f"`landwright render {options} --out {name}.png`"]
        if name in names:
            render_image(options).save(DOCS_DIRECTORY / path, quality=90, subsampling=0, optimize=True)
    (DOCS_DIRECTORY / "gallery.md").write_text("\n\n".join([*paragraphs, SETTLEMENT_FIGURES]) + "\n", "utf-8")
    for preset in list_presets() if "thumbnails" in names else ():
        render_thumbnail(preset).save(DOCS_DIRECTORY.parent / f"core/config/presets/{preset}.jpg", quality=85)


if __name__ == "__main__":
    main()
