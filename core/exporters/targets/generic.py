"""The `generic` target: tiles with identical shared edges, and instance tables. docs/files.md specifies the format."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ...geometry.coordinate_systems import CoordinateSystem
from ...geometry.mesh import Models
from ...numerics.array_types import FloatArray, IntArray
from ...raster import image_encoding
from ...visualization import map_images
from ...world import World
from .. import auxiliary_maps, heightmaps, instance_tables, raster_tiles
from ..formats import glb
from ..formats.json_file import make_json_file
from ..formats.lazy_files import LazyFiles
from ..formats.text import format_numbers
from ..ground_layers import make_weight_files
from ..name_sanitization import make_unique_names, sanitize_file_stem
from ..package import ExportPackage, MeshFormat, remove_curvature, should_export_models
from ..raster_tiles import RasterTile

MAX_OVERVIEW_SAMPLES = 2049
TILE_BORDER_COLOR = (255, 220, 0)


def _make_height_files(world: World, tiles: list[RasterTile], height_range_m: tuple[float, float]) -> LazyFiles:
    def quantize_heights(height_m: FloatArray) -> IntArray:
        return heightmaps.quantize_values(height_m, *height_range_m).astype("<u2", copy=False)

    def encode_tile(tile: RasterTile) -> bytes:
        return image_encoding.encode_png(quantize_heights(world.height_m[tile.window]))

    def iter_raw_parts() -> Iterator[bytes]:
        return (quantize_heights(strip).tobytes() for strip in heightmaps.iter_strips(world.height_m))

    full_tile = replace(RasterTile.from_grid(world, world.grid), suffix="_full")
    output_files: LazyFiles = {"height/Height_full.r16": iter_raw_parts}
    entries = []
    for tile in tiles:
        name, (tx, ty) = f"Height{tile.suffix}.png", tile.tile_index
        output_files[f"height/{name}"] = partial(encode_tile, tile)
        entries.append({"file": name, "tx": tx, "ty": ty, "width": len(tile.columns), "height": len(tile.rows)})
    output_files["height/Height.json"] = make_json_file(
        range_scaled=height_range_m,
        bits=16,
        source_size=world.grid.shape[::-1],
        tiles=world.tile_counts,
        shared_edge=True,
        files=entries,
    )
    return output_files | heightmaps.make_float_height_files(world, [full_tile, *tiles], "height/Height")


def _render_overview(world: World, tiles: list[RasterTile]) -> bytes:
    """Return a PNG of the shaded map with the tile borders drawn on it."""
    stride = -(-max(world.grid.shape) // MAX_OVERVIEW_SAMPLES)
    pixels = map_images.render_hillshaded_map(world, stride)
    for rows, columns in (tile.window for tile in tiles):
        pixels[[rows.start // stride, (rows.stop - 1) // stride]] = TILE_BORDER_COLOR
        pixels[:, [columns.start // stride, (columns.stop - 1) // stride]] = TILE_BORDER_COLOR
    return image_encoding.encode_png(pixels)


def make_files(world: World, model_overrides: Models) -> LazyFiles:
    """Return the target's files. `model_overrides` replaces proxies by asset name."""
    grid, tiles, height_range_m = (
        world.grid,
        raster_tiles.make_raster_tiles(world),
        heightmaps.get_height_range_m(world),
    )
    package = ExportPackage(
        remove_curvature(world), CoordinateSystem(), MeshFormat("glb", glb.make_model_files), model_overrides
    )
    if should_export_models(world):
        package.add_water()
    package.add_structures()
    package.add_ground_textures()
    layer_stems = make_unique_names(world.weights, sanitize_file_stem)
    grid_metadata = {"cell_m": grid.cell_m, "samples": [grid.columns, grid.rows]}
    world_json = make_json_file(
        **{
            key: package.metadata[key]
            for key in ("format", "generator", "size_m", "origin_m")
            if key in package.metadata
        },
        **grid_metadata,
        layers=list(layer_stems.values()),
        layer_names=list(layer_stems),
        assets={name: {"kind": kind} for name, kind in world.assets.items()},
    )
    readme_values: dict[str, object] = {
        "samples": f"{grid.columns} x {grid.rows}",
        "cell": format_numbers(grid.cell_m),
        "low": format_numbers(height_range_m[0]),
        "high": format_numbers(height_range_m[1]),
    }
    return {
        "Overview.png": partial(_render_overview, world, tiles),
        "World.json": world_json,
        **auxiliary_maps.make_map_files(world, tiles),
        **instance_tables.make_tiled_table_files(world),
        **_make_height_files(world, tiles, height_range_m),
        **make_weight_files(world, tiles, layer_stems),
        **package.finalize_files(readme_values, **grid_metadata, range_m=height_range_m),
    }
