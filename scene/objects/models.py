"""The generated model of each asset, in either style, and the libraries of the grown plants."""

import hashlib
from functools import partial

import bpy
import numpy as np

from ...core.visualization import instance_attributes
from ...proxies.plants import species
from ...proxies.plants.mesh import PlantMesh
from ..data.mesh_arrays import create_mesh_from_arrays, set_attribute
from ..data.registry import DataBlockRegistry
from ..data.stored_names import PROXY_CHECKSUM_KEY
from ..materials.proxies import get_masonry_material, get_proxy_material
from ..nodes.plant_levels import build_library_arrays

PROXY_ATTRIBUTES = ("position", "sharp_face", "tint", "foliage", "drift", "pattern", "bark")


def hash_asset(name: str, kind: str) -> str:
    """Return the asset's key in registry roles. It is a hash because a role is limited to 63 bytes."""
    return hashlib.sha1(f"{kind} {name}".encode()).hexdigest()[:16]


def _get_model_role(name: str, kind: str, style: str) -> str:
    """Each style has a role of its own, because copies of a scene share their models."""
    suffix = " grown" * species.is_grown(name, kind, style) + " weathered" * ((kind, style) == ("rock", "natural"))
    return f"model {hash_asset(name, kind)}{suffix}"


def _create_model_mesh(registry: DataBlockRegistry, name: str, kind: str, style: str) -> bpy.types.Mesh:
    proxy = species.make_model(name, kind, style)
    mesh = create_mesh_from_arrays(name, proxy.vertices_m, proxy.triangles, proxy.smooth)
    set_attribute(mesh, "tint", proxy.colors)
    set_attribute(mesh, "foliage", proxy.foliage)
    set_attribute(mesh, "drift", instance_attributes.compute_snow_noise(proxy.vertices_m))
    if proxy.pattern is not None:
        set_attribute(mesh, "pattern", proxy.pattern)
    if isinstance(proxy, PlantMesh):
        set_attribute(mesh, "bark", proxy.bark)
    mesh.materials.append(
        get_proxy_material(registry, kind) if proxy.pattern is None else get_masonry_material(registry)
    )
    return mesh


def _create_library_mesh(registry: DataBlockRegistry, name: str, kind: str) -> bpy.types.Mesh:
    vertices_m, triangles, attributes = build_library_arrays(name, kind)
    mesh = create_mesh_from_arrays(f"{name} Levels", vertices_m, triangles)
    for attribute_name, values in attributes.items():
        set_attribute(mesh, attribute_name, values)
    mesh.materials.append(get_proxy_material(registry, kind))
    return mesh


def _create_models_collection() -> bpy.types.Collection:
    collection = bpy.data.collections.new("Landwright Models")
    collection.hide_viewport = collection.hide_render = True
    return collection


def ensure_models_collection(registry: DataBlockRegistry) -> None:
    collection = registry.get_or_create("models", _create_models_collection)
    if collection not in registry.scene.collection.children_recursive:
        registry.collection.children.link(collection)


def _hash_model(model: bpy.types.Object) -> str:
    """Hash the vertex positions, the material names and the modifier count."""
    positions = np.empty(3 * len(model.data.vertices), np.float32)
    model.data.vertices.foreach_get("co", positions)
    material_names = [material.name for material in model.data.materials if material]
    return hashlib.sha1(positions.tobytes() + repr((material_names, len(model.modifiers))).encode()).hexdigest()


def _is_edited(model: bpy.types.Object | None) -> bool:
    if model is None:
        return False
    added_layers = [name for name in model.data.attributes.keys() if name[0] != "." and name not in PROXY_ATTRIBUTES]  # noqa: SIM118
    has_layers = bool(added_layers or model.vertex_groups or model.data.shape_keys)
    return has_layers or model.get(PROXY_CHECKSUM_KEY) != _hash_model(model)


def is_default_proxy(registry: DataBlockRegistry, model: bpy.types.Object, name: str, kind: str, style: str) -> bool:
    """Return whether `model` is the generated, unedited model of the asset `name` in `style`."""
    return bool(model == registry.get(_get_model_role(name, kind, style))) and not _is_edited(model)


def remove_unused_models(registry: DataBlockRegistry, required_keys: set[str]) -> None:
    for role in registry.list_roles("model "):
        # An edited model contains the user's work, so it is kept.
        if role.split()[1] not in required_keys and (role.endswith("levels") or not _is_edited(registry.get(role))):
            registry.remove_object(role)


def ensure_model(
    registry: DataBlockRegistry, name: str, kind: str, style: str, shown_model: bpy.types.Object | None
) -> dict[str, bpy.types.Object]:
    """Create any missing objects of an asset in `style`, and return them by the instancing input that takes them.

    `shown_model` is the current value of "Proxy". It stays if it is the user's own object, or has been edited.
    """
    role, collection, key = _get_model_role(name, kind, style), registry.get("models"), hash_asset(name, kind)
    is_new = registry.get(role) is None
    model = registry.ensure_object(role, name, partial(_create_model_mesh, registry, name, kind, style), collection)
    if is_new:
        model[PROXY_CHECKSUM_KEY] = _hash_model(model)
    inputs = {}
    if role.endswith("grown"):
        create_library = partial(_create_library_mesh, registry, name, kind)
        inputs["Levels"] = registry.ensure_object(f"model {key} levels", f"{name} Levels", create_library, collection)
    has_other_style = shown_model != model and shown_model in map(registry.get, registry.list_roles(f"model {key}"))
    if shown_model is None or (has_other_style and not _is_edited(shown_model)):
        inputs["Proxy"] = model
    return inputs
