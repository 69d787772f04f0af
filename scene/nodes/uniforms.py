"""Shader uniforms: scene properties that node trees read through `NodeBuilder.read_uniform`."""

from typing import Any

import numpy as np
from bpy.types import Driver, Scene, bpy_struct

from ..data.registry import DataBlockRegistry
from ..data.stored_names import UNIFORM_PREFIX


def create_driver(owner: bpy_struct, path: str, index: int = -1) -> Driver:
    """Add a driver to the property `path` of `owner`.

    The two default keyframes are removed, because they turn any value below 0.0001 into 0.
    """
    fcurve = owner.driver_add(path, index)
    fcurve.keyframe_points.clear()
    return fcurve.driver


def set_uniforms(registry: DataBlockRegistry, **uniforms: Any) -> None:
    """Store each keyword argument as the scene property `landwright_<name>`.

    Drivers in saved files refer to these names, and fall back silently if one is missing. Do not rename them.
    """
    for name, value in uniforms.items():
        # A tagged scene reevaluates every modifier that reads the active camera.
        if not np.array_equal(get_uniform(registry.scene, name), value):
            registry.scene[UNIFORM_PREFIX + name] = value
            registry.scene.update_tag()  # Changing an ID property does not reevaluate the drivers.


def get_uniform(scene: Scene, name: str, default: Any = None) -> Any:
    return scene.get(UNIFORM_PREFIX + name, default)
