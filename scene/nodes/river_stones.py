"""Geometry Nodes for the stones in a river, and for the current around them."""

from ..data.registry import DataBlockRegistry
from .expressions import SocketExpression
from .node_builder import NodeBuilder
from .tree_definitions import define_node_group

MODEL_COUNT = 4
STONE_PROPORTIONS = (1.3, 1.0, 0.8)
CENTER_HEIGHT_RADII, TOP_HEIGHT_RADII = 0.3, 0.95  # Above the bed.
WAKE_LENGTH_RADII = 7.0


@define_node_group("River Stone Models", {}, {"Models": "Geometry"}, True, "GeometryNodeTree")
def _get_models_group(_: DataBlockRegistry, builder: NodeBuilder, __: SocketExpression) -> list[SocketExpression]:
    """Instances of worn boulders with a radius of about 1, and with the attribute freeboard_m"""
    sphere, position = (
        builder.add_node("GeometryNodeMeshIcoSphere", {"Subdivisions": 4}),
        builder.add_node("GeometryNodeInputPosition"),
    )
    models = []
    for index in range(MODEL_COUNT):
        point = position + 7.3 * index
        # Intersect the sphere with the planes that are normal to the directions of nearby cell centers.
        cells = builder.add_node(
            "ShaderNodeTexVoronoi", {"Vector": point, "Scale": 1.1, "Smoothness": 0.25}, feature="SMOOTH_F1"
        )
        cosine = (cells["Position"] - 7.3 * index).apply_math("NORMALIZE") @ position
        radius = 0.72 / cosine.apply_math("MAXIMUM", 0.6) + 0.5 * (builder.sample_noise(point, 0.9, 3.0) - 0.5)
        mesh = builder.add_node("GeometryNodeSetPosition", {0: sphere, "Position": position * radius})
        mesh = builder.store_attribute(mesh, "freeboard_m", position @ (0.0, 0.0, 0.6) - 0.05)
        models.append(builder.add_node("GeometryNodeGeometryToInstance", {0: mesh}))
    return [builder.add_node("GeometryNodeSetShadeSmooth", {0: builder.join_geometry(*models)})]


@define_node_group("River Stones", {"Points": "Geometry"}, {"Stones": "Geometry"}, True, "GeometryNodeTree")
def get_instancing_group(
    registry: DataBlockRegistry, builder: NodeBuilder, points: SocketExpression
) -> list[SocketExpression]:
    """Seats a stone under each of Points, which lie on the surface and have the attributes radius and depth_m"""
    radius_m, depth_m = builder.read_named_attribute("radius"), builder.read_named_attribute("depth_m")
    random = builder.sample_cell_noise(builder.read_named_attribute("flat_m", "FLOAT_VECTOR") * (1.0, 1.0, 0.0) + 9.0)
    offset_m = builder.read_named_attribute("up", "FLOAT_VECTOR") * (CENTER_HEIGHT_RADII * radius_m - depth_m)
    inputs = {
        "Points": builder.add_node("GeometryNodeSetPosition", {0: points, "Offset": offset_m}),
        "Instance": builder.add_group(_get_models_group(registry)),
        "Pick Instance": True,
        "Instance Index": random @ (0.0, 0.0, 97.0),
        "Rotation": (random - 0.5) * (0.6, 0.6, 40.0),
        "Scale": radius_m * STONE_PROPORTIONS,
    }
    return [builder.add_node("GeometryNodeInstanceOnPoints", inputs)]


@define_node_group(
    "River Current",
    {"Points": "Geometry", "Direction": "Vector"},
    {"Foam": "Float", "Deflection": "Vector"},
    True,
    "GeometryNodeTree",
)
def get_current_group(_: DataBlockRegistry, builder: NodeBuilder, points: SocketExpression) -> list[SocketExpression]:
    """The foam around the nearest emergent stone, and the streamlines' offset in meters"""
    direction = points["Direction"]
    position, radius_m = builder.add_node("GeometryNodeInputPosition"), builder.read_named_attribute("radius")
    is_emergent = (TOP_HEIGHT_RADII * radius_m).apply_math("GREATER_THAN", builder.read_named_attribute("depth_m"))
    stones = builder.add_node("GeometryNodeSeparateGeometry", {0: points, 1: is_emergent})
    # Search upstream, so that the next stone does not cut off a wake.
    index = builder.add_node("GeometryNodeSampleNearest", {0: stones, 1: position - direction * 0.7})
    center_m, radius_m = (
        builder.add_node("GeometryNodeSampleIndex", {0: stones, "Value": value, "Index": index}, data_type=data_type)
        for value, data_type in ((position, "FLOAT_VECTOR"), (radius_m, "FLOAT"))
    )
    offset = (position - center_m) * (1.0, 1.0, 0.0) / radius_m.apply_math("MAXIMUM", 1e-3)  # In radii.
    distance, downstream = offset.apply_math("LENGTH"), offset @ direction
    lateral = offset - direction * downstream
    # The foam of a wake lies in the two shear layers that leave the stone's flanks.
    shear = (lateral.apply_math("LENGTH") - 0.7 - 0.07 * downstream).apply_math("ABSOLUTE").smoothstep(0.9, 0.0)
    wake = shear * downstream.smoothstep(-0.5, 0.5) * downstream.smoothstep(WAKE_LENGTH_RADII, 0.0)
    foam = wake.apply_math("MAXIMUM", distance.smoothstep(1.6, 0.8, 0.0, 0.85))
    # The stream function of potential flow around a cylinder.
    deflection = distance.smoothstep(3.5, 1.5) / (distance * distance).apply_math("MAXIMUM", 1.0)
    return [foam, lateral * deflection * radius_m * -1.0]
