"""The Export Map operator."""

import pytest


def test_operator_draws_the_stored_world_with_the_current_map_settings(blender, generated_scene, tmp_path):
    generated_scene.landwright.map.title, generated_scene.landwright.map.style = "Höhenland", "topographic"
    assert blender.ops.landwright.export_map(filepath=str(tmp_path / "map.svg")) == {"FINISHED"}
    text = (tmp_path / "map.svg").read_text("utf-8")
    assert ">Höhenland<" in text and 'id="contours"' in text
    with pytest.raises(RuntimeError, match=r"\.svg or \.png"):
        blender.ops.landwright.export_map(filepath=str(tmp_path / "map.blend"))
