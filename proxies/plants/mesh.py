"""The mesh type of grown plants."""

from dataclasses import dataclass

import numpy as np

from ..primitives import FloatArray, Proxy, merge_proxies


@dataclass(frozen=True, kw_only=True)
class PlantMesh(Proxy):
    uv: FloatArray  # A leaf spans the unit square. On wood, u is mirrored around the branch and v is in meters.
    bark: FloatArray  # Seamless 3D coordinates of the bark's pattern, in furrows. 0 where there is no bark.


def merge_plant_meshes(meshes: list[PlantMesh]) -> PlantMesh:
    return PlantMesh(
        **vars(merge_proxies([*meshes])),
        uv=np.concatenate([mesh.uv for mesh in meshes]),
        bark=np.concatenate([mesh.bark for mesh in meshes]),
    )
