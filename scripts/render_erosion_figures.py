"""Draw the figures of docs/erosion.md: for each process, hillshades with its setting low and high."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from landwright.core import Recipe, World, generate
from PIL import Image

OUTPUT_DIRECTORY = Path(__file__).resolve().parents[1] / "docs/images/erosion"
LIGHT_DIRECTION = np.array([-0.55, 0.63, -0.55])  # East, up, south.
WATER_TINT = np.array([0.55, 0.75, 1.0])
CROP_SAMPLES, GAP_PIXELS = 400, 4
NO_INSTANCES = {f"scatter.{name}.count": 0 for name in ("trees", "bushes", "rocks")}


class Figure(NamedTuple):
    preset: str
    samples: int
    center: tuple[float, float]  # As fractions of the world, from the north-west corner.
    key: str
    values: tuple[Any, Any]


FIGURES = {
    "stream-power": Figure("highlands", 401, (0.5, 0.5), "erosion.strength", (0.0, 1.0)),
    "sediment": Figure("highlands", 641, (0.4, 0.6), "erosion.sediment", (0.0, 1.0)),
    "glaciers": Figure("alpine", 641, (0.55, 0.45), "erosion.glaciation", (0.0, 1.0)),
    "coast": Figure("island", 513, (0.55, 0.5), "water.coast", (0.0, 1.0)),
    "beds": Figure("canyon", 1025, (0.4, 0.35), "erosion.strata", (0.0, 1.0)),
    "debris": Figure("alpine", 2049, (0.6, 0.42), "erosion.talus_deg", (42.0, 30.0)),
    "gullies": Figure("highlands", 1025, (0.5, 0.5), "erosion.ruggedness", (0.0, 1.0)),
    "rivers": Figure("highlands", 1025, (0.25, 0.75), "water.meander", (0.0, 1.0)),
}


def draw_hillshade(figure: Figure, value: Any) -> Image.Image:
    recipe = Recipe.preset(figure.preset).changed({"grid.samples": figure.samples, figure.key: value} | NO_INSTANCES)
    side_m = CROP_SAMPLES * recipe.sample_grid.cell_m
    west_m, north_m = (fraction * recipe.grid.size_m - side_m / 2 for fraction in figure.center)
    return shade_world(generate(recipe, region_m=(west_m, north_m, west_m + side_m, north_m + side_m)), CROP_SAMPLES)


def shade_world(world: World, sample_count: int) -> Image.Image:
    """Return a hillshade of the first `sample_count` rows and columns."""
    brightness = 0.12 + 0.85 * np.clip(world.normals @ LIGHT_DIRECTION, 0.0, 1.0)
    color = brightness[..., None] * np.where(np.isnan(world.water_m)[..., None], 1.0, WATER_TINT)
    return Image.fromarray((255 * color[:sample_count, :sample_count]).astype(np.uint8))


def main() -> None:
    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    for name, figure in FIGURES.items():
        image = Image.new("RGB", (2 * CROP_SAMPLES + GAP_PIXELS, CROP_SAMPLES), "white")
        for index, value in enumerate(figure.values):
            image.paste(draw_hillshade(figure, value), (index * (CROP_SAMPLES + GAP_PIXELS), 0))
        image.save(OUTPUT_DIRECTORY / f"{name}.jpg", quality=85, optimize=True)


if __name__ == "__main__":
    main()
