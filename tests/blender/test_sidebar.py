"""The sidebar shows every setting, its true state, and messages without moving a control."""

import numpy as np
import pytest
from helpers.layouts import record_sidebar
from landwright.core import Recipe
from landwright.core.config.schema import iter_leaf_settings
from landwright.core.exporters.formats.tiff import encode_float_tiff
from landwright.scene.data.stored_names import REGISTRY_KEY

MAX_LABEL_WIDTH_PX = 85  # At the sidebar's default width and font size.


def get_field_states():
    """Return whether each field is active, by key, and the text of all labels."""
    widgets = record_sidebar()
    states = {widget.key: widget.layout.is_active for widget in widgets if widget.key}
    return states, [widget.text for widget in widgets if widget.function == "label"]


def test_every_setting_has_a_field(blender):
    expected_keys = {key for key, setting in iter_leaf_settings(Recipe) if not setting.entry_class}
    missing_keys = expected_keys - set(get_field_states()[0])
    assert missing_keys == {"version", "edits.sculpt", "edits.instances", "edits.frozen"}


def test_dropdowns_have_labels_and_labels_fit(blender):
    import blf

    blf.size(0, 11)
    blender.context.scene.landwright.preset = "continent"
    widgets = record_sidebar()
    for previous, widget in zip([None, *widgets], widgets, strict=False):
        if widget.function == "prop":
            rna_property = widget.arguments[0].bl_rna.properties[widget.arguments[1]]
            if rna_property.type == "ENUM" and widget.text == "":
                assert previous.text == rna_property.name
            if rna_property.type != "BOOLEAN":
                assert blf.dimensions(0, rna_property.name)[0] <= MAX_LABEL_WIDTH_PX, rna_property.name


def test_land_mask_shows_a_sea_with_active_sliders(blender):
    assert not get_field_states()[0]["water.sea_level_m"]
    blender.context.scene.landwright.masks.land_image = blender.data.images.new("Land", 8, 8)
    states, labels = get_field_states()
    assert states["water.sea_level_m"] and states["water.coast"] and not states["water.ocean"]
    assert "Set by the land mask" in labels
    assert [widget.keywords["icon"] for widget in record_sidebar() if widget.text == "Sea"] == ["CHECKBOX_HLT"]


def test_an_existing_world_gets_lakes_and_rivers_as_modifiers(blender, open_generated_scene):
    def list_buttons():
        widgets = [widget for widget in record_sidebar() if widget.function == "operator"]
        return [
            sum(widget.keywords.get("icon") == icon for widget in widgets) for icon in ("BRUSH_DATA", "GREASEPENCIL")
        ]

    scene = open_generated_scene()
    brush_count, pencil_count = list_buttons()
    scene.landwright.masks.rivers_image = blender.data.images.new("Rivers", 8, 8)
    assert list_buttons() == [brush_count + 1, pencil_count]
    del scene[REGISTRY_KEY]["world"]
    assert list_buttons() == [brush_count + 2, pencil_count - 2]


def test_mountain_mask_grays_out_the_range_layout(blender):
    settings = blender.context.scene.landwright
    settings.masks.mountains, settings.mountains.amount = "//mountains.png", 0.2
    states, labels = get_field_states()
    assert not any(states[f"mountains.{name}"] for name in ("bearing_deg", "distance", "width", "massif", "chains"))
    assert states["mountains.peak_spacing_m"]
    assert {"Set by the mountain mask", "Acts as 0.8 with a mountain mask"} <= set(labels)


def test_blockout_mesh_grays_out_the_shape_while_another_setting_is_invalid(blender):
    settings = blender.context.scene.landwright
    settings.heightmap.mesh = blender.data.objects.new("Blockout", blender.data.meshes.new("Blockout"))
    settings.grid.samples = 100
    states, labels = get_field_states()
    assert not states["shape.octaves"] and "The heightmap gives the shape" in labels


def test_frozen_world_grays_out_what_it_ignores(blender, generated_scene):
    blender.ops.landwright.freeze()
    states, labels = get_field_states()
    assert not (states["seed"] or states["erosion.age_myr"] or states["masks.land"])
    assert states["masks.clearing"] and states["look.haze"] and "The world is frozen" in labels


@pytest.mark.parametrize("change", ["stale", "invalid", "error", "frozen", "busy"])
def test_status_does_not_move_controls(blender, generated_scene, monkeypatch, change):
    from landwright.addon import session

    def list_rows():
        widgets = [widget for widget in record_sidebar("LANDWRIGHT_PT_main") if widget.function != "popover"]
        return [widget.key or widget.function.replace("progress", "operator") for widget in widgets]

    expected_rows = list_rows()
    if change == "frozen":
        blender.ops.landwright.freeze()
    generated_scene.landwright.grid.samples = 100 if change == "invalid" else 129
    monkeypatch.setattr(session.state, "error", "A long message. " * 30 * (change == "error"))
    monkeypatch.setattr(session.state, "job", object() if change == "busy" else None)
    assert list_rows() == expected_rows
    assert record_sidebar("LANDWRIGHT_PT_messages")


@pytest.mark.parametrize(
    ("peak", "cell_m", "expected_keys"),
    [(90.0, 10.0, {"grid.size_m", "heightmap.range_m"}), (1.0, None, {"heightmap.scale"})],
)
def test_elevation_file_grays_out_what_it_determines(blender, generated_scene, tmp_path, peak, cell_m, expected_keys):
    (tmp_path / "ramp.tif").write_bytes(encode_float_tiff(np.tile(np.linspace(0, peak, 65), (65, 1)), cell_m))
    generated_scene.landwright.heightmap.file = str(tmp_path / "ramp.tif")
    blender.ops.landwright.generate()
    states = get_field_states()[0]
    assert {key for key in ("grid.size_m", "heightmap.range_m", "heightmap.scale") if not states[key]} == expected_keys
