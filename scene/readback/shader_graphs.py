"""Inspect a material's node graph, and rewrite a copy of it so that Cycles can bake one channel."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import bpy
from bpy.types import Material, Node, NodeSocket, NodeTree

# The mesh attributes that hold two outputs of Texture Coordinate, from before the model was transformed and joined.
COORDINATE_ATTRIBUTES = {"Generated": "landwright_generated", "Object": "landwright_object"}
SURFACE_NODE_TYPES = ("ATTRIBUTE", "VERTEX_COLOR", "NEW_GEOMETRY", "AMBIENT_OCCLUSION", "BEVEL", "WIREFRAME")
STRUCTURAL_NODE_TYPES = ("MIX_SHADER", "ADD_SHADER", "GROUP", "GROUP_INPUT", "REROUTE")
# Where one of these is mixed with another shader, that shader has the base color.
SECONDARY_SHADER_TYPES = ("BSDF_TRANSPARENT", "BSDF_TRANSLUCENT", "BSDF_GLOSSY", "BSDF_ANISOTROPIC", "BSDF_SHEEN")


def get_source_node(socket: NodeSocket) -> Node | None:
    """Return the node that is linked to the input `socket`, past any reroutes."""
    node = socket.links[0].from_node if socket.is_linked else None
    return get_source_node(node.inputs[0]) if node and node.type == "REROUTE" else node


def _list_upstream_nodes(outputs: list[Node]) -> list[Node]:
    nodes = list(outputs)
    for node in nodes:
        sources = [link.from_node for socket in node.inputs if socket.enabled for link in socket.links]
        if node.type == "GROUP" and node.node_tree:
            sources += [inner for inner in node.node_tree.nodes if inner.type == "GROUP_OUTPUT"]
        nodes += [source for source in dict.fromkeys(sources) if source not in nodes]
    return nodes


def list_used_nodes(material: Material) -> list[Node]:
    """Return the nodes that affect `material`, within groups too. The first is its output, and nearer nodes follow."""
    tree = material.node_tree
    output = tree and (tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE"))
    return _list_upstream_nodes([output]) if output else []


def is_procedural_texture(node: Node) -> bool:
    return node.type.startswith("TEX_") and node.type not in ("TEX_IMAGE", "TEX_COORD")


def _has_generated_coordinates(node: Node) -> bool:
    """Return whether `node` is a texture that falls back to Generated coordinates."""
    return is_procedural_texture(node) and "Vector" in node.inputs and not node.inputs["Vector"].is_linked


def depends_on_surface(node: Node) -> bool:
    """Return whether the output of `node` can differ between two points of a mesh that have the same UV."""
    if node.type == "TEX_COORD":
        return any(socket.is_linked and socket.name != "UV" for socket in node.outputs)
    return node.type in SURFACE_NODE_TYPES or _has_generated_coordinates(node)


def has_transparency(node: Node) -> bool:
    alpha = node.inputs["Alpha"] if node.type == "BSDF_PRINCIPLED" else None
    return bool(node.type == "BSDF_TRANSPARENT" or (alpha and (alpha.is_linked or alpha.default_value < 1)))


def _move_links(source: NodeSocket, replacement: NodeSocket) -> None:
    for socket in [link.to_socket for link in source.links]:
        source.id_data.links.new(replacement, socket)


def _restore_coordinates(node: Node) -> None:
    def read_coordinates(name: str) -> NodeSocket:
        attribute = node.id_data.nodes.new("ShaderNodeAttribute")
        attribute.attribute_name = COORDINATE_ATTRIBUTES[name]
        return attribute.outputs["Vector"]

    if _has_generated_coordinates(node):
        node.id_data.links.new(read_coordinates("Generated"), node.inputs["Vector"])
    elif node.type == "TEX_COORD":
        for name in COORDINATE_ATTRIBUTES:
            _move_links(node.outputs[name], read_coordinates(name))


def _bypass_secondary_shader(node: Node) -> None:
    """Make a Mix Shader or an Add Shader output only the input that has the base color."""
    sockets = [socket for socket in node.inputs if socket.type == "SHADER" and get_source_node(socket)]
    primary = [socket for socket in sockets if get_source_node(socket).type not in SECONDARY_SHADER_TYPES]  # type: ignore[union-attr]
    if len(primary) == 1 or (primary and node.type == "ADD_SHADER"):
        _move_links(node.outputs[0], primary[0].links[0].from_socket)


def _replace_with_emission(node: Node, channel: str) -> None:
    tree, emission = node.id_data, node.id_data.nodes.new("ShaderNodeEmission")
    names = ("Base Color", "Color") if channel == "color" else ("Alpha",)
    source = next((node.inputs[name] for name in names if name in node.inputs), None)
    if source and source.is_linked:
        tree.links.new(source.links[0].from_socket, emission.inputs["Color"])
    elif source and channel == "color":
        emission.inputs["Color"].default_value = source.default_value
    else:
        emission.inputs["Strength"].default_value = source.default_value if source else node.type != "BSDF_TRANSPARENT"
    _move_links(node.outputs[0], emission.outputs[0])


def _copy_groups(tree: NodeTree, copies: list[bpy.types.ID]) -> None:
    for node in tree.nodes:
        if node.type == "GROUP" and node.node_tree:
            node.node_tree = node.node_tree.copy()
            copies.append(node.node_tree)
            _copy_groups(node.node_tree, copies)


@contextmanager
def copy_for_baking(material: Material, channel: Literal["color", "alpha", "normal"]) -> Iterator[Material]:
    """Yield a temporary copy of `material`. For the color and the alpha, it emits that channel."""
    copies = [material.copy()]
    try:
        _copy_groups(copies[0].node_tree, copies)
        nodes = list_used_nodes(copies[0])
        nodes[0].target = "ALL"
        for node in nodes:
            _restore_coordinates(node)
        for node in nodes if channel == "color" else ():
            if node.type in ("MIX_SHADER", "ADD_SHADER"):
                _bypass_secondary_shader(node)
        for node in nodes if channel != "normal" else ():
            if node.type not in STRUCTURAL_NODE_TYPES and node.outputs and node.outputs[0].type == "SHADER":
                _replace_with_emission(node, channel)
        yield copies[0]
    finally:
        bpy.data.batch_remove(copies)
