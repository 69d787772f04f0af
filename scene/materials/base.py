"""The setup that all materials share. A material that the user has edited is never rebuilt.

World-specific data reaches the materials through images, attributes and uniforms.
"""

from collections.abc import Callable

import bpy
from bpy.types import Material

from ..data import cycles_options
from ..data.registry import DataBlockRegistry
from ..nodes.expressions import SocketExpression
from ..nodes.node_builder import NodeBuilder
from ..nodes.tree_definitions import TreeDefinition, define_tree
from . import atmosphere

type SurfaceBody = Callable[[DataBlockRegistry, NodeBuilder], SocketExpression]


def define_material(
    role: str, name: str, viewport_color: tuple[float, ...], use_transparent_shadow: bool = True
) -> Callable[[SurfaceBody], Callable[[DataBlockRegistry], Material]]:
    """Return a decorator that turns a `SurfaceBody` into a function that gets or creates the material of `role`.

    The material is the body's shader plus haze. `viewport_color` is the RGB color for Solid shading.
    """

    def create_material() -> Material:
        material = bpy.data.materials.new(f"Landwright {name}")
        material.diffuse_color, material.roughness = (*viewport_color, 1.0), 0.9
        material.use_transparent_shadow = use_transparent_shadow
        # The haze is emissive, but must not be sampled as a light.
        cycles_options.set_cycles_options(material, emission_sampling="NONE")
        return material

    def wrap_body(body: SurfaceBody) -> Callable[[DataBlockRegistry], Material]:
        def add_nodes(registry: DataBlockRegistry, builder: NodeBuilder) -> None:
            haze_node = builder.create_node(
                "ShaderNodeGroup", {0: body(registry, builder)}, node_tree=atmosphere.get_haze_group(registry)
            )
            nodes = builder.finish_tree("ShaderNodeOutputMaterial", {"Surface": haze_node}).nodes
            # Solid shading displays the image of the active node.
            nodes.active = next((node for node in nodes if node.type == "TEX_IMAGE"), haze_node)

        return define_tree(TreeDefinition(role, create_material, add_nodes))

    return wrap_body
