"""Angular stones on the talus slopes and at the foot of the cliffs near the camera."""

import bpy

from ....proxies.outcrops import make_scree_clusters
from ...data.registry import DataBlockRegistry
from ...nodes import camera_scatter
from ...nodes.expressions import SocketExpression
from ...nodes.node_builder import NodeBuilder
from ...nodes.tree_definitions import define_node_group


def create_mesh() -> bpy.types.Mesh:
    return camera_scatter.create_models_mesh("Scree", make_scree_clusters())


@define_node_group(
    "Scree Stones", camera_scatter.SCATTER_INPUTS, camera_scatter.SCATTER_OUTPUTS, tree_type="GeometryNodeTree"
)
def get_scatter_group(
    registry: DataBlockRegistry, builder: NodeBuilder, group_input: SocketExpression
) -> list[SocketExpression]:
    """Scatters stones on sediment and rock, below the angle of repose"""
    scatter = camera_scatter.CameraScatter(
        registry, builder, group_input, density_per_m2=1.6, min_distance_m=0.9, max_distance_m=100.0, scale_exponent=0.0
    )
    random_selection, random_model, random_size = scatter.random_values
    rock, sediment, water, slope_deg = map(builder.read_named_attribute, ("Rock", "Sediment", "Water", "slope_deg"))
    # Fallen stones collect in tongues, and roll some way into the grass.
    tongues = builder.sample_noise(scatter.position_m * (1.0, 1.0, 0.3), 7.0, 1.0).map_range(0.35, 0.6, 0.3, 1.0)
    probability = (rock + sediment * slope_deg.smoothstep(10.0, 22.0)).smoothstep(0.02, 0.7) * tongues
    probability *= slope_deg.smoothstep(50.0, 38.0) * water.smoothstep(0.5, 0.1)
    spin = builder.combine_xyz(0, 0, 40.0 * random_model)
    rotation = builder.add_node("FunctionNodeAlignRotationToVector", {0: spin, "Vector": scatter.points["Normal"]})
    instances = scatter.instance_on_points(
        random_selection.apply_math("LESS_THAN", probability),
        random_model * 100.0,
        rotation,
        0.6 + 1.4 * random_size.apply_math("POWER", 5.0),
        1.4 + 0.4 * random_model,
    )
    return [scatter.snap_to_ground(instances)]
