"""Meshes that only the detail layers read."""

import numpy as np

from ....core import World
from ....core.geometry.coordinate_systems import points_to_blender
from ....core.geometry.sphere_projection import SphereProjection
from ....core.numerics.array_types import FloatArray, IntArray
from ....core.patches.tile_checksums import compute_digest
from ....proxies import select_factory, trees
from ...data.mesh_arrays import create_mesh_from_arrays
from ...data.registry import DataBlockRegistry
from ...data.stored_names import SOURCE_CHECKSUM_KEY


def set_hidden_mesh(
    registry: DataBlockRegistry, world: World, name: str, flat_m: FloatArray, faces: IntArray | None = None
) -> None:
    """Create or replace the object `name`, whose role is its name in lower case. Remove it if `flat_m` is empty."""
    role = name.lower()
    if not len(flat_m):
        registry.remove_object(role)
        return
    vertices_m = points_to_blender(SphereProjection.from_world(world).project_points(flat_m), world.grid)
    if not registry.is_built_from(role, checksum := compute_digest([vertices_m])):
        mesh = create_mesh_from_arrays(name, vertices_m, faces)
        mesh[SOURCE_CHECKSUM_KEY] = checksum
        hidden_object = registry.set_object_mesh(role, name, mesh)
        hidden_object.hide_viewport = hidden_object.hide_render = True


def build_conifer_points(registry: DataBlockRegistry, world: World) -> None:
    """Mark each conifer with a vertex. Around it, the ground cover has needles instead of leaves."""
    is_conifer = np.array([select_factory(*asset) is trees.make_pine for asset in world.assets.items()], bool)
    set_hidden_mesh(registry, world, "Conifers", world.instances.position_m[is_conifer[world.instances.asset]])
