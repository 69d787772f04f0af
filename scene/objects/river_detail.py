"""Geometry Nodes that refine the rivers near the camera in renders: pools, waterfalls, ledges, stones and spray."""

from collections.abc import Callable

from bpy.types import NodeTree

from ...core.visualization.water_maps import MAX_FLOW_M_S
from ..data.registry import DataBlockRegistry
from ..materials.river_rock import get_river_rock_material
from ..materials.water import get_spray_material
from ..nodes import river_stones
from ..nodes.camera_view import compute_apparent_distance_m, read_camera_view
from ..nodes.expressions import SocketExpression
from ..nodes.node_builder import NodeBuilder
from ..nodes.river_steps import CASCADE, PROFILE_INPUTS, get_steps_group
from ..nodes.terrain_refinement import GEOMETRY, compute_refined_weight, sample_height_m, sample_water_map
from ..nodes.tree_definitions import define_node_group

EDGE_M, MAX_SUBDIVISION_COUNT = 0.5, 5
RADIUS_M, FADE_START_M, VIEW_MARGIN_M = 150.0, 110.0, 10.0
HALVING_DISTANCES_M = (80.0, 45.0)  # Within each, the edges are halved once more.
MIN_RIVER_SPEED_M_S = 0.3  # Lakes drift more slowly.
SPRAY_PER_M2, SPRAY_RADIUS_M = 500.0, 0.009
UP = (0.0, 0.0, 1.0)


def _raise_vertices(builder: NodeBuilder, mesh: SocketExpression, rise_m: SocketExpression) -> SocketExpression:
    return builder.add_node("GeometryNodeSetPosition", {0: mesh, "Offset": builder.read_named_vector("up") * rise_m})


def _split_faces(builder: NodeBuilder, mesh: SocketExpression, weight: SocketExpression) -> SocketExpression:
    """Return the faces that have a vertex with a positive `weight`. The output "Inverted" has the others."""
    selection = builder.add_node("GeometryNodeFieldOnDomain", {0: weight}).apply_math("GREATER_THAN", 0.0)
    return builder.add_node("GeometryNodeSeparateGeometry", {0: mesh, 1: selection}, domain="FACE")


def _sample_flow(registry: DataBlockRegistry, builder: NodeBuilder) -> tuple[SocketExpression, SocketExpression]:
    """Return the fields of the velocity in meters per second, and of the gradient."""
    flow = sample_water_map(registry, builder, "Flow")
    return (flow - 0.5) * (2 * MAX_FLOW_M_S, 2 * MAX_FLOW_M_S, 0.0), 1.0 - flow["Alpha"]


@define_node_group("River Level", GEOMETRY, GEOMETRY, True, "GeometryNodeTree")
def _get_lowering_group(
    registry: DataBlockRegistry, builder: NodeBuilder, mesh: SocketExpression
) -> list[SocketExpression]:
    """Lowers a draped river into its bed, where the rendered ground has one"""
    mesh = builder.store_attribute(
        mesh,
        "river_rise_m",
        builder.read_named_attribute("draping_m") * compute_refined_weight(registry, builder) * -1.0,
    )
    rise_m = builder.read_named_attribute("river_rise_m")
    mesh = builder.store_attribute(mesh, "flat_m", builder.read_named_vector("flat_m") + rise_m * UP)
    mesh = builder.store_attribute(mesh, "depth_m", builder.read_named_attribute("depth_m") + rise_m)
    return [_raise_vertices(builder, mesh, rise_m)]


@define_node_group("River Subdivision", GEOMETRY, GEOMETRY, False, "GeometryNodeTree")
def _get_subdivision_group(
    registry: DataBlockRegistry, builder: NodeBuilder, faces: SocketExpression
) -> list[SocketExpression]:
    """Subdivides the faces, and stores the smooth fields. Their weight is 0 on the border"""
    is_border = builder.add_node("GeometryNodeInputMeshEdgeNeighbors").apply_math("LESS_THAN", 1.5)
    border = builder.add_node("GeometryNodeFieldOnDomain", {0: is_border}, domain="EDGE")
    mesh = builder.store_attribute(faces, "river_weight", border.apply_math("LESS_THAN", 0.01))
    area_inputs = {0: faces, "Attribute": builder.add_node("GeometryNodeInputMeshFaceArea")}
    area_m2 = builder.add_node("GeometryNodeAttributeStatistic", area_inputs, domain="FACE")["Min"]
    level = (2.0 * area_m2 / EDGE_M**2).apply_math("LOGARITHM", 4.0).apply_math("ROUND")
    mesh = builder.add_node(
        "GeometryNodeSubdivideMesh", {0: mesh, 1: level.apply_math("MINIMUM", MAX_SUBDIVISION_COUNT)}
    )
    fade = compute_apparent_distance_m(read_camera_view(registry, builder)).smoothstep(RADIUS_M, FADE_START_M)
    weight, flat_m = builder.read_named_attribute("river_weight"), builder.read_named_vector("flat_m")
    velocity_m_s, gradient = _sample_flow(registry, builder)
    true_depth_m = flat_m @ UP - sample_height_m(registry, builder)
    for name, value in {
        "river_weight": weight.smoothstep(0.0, 0.3) * fade * compute_refined_weight(registry, builder),
        "depth_m": weight.map_range(0.0, 1.0, builder.read_named_attribute("depth_m"), true_depth_m),
        "river_velocity": velocity_m_s,
        "river_gradient": gradient,
        "river_bend_m": (builder.sample_noise(flat_m, 10.0, 2.5, 0.5, noise_dimensions="2D") - 0.5) * 13.0,
        "river_chute": builder.sample_noise(flat_m + 31.0, 3.3, 1.0, noise_dimensions="2D").map_range(0.38, 0.6),
    }.items():
        mesh = builder.store_attribute(mesh, name, value)
    return [mesh]


def _evaluate_steps(registry: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    values = (
        builder.read_named_vector("flat_m") @ UP,
        *map(builder.read_named_attribute, ("depth_m", "river_gradient", "river_bend_m", "river_chute")),
    )
    inputs = dict(zip(PROFILE_INPUTS, values, strict=True))
    return builder.add_group(get_steps_group(registry), inputs)


@define_node_group("River Stone Points", GEOMETRY, GEOMETRY, True, "GeometryNodeTree")
def _get_stone_points_group(
    registry: DataBlockRegistry, builder: NodeBuilder, mesh: SocketExpression
) -> list[SocketExpression]:
    """Some of the vertices, as points on the stepped surface. Most are on lips and in steep reaches"""
    steps = _evaluate_steps(registry, builder)
    depth_m, gradient, weight = map(builder.read_named_attribute, ("depth_m", "river_gradient", "river_weight"))
    flat_m = builder.read_named_vector("flat_m")
    random_selection, random_size, _ = builder.sample_cell_noise(flat_m * (1.0, 1.0, 0.0)).separate_xyz()
    clusters = builder.sample_noise(flat_m, 9.0, 1.0, noise_dimensions="2D").smoothstep(0.45, 0.65, 0.15, 2.0)
    ledge = steps["Ledge"].smoothstep(-0.3, 0.1)
    density_per_m2 = clusters * gradient.map_range(0.0, 0.15, 0.04, 0.11) + ledge * depth_m.map_range(
        0.6, 0.1, 0.05, 0.45
    )
    density_per_m2 *= depth_m.smoothstep(-0.5, -0.1) * depth_m.smoothstep(2.0, 1.0)
    density_per_m2 *= builder.read_named_vector("river_velocity").apply_math("LENGTH").smoothstep(0.1, 0.5)
    radius_m = (0.24 + 0.7 * random_size.apply_math("POWER", 2.5)) * gradient.map_range(0.0, 0.4, 0.85, 1.1)
    point_inputs = {
        0: mesh,
        "Selection": random_selection.apply_math("LESS_THAN", density_per_m2 * EDGE_M**2 * weight.apply_math("CEIL")),
        "Radius": radius_m * weight,
    }
    points = _raise_vertices(
        builder, builder.add_node("GeometryNodeMeshToPoints", point_inputs), steps["Water"] * weight
    )
    # A stone on a ledge is embedded in it.
    bed_m = (steps["Ledge"] - 0.35).apply_math("MAXIMUM", depth_m * -1.0)
    return [builder.store_attribute(points, "depth_m", steps["Water"] * weight - bed_m)]


@define_node_group("River Ledges", GEOMETRY, GEOMETRY, True, "GeometryNodeTree")
def _get_ledges_group(_: DataBlockRegistry, builder: NodeBuilder, mesh: SocketExpression) -> list[SocketExpression]:
    """The rock under the pools of a mesh that has the attribute "river_offsets" (water, ledge, run)"""
    water_m, ledge_m, _run_m = builder.read_named_vector("river_offsets").separate_xyz()
    depth_m, weight = map(builder.read_named_attribute, ("depth_m", "river_weight"))
    faces = _split_faces(builder, mesh, (ledge_m + depth_m).apply_math("GREATER_THAN", -0.25) * weight)
    block_inputs = {"Vector": builder.read_named_vector("flat_m"), "Scale": 0.7, "Smoothness": 0.3}
    blocks = builder.add_node("ShaderNodeTexVoronoi", block_inputs, voronoi_dimensions="2D", feature="SMOOTH_F1")
    height_m = ledge_m + blocks["Color"] @ (0.55, 0.0, 0.0) - 0.45 * blocks - 0.12
    height_m = weight.map_range(0.0, 1.0, -0.3 - depth_m, height_m)
    faces = builder.store_attribute(faces, "freeboard_m", height_m - water_m)
    return [_raise_vertices(builder, faces, builder.read_named_attribute("freeboard_m") + water_m)]


@define_node_group("River Surface", GEOMETRY | {"Stones": "Geometry"}, GEOMETRY, True, "GeometryNodeTree")
def _get_surface_group(
    registry: DataBlockRegistry, builder: NodeBuilder, mesh: SocketExpression
) -> list[SocketExpression]:
    """Displaces the water, and stores the attributes that its material reads"""
    steps, stones = _evaluate_steps(registry, builder), mesh["Stones"]
    water_m, ledge_m, run_m = builder.read_named_vector("river_offsets").separate_xyz()
    flat_m, velocity_m_s, up = (builder.read_named_vector(name) for name in ("flat_m", "river_velocity", "up"))
    depth_m, weight = map(builder.read_named_attribute, ("depth_m", "river_weight"))
    direction, speed_m_s = velocity_m_s.apply_math("NORMALIZE"), velocity_m_s.apply_math("LENGTH")
    wake = builder.add_group(river_stones.get_current_group(registry), {0: stones, 1: direction})
    aeration = (steps["Aeration"] * (1.0 - 0.3 * steps["Sheet"])).apply_math(
        "MAXIMUM", wake * speed_m_s.map_range(0.3, 2.5, 0.25, 0.7)
    )
    mesh = builder.store_attribute(mesh, "detail", builder.combine_xyz(1.0, aeration, steps["Sheet"]) * weight)
    mesh = builder.store_attribute(mesh, "lip_m", flat_m - direction * run_m + water_m * UP)
    _weight, aeration, sheet = builder.read_named_vector("detail").separate_xyz()
    seconds = builder.add_node("GeometryNodeInputSceneTime") * builder.read_uniform("waves_speed")
    turbulence = builder.sample_noise(flat_m + seconds * UP, 0.8, 2.0) - 0.5
    amplitude_m = aeration * (1.0 - sheet) * 0.55 + weight * speed_m_s * 0.025
    mesh = _raise_vertices(builder, mesh, water_m + turbulence * amplitude_m * depth_m.smoothstep(0.0, 0.3))
    ledge_depth_m = (water_m - ledge_m).apply_math("MAXIMUM", 0.25)
    mesh = builder.store_attribute(mesh, "depth_m", (depth_m + water_m).apply_math("MINIMUM", ledge_depth_m + 0.3))
    mesh = builder.store_attribute(mesh, "flat_m", flat_m + wake["Deflection"] * weight)
    normal_weight = weight * builder.read_named_attribute("river_gradient").smoothstep(0.0, CASCADE[1][1], 0.4, 1.0)
    return [builder.store_attribute(mesh, "up", normal_weight.lerp(up, builder.add_node("GeometryNodeInputNormal")))]


@define_node_group("River Spray", GEOMETRY, GEOMETRY, True, "GeometryNodeTree")
def _get_spray_group(_: DataBlockRegistry, builder: NodeBuilder, surface: SocketExpression) -> list[SocketExpression]:
    """A point cloud of droplets above the most aerated water, which is at the foot of each sheet"""
    _weight, aeration, sheet = builder.read_named_vector("detail").separate_xyz()
    strength = aeration.smoothstep(0.72, 1.0) * (1.0 - 0.8 * sheet) * builder.read_uniform("waves_foam") * 2.0
    size = builder.read_named_attribute("river_gradient").map_range(0.2, 0.33, 0.3, 1.0)
    points = builder.add_node(
        "GeometryNodeDistributePointsOnFaces", {0: surface, "Density": strength * size * SPRAY_PER_M2}
    )
    random = builder.sample_cell_noise(builder.read_named_vector("flat_m"))
    height_m = random.separate_xyz()[0].apply_math("POWER", 3.0) * size
    points = builder.add_node("GeometryNodeSetPosition", {0: points, "Offset": height_m * UP})
    return [builder.add_node("GeometryNodeSetPointRadius", {0: points, "Radius": SPRAY_RADIUS_M * (1.3 - height_m)})]


@define_node_group("River Detail", GEOMETRY, GEOMETRY, False, "GeometryNodeTree")
def get_river_detail_group(
    registry: DataBlockRegistry, builder: NodeBuilder, water: SocketExpression
) -> list[SocketExpression]:
    """Gives the rivers near the camera pools, waterfalls, stones and spray, where the ground is refined"""

    def apply_group(get_group: Callable[[DataBlockRegistry], NodeTree], *inputs: SocketExpression) -> SocketExpression:
        return builder.add_group(get_group(registry), dict(enumerate(inputs)))

    view, water = read_camera_view(registry, builder), apply_group(_get_lowering_group, water)
    distance_m, is_natural = compute_apparent_distance_m(view), builder.read_uniform("natural")
    is_near = distance_m.apply_math("LESS_THAN", RADIUS_M) * view["Outside"].apply_math("LESS_THAN", VIEW_MARGIN_M)
    is_river = _sample_flow(registry, builder)[0].apply_math("LENGTH").apply_math("GREATER_THAN", MIN_RIVER_SPEED_M_S)
    faces = _split_faces(builder, water, is_near * is_river * is_natural * compute_refined_weight(registry, builder))
    mesh, steps, parts = apply_group(_get_subdivision_group, faces), _evaluate_steps(registry, builder), []
    stones = apply_group(_get_stone_points_group, mesh)
    gradient, depth_m, weight = map(builder.read_named_attribute, ("river_gradient", "depth_m", "river_weight"))
    for halving_distance_m in HALVING_DISTANCES_M:
        # Water without steps needs half the resolution.
        limit_m = gradient.map_range(0.0, CASCADE[1][0], 0.3, 1.0) * halving_distance_m
        is_finer = distance_m.apply_math("LESS_THAN", limit_m) * depth_m.apply_math("GREATER_THAN", -0.7)
        finer_faces = _split_faces(builder, mesh, is_finer)
        parts.append(finer_faces["Inverted"])
        mesh = builder.add_node("GeometryNodeSubdivideMesh", {0: finer_faces})
    offsets_m = builder.combine_xyz(steps["Water"] * weight, steps["Ledge"], steps["Run"])
    mesh = builder.store_attribute(builder.join_geometry(mesh, *parts), "river_offsets", offsets_m)
    surface = apply_group(_get_surface_group, mesh, stones)
    ledges = builder.add_node("GeometryNodeGeometryToInstance", {0: apply_group(_get_ledges_group, mesh)})
    rocks, spray = (
        builder.add_node("GeometryNodeSetMaterial", {0: geometry, "Material": get_material(registry)})
        for geometry, get_material in (
            (
                builder.join_geometry(ledges, apply_group(river_stones.get_instancing_group, stones)),
                get_river_rock_material,
            ),
            (apply_group(_get_spray_group, surface), get_spray_material),
        )
    )
    detailed = builder.join_geometry(faces["Inverted"], surface, rocks, spray)
    face_count = builder.add_node("GeometryNodeAttributeDomainSize", {0: faces})["Face Count"]
    geometry = builder.select_geometry(face_count, water, detailed)
    return [builder.add_node("GeometryNodeRemoveAttribute", {0: geometry, 1: "Wildcard", "Name": "river_*"})]
