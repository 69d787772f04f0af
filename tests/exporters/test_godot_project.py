"""The parts of the Godot export that can be checked without Godot. test_godot_engine.py runs it."""

import json
import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from helpers.export_readers import read_json
from hypothesis import given
from hypothesis import strategies as st
from landwright.core import export
from landwright.core.exporters.formats.godot_scene import format_value, sanitize_node_name
from landwright.core.exporters.play.instances import MIN_CHUNK_SIZE_M, compute_morton_codes, plan_depths
from landwright.core.exporters.targets.godot import choose_layout
from landwright.core.raster.grid import Grid
from landwright.core.world import Instances


@given(st.lists(st.sampled_from('"\\\n\t\x01 []/.:@%$aué山🌲')).map("".join))
def test_any_name_is_one_string_literal(name):
    literal = format_value(name)
    assert re.fullmatch(r'"[^"\n]*"', literal) and json.loads(literal) == name
    assert re.fullmatch(r'[^.:@/"%\n]+', sanitize_node_name(name))


@given(st.lists(st.floats(1, 20_000), min_size=1, max_size=4, unique=True), st.floats(16, 200_000))
def test_chunks_nest_and_switch_at_the_distances_of_the_levels(distances_m, span_m):
    distances_m.sort()
    depths = plan_depths(distances_m, span_m)
    for parent, child in pairwise(depths):
        assert parent["shift"] >= child["shift"] and parent["split_distance_m"] > child["split_distance_m"]
    starts_m = {depth["level"]: depth["split_distance_m"] for depth in depths}
    assert [starts_m[level] for level in range(len(distances_m))] == [0, *distances_m[:-1]]
    assert [depth["cull_distance_m"] for depth in depths if depth["cull_distance_m"]] == distances_m[-1:]


@pytest.mark.parametrize("exponent", [0, 3, 11])
def test_instances_of_one_chunk_have_the_same_morton_prefix(exponent):
    positions_m = np.random.default_rng(0).uniform(0, 5 * MIN_CHUNK_SIZE_M * 2**exponent, (200, 3))
    prefixes = compute_morton_codes(positions_m) >> 2 * exponent
    cells = positions_m[:, ::2] // (MIN_CHUNK_SIZE_M * 2**exponent)
    assert ((prefixes[:, None] == prefixes) == (cells[:, None] == cells).all(axis=2)).all()


def test_default_grid_keeps_its_spacing():
    assert choose_layout(Grid(1025, 1025, 2.0)) == (256, Grid(1280, 1280, 2.0))


def test_project_is_self_contained_and_instances_follow_a_resampled_ground(world, tmp_path):
    world = replace(world, recipe=world.recipe.changed({"grid.size_m": 256 * 125}))
    position_m = np.array([[1250.0, world.height_m[7, 10], 875.0]])
    instances = Instances(np.zeros(1, int), position_m, np.array([[0.0, 0.0, 0.0, 1.0]]), np.ones(1))
    export(replace(world, assets={"Rock": "rock"}, instances=instances), tmp_path, "godot")
    sources = [path for path in (tmp_path / "play").rglob("*.*") if path.suffix != ".res"]
    pattern = r'(?:ext_resource.* path=|preload\(|extends |#include |main_scene=)"(?:res://)?([^"]+)"'
    references = {path.parent / name for path in sources for name in re.findall(pattern, path.read_text("utf-8"))}
    assert tmp_path / "play/instances/Rock.res" in references and all(path.is_file() for path in references)
    metadata = read_json(tmp_path / "Import.json")
    assert metadata["vertex_spacing"] == 100
    x_m, z_m = np.array([[1200, 1300, 1200, 1300], [800, 800, 900, 900]], float)
    expected_m = world.grid.sample_bilinear(world.height_m, x_m, z_m) @ (0.125, 0.125, 0.375, 0.375)
    row = (tmp_path / metadata["instances"]).read_text().splitlines()[1].split(",")
    assert float(row[2]) == pytest.approx(expected_m, abs=0.002)
