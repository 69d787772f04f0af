"""Writer for Wavefront OBJ, which Unity imports without an additional package."""

from functools import partial
from pathlib import PurePosixPath

import numpy as np

from ...geometry.mesh import Material, MeshPart, Model
from ...geometry.mesh_topology import find_boundary_edges, label_equal_rows
from ...numerics.array_types import FloatArray, IntArray
from ...raster import image_encoding
from .lazy_files import LazyFiles
from .text import format_rows

# A 180-degree rotation about y. Unity negates x on import, so the net effect negates z, as in the instance table.
AXIS_SIGNS = np.array([-1.0, 1.0, -1.0])


def _format_unique_rows(row_format: str, values: FloatArray) -> tuple[str, IntArray]:
    """Return a line for each distinct row of `values`, and the index of each row's line."""
    indices = label_equal_rows(values)
    unique_values = np.empty((indices.max() + 1, values.shape[1]))
    unique_values[indices] = values
    return format_rows(row_format, unique_values), indices


def _find_leaf_triangles(part: MeshPart, point_indices: IntArray) -> IntArray:
    """Return the triangles that can be seen from behind: those with a cut-out material or a boundary edge."""
    return part.triangles[find_boundary_edges(point_indices[part.triangles]).any(axis=1) | part.material.cutout]


def _encode_geometry(name: str, model: Model) -> bytes:
    lines, offsets = [f"mtllib {name}.mtl\no {name}\n"], np.ones(3, int)
    for index, part in enumerate(model):
        point_lines, points = _format_unique_rows("v %.4f %.4f %.4f\n", part.points_m * AXIS_SIGNS)
        # Unity's shaders cull back faces, so leaves get a reversed copy.
        back_triangles = _find_leaf_triangles(part, points)[:, ::-1] if part.material.two_sided else part.triangles[:0]
        corners = np.concatenate([part.triangles, back_triangles]).ravel()
        signs = np.where(np.arange(len(corners)) < part.triangles.size, 1, -1)[:, None] * AXIS_SIGNS
        normal_lines, normals = _format_unique_rows("vn %.3f %.3f %.3f\n", (part.normals[corners] * signs).round(3))
        faces = np.column_stack([points[corners], corners, normals]) + offsets
        lines += [
            point_lines,
            normal_lines,
            format_rows("vt %.6f %.6f\n", part.uv * (1, -1) + (0, 1)),
            f"usemtl {name}_{index}\n",
            format_rows("f" + " %d/%d/%d" * 3 + "\n", faces.reshape(-1, 9)),
        ]
        offsets += (points.max() + 1, len(part.uv), normals.max() + 1)
    return "".join(lines).encode()


def get_texture_paths(stem: str, part_index: int, material: Material) -> dict[str, str]:
    """Return the paths of the color and the normal map of a part of `<stem>.obj`, or "" for one that it lacks."""
    return {
        "color": f"{stem}.{part_index}.png" if material.color_png else "",
        "normal": f"{stem}.{part_index}.Normal.png" if material.normal_png else "",
    }


def make_model_files(stem: str, model: Model) -> LazyFiles:
    """Return `<stem>.obj`, `<stem>.mtl` and the textures.

    The last path component of `stem` must not contain spaces, because OBJ splits names at them.
    """
    name = PurePosixPath(stem).name
    output_files: LazyFiles = {f"{stem}.obj": partial(_encode_geometry, name, model)}
    lines = []
    for index, material in enumerate(part.material for part in model):
        red, green, blue = (
            (1, 1, 1) if material.color_png else image_encoding.linear_to_srgb(np.array(material.color)) / 255
        )
        lines += [f"newmtl {name}_{index}", f"Kd {red:.4f} {green:.4f} {blue:.4f}", f"d {material.opacity:g}"]
        paths = get_texture_paths(stem, index, material)
        if material.color_png:
            lines.append(f"map_Kd {PurePosixPath(paths['color']).name}")
            output_files[paths["color"]] = partial(bytes, material.color_png)
        if material.normal_png:  # MTL has no standard statement for it.
            output_files[paths["normal"]] = partial(bytes, material.normal_png)
    return output_files | {f"{stem}.mtl": "\n".join([*lines, ""]).encode}
