"""Format-independent mesh and material types: meters, y up, z south, counterclockwise winding."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..numerics.array_types import FloatArray, IntArray


@dataclass(frozen=True)
class Material:
    """The material properties that the mesh writers support."""

    name: str
    color: tuple[float, float, float] = (1.0, 1.0, 1.0)  # Linear RGB; ignored if `color_png` is set.
    opacity: float = 1.0
    roughness: float = 0.9
    color_png: bytes | None = None
    normal_png: bytes | None = None  # Tangent space; green points to the top of the image.
    cutout: bool = False  # Whether the alpha channel of `color_png` is a mask.
    two_sided: bool = False
    repeats: bool = False  # The texture wrap mode: repeat if true, otherwise clamp.


@dataclass(frozen=True)
class MeshPart:
    """The triangles of a model that share one material."""

    points_m: FloatArray
    normals: FloatArray
    uv: FloatArray  # v = 0 is the top of the image.
    triangles: IntArray
    material: Material
    tangents: FloatArray | None = None  # Of increasing u, and the handedness as in glTF. Required with a normal map.


type Model = list[MeshPart]
type Models = Mapping[str, Model]
