"""The precedence of the user's render properties over those that Render assigns."""

import pytest
from helpers.processes import REPOSITORY_ROOT

# A value for each property that Render assigns, which is neither Blender's default nor the assigned one if possible.
CYCLES_OVERRIDES = {
    "render.resolution_x": 40,
    "render.resolution_y": 30,
    "render.resolution_percentage": 50,
    "cycles.samples": 3,
    "cycles.use_denoising": False,
    "cycles.denoising_prefilter": "NONE",
    "cycles.denoising_quality": "HIGH",
    "cycles.max_bounces": 12,
    "cycles.diffuse_bounces": 3,
    "cycles.glossy_bounces": 5,
    "cycles.caustics_reflective": True,
    "cycles.caustics_refractive": True,
    "cycles.filter_width": 2.0,
    "cycles.use_light_tree": True,
}
EEVEE_OVERRIDES = {
    "eevee.taa_render_samples": 9,
    "eevee.volumetric_start": 2.0,
    "eevee.volumetric_end": 500.0,
    "eevee.volumetric_tile_size": "2",
    "eevee.volumetric_samples": 32,
}


def configure_render(scene):
    from landwright.addon.properties.recipe_binding import read_section
    from landwright.scene.environment import render_settings

    scene["landwright_span_m"] = 2048.0
    render_settings.configure_render(scene, read_section(scene, "picture"), read_section(scene, "look"))


def assign_values(scene, values):
    for path, value in values.items():
        struct_name, name = path.split(".")
        setattr(getattr(scene, struct_name), name, value)


@pytest.mark.parametrize("has_rendered", [False, True])
@pytest.mark.parametrize(("engine", "overrides"), [("cycles", CYCLES_OVERRIDES), ("eevee", EEVEE_OVERRIDES)])
def test_render_preserves_overrides(blender, has_rendered, engine, overrides):
    scene = blender.context.scene
    scene.landwright.picture.engine, scene.landwright.look.clouds = engine, "volumetric"
    if has_rendered:
        configure_render(scene)
        assert all(scene.path_resolve(path) != value for path, value in overrides.items())
    assign_values(scene, overrides)
    for _ in range(2):
        configure_render(scene)
        assert {path: scene.path_resolve(path) for path in overrides} == overrides


def test_latest_change_of_setting_or_property_wins(blender, tmp_path):
    scene, settings = blender.context.scene, blender.context.scene.landwright.picture
    configure_render(scene)
    assert (scene.render.engine, scene.render.resolution_x, scene.cycles.max_bounces) == ("CYCLES", 1600, 4)
    settings.height = 500
    assign_values(scene, CYCLES_OVERRIDES | {"render.engine": "BLENDER_EEVEE"})
    settings.width = 800
    (tmp_path / "recipe.toml").write_text("[picture]\nwidth = 800\nheight = 500\nsamples = 20")
    blender.ops.landwright.load_recipe(filepath=str(tmp_path / "recipe.toml"))
    configure_render(scene)
    assert (scene.render.resolution_x, scene.render.resolution_y, scene.cycles.samples) == (800, 30, 20)
    assert scene.render.engine == "BLENDER_EEVEE" and scene.eevee.use_raytracing
    scene.eevee.use_raytracing = False
    configure_render(scene)
    assert not scene.eevee.use_raytracing
    assert "UNDO" in blender.ops.landwright.render.bl_options


def test_render_preserves_edited_or_removed_bloom(blender):
    from landwright.scene import compat

    scene = blender.context.scene
    configure_render(scene)
    (tree,) = compat.list_compositor_trees(scene)
    strength = tree.nodes["Landwright Bloom"].inputs["Strength"]
    assert strength.default_value == pytest.approx(0.2)
    strength.default_value = 0.75
    configure_render(scene)
    assert strength.default_value == 0.75
    scene.landwright.look.bloom = 0.5
    assert strength.default_value == 0.5
    blender.data.node_groups.remove(tree)
    configure_render(scene)
    assert not compat.list_compositor_trees(scene)
    scene.landwright.look.bloom = 0.25
    configure_render(scene)
    assert compat.list_compositor_trees(scene)


def test_render_preserves_overrides_in_format_1_file(blender):
    """The file was rendered at 32 x 16 pixels with one sample, and then had these properties changed."""
    expected = {
        "cycles.max_bounces": 12,
        "cycles.use_denoising": False,
        "cycles.samples": 3,
        "render.resolution_x": 48,
        "render.resolution_y": 1080,
    }
    blender.ops.wm.open_mainfile(filepath=str(REPOSITORY_ROOT / "tests/format-1/controls.blend"))
    configure_render(scene := blender.context.scene)
    assert {path: scene.path_resolve(path) for path in expected} == expected
    scene.landwright.picture.samples, scene.landwright.picture.engine = 7, "eevee"
    configure_render(scene)
    assert scene.cycles.samples == scene.eevee.taa_render_samples == 7 and scene.eevee.use_raytracing
