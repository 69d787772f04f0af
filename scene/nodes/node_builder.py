"""Construction of shader, geometry and compositor node trees."""

from collections import Counter, defaultdict
from typing import Any

import bpy
from bpy.types import Node, NodeSocket, NodeTree, NodeTreeInterfaceSocket

from ..data.stored_names import UNIFORM_PREFIX
from .expressions import SocketExpression
from .uniforms import create_driver

MATH_NODE_TYPES = ("MATH", "VECT_MATH")


def _is_vector(value: Any) -> bool:
    return isinstance(value, tuple) or (isinstance(value, SocketExpression) and value.socket.type in ("VECTOR", "RGBA"))


class NodeBuilder:
    """Adds nodes to `tree`. It identifies nodes by type and sockets by English name, so any UI language works."""

    def __init__(self, tree: NodeTree) -> None:
        self.tree = tree

    @classmethod
    def from_empty_tree(cls, owner: bpy.types.Material | bpy.types.World) -> "NodeBuilder":
        """Return a builder for the node tree of `owner`, with Blender's default nodes removed."""
        owner.node_tree.nodes.clear()
        return cls(owner.node_tree)

    @classmethod
    def create_group(
        cls, name: str, tree_type: str, inputs: dict[str, str], outputs: dict[str, str]
    ) -> tuple["NodeBuilder", SocketExpression]:
        """Create a node group, and return its builder and the first output of its Group Input node."""
        builder = cls(bpy.data.node_groups.new(name, tree_type))
        builder.ensure_interface(inputs, outputs)
        return builder, builder.add_group_input()

    def _list_sockets(self, direction: str) -> list[NodeTreeInterfaceSocket]:
        return [item for item in self.tree.interface.items_tree if getattr(item, "in_out", None) == direction]

    def has_interface(self, inputs: dict[str, str], outputs: dict[str, str]) -> bool:
        """Return whether the group's sockets start with those named in `inputs` and `outputs`, in order."""
        return all(
            [socket.name for socket in self._list_sockets(direction)[: len(sockets)]] == list(sockets)
            for direction, sockets in (("INPUT", inputs), ("OUTPUT", outputs))
        )

    def ensure_interface(self, inputs: dict[str, str], outputs: dict[str, str]) -> None:
        """Make the group's sockets start with `inputs` and `outputs`. Existing sockets are reused, and none is removed.

        Both arguments map socket names to socket types, without the "NodeSocket" prefix.
        """
        interface = self.tree.interface
        for direction, sockets in (("INPUT", inputs), ("OUTPUT", outputs)):
            for index, (name, type_name) in enumerate(sockets.items()):
                socket_type = f"NodeSocket{type_name}"
                socket = next((item for item in self._list_sockets(direction) if item.name == name), None)
                socket = socket or interface.new_socket(name, in_out=direction, socket_type=socket_type)
                if socket != (current_socket := self._list_sockets(direction)[index]):
                    interface.move(socket, current_socket.position)
                if socket.socket_type != socket_type:
                    socket.socket_type = socket_type

    def add_group_input(self) -> SocketExpression:
        """Add a Group Input node, and return its first output."""
        return SocketExpression(self, self.create_node("NodeGroupInput").outputs[0])

    def create_node(self, node_type: str, inputs: dict[Any, Any] | None = None, **properties: Any) -> Node:
        """Create a node, assign its `properties`, and set or link its `inputs`.

        A key of `inputs` is the name or the index of an enabled socket. A value is a constant, a socket, a
        `SocketExpression`, or a node, whose first enabled output is linked.
        """
        node = self.tree.nodes.new(node_type)
        for name, value in properties.items():
            if getattr(node, name) != value:
                setattr(node, name, value)
        for key, value in (inputs or {}).items():
            enabled_inputs = [socket for socket in node.inputs if socket.enabled]
            socket = enabled_inputs[key] if isinstance(key, int) else next(s for s in enabled_inputs if s.name == key)
            if isinstance(value, SocketExpression):
                value = value.socket
            elif isinstance(value, Node):
                value = next(output for output in value.outputs if output.enabled)
            if isinstance(value, NodeSocket):
                self.tree.links.new(value, socket)
            else:
                socket.default_value = value
        return node

    def add_node(self, node_type: str, inputs: dict[Any, Any] | None = None, **properties: Any) -> SocketExpression:
        """Like `create_node`, but return the first enabled output."""
        node = self.create_node(node_type, inputs, **properties)
        return SocketExpression(self, next(output for output in node.outputs if output.enabled))

    def add_group(self, tree: NodeTree, inputs: dict[Any, Any] | None = None) -> SocketExpression:
        """Add an instance of the node group `tree`, and return its first output."""
        output = self.add_node(tree.bl_idname.replace("Tree", "Group"), inputs, node_tree=tree)
        output.socket.node.width = 200
        return output

    def apply_math(self, operation: str, *operands: Any) -> SocketExpression:
        """Add a Math node, or, if any operand is a vector, a Vector Math node with scalar constants broadcast."""
        if not any(map(_is_vector, operands)):
            return self.add_node("ShaderNodeMath", dict(enumerate(operands)), operation=operation)
        vectors = [(operand,) * 3 if isinstance(operand, int | float) else operand for operand in operands]
        return self.add_node("ShaderNodeVectorMath", dict(enumerate(vectors)), operation=operation)

    def combine_xyz(self, x: Any, y: Any, z: Any) -> SocketExpression:
        return self.add_node("ShaderNodeCombineXYZ", {0: x, 1: y, 2: z})

    def sample_noise(
        self, position: SocketExpression, wavelength: Any, detail: Any = 2.0, roughness: float = 0.55, **properties: Any
    ) -> SocketExpression:
        """Add a Noise Texture node. `wavelength` is that of the first octave, in the units of `position`."""
        inputs = {"Vector": position, "Scale": 1.0 / wavelength, "Detail": detail, "Roughness": roughness}
        return self.add_node("ShaderNodeTexNoise", inputs, **properties)

    def read_uniform(self, name: str, vector: bool = False) -> SocketExpression:
        """Read the scene property `landwright_<name>` through drivers that do not need Python.

        An Attribute node could read it too, but EEVEE would then search a list for each property at every pixel.
        """
        return self.read_scene_property(f'["{UNIFORM_PREFIX}{name}"]', name, vector)

    def read_scene_property(self, data_path: str, label: str = "", vector: bool = False) -> SocketExpression:
        uniform = self.add_node("ShaderNodeCombineXYZ" if vector else "ShaderNodeValue", label=label, hide=True)
        for index, socket in enumerate(uniform.socket.node.inputs if vector else [uniform.socket]):
            driver = create_driver(socket, "default_value")
            driver.type, variable = "SUM", driver.variables.new()
            variable.type = "CONTEXT_PROP"
            target = variable.targets[0]
            target.context_property, target.use_fallback_value = "ACTIVE_SCENE", True
            target.data_path = data_path + (f"[{index}]" if vector else "")
        return uniform

    def read_attribute(self, name: str, attribute_type: str = "GEOMETRY") -> SocketExpression:
        """In a shader, read an attribute of the "GEOMETRY" or the "INSTANCER" as a vector. A scalar is broadcast."""
        return self.add_node("ShaderNodeAttribute", attribute_type=attribute_type, attribute_name=name)["Vector"]

    def read_named_attribute(self, name: str, data_type: str = "FLOAT") -> SocketExpression:
        """In Geometry Nodes, read an attribute as a field."""
        return self.add_node("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=data_type)

    def read_named_vector(self, name: str) -> SocketExpression:
        return self.read_named_attribute(name, "FLOAT_VECTOR")

    def store_attribute(self, geometry: SocketExpression, name: str, value: SocketExpression) -> SocketExpression:
        """In Geometry Nodes, store the field `value` on the points, as a vector or a float according to its socket."""
        inputs, data_type = (
            {0: geometry, "Name": name, "Value": value},
            "FLOAT_VECTOR" if _is_vector(value) else "FLOAT",
        )
        return self.add_node("GeometryNodeStoreNamedAttribute", inputs, data_type=data_type)

    def sample_cell_noise(self, position_m: SocketExpression) -> SocketExpression:
        """Return a random color for each cell of 2 cm, so that rounding errors in `position_m` rarely change it."""
        return self.add_node("ShaderNodeTexWhiteNoise", {0: (position_m * 50.0 + 0.37).apply_math("FLOOR")})["Color"]

    def select_geometry(
        self, condition: SocketExpression, if_false: SocketExpression, if_true: SocketExpression
    ) -> SocketExpression:
        """Add a Switch node. Only the selected geometry is evaluated."""
        return self.add_node("GeometryNodeSwitch", {0: condition, 1: if_false, 2: if_true}, input_type="GEOMETRY")

    def join_geometry(self, *geometries: SocketExpression) -> SocketExpression:
        joined = self.add_node("GeometryNodeJoinGeometry")
        for geometry in geometries:
            self.tree.links.new(geometry.socket, joined.socket.node.inputs[0])
        return joined

    def finish_tree(self, output_node_type: str, inputs: dict[Any, Any]) -> NodeTree:
        """Add the output node, collapse the Math nodes, and arrange all in columns by their distance from it."""
        depths = {self.create_node(output_node_type, inputs).name: 0}
        consumers = defaultdict(list)  # `NodeSocket.links` would scan all links for each socket.
        for link in self.tree.links:
            consumers[link.from_node].append(link.to_node.name)
        for node in reversed(self.tree.nodes):  # Creation order is a topological order.
            consumer_depths = [depths.get(name, 0) for name in consumers[node]]
            depths.setdefault(node.name, max(consumer_depths, default=0) + 1)
        row_counts: Counter[int] = Counter()
        locations: list[int] = []
        for node in self.tree.nodes:
            column = depths[node.name]
            locations += -280 * column, -300 * row_counts[column]
            row_counts[column] += 1
        # In bulk, because Blender updates the whole tree after each assignment to a node.
        self.tree.nodes.foreach_set("location", locations)
        self.tree.nodes.foreach_set("select", [False] * len(self.tree.nodes))
        self.tree.nodes.foreach_set("hide", [node.hide or node.type in MATH_NODE_TYPES for node in self.tree.nodes])
        return self.tree
