"""The PNG images that the terrain material reads. A full-resolution one is encoded again only where it has changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..numerics.array_types import IntArray
from ..numerics.parallel import map_parallel, raise_if_cancelled
from ..patches.tile_checksums import TILE_SIZE, WorldChecksums
from ..raster.image_encoding import linear_to_srgb
from ..raster.png_strips import PngStrip, encode_strip, list_png_chunks
from ..world import World
from . import map_images

STRIP_HEIGHT_PX = 16
type ImageChunks = list[bytes | None]  # Of a PNG file. None stands for a chunk that the scene's image already has.


@dataclass(frozen=True)
class MapImage:
    raster_names: tuple[str, ...]  # If the world has none of them, the image is one black pixel.
    halo: int  # The rows above and below a pixel that it depends on.
    compute_rows: Callable[[World, slice], IntArray]

    @classmethod
    def from_layers(cls, *layer_names: str) -> "MapImage":
        raster_names = tuple(f"weights/{name}" for name in layer_names)
        return cls(raster_names, 0, partial(map_images.pack_layer_rows, layer_names))


MAP_IMAGES = {
    "Color": MapImage(("color",), 0, lambda world, rows: linear_to_srgb(world.color[rows])),
    "Damp": MapImage(("water_m",), map_images.WETNESS_HALO, map_images.compute_wetness_rows),
    "Extras": MapImage.from_layers("Sand", "Mud", "Lava", "Road"),
    "Height": MapImage(("height_m",), 0, map_images.encode_height_rows),
    "Layers": MapImage.from_layers("Rock", "Snow", "Sediment", "ForestFloor"),
    "Normal": MapImage(("height_m",), 1, map_images.compute_normal_map_rows),
}
MEAN_COLOR_LAYERS = {"Rock Color": ("Rock",), "Soil Color": ("Grass", "Sediment", "Sand")}
TERRAIN_IMAGE_NAMES = (*MAP_IMAGES, *MEAN_COLOR_LAYERS)


def _list_strips(row_count: int) -> list[slice]:
    return [slice(top, min(top + STRIP_HEIGHT_PX, row_count)) for top in range(0, row_count, STRIP_HEIGHT_PX)]


def _find_changed_strips(
    image: MapImage, row_count: int, checksums: WorldChecksums, bases: Sequence[WorldChecksums]
) -> list[bool]:
    """Return for each strip whether it may differ from that of any of `bases`. Without any base, all do."""
    names = [name for name in image.raster_names if name in checksums.tiles]
    strips = _list_strips(row_count)
    if not bases or any(names != [name for name in image.raster_names if name in base.tiles] for base in bases):
        return [True] * len(strips)
    is_changed = np.any([checksums.find_changed_tiles(name, bases) for name in names], axis=(0, 2)).tolist()
    return [
        any(is_changed[max(rows.start - image.halo, 0) // TILE_SIZE : (rows.stop + image.halo - 1) // TILE_SIZE + 1])
        for rows in strips
    ]


class TerrainImageEncoder:
    """Keeps the strips of the previous world."""

    def __init__(self) -> None:
        self._previous: dict[str, tuple[WorldChecksums, list[PngStrip]]] = {}  # By image name.

    def encode_images(
        self, world: World, checksums: WorldChecksums, bases: Sequence[WorldChecksums] = ()
    ) -> dict[str, ImageChunks]:
        """Return the images by name. With `bases`, what is the same in all of those worlds is left out."""
        images: dict[str, ImageChunks] = {
            name: [*list_png_chunks([encode_strip(map_images.compute_layer_mean_colors(world, layer_names))])]
            for name, layer_names in MEAN_COLOR_LAYERS.items()
        }
        for name, image in MAP_IMAGES.items():
            if checksums.tiles.keys().isdisjoint(image.raster_names):
                images[name] = [*list_png_chunks([encode_strip(np.zeros((1, 1, len(image.raster_names)), np.uint8))])]
            elif any(is_changed := _find_changed_strips(image, world.grid.rows, checksums, bases)):
                strips = self._encode_strips(name, world, checksums)
                unchanged = {id(strip.chunk) for strip, flag in zip(strips, is_changed, strict=True) if not flag}
                images[name] = [None if id(chunk) in unchanged else chunk for chunk in list_png_chunks(strips)]
        return images

    def _encode_strips(self, name: str, world: World, checksums: WorldChecksums) -> list[PngStrip]:
        image, rows = MAP_IMAGES[name], _list_strips(world.grid.rows)
        previous, strips = self._previous.get(name, (None, []))
        bases = [previous] if previous and previous.geometry == checksums.geometry else []
        is_changed = _find_changed_strips(image, world.grid.rows, checksums, bases)

        def get_strip(index: int) -> PngStrip:
            return encode_strip(image.compute_rows(world, rows[index])) if is_changed[index] else strips[index]

        raise_if_cancelled()
        self._previous[name] = checksums, map_parallel(get_strip, range(len(rows)))
        return self._previous[name][1]
