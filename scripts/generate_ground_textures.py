"""Draw the ground layers' PBR sets, and write their atlases."""

import numpy as np
from landwright.core.ground_textures import ATLAS_NAMES, GROUND_TEXTURES, PADDING_PX, TILE_SIZE_PX, get_atlas_path
from landwright.core.ground_textures.canvas import SIZE_PX, Canvas
from landwright.core.ground_textures.surfaces import DRAW_FUNCTIONS
from landwright.core.numerics.array_types import FloatArray, IntArray
from landwright.core.numerics.hashing import derive_seed
from landwright.core.raster.image_encoding import encode_normal_map, linear_to_srgb, quantize_to_uint8
from landwright.core.raster.normals import gradients_to_normals
from PIL import Image

JPEG_QUALITY = 86


def downsample_tile(values: FloatArray) -> FloatArray:
    factor = SIZE_PX // TILE_SIZE_PX
    return np.asarray(values.reshape(TILE_SIZE_PX, factor, TILE_SIZE_PX, factor, *values.shape[2:]).mean(axis=(1, 3)))


def draw_tiles(layer_name: str) -> list[IntArray]:
    """Return the layer's tile of each atlas."""
    texture = GROUND_TEXTURES[layer_name]
    DRAW_FUNCTIONS[layer_name](canvas := Canvas(texture.size_m, derive_seed(1, layer_name)))
    color, height_m, roughness = map(downsample_tile, (canvas.color, canvas.height_m, canvas.roughness))
    run_m = 2 * texture.size_m / TILE_SIZE_PX
    south, east = ((np.roll(height_m, -1, axis) - np.roll(height_m, 1, axis)) / run_m for axis in (0, 1))
    height = 0.5 + (height_m - height_m.mean()) / texture.relief_m
    return [
        linear_to_srgb(color * texture.mean_color / color.mean(axis=(0, 1))),
        encode_normal_map(gradients_to_normals(south, east)),
        quantize_to_uint8(np.dstack([height, roughness, 0 * height])),
    ]


def write_atlases() -> None:
    for name, tiles in zip(ATLAS_NAMES, zip(*map(draw_tiles, GROUND_TEXTURES), strict=True), strict=True):
        atlas = np.vstack([np.pad(tile, ((PADDING_PX, PADDING_PX), (0, 0), (0, 0)), "wrap") for tile in tiles])
        Image.fromarray(atlas).save(get_atlas_path(name), quality=JPEG_QUALITY, subsampling=0, optimize=True)


if __name__ == "__main__":
    write_atlases()
