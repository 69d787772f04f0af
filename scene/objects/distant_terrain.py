"""The distant terrain around an inland world, and its forest. Neither is exported."""

from collections.abc import Iterator

import numpy as np

from ...core import World
from ...core.config.sections.rendering import EnvironmentSettings
from ...core.geometry.coordinate_systems import points_to_blender, rotations_to_blender
from ...core.geometry.sphere_projection import SphereProjection
from ...core.geometry.terrain_mesh import SurfaceMesh
from ...core.visualization import instance_attributes
from ...core.visualization.distant_terrain import DistantTerrain, DistantTrees
from ...core.visualization.render_data import RenderData
from ..data.mesh_arrays import create_mesh_from_arrays, create_surface_mesh, set_attribute
from ..data.registry import DataBlockRegistry
from ..data.stored_names import ASSET_NAME_KEY, SOURCE_CHECKSUM_KEY
from ..data.user_overrides import set_unless_overridden
from ..materials import terrain
from ..nodes import modifier_inputs
from ..nodes.expressions import SocketExpression
from ..nodes.node_builder import NodeBuilder
from ..nodes.tree_definitions import define_node_group
from .instances import list_point_objects
from .terrain import add_tangent_frames


@define_node_group(
    "Distant Woods",
    {"Points": "Geometry", "Like": "Object", "Asset": "Float"},
    {"Woods": "Geometry"},
    tree_type="GeometryNodeTree",
)
def _get_forest_group(_: DataBlockRegistry, builder: NodeBuilder, points: SocketExpression) -> list[SocketExpression]:
    """Instances the models of the Like object on the distant points whose asset index equals Asset"""
    source_instances = builder.add_node("GeometryNodeObjectInfo", {"Object": points["Like"]})["Geometry"]
    camera = builder.add_node(
        "GeometryNodeObjectInfo",
        {"Object": builder.add_node("GeometryNodeInputActiveCamera")},
        transform_space="RELATIVE",
    )
    # Each point copies the instance whose camera distance is closest to its own, to get the right level of detail.
    distance_key = builder.combine_xyz(
        builder.add_node("GeometryNodeInputPosition").apply_math("DISTANCE", camera["Location"]), 0.0, 0.0
    )
    source_keys = builder.add_node("GeometryNodeInstancesToPoints", {0: source_instances, "Position": distance_key})
    nearest_index = builder.add_node("GeometryNodeSampleNearest", {0: source_keys, "Sample Position": distance_key})
    identity_inputs = {0: source_instances, "Transform": builder.add_node("FunctionNodeCombineTransform")}
    models = builder.add_node("GeometryNodeSetInstanceTransform", identity_inputs)
    mesh = builder.add_node("GeometryNodeSeparateComponents", {0: points})
    inputs = {
        "Points": mesh,
        "Selection": builder.read_named_attribute("asset").apply_math("COMPARE", points["Asset"], 0.1),
        "Instance": models,
        "Pick Instance": True,
        "Instance Index": nearest_index,
        "Rotation": builder.read_named_attribute("rotation", "QUATERNION"),
        "Scale": builder.read_named_attribute("scale"),
    }
    return [builder.join_geometry(points, builder.add_node("GeometryNodeInstanceOnPoints", inputs))]


def _build_forest(registry: DataBlockRegistry, world: World, distant_forest: DistantTrees) -> None:
    attributes = {
        "tone": instance_attributes.compute_color_variation(world),
        "snow": instance_attributes.compute_snow_cover(world),
    }
    source_indices = distant_forest.source_indices
    flat_positions_m = distant_forest.planar_positions_m
    instances = world.instances
    projection = SphereProjection.from_world(world)
    mesh = create_mesh_from_arrays(
        "Distant Woods", points_to_blender(projection.project_points(flat_positions_m), world.grid)
    )
    set_attribute(
        mesh,
        "rotation",
        rotations_to_blender(projection.project_rotations(flat_positions_m, instances.rotation[source_indices])),
    )
    set_attribute(mesh, "scale", instances.scale[source_indices])
    set_attribute(mesh, "asset", instances.asset[source_indices].astype(np.float32))
    for name, values in attributes.items():
        set_attribute(mesh, name, values[source_indices])
    forest, node_group = registry.set_object_mesh("distant woods", "Distant Woods", mesh), _get_forest_group(registry)
    set_unless_overridden(forest, hide_viewport=True)
    for modifier in [existing for existing in forest.modifiers if getattr(existing, "node_group", None) == node_group]:
        forest.modifiers.remove(modifier)
    sources = {points.get(ASSET_NAME_KEY): points for points in list_point_objects(registry)}
    for asset_index in np.unique(instances.asset[source_indices]):
        name = list(world.assets)[asset_index]
        modifier = forest.modifiers.new(name, "NODES")
        # Blender evaluates even a disabled object while the registry refers to it.
        modifier.node_group, modifier.show_viewport = node_group, not forest.hide_viewport
        modifier_inputs.set_modifier_input(modifier, "Like", sources[name])
        modifier_inputs.set_modifier_input(modifier, "Asset", float(asset_index))


def _build_terrain(registry: DataBlockRegistry, world: World, distant_land: DistantTerrain) -> Iterator[None]:
    surface = SurfaceMesh(
        distant_land.planar_positions_m, distant_land.triangles, world.grid, SphereProjection.from_world(world)
    )
    source_positions_m = points_to_blender(np.insert(distant_land.source_positions_m, 1, 0.0, axis=1), world.grid)
    mesh = create_surface_mesh("Distant Land", surface, source_positions_m)
    yield
    add_tangent_frames(mesh, surface, distant_land.source_jacobians)
    set_unless_overridden(
        registry.set_object_mesh("distant land", "Distant Land", mesh, lambda: terrain.get_terrain_material(registry)),
        hide_select=True,
    )


def iter_build_steps(registry: DataBlockRegistry, world: World, render_data: RenderData) -> Iterator[None]:
    """Build the distant terrain and forest, or remove them if `render_data` has none. Yields between steps."""
    distant_land, forest = render_data.distant_terrain, render_data.distant_trees
    if not (distant_land and forest):
        registry.remove_object("distant land")
        registry.remove_object("distant woods")
        return
    if not registry.is_built_from("distant land", render_data.checksums.land):
        yield from _build_terrain(registry, world, distant_land)
        registry.get("distant land").data[SOURCE_CHECKSUM_KEY] = render_data.checksums.land
        yield
    _build_forest(registry, world, forest)
    yield


def apply_settings(registry: DataBlockRegistry, look: EnvironmentSettings) -> None:
    """Show or hide the distant terrain and forest according to `look.distant_land`."""
    if distant_land := registry.get("distant land"):
        set_unless_overridden(distant_land, hide_render=not look.distant_land, hide_viewport=not look.distant_land)
    if forest := registry.get("distant woods"):
        set_unless_overridden(forest, hide_render=not look.distant_land)
