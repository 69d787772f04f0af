"""The files common to all targets: models, water, the recipe, Import.json and README.txt."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from ..config.sections.display import PlanetSettings
from ..geometry.coordinate_systems import CoordinateSystem
from ..geometry.mesh import Model, Models
from ..pipeline.input_files import bundle_recipe
from ..version import VERSION
from ..world import World
from . import export_meshes, instance_tables
from .asset_models import AssetModel, make_asset_model, make_generated_asset_model
from .exported_ground import GroundSpacing, move_instances_to_ground
from .formats.json_file import make_json_file
from .formats.lazy_files import LazyFiles
from .formats.text import format_numbers, render_template
from .ground_layers import make_ground_layers, make_texture_files
from .level_features import LEVEL_PATH, LevelFeatures, make_level_features, make_level_json
from .manifest import EXPORT_FORMAT_VERSION
from .name_sanitization import make_unique_names, sanitize_file_stem
from .road_files import make_road_files
from .structures import make_structure_models

INSTANCE_TABLE_PATH = "instances/Instances.csv"


class MeshFormat(NamedTuple):
    """A mesh file format: its extension, its writer, and the sanitizer that turns asset names into file stems."""

    extension: str
    make_files: Callable[[str, Model], LazyFiles]
    sanitize_name: Callable[[str], str] = sanitize_file_stem


def remove_curvature(world: World) -> World:
    """Return `world` with default planet settings, because a heightmap cannot represent curvature."""
    return replace(world, recipe=structs.replace(world.recipe, planet=PlanetSettings()))


def should_export_models(world: World) -> bool:
    settings = world.recipe.export
    return settings.models == "yes" or (settings.models == "auto" and settings.target != "generic")


def _make_asset_models(world: World, model_overrides: Models) -> dict[str, AssetModel]:
    """Return the assets' models by name, except those whose override has no triangles."""
    return {
        name: make_asset_model(model_overrides[name], kind)
        if name in model_overrides
        else make_generated_asset_model(name, kind, world.recipe.models.style)
        for name, kind in world.assets.items()
        if model_overrides.get(name, True)
    }


class ExportPackage:
    """Collects a target's files and the metadata that describes them in Import.json."""

    def __init__(
        self, world: World, frame: CoordinateSystem, mesh_format: MeshFormat, model_overrides: Models,
        ground_spacing_m: GroundSpacing = None,
    ) -> None:  # fmt: skip
        """A target that resamples the heights passes `ground_spacing_m`, so that everything stands on its ground."""
        self.world, self._ground_spacing_m = move_instances_to_ground(world, ground_spacing_m), ground_spacing_m
        self.frame, self._mesh_format = frame, mesh_format
        self.files: LazyFiles = {"water/Water.json": _make_water_json(world)} | make_road_files(world, frame)
        self.asset_stems = make_unique_names(world.assets, mesh_format.sanitize_name)
        self.files[LEVEL_PATH] = lambda: make_level_json(self.features, frame)()
        self.asset_models = _make_asset_models(world, model_overrides) if should_export_models(world) else {}
        self.models = {name: asset.main_model for name, asset in self.asset_models.items()}
        instance_counts = np.bincount(world.instances.asset, minlength=len(world.assets)).tolist()
        self.metadata: dict[str, Any] = {
            "format": EXPORT_FORMAT_VERSION,
            "generator": f"Landwright {VERSION}",
            "target": world.recipe.export.target,
            "convention": frame.convention,
            "size_m": world.grid.size_m,
            **({"origin_m": world.origin_m} if world.region else {}),
            "north_west": frame.transform_points(np.zeros(3)).tolist(),
            "sea_level_m": world.sea_level_m,
            "level": LEVEL_PATH,
            "assets": [
                {"name": name, "kind": kind, "count": count, **self._add_asset_model(name)}
                for (name, kind), count in zip(world.assets.items(), instance_counts, strict=True)
            ],
        }

    @cached_property
    def features(self) -> LevelFeatures:
        return make_level_features(self.world, self._ground_spacing_m)

    def _add_asset_model(self, name: str) -> dict[str, Any]:
        """Add a file for each level of detail, and return the keys that describe the model in Import.json."""
        if not (asset := self.asset_models.get(name)):
            return {"file": "", "lods": [], "colliders": []}
        lods = []
        for index, level in enumerate(asset.levels):
            directory = "models" if index == asset.main_level else f"lod{index}"
            path = self.add_mesh(f"{directory}/{self.asset_stems[name]}", level.model)
            lods.append({"file": path, "max_distance_m": level.max_distance_m, "triangles": level.triangle_count})
        colliders = [collider.describe_shape(self.frame) for collider in asset.colliders]
        return {"file": lods[asset.main_level]["file"], "size_m": asset.size_m, "lods": lods, "colliders": colliders}

    def add_ground_textures(self) -> None:
        texture_files, entries = make_texture_files(make_ground_layers(self.world), self._mesh_format.sanitize_name)
        self.files |= texture_files
        self.metadata["ground_textures"] = entries

    def add_mesh(self, stem: str, model: Model) -> str:
        """Add the files of `model`, and return the path of its mesh file."""
        self.files |= self._mesh_format.make_files(stem, model)
        return f"{stem}.{self._mesh_format.extension}"

    def add_water(self) -> None:
        water_models = export_meshes.make_water_models(self.world, self.frame)
        self.metadata["water"] = [self.add_mesh(f"water/{name}", model) for name, model in water_models.items()]

    def add_structures(self) -> None:
        """Add the bridges, and list their files in Import.json if there are any."""
        if models := make_structure_models(self.world, self.frame):
            self.metadata["structures"] = [self.add_mesh(f"roads/{name}", model) for name, model in models.items()]

    def add_instance_table(self) -> None:
        self.files[INSTANCE_TABLE_PATH] = partial(instance_tables.encode_engine_table, self.world, self.frame)
        self.metadata["instances"] = INSTANCE_TABLE_PATH

    def finalize_files(self, readme_values: dict[str, object], **metadata: Any) -> LazyFiles:
        """Return all files. `readme_values` fills the target's README template; `metadata` extends Import.json."""
        world = self.world
        sea_note = (
            "This world has no sea."
            if world.sea_level_m is None
            else f"The sea is at {format_numbers(world.sea_level_m)} m."
        )
        size_text = " x ".join(map(format_numbers, world.grid.size_m))
        readme = render_template(f"{world.recipe.export.target}.txt", size=size_text, sea=sea_note, **readme_values)
        return self.files | {"Import.json": make_json_file(**self.metadata, **metadata), "README.txt": readme.encode}


def _make_water_json(world: World) -> Callable[[], bytes]:
    lakes = [
        {
            "level": lake.level_m,
            "outline": lake.outline.round(3).tolist(),
            "islands": [island.round(3).tolist() for island in lake.islands],
        }
        for lake in world.lakes
    ]
    rivers = [{"points": river.points.tolist(), "into": river.into} for river in world.rivers]
    return make_json_file(sea_level=world.sea_level_m, lakes=lakes, rivers=rivers)


def make_recipe_files(world: World) -> LazyFiles:
    """Return Recipe.toml and its input files, which reproduce `world` from any directory."""
    embedded_inputs = {key: content.tobytes() for key, content in world.inputs.items()}
    bundle = bundle_recipe(world.recipe, embedded_inputs, "Recipe.toml")
    return {name: partial(bytes, content) for name, content in bundle.items()}
