"""A hidden mesh of the ground around each building, which the detail layers keep clear."""

import numpy as np

from ....core import World
from ...data.registry import DataBlockRegistry
from .hidden_meshes import set_hidden_mesh

MARGIN_M = 3.0  # Around a footprint.


def build_lots(registry: DataBlockRegistry, world: World) -> None:
    """Create, replace or remove the object, which has one face per building at the height of its floor."""
    if not (buildings := [building for settlement in world.settlements for building in settlement.buildings]):
        registry.remove_object("lots")
        return
    corners_m = np.array([building.footprint for building in buildings])
    edges_m = corners_m - np.stack([np.roll(corners_m, shift, axis=1) for shift in (1, -1)])
    corners_m += MARGIN_M * (edges_m / np.linalg.norm(edges_m, axis=-1, keepdims=True)).sum(axis=0)
    floors_m = np.repeat([building.floor_m for building in buildings], 4)
    flat_m = np.insert(corners_m.reshape(-1, 2), 1, floors_m, axis=1)
    set_hidden_mesh(registry, world, "Lots", flat_m, np.arange(len(flat_m)).reshape(-1, 4))
