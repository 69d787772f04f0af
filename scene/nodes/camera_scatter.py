"""Geometry Nodes that scatter detail models on the terrain in view of the camera, in renders only.

At grazing angles a texture appears flat at any resolution, whereas geometry has a silhouette and casts shadows.
"""

import bpy
import numpy as np

from ...proxies.primitives import Proxy, merge_proxies
from ..data.mesh_arrays import create_mesh_from_arrays, set_attribute
from ..data.registry import DataBlockRegistry
from .camera_view import compute_apparent_distance_m, read_camera_view
from .expressions import SocketExpression
from .near_ground import cast_ray_down, read_relative_object
from .node_builder import NodeBuilder
from .road_clearance import compute_clearance_mask, compute_off_lot_mask
from .terrain_refinement import REFINED_ATTRIBUTE

SCATTER_INPUTS, SCATTER_OUTPUTS = (
    {"Models": "Geometry"} | dict.fromkeys(("Terrain", "Roads", "Fields", "Lots", "Render Ground"), "Object"),
    {"Instances": "Geometry"},
)
CLEARANCE_M = 1.6  # From a model's center to a road or a field.
VIEW_MARGIN_M = 20.0  # Outside the view cone, for models that extend into it or cast shadows there.


def create_models_mesh(name: str, models: list[Proxy], smooth: bool = False) -> bpy.types.Mesh:
    """Join `models` into one mesh, whose "model" attribute is the index of each vertex's model."""
    joined = merge_proxies(models)
    mesh = create_mesh_from_arrays(name, joined.vertices_m, joined.triangles, smooth)
    set_attribute(mesh, "tint", joined.colors)
    set_attribute(mesh, "foliage", joined.foliage)
    set_attribute(mesh, "model", np.repeat(np.arange(len(models)), [len(model.vertices_m) for model in models]))
    return mesh


def split_models(builder: NodeBuilder, models: SocketExpression) -> SocketExpression:
    """Return an instance of each model of a mesh from `create_models_mesh`."""
    return builder.add_node(
        "GeometryNodeSplitToInstances", {0: models, "Group ID": builder.read_named_attribute("model")}
    )


def restrict_to_renders(builder: NodeBuilder, geometry: SocketExpression) -> SocketExpression:
    """Return `geometry` in renders of the natural color style. Otherwise it is not evaluated."""
    is_disabled = builder.add_node("GeometryNodeIsViewport") + builder.read_uniform("natural").apply_math(
        "LESS_THAN", 0.5
    )
    return builder.add_node("GeometryNodeSwitch", {0: is_disabled, 1: geometry}, input_type="GEOMETRY")


class CameraScatter:
    """Points distributed on the terrain in view of the camera, with the terrain's attributes.

    `density_per_m2`, `min_distance_m` and `max_distance_m` apply to cells of up to 2 m. For larger cells, all lengths
    are multiplied by (cell_m / 2) ** `scale_exponent`. `position_m` and `distance_m` are divided by that factor.
    A long lens shortens `distance_m` as much as it magnifies.
    """

    def __init__(
        self,
        registry: DataBlockRegistry,
        builder: NodeBuilder,
        group_input: SocketExpression,
        density_per_m2: float,
        min_distance_m: float,
        max_distance_m: float,
        scale_exponent: float,
    ) -> None:
        self.builder, self.models = builder, group_input
        view, terrain = read_camera_view(registry, builder), read_relative_object(builder, group_input["Terrain"])
        position = builder.add_node("GeometryNodeInputPosition")
        self.length_scale = (
            (builder.read_uniform("cell_m") / 2.0).apply_math("MAXIMUM", 1.0).apply_math("POWER", scale_exponent)
        )
        self.position_m = position / self.length_scale
        self.distance_m = compute_apparent_distance_m(view) / self.length_scale
        self.camera_distance_m = view["Distance"]
        self.random_values = builder.add_node("ShaderNodeTexWhiteNoise", {0: position})["Color"].separate_xyz()
        near_fade = (view["Distance"] / self.length_scale).smoothstep(min_distance_m, 3.0 * min_distance_m)
        self.distance_fade = near_fade * self.distance_m.smoothstep(max_distance_m, 0.75 * max_distance_m)
        # A face is selected by its center.
        margin_m = VIEW_MARGIN_M * self.length_scale + builder.read_uniform("edge_m")
        is_in_view = self.distance_m.apply_math("LESS_THAN", max_distance_m) * view["Outside"].apply_math(
            "LESS_THAN", margin_m
        )
        # Use a uniform density and cull points afterward, so that their positions do not change as the camera moves.
        inputs = {
            0: restrict_to_renders(builder, terrain["Geometry"]),
            "Selection": is_in_view,
            "Density": density_per_m2 / (self.length_scale * self.length_scale),
        }
        self.points = builder.add_node("GeometryNodeDistributePointsOnFaces", inputs)

    def instance_on_points(
        self,
        selection: SocketExpression,
        model_index: SocketExpression,
        rotation: SocketExpression,
        scale: SocketExpression,
        tone: SocketExpression,
    ) -> SocketExpression:
        """Instance the model `model_index` on each point in `selection`, and store `tone` for the material."""
        builder, tone_inputs = self.builder, {0: self.points, "Name": "tone", "Value": tone}
        is_off_road, is_off_field = (
            compute_clearance_mask(builder, self.models[name], CLEARANCE_M * self.length_scale)
            for name in ("Roads", "Fields")
        )
        instance_inputs = {
            "Points": builder.add_node("GeometryNodeStoreNamedAttribute", tone_inputs, data_type="FLOAT_VECTOR"),
            "Selection": selection
            * self.distance_fade.apply_math("GREATER_THAN", 0.05)
            * is_off_road
            * is_off_field
            * compute_off_lot_mask(builder, self.models["Lots"]),
            "Instance": split_models(builder, self.models),
            "Pick Instance": True,
            "Instance Index": model_index,
            "Rotation": rotation,
            "Scale": self.length_scale * self.distance_fade * scale,
        }
        return builder.add_node("GeometryNodeInstanceOnPoints", instance_inputs)

    def snap_to_ground(self, instances: SocketExpression) -> SocketExpression:
        """Move `instances` from the base mesh onto the refined faces, where there are any."""
        builder = self.builder
        face_inputs = {
            0: read_relative_object(builder, self.models["Render Ground"])["Geometry"],
            1: builder.read_named_attribute(REFINED_ATTRIBUTE, "BOOLEAN"),
        }
        faces = builder.add_node("GeometryNodeSeparateGeometry", face_inputs, domain="FACE")
        hit = cast_ray_down(builder, faces, builder.add_node("GeometryNodeInputPosition"))
        inputs = {0: instances, "Selection": hit["Is Hit"], "Position": hit["Hit Position"]}
        return builder.add_node("GeometryNodeSetPosition", inputs)
