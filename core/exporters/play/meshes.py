"""Meshes as the dictionaries of arrays that scripts/resources.gd reads."""

from dataclasses import dataclass, replace

import numpy as np

from ....proxies.primitives import Proxy
from ...numerics.array_types import FloatArray, IntArray
from ...raster.image_encoding import linear_to_srgb
from ...raster.normals import compute_corner_normals


@dataclass(frozen=True)
class VertexArrays:
    triangles: IntArray  # Counterclockwise.
    attributes: dict[str, FloatArray]  # By the keys of ARRAY_INDICES in resources.gd.

    def select_triangles(self, triangles: IntArray) -> "VertexArrays":
        vertices, corners = np.unique_inverse(triangles)
        attributes = {name: values[vertices] for name, values in self.attributes.items()}
        return replace(self, triangles=corners.reshape(-1, 3), attributes=attributes)

    def split_chunks(self, size_m: float) -> list["VertexArrays"]:
        """Return the triangles of each occupied square of `size_m`."""
        cells = (self.attributes["vertices"][self.triangles[:, 0], ::2] // size_m).astype(np.int64)
        keys = cells @ (1, 1 << 32)
        order = np.argsort(keys, kind="stable")
        return list(
            map(self.select_triangles, np.split(self.triangles[order], np.flatnonzero(np.diff(keys[order])) + 1))
        )

    def to_dictionary(self) -> dict[str, object]:
        """Godot's front faces are clockwise."""
        return {**self.attributes, "indices": self.triangles[:, ::-1]}


def pack_colors(linear_colors: FloatArray, alpha: FloatArray) -> FloatArray:
    """Return RGBA rows with sRGB colors, because Godot keeps only 8 bits of a vertex color."""
    return np.column_stack([(linear_to_srgb(linear_colors) + 0.5) / 255, alpha])


def convert_proxy_arrays(proxy: Proxy) -> VertexArrays:
    """Return `proxy`, which must be in export axes, with the attributes of shaders/masonry.gdshader."""
    corners = proxy.triangles.ravel()
    pattern = np.zeros((len(corners), 3)) if proxy.pattern is None else proxy.pattern[corners]
    attributes = {
        "vertices": proxy.vertices_m[corners],
        "normals": compute_corner_normals(proxy.vertices_m, proxy.triangles, proxy.smooth).reshape(-1, 3),
        "colors": pack_colors(proxy.colors[corners], proxy.foliage[corners]),
        "uv": pattern[:, :2],
        "uv2": pattern[:, [2, 2]],
    }
    return VertexArrays(np.arange(len(corners)).reshape(-1, 3), attributes)
