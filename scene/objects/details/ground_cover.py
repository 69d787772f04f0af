"""The forest floor, the banks and the meadow flowers around a camera near the ground, in renders only."""

import bpy
import numpy as np

from ....proxies.plants import understory
from ...data.mesh_arrays import set_attribute
from ...data.registry import DataBlockRegistry
from ...materials.proxies import get_proxy_material
from ...nodes import camera_scatter, near_ground
from ...nodes.camera_view import cull_points
from ...nodes.expressions import SocketExpression
from ...nodes.node_builder import NodeBuilder
from ...nodes.road_clearance import compute_clearance_mask, compute_off_lot_mask
from ...nodes.tree_definitions import define_node_group

SPACING_M, DENSE_RADIUS_M = 0.45, 13.0
VIEW_MARGIN_M = 6.0  # For the shadows of saplings and reeds.
LARGE_FRACTION = 0.13  # Of the points. These do not thin out with the distance, and get the large models.
CLEARANCE_M = 0.7  # From a small model's center to a road or a field.
MAX_LOG_GAP_M = 0.1  # Between the ground and either end of a log.
NEEDLE_DISTANCES_M = (9.0, 5.0)  # From a conifer, for no needles and for needles only.
HABITAT_INPUTS = {"Water": "Object", "Sea": "Object", "Water Tiles": "Collection", "Conifers": "Object"}
HABITATS = dict.fromkeys(("Forest", "Meadow", "Marsh", "Shore", "Fresh", "Current", "Needles"), "Float")


def create_mesh() -> bpy.types.Mesh:
    models = understory.make_understory_models()
    mesh = camera_scatter.create_models_mesh("Ground Cover", [*models], smooth=True)
    set_attribute(mesh, "bark", np.concatenate([model.bark for model in models]))
    return mesh


def get_material(registry: DataBlockRegistry) -> bpy.types.Material:
    return get_proxy_material(registry, "bush")


@define_node_group(
    "Habitat",
    {"Faces": "Geometry"} | HABITAT_INPUTS,
    HABITATS | {"Normal": "Vector"},
    tree_type="GeometryNodeTree",
)
def _get_habitat_group(_: DataBlockRegistry, builder: NodeBuilder, faces: SocketExpression) -> list[SocketExpression]:
    """The weight of each habitat at a point. Shore is its height above nearby water, and Fresh is 0 beside the sea"""

    def sample_weights(*names: str) -> SocketExpression:
        return near_ground.cast_ray_down(builder, faces, builder.combine_xyz(*map(builder.read_named_attribute, names)))

    weights = sample_weights("ForestFloor", "Grass", "Mud")
    moisture, road, rock = sample_weights("moisture", "Road", "Rock").separate_xyz()
    water, sea = (near_ground.read_relative_object(builder, faces[name])["Geometry"] for name in ("Water", "Sea"))
    tile_inputs = {0: faces["Water Tiles"], "Separate Children": True}
    tiles = builder.add_node("GeometryNodeCollectionInfo", tile_inputs, transform_space="RELATIVE")
    # The nested instances are the rivers' stones.
    tiles = builder.add_node("GeometryNodeRealizeInstances", {0: tiles, "Realize All": False, "Depth": 1})
    water, position = builder.join_geometry(water, tiles), builder.add_node("GeometryNodeInputPosition")
    conifers = near_ground.read_relative_object(builder, faces["Conifers"])["Geometry"]
    nearest_fresh, nearest_sea, nearest_conifer = (
        builder.add_node("GeometryNodeProximity", {0: geometry}, target_element=element)
        for geometry, element in ((water, "FACES"), (sea, "FACES"), (conifers, "POINTS"))
    )
    fresh_distance_m, sea_distance_m, conifer_distance_m = (
        nearest["Distance"] + 999.0 * (1.0 - nearest["Is Valid"])
        for nearest in (nearest_fresh, nearest_sea, nearest_conifer)
    )
    offset_m = position - fresh_distance_m.apply_math("LESS_THAN", sea_distance_m).lerp(nearest_sea, nearest_fresh)
    has_water = nearest_fresh["Is Valid"].apply_math("MAXIMUM", nearest_sea["Is Valid"])
    # Only the refined surface of a river has this attribute.
    current_inputs = {0: water, "Value": builder.read_named_vector("lip_m").apply_math("LENGTH")}
    # Ground that is lower than the water is submerged only if the water's mesh is directly above it.
    run_m = (offset_m * (1.0, 1.0, 0.0)).apply_math("LENGTH") + 99.0 * (1.0 - has_water)
    shore_m = (offset_m @ (0.0, 0.0, 1.0)).apply_math("MAXIMUM", run_m.map_range(0.3, 0.6, -9.0, 0.0) + 0.15 * run_m)
    soil = (road + rock).map_range(0.5, 0.15)
    forest, grass, mud = (weights * soil * shore_m.map_range(0.05, 0.3)).separate_xyz()
    return [
        forest.smoothstep(0.25, 0.7),
        grass.smoothstep(0.5, 0.9) * moisture.smoothstep(0.1, 0.4),
        mud,
        shore_m,
        fresh_distance_m.apply_math("LESS_THAN", 6.0) * soil,
        builder.add_node("GeometryNodeSampleNearestSurface", current_inputs).apply_math("GREATER_THAN", 0.0),
        conifer_distance_m.smoothstep(*NEEDLE_DISTANCES_M),
        weights["Hit Normal"],
    ]


@define_node_group(
    "Cover Choice",
    HABITATS | {"Random": "Float", "Is Large": "Float", "Is Level": "Float"},
    {"Index": "Float"},
    tree_type="GeometryNodeTree",
)
def _get_choice_group(_: DataBlockRegistry, builder: NodeBuilder, forest: SocketExpression) -> list[SocketExpression]:
    """Draws the index of a model from the probabilities in each habitat. It is past the last model for bare ground"""
    meadow, marsh, shore_m, fresh = (forest[name] for name in ("Meadow", "Marsh", "Shore", "Fresh"))
    current, needles = forest["Current"], forest["Needles"]
    position = builder.add_node("GeometryNodeInputPosition")
    # Each species grows in drifts, where one channel of the noise is high.
    a, b, c = builder.sample_noise(position, 9.0, 2.0, 0.6)["Color"].separate_xyz()
    margin = shore_m.map_range(0.65, 0.2) * shore_m.map_range(-0.9, -0.3)
    waterside = fresh * margin * shore_m.map_range(-0.5, -0.2)
    gravel = margin * shore_m.map_range(0.4, 0.2) * (b - 0.1 * current).map_range(0.6, 0.45, 0.1, 0.85)
    large_models = {
        "log": forest * forest["Is Level"] * 0.012,
        "branch": forest * 0.06,
        "sapling": forest * c.map_range(0.45, 0.65, 0.008, 0.12),
        "fern": forest * a.map_range(0.44, 0.62, 0.04, 0.65),
        "reeds": waterside * b.map_range(0.56, 0.61) * (1.0 - 0.95 * current),
    }
    small_models = {
        "wet pebbles": gravel * shore_m.map_range(0.16, 0.08),
        "pebbles": gravel * shore_m.map_range(0.08, 0.16),
        "sedge": (waterside * shore_m.map_range(-0.1, 0.1) + marsh) * c.map_range(0.45, 0.62, 0.02, 0.3),
        "moss": forest * (b + 0.07 * needles).map_range(0.52, 0.62, 0.02, 0.4),
        "herbs": forest * c.map_range(0.52, 0.38, 0.03, 0.55) + 0.03 * meadow,
        "needles": forest * needles,
        "litter": forest * (1.0 - needles) * 0.7,
        "daisies": meadow * a.map_range(0.5, 0.64, 0.015, 0.35),
        "buttercups": meadow * b.map_range(0.5, 0.64, 0.02, 0.35),
        "cranesbills": meadow * a.map_range(0.44, 0.32, 0.005, 0.25),
        "tall grass": meadow * c.map_range(0.47, 0.64, 0.02, 0.4),
    }
    # Subtract the probabilities from the random value in turn, and count how many leave it positive.
    remainder, is_past = forest["Random"], []
    for name in understory.FACTORIES:
        remainder -= large_models[name] * forest["Is Large"] if name in large_models else small_models[name]
        is_past.append(remainder.apply_math("GREATER_THAN", 0.0))
    return [sum(is_past[1:], is_past[0])]


@define_node_group(
    "Ground Cover",
    camera_scatter.SCATTER_INPUTS | HABITAT_INPUTS,
    camera_scatter.SCATTER_OUTPUTS,
    tree_type="GeometryNodeTree",
)
def get_scatter_group(
    registry: DataBlockRegistry, builder: NodeBuilder, models: SocketExpression
) -> list[SocketExpression]:
    """Scatters litter, ferns, saplings, logs and moss in forests, reeds and pebbles on banks, and flowers in meadows"""

    def add_group(tree: bpy.types.NodeTree, *inputs: SocketExpression | float) -> SocketExpression:
        return builder.add_node("GeometryNodeGroup", dict(enumerate(inputs)), node_tree=tree)

    ground_group = near_ground.get_near_ground_group(registry)
    points = add_group(
        ground_group, models["Terrain"], SPACING_M, DENSE_RADIUS_M, LARGE_FRACTION, models["Render Ground"]
    )
    habitat = add_group(_get_habitat_group(registry), points["Faces"], *(models[name] for name in HABITAT_INPUTS))
    random_choice, random_angle, random_size = points["Random"].separate_xyz()
    distance_m = points["Distance"]
    position, spin = builder.add_node("GeometryNodeInputPosition"), builder.combine_xyz(0, 0, 40.0 * random_angle)

    def align_with(up: SocketExpression) -> SocketExpression:
        return builder.add_node("FunctionNodeAlignRotationToVector", {0: spin, "Vector": up}, axis="Z")

    scale, lying_rotation = 0.65 + 0.6 * random_size, align_with(habitat["Normal"])
    log_axis = builder.add_node("FunctionNodeRotateVector", {0: (understory.LOG_LENGTH_M / 2, 0, 0), 1: lying_rotation})
    first_gap_m, second_gap_m = (
        builder.add_node("GeometryNodeProximity", {0: points["Faces"], "Sample Position": end_m})["Distance"]
        for end_m in (position + log_axis * scale, position - log_axis * scale)
    )
    is_level = first_gap_m.apply_math("MAXIMUM", second_gap_m).apply_math("LESS_THAN", MAX_LOG_GAP_M)
    is_large = builder.read_named_attribute("rank").apply_math("LESS_THAN", LARGE_FRACTION)
    habitat_weights = (habitat[name] for name in HABITATS)
    choice = add_group(_get_choice_group(registry), *habitat_weights, random_choice, is_large, is_level)
    points = builder.store_attribute(cull_points(registry, builder, points, VIEW_MARGIN_M), "model", choice)
    index, names = builder.read_named_attribute("model"), list(understory.FACTORIES)

    is_upright = index.apply_math("COMPARE", names.index("fern"), 1.1)  # With the saplings and the reeds.
    clearance_m = CLEARANCE_M + index.map_range(2.0, 0.0, 0.0, understory.LOG_LENGTH_M / 2)
    selection = index.apply_math("LESS_THAN", len(names) - 0.5) * compute_off_lot_mask(builder, models["Lots"])
    for name in ("Roads", "Fields"):
        selection *= compute_clearance_mask(builder, models[name], clearance_m)
    # An upright model shrinks before it can hide the view.
    scale *= 1.0 - is_upright * distance_m.smoothstep(4.0, 1.5, 0.0, 0.7)
    tone = (random_angle - 0.5) * (0.45, 0.1, -0.1) + (random_size - 0.5) * 0.6
    instance_inputs = {
        "Points": builder.add_node(
            "GeometryNodeStoreNamedAttribute", {0: points, "Name": "tone", "Value": tone}, data_type="FLOAT_VECTOR"
        ),
        "Selection": selection,
        "Instance": camera_scatter.split_models(builder, models),
        "Pick Instance": True,
        "Instance Index": index,
        "Rotation": align_with(habitat["Normal"] + is_upright * (0.0, 0.0, 2.5)),
        "Scale": scale,
    }
    return [
        camera_scatter.restrict_to_renders(builder, builder.add_node("GeometryNodeInstanceOnPoints", instance_inputs))
    ]
