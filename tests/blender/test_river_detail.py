"""The pools, waterfalls and stones that renders add to a straight river, which flows south toward the camera."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from helpers.recipes import make_small_recipe
from helpers.scenes import build_world_in_scene, record_render
from landwright.core import generate
from landwright.core.world import River

CELL_M, SAMPLE_COUNT, DEPTH_M = 4.0, 65, 1.0
HALF_SIZE_M = CELL_M * (SAMPLE_COUNT - 1) / 2
WATERFALL_Y_M, WATERFALL_GRADIENT = (20.0, 40.0), 0.5
# The brook runs between two columns of the terrain mesh, so the viewport drapes it.
RIVER_X_M, RIVER_WIDTH_M, BROOK_X_M = 0.0, 20.0, 28.0


def compute_level_m(y_m):
    return 30.0 + 0.01 * y_m + WATERFALL_GRADIENT * (np.clip(y_m, *WATERFALL_Y_M) - WATERFALL_Y_M[0])


def make_world():
    axis_m = np.linspace(-HALF_SIZE_M, HALF_SIZE_M, SAMPLE_COUNT)
    level_m, is_wet = compute_level_m(-axis_m), (np.abs(axis_m - RIVER_X_M) < RIVER_WIDTH_M / 2) | (axis_m == BROOK_X_M)
    recipe = make_small_recipe(
        "heightmap", samples=SAMPLE_COUNT, grid__size_m=2 * HALF_SIZE_M, grid__mesh_step=2, picture__view="aerial",
        water__rivers=0, water__lakes=0, look__distant_land=False,
        **{f"scatter__{kind}__count": 0 for kind in ("trees", "bushes", "rocks")},
    )  # fmt: skip
    rivers = [
        River(np.column_stack(np.broadcast_arrays(x_m + HALF_SIZE_M, level_m, axis_m + HALF_SIZE_M, width_m)), "edge")
        for x_m, width_m in ((RIVER_X_M, RIVER_WIDTH_M), (BROOK_X_M, CELL_M))
    ]
    world = generate(recipe, heightmap=level_m[:, None] + np.where(is_wet, -DEPTH_M, DEPTH_M))
    return replace(world, water_m=np.where(is_wet, level_m[:, None], np.nan).astype(np.float32), rivers=rivers)


def read_water(water_object, depsgraph):
    from landwright.scene.data.mesh_arrays import read_array, read_attribute, read_vertex_normals

    mesh = water_object.evaluated_get(depsgraph).data
    matrices = [
        np.array(instance.matrix_world)
        for instance in depsgraph.object_instances
        if instance.is_instance and instance.parent.original == water_object and instance.matrix_world.translation.z
    ]
    return SimpleNamespace(
        vertices_m=read_array(mesh.vertices, "co", 3),
        normals=read_vertex_normals(mesh),
        detail=read_attribute(mesh, "detail", 3) if "detail" in mesh.attributes else None,
        stones_m=np.reshape([matrix[:3, 3] for matrix in matrices], (-1, 3)),
        stone_radii_m=np.array([np.linalg.norm(matrix[:3, 1]) for matrix in matrices]),
    )


def test_renders_turn_a_ramp_into_pools_and_sheets_and_lower_a_draped_brook(blender, generated_scene):
    scene = build_world_in_scene(blender, make_world())
    water_object = blender.data.objects["Rivers and Lakes"]
    for entry in scene.objects:
        entry.hide_render = entry.type == "MESH" and entry != water_object
    scene.camera.location, scene.camera.rotation_euler = (0, -5, 34), (math.pi / 2, 0, 0)
    scene.camera.data.lens, scene.camera.data.shift_y = 18, 0

    def render_water():
        return record_render(blender, lambda depsgraph: read_water(water_object, depsgraph))

    def compute_brook_offsets_m(water):
        x_m, y_m, z_m = water.vertices_m.T
        return (z_m - compute_level_m(y_m))[(np.abs(x_m - BROOK_X_M) < 0.1) & (y_m > 55) & (y_m < 90)]

    water, viewport = render_water(), read_water(water_object, blender.context.evaluated_depsgraph_get())
    assert viewport.detail is None and not len(viewport.stones_m)
    assert compute_brook_offsets_m(viewport).min() > DEPTH_M and np.abs(compute_brook_offsets_m(water)).max() < 0.2

    (x_m, y_m, z_m), (_, aeration, sheet) = water.vertices_m.T, water.detail.T
    is_channel = np.abs(x_m - RIVER_X_M) < 6
    is_steep = is_channel & (y_m > WATERFALL_Y_M[0] + CELL_M) & (y_m < WATERFALL_Y_M[1] - CELL_M)
    tilt_deg = np.degrees(np.arccos(water.normals[:, 2].clip(-1, 1)))
    assert np.median(tilt_deg[is_steep & (sheet > 0.9)]) > 60 and np.median(tilt_deg[is_steep & (sheet == 0)]) < 20
    assert (z_m - compute_level_m(y_m))[is_channel].min() > -DEPTH_M
    is_gentle = is_channel & (y_m > 0) & (y_m < 10)
    assert aeration[is_steep].mean() > 0.3 > 0.05 > aeration[is_gentle].mean() and not sheet[is_gentle].any()

    is_on_bed = (np.abs(water.stones_m[:, 0] - RIVER_X_M) < 8) & (water.stones_m[:, 1] > 50)
    clearance_m = (water.stones_m[:, 2] - compute_level_m(water.stones_m[:, 1]) + DEPTH_M)[is_on_bed]
    assert len(clearance_m) > 10 and (np.abs(clearance_m) < 0.5 * water.stone_radii_m[is_on_bed]).all()

    scene.camera.location.x += 3.3
    moved_stones_m = render_water().stones_m
    near_stones_m = water.stones_m[np.hypot(*(water.stones_m[:, :2] - (0, 30)).T) < 20]
    assert np.linalg.norm(near_stones_m[:, None] - moved_stones_m, axis=-1).min(axis=1).max() < 0.01

    scene.landwright.look.near_ground = False
    assert np.array_equal(render_water().vertices_m, viewport.vertices_m)
