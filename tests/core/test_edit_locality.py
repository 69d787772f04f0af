"""The locality contract for edits of every kind, in whole worlds."""

from functools import cache
from random import Random

import numpy as np
import pytest
from helpers.assertions import assert_world_invariants
from helpers.locality import assert_edit_is_local, assert_equal_worlds
from helpers.recipes import make_small_recipe
from helpers.world_queries import find_dry_samples
from landwright.core.config.sections.modifiers import BUILT_IN_STAMPS, MODIFIER_KINDS
from landwright.core.patches.world_rasters import get_rasters
from landwright.core.pipeline.graph import Pipeline
from landwright.core.pipeline.raster_buffers import RasterBuffers
from landwright.core.readers.sculpt_layers import Sculpt, SculptLayer, encode_sculpt
from landwright.core.terrain.modifiers.landforms import MAX_RADII
from landwright.core.terrain.modifiers.landmarks import LANDFORM_BUILDERS
from PIL import Image

PRESETS = ("highlands", "island", "desert", "volcano")
SAMPLE_COUNT = 129
EDIT_KINDS = [*MODIFIER_KINDS, *LANDFORM_BUILDERS, "path", "sculpt", "mountain stroke", "land stroke"]
EXAMPLE_COUNT = 1  # Of each kind.
KEY_RANGES = {
    "height_m": (-60, 120),
    "depth_m": (5, 80),
    "rotation_deg": (-180, 180),
    "step_m": (2, 30),
    "scale_m": (20, 200),
}
KEY_CHOICES = {"file": BUILT_IN_STAMPS, "blend": ("add", "max", "replace"), "invert": (False, True)}


@cache
def get_unedited(preset):
    """Return an incremental pipeline, and the world that it has generated."""
    pipeline = Pipeline(block_size=64)
    return pipeline, pipeline.run(make_small_recipe(preset, SAMPLE_COUNT, seed=3))


def compute_line_distance_m(grid, start_m, stop_m):
    """Return the distance of each sample from a segment, whose ends are east and north of the center."""
    east_m, south_m = grid.get_positions_m()
    offsets_m = np.stack([east_m - grid.size_m[0] / 2, grid.size_m[1] / 2 - south_m], axis=-1) - start_m
    direction_m = np.subtract(stop_m, start_m)
    t = np.clip(offsets_m @ direction_m / max(direction_m @ direction_m, 1e-9), 0, 1)
    return np.linalg.norm(offsets_m - t[..., None] * direction_m, axis=-1)


def compute_brush(distance_m, radius_m):
    t = np.clip(1.5 - 1.5 * distance_m / radius_m, 0, 1)
    return (t * t * (3 - 2 * t)).astype(np.float32)


def write_mask(path, values, is_signed=False):
    Image.fromarray(np.rint(128 + 127 * values if is_signed else 255 * values).astype(np.uint8)).save(path)
    return str(path)


def draw_edit(random, kind, world, directory):
    """Return the recipe changes for one random edit, and the samples of its region."""
    grid, recipe = world.grid, world.recipe
    start_m, step_m = (np.array([random.uniform(-size, size) for _ in "xy"]) * grid.span_m for size in (0.4, 0.1))
    radius_m, falloff_m = (random.uniform(minimum, 0.06) * grid.span_m for minimum in (0.015, 0))
    is_line = kind == "path" or (kind in MODIFIER_KINDS and (MODIFIER_KINDS[kind].is_linear or random.random() < 0.5))
    points_m = [start_m.tolist(), *[(start_m + step_m + 0.02 * grid.span_m).tolist()] * is_line]
    distance_m = compute_line_distance_m(grid, points_m[0], points_m[-1])
    if kind in LANDFORM_BUILDERS:
        landmark = {"kind": kind, "east_m": points_m[0][0], "north_m": points_m[0][1], "radius_m": radius_m}
        landmark["height_m"] = random.uniform(0.05, 0.5) * radius_m
        return {"landmarks": [*recipe.landmarks, landmark]}, distance_m <= MAX_RADII * radius_m
    if kind == "path":
        return {"paths": [{"points_m": points_m, "width_m": 2 * grid.cell_m}]}, distance_m <= 1.5 * grid.cell_m
    brush = compute_brush(distance_m, radius_m + falloff_m) * random.choice([1, -1])
    if kind == "sculpt":
        (path := directory / "sculpt.tif").write_bytes(encode_sculpt(Sculpt([SculptLayer(30 * brush, grid.size_m)])))
        return {"edits.sculpt": path}, brush != 0
    if kind.endswith("stroke"):
        mask = write_mask(directory / "stroke.png", brush, is_signed=True)
        return {"modifiers": [{"kind": "land" if "land" in kind else "mountains", "mask": mask}]}, brush != 0
    keys = MODIFIER_KINDS[kind].keys
    values = {"points_m": points_m, "radius_m": radius_m, "falloff_m": falloff_m}
    values |= {key: random.uniform(*limits) for key, limits in KEY_RANGES.items()}
    values |= {key: random.choice(choices) for key, choices in KEY_CHOICES.items()}
    modifier = {"kind": kind} | {key: value for key, value in values.items() if key in keys}
    return {"modifiers": [modifier]}, distance_m <= radius_m + falloff_m


@pytest.mark.parametrize("kind", EDIT_KINDS)
@pytest.mark.parametrize("seed", range(EXAMPLE_COUNT))
@pytest.mark.slow
def test_a_random_edit_is_local_and_removing_it_restores_the_world(kind, seed, tmp_path):
    random = Random(f"{kind} {seed}")
    pipeline, unedited = get_unedited(random.choice(PRESETS))
    changes, is_in_region = draw_edit(random, kind, unedited, tmp_path)
    edited = pipeline.run(unedited.recipe.changed(changes))
    assert assert_edit_is_local(is_in_region, edited, unedited) > 0.3
    assert_world_invariants(edited)
    assert_equal_worlds(pipeline.run(unedited.recipe), unedited)


@pytest.mark.parametrize("kind", ["mountains", "land", "raise", "erode"])
@pytest.mark.slow
def test_a_further_stroke_changes_only_its_surroundings(kind, tmp_path):
    pipeline, unedited = get_unedited("island")
    grid, is_signed, worlds = unedited.grid, MODIFIER_KINDS[kind].has_signed_mask, []
    first = compute_brush(compute_line_distance_m(grid, (-500, -300), (300, 200)), 350)
    second = compute_brush(compute_line_distance_m(grid, (550, 350), (600, 300)), 120)
    for index, values in enumerate([0 * first, first, np.maximum(first, second)]):
        modifier = {"kind": kind, "mask": write_mask(tmp_path / f"{index}.png", values, is_signed)}
        worlds.append(pipeline.run(unedited.recipe.changed({"modifiers": [modifier]})))
    assert np.array_equal(worlds[0].height_m, unedited.height_m)
    assert not np.array_equal(worlds[1].height_m, unedited.height_m)
    assert assert_edit_is_local(second != 0, worlds[2], worlds[1]) > 0.7


@pytest.mark.parametrize("preset", ["highlands", "desert"])
@pytest.mark.slow
def test_raise_and_flatten_meet_their_numbers_in_the_final_heights(preset):
    pipeline, unedited = get_unedited(preset)
    grid, radius_m = unedited.grid, 3 * unedited.grid.cell_m
    points_m = [
        [column * grid.cell_m - grid.size_m[0] / 2, grid.size_m[1] / 2 - row * grid.cell_m]
        for row, column in find_dry_samples(unedited, 2, min_spacing_cells=30)
    ]
    is_raised, is_level = (compute_line_distance_m(grid, point_m, point_m) <= radius_m for point_m in points_m)
    level_m = round(float(unedited.height_m[is_level].mean()))
    modifiers = [
        {"points_m": points_m[:1], "radius_m": radius_m, "height_m": 50},
        {"kind": "flatten", "points_m": points_m[1:], "radius_m": radius_m, "elevation_m": level_m},
    ]
    height_m = pipeline.run(unedited.recipe.changed({"modifiers": modifiers})).height_m
    assert (height_m - unedited.height_m)[is_raised] == pytest.approx(50, abs=0.1)
    assert height_m[is_level] == pytest.approx(level_m, abs=0.1)


@pytest.mark.parametrize("source", ["imported", "frozen"])
@pytest.mark.slow
def test_every_kind_acts_locally_on_an_imported_and_a_frozen_world(source, tmp_path):
    world = get_unedited("island")[1]
    if source == "frozen":
        world.save(tmp_path / "World.npz")
        recipe = world.recipe.changed({"edits.frozen": tmp_path / "World.npz"})
    else:
        np.save(tmp_path / "land.npy", world.height_m)
        recipe = make_small_recipe("heightmap", SAMPLE_COUNT, heightmap__file=tmp_path / "land.npy")
    pipeline = Pipeline()
    unedited = pipeline.run(recipe)
    grid, (row, column) = unedited.grid, np.unravel_index(unedited.height_m.argmax(), unedited.grid.shape)
    center_m = [float(column * grid.cell_m - grid.size_m[0] / 2), float(grid.size_m[1] / 2 - row * grid.cell_m)]
    distance_m, region = compute_line_distance_m(grid, center_m, center_m), {"points_m": [center_m], "falloff_m": 150}
    kinds = ("raise", "ridge", "valley", "stamp", "erode", "terrace", "smooth", "noise", "mountains", "flatten")
    modifiers = [{"kind": kind, "radius_m": 50, **region} for kind in kinds]
    edited = pipeline.run(recipe.changed({"modifiers": modifiers}))
    assert np.ptp(edited.height_m[distance_m <= 50]) < 0.1 < np.ptp(unedited.height_m[distance_m <= 50])
    assert assert_edit_is_local(distance_m <= 200, edited, unedited) > 0.5


def test_an_edit_recomputes_only_the_modifiers_that_it_overlaps():
    pipeline, unedited = get_unedited("highlands")
    modifiers = [{"points_m": [[east_m, 0]], "radius_m": 20, "falloff_m": 80} for east_m in (-800, -700, 0, 700)]
    pipeline.run(unedited.recipe.changed({"modifiers": modifiers}))
    pipeline.run(unedited.recipe.changed({"modifiers": [modifiers[0] | {"height_m": 9}, *modifiers[1:]]}))
    steps = [name.split()[1] for name, _ in pipeline.executor.computed_tasks if name.startswith("modifiers ")]
    assert (steps.count("effect"), steps.count("patch")) == (2, 4)  # On both grids.


def test_an_incremental_run_writes_every_raster_in_place():
    pipeline, recipe = Pipeline(block_size=32, buffers=RasterBuffers()), make_small_recipe(samples=65)
    rasters = get_rasters(pipeline.run(recipe))
    edited = pipeline.run(recipe.changed({"modifiers": [{"points_m": [[0, 0]]}]}))
    assert [name for name, values in get_rasters(edited).items() if values is not rasters[name]] == []
