"""Sun, sky, shader uniforms, near-camera details and render settings in Blender."""

import math

import numpy as np
import pytest
from helpers.processes import run_python
from helpers.recipes import make_small_recipe
from helpers.world_queries import sample_world_raster
from landwright.core import generate
from PIL import Image


def test_look_settings_keep_mesh_and_regeneration_preserves_sun_override(blender, fine_scene):
    data, settings = blender.data, blender.context.scene.landwright
    sun, mesh = data.objects["Landwright Sun"], data.objects["Terrain"].data
    sun.rotation_euler, sun.data.energy = (math.radians(60), 0, math.radians(90)), 1.5
    settings.look.haze, settings.seed = 2.0, 5
    assert data.objects["Terrain"].data == mesh
    blender.ops.landwright.generate()
    sky_node = blender.context.scene.world.evaluated_get(blender.context.evaluated_depsgraph_get()).node_tree.nodes[
        "Sky"
    ]
    assert sun.data.energy == 1.5
    assert np.degrees([sky_node.sun_elevation, sky_node.sun_rotation]) == pytest.approx([30, 90], abs=0.01)

    settings.look.sun_height_deg, settings.look.sun_bearing_deg = 45, 270
    sun_direction = np.array(sun.rotation_euler.to_matrix())[:, 2]
    assert sun_direction == pytest.approx([-(0.5**0.5), 0, 0.5**0.5], abs=1e-5)


def test_shader_uniforms_preserve_small_values(blender, fine_scene):
    scene = blender.context.scene
    scene.landwright.grid.size_m, scene.landwright.planet.radius_m = 16_384.0, 600_000.0
    scene.landwright.erosion.scale_m = 16_384.0  # Keeps the coarse grid small.
    blender.ops.landwright.generate()
    haze_group = blender.data.node_groups["Landwright Haze"].evaluated_get(blender.context.evaluated_depsgraph_get())
    uniform_values = {node.label: node.outputs[0].default_value for node in haze_group.nodes if node.type == "VALUE"}
    assert uniform_values["curve"] == pytest.approx(1 / 600_000) and 0 < uniform_values["haze_per_m"] < 1e-4
    assert uniform_values == pytest.approx({name: scene[f"landwright_{name}"] for name in uniform_values})


def test_grass_is_instanced_only_near_ground_level_camera(blender, fine_scene):
    def get_tuft_positions_m():
        object_instances = blender.context.evaluated_depsgraph_get().object_instances
        return np.array(
            [
                i.matrix_world.translation[:]
                for i in object_instances
                if i.is_instance and i.parent.name == "Grass Tufts"
            ]
        )

    scene = blender.context.scene
    scene.landwright.picture.view = "lowlands"
    assert not len(get_tuft_positions_m())
    scene.landwright.picture.view = "ground"
    assert (
        len(offsets_m := get_tuft_positions_m() - scene.camera.location) > 1000
        and np.hypot(*offsets_m.T[:2]).max() < 102
    )
    scene.landwright.look.grass = False
    assert not len(get_tuft_positions_m())


def test_undergrowth_and_crags_are_render_only_in_front_of_camera_on_matching_layers(blender, fine_scene):
    def get_instance_positions_m(depsgraph, name):
        positions_m = [
            i.matrix_world.translation[:] for i in depsgraph.object_instances if i.parent and i.parent.name == name
        ]
        return np.reshape(positions_m, (-1, 3))

    class RecordingEngine(blender.types.RenderEngine):
        bl_idname = bl_label = "COUNTER"

        def render(self, depsgraph):
            rendered_positions_m.update(
                {name: get_instance_positions_m(depsgraph, name) for name in ("Undergrowth", "Crags")}
            )
            patches = (i.object for i in depsgraph.object_instances if i.parent and i.parent.name == "Undergrowth")
            face_counts.extend(len(patch.data.polygons) for patch in patches)

    scene, rendered_positions_m, face_counts, world = (
        blender.context.scene,
        {},
        [],
        generate(make_small_recipe(samples=129)),
    )
    scene.landwright.picture.view = "lowlands"
    blender.utils.register_class(RecordingEngine)
    scene.render.engine = "COUNTER"
    blender.ops.render.render()
    forward = -np.array(scene.camera.matrix_world)[:3, 2]
    soil_weight = sum(world.weights[name] for name in ("Grass", "ForestFloor", "Sediment"))
    for name, positions_m in rendered_positions_m.items():
        # A margin around the view cone keeps the shadows that fall into it. It is wide on this coarse grid.
        assert len(positions_m) > 50 and ((positions_m - scene.camera.location) @ forward > -120).all()
        assert not len(get_instance_positions_m(blender.context.evaluated_depsgraph_get(), name))

    def sample_under_instances(name, values):
        x, y, _ = rendered_positions_m[name].T
        return sample_world_raster(world, values.astype(np.float32), x + 1024, 1024 - y)

    assert sample_under_instances("Undergrowth", soil_weight).mean() > 220
    # Crags stand on rock and on convex grass slopes, in a proportion that depends on the view.
    is_on_grass = sample_under_instances("Crags", world.weights["Grass"]) > 64
    assert sample_under_instances("Crags", world.weights["Rock"])[~is_on_grass].mean() > 140
    for name, min_mean in (("curvature", 0.08), ("slope_deg", 18)):
        assert sample_under_instances("Crags", world.maps[name])[is_on_grass].mean() > min_mean
    is_distant = np.linalg.norm(rendered_positions_m["Undergrowth"] - scene.camera.location, axis=1) > 1450
    # Distant patches must use the low-detail mesh, or EEVEE becomes very slow.
    assert np.array(face_counts)[is_distant].max() < 40 < max(face_counts)
    assert sum(face_counts) < 5e6
    scene.landwright.look.grass = scene.landwright.look.crags = False
    blender.ops.render.render()
    blender.utils.unregister_class(RecordingEngine)
    assert not any(map(len, rendered_positions_m.values()))


def test_render_setup_preserves_user_compositor_and_color_management(blender, fine_scene):
    from landwright.addon.properties import recipe_binding
    from landwright.scene import compat
    from landwright.scene.environment import render_settings

    scene = blender.context.scene
    compat.set_compositor_tree(scene, user_compositor := blender.data.node_groups.new("User", "CompositorNodeTree"))
    scene.view_settings.view_transform = "Standard"
    recipe = recipe_binding.read_recipe(scene)
    render_settings.configure_render(scene, recipe.picture, recipe.look)
    assert (
        compat.list_compositor_trees(scene) == [user_compositor]
        and not user_compositor.nodes
        and scene.view_settings.look == "None"
    )


@pytest.mark.render
def test_render_matches_without_add_on_and_uses_custom_layer_shader(blender, tmp_path):
    scene = blender.context.scene
    image_settings = scene.landwright.picture
    image_settings.width, image_settings.height, image_settings.samples = 64, 36, 2
    scene.landwright.water.lakes = 0  # The camera would put one in the foreground, in front of the grass.
    blender.ops.landwright.generate()
    tree = blender.data.materials["Landwright Terrain"].node_tree
    red_emission = tree.nodes.new("ShaderNodeEmission")
    red_emission.inputs["Color"].default_value = 2, 0, 0, 1  # Bright enough to be visible between grass tufts.
    layers_node = next(
        node for node in tree.nodes if node.type == "GROUP" and node.node_tree.name == "Landwright Layers"
    )
    tree.links.new(red_emission.outputs[0], layers_node.inputs["Grass"])
    blender.ops.landwright.render()
    blender.data.images["Render Result"].save_render(str(tmp_path / "with.png"))
    scene.render.filepath = str(tmp_path / "without.png")
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "w.blend"))
    code = """
import sys, bpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
bpy.ops.render.render(write_still=True)"""
    run_python(code, tmp_path / "w.blend").check_returncode()
    with_add_on, without_add_on = (
        np.asarray(Image.open(tmp_path / f"{name}.png").convert("RGB"), float) for name in ("with", "without")
    )
    assert np.abs(with_add_on - without_add_on).mean() < 1.0
    (sky_red, _, sky_blue), (ground_red, ground_green, _) = (
        with_add_on[:5].mean(axis=(0, 1)),
        with_add_on[-9:].mean(axis=(0, 1)),
    )
    assert sky_blue > sky_red > 60 and ground_red > 1.5 * ground_green


@pytest.mark.slow
def test_clipping_fits_each_world_and_preserves_user_values(blender):
    scene, settings = blender.context.scene, blender.context.scene.landwright
    spaces = [area.spaces.active for screen in blender.data.screens for area in screen.areas if area.type == "VIEW_3D"]
    settings.grid.samples = 65
    for size_m in (16_384.0, 64.0):
        settings.grid.size_m, settings.shape.relief_m = size_m, size_m / 8
        blender.ops.landwright.generate()
        for view in (*spaces, scene.camera.data):
            assert size_m / 2000 < view.clip_start < size_m / 500 and 3 * size_m < view.clip_end < 200 * size_m
        scene.camera.location = 0, 0, 30  # The clipping must also follow a camera that the user has moved.
    spaces[0].clip_start = scene.camera.data.clip_start = 0.015625
    blender.ops.landwright.generate()
    assert spaces[0].clip_start == scene.camera.data.clip_start == 0.015625
