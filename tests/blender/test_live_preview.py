"""Live preview, the seed browser, and the storage of a world in several images."""

import pytest
from helpers.export_readers import read_directory_files
from helpers.processes import wait_until
from helpers.recipes import make_small_recipe
from landwright.core import generate


@pytest.mark.slow
def test_live_mode_shows_preview_cancels_stale_jobs_and_builds_final_world(blender, fine_scene, tmp_path):
    from landwright.addon import live_preview
    from landwright.addon.properties import recipe_binding
    from landwright.scene.data import world_storage

    scene, objects = blender.context.scene, blender.data.objects
    object_names, scene.landwright.live = sorted(objects.keys()), True
    scene.landwright.shape.relief_m = 900
    wait_until(lambda: "Preview" in objects, live_preview)
    assert max(vertex.co.z for vertex in objects["Preview"].data.vertices) == pytest.approx(900, rel=0.1)
    assert not objects["Terrain"].visible_get()
    wait_until(lambda: live_preview.state.job, live_preview)
    scene.landwright.shape.relief_m = 200
    wait_until(lambda: not world_storage.is_stale(scene, recipe_binding.read_recipe(scene)), live_preview)
    assert sorted(objects.keys()) == object_names and objects["Terrain"].visible_get()
    assert (
        world_storage.load_world(scene).height_m
        == generate(make_small_recipe(samples=129, shape__relief_m=200)).height_m
    ).all()

    mesh = objects["Terrain"].data
    scene.landwright.scatter.trees.count, scene.landwright.colors.snow = 50, (1, 0, 0)
    wait_until(
        lambda: "Preview" in objects or not world_storage.is_stale(scene, recipe_binding.read_recipe(scene)),
        live_preview,
    )
    assert objects["Terrain"].data == mesh and world_storage.load_world(scene).counts()["tree"] == 50

    scene.landwright.seed = 5
    wait_until(lambda: "Preview" in objects, live_preview)
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "w.blend"))
    assert sorted(objects.keys()) == object_names and objects["Terrain"].visible_get()


def test_seed_browser_creates_thumbnails_and_applies_selected_seed(blender, monkeypatch):
    from landwright.addon import live_preview, seed_browser, session

    monkeypatch.setattr(seed_browser, "SEEDS_PER_PAGE", 2)
    blender.ops.landwright.browse_seeds()
    wait_until(lambda: len(session.get_icons("seeds")) == 2, live_preview)
    first_pixels, second_pixels = (icon.image_pixels[:] for icon in session.get_icons("seeds").values())
    assert len(first_pixels) == 129 * 129 and first_pixels != second_pixels
    blender.ops.landwright.use_seed(seed=2)
    assert blender.context.scene.landwright.seed == 2


def test_world_stored_in_multiple_images_exports_identically(blender, fine_scene, tmp_path, monkeypatch):
    from landwright.scene.data import world_storage

    for name, part_bytes in (("parts", 300_000), ("one", world_storage.PART_BYTES)):
        monkeypatch.setattr(world_storage, "PART_BYTES", part_bytes)
        blender.ops.landwright.generate()
        blender.ops.landwright.export(directory=str(tmp_path / name))
        assert (sum("World" in image.name for image in blender.data.images) > 1) == (name == "parts")
    assert read_directory_files(tmp_path / "parts") == read_directory_files(tmp_path / "one")


@pytest.mark.parametrize("should_open_file", [True, False])
def test_seed_browser_is_reset_in_another_file_or_scene(blender, tmp_path, should_open_file):
    from landwright.addon import live_preview, seed_browser, session

    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "w.blend"))
    blender.ops.landwright.browse_seeds()
    wait_until(lambda: len(session.get_icons("seeds")), live_preview)
    if should_open_file:
        blender.ops.wm.open_mainfile(filepath=str(tmp_path / "w.blend"))
    else:
        blender.context.window.scene = blender.data.scenes.new("Other")
        live_preview.on_timer()
    assert seed_browser.state == seed_browser.SeedBrowserState() and not session.get_icons("seeds")
