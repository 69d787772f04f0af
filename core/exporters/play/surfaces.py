"""The static meshes for scripts/surface.gd: water, road surfaces, fields, bridges and the distant terrain.

Each shader describes the attributes that it reads.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...geometry import ground_surfaces, water_mesh
from ...geometry.bridge_mesh import build_bridge_mesh
from ...geometry.draping import PatchFactories, merge_patches, sample_ground_m
from ...geometry.terrain_mesh import SurfaceMesh
from ...numerics.array_types import FloatArray
from ...raster.normals import UP
from ...visualization.distant_terrain import TerrainExtension
from ...visualization.water_maps import compute_water_maps
from ...visualization.water_textures import get_map_step
from ...world import World
from ..formats.godot_scene import make_constructor
from .meshes import VertexArrays, convert_proxy_arrays, pack_colors
from .project import PlayProject
from .terrain import sample_terrain_m

CHUNK_SIZE_M = 256.0
DRAPED_DISTANCE_M = 900.0  # Beyond it, the terrain's color map shows the roads and fields.
MIN_CLEARANCE_M = 0.03


def _make_water_arrays(world: World, meshes: dict[bool, SurfaceMesh]) -> list[VertexArrays]:
    """`meshes` has the rivers and lakes at the key True, and the sea at False."""
    step = get_map_step(world.grid)
    maps, chunks = compute_water_maps(world, step), []
    for is_inland, mesh in meshes.items():
        samples = tuple(indices // step for indices in mesh.nearest_samples)
        colors = np.tile([0.0, is_inland, 0.0, 1.0], (len(mesh.flat_m), 1))
        colors[:, 0] = maps.whitewater[samples] * is_inland
        flow_m_s = maps.flow_m_s[samples] if is_inland else np.full((len(colors), 2), 0.5)
        attributes = {"vertices": mesh.flat_m, "normals": mesh.compute_normals(), "colors": colors, "uv": flow_m_s}
        arrays = VertexArrays(mesh.triangles, attributes)
        chunks += arrays.split_chunks(world.grid.span_m / 4) if is_inland else [arrays]
    return chunks


def _drape_patches(
    world: World, plan_patches: Callable[[World], PatchFactories]
) -> tuple[SurfaceMesh, dict[str, FloatArray]]:
    """Return the patches on the full-resolution ground, raised where Godot's triangles differ from the scene's."""
    world = replace(world, recipe=world.recipe.changed({"grid.mesh_step": 1}))
    mesh, attributes = merge_patches(world, [make_patch() for make_patch in plan_patches(world).values()])
    points_m = mesh.flat_m
    terrain_m = sample_terrain_m(world, points_m[:, 0], points_m[:, 2])
    clearance_m = np.minimum(points_m[:, 1] - sample_ground_m(world, points_m[:, ::2]), 0.15)
    points_m[:, 1] = np.maximum(points_m[:, 1], terrain_m + clearance_m)
    edges = np.stack([mesh.triangles.ravel(), np.roll(mesh.triangles, 1, axis=1).ravel()])
    east_m, middle_m, south_m = points_m[edges].mean(axis=0).T
    lift_m = np.zeros(len(points_m))
    np.maximum.at(
        lift_m, edges.ravel(), np.tile(sample_terrain_m(world, east_m, south_m) + MIN_CLEARANCE_M - middle_m, 2)
    )
    points_m[:, 1] += lift_m
    return mesh, attributes


def _split_draped_mesh(mesh: SurfaceMesh, uv: FloatArray, colors: FloatArray) -> list[VertexArrays]:
    a, b, c = mesh.flat_m[mesh.triangles].swapaxes(0, 1)
    normals = np.tile(np.multiply(UP, 1e-9), (len(uv), 1))
    np.add.at(normals, mesh.triangles, np.cross(b - a, c - a)[:, None])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    arrays = VertexArrays(mesh.triangles, {"vertices": mesh.flat_m, "normals": normals, "colors": colors, "uv": uv})
    return arrays.split_chunks(CHUNK_SIZE_M)


def _make_road_arrays(world: World) -> list[VertexArrays]:
    mesh, attributes = _drape_patches(world, ground_surfaces.plan_road_patches)
    colors = np.column_stack([attributes["finish"], attributes["bank"]])
    return _split_draped_mesh(mesh, attributes["local_m"][:, 1:], colors)


def _make_field_arrays(world: World) -> list[VertexArrays]:
    mesh, attributes = _drape_patches(world, ground_surfaces.plan_field_patches)
    colors = pack_colors(attributes["tint"], attributes["crop"][:, 0])
    return _split_draped_mesh(mesh, attributes["local_m"][:, 1:], colors)


def _make_distant_arrays(extension: TerrainExtension) -> list[VertexArrays]:
    terrain = extension.build_terrain()
    normals = np.broadcast_to(UP, terrain.planar_positions_m.shape)
    attributes = {"vertices": terrain.planar_positions_m, "normals": normals, "uv": terrain.source_positions_m}
    return [VertexArrays(terrain.triangles, attributes)]


def add_surfaces(project: PlayProject) -> None:
    def add_surface(name: str, make_arrays: Callable[[], list[VertexArrays]], **properties: object) -> None:
        data = project.add_data(
            f"data/{name}.res", lambda: {"chunks": [chunk.to_dictionary() for chunk in make_arrays()]}
        )
        script = project.link_script("surface")
        project.scene.add_node("Node3D", name, position=project.corner, script=script, data=data, **properties)

    world = project.world
    candidates = {True: water_mesh.build_inland_water_mesh(world), False: water_mesh.build_sea_mesh(world)}
    if meshes := {is_inland: mesh for is_inland, mesh in candidates.items() if mesh and len(mesh.triangles)}:
        wave_map = project.add_noise_texture(feature_count=10, as_normal_map=True)
        deep_color = make_constructor("Vector3", world.recipe.colors.water)
        material = project.add_material("water", wave_map=wave_map, deep_color=deep_color)
        add_surface("Water", partial(_make_water_arrays, world, meshes), material=material)
    if ground_surfaces.plan_road_patches(world):
        properties = {"material": project.add_material("road"), "has_collision": True}
        add_surface("RoadSurfaces", partial(_make_road_arrays, world), **properties, max_distance_m=DRAPED_DISTANCE_M)
    if any(settlement.fields for settlement in world.settlements):
        material = project.add_material("field")
        add_surface("Fields", partial(_make_field_arrays, world), material=material, max_distance_m=DRAPED_DISTANCE_M)
    if bridges := build_bridge_mesh(world):
        material, chunks = (
            project.add_material("masonry", is_instanced=False),
            convert_proxy_arrays(bridges).split_chunks,
        )
        add_surface("Bridges", partial(chunks, CHUNK_SIZE_M), material=material, has_collision=True, casts_shadows=True)
    if world.recipe.look.distant_land and not world.region and (extension := TerrainExtension(world)).is_required:
        material = project.add_material("distant_terrain")
        add_surface("DistantTerrain", partial(_make_distant_arrays, extension), material=material)
