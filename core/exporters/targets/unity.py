"""The `unity` target: Terrain tiles, indexed from the south-west corner."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from ...geometry.coordinate_systems import CoordinateSystem
from ...geometry.mesh import Models
from ...numerics.array_types import FloatArray
from ...raster import image_encoding
from ...raster.grid import Grid
from ...world import World
from .. import auxiliary_maps, heightmaps
from ..formats import obj
from ..formats.lazy_files import LazyFiles
from ..formats.text import format_numbers
from ..ground_layers import GroundLayer, make_ground_layers
from ..name_sanitization import make_unique_names, sanitize_file_stem, sanitize_stem_without_spaces
from ..package import ExportPackage, MeshFormat, remove_curvature
from ..raster_tiles import CumulativeWeights, RasterTile
from .unity_importer import PACKAGE_NAME, make_importer_files

AXES = ("east", "up", "north")
MIN_CELLS, MAX_CELLS = 32, 4096  # Per tile side.
MAX_LAYERS = 8  # The limit of the terrain shader in HDRP.


def choose_layout(grid: Grid, tile_counts: tuple[int, int]) -> tuple[tuple[int, int], int]:
    """Return the tile counts, raised until a tile can keep all its samples, and the cell count of a tile's side."""
    cell_counts = np.array([grid.columns - 1, grid.rows - 1])
    counts = tile_counts * np.ceil(cell_counts / tile_counts / MAX_CELLS).astype(int)
    return (int(counts[0]), int(counts[1])), max(2 ** math.ceil(math.log2((cell_counts / counts).max())), MIN_CELLS)


def _make_square_tiles(grid: Grid, tile_counts: tuple[int, int], resolution: int) -> list[RasterTile]:
    """Return tiles of `resolution` x `resolution` pixels, whose first and last pixels lie on the tile's edges."""
    tile_count_x, tile_count_z = tile_counts
    t: FloatArray = np.linspace(0.0, 1.0, resolution)
    digit_count = max(2, len(str(tile_count_z - 1)))
    return [
        RasterTile(
            (t + (tile_count_z - 1 - z)) * (grid.rows - 1) / tile_count_z,
            (t + x) * (grid.columns - 1) / tile_count_x,
            f"_{x:0{digit_count}}_{z:0{digit_count}}",
            (x, z),
        )
        for x, z in np.ndindex(tile_counts)
    ]


def _merge_rare_layers(world: World) -> tuple[World, dict[str, str]]:
    """Return `world` with at most MAX_LAYERS layers, and the layer that has absorbed each of the least used."""
    if len(world.weights) <= MAX_LAYERS:
        return world, {}
    names = sorted(world.weights, key=lambda name: -int(world.weights[name].sum(dtype=np.int64)))
    colors = {layer.name: np.sqrt(layer.mean_color) for layer in make_ground_layers(world)}
    weights = {name: weight for name, weight in world.weights.items() if name in names[:MAX_LAYERS]}
    destinations = {}
    for name in names[MAX_LAYERS:]:
        _, destinations[name] = min((math.dist(colors[name], colors[other]), other) for other in weights)
        weights[destinations[name]] = weights[destinations[name]] + world.weights[name]
    return replace(world, weights=weights), destinations


def _encode_layer_texture(layer: GroundLayer) -> bytes:
    """Return the color, with the smoothness in alpha, where the terrain shader of every render pipeline reads it."""
    return image_encoding.encode_png(np.dstack([layer.color, 255 - layer.roughness]))


def _describe_materials(package: ExportPackage) -> None:
    """Add to each level of detail in Import.json what its OBJ file cannot express."""
    for entry in package.metadata["assets"]:
        for index, lod in enumerate(entry["lods"]):
            model = package.asset_models[entry["name"]].levels[index].model
            lod["materials"] = [
                {
                    **obj.get_texture_paths(lod["file"].removesuffix(".obj"), part_index, part.material),
                    "cutout": part.material.cutout,
                    "roughness": part.material.roughness,
                }
                for part_index, part in enumerate(model)
            ]


def make_files(world: World, model_overrides: Models) -> LazyFiles:
    """Return the target's files. `model_overrides` replaces proxies by asset name."""
    world, merged_layers = _merge_rare_layers(world)
    grid, (low_m, high_m) = world.grid, heightmaps.get_height_range_m(world)
    tile_counts, cell_count = choose_layout(grid, world.tile_counts)
    width_m, depth_m = np.divide(grid.size_m, tile_counts).tolist()
    frame, weights, layer_count = (
        CoordinateSystem.from_grid_center(grid, AXES),
        CumulativeWeights(world),
        len(world.weights),
    )
    package = ExportPackage(
        remove_curvature(world),
        frame,
        MeshFormat("obj", obj.make_model_files, sanitize_stem_without_spaces),
        model_overrides,
        (width_m / cell_count, depth_m / cell_count),
    )
    package.add_water()
    package.add_structures()
    package.add_instance_table()
    package.add_ground_textures()
    _describe_materials(package)

    def encode_heightmap(tile: RasterTile) -> bytes:
        return (
            heightmaps.quantize_values(tile.sample_bilinear(world.height_m), low_m, high_m)[::-1]
            .astype("<u2")
            .tobytes()
        )

    def encode_splat_map(tile: RasterTile, first_layer: int) -> bytes:
        channels = np.dstack(weights.sample_layers(tile, range(first_layer, min(first_layer + 4, layer_count))))
        return image_encoding.encode_png(np.pad(channels, ((0, 0), (0, 0), (0, 4 - channels.shape[2]))))

    # Unity decodes a height as value / 65536 * the terrain's size in y.
    tile_size_m = [width_m, (high_m - low_m) * 65536 / 65535, depth_m]
    corner_m = frame.transform_points(np.array([0.0, low_m, grid.size_m[1]]))
    height_tiles, entries = _make_square_tiles(grid, tile_counts, cell_count + 1), []
    output_files = heightmaps.make_float_height_files(world, height_tiles) | auxiliary_maps.make_map_files(
        world, height_tiles
    )
    for height_tile, splat_tile in zip(height_tiles, _make_square_tiles(grid, tile_counts, cell_count), strict=True):
        splat_files = {
            f"splat/Splat{index // 4}{height_tile.suffix}.png": partial(encode_splat_map, splat_tile, index)
            for index in range(0, layer_count, 4)
        }
        (x, z), height_path = height_tile.tile_index, f"Height{height_tile.suffix}.raw"
        output_files |= {height_path: partial(encode_heightmap, height_tile), **splat_files}
        position_m = (corner_m + np.multiply((x, 0, z), tile_size_m)).tolist()
        entries.append({"file": height_path, "x": x, "z": z, "position_m": position_m, "splats": list(splat_files)})
    layer_paths = {
        name: f"layers/{stem}.png" for name, stem in make_unique_names(world.weights, sanitize_file_stem).items()
    }
    output_files |= {layer_paths[one.name]: partial(_encode_layer_texture, one) for one in make_ground_layers(world)}
    readme_values: dict[str, object] = {
        "tiles": "{} x {}".format(*tile_counts),
        "package": PACKAGE_NAME,
        "resolution": cell_count + 1,
        "splat_resolution": cell_count,
        "tile_size": format_numbers(*tile_size_m),
        "corner": format_numbers(*corner_m),
        "layers": "\n".join(
            f"    Splat{index // 4} {'RGBA'[index % 4]}: {path}" for index, path in enumerate(layer_paths.values())
        ),
    }
    return (output_files | make_importer_files()) | package.finalize_files(
        readme_values,
        terrain_size_m=tile_size_m,
        base_m=low_m,
        tiles=tile_counts,
        resolution=cell_count + 1,
        splat_resolution=cell_count,
        files=entries,
        layers=[{"name": name, "file": path} for name, path in layer_paths.items()],
        merged_layers=merged_layers,
    )
