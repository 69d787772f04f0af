"""Generate the built-in stamps with the landforms and the erosion of the generator."""

import tempfile
from pathlib import Path

import numpy as np
from landwright.core import Recipe, generate
from landwright.core.config.sections.modifiers import BUILT_IN_STAMPS
from landwright.core.numerics.array_types import FloatArray
from landwright.core.raster.image_encoding import encode_png
from landwright.core.terrain.modifiers.stamps import STAMP_DIRECTORY

SAMPLE_COUNT, SIZE_M = 257, 1024.0
LEVEL_COUNT = 4096  # Of the 65,536 of the image, for a smaller file.
NO_INSTANCES = {f"scatter.{name}.count": 0 for name in ("trees", "bushes", "rocks")}
PLAIN = {"grid.samples": SAMPLE_COUNT, "grid.size_m": SIZE_M, "water.rivers": 0, "water.lakes": 0, **NO_INSTANCES}
CHANGES: dict[str, dict[str, object]] = {
    "peak": {"seed": 3, "modifiers": [{"kind": "ridge", "radius_m": 0, "falloff_m": 510, "height_m": 300}]},
    "butte": {
        "seed": 2,
        "modifiers": [
            {"kind": "ridge", "radius_m": 0, "falloff_m": 510, "height_m": 210},
            {"kind": "flatten", "elevation_m": 220, "radius_m": 115, "falloff_m": 95},
        ],
    },
    "crater": {"seed": 1, "landmarks": [{"kind": "crater", "radius_m": 380, "height_m": 110}]},
    "dunes": {"seed": 4, "biomes.desert.dunes_m": 14, "erosion.strength": 0.01},
}


def generate_stamp(name: str, directory: Path) -> FloatArray:
    """Return the heights of the stamp `name`, which stands on level ground."""
    np.save(directory / "level.npy", np.zeros((SAMPLE_COUNT, SAMPLE_COUNT), np.float32))
    (directory / "white.png").write_bytes(encode_png(np.full((4, 4), 255, np.uint8)))
    files = {"heightmap.file": "level.npy"} | ({"biomes.desert.mask": "white.png"} if name == "dunes" else {})
    return generate(Recipe.preset("heightmap").changed(PLAIN | files | CHANGES[name], directory)).height_m


def write_stamps() -> None:
    with tempfile.TemporaryDirectory() as directory:
        for name in BUILT_IN_STAMPS:
            height_m = generate_stamp(name, Path(directory))
            levels = np.rint((height_m - height_m.min()) / np.ptp(height_m) * (LEVEL_COUNT - 1)).astype(np.uint16)
            (STAMP_DIRECTORY / f"{name}.png").write_bytes(encode_png(levels * (65536 // LEVEL_COUNT)))


if __name__ == "__main__":
    write_stamps()
