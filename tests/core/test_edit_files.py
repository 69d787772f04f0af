"""The formats of the sculpt and instance edit files, and their effect on a world."""

import json

import msgspec
import numpy as np
import pytest
import tifffile
from helpers.assertions import assert_world_invariants
from helpers.recipes import make_small_recipe
from hypothesis import given, settings
from hypothesis import strategies as st
from landwright.core import InputError, generate
from landwright.core.ecology.cleared_areas import compute_cleared_discs
from landwright.core.pipeline.graph import Pipeline
from landwright.core.readers.instance_edits import read_instance_edits
from landwright.core.readers.sculpt_layers import Sculpt, SculptLayer, encode_sculpt, read_sculpt
from scipy.ndimage import binary_dilation

PLACED_V1 = {"asset": "Bush_A", "x": 1324.0, "z": 724.0, "above_m": 2.0, "rotation": [0, 0, 0, 1], "scale": 3.0}


def test_format_1_instance_edits_give_the_same_instances_as_their_migration(tmp_path, pipeline):
    recipe = make_small_recipe(samples=33)
    plain = pipeline.run(recipe)
    removed = plain.instances.position_m[:5, [0, 2]].tolist()
    placed = [PLACED_V1, PLACED_V1 | {"asset": "Unknown"}]
    (path := tmp_path / "edits.json").write_text(json.dumps({"format": 1, "removed": removed, "placed": placed}))
    for _ in range(2):
        instances = pipeline.run(recipe.changed({"edits.instances": path})).instances
        assert (instances.position_m[:-1] == plain.instances.position_m[5:]).all()
        assert instances.position_m[-1, [0, 2]].tolist() == [1324, 724] and instances.scale[-1] == 3
        edits = read_instance_edits(path, plain.grid.size_m, plain.assets)
        path.write_bytes(msgspec.json.encode(edits))
    assert (edits.format, edits.placed[0].east_m, edits.placed[0].north_m, edits.placed[0].kind) == (
        2,
        300,
        300,
        "bush",
    )


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"token": "secret"}, "not a file of instance edits"),
        ({"format": 2, "token": "secret"}, "not a file of instance edits"),
        ({"placed": [PLACED_V1 | {"token": "secret"}]}, "not a file of instance edits"),
        (["secret"], "not a file of instance edits"),
        ({"format": 3}, "format version 3; update"),
        ({"placed": [PLACED_V1 | {"asset": "=SUM(A1)"}]}, "may not start with"),
    ],
)
def test_other_json_is_refused(document, message, tmp_path):
    (path := tmp_path / "settings.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=message) as error:
        generate(make_small_recipe(samples=33, edits__instances=path))
    assert "settings.json" in str(error.value) and "secret" not in str(error.value)


def test_a_format_1_sculpt_covers_the_world_and_layers_are_stored_without_resampling(tmp_path):
    offset_m = np.random.default_rng(1).normal(size=(5, 7)).astype(np.float32)
    tifffile.imwrite(path := tmp_path / "sculpt.tif", offset_m)
    new_layers = [SculptLayer(offset_m, (600.0, 400.0)), SculptLayer(offset_m[:3], (900.0, 300.0), True)]
    path.write_bytes(encode_sculpt(read_sculpt(path, (600.0, 400.0)).with_edits(new_layers, (2.0, 5.0))))
    sculpt = read_sculpt(path, (1.0, 1.0))
    assert [(layer.size_m, layer.is_deformation) for layer in sculpt.layers] == [
        ((600, 400), False),
        ((900, 300), True),
    ]
    assert (sculpt.layers[0].offset_m == 2 * offset_m).all() and (sculpt.layers[1].offset_m == offset_m[:3]).all()
    assert sculpt.z_transform == (2, 5)
    path.write_bytes(path.read_bytes().replace(b'"format":2', b'"format":3'))
    with pytest.raises(InputError, match="format version 3; update"):
        read_sculpt(path, (1.0, 1.0))


def test_a_sculpted_crater_is_not_filled(tmp_path, pipeline):
    recipe = make_small_recipe(samples=129, water__lakes=0, water__rivers=0)
    plain = pipeline.run(recipe)
    east_m, south_m = plain.grid.get_positions_m()
    ring_m = 150 * np.clip(1 - np.abs(np.hypot(east_m - 500, south_m - 1500) - 150) / 50, 0, 1)
    (path := tmp_path / "sculpt.tif").write_bytes(encode_sculpt(Sculpt([SculptLayer(ring_m, plain.grid.size_m)])))
    assert (pipeline.run(recipe.changed({"edits.sculpt": path})).height_m - plain.height_m - ring_m).max() < 0.01


@given(
    seed=st.integers(0, 999), count=st.integers(1, 300), deleted_fraction=st.floats(0, 1), is_collinear=st.booleans()
)
def test_cleared_discs_contain_exactly_the_deleted_instances(seed, count, deleted_fraction, is_collinear):
    generator = np.random.default_rng(seed)
    points_m = (generator.choice(10**6, (count, 2), replace=False) / 1000 - 500) * (1, not is_collinear)
    kinds, is_deleted = generator.choice(["tree", "bush", "rock"], count), generator.random(count) < deleted_fraction
    is_cleared = np.zeros(count, bool)
    for kind, discs in compute_cleared_discs(points_m, kinds, is_deleted).items():
        distances_m = np.linalg.norm(points_m[:, None] - discs[:, :2], axis=2)
        is_cleared |= (kinds == kind) & (distances_m <= discs[:, 2]).any(axis=1)
        assert np.isfinite(discs).all()
    assert (is_cleared == is_deleted).all()


@pytest.fixture(scope="module")
def sculpt_island(tmp_path_factory):
    """The island, and a function that returns it with a round sculpt, and the heights that the user saw."""
    pipeline, recipe = Pipeline(), make_small_recipe("island", samples=129)
    plain, path = pipeline.run(recipe), tmp_path_factory.mktemp("sculpt") / "sculpt.tif"

    def add_sculpt(center_m, height_m):
        distance_m = np.hypot(
            *(np.subtract(*pair) for pair in zip(plain.grid.get_positions_m(), center_m, strict=True))
        )
        offset_m = height_m * np.clip(1.5 - distance_m / 60, 0, 1).astype(np.float32)
        path.write_bytes(encode_sculpt(Sculpt([SculptLayer(offset_m, plain.grid.size_m)])))
        return pipeline.run(recipe.changed({"edits.sculpt": path})), plain.height_m + offset_m

    return plain, add_sculpt


def test_a_sculpt_away_from_rivers_and_lakes_gives_exactly_its_heights(sculpt_island):
    plain, add_sculpt = sculpt_island
    world, expected_m = add_sculpt((150, 150), 150)
    assert (world.height_m == expected_m).all() and len(world.rivers) == len(plain.rivers)
    assert (np.isfinite(world.water_m) >= (world.height_m < world.sea_level_m)).all()


@settings(max_examples=6)
@given(river_index=st.integers(0, 99), height_m=st.sampled_from([-60, -20, 30]))
def test_a_sculpt_across_a_river_holds_outside_the_water_and_a_pit_stays_deep(sculpt_island, river_index, height_m):
    plain, add_sculpt = sculpt_island
    points = plain.rivers[river_index % len(plain.rivers)].points
    world, expected_m = add_sculpt(points[len(points) // 2, [0, 2]], height_m)
    assert_world_invariants(world)
    error_m, is_sculpted = np.abs(world.height_m - expected_m), expected_m != plain.height_m
    is_near_water = binary_dilation(np.isfinite(world.water_m), np.ones((3, 3)), 2)
    assert error_m[is_sculpted & ~is_near_water].max(initial=0) < 0.001
    assert np.median(error_m[np.abs(expected_m - plain.height_m) > 0.9 * abs(height_m)]) < 0.25 * abs(height_m)
