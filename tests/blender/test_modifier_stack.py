"""The list of modifiers and its handles stay in step, in both directions."""

import math
import time

import numpy as np
import pytest
from helpers.layouts import record_sidebar
from helpers.recipes import make_small_recipe
from hypothesis import given
from hypothesis import strategies as st
from landwright.core import Recipe
from landwright.core.config.limits import MAX_MODIFIERS
from landwright.core.config.sections.modifiers import MODIFIER_KINDS
from landwright.core.config.sections.roads import Road

HILL = {"name": "Hill", "points_m": [[-300.5, 20]], "radius_m": 40, "falloff_m": 60}
RIDGE = {"kind": "ridge", "name": "Ridge", "points_m": [[0.001234, 500], [200, 600.25], [400, 500]]}


def write_modifiers(blender, *modifiers):
    from landwright.addon.properties import recipe_binding

    recipe_binding.write_recipe(blender.context.scene, make_small_recipe(samples=65, modifiers=list(modifiers)))
    blender.context.view_layer.update()
    return blender.context.scene.landwright.modifiers


def read_modifiers(blender, scene=None):
    from landwright.addon.properties import recipe_binding

    blender.context.view_layer.update()
    return recipe_binding.read_recipe(scene or blender.context.scene).modifiers


def list_names(blender):
    return [modifier.name for modifier in read_modifiers(blender)]


def test_every_kind_is_added_at_the_cursor_and_shows_only_its_keys(blender):
    settings = blender.context.scene.landwright
    blender.context.scene.cursor.location = 120, -80, 5
    for name, kind in MODIFIER_KINDS.items():
        assert blender.ops.landwright.add_modifier(kind=name) == {"FINISHED"}
        modifier, handle = read_modifiers(blender)[-1], settings.modifiers[-1].handle
        assert modifier.kind == name and np.mean(modifier.points_m, axis=0) == pytest.approx([120, -80])
        assert handle.type == ("CURVE" if kind.is_linear else "EMPTY") and handle.hide_render
        assert blender.context.selected_objects == [handle] == [blender.context.object]
        widgets = [widget for widget in record_sidebar("LANDWRIGHT_PT_modifiers") if widget.function == "prop"]
        shown_keys = {widget.arguments[1].removeprefix("use_").removesuffix("_image") for widget in widgets}
        assert shown_keys - {"closed"} == {*kind.keys, "strength", "location"} - {"points_m", "closed"}


def test_any_region_round_trips_exactly(blender):
    coordinates = st.floats(-1e5, 1e5) | st.floats(-1, 1)

    @given(
        points_m=st.lists(st.tuples(coordinates, coordinates), min_size=1, max_size=6),
        lengths_m=st.tuples(st.floats(0, 1e5), st.floats(0, 1e5)),
        rotation_deg=st.floats(-360, 360),
        is_closed=st.booleans(),
    )
    def check_round_trip(points_m, lengths_m, rotation_deg, is_closed):
        values = {"kind": "stamp", "points_m": points_m, "radius_m": lengths_m[0], "falloff_m": lengths_m[1]}
        values |= {"rotation_deg": rotation_deg, "closed": is_closed and len(points_m) > 2}
        values = {key: value for key, value in values.items() if key in ("kind", *MODIFIER_KINDS["stamp"].keys)}
        write_modifiers(blender, values)
        expected = Recipe().changed({"modifiers": [values]}).modifiers[0]
        modifier = read_modifiers(blender)[0]
        assert modifier.points_m == expected.points_m and modifier.closed == expected.closed
        for key in ("radius_m", "falloff_m", "rotation_deg"):  # Blender's floats flush denormals.
            assert getattr(modifier, key) == pytest.approx(getattr(expected, key), rel=0, abs=1e-30)
        assert len(blender.data.objects) == 1 and len(blender.data.curves) <= 1

    check_round_trip()


def test_transforms_and_fields_change_each_other(blender):
    hill, ridge, stamp = write_modifiers(blender, HILL, RIDGE, {"kind": "stamp"})
    hill.handle.location.x += 100
    hill.handle.scale *= 2
    ridge.handle.location.y -= 300
    stamp.handle.rotation_euler.z = math.radians(30)
    modifiers = read_modifiers(blender)
    assert (modifiers[0].points_m, modifiers[0].radius_m, modifiers[0].falloff_m) == (((-200.5, 20),), 80, 120)
    assert modifiers[1].points_m == ((0.001234, 200), (200, 300.25), (400, 200)) and modifiers[2].rotation_deg == 30

    hill.radius_m, stamp.rotation_deg, ridge.closed = 30, -45, True
    assert tuple(hill.handle.scale) == pytest.approx((30,) * 3) and hill.falloff_m == 120
    assert stamp.handle.rotation_euler.z == pytest.approx(math.radians(-45))
    assert ridge.handle.data.splines[0].use_cyclic_u

    expected = read_modifiers(blender)
    blender.ops.object.select_all(action="SELECT")
    blender.ops.object.transform_apply(location=False, rotation=False, scale=True)
    assert read_modifiers(blender) == expected


def test_points_are_read_in_edit_mode_and_keep_their_elevations(blender):
    river = {"kind": "river", "points_m": [[0, 0], [100, 0], [300, 0]], "elevations_m": [50, 40, 10]}
    handle = write_modifiers(blender, river)[0].handle
    blender.ops.landwright.edit_modifier_points()
    blender.ops.curve.select_all(action="SELECT")
    blender.ops.curve.subdivide()
    assert handle.mode == "EDIT" and read_modifiers(blender)[0].elevations_m == (50, 45, 40, 25, 10)
    handle.data.splines[0].points[1].co.y += 25
    assert read_modifiers(blender)[0].points_m[:3] == ((0, 0), (50, 25), (100, 0))
    blender.ops.curve.spline_type_set(type="BEZIER")
    blender.ops.curve.handle_type_set(type="AUTOMATIC")
    blender.ops.landwright.edit_modifier_points()
    points_m = read_modifiers(blender)[0].points_m
    assert len(points_m) > 5 and (points_m[0], points_m[-1]) == ((0, 0), (300, 0))


def test_list_operators_reorder_duplicate_and_remove(blender):
    operators, settings = blender.ops.landwright, blender.context.scene.landwright
    write_modifiers(blender, HILL, RIDGE)
    settings.active_modifier_index = 1
    operators.duplicate_modifier()
    operators.move_modifier(direction="FIRST")
    assert list_names(blender) == ["Ridge 2", "Hill", "Ridge"] and blender.context.object.name == "Ridge 2"
    assert operators.move_modifier(direction="UP") == {"CANCELLED"}
    blender.context.object.data.splines[0].points[0].co.x -= 50
    assert [modifier.points_m[0][0] for modifier in read_modifiers(blender)] == [-50, -300.5, 0.001234]
    operators.remove_modifier()
    assert list_names(blender) == ["Hill", "Ridge"] == sorted(blender.data.objects.keys())
    assert len(blender.data.curves) == 1


def test_selection_and_names_follow_in_both_directions(blender):
    settings, (hill, ridge) = blender.context.scene.landwright, write_modifiers(blender, HILL, RIDGE)
    settings.active_modifier_index = 1
    assert blender.context.selected_objects == [ridge.handle]
    hill.handle.select_set(True)
    blender.context.view_layer.objects.active = hill.handle
    hill.name, ridge.handle.name = "Castle Hill", "North Range"
    assert list_names(blender) == ["Castle Hill", "North Range"] == sorted(blender.data.objects.keys())
    assert settings.active_modifier_index == 0 and len(blender.context.selected_objects) == 2


def test_duplicating_and_deleting_handles_can_be_undone_and_redone(blender):
    write_modifiers(blender, HILL, RIDGE)
    blender.context.scene.landwright.active_modifier_index = 0
    history = []
    for operator in (
        lambda: None,
        blender.ops.object.duplicate,
        lambda: setattr(blender.context.object.location, "x", 7),
        blender.ops.object.delete,
        lambda: blender.ops.landwright.add_modifier(kind="valley"),
    ):
        operator()
        blender.ops.ed.undo_push()
        history.append(read_modifiers(blender))
    assert [len(modifiers) for modifiers in history] == [2, 3, 3, 2, 3] and history[3] == history[0]
    assert (history[2][1].name, history[2][1].points_m, history[2][1].radius_m) == ("Hill 2", ((7, 20),), 40)
    for operator, indices in ((blender.ops.ed.undo, (3, 2, 1, 0)), (blender.ops.ed.redo, (1, 2, 3, 4))):
        for index in indices:
            operator()
            assert read_modifiers(blender) == history[index]
            assert len(blender.context.scene.objects) == len(blender.context.scene.landwright.modifiers)


def test_hidden_and_parented_handles_survive_reopening(blender, tmp_path):
    hill, ridge = write_modifiers(blender, HILL, RIDGE)
    hill.handle.parent = parent = blender.data.objects.new("Group", None)
    blender.context.scene.collection.objects.link(parent)
    parent.location.x, hill.handle.hide_viewport, ridge.handle.hide_viewport = 100, True, True
    expected = read_modifiers(blender)
    assert expected[0].points_m == ((-200.5, 20),)
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert read_modifiers(blender) == expected
    blender.ops.landwright.save_recipe(filepath=str(tmp_path / "level.toml"))
    write_modifiers(blender)
    blender.ops.landwright.load_recipe(filepath=str(tmp_path / "level.toml"))
    assert read_modifiers(blender) == expected and sorted(blender.data.objects.keys()) == ["Group", "Hill", "Ridge"]


def test_handles_follow_the_terrain_and_its_parent(blender, tmp_path):
    from landwright.addon.properties import recipe_binding

    write_modifiers(blender, HILL)  # Before there is a terrain.
    assert blender.ops.landwright.generate() == blender.ops.landwright.add_modifier(kind="ridge") == {"FINISHED"}
    assert blender.ops.landwright.add_settlement(kind="hamlet") == {"FINISHED"}
    recipe_binding.add_entry(blender.context.scene.landwright.paths, Road(points_m=((0, 0), (300, 50))))

    def read_state():
        blender.context.view_layer.update()
        settings = blender.context.scene.landwright
        entries = (*settings.modifiers, *settings.settlements.sites, *settings.paths)
        positions_m = [entry.handle.matrix_world.translation for entry in entries]
        return recipe_binding.read_recipe(blender.context.scene), np.array(positions_m)

    (expected_recipe, positions_m), terrain = read_state(), blender.data.objects["Terrain"]
    terrain.parent = blender.data.objects.new("Group", None)
    blender.context.scene.collection.objects.link(terrain.parent)
    terrain.parent.location.x, terrain.location.y = 700, -50
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    recipe, moved_positions_m = read_state()
    assert recipe == expected_recipe and np.allclose(moved_positions_m - positions_m, (700, -50, 0), atol=0.01)
    blender.context.scene.cursor.location = 710, -30, 0
    assert blender.ops.landwright.add_modifier(kind="raise") == blender.ops.landwright.add_settlement() == {"FINISHED"}
    assert np.allclose(read_state()[1][[2, 4], :2], (710, -30), atol=0.01)


@pytest.mark.parametrize("copy_type", ["LINK_COPY", "FULL_COPY"])
def test_a_copy_of_the_scene_has_separate_handles(blender, copy_type):
    from landwright.addon import live_preview

    original = write_modifiers(blender, HILL, RIDGE).id_data
    expected = read_modifiers(blender)
    blender.ops.scene.new(type=copy_type)
    live_preview.on_timer()
    assert blender.context.scene != original and read_modifiers(blender) == expected
    blender.context.scene.landwright.modifiers[1].handle.location.x += 10
    blender.ops.landwright.remove_modifier()
    assert len(read_modifiers(blender)) == len(blender.context.scene.objects) == 1
    blender.context.window.scene = original
    assert read_modifiers(blender) == expected


def test_a_mask_replaces_the_handle_until_it_is_cleared(blender):
    from landwright.addon import scene_inputs

    hill = write_modifiers(blender, HILL)[0]
    expected, hill.mask_image = read_modifiers(blender), blender.data.images.new("Mask", 8, 8)
    assert read_modifiers(blender)[0].mask and not blender.data.objects
    hill.mask_image = None
    assert scene_inputs.collect_recipe(blender.context.scene).modifiers == expected and hill.handle.name == "Hill"


def test_handles_rest_on_the_terrain_and_rays_find_it(blender, fine_scene):
    from landwright.addon import modifier_outlines
    from landwright.scene.viewport import terrain_surface

    terrain, surface = blender.data.objects["Terrain"], terrain_surface.get_surface(fine_scene)
    tolerance_m = 0.06 * terrain.dimensions.z
    blender.ops.landwright.add_modifier(kind="ridge")
    (handle := blender.context.object).location.xy = 300, 400
    blender.context.view_layer.update()
    for position in (handle.matrix_basis @ point.co.xyz for point in handle.data.splines[0].points):
        hit = terrain.ray_cast((*position.xy, 1e4), (0, 0, -1))[1]
        assert position.z == pytest.approx(hit.z, abs=tolerance_m)
        direction = np.array([0.2, 0.1, -1.0])
        assert surface.intersect_ray(np.array(hit) - 2000 * direction, direction) == pytest.approx(
            hit[:2], abs=tolerance_m
        )
    assert surface.intersect_ray(np.array([0, 0, 5000.0]), np.array([0, 0.1, 1.0])) is None
    outlines_m = modifier_outlines.trace_outlines(fine_scene, surface)[modifier_outlines.FALLOFF_STYLE]
    entry = fine_scene.landwright.modifiers[0]
    assert outlines_m[..., 1].max() == pytest.approx(400 + entry.radius_m + entry.falloff_m, abs=1)


def test_a_stroke_is_a_simplified_drag_or_a_series_of_clicks(blender):
    from landwright.operators.terrain_drawing import Stroke

    def draw(stroke, *points):
        stroke.handle_press(points[0], np.array(points[0], float))
        for point in points[1:]:
            stroke.handle_move(point, np.array(point, float))
        stroke.handle_release()
        return stroke.is_finished and np.array(stroke.points_m).tolist()

    corner = [(x, 0) for x in range(100)] + [(100, y) for y in range(101)]
    assert draw(Stroke(is_line=True), *corner) == [[0, 0], [100, 0], [100, 100]]
    assert draw(Stroke(is_line=False), (5, 5), (6, 6)) == [[5, 5]]
    line = Stroke(is_line=True)
    assert not any(draw(line, point) for point in ((0, 0), (0, 0), (50, 0), (90, 9)))
    line.remove_last_point()
    assert draw(line, (50, 0)) == [[0, 0], [50, 0]]


def test_a_full_stack_is_quick_to_read_and_refuses_another_entry(blender):
    from landwright.addon.properties import recipe_binding

    def measure_read_s():
        start_s = time.process_time()
        recipe_binding.read_recipe(blender.context.scene)
        return time.process_time() - start_s

    modifiers = [(HILL, RIDGE)[index % 2] | {"name": f"Edit {index}"} for index in range(MAX_MODIFIERS)]
    write_modifiers(blender, *modifiers)
    first_read_s = measure_read_s()
    assert min(measure_read_s() for _ in range(3)) < first_read_s / 3
    with pytest.raises(RuntimeError, match="limit"):
        blender.ops.landwright.add_modifier(kind="raise")
