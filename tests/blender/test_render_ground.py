"""The refined ground that replaces the terrain in renders, and the detail that follows the camera's lens."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from helpers.recipes import make_small_recipe
from helpers.scenes import SceneExport, build_world_in_scene, get_terrain, record_render
from landwright.core import generate

CELL_M, SAMPLE_COUNT = 2.0, 129
HALF_SIZE_M = CELL_M * (SAMPLE_COUNT - 1) / 2
SCULPT_M = 3.0
MAX_HUMMOCK_M = 0.15


def compute_height_m(x_m, y_m):
    """Ripples that every second sample misses, on a plain that ends northward in a cliff."""
    return 20.0 + 0.3 * (1 - np.cos(np.pi * x_m / CELL_M)) + 2.5 * np.clip(y_m - 70.0, 0.0, 30.0)


@pytest.fixture
def scene(blender, generated_scene, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "ripples.blend"
    if not path.exists():
        axis_m = np.linspace(-HALF_SIZE_M, HALF_SIZE_M, SAMPLE_COUNT)
        recipe = make_small_recipe(
            "heightmap", samples=SAMPLE_COUNT, grid__size_m=2 * HALF_SIZE_M, picture__view="aerial",
            water__rivers=0, water__lakes=0, look__distant_land=False,
        )  # fmt: skip
        scene = build_world_in_scene(blender, generate(recipe, heightmap=compute_height_m(axis_m, -axis_m[:, None])))
        scene.camera.location, scene.camera.rotation_euler = (0, 0, 25), (math.pi / 2, 0, 0)
        scene.camera.data.lens, scene.camera.data.shift_y = 28, 0
        blender.ops.wm.save_as_mainfile(filepath=str(path))
    blender.ops.wm.open_mainfile(filepath=str(path))
    return blender.context.scene


def render_objects(blender, *names):
    """Return the rendered ground, and the positions of the instances of each object in `names`."""
    from landwright.scene.data.mesh_arrays import read_array, read_triangles
    from mathutils.bvhtree import BVHTree

    def read_depsgraph(depsgraph):
        mesh = blender.data.objects["Render Ground"].evaluated_get(depsgraph).data
        vertices_m, positions_m = read_array(mesh.vertices, "co", 3), {name: [] for name in names}
        for instance in depsgraph.object_instances:
            if instance.is_instance:
                positions_m[instance.parent.name].append(instance.matrix_world.translation[:])
        is_border = np.bincount(read_array(mesh.loops, "edge_index", 1, np.int32).ravel()) == 1
        return SimpleNamespace(
            vertices_m=vertices_m,
            border_edges_m=vertices_m[read_array(mesh.edges, "vertices", 2, np.int32)[is_border]],
            tree=BVHTree.FromPolygons(vertices_m.tolist(), read_triangles(mesh).tolist()),
            material_names=[material.name for material in mesh.materials if material],
            positions_m={name: np.reshape(values, (-1, 3)) for name, values in positions_m.items()},
        )

    for entry in blender.context.scene.objects:
        if entry.type == "MESH" and entry.name != "Terrain":
            entry.hide_render = entry.name not in (*names, "Render Ground")
    return record_render(blender, read_depsgraph)


def sample_heights_m(ground, positions_m):
    return np.array([ground.tree.ray_cast((x_m, y_m, 200), (0, 0, -1))[0].z for x_m, y_m, *_ in positions_m])


def test_render_has_full_resolution_heights_the_sculpt_and_the_material_without_cracks(blender, scene):
    terrain = get_terrain(scene)
    for vertex in terrain.data.vertices:
        vertex.co.z += SCULPT_M
    terrain.data.materials[0] = blender.data.materials.new("Own")
    ground = render_objects(blender, "Grass Tufts", "Undergrowth")
    assert ground.material_names == ["Own"]
    positions_m = np.random.default_rng(1).uniform((-10, 20), (10, 50), (200, 2)) // CELL_M * CELL_M
    errors_m = sample_heights_m(ground, positions_m) - compute_height_m(*positions_m.T) - SCULPT_M
    assert 0.02 < np.abs(errors_m).max() < MAX_HUMMOCK_M

    # Where two rings meet, the surface is continuous across each edge that has only one face.
    seams_m = ground.border_edges_m[np.abs(ground.border_edges_m[..., :2]).max(axis=(1, 2)) < HALF_SIZE_M - 1]
    across = np.cross(seams_m[:, 1] - seams_m[:, 0], (0, 0, 1))
    across_m = 0.002 * across / np.linalg.norm(across, axis=1, keepdims=True)
    left_m, right_m = (sample_heights_m(ground, seams_m.mean(axis=1) + side * across_m) for side in (-1, 1))
    assert len(seams_m) > 500 and np.abs(left_m - right_m).max() < 0.03

    for positions_m in ground.positions_m.values():
        assert len(positions_m) > 20
        assert np.abs(sample_heights_m(ground, positions_m[:500]) - positions_m[:500, 2]).max() < 0.01


def test_ground_under_a_road_keeps_the_heights_that_the_road_is_draped_on(blender, scene):
    from landwright.scene.data.mesh_arrays import create_mesh_from_arrays
    from landwright.scene.nodes.modifier_inputs import set_modifier_input

    corners_m = np.array([(-50, 20, 20.1), (50, 20, 20.1), (50, 23, 20.1), (-50, 23, 20.1)])
    road = blender.data.objects.new("Road", create_mesh_from_arrays("Road", corners_m, np.arange(4)[None]))
    set_modifier_input(blender.data.objects["Render Ground"].modifiers[0], "Roads", road)
    ground, positions_m = render_objects(blender), np.random.default_rng(1).uniform((-9, 20), (9, 23), (200, 2))
    assert np.allclose(sample_heights_m(ground, positions_m), 20.0, atol=1e-3)
    assert sample_heights_m(ground, positions_m + np.array([0, 15])).max() > 20.4


def test_detail_follows_the_lens_and_surrounds_a_panoramic_camera(blender, scene):
    base_count = len(get_terrain(scene).data.vertices)
    scene.camera.location, scene.camera.rotation_euler = (0, 40, 25), (math.pi / 2, 0, math.pi)  # Away from the cliff.
    assert not len(render_objects(blender, "Crags").positions_m["Crags"])
    scene.camera.data.type = "PANO"
    ground = render_objects(blender, "Crags")
    assert len(crags_m := ground.positions_m["Crags"]) > 100 and (crags_m[:, 1] > 60).all()
    assert (np.abs(ground.vertices_m[:, :2] - (0, 60)).max(axis=1) < 4).sum() > 200

    scene.camera.data.type, scene.camera.location, scene.camera.rotation_euler = "PERSP", (0, 0, 400), (0, 0, 0)
    assert len(render_objects(blender).vertices_m) == base_count
    scene.camera.data.lens = 200
    assert len(render_objects(blender).vertices_m) > 1.5 * base_count


def test_either_the_terrain_or_its_replacement_is_rendered_and_the_terrain_is_exported(blender, scene, tmp_path):
    terrain, replacement = get_terrain(scene), blender.data.objects["Render Ground"]
    assert terrain.hide_render and not replacement.hide_render and not terrain.modifiers
    axis_m = np.linspace(-HALF_SIZE_M, HALF_SIZE_M, SAMPLE_COUNT)
    assert np.allclose(SceneExport(blender, tmp_path).height_m, compute_height_m(axis_m, -axis_m[:, None]), atol=0.01)
    scene.landwright.look.near_ground = False
    assert replacement.hide_render and not terrain.hide_render
    scene.landwright.look.near_ground = True
    terrain.hide_render = False
    ground = render_objects(blender, "Grass Tufts")
    assert not len(ground.vertices_m) and len(ground.positions_m["Grass Tufts"])
