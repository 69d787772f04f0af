"""The package shared by the `gltf` and `usd` targets: curved meshes, with the origin at the world's center."""

from bisect import bisect
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from ..geometry.coordinate_systems import CoordinateSystem
from ..geometry.mesh import Models
from ..geometry.sphere_projection import SphereProjection
from ..numerics.array_types import FloatArray
from ..world import World
from . import auxiliary_maps, export_meshes, heightmaps, mesh_tiles, raster_tiles
from .formats.lazy_files import LazyFiles
from .formats.text import format_numbers
from .ground_layers import make_weight_files
from .name_sanitization import make_unique_names
from .package import ExportPackage, MeshFormat
from .structures import make_structure_models

DISTANCE_PER_VERTEX_SPACING = 200  # A terrain level is drawn up to this many of its vertex spacings away.


class MeshPackage(ExportPackage):
    """An export package with terrain mesh tiles, water and bridge models, the instance table and the auxiliary maps."""

    def __init__(self, world: World, mesh_format: MeshFormat, model_overrides: Models) -> None:
        super().__init__(world, CoordinateSystem.from_grid_center(world.grid), mesh_format, model_overrides)
        self.stride, self.levels = mesh_tiles.get_mesh_stride(world), range(world.recipe.export.lods)
        self.spacings_m = [world.grid.cell_m * self.stride * 2**level for level in self.levels]
        self.switch_distances_m = [DISTANCE_PER_VERTEX_SPACING * spacing_m for spacing_m in self.spacings_m[:-1]]
        self.tiles = mesh_tiles.make_mesh_tiles(world, self.frame)
        self.water_models = export_meshes.make_water_models(world, self.frame, self.stride, extend_to_horizon=False)
        self.structure_models = make_structure_models(world, self.frame)
        self.add_instance_table()
        image_tiles = raster_tiles.make_raster_tiles(world)
        self.files |= auxiliary_maps.make_map_files(world, image_tiles) | heightmaps.make_float_height_files(
            world, image_tiles, "height/Height"
        )
        self.add_ground_textures()
        self.layer_stems = make_unique_names(world.weights, mesh_format.sanitize_name)
        self.files |= make_weight_files(world, image_tiles, self.layer_stems)

    @cached_property
    def start_m(self) -> FloatArray:
        """The position of the player start, relative to the origin."""
        return self.frame.translate_points(self.features.player_start.position_m)

    def select_start_level(self, tile: mesh_tiles.MeshTile) -> int:
        """Return the level of detail of `tile` as seen from the player start."""
        flat_m = SphereProjection.from_world(self.world).unproject_points(self.features.player_start.position_m[None])
        return bisect(self.switch_distances_m, tile.compute_distance_m(flat_m[0]))

    def add_prefabs(self, extension: str, encode_prefab: Callable[[str, dict[str, Any]], bytes]) -> None:
        """Add a file with all levels and colliders of each asset. `encode_prefab` takes its stem and its entry."""
        for entry in self.metadata["assets"]:
            stem = self.asset_stems[entry["name"]]
            entry["prefab"] = f"prefabs/{stem}.{extension}" if entry["file"] else ""
            if entry["file"]:
                self.files[entry["prefab"]] = partial(encode_prefab, stem, entry)

    def finalize_mesh_files(self, **metadata: Any) -> LazyFiles:
        """Return all files. Import.json gets the planet radius, tile counts, vertex spacings and `metadata`."""
        radius_m = self.world.recipe.planet.radius_m
        curvature_note = (
            f" It curves around a planet whose center is at (0, {format_numbers(-radius_m)}, 0)." if radius_m else ""
        )
        return self.finalize_files(
            {"spacings": format_numbers(*self.spacings_m), "curve": curvature_note},
            planet_radius_m=radius_m,
            tiles=self.world.tile_counts,
            vertex_spacings_m=self.spacings_m,
            switch_distances_m=self.switch_distances_m,
            layers=[{"name": name, "weights": f"weight/{stem}"} for name, stem in self.layer_stems.items()],
            **metadata,
        )
