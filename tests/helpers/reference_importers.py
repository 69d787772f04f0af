"""Reference importers, written from each engine's documentation and sharing no code with the exporters.

Every importer returns positions in the generic target's coordinate system: x east, y up, z south,
in meters from the northwest corner.
"""

import csv
import io
import json
import struct
from dataclasses import dataclass

import numpy as np
import OpenImageIO as oiio
from helpers.export_readers import read_json
from PIL import Image
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial.transform import Rotation


@dataclass
class ImportResult:
    """The geometry that an engine would load from an export."""

    terrain_points: np.ndarray  # Rows of x, y, z.
    posed_instances: list  # Per instance: (asset name, transformed model vertices).
    water_points: np.ndarray  # Rows of x, y, z.
    weights: list = ()  # Per layer: rows of x, weight, z.

    def sample_terrain(self, positions):
        """Return the bilinear height at rows of x and z. The terrain's points must form a grid."""
        x, z = (np.unique_inverse(self.terrain_points[:, axis].round(4)) for axis in (0, 2))
        heights = np.empty((len(x.values), len(z.values)))
        heights[x.inverse_indices, z.inverse_indices] = self.terrain_points[:, 1]
        return RegularGridInterpolator((x.values, z.values), heights)(positions)


def read_pixels(path):
    return np.asarray(Image.open(path))


def read_exr_channel(path):
    """Return the red channel of an EXR file, asserting that the file is 32-bit float RGB."""
    image = oiio.ImageBuf(str(path))
    assert image.spec().channelnames == ("R", "G", "B") and image.spec().format == "float"
    return image.get_pixels()[..., 0].copy()


def raster_to_points(values, origin, spacing):
    """Return one (x, value, z) row per sample of `values`. The column index increases along x."""
    row, column = np.indices(values.shape)
    return np.stack([origin[0] + column * spacing[0], values, origin[1] + row * spacing[1]], axis=-1).reshape(-1, 3)


def transform_vertices(vertices, transform):
    """Scale, rotate, then translate `vertices` by `transform`: position (3), quaternion (4), scale (3).

    The quaternion formula is the same in a left-handed coordinate system.
    """
    return Rotation.from_quat(transform[3:7]).apply(vertices * transform[7:]) + transform[:3]


def read_instance_table(path):
    """Return (asset name, transform) for each row of an instance CSV file."""
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert ",".join(header) == "asset,px,py,pz,qx,qy,qz,qw,sx,sy,sz"
    return [(row[0], np.array(row[1:], float)) for row in rows]


class GlbReader:
    """A minimal reader of binary glTF files. `name` parameters are node names."""

    def __init__(self, path):
        data = path.read_bytes()
        magic, version, length, json_length = struct.unpack_from("<4sIII", data)
        assert (magic, version, length) == (b"glTF", 2, len(data))
        self.document, self.binary = json.loads(data[20 : 20 + json_length]), data[28 + json_length :]
        self.nodes = {node["name"]: node for node in self.document["nodes"]}

    def read_buffer_view(self, index):
        view = self.document["bufferViews"][index]
        return self.binary[view["byteOffset"] : view["byteOffset"] + view["byteLength"]]

    def read_accessor(self, index):
        accessor = self.document["accessors"][index]
        dtype = {5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]]
        return np.frombuffer(self.read_buffer_view(accessor["bufferView"]), dtype).reshape(accessor["count"], -1).copy()

    def get_primitives(self, name):
        return self.document["meshes"][self.nodes[name]["mesh"]]["primitives"]

    def read_attribute(self, name, attribute="POSITION"):
        return np.concatenate(
            [self.read_accessor(primitive["attributes"][attribute]) for primitive in self.get_primitives(name)]
        )

    def read_triangles(self, name):
        return self.read_accessor(self.get_primitives(name)[0]["indices"]).reshape(-1, 3)

    def get_material(self, name):
        return self.document["materials"][self.get_primitives(name)[0]["material"]]

    def read_texture(self, texture):
        image = self.document["images"][self.document["textures"][texture["index"]]["source"]]
        return read_pixels(io.BytesIO(self.read_buffer_view(image["bufferView"])))

    def read_vertices(self, prefix=""):
        """Return the vertices of all nodes whose names start with `prefix`."""
        names = [name for name, node in self.nodes.items() if name.startswith(prefix) and "mesh" in node]
        return np.concatenate([self.read_attribute(name) for name in names])


def read_posed_instances(directory, metadata, read_model, to_generic, table_name=None):
    """Return (asset name, transformed vertices) per instance. `table_name` overrides the table in `metadata`."""
    models = {asset["name"]: read_model(directory / asset["file"]) for asset in metadata["assets"]}
    return [
        (name, to_generic(transform_vertices(models[name], row)))
        for name, row in read_instance_table(directory / (table_name or metadata["instances"]))
    ]


def import_unreal(directory, curved=False):
    """Import as Unreal does: left-handed, Z up, centimeters.

    Its glTF importer swaps y and z and multiplies by 100. With `curved`, read the sphere-projected meshes
    instead of the landscape.
    """
    metadata = read_json(directory / "Import.json")
    (x, y, z), scale = metadata["location_cm"], metadata["scale"]

    def to_generic(points):
        return (points - (x, y, 0))[:, [0, 2, 1]] / 100

    def read_mesh_vertices(path):
        return 100 * GlbReader(path).read_vertices()[:, [0, 2, 1]]

    if curved:
        terrain_points, water_points = (
            to_generic(read_mesh_vertices(directory / f"curved/{name}.glb")) for name in ("Terrain", "RiversAndLakes")
        )
        return ImportResult(
            terrain_points,
            read_posed_instances(directory, metadata, read_mesh_vertices, to_generic, "curved/Instances.csv"),
            water_points,
        )
    raw = read_pixels(directory / "Height.png")
    assert raw.dtype == np.uint16 and scale[0] == scale[1]
    quads_per_component = metadata["quads_per_section"] * metadata["sections_per_component"]
    assert metadata["quads_per_section"] in (7, 15, 31, 63, 127, 255) and metadata["sections_per_component"] in (1, 2)
    assert [count * quads_per_component + 1 for count in metadata["components"]] == list(raw.shape[::-1])
    assert metadata["dialog_location_cm"] == [
        x + (raw.shape[1] - 1) // 2 * scale[0],
        y + (raw.shape[0] - 1) // 2 * scale[1],
        z,
    ]
    spacing_m = np.array(scale[:2]) / 100
    return ImportResult(
        raster_to_points((z + (raw - 32768.0) / 128 * scale[2]) / 100, (0, 0), spacing_m),
        read_posed_instances(directory, metadata, read_mesh_vertices, to_generic),
        to_generic(read_mesh_vertices(directory / "water/RiversAndLakes.glb")),
        [raster_to_points(read_pixels(directory / layer["file"]), (0, 0), spacing_m) for layer in metadata["layers"]],
    )


def import_unity(directory):
    """Import as Unity does: left-handed, Y up.

    A raw file starts at the lowest Z and a texture at its bottom row. The OBJ importer negates x.
    """
    metadata = read_json(directory / "Import.json")
    (width, height, depth), (column_count, row_count) = metadata["terrain_size_m"], metadata["tiles"]
    west, _, south = metadata["files"][0]["position_m"]

    def to_generic(points):
        return (points - (west, 0, south + row_count * depth)) * (1, 1, -1)

    def read_mesh_vertices(path):
        lines = path.read_text("utf-8").splitlines()
        return np.array([line.split()[1:] for line in lines if line.startswith("v ")], float) * (-1, 1, 1)

    terrain_points, splats, paths = [], [], sorted(directory.rglob("*.raw"))
    assert len(paths) == column_count * row_count
    for tile_index, (path, tile) in enumerate(zip(paths, metadata["files"], strict=True)):
        x, z = divmod(tile_index, row_count)  # The batch importer sorts by name; Z varies fastest.
        origin = (west + x * width, south + z * depth)
        assert path.name == f"Height_{x:02}_{z:02}.raw" and np.allclose(tile["position_m"][::2], origin)
        raw = np.fromfile(path, "<u2").reshape(metadata["resolution"], -1)
        assert len(raw) == raw.shape[1] and len(raw) - 1 in (2**index for index in range(5, 13))
        terrain_points.append(
            raster_to_points(metadata["base_m"] + raw / 65536 * height, origin, np.divide((width, depth), len(raw) - 1))
        )
        splat = np.dstack([read_pixels(directory / file)[::-1] for file in tile["splats"]])
        assert (splat.sum(axis=2) == 255).all() and not splat[..., len(metadata["layers"]) :].any()
        spacing = np.divide((width, depth), len(splat) - 1)
        splats.append(
            [raster_to_points(splat[..., index], origin, spacing) for index in range(len(metadata["layers"]))]
        )
    return ImportResult(
        to_generic(np.concatenate(terrain_points)),
        read_posed_instances(directory, metadata, read_mesh_vertices, to_generic),
        to_generic(read_mesh_vertices(directory / "water/RiversAndLakes.obj")),
        [to_generic(np.concatenate(layer)) for layer in zip(*splats, strict=True)],
    )


def import_godot(directory):
    """Import as Godot's Terrain3D does: right-handed, Y up.

    The control map packs two texture indices and their blend weight into the bits of a float.
    """
    metadata = read_json(directory / "Import.json")
    spacing, region_size = metadata["vertex_spacing"], metadata["region_size"]
    height_m, control = (
        read_exr_channel(directory / "Height.exr"),
        read_exr_channel(directory / "Control.exr").view(np.uint32),
    )
    assert height_m.shape == control.shape == read_pixels(directory / "Color.png").shape[:2]
    assert 0.25 <= spacing <= 100 and not any(n % region_size for n in (*height_m.shape, *metadata["import_position"]))
    origin = np.insert(np.multiply(metadata["import_position"], spacing), 1, 0)
    base, overlay, blend, is_not_hole = (
        control >> 27,
        control >> 22 & 31,
        control >> 14 & 255,
        (control & 4 == 0).ravel(),
    )
    layers = [(base == n) * (255 - blend) + (overlay == n) * blend for n in range(len(metadata["layers"]))]
    return ImportResult(
        raster_to_points(height_m, (0, 0), (spacing, spacing))[is_not_hole],
        read_posed_instances(
            directory, metadata, lambda path: GlbReader(path).read_vertices(), lambda points: points - origin
        ),
        GlbReader(directory / "water/RiversAndLakes.glb").read_vertices() - origin,
        [raster_to_points(layer, (0, 0), (spacing, spacing))[is_not_hole] for layer in layers],
    )


def import_gltf(directory):
    """Import World.glb, expanding its EXT_mesh_gpu_instancing nodes."""
    origin, glb = np.array(read_json(directory / "Import.json")["north_west"]), GlbReader(directory / "World.glb")
    posed_instances = []
    for name, node in glb.nodes.items():
        if "EXT_mesh_gpu_instancing" in node.get("extensions", ()):
            attributes = node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]
            rows = np.hstack([glb.read_accessor(attributes[key]) for key in ("TRANSLATION", "ROTATION", "SCALE")])
            posed_instances += [(name, transform_vertices(glb.read_attribute(name), row) - origin) for row in rows]
    return ImportResult(
        glb.read_vertices("Terrain_") - origin, posed_instances, glb.read_vertices("RiversAndLakes") - origin
    )


def import_usd(directory):
    """Import World.usda with the USD library that is bundled with Blender. Requires bpy."""
    import bpy

    bpy.utils.expose_bundled_modules()
    from pxr import Usd, UsdGeom

    origin = np.array(read_json(directory / "Import.json")["north_west"])
    stage = Usd.Stage.Open(str(directory / "World.usda"))
    assert (UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)) == ("Y", 1)

    def read_mesh_vertices(path):
        meshes = [UsdGeom.Mesh(prim) for prim in Usd.PrimRange(stage.GetPrimAtPath(path)) if prim.IsA(UsdGeom.Mesh)]
        return np.concatenate([np.array(mesh.GetPointsAttr().Get()) for mesh in meshes])

    posed_instances, time_code = [], Usd.TimeCode.Default()
    for prim in stage.GetPrimAtPath("/World/Instances").GetChildren():
        instancer = UsdGeom.PointInstancer(prim)
        vertices = read_mesh_vertices(instancer.GetPrototypesRel().GetTargets()[0])
        for matrix in np.array(instancer.ComputeInstanceTransformsAtTime(time_code, time_code)):
            posed_instances.append(
                (prim.GetMetadata("displayName"), vertices @ matrix[:3, :3] + matrix[3, :3] - origin)
            )
    return ImportResult(
        read_mesh_vertices("/World/Terrain") - origin,
        posed_instances,
        read_mesh_vertices("/World/Water/RiversAndLakes") - origin,
    )


IMPORTERS = {
    "unreal": import_unreal,
    "unity": import_unity,
    "godot": import_godot,
    "gltf": import_gltf,
    "usd": import_usd,
}
