"""A tileable PBR set for each weight layer, cut from the ground atlases and tinted to the world's colors."""

import io
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from PIL import Image

from ..ground_textures import ATLAS_NAMES, GROUND_TEXTURES, PADDING_PX, TILE_SIZE_PX, get_atlas_path
from ..numerics.array_types import IntArray
from ..raster import image_encoding
from ..world import World
from .formats.lazy_files import LazyFiles
from .name_sanitization import make_unique_names
from .raster_tiles import RasterTile

MAP_NAMES = ("color", "normal", "roughness", "height")
WATER_BED_TEXTURE, DEFAULT_TEXTURE = "Sediment", "Sand"
MAX_ALBEDO_SAMPLES = 256  # Per side, when averaging a layer's color.
JPEG_QUALITY = 90

_ATLAS_LOCKS = {name: threading.Lock() for name in ATLAS_NAMES}  # Otherwise each writer thread would decode it.


@cache
def _read_atlas(name: str) -> IntArray:
    with Image.open(get_atlas_path(name)) as image:
        return np.asarray(image)


def _get_tile(atlas_name: str, texture_name: str) -> IntArray:
    first_row = list(GROUND_TEXTURES).index(texture_name) * (TILE_SIZE_PX + 2 * PADDING_PX) + PADDING_PX
    with _ATLAS_LOCKS[atlas_name]:
        return _read_atlas(atlas_name)[first_row : first_row + TILE_SIZE_PX]


@dataclass(frozen=True)
class GroundLayer:
    """The maps are uint8 arrays of TILE_SIZE_PX a side, whose first row is north."""

    name: str
    texture_name: str  # A key of GROUND_TEXTURES.
    mean_color: tuple[float, float, float]  # Linear. The world's albedo where the layer dominates.

    @property
    def tile_size_m(self) -> float:
        return GROUND_TEXTURES[self.texture_name].size_m

    @property
    def relief_m(self) -> float:
        return GROUND_TEXTURES[self.texture_name].relief_m

    @property
    def color(self) -> IntArray:
        """In sRGB, with `mean_color` as its mean."""
        gains = np.divide(self.mean_color, GROUND_TEXTURES[self.texture_name].mean_color)
        table = image_encoding.linear_to_srgb(np.outer(gains, image_encoding.srgb_to_linear(np.arange(256))).ravel())
        return np.asarray(Image.fromarray(_get_tile("Color", self.texture_name)).point(table.tolist()))

    @property
    def normal(self) -> IntArray:
        """In tangent space. Green points to the top of the image, as in OpenGL."""
        return _get_tile("Normal", self.texture_name)

    @property
    def height(self) -> IntArray:
        return _get_tile("Surface", self.texture_name)[..., 0]

    @property
    def roughness(self) -> IntArray:
        return _get_tile("Surface", self.texture_name)[..., 1]

    def encode_map(self, map_name: str) -> bytes:
        """Return a JPEG of one of MAP_NAMES. PNG would be no better than the atlas, and several times slower."""
        return _encode_jpeg(self if map_name == "color" else GroundLayer("", self.texture_name, (0, 0, 0)), map_name)


@lru_cache(maxsize=64)
def _encode_jpeg(layer: GroundLayer, map_name: str) -> bytes:
    """Cached, because all layers with the same texture share every map but the color."""
    file = io.BytesIO()
    Image.fromarray(getattr(layer, map_name)).save(file, "JPEG", quality=JPEG_QUALITY, subsampling=0)
    return file.getvalue()


def _select_texture(layer_name: str) -> str:
    """Return the texture whose name is part of `layer_name`, such as Sand for "Red Sand"."""
    matches = (name for name in GROUND_TEXTURES if name.lower() in layer_name.lower())
    return WATER_BED_TEXTURE if layer_name == "Water" else next(matches, DEFAULT_TEXTURE)


def make_ground_layers(world: World) -> list[GroundLayer]:
    """Return a layer for each of `world.weights`, in the same order."""
    stride = -(-max(world.grid.shape) // MAX_ALBEDO_SAMPLES)
    colors, layers = world.color[::stride, ::stride].reshape(-1, 3).astype(float), []
    for name, weight in world.weights.items():
        texture_name, dominance = _select_texture(name), np.square(np.square(weight[::stride, ::stride].ravel() / 255))
        color = dominance @ colors / dominance.sum() if dominance.any() else GROUND_TEXTURES[texture_name].mean_color
        red, green, blue = np.maximum(color, 0.002).round(4).tolist()
        layers.append(GroundLayer(name, texture_name, (red, green, blue)))
    return layers


def make_weight_files(world: World, tiles: list[RasterTile], stems: dict[str, str]) -> LazyFiles:
    """Return a PNG for each weight layer and tile. `stems` has the file stem of each layer."""

    def encode_tile(layer: str, tile: RasterTile) -> bytes:
        return image_encoding.encode_png(world.weights[layer][tile.window])

    return {
        f"weight/{stems[layer]}{tile.suffix}.png": partial(encode_tile, layer, tile)
        for layer in world.weights
        for tile in tiles
    }


def make_texture_files(
    layers: list[GroundLayer], sanitize_name: Callable[[str], str]
) -> tuple[LazyFiles, list[dict[str, Any]]]:
    """Return the files of `layers`, and their entries in Import.json."""
    stems = make_unique_names((layer.name for layer in layers), sanitize_name)
    output_files: LazyFiles = {}
    entries = []
    for layer in layers:
        paths = {name: f"textures/{stems[layer.name]}_{name.title()}.jpg" for name in MAP_NAMES}
        output_files |= {path: partial(layer.encode_map, name) for name, path in paths.items()}
        sizes_m = {"tile_size_m": layer.tile_size_m, "relief_m": layer.relief_m}
        entries.append({"layer": layer.name, **sizes_m, "mean_color": layer.mean_color, **paths})
    return output_files, entries
