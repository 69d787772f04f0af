"""Keeps the detail layers off the road surfaces, fields and lots, which are finer than the terrain's weight layers."""

from .expressions import SocketExpression
from .near_ground import cast_ray_down, read_relative_object
from .node_builder import NodeBuilder

RAY_START_M = 3.0  # Above the point.


def _read_geometry(builder: NodeBuilder, source: SocketExpression) -> SocketExpression:
    return read_relative_object(builder, source)["Geometry"]


def compute_off_road_mask(builder: NodeBuilder, roads: SocketExpression) -> SocketExpression:
    """Return a field that is 0 for the points under a carriageway of the object `roads`, and otherwise 1."""
    inputs = {
        0: _read_geometry(builder, roads),
        "Attribute": builder.read_named_attribute("local_m", "FLOAT_VECTOR") @ (0.0, 0.0, 1.0),
        "Source Position": builder.add_node("GeometryNodeInputPosition") + (0.0, 0.0, RAY_START_M),  # noqa: RUF005
        "Ray Length": 2 * RAY_START_M,
    }
    hit = builder.add_node("GeometryNodeRaycast", inputs, data_type="FLOAT")
    return 1.0 - hit["Is Hit"] * hit["Attribute"].apply_math("GREATER_THAN", -0.15)


def compute_clearance_mask(
    builder: NodeBuilder, surface_object: SocketExpression, clearance_m: SocketExpression
) -> SocketExpression:
    """Return a field that is 0 for the points within `clearance_m` of `surface_object`, and otherwise 1."""
    distance_m = builder.add_node("GeometryNodeProximity", {0: _read_geometry(builder, surface_object)})["Distance"]
    return 1.0 - distance_m["Is Valid"] * distance_m.apply_math("LESS_THAN", clearance_m)


def compute_off_lot_mask(builder: NodeBuilder, lots: SocketExpression) -> SocketExpression:
    """Return a field that is 0 for the points above or below a face of the object `lots`, and otherwise 1."""
    position = builder.add_node("GeometryNodeInputPosition")
    return 1.0 - cast_ray_down(builder, _read_geometry(builder, lots), position)["Is Hit"]
