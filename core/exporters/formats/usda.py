"""Writer for USD's text format. It uses no USD library, because some Blender builds lack one."""

import json
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from pathlib import PurePosixPath

import numpy as np

from ...geometry.mesh import Material, Model
from ...geometry.mesh_topology import JoinedMesh
from ...numerics.array_types import FloatArray
from .lazy_files import LazyFiles
from .text import format_rows, render_template


def format_array(values: np.ndarray, decimals: int = 0) -> str:
    """Return an array literal of scalars if `values` is 1D, or of tuples if it is 2D."""
    number_format = f"%.{decimals}f" if decimals else "%d"
    element_format = number_format if values.ndim == 1 else "(" + ",".join([number_format] * values.shape[1]) + ")"
    return f"[{format_rows(element_format + ',', values)[:-1]}]"


def format_prim(declaration: str, body: Iterable[str] = (), metadata: Iterable[str] = ()) -> str:
    """Return `declaration`, followed by any `metadata` in parentheses and by `body` in braces."""
    metadata_text = "\n".join(metadata)
    return "\n".join([f"{declaration} (\n{metadata_text}\n)" if metadata_text else declaration, "{", *body, "}"])


def encode_layer(root_name: str, body: Iterable[str], metadata: Iterable[str] = (), sublayer_path: str = "") -> bytes:
    """Return a layer with the default prim `root_name`. It sets metersPerUnit, as USD defaults to centimeters."""
    sublayers = f"subLayers = [@./{sublayer_path}@]\n" if sublayer_path else ""
    header = f'#usda 1.0\n(\ndefaultPrim = "{root_name}"\nmetersPerUnit = 1\n{sublayers}upAxis = "Y"\n)\n\n'
    return (header + format_prim(f'def Xform "{root_name}"', body, metadata) + "\n").encode()


def format_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def format_schemas(*names: str) -> str:
    """Return the prim metadata that applies the API schemas `names`."""
    return f"prepend apiSchemas = {json.dumps(names)}"


def format_extent(points_m: FloatArray, margin_m: float = 1e-3) -> str:
    extent_m = np.array([points_m.min(axis=0) - margin_m, points_m.max(axis=0) + margin_m])
    return f"float3[] extent = {format_array(extent_m, 3)}"


def _format_subsets(model: Model, material_paths: list[str]) -> list[str]:
    """Return the statements that bind each part of a mesh to its material."""
    statements = ['uniform token subsetFamily:materialBind:familyType = "partition"']
    for index, (first, end) in enumerate(pairwise(np.cumsum([0, *(len(part.triangles) for part in model)]))):
        body = [
            'uniform token elementType = "face"',
            'uniform token familyName = "materialBind"',
            f"int[] indices = {format_array(np.arange(first, end))}",
            f"rel material:binding = <{material_paths[index]}>",
        ]
        statements.append(format_prim(f'def GeomSubset "Part{index}"', body, [format_schemas("MaterialBindingAPI")]))
    return statements


def format_mesh(name: str, model: Model, material_paths: list[str], is_solid: bool = False) -> str:
    """Return one Mesh prim, whose parts are bound to `material_paths`. With `is_solid`, its triangles collide."""
    mesh = JoinedMesh(model)
    normals, uv = np.concatenate([part.normals for part in model]), np.concatenate([part.uv for part in model])
    body = [
        f"uniform bool doubleSided = {any(part.material.two_sided for part in model):d}",
        format_extent(mesh.points_m),
        f"int[] faceVertexCounts = [{('3,' * len(mesh.triangles))[:-1]}]",
        f"int[] faceVertexIndices = {format_array(mesh.triangles.ravel())}",
        f"point3f[] points = {format_array(mesh.points_m, 3)}",
        f'normal3f[] normals = {format_array(normals, 3)} (interpolation = "vertex")',
        f'texCoord2f[] primvars:st = {format_array(uv * (1, -1) + (0, 1), 6)} (interpolation = "vertex")',
        'uniform token subdivisionScheme = "none"',
        f"rel material:binding = <{material_paths[0]}>",
        *(_format_subsets(model, material_paths) if len(model) > 1 else ()),
    ]
    schemas = format_schemas("MaterialBindingAPI", *["PhysicsCollisionAPI"] * is_solid)
    return format_prim(f'def Mesh "{name}"', body, [schemas])


def build_material(prim_path: str, material: Material, stem: str) -> tuple[str, LazyFiles]:
    """Return a UsdPreviewSurface material prim for `prim_path`, and its texture files, named `<stem>.<map>.png`."""
    inputs = [f"float inputs:roughness = {material.roughness}"]
    texture_prims = []
    texture_files: LazyFiles = {}

    def add_texture(name: str, png: bytes, color_space: str, scale: int) -> str:
        """Add the texture's file and shader prim, and return the path of its RGB output."""
        texture_files[file_path := f"{stem}.{name}.png"] = partial(bytes, png)
        wrap_mode = "repeat" if material.repeats else "clamp"
        values = {
            "file": PurePosixPath(file_path).name,
            "space": color_space,
            "scale": scale,
            "bias": 1 - scale,
            "wrap": wrap_mode,
        }
        texture_prims.append(render_template("texture.usda", name=name, path=prim_path, **values))
        return f"<{prim_path}/{name}.outputs:rgb>"

    if material.color_png:
        inputs.append(f"color3f inputs:diffuseColor.connect = {add_texture('Color', material.color_png, 'sRGB', 1)}")
    else:
        inputs.append(f"color3f inputs:diffuseColor = {material.color}")
    if material.normal_png:
        inputs.append(f"normal3f inputs:normal.connect = {add_texture('Normal', material.normal_png, 'raw', 2)}")
    if material.cutout:
        inputs += [
            f"float inputs:opacity.connect = <{prim_path}/Color.outputs:a>",
            "float inputs:opacityThreshold = 0.5",
        ]
    else:
        inputs.append(f"float inputs:opacity = {material.opacity}")
    prim_name = PurePosixPath(prim_path).name
    material_prim = render_template(
        "material.usda", name=prim_name, path=prim_path, inputs="\n".join(inputs), nodes="".join(texture_prims)
    )
    return material_prim, texture_files


def make_model_files(stem: str, model: Model) -> LazyFiles:
    """Return the layer `<stem>.usda` for `model`, and its texture files in the same directory."""
    output_files: LazyFiles = {}
    material_prims = []
    for index, part in enumerate(model):
        material_prim, texture_files = build_material(f"/Model/Material{index}", part.material, f"{stem}.{index}")
        material_prims.append(material_prim)
        output_files |= texture_files

    def encode_model() -> bytes:
        mesh_prim = format_mesh("Mesh0", model, [f"/Model/Material{index}" for index in range(len(model))])
        return encode_layer("Model", [*material_prims, mesh_prim])

    return output_files | {f"{stem}.usda": encode_model}
