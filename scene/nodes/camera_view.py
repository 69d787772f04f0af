"""Geometry Nodes fields that describe a point as the active camera sees it."""

import math

from ..data.registry import DataBlockRegistry
from .expressions import SocketExpression
from .near_ground import read_relative_object
from .node_builder import NodeBuilder
from .tree_definitions import define_node_group

PANORAMA_TYPE = 2  # The value of Camera.type. Custom cameras follow it.
REFERENCE_LENS_MM, SENSOR_WIDTH_MM = 50.0, 36.0  # A longer lens extends the range of each level of detail.
MAX_ZOOM = 8.0


@define_node_group(
    "Camera View", {}, {"Outside": "Float", "Distance": "Float", "Zoom": "Float"}, tree_type="GeometryNodeTree"
)
def _get_view_group(_: DataBlockRegistry, builder: NodeBuilder, __: SocketExpression) -> list[SocketExpression]:
    """A point's distance outside the camera's view cone, its distance from the camera, and the lens's magnification"""
    camera = builder.add_node("GeometryNodeInputActiveCamera")
    pose, lens = read_relative_object(builder, camera), builder.add_node("GeometryNodeCameraInfo", {0: camera})
    projection = builder.add_node("FunctionNodeSeparateMatrix", {0: lens["Projection Matrix"]})
    focal_lengths = [projection[f"Column {row} Row {row}"] for row in (1, 2)]  # In half widths and half heights.
    half_width, half_height = (
        (1.0 + projection[f"Column 3 Row {row}"].apply_math("ABSOLUTE")) / focal_length  # With the lens shift.
        for row, focal_length in enumerate(focal_lengths, 1)
    )
    half_angle_rad = builder.combine_xyz(half_width, half_height, 0.0).apply_math("LENGTH").apply_math("ARCTANGENT")
    is_panorama = builder.read_scene_property("camera.data.type").apply_math("GREATER_THAN", PANORAMA_TYPE - 0.5)
    # An orthographic view is as wide at every distance, so no cone bounds it.
    is_bounded = 1.0 - is_panorama.apply_math("MAXIMUM", lens["Is Orthographic"])
    zoom = builder.apply_math("MINIMUM", *focal_lengths) * (SENSOR_WIDTH_MM / 2 / REFERENCE_LENS_MM) * is_bounded

    offset_m = builder.add_node("GeometryNodeInputPosition") - pose["Location"]
    forward = builder.add_node("FunctionNodeRotateVector", {0: (0.0, 0.0, -1.0), 1: pose["Rotation"]})
    distance_m = offset_m.apply_math("LENGTH")
    angle_rad = (offset_m @ forward / distance_m).apply_math("ARCCOSINE")
    excess_rad = (angle_rad - half_angle_rad).map_range(0.0, math.pi / 2, 0.0, math.pi / 2) * is_bounded
    return [distance_m * excess_rad.apply_math("SINE"), distance_m, zoom.map_range(1.0, MAX_ZOOM, 1.0, MAX_ZOOM)]


def read_camera_view(registry: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    """Return the fields "Outside" and "Distance" in meters, and the value "Zoom"."""
    return builder.add_node("GeometryNodeGroup", node_tree=_get_view_group(registry))


def cull_points(
    registry: DataBlockRegistry, builder: NodeBuilder, points: SocketExpression, margin_m: float
) -> SocketExpression:
    """In renders, remove the `points` that are farther than `margin_m` outside the camera's view."""
    is_inside = read_camera_view(registry, builder)["Outside"].apply_math("LESS_THAN", margin_m)
    selection = is_inside + builder.add_node("GeometryNodeIsViewport")
    return builder.add_node("GeometryNodeSeparateGeometry", {0: points, 1: selection})


def compute_apparent_distance_m(view: SocketExpression) -> SocketExpression:
    """Return the distance at which the reference lens would show a point as large, from `read_camera_view`."""
    return view["Distance"] / view["Zoom"]
