"""The `godot` target: maps for the Terrain3D plugin, sized to whole regions, and a project that needs no plugin."""

import math

import numpy as np

from ...errors import InputError
from ...geometry.coordinate_systems import CoordinateSystem
from ...geometry.mesh import Models
from ...numerics.array_types import FloatArray, IntArray
from ...numerics.parallel import map_row_blocks
from ...raster import image_encoding
from ...raster.grid import Grid
from ...world import World
from .. import auxiliary_maps, heightmaps
from ..formats import exr, glb
from ..formats.lazy_files import LazyFiles
from ..formats.text import TEMPLATE_DIRECTORY, format_numbers
from ..ground_layers import make_ground_layers
from ..package import ExportPackage, MeshFormat, remove_curvature
from ..play import make_play_files
from ..raster_tiles import CumulativeWeights, RasterTile

# Terrain3D's limits. Its grid has 32 regions per side; using 30 leaves a margin at the border.
MIN_SPACING_M, MAX_SPACING_M, MAX_REGIONS, MAX_TEXTURES, MAX_MESHES = 0.25, 100.0, 30, 32, 256
# Bit offsets of the fields in the control map.
BASE_SHIFT, OVERLAY_SHIFT, BLEND_SHIFT, HOLE_SHIFT = 27, 22, 14, 2
NEUTRAL_ROUGHNESS = 128


def choose_layout(grid: Grid) -> tuple[int, Grid]:
    """Return the region size in samples, and the output grid, which extends beyond `grid` to whole regions.

    The samples are those of `grid`, unless Terrain3D does not allow their spacing.
    """
    cell_m = grid.cell_m
    if cell_m < MIN_SPACING_M:
        cell_m = grid.span_m / math.floor(grid.span_m / MIN_SPACING_M)
    elif cell_m > MAX_SPACING_M:
        cell_m = grid.span_m / math.ceil(grid.span_m / MAX_SPACING_M)
    sample_counts = _count_samples(grid, cell_m)
    sizes = (64,) if max(sample_counts) < 1000 else (256, 512, 1024)
    region_size = next(size for size in sizes if max(sample_counts) <= size * MAX_REGIONS)
    column_count, row_count = (region_size * math.ceil(count / region_size) for count in sample_counts)
    return region_size, Grid(column_count, row_count, cell_m)


def _count_samples(grid: Grid, cell_m: float) -> list[int]:
    """Return the numbers of columns and rows that cover `grid` at a spacing of `cell_m`."""
    return [math.ceil(side_m / cell_m - 1e-6) + 1 for side_m in grid.size_m]


def _compute_control_map(world: World, tile: RasterTile, cell_m: float) -> IntArray:
    """Pack the two highest-weighted layers of each sample, and set the hole bit for samples outside the world."""
    weights = CumulativeWeights(world)
    # With the layer index in the low bits, one maximum yields both the weight and the layer.
    base_key, overlay_key = np.zeros((2, len(tile.rows), len(tile.columns)), np.uint16)
    for layer_index in range(len(world.weights)):
        key = weights.sample_layers(tile, [layer_index])[0].astype(np.uint16) << 5 | layer_index
        base_key, overlay_key = np.maximum(base_key, key), np.maximum(overlay_key, np.minimum(base_key, key))
    base_weight, overlay_weight = base_key >> 5, overlay_key >> 5
    blend = (255 * overlay_weight + (base_weight + overlay_weight) // 2) // (base_weight + overlay_weight)
    base_layer, overlay_layer = base_key & 31, np.where(overlay_weight, overlay_key, base_key) & 31
    control = (
        base_layer.astype(np.uint32) << BASE_SHIFT
        | overlay_layer.astype(np.uint32) << OVERLAY_SHIFT
        | blend.astype(np.uint32) << BLEND_SHIFT
    )
    column_count, row_count = _count_samples(world.grid, cell_m)
    control[row_count:] |= 1 << HOLE_SHIFT
    control[:, column_count:] |= 1 << HOLE_SHIFT
    return np.asarray(control)


def _compute_tint(world: World) -> FloatArray:
    """Return the albedo relative to the mean colors of the layers' textures, which Terrain3D multiplies by it."""

    def compute_rows(rows: slice) -> FloatArray:
        weights = np.stack([weight[rows] for weight in world.weights.values()], axis=-1)
        return np.asarray(world.color[rows] / (weights @ mean_colors))

    mean_colors = np.array([layer.mean_color for layer in make_ground_layers(world)], np.float32) / 255
    return map_row_blocks(compute_rows, world.color.shape, np.float16)


def _encode_color_map(linear_color: FloatArray, tile: RasterTile) -> bytes:
    """Return a PNG with the sRGB color in RGB and the roughness modifier in alpha."""
    rgb = tile.sample_bilinear(image_encoding.linear_to_srgb(linear_color))
    return image_encoding.encode_png(np.pad(rgb, ((0, 0), (0, 0), (0, 1)), constant_values=NEUTRAL_ROUGHNESS))


def make_files(world: World, model_overrides: Models) -> LazyFiles:
    """Return the target's files. `model_overrides` replaces proxies by asset name."""
    limits = ((len(world.weights), MAX_TEXTURES, "layers"), (len(world.assets), MAX_MESHES, "assets"))
    for count, max_count, label in limits:
        if count > max_count:
            raise InputError(f"export.target = godot supports at most {max_count} {label}, but this world has {count}.")
    region_size, output_grid = choose_layout(world.grid)
    tile = RasterTile.from_grid(world, output_grid)
    # The world's north-west corner must coincide with a region corner.
    origin_column, origin_row = (
        region_size * round(side_m / 2 / output_grid.cell_m / region_size) for side_m in world.grid.size_m
    )
    frame = CoordinateSystem(origin_m=(origin_column * output_grid.cell_m, origin_row * output_grid.cell_m))
    world, spacing_m = remove_curvature(world), output_grid.cell_m
    ground_spacing_m = None if spacing_m == world.grid.cell_m else (spacing_m, spacing_m)
    package = ExportPackage(world, frame, MeshFormat("glb", glb.make_model_files), model_overrides, ground_spacing_m)
    package.add_ground_textures()
    package.add_water()
    package.add_structures()
    package.add_instance_table()
    output_files: LazyFiles = {
        **heightmaps.make_float_height_files(world, [tile], always_exr=True),
        "Control.exr": lambda: exr.encode_exr(_compute_control_map(world, tile, output_grid.cell_m).view(np.float32)),
        "Color.png": lambda: _encode_color_map(world.color, tile),
        "Tint.png": lambda: _encode_color_map(_compute_tint(world), tile),
        **{name: (TEMPLATE_DIRECTORY / name).read_bytes for name in ("import_world.gd", "instance_colliders.gd")},
        "instances/.gdignore": bytes,  # Otherwise Godot imports the CSV file as translations.
        **auxiliary_maps.make_map_files(world, [tile]),
        **make_play_files(world, frame, package.asset_models, model_overrides, package.features),
    }
    # Terrain3D 1.0 takes whole meters, and snaps them down to a region corner.
    position_m = [
        math.ceil(round(-index * spacing_m, 6)) + (spacing_m % 0.25 > 0) for index in (origin_column, origin_row)
    ]
    readme_values: dict[str, object] = {
        "region": region_size,
        "spacing": format_numbers(output_grid.cell_m),
        "position": format_numbers(-origin_column, -origin_row),
        "position_m": format_numbers(*position_m),
        "layers": "\n".join(f"    {index}: {name}" for index, name in enumerate(world.weights)),
    }
    return output_files | package.finalize_files(
        readme_values,
        samples=[output_grid.columns, output_grid.rows],
        region_size=region_size,
        vertex_spacing=output_grid.cell_m,
        import_position=[-origin_column, -origin_row],
        import_position_m=position_m,
        layers=[{"name": name} for name in world.weights],
    )
