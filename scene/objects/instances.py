"""Trees, bushes and rocks: one point mesh per asset, on which Geometry Nodes instance the asset's model."""

from typing import Any

import bpy
import numpy as np

from ...core import World
from ...core.config.sections.display import ModelSettings
from ...core.geometry import terrain_mesh
from ...core.geometry.coordinate_systems import directions_to_blender, points_to_blender, rotations_to_blender
from ...core.geometry.sphere_projection import SphereProjection
from ...core.patches.tile_checksums import compute_digest
from ...core.raster.normals import UP
from ...core.visualization import instance_attributes
from ..data.mesh_arrays import create_mesh_from_arrays, set_attribute
from ..data.mesh_checksums import is_unedited
from ..data.registry import DataBlockRegistry
from ..data.stored_names import ASSET_KIND_KEY, ASSET_NAME_KEY, SOURCE_CHECKSUM_KEY
from ..nodes import modifier_inputs
from ..nodes.instancing import get_instancing_group
from ..nodes.uniforms import set_uniforms
from . import models


def _remove_unused_assets(registry: DataBlockRegistry, required_keys: set[str]) -> None:
    for role in registry.list_roles("points "):
        if role.removeprefix("points ") not in required_keys:
            registry.remove_object(role)
    models.remove_unused_models(registry, required_keys)


def _compute_point_attributes(world: World) -> dict[str, np.ndarray]:
    """Return the point attributes of all instances of `world`, by name."""
    instances, projection, grid = world.instances, SphereProjection.from_world(world), world.grid
    flat_m = instances.position_m
    x, z = flat_m[:, 0], flat_m[:, 2]
    offset_m = terrain_mesh.sample_mesh_height_m(world, world.recipe.grid.mesh_step, x, z) - grid.sample_bilinear(
        world.height_m, x, z
    )
    return {
        "position": points_to_blender(projection.project_points(flat_m), grid),
        "rotation": rotations_to_blender(projection.project_rotations(flat_m, instances.rotation)),
        "scale": instances.scale,
        "tone": instance_attributes.compute_color_variation(world),
        "snow": instance_attributes.compute_snow_cover(world),
        "settle_m": directions_to_blender(projection.project_directions(flat_m, offset_m[:, None] * UP)),
    }


def _update_point_object(
    registry: DataBlockRegistry, role: str, name: str, attributes: dict[str, np.ndarray], keeps_current: bool
) -> bpy.types.Object:
    checksum = compute_digest(attributes.values())
    if keeps_current and registry.is_built_from(role, checksum) and is_unedited(registry.get(role)):
        return registry.get(role)
    mesh = create_mesh_from_arrays(name, attributes.pop("position"))
    mesh[SOURCE_CHECKSUM_KEY] = checksum
    for attribute_name, values in attributes.items():
        set_attribute(mesh, attribute_name, values)
    return registry.set_object_mesh(role, name, mesh)


def build_instances(registry: DataBlockRegistry, world: World, keeps_current: bool = False) -> None:
    """Create or update the proxy and the point object of each asset of `world`, and remove those of other assets.

    With `keeps_current`, a point mesh that would be the same is not replaced.
    """
    models.ensure_models_collection(registry)
    names_by_key = {models.hash_asset(name, kind): name for name, kind in world.assets.items()}
    _remove_unused_assets(registry, set(names_by_key))
    set_uniforms(registry, models_bedrock=instance_attributes.compute_bedrock_tint(world).tolist())
    attributes = _compute_point_attributes(world)
    for asset_index, (key, name) in enumerate(names_by_key.items()):
        indices = np.flatnonzero(world.instances.asset == asset_index)
        asset_attributes = {attribute_name: values[indices] for attribute_name, values in attributes.items()}
        points = _update_point_object(registry, f"points {key}", f"{name} Points", asset_attributes, keeps_current)
        points[ASSET_NAME_KEY], points[ASSET_KIND_KEY] = name, world.assets[name]
        if is_new_modifier := not any(map(modifier_inputs.is_instancer, points.modifiers)):
            points.modifiers.new("Landwright Scatter", "NODES").node_group = get_instancing_group(registry)
        override = registry.scene.landwright_models.get(name) or registry.scene.landwright_models.add()
        override.name = name
        if is_new_modifier:
            apply_model_override(registry, override)
    apply_settings(registry, world.recipe.models)


def list_point_objects(registry: DataBlockRegistry) -> list[bpy.types.Object]:
    """Return the point object of each asset, whether or not it is linked to the scene."""
    return list(filter(None, map(registry.get, registry.list_roles("points "))))


def _set_modifier_inputs(registry: DataBlockRegistry, points: bpy.types.Object, values: dict[str, Any]) -> None:
    for modifier in points.modifiers:
        if modifier.type == "NODES" and modifier.node_group == get_instancing_group(registry):
            for name, value in values.items():
                modifier_inputs.set_modifier_input(modifier, name, value)
    points.update_tag()


def can_instance_model(registry: DataBlockRegistry, model: bpy.types.Object | bpy.types.Collection) -> bool:
    """Return False if `model` is or contains a point object, which would instance itself recursively."""
    members = set(model.all_objects) if isinstance(model, bpy.types.Collection) else {model}
    return not any(points in members for points in list_point_objects(registry))


def apply_model_override(registry: DataBlockRegistry, override: Any) -> None:
    """Instance the collection or object of `override` on its asset's points. Without either, the proxy is used."""
    model_object, model_collection = (
        model if model and can_instance_model(registry, model) else None
        for model in (override.object, override.collection)
    )
    for points in list_point_objects(registry):
        if points.get(ASSET_NAME_KEY) == override.name:
            _set_modifier_inputs(
                registry,
                points,
                {"Object": model_object, "Collection": model_collection, "Pick One": override.pick_one},
            )


def apply_settings(registry: DataBlockRegistry, settings: ModelSettings) -> None:
    """Apply the recipe's `models` section to the shader uniforms and the modifiers, and create any missing models."""
    set_uniforms(registry, models_variety=settings.variety, models_snow=settings.snow)
    instance_count = sum(len(points.data.vertices) for points in list_point_objects(registry))
    visible_fraction = min(settings.viewport_share, settings.viewport_limit / max(instance_count, 1))
    for points in list_point_objects(registry):
        values: dict[str, Any] = {
            "Viewport Share": visible_fraction,
            "Detail": settings.detail,
            "Settle": settings.settle,
        }
        # The levels of detail and the thinning suit only plants and rocks.
        if points.get(ASSET_KIND_KEY) == "building" and points.get(ASSET_NAME_KEY) != "Hedge":
            values |= {"Viewport Share": 1.0, "Detail": 0.0}
        if modifier := next(filter(modifier_inputs.is_instancer, points.modifiers), None):
            shown_model = modifier_inputs.get_modifier_input(modifier, "Proxy")
            name, kind = points[ASSET_NAME_KEY], points[ASSET_KIND_KEY]
            values |= models.ensure_model(registry, name, kind, settings.style, shown_model)
        _set_modifier_inputs(registry, points, values)
