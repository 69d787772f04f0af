"""Tests of builds on disk. Small worlds take that path through a lower limit, in tiles of one block."""

import json
import os
import pickle
import re
import subprocess
import sys

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from landwright import cli
from landwright.core import LandwrightError
from landwright.core.config import limits
from landwright.core.graph import tiled_executor
from landwright.core.graph.block_store import BlockStore
from landwright.core.graph.blocks import BlockLayout
from landwright.core.graph.stored_rasters import StoredMosaic, list_raster_types
from landwright.core.graph.tile_jobs import TileJob
from landwright.core.raster.grid import Grid

GENERATE = ["generate", "--set", "grid.samples=385"]
EDITS = [
    *("--set", "settlements.count=3", "--set", "climate.biomes=true"),
    *("--set", 'modifiers=[{kind="raise", name="Knoll", points_m=[[340, -340]], height_m=30}]'),
]
SMALL_TILES_PROGRAM = (
    "from landwright import cli; from landwright.core.graph import tiled_executor;"
    "tiled_executor.TILE_BLOCK_COUNT = 1; cli.run()"
)


@pytest.fixture
def force_disk_build(monkeypatch):
    def reduce_limits():
        monkeypatch.setattr(limits, "MAX_IN_MEMORY_SAMPLES", 300)
        monkeypatch.setattr(tiled_executor, "TILE_BLOCK_COUNT", 1)

    return reduce_limits


def read_checksums(directory):
    return json.loads((directory / "Files.json").read_text())["sha256"]


def export_checksums(directory, *options):
    assert cli.main([*GENERATE, *options, "--out", str(directory)]) == 0
    assert not list(directory.glob(".*"))
    return read_checksums(directory)


@pytest.fixture(scope="module")
def expected_checksums(tmp_path_factory):
    return export_checksums(tmp_path_factory.mktemp("memory"))


@pytest.mark.slow
@pytest.mark.parametrize("options", [EDITS, ["--region", "900,1100,1500,1700", "--set", "export.exr=true"]])
def test_a_build_on_disk_writes_the_same_files_as_one_in_memory(options, force_disk_build, tmp_path):
    expected = export_checksums(tmp_path / "memory", *options)
    force_disk_build()
    assert export_checksums(tmp_path / "disk", *options) == expected


@pytest.mark.slow
def test_an_interrupted_build_computes_each_tile_once(expected_checksums, force_disk_build, monkeypatch, tmp_path):
    def compute_tile(job, tile):
        if len(computed_tiles) in stop_counts:
            stop_counts.remove(len(computed_tiles))
            raise KeyboardInterrupt
        original_compute_tile(job, tile)
        computed_tiles.append((job.record_name, tile[0]))

    original_compute_tile, computed_tiles, stop_counts = TileJob.compute_tile, [], [2, 10]
    monkeypatch.setattr(TileJob, "compute_tile", compute_tile)
    force_disk_build()
    assert [cli.main([*GENERATE, "--out", str(tmp_path)]) for _ in range(2)] == [1, 1]
    assert export_checksums(tmp_path) == expected_checksums
    assert len(set(computed_tiles)) == len(computed_tiles) > 10


def wait_until_progress(process, percent):
    assert any(int(match[1]) >= percent for line in process.stderr if (match := re.search(r"(\d+)%", line)))


@pytest.mark.slow
@pytest.mark.extended
def test_a_cluster_gives_the_same_files_after_a_worker_and_then_the_build_are_killed(expected_checksums, tmp_path):
    command = [sys.executable, "-P", "-c", SMALL_TILES_PROGRAM, *GENERATE, "--scheduler", "local", "--out", tmp_path]
    environment = os.environ | {"PYTHON_CPU_COUNT": "2"}
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            wait_until_progress(process, 58)
            listeners = [one for child in [process, *process.children()] for one in child.net_connections()]
            assert {one.laddr.ip for one in listeners if one.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
            max(process.children(), key=lambda child: child.memory_info().rss).kill()
            wait_until_progress(process, 85)
        finally:
            for one in (*process.children(), process):
                one.kill()
    assert not (tmp_path / "Files.json").exists()
    subprocess.run(command, check=True, env=environment)
    assert read_checksums(tmp_path) == expected_checksums


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "unity"], 'export.target = "unity" needs at most 8193 samples a side'),
        (["--set", "export.maps.water=true"], "export.maps.water needs"),
        (["--set", "export.tiles=4"], "export.tiles = 4 gives tiles of 16385 samples"),
        (["--region", "0,0,1000,1000"], "The region has 32001 x 32001 samples"),
        (["--freeze"], "--freeze needs"),
        ([], "which has 1.0 GB free"),
    ],
)
def test_a_large_world_that_cannot_be_built_is_refused_at_once(options, message, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("shutil.disk_usage", lambda _: psutil.disk_usage(tmp_path)._replace(free=1e9))
    settings = ["--set", "grid.samples=65537", "--set", "export.tiles=16"]
    assert cli.main(["generate", *settings, *options, "--out", str(tmp_path)]) == 2
    assert message in capsys.readouterr().err


def test_a_stored_raster_is_indexed_like_its_array(tmp_path):
    store, layout = BlockStore(tmp_path), BlockLayout(Grid(50, 41, 2.0), 16)
    values = np.random.default_rng(1).random((41, 50, 2)).astype(np.float16)
    values[:16, :16] = 0
    store.ensure_array("stage", (3, 3))
    for index in layout.find_blocks(layout.grid)[1:]:
        store.write_block("stage", index, {"layer": values[layout.grid.get_slices(layout.get_block(index))]})
    raster = StoredMosaic(store, "stage", layout, list_raster_types({"layer": values})).assemble_result()["layer"]

    @given(st.integers(0, 1 << 30))
    def assert_same_samples(seed):
        random = np.random.default_rng(seed)
        rows, columns = (slice(*random.integers((0, 41, 1), (41, 60, 20))) for _ in range(2))
        for index in (rows, (rows, columns), tuple(random.integers(0, 41, (2, 3, 5)))):
            assert np.array_equal(raster[index], values[index])

    assert_same_samples()


def test_a_store_runs_no_code(tmp_path):
    (store := BlockStore(tmp_path)).ensure_array("stage", (1, 1))
    store.write_block("stage", (0, 0), pickle.loads)
    with pytest.raises(LandwrightError, match="is damaged"):
        store.read_block("stage", (0, 0))
