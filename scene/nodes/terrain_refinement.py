"""Geometry Nodes that subdivide the terrain in rings around the camera, and displace it.

Each ring halves the edges of the previous one. Its changes fade to zero at its border, so the rings meet.
"""

from ...core.visualization.map_images import HEIGHT_CHANNEL_SCALES_M, HEIGHT_OFFSET_M
from ..data.registry import DataBlockRegistry
from ..data.stored_names import REGISTRY_KEY
from .camera_view import compute_apparent_distance_m, read_camera_view
from .expressions import SocketExpression
from .near_ground import read_relative_object
from .node_builder import NodeBuilder
from .tree_definitions import define_node_group

RING_COUNT, MIN_EDGE_M = 5, 0.2
RING_RADIUS_EDGES = 90.0
FADE_START = 0.7  # Of a ring's radius.
VIEW_MARGIN_EDGES = 8.0
# The wavelength and the amplitude of each kind of relief.
HUMMOCKS_M, ROCK_RELIEF_M = (2.3, 0.3), (4.5, 1.3)
MIN_CLEARANCE_M, CLEARANCE_FADE_M = 0.5, 3.0  # Around the surfaces that are draped on the base mesh.
GEOMETRY = {"Geometry": "Geometry"}
SURFACE_OBJECTS = {"Roads": "Object", "Fields": "Object", "Lots": "Object"}
OBJECT_INPUTS = {"Terrain": "Object"} | SURFACE_OBJECTS
REFINED_ATTRIBUTE = "refined"  # True on the subdivided faces.


def _sample_map(registry: DataBlockRegistry, builder: NodeBuilder, name: str) -> SocketExpression:
    inputs = {"Image": registry.get(f"image {name}"), "Vector": builder.read_named_vector("UVMap")}
    return builder.add_node("GeometryNodeImageTexture", inputs, extension="EXTEND")


def sample_height_m(registry: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    return _sample_map(registry, builder, "Height") @ HEIGHT_CHANNEL_SCALES_M - HEIGHT_OFFSET_M


def sample_water_map(registry: DataBlockRegistry, builder: NodeBuilder, name: str) -> SocketExpression:
    uv = builder.read_named_vector("flat_m") / builder.read_uniform("water_extent_m", vector=True) + 0.5
    return builder.add_node("GeometryNodeImageTexture", {0: registry.get(f"image {name}"), 1: uv}, extension="EXTEND")


def _compute_ring_weight(view: SocketExpression, edge_m: SocketExpression) -> SocketExpression:
    return (compute_apparent_distance_m(view) / edge_m).smoothstep(RING_RADIUS_EDGES, FADE_START * RING_RADIUS_EDGES)


def _select_ring_vertices(view: SocketExpression, edge_m: SocketExpression) -> SocketExpression:
    return _compute_ring_weight(view, edge_m) * view["Outside"].apply_math("LESS_THAN", VIEW_MARGIN_EDGES * edge_m)


def _read_is_replacing(builder: NodeBuilder) -> SocketExpression:
    """Return 1 if the terrain object is hidden in renders. If it is not, two surfaces would coincide."""
    return builder.read_scene_property(f'["{REGISTRY_KEY}"]["terrain"].hide_render', "Terrain is hidden")


def compute_refined_weight(registry: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    """Return a field that is 1 where a render has the full-resolution heights, and 0 where it has the mesh's."""
    weight = _compute_ring_weight(read_camera_view(registry, builder), builder.read_uniform("edge_m") / 2.0)
    return weight * _read_is_replacing(builder) * (1.0 - builder.add_node("GeometryNodeIsViewport"))


def _compute_relief(builder: NodeBuilder, edge_m: SocketExpression) -> SocketExpression:
    """Return a vector field: hummocks in soil and snow, and ribs in rock. Only octaves that `edge_m` resolves count."""
    position_m, amplitudes_m = builder.read_named_vector("flat_m"), []
    for wavelength_m, amplitude_m in (HUMMOCKS_M, ROCK_RELIEF_M):
        octaves = (wavelength_m / edge_m).apply_math("LOGARITHM", 2.0) - 1.5
        noise = builder.sample_noise(position_m, wavelength_m, octaves.apply_math("MAXIMUM", 0.0)) - 0.5
        amplitudes_m.append(noise * octaves.map_range(-1.0, 0.0, 0.0, amplitude_m))
    # Instances stand at the undisplaced heights, and few of them on steep rock.
    cliff_weight = builder.read_named_attribute("Rock") * builder.read_named_attribute("slope_deg").map_range(
        35.0, 55.0
    )
    return builder.read_named_vector("base_normal") * cliff_weight.map_range(0.0, 1.0, *amplitudes_m)


@define_node_group(
    "Refinement Ring",
    GEOMETRY | SURFACE_OBJECTS | {"Edge": "Float"},
    GEOMETRY | {"Rest": "Geometry"},
    False,
    "GeometryNodeTree",
)
def _get_ring_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Subdivides the faces near the camera to edges of the length Edge, and stores their displacement in relief_m"""
    edge_m, view = inputs["Edge"], read_camera_view(registry, builder)
    is_near = _select_ring_vertices(view, edge_m) * edge_m.apply_math("GREATER_THAN", MIN_EDGE_M)
    has_near_vertex = builder.add_node("GeometryNodeFieldOnDomain", {0: is_near}).apply_math("GREATER_THAN", 0.0)
    faces = builder.add_node("GeometryNodeSeparateGeometry", {0: inputs, 1: has_near_vertex}, domain="FACE")
    is_border_edge = builder.add_node("GeometryNodeInputMeshEdgeNeighbors").apply_math("LESS_THAN", 1.5)
    border = builder.add_node("GeometryNodeFieldOnDomain", {0: is_border_edge}, domain="EDGE")
    weight = _compute_ring_weight(view, edge_m) * border.apply_math("LESS_THAN", 0.01)
    # A river needs its bed under a bridge too.
    is_submerged = (sample_water_map(registry, builder, "Water") @ (1.0, 0.0, 0.0)).smoothstep(0.02, 0.05)
    for name in SURFACE_OBJECTS:
        surface = read_relative_object(builder, inputs[name])["Geometry"]
        distance_m = builder.add_node("GeometryNodeProximity", {0: surface})["Distance"]
        # A vertex moves its faces, which extend by about one edge.
        clearance_m = distance_m - 1.5 * edge_m - MIN_CLEARANCE_M
        weight *= 1.0 - distance_m["Is Valid"] * clearance_m.smoothstep(CLEARANCE_FADE_M, 0.0) * (1.0 - is_submerged)

    # The generated heights are the same in the image and in "flat_m", so their difference preserves a sculpt.
    height_m = sample_height_m(registry, builder)
    dryness = _sample_map(registry, builder, "Damp").smoothstep(0.3, 0.0)
    up = builder.read_named_vector("map_east").apply_math("CROSS_PRODUCT", builder.read_named_vector("map_north"))
    rise_m = (height_m - builder.read_named_vector("flat_m") @ (0.0, 0.0, 1.0)) * builder.read_named_attribute(
        "ring_weight"
    )
    weight_inputs = {0: builder.add_node("GeometryNodeSubdivideMesh", {0: faces}), "Name": "ring_weight"}
    mesh = builder.add_node("GeometryNodeStoreNamedAttribute", weight_inputs | {"Value": weight})
    mesh = builder.store_attribute(mesh, "ring_rise_m", rise_m * (0.0, 0.0, 1.0))
    stored_rise_m = builder.read_named_vector("ring_rise_m")
    mesh = builder.store_attribute(mesh, "flat_m", builder.read_named_vector("flat_m") + stored_rise_m)
    mesh = builder.add_node("GeometryNodeSetPosition", {0: mesh, "Offset": up * (stored_rise_m @ (0.0, 0.0, 1.0))})
    relief_m = builder.read_named_attribute("ring_weight").lerp(
        builder.read_named_vector("relief_m"), _compute_relief(builder, edge_m) * dryness
    )
    return [builder.store_attribute(mesh, "relief_m", relief_m), faces["Inverted"]]


def _apply_relief(builder: NodeBuilder, mesh: SocketExpression) -> SocketExpression:
    """Displace `mesh` and its texture coordinates, and add the resulting change of its normals to "base_normal".

    The terrain material has the full-resolution heights in its normal map already.
    """
    normal, base_normal, relief_m = (
        builder.add_node("GeometryNodeInputNormal"),
        builder.read_named_vector("base_normal"),
        builder.read_named_vector("relief_m"),
    )
    mesh = builder.store_attribute(mesh, "base_normal", base_normal - normal)
    mesh = builder.store_attribute(mesh, "flat_m", builder.read_named_vector("flat_m") + relief_m)
    mesh = builder.add_node("GeometryNodeSetPosition", {0: mesh, "Offset": relief_m})
    return builder.store_attribute(mesh, "base_normal", base_normal + normal)


@define_node_group("Render Ground", GEOMETRY | OBJECT_INPUTS, GEOMETRY, False, "GeometryNodeTree")
def get_refinement_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """The terrain, with the full-resolution heights and a fine relief near the camera"""

    def remove_attributes(geometry: SocketExpression, pattern: str) -> SocketExpression:
        return builder.add_node("GeometryNodeRemoveAttribute", {0: geometry, 1: "Wildcard", "Name": pattern})

    terrain, edge_m = read_relative_object(builder, inputs["Terrain"])["Geometry"], builder.read_uniform("edge_m")
    mesh, parts = builder.store_attribute(terrain, "base_normal", builder.add_node("GeometryNodeInputNormal")), []
    for index in range(RING_COUNT):
        ring_inputs = {name: inputs[name] for name in SURFACE_OBJECTS}
        ring_inputs |= {"Geometry": mesh, "Edge": edge_m / 2 ** (index + 1)}
        mesh = builder.add_node("GeometryNodeGroup", ring_inputs, node_tree=_get_ring_group(registry))
        parts.append(mesh["Rest"])
    near = remove_attributes(_apply_relief(builder, builder.join_geometry(*parts[1:], mesh)), "ring_*")
    flag_inputs = {0: remove_attributes(near, "relief_m"), "Name": REFINED_ATTRIBUTE, "Value": True}
    near = builder.add_node("GeometryNodeStoreNamedAttribute", flag_inputs, data_type="BOOLEAN", domain="FACE")
    # One mesh, so that a material's generated coordinates are continuous.
    normal_inputs = {
        0: builder.join_geometry(near, parts[0]),
        "Custom Normal": builder.read_named_vector("base_normal").apply_math("NORMALIZE"),
    }
    refined = builder.add_node("GeometryNodeSetMeshNormal", normal_inputs, mode="FREE")

    is_near = _select_ring_vertices(read_camera_view(registry, builder), edge_m / 2.0)
    has_near_vertex = builder.add_node("GeometryNodeAttributeStatistic", {0: terrain, "Attribute": is_near})["Max"]
    ground = builder.select_geometry(has_near_vertex, terrain, remove_attributes(refined, "base_normal"))
    is_enabled = _read_is_replacing(builder) * (1.0 - builder.add_node("GeometryNodeIsViewport"))
    return [builder.select_geometry(is_enabled, inputs, ground)]
