"""Low-resolution previews of a world, for live mode and the seed browser."""

import io
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from ..geometry.coordinate_systems import points_to_blender
from ..geometry.sphere_projection import SphereProjection
from ..numerics.array_types import FloatArray, IntArray
from ..raster import image_encoding
from ..world import World
from . import map_images


@dataclass(frozen=True)
class Preview:
    """The vertex positions and images of a low-resolution world."""

    positions: FloatArray  # [row, column, xyz] in Blender's frame.
    colors: IntArray  # sRGB, unlit.
    hillshaded_colors: IntArray  # sRGB, hillshaded.

    @classmethod
    def from_world(cls, world: World) -> "Preview":
        east_m, south_m = world.grid.get_positions_m()
        planar_positions_m = np.stack([east_m, np.fmax(world.height_m, world.water_m), south_m], axis=-1)
        positions = points_to_blender(SphereProjection.from_world(world).project_points(planar_positions_m), world.grid)
        return cls(
            positions,
            image_encoding.linear_to_srgb(map_images.get_display_colors(world, np.s_[:, :])),
            map_images.render_hillshaded_map(world),
        )

    def save(self, directory: Path) -> None:
        np.savez(directory / "preview.npz", **vars(self))

    @classmethod
    def load(cls, directory: Path) -> "Preview":
        with np.load(directory / "preview.npz") as archive:
            return cls(**archive)


def render_contact_sheet(images_by_seed: dict[int, IntArray]) -> bytes:
    """Return a PNG file with the images in rows and columns, each labeled with its seed."""
    column_count = math.ceil(math.sqrt(len(images_by_seed)))
    tile_height, tile_width = (side + 4 for side in next(iter(images_by_seed.values())).shape[:2])
    sheet = Image.new("RGB", (column_count * tile_width, math.ceil(len(images_by_seed) / column_count) * tile_height))
    for index, (seed, pixels) in enumerate(images_by_seed.items()):
        x, y = index % column_count * tile_width + 2, index // column_count * tile_height + 2
        sheet.paste(Image.fromarray(pixels), (x, y))
        ImageDraw.Draw(sheet).text(
            (x + 6, y + 4), str(seed), "white", font_size=16, stroke_width=2, stroke_fill="black"
        )
    sheet.save(file := io.BytesIO(), "PNG")
    return file.getvalue()
