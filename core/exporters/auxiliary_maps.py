"""The auxiliary maps that export.maps enables, with the same tiling and resolution as the target's heightmap."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..config.sections.export import ExportMapSettings
from ..ecology.height_range import HeightRange
from ..ecology.map_styles import compute_style_colors
from ..numerics.array_types import FloatArray, IntArray
from ..raster import image_encoding
from ..visualization import map_images
from ..visualization.water_maps import MAX_FLOW_M_S, compute_water_maps
from ..world import World
from .formats.json_file import make_json_file
from .formats.lazy_files import LazyFiles
from .heightmaps import get_value_range, quantize_values
from .name_sanitization import make_unique_names, sanitize_file_stem
from .raster_tiles import RasterTile


class MapImage(NamedTuple):
    name: str
    pixels: IntArray
    metadata: dict[str, Any]  # How to decode the pixels; written to Maps.json.


def _make_grayscale_image(name: str, values: FloatArray) -> MapImage:
    minimum, maximum = get_value_range(values)
    return MapImage(name, quantize_values(values, minimum, maximum), {"range_scaled": [minimum, maximum]})


def _iter_water_images(world: World, green_direction: str) -> Iterator[MapImage]:
    water = compute_water_maps(world)
    yield _make_grayscale_image("shore_distance_m", water.shore_distance_m)
    yield _make_grayscale_image("water_depth_m", water.depth_m)
    channel_signs = np.array([1, 1 if green_direction == "south" else -1], np.float32)
    flow_levels = water.flow_m_s * (channel_signs * (127 / MAX_FLOW_M_S))
    pixels = np.dstack(
        [np.rint(128 + flow_levels).astype(np.uint8), image_encoding.quantize_to_uint8(water.whitewater)]
    )
    metadata = {"channels": ["east", green_direction, "white water"], "speed_m_s": MAX_FLOW_M_S}
    yield MapImage("water_flow", pixels, metadata)


def _iter_enabled_images(world: World, enabled: ExportMapSettings, green_direction: str) -> Iterator[MapImage]:
    if enabled.color:
        yield MapImage("color", image_encoding.linear_to_srgb(world.color), {"color_space": "sRGB"})
    if enabled.normal:
        pixels = map_images.compute_normal_map(world)
        if green_direction == "south":
            pixels[..., 1] = 255 - pixels[..., 1]
        yield MapImage("normal", pixels, {"channels": ["east", green_direction, "up"]})
    if enabled.styles:
        is_wet = np.isfinite(world.water_m)
        height_range = HeightRange.from_heights(world.height_m, is_wet)
        for style in ("terrain_types", "moisture_table"):
            colors = compute_style_colors(
                style, world.recipe.colors, height_range, world.height_m, is_wet, world.maps["moisture"]
            )
            yield MapImage(style, image_encoding.linear_to_srgb(colors), {"color_space": "sRGB"})
    if enabled.water:
        yield from _iter_water_images(world, green_direction)
    for name, values in world.maps.items():
        if name == "biome":
            if enabled.biome:
                yield MapImage(name, values.astype(np.uint8), {"legend": world.biomes})
        elif name.endswith("_density"):
            if enabled.density:
                maximum = max(float(values.max()), 1e-3)
                yield MapImage(name, quantize_values(values, 0.0, maximum, np.uint8), {"range_scaled": [0.0, maximum]})
        elif enabled.data:
            yield _make_grayscale_image(name, values)


def _map_name_to_stem(name: str) -> str:
    """Remove the unit suffix and convert to PascalCase: "water_depth_m" becomes "WaterDepth"."""
    unitless_name = name.removesuffix("_m").removesuffix("_deg").removesuffix("_c")
    return sanitize_file_stem(unitless_name.title().replace("_", ""))


def make_map_files(
    world: World, tiles: list[RasterTile], enabled: ExportMapSettings | None = None, green_direction: str = "north"
) -> LazyFiles:
    """Return a PNG for each enabled map and tile, and the index Maps.json.

    `enabled` defaults to export.maps. `green_direction`, "north" or "south", is the positive direction of the green
    channel in the normal and flow maps.
    """

    def encode_tile(image: MapImage, tile: RasterTile) -> bytes:
        return image_encoding.encode_png(
            (tile.sample_nearest if "legend" in image.metadata else tile.sample_bilinear)(image.pixels)
        )

    images = list(_iter_enabled_images(world, enabled or world.recipe.export.maps, green_direction))
    stems = make_unique_names((image.name for image in images), _map_name_to_stem)
    output_files: LazyFiles = {}
    entries = []
    for image in images:
        tiles_by_name: dict[str, RasterTile] = {f"{stems[image.name]}{tile.suffix}.png": tile for tile in tiles}
        output_files |= {f"maps/{name}": partial(encode_tile, image, tile) for name, tile in tiles_by_name.items()}
        file_entries = [{"file": name, "tile": tile.tile_index} for name, tile in tiles_by_name.items()]
        entries.append({"map": image.name, **image.metadata, "files": file_entries})
    return output_files | {"maps/Maps.json": make_json_file(maps=entries)} if images else {}
