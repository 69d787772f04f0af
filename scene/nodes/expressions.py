"""Operator overloading for node output sockets, so that a node tree can be written as arithmetic expressions."""

from typing import Any, Protocol

from bpy.types import NodeSocket


class NodeFactory(Protocol):
    """The part of `NodeBuilder` that expressions call. As a protocol, it avoids an import cycle."""

    def add_node(
        self, node_type: str, inputs: dict[Any, Any] | None = None, **properties: Any
    ) -> "SocketExpression": ...

    def apply_math(self, operation: str, *operands: Any) -> "SocketExpression": ...


class SocketExpression:
    """An output socket. Each operator adds a Math node, or a Vector Math node if an operand is a vector or color."""

    def __init__(self, builder: NodeFactory, socket: NodeSocket) -> None:
        self.builder, self.socket = builder, socket

    def __getitem__(self, name: str) -> "SocketExpression":
        """Return the enabled output `name` of the same node."""
        outputs = self.socket.node.outputs
        return SocketExpression(
            self.builder, next(output for output in outputs if output.name == name and output.enabled)
        )

    def __add__(self, other: Any) -> "SocketExpression":
        return self.builder.apply_math("ADD", self, other)

    def __sub__(self, other: Any) -> "SocketExpression":
        return self.builder.apply_math("SUBTRACT", self, other)

    def __rsub__(self, other: Any) -> "SocketExpression":
        return self.builder.apply_math("SUBTRACT", other, self)

    def __mul__(self, other: Any) -> "SocketExpression":
        return self.builder.apply_math("MULTIPLY", self, other)

    def __truediv__(self, other: Any) -> "SocketExpression":
        return self.builder.apply_math("DIVIDE", self, other)

    def __rtruediv__(self, other: Any) -> "SocketExpression":
        return self.builder.apply_math("DIVIDE", other, self)

    def __matmul__(self, other: Any) -> "SocketExpression":
        return self.builder.apply_math("DOT_PRODUCT", self, other)

    __radd__, __rmul__ = __add__, __mul__

    def apply_math(self, operation: str, *operands: Any) -> "SocketExpression":
        """Apply a Math or Vector Math `operation`, with this socket as the first operand."""
        return self.builder.apply_math(operation, self, *operands)

    def separate_xyz(self) -> tuple["SocketExpression", "SocketExpression", "SocketExpression"]:
        x = self.builder.add_node("ShaderNodeSeparateXYZ", {0: self})
        return x, x["Y"], x["Z"]

    def map_range(self, from_start: Any, from_end: Any, to_start: Any = 0.0, to_end: Any = 1.0) -> "SocketExpression":
        """Map linearly between two ranges, and clamp the result. Either range may be descending."""
        inputs = dict(enumerate((self, from_start, from_end, to_start, to_end)))
        return self.builder.add_node("ShaderNodeMapRange", inputs)

    def smoothstep(self, from_start: Any, from_end: Any, to_start: Any = 0.0, to_end: Any = 1.0) -> "SocketExpression":
        """Like `map_range`, with cubic Hermite interpolation."""
        inputs = dict(enumerate((self, from_start, from_end, to_start, to_end)))
        return self.builder.add_node("ShaderNodeMapRange", inputs, interpolation_type="SMOOTHSTEP")

    def lerp(self, start: Any, end: Any) -> "SocketExpression":
        """Interpolate between two colors, vectors or shaders. This socket is the factor: 0 for `start`, 1 for `end`."""
        if isinstance(start, SocketExpression) and start.socket.type == "SHADER":
            return self.builder.add_node("ShaderNodeMixShader", {0: self, 1: start, 2: end})
        return self.builder.add_node("ShaderNodeMix", {0: self, 1: start, 2: end}, data_type="VECTOR")
