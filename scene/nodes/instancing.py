"""Geometry Nodes that instance a model on each point, with levels of detail for the proxies."""

from typing import Any

from ..data.registry import DataBlockRegistry
from .camera_view import compute_apparent_distance_m, read_camera_view
from .expressions import SocketExpression
from .node_builder import NodeBuilder
from .plant_levels import get_levels_group
from .terrain_refinement import compute_refined_weight
from .tree_definitions import define_node_group

INSTANCING_INPUTS = {
    "Points": "Geometry",
    "Proxy": "Object",
    "Object": "Object",
    "Collection": "Collection",
    "Pick One": "Bool",
    "Viewport Share": "Float",
    "Detail": "Float",
    "Settle": "Bool",
    "Levels": "Object",
}
REFINE_DISTANCE_M, REFINED_LEAF_COUNT = 125.0, 7  # Within this distance, each leaf is split into this many.
SIMPLIFIED_LEVEL_COUNT = 5  # One for each doubling of the distance, from 2 * REFINE_DISTANCE_M.
MIN_LEAF_ANGLE_RAD = 0.0013  # Angular size of the smallest leaf: about two pixels of the preview render.


def _hash_position(builder: NodeBuilder) -> SocketExpression:
    """Return white noise hashed from the position, so that deleting a point does not affect the others."""
    return builder.add_node("ShaderNodeTexWhiteNoise", {0: builder.add_node("GeometryNodeInputPosition")})


def compute_member_index(builder: NodeBuilder) -> SocketExpression:
    """Return the index of the collection member for each point, before it wraps modulo the member count."""
    return _hash_position(builder)["Color"].separate_xyz()[1] * 10_000.0


@define_node_group(
    "Simplify", {"Mesh": "Geometry", "Grain": "Float"}, {"Mesh": "Geometry"}, tree_type="GeometryNodeTree"
)
def _get_simplify_group(
    registry: DataBlockRegistry, builder: NodeBuilder, group_input: SocketExpression
) -> list[SocketExpression]:
    """Replaces the leaves with fewer, larger ones of equal total area, and merges wood vertices according to Grain

    Cook et al. (2007), "Stochastic simplification of aggregate detail".
    """
    area = builder.add_node("GeometryNodeInputMeshFaceArea")
    is_isolated = builder.add_node("GeometryNodeInputMeshFaceNeighbors")["Face Count"].apply_math("LESS_THAN", 0.5)
    leaves = builder.add_node(
        "GeometryNodeSeparateGeometry", {0: group_input["Mesh"], "Selection": is_isolated}, domain="FACE"
    )
    total_area = builder.add_node("GeometryNodeAttributeStatistic", {0: leaves, "Attribute": area}, domain="FACE")[
        "Sum"
    ]
    keep_probability = (
        area / (group_input["Grain"] * group_input["Grain"]).apply_math("MINIMUM", total_area / 24.0)
    ).apply_math("MINIMUM", 1.0)
    kept_leaves = builder.add_node(
        "GeometryNodeDeleteGeometry",
        {0: leaves, "Selection": _hash_position(builder).apply_math("GREATER_THAN", keep_probability)},
        domain="FACE",
    )
    scaled_leaves = builder.add_node(
        "GeometryNodeScaleElements", {0: kept_leaves, "Scale": keep_probability.apply_math("INVERSE_SQRT")}
    )
    # The upper limit preserves the shape of rocks, which have no leaf area.
    merge_distance_m = (group_input["Grain"] * 0.5).apply_math("MINIMUM", total_area.map_range(0.0, 200.0, 0.5, 1.7))
    return [
        builder.join_geometry(
            scaled_leaves,
            builder.add_node("GeometryNodeMergeByDistance", {0: leaves["Inverted"], "Distance": merge_distance_m}),
        )
    ]


@define_node_group("Refine", {"Mesh": "Geometry"}, {"Mesh": "Geometry"}, tree_type="GeometryNodeTree")
def _get_refine_group(
    registry: DataBlockRegistry, builder: NodeBuilder, mesh: SocketExpression
) -> list[SocketExpression]:
    """Replaces each leaf with a cluster of smaller leaves"""
    foliage = builder.read_named_attribute("foliage")
    leaves = builder.add_node(
        "GeometryNodeSeparateGeometry", {0: mesh, 1: foliage.apply_math("GREATER_THAN", 0.95)}, domain="FACE"
    )
    # Duplicating faces would lose their material.
    leaf_instance = builder.add_node("GeometryNodeGeometryToInstance", {0: leaves})
    copies = builder.add_node(
        "GeometryNodeDuplicateElements", {0: leaf_instance, "Amount": REFINED_LEAF_COUNT}, domain="INSTANCE"
    )
    small_leaves = builder.add_node(
        "GeometryNodeScaleElements",
        {0: builder.add_node("GeometryNodeRealizeInstances", {0: copies}), "Scale": REFINED_LEAF_COUNT**-0.5},
    )
    size_m = builder.add_node("GeometryNodeInputMeshFaceArea").apply_math("SQRT")
    leaf_jitter, vertex_jitter = (
        builder.add_node("ShaderNodeTexWhiteNoise", {"W": seed}, noise_dimensions="1D")["Color"] - 0.5
        for seed in (builder.add_node("GeometryNodeInputMeshIsland"), builder.add_node("GeometryNodeInputIndex"))
    )
    clusters = builder.add_node(
        "GeometryNodeSetPosition", {0: small_leaves, "Offset": (leaf_jitter * 4.5 + vertex_jitter * 0.7) * size_m}
    )
    return [builder.join_geometry(clusters, leaves["Inverted"])]


@define_node_group("Scatter", INSTANCING_INPUTS, {"Instances": "Geometry"}, tree_type="GeometryNodeTree")
def get_instancing_group(
    registry: DataBlockRegistry, builder: NodeBuilder, group_input: SocketExpression
) -> list[SocketExpression]:
    """Instances a model on each point, with the point's rotation and scale attributes"""

    def has_instances(geometry: SocketExpression) -> SocketExpression:
        return builder.add_node("GeometryNodeAttributeDomainSize", {0: geometry}, component="INSTANCES").apply_math(
            "MINIMUM", 1.0
        )

    def read_object_info(
        source: SocketExpression, space: str = "ORIGINAL", as_instance: bool = True
    ) -> SocketExpression:
        return builder.add_node(
            "GeometryNodeObjectInfo", {"Object": source, "As Instance": as_instance}, transform_space=space
        )

    # Apply the object's rotation and scale, which imported models rely on, but ignore its location.
    custom_object = read_object_info(group_input["Object"])
    transformed_object = builder.add_node(
        "GeometryNodeTransform",
        {0: custom_object["Geometry"], "Rotation": custom_object["Rotation"], "Scale": custom_object["Scale"]},
    )
    members = builder.add_node(
        "GeometryNodeCollectionInfo",
        {"Collection": group_input["Collection"], "Separate Children": group_input["Pick One"]},
    )
    origin = builder.add_node("FunctionNodeInputVector")
    centered_members = builder.add_node(
        "GeometryNodeSetPosition", {0: members, "Selection": group_input["Pick One"], "Position": origin}
    )
    has_members, has_object = has_instances(members), has_instances(transformed_object)
    model = builder.select_geometry(
        has_members,
        builder.select_geometry(has_object, read_object_info(group_input["Proxy"])["Geometry"], transformed_object),
        centered_members,
    )

    transform = {
        "Rotation": builder.read_named_attribute("rotation", "QUATERNION"),
        "Scale": builder.read_named_attribute("scale", "FLOAT"),
    }

    def instance_on_points(
        geometry: SocketExpression, selection: SocketExpression | bool, pick_inputs: dict[str, Any] | None = None
    ) -> SocketExpression:
        inputs = {"Points": group_input["Points"], "Selection": selection, "Instance": geometry}
        return builder.add_node("GeometryNodeInstanceOnPoints", inputs | transform | (pick_inputs or {}))

    is_viewport = builder.add_node("GeometryNodeIsViewport")
    is_visible = 1.0 - _hash_position(builder).apply_math(
        "LESS_THAN", is_viewport * (1.0 - group_input["Viewport Share"])
    )
    uniform_instances = instance_on_points(
        model,
        is_visible,
        {"Pick Instance": group_input["Pick One"] * has_members, "Instance Index": compute_member_index(builder)},
    )

    distance_m = compute_apparent_distance_m(read_camera_view(registry, builder)) / (
        group_input["Detail"] * transform["Scale"]
    )
    level = ((distance_m / REFINE_DISTANCE_M).apply_math("LOGARITHM", 2.0).apply_math("FLOOR") + 1.0).map_range(
        0, SIMPLIFIED_LEVEL_COUNT + 1, 0, SIMPLIFIED_LEVEL_COUNT + 1
    )
    mesh = read_object_info(group_input["Proxy"], as_instance=False)["Geometry"]
    refined = builder.add_node("GeometryNodeGroup", {0: mesh}, node_tree=_get_refine_group(registry))
    simplified_levels = [
        builder.add_node(
            "GeometryNodeGroup",
            {0: mesh, 1: MIN_LEAF_ANGLE_RAD * REFINE_DISTANCE_M * 2 ** (level_index + 1)},
            node_tree=_get_simplify_group(registry),
        )
        for level_index in range(SIMPLIFIED_LEVEL_COUNT)
    ]
    lod_instances = builder.join_geometry(
        *[
            instance_on_points(level_model, level.apply_math("COMPARE", level_index, 0.1))
            for level_index, level_model in enumerate([refined, model, *simplified_levels])
        ]
    )
    level_inputs = (group_input["Points"], mesh, group_input["Levels"], distance_m, compute_member_index(builder))
    levels = builder.add_node("GeometryNodeGroup", dict(enumerate(level_inputs)), node_tree=get_levels_group(registry))
    grown_instances = instance_on_points(levels, True, {"Pick Instance": True, "Instance Index": levels["Index"]})
    instances = builder.select_geometry(
        is_viewport + has_members + has_object + group_input["Detail"].apply_math("LESS_THAN", 1e-6),
        builder.select_geometry(levels["Is Current"], lod_instances, grown_instances),
        uniform_instances,
    )

    settle_m = builder.read_named_attribute("settle_m", "FLOAT_VECTOR") * (
        1.0 - compute_refined_weight(registry, builder)
    )
    translation_inputs = {"Translation": settle_m, "Local Space": False}
    return [
        builder.select_geometry(
            group_input["Settle"],
            instances,
            builder.add_node("GeometryNodeTranslateInstances", {0: instances, **translation_inputs}),
        )
    ]
