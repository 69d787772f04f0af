"""Freeze and Unfreeze in a scene."""

import numpy as np
import pytest
from helpers.export_readers import read_directory_files
from helpers.scenes import SceneExport, delete_points, get_terrain, list_point_objects
from landwright.cli import main


def load_world(blender):
    from landwright.scene.data import world_storage

    return world_storage.load_world(blender.context.scene)


def get_status_text(blender):
    from landwright.panels.status import get_status_messages

    blender.context.view_layer.update()
    return " ".join(text for text, _ in get_status_messages(blender.context))


def count_packed_bytes(blender):
    return sum(image.packed_file.size for image in blender.data.images if image.packed_file)


def save_and_open_file(blender, path):
    blender.ops.wm.save_as_mainfile(filepath=str(path))
    blender.ops.wm.open_mainfile(filepath=str(path))
    return blender.context.scene


@pytest.mark.slow
def test_frozen_scene_ignores_settings_and_presets_until_it_is_unfrozen(blender, generated_scene, tmp_path):
    from landwright.addon import live_preview

    before, initial_status, settings = load_world(blender), get_status_text(blender), generated_scene.landwright
    assert not blender.ops.landwright.unfreeze.poll() and blender.ops.landwright.freeze() == {"FINISHED"}
    assert get_status_text(blender) == initial_status
    settings.seed = 8
    assert "seed (frozen at 1). Unfreeze" in get_status_text(blender)
    live_preview._detect_recipe_change(generated_scene)
    assert not (live_preview.state.needs_preview or live_preview.state.needs_generation)

    settings.preset = "volcano"
    assert blender.ops.landwright.generate() == {"FINISHED"}
    settings, after = save_and_open_file(blender, tmp_path / "w.blend").landwright, load_world(blender)
    assert (after.height_m == before.height_m).all() and (
        after.instances.position_m == before.instances.position_m
    ).all()
    assert "seed (frozen at 1)" in (status := get_status_text(blender)) and "Settings have changed" not in status

    settings.grid.samples, settings.scatter.trees.count = 65, 100
    blender.ops.landwright.unfreeze()
    assert "Settings have changed" in get_status_text(blender)
    blender.ops.landwright.generate()
    assert (recipe := load_world(blender).recipe).seed == 8 and recipe.landmarks and not recipe.edits.frozen


@pytest.mark.slow
def test_edits_on_a_frozen_scene_apply_once_export_reproducibly_and_survive_unfreezing(blender, fine_scene, tmp_path):
    def apply_edits(vertex_index):
        get_terrain(blender.context.scene).data.vertices[vertex_index].co.z += 30
        return delete_points(list_point_objects(blender.context.scene)[0], lambda vertex: vertex.index == 0)

    original, operators = load_world(blender), blender.ops.landwright
    summits = np.argsort(original.height_m[::2, ::2], axis=None)[[-1, -60]].tolist()  # Far from any water.

    def assert_has_both_edits():
        world = load_world(blender)
        assert (world.height_m - original.height_m)[::2, ::2].flat[summits] == pytest.approx([30, 30], abs=0.01)
        first_positions_m = original.instances.position_m[original.instances.asset == asset_index][:2, ::2]
        assert not {*map(tuple, first_positions_m)} & {*map(tuple, world.instances.position_m[:, ::2])}

    asset_index = list(original.assets).index(list_point_objects(fine_scene)[0]["asset"])
    apply_edits(summits[0])
    operators.generate()
    unfrozen_bytes = count_packed_bytes(blender)
    operators.freeze()
    apply_edits(summits[1])
    SceneExport(blender, tmp_path / "first")
    assert main(["generate", str(tmp_path / "first/Recipe.toml"), "--out", str(tmp_path / "second")]) == 0
    assert read_directory_files(tmp_path / "first") == read_directory_files(tmp_path / "second")
    for _ in range(2):
        operators.generate()
        assert_has_both_edits()
    save_and_open_file(blender, tmp_path / "frozen.blend")
    assert count_packed_bytes(blender) - unfrozen_bytes < original.height_m.nbytes + original.color.nbytes
    operators.unfreeze()
    operators.generate()
    assert_has_both_edits()


@pytest.mark.slow
def test_saved_recipe_of_a_frozen_scene_loads_frozen(blender, open_generated_scene, tmp_path):
    landmark, road = {"kind": "mesa", "east_m": 123.456, "radius_m": 200}, {"points_m": [[-300.1, 0.7], [300.3, 9.9]]}
    open_generated_scene("landmark and path", landmarks=[landmark], paths=[road])
    expected, operators = load_world(blender), blender.ops.landwright
    operators.freeze()
    operators.save_recipe(filepath=str(tmp_path / "r.toml"))
    blender.ops.wm.read_homefile(use_empty=True)
    operators.load_recipe(filepath=str(tmp_path / "r.toml"))
    operators.generate()
    (tmp_path / "r inputs/edits.frozen/World.npz").unlink()
    save_and_open_file(blender, tmp_path / "w.blend")
    assert operators.generate() == {"FINISHED"} and operators.unfreeze.poll()
    assert (load_world(blender).height_m == expected.height_m).all()
