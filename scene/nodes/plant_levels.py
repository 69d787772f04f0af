"""The library mesh of a grown plant, and the Geometry Nodes that instance its variants and levels of detail.

The library holds each spray's mesh once, and a loose vertex for each of its poses. Renders copy the sprays only for the
levels in use, which keeps the file small and Generate quick.
"""

from functools import lru_cache

import numpy as np

from ...core.visualization.instance_attributes import compute_snow_noise
from ...proxies.plants.mesh import PlantMesh, merge_plant_meshes
from ...proxies.plants.plant import LEVEL_COUNT, SPRAY_LEVEL_COUNT
from ...proxies.plants.species import MODEL_LEVEL, VARIANT_CROWDINGS, grow_plant
from ...proxies.plants.sprays import SprayPoses
from ..data.registry import DataBlockRegistry
from .expressions import SocketExpression
from .node_builder import NodeBuilder
from .tree_definitions import define_node_group

BASE_PART, SPRAY_PART, POSE_PART = range(3)  # The values of the attribute "part".
LEVEL_DISTANCES_M = (55.0, 160.0, 650.0)  # At which a tree of scale 1 changes to the next level.


def _convert_poses(poses: SprayPoses) -> PlantMesh:
    zeros = np.zeros_like(poses.origins_m)
    return PlantMesh(poses.origins_m, np.zeros((0, 3), int), poses.tints, zeros[:, 0], uv=zeros[:, :2], bark=zeros)


@lru_cache(maxsize=32)
def build_library_arrays(name: str, kind: str) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """Return the vertices, triangles and point attributes of an asset's library. It starts with the asset's model."""
    entries: list[tuple[int, int, PlantMesh]] = []
    pose_axes = []
    for variant in range(len(VARIANT_CROWDINGS)):
        plant = grow_plant(name, kind, variant)
        for level in sorted(range(LEVEL_COUNT), key=lambda level: level != MODEL_LEVEL):
            key = variant * LEVEL_COUNT + level
            entries.append((key, BASE_PART, plant.build_base_mesh(level)))
            if level < SPRAY_LEVEL_COUNT:
                entries += (key, SPRAY_PART, plant.get_spray_mesh(level)), (key, POSE_PART, _convert_poses(plant.poses))
                pose_axes.append(plant.poses.axes)
    keys, parts, meshes = zip(*entries, strict=True)
    mesh, vertex_counts = merge_plant_meshes([*meshes]), [len(mesh.vertices_m) for mesh in meshes]
    vertices_m, axes = mesh.vertices_m.astype(np.float32), np.zeros((len(mesh.vertices_m), 3, 3))
    axes[np.repeat(parts, vertex_counts) == POSE_PART] = np.concatenate(pose_axes)
    attributes = {
        "tint": mesh.colors,
        "foliage": mesh.foliage,
        "drift": compute_snow_noise(vertices_m),
        "bark": mesh.bark,
        "key": np.repeat(keys, vertex_counts),
        "part": np.repeat(parts, vertex_counts),
        "pose_y": axes[:, 1],
        "pose_z": axes[:, 2],
    }
    return (
        vertices_m,
        mesh.triangles.astype(np.int32),
        {key: values.astype(np.float32) for key, values in attributes.items()},
    )


def _compute_statistic(
    builder: NodeBuilder, geometry: SocketExpression, field: SocketExpression, domain: str = "POINT"
) -> SocketExpression:
    return builder.add_node("GeometryNodeAttributeStatistic", {0: geometry, "Attribute": field}, domain=domain)


def _compare_model(builder: NodeBuilder, model: SocketExpression, library: SocketExpression) -> SocketExpression:
    """Return 1 if `model` has the vertices, colors and material of the start of `library`, and otherwise 0."""
    signature = builder.add_node("GeometryNodeInputPosition") + builder.read_named_attribute("tint", "FLOAT_VECTOR")
    sample_inputs = {0: library, "Value": signature, "Index": builder.add_node("GeometryNodeInputIndex")}
    expected = builder.add_node("GeometryNodeSampleIndex", sample_inputs, data_type="FLOAT_VECTOR")
    is_model_vertex = builder.read_named_attribute("key").apply_math("COMPARE", MODEL_LEVEL, 0.1)
    vertex_count = builder.add_node("GeometryNodeAttributeDomainSize", {0: model})
    # Joining gives each distinct material an index of its own.
    material_index = builder.add_node("GeometryNodeInputMaterialIndex")
    difference = (
        _compute_statistic(builder, model, signature.apply_math("DISTANCE", expected))["Max"]
        + (_compute_statistic(builder, library, is_model_vertex)["Sum"] - vertex_count).apply_math("ABSOLUTE")
        + _compute_statistic(builder, builder.join_geometry(model, library), material_index, "FACE")["Range"]
    )
    return difference.apply_math("LESS_THAN", 1e-4) * vertex_count.apply_math("MINIMUM", 1.0)


def _assemble_levels(
    builder: NodeBuilder, library: SocketExpression, points: SocketExpression, point_key: SocketExpression
) -> SocketExpression:
    """Return one instance for each key of `library`, in order. Only those that `points` use get their sprays."""
    key, part, tint = (
        builder.read_named_attribute("key"),
        builder.read_named_attribute("part"),
        builder.read_named_attribute("tint", "FLOAT_VECTOR"),
    )

    def store_vector(geometry: SocketExpression, name: str, value: SocketExpression) -> SocketExpression:
        inputs = {0: geometry, "Name": name, "Value": value}
        return builder.add_node("GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT_VECTOR")

    def remove_attributes(geometry: SocketExpression, pattern: str) -> SocketExpression:
        return builder.add_node("GeometryNodeRemoveAttribute", {0: geometry, 1: "Wildcard", "Name": pattern})

    def select_part(index: int) -> SocketExpression:
        return builder.add_node("GeometryNodeSeparateGeometry", {0: meshes, 1: part.apply_math("COMPARE", index, 0.1)})

    def split_by_key(geometry: SocketExpression) -> SocketExpression:
        groups = builder.add_node("GeometryNodeSplitToInstances", {0: geometry, "Group ID": key})
        return builder.add_node(
            "GeometryNodeSortElements", {0: groups, "Sort Weight": groups["Group ID"]}, domain="INSTANCE"
        )

    meshes = remove_attributes(library, "pose_*")
    # Without attributes of their own, the sprays inherit those of their poses.
    sprays = store_vector(select_part(SPRAY_PART), "leaf_tint", tint)
    sprays = remove_attributes(remove_attributes(sprays, "tint"), "drift")
    point_cloud = builder.add_node("GeometryNodeMeshToPoints", {0: points})
    nearest_inputs = {0: point_cloud, "Group ID": point_key, "Sample Group ID": key}
    is_used = builder.add_node("GeometryNodeProximity", nearest_inputs, target_element="POINTS")["Is Valid"]
    y_axis, z_axis = (builder.read_named_attribute(name, "FLOAT_VECTOR") for name in ("pose_y", "pose_z"))
    copy_inputs = {
        "Points": library,
        "Selection": part.apply_math("COMPARE", POSE_PART, 0.1) * is_used,
        "Instance": split_by_key(sprays),
        "Pick Instance": True,
        "Instance Index": key - (key / LEVEL_COUNT).apply_math("FLOOR") * (LEVEL_COUNT - SPRAY_LEVEL_COUNT),
        "Rotation": builder.add_node("FunctionNodeAxesToRotation", {0: z_axis, 1: y_axis}, secondary_axis="Y"),
        "Scale": y_axis.apply_math("LENGTH"),
    }
    copies = remove_attributes(builder.add_node("GeometryNodeInstanceOnPoints", copy_inputs), "pose_*")
    foliage = builder.add_node("GeometryNodeRealizeInstances", {0: copies})
    foliage = store_vector(foliage, "tint", tint * builder.read_named_attribute("leaf_tint", "FLOAT_VECTOR"))
    return split_by_key(builder.join_geometry(select_part(BASE_PART), remove_attributes(foliage, "leaf_tint")))


@define_node_group(
    "Plant Levels",
    {"Points": "Geometry", "Model": "Geometry", "Library": "Object", "Distance": "Float", "Variant": "Float"},
    {"Levels": "Geometry", "Index": "Float", "Is Current": "Bool"},
    tree_type="GeometryNodeTree",
)
def get_levels_group(_: DataBlockRegistry, builder: NodeBuilder, points: SocketExpression) -> list[SocketExpression]:
    """Assembles a plant's variants and levels, and selects one per point. Is Current is off for an edited Model"""
    library = builder.add_node("GeometryNodeObjectInfo", {"Object": points["Library"]})["Geometry"]
    height_m = builder.add_node("GeometryNodeBoundBox", {0: points["Model"]})["Max"] @ (0.0, 0.0, 1.0)
    distance_m = points["Distance"] * height_m.map_range(2.0, 10.0, 1.8, 1.0)  # Bushes have smaller leaves.
    key = points["Variant"].apply_math("FLOOR").apply_math("MODULO", len(VARIANT_CROWDINGS)) * LEVEL_COUNT
    for threshold_m in LEVEL_DISTANCES_M:
        key += distance_m.apply_math("GREATER_THAN", threshold_m)
    return [_assemble_levels(builder, library, points, key), key, _compare_model(builder, points["Model"], library)]
