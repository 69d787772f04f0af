"""The `unreal` target: one Landscape, and also curved meshes if planet.radius_m is set."""

import math
import re
import zlib
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec import structs

from ...geometry.coordinate_systems import CoordinateSystem
from ...geometry.mesh import Models
from ...raster import image_encoding
from ...raster.grid import Grid
from ...world import World
from .. import auxiliary_maps, export_meshes, heightmaps, instance_tables, mesh_tiles
from ..formats import glb
from ..formats.lazy_files import LazyFiles
from ..formats.text import TEMPLATE_DIRECTORY, format_numbers, render_template
from ..level_features import LEVEL_PATH, make_level_features, make_level_json
from ..name_sanitization import make_unique_names, sanitize_stem_without_spaces
from ..package import ExportPackage, MeshFormat, remove_curvature
from ..raster_tiles import CumulativeWeights, RasterTile
from ..road_files import make_road_files
from ..structures import make_structure_models

AXES = ("east", "south", "up")
MAX_COMPONENTS = 32


@dataclass(frozen=True)
class LandscapeLayout:
    """A valid Landscape size. All counts are per side."""

    quads_per_section: int
    sections_per_component: int
    component_counts: tuple[int, int]

    @property
    def cell_counts(self) -> tuple[int, int]:
        return (
            self.component_counts[0] * self.sections_per_component * self.quads_per_section,
            self.component_counts[1] * self.sections_per_component * self.quads_per_section,
        )

    def compute_cell_size_m(self, grid: Grid) -> float:
        """Return the size of a square quad such that one side matches `grid`; the other may extend beyond it."""
        return max(side_m / cell_count for side_m, cell_count in zip(grid.size_m, self.cell_counts, strict=True))


def choose_layout(grid: Grid) -> LandscapeLayout:
    """Return the layout closest to the resolution of `grid`, penalizing padding.

    Grids of 2^n + 1 samples yield the sizes that Epic recommends.
    """

    def compute_cost(layout: LandscapeLayout) -> float:
        cell_m = layout.compute_cell_size_m(grid)
        padding_fraction = math.prod(layout.cell_counts) * cell_m**2 / math.prod(grid.size_m) - 1
        return round(abs(math.log(cell_m / grid.cell_m)) + 8 * padding_fraction, 6)

    counts = range(1, MAX_COMPONENTS + 1)
    cell_count = max(grid.shape) - 1
    # Pairs of (quads per section, sections per component).
    component_sizes = [(127, 2)] if cell_count > 4200 else [(63, 2), (63, 1)] + [(15, 1)] * (min(grid.shape) < 100)
    candidates = (LandscapeLayout(*size, (x, y)) for size in component_sizes for x in counts for y in counts)
    return min(candidates, key=compute_cost)


def _sanitize_layer_name(name: str) -> str:
    """Insert an underscore between x, y, u or v and a digit, which Unreal would parse as a tile index."""
    return re.sub(r"(?<=[xyuv])(?=\d)", "_", sanitize_stem_without_spaces(name))


def _make_curved_files(world: World, frame: CoordinateSystem) -> LazyFiles:
    def encode_terrain() -> bytes:
        return glb.encode_models({tile.name: tile.build_model(0) for tile in mesh_tiles.make_mesh_tiles(world, frame)})

    output_files: LazyFiles = {
        "curved/Terrain.glb": encode_terrain,
        "curved/Instances.csv": partial(instance_tables.encode_engine_table, world, frame),
        f"curved/{LEVEL_PATH}": make_level_json(make_level_features(world), frame),
    }
    water_models = export_meshes.make_water_models(world, frame, mesh_tiles.get_mesh_stride(world))
    for name, model in (water_models | make_structure_models(world, frame)).items():
        output_files |= glb.make_model_files(f"curved/{name}", model)
    return output_files | {f"curved/{path}": encode for path, encode in make_road_files(world, frame).items()}


def make_files(world: World, model_overrides: Models) -> LazyFiles:
    """Return the target's files. `model_overrides` replaces proxies by asset name."""
    grid, (low_m, high_m) = world.grid, heightmaps.get_height_range_m(world)
    layout, frame = choose_layout(grid), CoordinateSystem.from_grid_center(grid, AXES, "centimeters")
    cell_m, (column_count, row_count) = (
        layout.compute_cell_size_m(grid),
        (cell_count + 1 for cell_count in layout.cell_counts),
    )
    tile, weights = RasterTile.from_grid(world, Grid(column_count, row_count, cell_m)), CumulativeWeights(world)
    package = ExportPackage(
        remove_curvature(world),
        frame,
        MeshFormat("glb", glb.make_model_files, sanitize_stem_without_spaces),
        model_overrides,
        (cell_m, cell_m),
    )
    package.add_water()
    package.add_structures()
    package.add_instance_table()
    package.add_ground_textures()

    layer_paths = {
        name: f"weight/{stem}.png" for name, stem in make_unique_names(world.weights, _sanitize_layer_name).items()
    }
    output_files: LazyFiles = {
        "Height.png": lambda: image_encoding.encode_png(
            heightmaps.quantize_values(tile.sample_bilinear(world.height_m), low_m, high_m)
        ),
        "place_instances.py": (TEMPLATE_DIRECTORY / "place_instances.py").read_bytes,
        **heightmaps.make_float_height_files(world, [tile]),
        **auxiliary_maps.make_map_files(
            world, [tile], structs.replace(world.recipe.export.maps, color=True, normal=True), "south"
        ),
    }
    for layer_index, layer_path in enumerate(layer_paths.values()):
        output_files[layer_path] = partial(
            lambda index: image_encoding.encode_png(weights.sample_layers(tile, [index])[0]), layer_index
        )
    curved_files = _make_curved_files(world, frame) if world.recipe.planet.radius_m else {}

    # Unreal decodes a height as the actor's Z location + (value - 32768) / 128 * its Z scale.
    scale = [100 * cell_m, 100 * cell_m, (high_m - low_m) * 100 * 128 / 65535]
    location_cm = [*frame.transform_points(np.zeros(3))[:2].tolist(), 100 * low_m + 256 * scale[2]]
    # The import dialog takes the Landscape's center, and then moves the actor to the corner.
    dialog_location_cm = [
        *(location_cm[axis] + layout.cell_counts[axis] // 2 * scale[axis] for axis in (0, 1)),
        location_cm[2],
    ]
    padding_m = [
        cell_count * cell_m - side_m for cell_count, side_m in zip(layout.cell_counts, grid.size_m, strict=True)
    ]
    padding_note = (
        f"\n   To reach a legal size, the {'east' if padding_m[0] > padding_m[1] else 'south'} edge repeats for "
        f"{max(padding_m):.1f} m more."
    )
    # The script keeps an existing material, which the user may have edited. Other inputs therefore need another name.
    material_inputs = (package.metadata["ground_textures"], column_count, row_count, cell_m)
    material_name = f"M_Ground_{zlib.crc32(repr(material_inputs).encode()):08X}"
    readme_values: dict[str, object] = {
        "material": material_name,
        "dialog": format_numbers(*dialog_location_cm),
        "location": format_numbers(*location_cm),
        "scale": format_numbers(*scale),
        "quads": layout.quads_per_section,
        "sections": layout.sections_per_component,
        "components": "{} x {}".format(*layout.component_counts),
        "samples": f"{column_count} x {row_count}",
        "layers": "\n".join(f"     {path}" for path in layer_paths.values()),
        "overhang": padding_note if max(padding_m) > 0.05 else "",
        "curved": render_template("unreal_curved.txt") if curved_files else "",
    }
    return (output_files | curved_files) | package.finalize_files(
        readme_values,
        location_cm=location_cm,
        dialog_location_cm=dialog_location_cm,
        scale=scale,
        samples=[column_count, row_count],
        quads_per_section=layout.quads_per_section,
        sections_per_component=layout.sections_per_component,
        components=layout.component_counts,
        layers=[{"name": name, "file": path} for name, path in layer_paths.items()],
        material=material_name,
        curved=list(curved_files),
    )
