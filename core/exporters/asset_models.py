"""The levels of detail of an asset, the distances at which they switch, and its colliders."""

import io
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from ...proxies.plants import species
from ...proxies.plants.plant import LEVEL_COUNT, TriangleBudget
from ..geometry.mesh import Material, Model
from ..geometry.mesh_simplification import MeshSimplifier
from ..geometry.mesh_topology import JoinedMesh
from ..numerics.array_types import FloatArray, IntArray
from ..raster.image_encoding import encode_png
from ..world import Instances
from .colliders import Collider, fit_colliders
from .export_meshes import convert_proxy


class LevelSchedule(NamedTuple):
    budgets: tuple[int, ...]  # The triangle count of each level after the first.
    distances: tuple[float, ...]  # Up to which each level is drawn, in multiples of the model's size.


SCHEDULES = {
    "tree": LevelSchedule((2400, 200, 50), (1.8, 5.5, 28.0, 200.0)),
    "bush": LevelSchedule((600, 50), (4.0, 16.0, 100.0)),
    "rock": LevelSchedule((150, 40), (14.0, 50.0, 200.0)),
    "building": LevelSchedule((900, 400), (8.0, 25.0, 300.0)),
}
FAR_WOOD_BUDGET, FAR_BLADE_COUNT = 6, 36  # Of a grown tree's last level, which the scene does not need.
MIN_BUDGET = 24
MAX_TRIANGLE_RATIO = 0.75  # A level with more of the previous level's triangles is omitted.
FIRST_REDUCED_TEXTURE_PX = 512  # The limit for level 1. It halves with each further level.


@dataclass(frozen=True)
class DetailLevel:
    model: Model
    max_distance_m: float  # From the camera, for an instance of scale 1. Beyond the last level's, it is culled.

    @property
    def triangle_count(self) -> int:
        return count_triangles(self.model)


@dataclass(frozen=True)
class AssetModel:
    levels: list[DetailLevel]  # The finest first.
    main_level: int  # The index of the one that Blender's viewport shows.
    colliders: list[Collider]
    size_m: float  # The longest side of its bounds above the ground.

    @property
    def main_model(self) -> Model:
        return self.levels[self.main_level].model

    def select_levels(self, instances: Instances, camera_m: FloatArray) -> IntArray:
        """Return the index of each instance's level as seen from `camera_m`, or the level count if it is culled."""
        distances_m = np.linalg.norm(instances.position_m - camera_m, axis=1) / np.maximum(instances.scale, 1e-6)
        return np.searchsorted([level.max_distance_m for level in self.levels], distances_m)


def count_triangles(model: Model) -> int:
    return sum(len(part.triangles) for part in model)


def _assemble_asset(models: list[Model], main_level: int, kind: str, schedule: LevelSchedule) -> AssetModel:
    """Give `models` the distances of `schedule`, and omit those that save too few triangles."""
    points_m = JoinedMesh(models[main_level]).points_m
    extent_m = points_m.max(axis=0) - points_m.min(axis=0)
    size_m = float(max(*extent_m[::2], min(extent_m[1], points_m[:, 1].max()), 0.01))
    levels: list[DetailLevel] = []
    for model, distance in zip(models, schedule.distances, strict=True):
        if levels and not 0 < count_triangles(model) <= MAX_TRIANGLE_RATIO * levels[-1].triangle_count:
            previous_model = levels.pop().model
            model = model if model is models[main_level] else previous_model
        levels.append(DetailLevel(model, round(distance * size_m, 2)))
    main_index = next(index for index, level in enumerate(levels) if level.model is models[main_level])
    return AssetModel(levels, main_index, fit_colliders(models[main_level], kind), round(size_m, 3))


def _reduce_textures(material: Material, max_size_px: int) -> Material:
    """Downsample the textures of `material`, except atlases of vertex colors, which need every pixel."""

    def reduce_png(png: bytes | None) -> bytes | None:
        if not png or not material.repeats or max((image := Image.open(io.BytesIO(png))).size) <= max_size_px:
            return png
        image.thumbnail((max_size_px, max_size_px))
        return encode_png(np.asarray(image))

    return replace(material, color_png=reduce_png(material.color_png), normal_png=reduce_png(material.normal_png))


def make_asset_model(model: Model, kind: str) -> AssetModel:
    """Return the asset whose finest level is `model`, which must have triangles."""
    schedule, simplifier, models = SCHEDULES[kind], MeshSimplifier(model, kind in ("tree", "bush")), [model]
    last_budget = min(schedule.budgets[-1], max(count_triangles(model) // 3, MIN_BUDGET))
    for index, budget in enumerate([*schedule.budgets[:-1], last_budget]):
        parts, max_size_px = simplifier.simplify_model(budget), FIRST_REDUCED_TEXTURE_PX >> index
        models.append([replace(part, material=_reduce_textures(part.material, max_size_px)) for part in parts])
    return _assemble_asset(models, 0, kind, schedule)


@lru_cache(maxsize=128)
def make_generated_asset_model(name: str, kind: str, style: str) -> AssetModel:
    """Return the generated model of the asset `name`. Callers share it, and must not change it."""
    if not species.is_grown(name, kind, style):
        return make_asset_model(convert_proxy(name, species.make_model(name, kind, style)), kind)
    plant = species.grow_plant(name, kind, 0)
    meshes = [plant.build_mesh(level) for level in range(species.MODEL_LEVEL - 1, LEVEL_COUNT)]
    if kind == "tree":
        wood, (near_count, far_count) = plant.budget.wood, plant.budget.blades
        wood_budget = FAR_WOOD_BUDGET if far_count else SCHEDULES[kind].budgets[-1]
        far_budget = TriangleBudget((*wood[:3], wood_budget), (near_count, min(far_count, FAR_BLADE_COUNT)))
        far_mesh = replace(plant, budget=far_budget).build_mesh(LEVEL_COUNT - 1)
        bounds_m = meshes[1].vertices_m.min(axis=0), meshes[1].vertices_m.max(axis=0)
        meshes.append(replace(far_mesh, vertices_m=far_mesh.vertices_m.clip(*bounds_m)))
    models = [convert_proxy(name, mesh) for mesh in meshes]
    return _assemble_asset(models, 1, kind, SCHEDULES["tree" if kind == "tree" else "bush"])
