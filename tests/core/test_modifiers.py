"""The modifier stack, on a synthetic terrain."""

import numpy as np
import pytest
from helpers.recipes import make_small_recipe
from hypothesis import given, settings
from hypothesis import strategies as st
from landwright.core import InputError, Recipe, export, generate
from landwright.core.config.file_references import get_file_paths
from landwright.core.config.sections.modifiers import MODIFIER_KINDS, Modifier
from landwright.core.config.sections.terrain import ErosionSettings
from landwright.core.graph.rasters import crop_rasters
from landwright.core.raster.grid import Grid
from landwright.core.terrain.modifiers import stack
from landwright.core.terrain.modifiers.context import LandscapeParameters
from landwright.core.terrain.modifiers.effect import EditedTerrain
from landwright.core.terrain.modifiers.region import place_modifier
from landwright.core.terrain.modifiers.stamps import load_built_in_stamp
from scipy.spatial import Delaunay, KDTree

GRID = Grid(129, 97, 8.0)
EAST_M, NORTH_M = GRID.get_positions_m()[0] - 512, 384 - GRID.get_positions_m()[1]
POSITIONS_M = np.stack([EAST_M, NORTH_M], axis=-1)
# Level in the west, and rising at 31 degrees in the east.
BASE_M = 10 + 0.6 * np.maximum(EAST_M, 0)
LANDSCAPE = LandscapeParameters(ErosionSettings(), 2048.0, 0.0)


def apply_stack(*entries, mask=None, base_m=BASE_M, file_height_m=None):
    ground, patches = EditedTerrain.from_unedited(GRID, base_m, *np.ones((2, *GRID.shape), np.float32)), []
    for entry in entries:
        file_values = load_built_in_stamp(entry.file) if file_height_m is None else file_height_m
        if modifier := place_modifier(entry, MODIFIER_KINDS[entry.kind], 1, GRID, mask, file_values):
            unedited = crop_rasters(ground, GRID, stack.get_input_window(modifier, GRID), copy=True)
            effect = stack.build_effect(modifier, LANDSCAPE, {}, None, unedited, *patches)
            patches.append(stack.compute_patch(modifier, effect, modifier.get_window(GRID), unedited, *patches))
    return stack.paste_patches(ground, *patches).height_m


def compute_offset_m(*entries, mask=None):
    return apply_stack(*entries, mask=mask) - BASE_M


@settings(max_examples=12)
@given(
    st.lists(st.tuples(st.floats(-700, 700), st.floats(-500, 500)), min_size=1, max_size=4),
    st.floats(0, 200),
    st.floats(0, 300),
    st.floats(-200, 200),
    st.floats(0, 1),
)
def test_raise_is_exact_within_the_radius_and_zero_beyond_the_falloff(
    points_m, radius_m, falloff_m, height_m, strength
):
    offset_m = compute_offset_m(
        Modifier(points_m=tuple(points_m), radius_m=radius_m, falloff_m=falloff_m, height_m=height_m, strength=strength)
    )
    line_m = np.concatenate(
        [np.linspace(a, b, 2000) for a, b in zip(points_m, points_m[1:] + points_m[-1:], strict=True)]
    )
    distance_m = KDTree(np.unique(line_m.round(2), axis=0)).query(POSITIONS_M)[0]
    assert np.isfinite(offset_m).all()
    assert np.allclose(offset_m[distance_m < radius_m - 0.1], strength * height_m, rtol=0, atol=1e-3)
    assert not offset_m[distance_m > radius_m + falloff_m + 0.6].any()


def test_a_closed_line_raises_its_interior():
    points_m = ((-301.0, -203.0), (205.0, -99.0), (3.0, 450.0))
    offset_m = compute_offset_m(Modifier(points_m=points_m, closed=True, radius_m=0, falloff_m=0))
    assert np.array_equal(offset_m > 29.9, Delaunay(points_m).find_simplex(POSITIONS_M) >= 0)


def test_the_flanks_are_not_circular():
    offset_m = compute_offset_m(Modifier(points_m=((-250.0, 0.0),), radius_m=40, falloff_m=200, height_m=60))
    assert offset_m[np.abs(np.hypot(EAST_M + 250, NORTH_M) - 140) < 4].std() > 3


def test_a_mask_scales_the_height():
    mask = np.zeros((48, 64), np.float32)
    mask[4:20, 4:24], mask[28:44, 36:60] = 1.0, 0.5
    offset_m = compute_offset_m(Modifier(mask="mask.png"), mask=mask)
    assert np.allclose(offset_m[14:34, 14:42], 30, atol=0.1) and np.allclose(offset_m[66:78, 82:110], 15, atol=0.1)
    assert not offset_m[:50, 56:].any()
    assert not compute_offset_m(Modifier(mask="mask.png"), mask=0 * mask).any()


@pytest.mark.parametrize(
    ("limits", "is_level_ground_raised"),
    [
        ({"height_max_m": 60}, True),
        ({"slope_max_deg": 20}, True),
        ({"height_min_m": 20}, False),
        ({"slope_min_deg": 10}, False),
    ],
)
def test_limits_narrow_the_region(limits, is_level_ground_raised):
    offset_m = compute_offset_m(Modifier(radius_m=1000, **limits))
    raised_m, unchanged_m = [offset_m[EAST_M < -100], offset_m[EAST_M > 100]][:: 1 if is_level_ground_raised else -1]
    assert np.allclose(raised_m, 30, atol=1e-3) and not unchanged_m.any()


def test_modifiers_apply_in_order():
    hill, summits = Modifier(points_m=((-250.0, 0.0),), height_m=100), Modifier(radius_m=1000, height_min_m=60)
    assert compute_offset_m(hill, summits)[48, 33] == pytest.approx(130, abs=1e-3)
    assert compute_offset_m(summits, hill)[48, 33] == pytest.approx(100, abs=1e-3)


def test_a_modifier_does_not_change_the_flanks_of_a_later_one_outside_its_region():
    small, large = Modifier(points_m=((-200.0, 0.0),), radius_m=10, falloff_m=50), Modifier(falloff_m=300, height_m=90)
    is_changed = compute_offset_m(small, large) != compute_offset_m(large)
    assert 0 < np.hypot(EAST_M + 200, NORTH_M)[is_changed].max() <= 60


@pytest.mark.parametrize(
    ("entry", "key"),
    [({"points_m": []}, "points_m"), ({"closed": True}, "points_m"), ({"kind": "lift"}, "kind"),
     ({"slope_min_deg": 50, "slope_max_deg": 40}, "slope_min_deg"),
     ({"kind": "flatten", "height_m": 30}, "height_m has no effect"), ({"kind": "stamp", "file": ""}, "file"),
     ({"kind": "river", "points_m": [[0, 0], [9, 9]], "elevations_m": [1]}, "elevations_m")],
)  # fmt: skip
def test_an_invalid_modifier_is_rejected_by_key(entry, key):
    with pytest.raises(InputError, match=rf"modifiers\[0\]\.{key}"):
        Recipe().changed({"modifiers": [entry]})


LEVEL_M = np.full(GRID.shape, 10, np.float32)
DISTANCE_M = np.hypot(EAST_M, NORTH_M)
RIDGE = Modifier(kind="ridge", points_m=((-450.0, 0.0), (450.0, 0.0)), radius_m=20, falloff_m=220, height_m=120)
HEIGHT_KINDS = ["raise", "flatten", "ridge", "valley", "stamp", "erode", "terrace", "smooth", "noise"]


@settings(max_examples=20)
@given(
    st.sampled_from(HEIGHT_KINDS),
    st.lists(st.tuples(st.floats(-700, 700), st.floats(-500, 500)), min_size=1, max_size=3),
    st.sampled_from([0, 0.1, 30, 2000]),
    st.sampled_from([0, 0.1, 90, 2000]),
    st.sampled_from([0, 1, 9000]),
)
def test_extreme_values_give_finite_heights(kind, points_m, radius_m, falloff_m, size_m):
    sizes_m = {"height_m": size_m, "depth_m": size_m, "step_m": max(size_m, 0.1), "scale_m": max(size_m, 1)}
    height_m = apply_stack(
        Modifier(kind=kind, points_m=tuple(points_m), radius_m=radius_m, falloff_m=falloff_m, **sizes_m)
    )
    assert np.isfinite(height_m).all() and height_m.dtype == np.float32


@pytest.mark.parametrize("kind", HEIGHT_KINDS)
def test_an_earlier_edit_stays_local_under_a_later_modifier(kind):
    small = Modifier(points_m=((150.0, 100.0),), radius_m=10, falloff_m=40)
    large = Modifier(kind=kind, radius_m=60, falloff_m=300)
    is_changed = compute_offset_m(small, large) != compute_offset_m(large)
    assert 0 < np.hypot(EAST_M - 150, NORTH_M - 100)[is_changed].max() <= 50 + 60


@pytest.mark.parametrize("kind", HEIGHT_KINDS)
def test_a_lock_keeps_its_heights_from_later_modifiers(kind):
    lock = Modifier(kind="lock", points_m=((60.0, 0.0),))
    offset_m = compute_offset_m(lock, Modifier(kind=kind, radius_m=200))
    assert offset_m.any() and not offset_m[np.hypot(EAST_M - 60, NORTH_M) <= 50].any()


def test_flatten_is_level_at_its_elevation_or_at_the_mean():
    is_inside = DISTANCE_M <= 100
    assert apply_stack(Modifier(kind="flatten", radius_m=100, elevation_m=-7))[is_inside] == pytest.approx(-7, abs=1e-3)
    height_m = apply_stack(Modifier(radius_m=900), Modifier(kind="flatten", radius_m=100))[is_inside]
    assert np.ptp(height_m) < 1e-3 and height_m[0] == pytest.approx(BASE_M[is_inside].mean() + 30, abs=0.5)


def test_a_ridge_has_its_height_and_spurs():
    offset_m = apply_stack(RIDGE, base_m=LEVEL_M) - LEVEL_M
    is_along = np.abs(EAST_M[0]) < 400
    assert offset_m.max() == pytest.approx(120, rel=0.1) and offset_m.max(axis=0)[is_along].min() > 60
    assert offset_m[48 + 10, is_along].std() > 6


@pytest.mark.parametrize("east_m", [-150.0, 150.0])
def test_a_valley_across_a_ridge_is_a_pass_and_digs_no_trench(east_m):
    valley = Modifier(kind="valley", points_m=((east_m, -350.0), (east_m, 350.0)), radius_m=15, depth_m=50)
    ridge_m, pass_m = (apply_stack(*entries, base_m=LEVEL_M) for entries in ([RIDGE], [RIDGE, valley]))
    column = int(np.abs(EAST_M[0] - east_m).argmin())
    assert ridge_m[:, column].max() - pass_m[:, column].max() == pytest.approx(50, abs=6)
    assert pass_m.min() > 10 - 3


def test_a_valley_on_level_ground_has_its_depth():
    valley = Modifier(kind="valley", points_m=((-300.0, 0.0), (300.0, 0.0)), depth_m=40)
    assert apply_stack(valley, base_m=LEVEL_M)[48, 30:98] == pytest.approx(-30, abs=0.5)


def test_erode_deepens_the_valleys_of_an_earlier_modifier():
    ridge_m, eroded_m = (
        apply_stack(RIDGE, *more, base_m=LEVEL_M) for more in ([], [Modifier(kind="erode", radius_m=200)])
    )
    assert (eroded_m <= ridge_m).all() and (ridge_m - eroded_m).max() > 5


def test_terraces_are_level_at_multiples_of_the_step():
    height_m = apply_stack(Modifier(kind="terrace", radius_m=900, step_m=40))[EAST_M > 50]
    assert np.mean(np.abs(height_m / 40 - np.rint(height_m / 40)) < 1e-4) > 0.6


def test_smooth_removes_the_relief_that_noise_adds():
    noise = Modifier(kind="noise", radius_m=900, height_m=10, scale_m=30)
    rough_m, smooth_m = (
        apply_stack(noise, *more, base_m=LEVEL_M) for more in ([], [Modifier(kind="smooth", radius_m=900, scale_m=300)])
    )
    assert 2 < rough_m.std() < 10 and smooth_m[20:-20, 20:-20].std() < 0.2 * rough_m.std()


@pytest.mark.parametrize("blend", ["add", "max", "replace"])
def test_a_stamp_is_scaled_and_rotated_counterclockwise(blend):
    values = np.zeros((41, 41), np.float32)
    values[14:27, 25:35] = 7  # East of the center.
    stamp = Modifier(kind="stamp", radius_m=250, falloff_m=50, height_m=40, rotation_deg=90, blend=blend)
    height_m = apply_stack(stamp, base_m=LEVEL_M, file_height_m=values)
    assert (height_m[48, 64 + 18], height_m[48 - 18, 64]) == pytest.approx((10, 50), abs=1)


def test_a_stamp_file_is_exported_with_the_recipe_and_guarded(tmp_path):
    (tmp_path / "shared").mkdir()
    np.save(tmp_path / "hill.npy", load_built_in_stamp("peak"))
    text = 'version = 2\n[[modifiers]]\nkind = "stamp"\n[[modifiers]]\nkind = "stamp"\nfile = "../hill.npy"\n'
    (path := tmp_path / "shared/recipe.toml").write_text(text)
    with pytest.raises(InputError, match=r"modifiers\.1\.file.*allow-outside-files"):
        generate(Recipe.load(path))
    recipe = make_small_recipe("classic", 33, modifiers=Recipe.load(path, allow_outside_files=True).modifiers)
    export(world := generate(recipe), tmp_path / "export")
    (tmp_path / "hill.npy").unlink()
    exported = Recipe.load(tmp_path / "export/Recipe.toml")
    assert list(get_file_paths(exported)) == ["modifiers.1.file"] and exported.modifiers[0].file == "peak"
    assert np.array_equal(generate(exported).height_m, world.height_m)


def test_every_key_belongs_to_a_kind_and_new_entries_are_valid():
    keys = {key for kind in MODIFIER_KINDS.values() for key in kind.keys}
    assert keys | {"kind", "name", "enabled", "strength"} == set(Modifier.__struct_fields__)
    entries = [
        {"kind": name, "points_m": [[0, 0], [9, 9]], **kind.initial_values} for name, kind in MODIFIER_KINDS.items()
    ]
    recipe = Recipe().changed({"modifiers": entries})
    assert recipe.as_validated() == recipe


def test_changing_the_kind_drops_the_keys_of_the_previous_one():
    recipe = Recipe().changed({"modifiers.hill.height_m": 70}).changed({"modifiers.hill.kind": "flatten"})
    assert recipe.as_validated().modifiers == (Modifier(kind="flatten", name="hill"),)
