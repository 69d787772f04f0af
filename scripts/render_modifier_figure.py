"""Draw the figure of docs/modifiers.md: a hillshade of one place with each kind of modifier."""

from pathlib import Path
from typing import Any

from landwright.core import Recipe
from landwright.core.config.sections.modifiers import MODIFIER_KINDS
from landwright.core.pipeline.graph import Pipeline
from PIL import Image, ImageDraw
from render_erosion_figures import GAP_PIXELS, NO_INSTANCES, shade_world  # type: ignore[import-not-found]

OUTPUT_PATH = Path(__file__).resolve().parents[1] / "docs/images/modifiers.jpg"
COLUMN_COUNT, TILE_PIXELS = 4, 360
REGION_M = 464.0, 864.0, 1184.0, 1584.0
CENTER_M = -200.0, -200.0
RIDGE = {"kind": "ridge", "points_m": [[-480, -60], [-200, -220], [90, -300]], "falloff_m": 240}
STACKS: dict[str, list[dict[str, Any]]] = {
    "unedited": [],
    "raise": [{"kind": "raise", "height_m": 60, "falloff_m": 220}],
    "flatten": [{"kind": "flatten", "falloff_m": 160}],
    "ridge": [RIDGE],
    "ridge and valley": [RIDGE, {"kind": "valley", "points_m": [[-330, -480], [-90, 60]], "depth_m": 80}],
    "stamp: butte": [{"kind": "stamp", "file": "butte", "blend": "max", "height_m": 170}],
    "stamp: crater": [{"kind": "stamp", "file": "crater", "height_m": 60}],
    "erode": [{"kind": "erode", "radius_m": 220}],
    "terrace": [{"kind": "terrace", "radius_m": 180}],
    "smooth": [{"kind": "smooth", "radius_m": 180}],
    "noise": [{"kind": "noise", "radius_m": 180, "height_m": 16}],
    "mountains": [{"kind": "mountains", "height_m": 160, "falloff_m": 250}],
}


def main() -> None:
    pipeline, recipe = Pipeline(), Recipe().changed({"water.rivers": 0, "water.lakes": 0} | NO_INSTANCES)
    step = TILE_PIXELS + GAP_PIXELS
    figure = Image.new(
        "RGB", (COLUMN_COUNT * step - GAP_PIXELS, len(STACKS) // COLUMN_COUNT * step - GAP_PIXELS), "white"
    )
    for index, (label, entries) in enumerate(STACKS.items()):
        modifiers = [
            {"points_m": [CENTER_M], **MODIFIER_KINDS[entry["kind"]].initial_values, **entry} for entry in entries
        ]
        tile = shade_world(pipeline.run(recipe.changed({"modifiers": modifiers}), region_m=REGION_M), TILE_PIXELS)
        ImageDraw.Draw(tile).text((8, 6), label, "black", font_size=20, stroke_width=3, stroke_fill="white")
        figure.paste(tile, (index % COLUMN_COUNT * step, index // COLUMN_COUNT * step))
    figure.save(OUTPUT_PATH, quality=82, optimize=True)


if __name__ == "__main__":
    main()
