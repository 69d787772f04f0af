"""Geometry Nodes that project a jittered grid of points onto the terrain around a camera near the ground."""

from ..data.registry import DataBlockRegistry
from .expressions import SocketExpression
from .node_builder import NodeBuilder
from .tree_definitions import define_node_group

RADIUS_M, MAX_CAMERA_HEIGHT_M = 100.0, 15.0


def read_relative_object(builder: NodeBuilder, target: SocketExpression) -> SocketExpression:
    return builder.add_node("GeometryNodeObjectInfo", {"Object": target}, transform_space="RELATIVE")


def cast_ray_down(builder: NodeBuilder, faces: SocketExpression, attribute: SocketExpression) -> SocketExpression:
    """Return a field with the vector `attribute` of the face above or below each point."""
    origin = builder.add_node("GeometryNodeInputPosition") + (0.0, 0.0, RADIUS_M)  # noqa: RUF005
    inputs = {0: faces, "Attribute": attribute, "Source Position": origin, "Ray Length": 3 * RADIUS_M}
    return builder.add_node("GeometryNodeRaycast", inputs, data_type="FLOAT_VECTOR")["Attribute"]


def _select_nearby_faces(builder: NodeBuilder, terrain: SocketExpression, camera: SocketExpression) -> SocketExpression:
    # Selecting by vertex first is much faster on a large terrain, and this runs after each change of it.
    bounds = builder.add_node("GeometryNodeBoundBox", {0: terrain})
    vertex_count = builder.add_node("GeometryNodeAttributeDomainSize", {0: terrain})["Point Count"]
    vertex_spacing_m = bounds["Max"].apply_math("DISTANCE", bounds["Min"]) / vertex_count.apply_math("SQRT")
    distance_m = builder.add_node("GeometryNodeInputPosition").apply_math("DISTANCE", camera)
    is_candidate = distance_m.apply_math("LESS_THAN", 2.0 * RADIUS_M + 4.0 * vertex_spacing_m)
    search_radius_m = RADIUS_M + 2.0 * builder.add_node("GeometryNodeInputMeshFaceArea").apply_math("SQRT")
    inputs = {
        0: builder.add_node("GeometryNodeSeparateGeometry", {0: terrain, 1: is_candidate}, domain="POINT"),
        1: distance_m.apply_math("LESS_THAN", search_radius_m),
    }
    return builder.add_node("GeometryNodeSeparateGeometry", inputs, domain="FACE")


@define_node_group(
    "Near Ground",
    {"Terrain": "Object", "Spacing": "Float", "Dense Radius": "Float", "Minimum": "Float", "Render Ground": "Object"},
    {"Points": "Geometry", "Faces": "Geometry", "Distance": "Float", "Random": "Vector"},
    tree_type="GeometryNodeTree",
)
def get_near_ground_group(
    _: DataBlockRegistry, builder: NodeBuilder, terrain: SocketExpression
) -> list[SocketExpression]:
    """Points on the terrain around the camera. Beyond Dense Radius, they thin out to the fraction Minimum

    A point remains while its attribute "rank" is below the fraction at its distance.
    """
    camera = read_relative_object(builder, builder.add_node("GeometryNodeInputActiveCamera"))["Location"]
    position, spacing_m = builder.add_node("GeometryNodeInputPosition"), terrain["Spacing"]
    base, refined = (read_relative_object(builder, terrain[name])["Geometry"] for name in ("Terrain", "Render Ground"))
    has_refined = builder.add_node("GeometryNodeAttributeDomainSize", {0: refined})["Point Count"]
    faces = _select_nearby_faces(builder, builder.select_geometry(has_refined, base, refined), camera)
    camera_height_m = builder.add_node("GeometryNodeProximity", {0: faces, "Sample Position": camera})["Distance"]
    is_near_ground = camera_height_m.apply_math("LESS_THAN", MAX_CAMERA_HEIGHT_M) * camera_height_m["Is Valid"]
    cell_count = (RADIUS_M / spacing_m).apply_math("ROUND") * 2.0
    size_m, vertex_count = cell_count * spacing_m, cell_count + 1.0
    grid = builder.add_node(
        "GeometryNodeMeshGrid", dict(enumerate((size_m, size_m, is_near_ground * vertex_count, vertex_count)))
    )
    # The cells are fixed in world space, so the points do not move with the camera.
    cell = ((position + camera.apply_math("SNAP", spacing_m)) / spacing_m * (1.0, 1.0, 0.0) + 0.5).apply_math("FLOOR")
    rank, jitter = (builder.add_node("ShaderNodeTexWhiteNoise", {"Vector": cell + seed}) for seed in (0.0, 0.3))
    radius_m = position.apply_math("LENGTH")
    fraction = (terrain["Dense Radius"] / radius_m.apply_math("MAXIMUM", 1.0)).apply_math("POWER", 2.0)
    fraction = fraction.apply_math("MAXIMUM", terrain["Minimum"]) * radius_m.smoothstep(RADIUS_M, 0.6 * RADIUS_M)
    point_inputs = {
        0: builder.add_node("GeometryNodeStoreNamedAttribute", {0: grid, "Name": "rank", "Value": rank}),
        "Selection": builder.read_named_attribute("rank").apply_math("LESS_THAN", fraction),
        "Position": (cell + jitter["Color"]) * spacing_m * (1.0, 1.0, 0.0) + camera * (0.0, 0.0, 1.0),
    }
    hit = cast_ray_down(builder, faces, position)
    hit_inputs = {0: builder.add_node("GeometryNodeMeshToPoints", point_inputs), "Selection": hit["Is Hit"]}
    points = builder.add_node("GeometryNodeSeparateGeometry", hit_inputs)
    random = builder.add_node("ShaderNodeTexWhiteNoise", {"Vector": (position * (50.0, 50.0, 0.0)).apply_math("FLOOR")})
    return [
        builder.add_node("GeometryNodeSetPosition", {0: points, "Position": hit}),
        faces,
        position.apply_math("DISTANCE", camera),
        random["Color"],
    ]
