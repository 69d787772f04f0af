"""The materials of users' models in an export: copied images, and baked node graphs."""

import io

import numpy as np
import pytest
from landwright.core.raster.image_encoding import srgb_to_linear
from PIL import Image

DATA_TYPES = ("objects", "meshes", "scenes", "node_groups", "images", "materials")


class TexturedModel:
    """A unit cube without its sides: two squares, whose UVs are x and y, at z = 0 and z = 1."""

    def __init__(self, bpy):
        self.bpy, self.material, mesh = bpy, bpy.data.materials.new("Mine"), bpy.data.meshes.new("Mine")
        corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
        mesh.from_pydata([(x, y, z) for z in (0, 1) for x, y in corners], [], [(0, 1, 2, 3), (4, 5, 6, 7)])
        mesh.uv_layers.new().uv.foreach_set("vector", np.ravel(corners * 2))
        mesh.materials.append(self.material)
        self.object, self.tree = bpy.data.objects.new("Mine", mesh), self.material.node_tree
        self.shader, self.output = self.tree.nodes["Principled BSDF"], self.tree.nodes["Material Output"]

    def add_node(self, node_type, inputs=None, **properties):
        node = self.tree.nodes.new(f"ShaderNode{node_type}")
        for name, value in properties.items():
            setattr(node, name, value)
        self.set_inputs(node, inputs or {})
        return node

    def set_inputs(self, node, inputs):
        for name, value in inputs.items():
            if isinstance(value, self.bpy.types.NodeSocket):
                self.tree.links.new(value, node.inputs[name])
            else:
                node.inputs[name].default_value = value

    def add_image(self, pixels, inputs=None):
        """Add a 2 x 2 image of linear RGBA `pixels`, bottom row first."""
        image = self.bpy.data.images.new("Image", 2, 2, alpha=True, is_data=True)
        image.pixels = np.ravel(pixels)
        return self.add_node("TexImage", inputs, image=image, interpolation="Closest")

    def convert_part(self):
        from landwright.scene.readback.custom_models import _convert_model

        def list_data_blocks():
            return [getattr(self.bpy.data, name).keys() for name in DATA_TYPES], self.tree.nodes.keys()

        initial_blocks, (part,) = list_data_blocks(), _convert_model(self.object)
        assert list_data_blocks() == initial_blocks
        return part


@pytest.fixture
def model(blender):
    return TexturedModel(blender)


def sample_triangles(part, png):
    """Return Blender's position of a point inside each triangle, and the pixel of `png` there."""
    weights, pixels = np.array([0.62, 0.27, 0.11]), np.asarray(Image.open(io.BytesIO(png)))
    u, v = ((weights @ part.uv[part.triangles]) % 1 * len(pixels)).astype(int).T
    return (weights @ part.points_m[part.triangles])[:, [0, 2, 1]] * (1, -1, 1), pixels[v, u]


def decode_normals(part):
    """Return the mapped normal of each triangle in Blender's axes, by the rules of glTF."""
    x, y, z = (sample_triangles(part, part.material.normal_png)[1] / 127.5 - 1).T[..., None]
    normals, tangents = part.normals[part.triangles[:, 0]], part.tangents[part.triangles[:, 0]]
    mapped = x * tangents[:, :3] + y * np.cross(normals, tangents[:, :3]) * tangents[:, 3:] + z * normals
    return mapped[:, [0, 2, 1]] * (1, -1, 1)


@pytest.mark.parametrize("strength", [1.0, 0.999], ids=["copied", "baked"])
def test_normal_map_gives_the_same_normals_on_mirrored_uvs(strength, model):
    for loop in model.object.data.uv_layers[0].uv[4:]:
        loop.vector.x = 1 - loop.vector.x
    image = model.add_image([(0.68, 0.74, 0.9, 1)] * 4)
    normal_map = model.add_node("NormalMap", {"Color": image.outputs[0], "Strength": strength})
    model.set_inputs(model.shader, {"Normal": normal_map.outputs[0]})
    expected = np.array([(0.36, 0.48, 0.8)] * 2 + [(-0.36, 0.48, 0.8)] * 2)
    assert decode_normals(model.convert_part()) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("coordinates", ["Object", "Generated"])
def test_procedural_color_and_bump_are_baked_in_the_coordinates_of_the_object(coordinates, model):
    model.object.scale, model.object.location = (0.5, 0.5, 0.5), (7, 8, 9)
    position = model.add_node("TexCoord").outputs[coordinates]
    height = model.add_node("SeparateXYZ", {0: position}).outputs["X"]
    bump = model.add_node("Bump", {"Height": height, "Distance": 0.375})
    model.set_inputs(model.shader, {"Base Color": position, "Normal": bump.outputs[0], "Metallic": 1.0})
    part = model.convert_part()
    positions, pixels = sample_triangles(part, part.material.color_png)
    assert srgb_to_linear(pixels) == pytest.approx(2 * positions, abs=0.02) and not part.material.cutout
    assert decode_normals(part) == pytest.approx(np.tile((-0.6, 0, 0.8), (4, 1)), abs=0.03)


def test_leaf_with_a_transparent_shader_keeps_its_cutout_tint_and_tiling(model, blender):
    mapping = model.add_node("Mapping", {"Vector": model.add_node("TexCoord").outputs["UV"], "Scale": (20, 20, 1)})
    image = model.add_image([(1, 1, 0, 1)] * 2 + [(0, 1, 1, 0)] * 2, {"Vector": mapping.outputs[0]})
    tint = model.add_node("VectorMath", {0: image.outputs["Color"], 1: (0.2, 0.5, 1)}, operation="MULTIPLY")
    group = blender.data.node_groups.new("Leaf", "ShaderNodeTree")
    group.interface.new_socket("Color", socket_type="NodeSocketColor")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    first, diffuse, last = map(group.nodes.new, ("NodeGroupInput", "ShaderNodeBsdfDiffuse", "NodeGroupOutput"))
    group.links.new(first.outputs[0], diffuse.inputs[0])
    group.links.new(diffuse.outputs[0], last.inputs[0])
    leaf = model.add_node("Group", {0: tint.outputs[0]}, node_tree=group)
    inputs = {0: image.outputs["Alpha"], 1: model.add_node("BsdfTransparent").outputs[0], 2: leaf.outputs[0]}
    model.set_inputs(model.output, {"Surface": model.add_node("MixShader", inputs).outputs[0]})
    part = model.convert_part()
    pixels = np.asarray(Image.open(io.BytesIO(part.material.color_png)))
    assert part.material.cutout and part.material.repeats and np.ptp(part.uv, axis=0) == pytest.approx((20, 20))
    assert pixels[[0, -1], 0, 3].tolist() == [0, 255] and len(group.nodes) == 3
    assert srgb_to_linear(pixels[[0, -1], 0, :3]) == pytest.approx(np.array([(0, 0.5, 1), (0.2, 0.5, 0)]), abs=0.01)


def test_uniform_shader_becomes_a_constant_color(model):
    model.object.data.uv_layers.remove(model.object.data.uv_layers[0])
    diffuse = model.add_node("BsdfDiffuse", {"Color": (0.1, 0.2, 0.3, 1)})
    model.set_inputs(model.output, {"Surface": diffuse.outputs[0]})
    material = model.convert_part().material
    assert material.color == pytest.approx((0.1, 0.2, 0.3), abs=1e-3) and material.color_png is None
