"""The executor, on synthetic stages."""

import threading
import weakref
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from landwright.core.graph import BLOCK, WINDOW, Executor, Features, Raster, StageGraph, Window
from landwright.core.graph.blocks import BlockLayout
from landwright.core.graph.tasks import run_task
from landwright.core.numerics import parallel
from landwright.core.raster.grid import Grid

GRID = Grid(65, 49, 2.0)


@dataclass(frozen=True, eq=False)
class Layers:
    grid: Grid
    values: np.ndarray
    channels: dict


def make_layers(grid):
    east_m, south_m = grid.get_positions_m()
    values = (east_m * 7 + south_m * south_m) % 13
    return Layers(grid, values, {"position": np.stack([east_m, south_m], -1).astype(np.float16)})


def blur_layers(layers):
    padded = np.pad(layers.values, 1, "edge")
    return Layers(layers.grid, padded[2:, 1:-1] + padded[:-2, 1:-1] + padded[1:-1, 2:], layers.channels)


def add_spikes(layers, points_m):
    east_m, south_m = layers.grid.get_positions_m()
    spikes = sum((east_m == x) & (south_m == z) for x, z in points_m)
    return Layers(layers.grid, layers.values + np.float32(spikes), layers.channels)


def declare_chain(graph, points_m=(), grid=GRID):
    stage = graph.add_local("source", make_layers, WINDOW, grid=grid)
    features = Features(points_m, lambda point: point + point)
    stage = graph.add_local("spikes", add_spikes, stage, features, grid=grid, passthrough=stage)
    for index in range(3):
        stage = graph.add_local(f"blur {index}", blur_layers, stage, grid=grid, halo=1)
    return stage


def assemble_stage(graph, stage, region=None, executor=None):
    output = graph.add_global("output", lambda layers: layers, Window(stage, region=region))
    return (executor or Executor()).run(graph, output)


@settings(max_examples=30, deadline=None)
@given(st.integers(3, 70), st.integers(3, 70), st.integers(0, 3), st.integers(8, 40))
def test_blocks_with_a_sufficient_halo_equal_the_full_grid(columns, rows, margin, block_size):
    grid, graph = Grid(columns, rows, 2.0, margin), StageGraph(block_size)
    layers = assemble_stage(graph, declare_chain(graph, grid=grid))
    expected = blur_layers(blur_layers(blur_layers(make_layers(grid))))
    assert np.array_equal(layers.values, expected.values)
    assert np.array_equal(layers.channels["position"], expected.channels["position"])


def test_the_last_sample_row_has_no_separate_block():
    grid = Grid(1025, 1025, 2.0)
    assert len(BlockLayout(grid, 256).find_blocks(grid)) == 16


def test_a_region_computes_only_the_blocks_that_it_needs():
    graph, executor = StageGraph(16), Executor()
    stage = graph.add_local("source", make_layers, WINDOW, grid=GRID)
    stage = graph.add_local("blur", blur_layers, stage, grid=GRID, halo=1)
    layers = assemble_stage(graph, stage, GRID.crop(slice(2, 9), slice(3, 16)), executor)
    assert np.array_equal(layers.values, blur_layers(make_layers(GRID)).values[2:9, 3:16])
    assert [name for name, _ in executor.computed_tasks] == ["source"] * 4 + ["blur", "output"]


def test_an_edit_recomputes_only_the_blocks_that_read_a_changed_sample():
    executor = Executor(is_incremental=True)
    for points_m in ([], [(48.0, 48.0)]):
        graph = StageGraph(16)
        layers = assemble_stage(graph, declare_chain(graph, points_m), executor=executor)
    assert {task for _, task in executor.computed_tasks} == {(1, 1), None}
    assert np.array_equal(layers.values, assemble_stage(graph, declare_chain(graph, points_m)).values)


def test_an_incremental_run_does_not_visit_the_blocks_that_read_no_changed_result(monkeypatch):
    def record_task(record, earlier_records, task):
        visited_tasks.add(task)
        return run_task(record, earlier_records, task)

    executor, visited_tasks = Executor(is_incremental=True), set()
    monkeypatch.setattr("landwright.core.graph.executor.run_task", record_task)
    for points_m in ([(8.0, 8.0)], [(10.0, 8.0)]):
        visited_tasks.clear()
        graph = StageGraph(16)
        assemble_stage(graph, declare_chain(graph, points_m), executor=executor)
    assert visited_tasks == {(0, 0), (0, 1), (1, 0), (1, 1), None}


def test_variants_compute_equal_blocks_once():
    graph, executor = StageGraph(16), Executor()
    unedited, edited = declare_chain(graph), declare_chain(graph, [(48.0, 48.0)])
    assert declare_chain(graph) is unedited
    output = graph.add_global("output", lambda a, b: (b.values - a.values).sum(), unedited, edited)
    assert executor.run(graph, output) == 27
    assert sum(name == "blur 2" for name, _ in executor.computed_tasks) == 12 + 1


def test_a_changed_closure_invalidates_its_stage():
    def make_function(value):
        return lambda: value

    executor = Executor(is_incremental=True)
    for value, computed_count in ((1, 1), (1, 0), (2, 1)):
        graph = StageGraph()
        assert executor.run(graph, graph.add_global("constant", make_function(value))) == value
        assert len(executor.computed_tasks) == computed_count


@settings(max_examples=30, deadline=None)
@given(st.integers(0, 47), st.integers(0, 63), st.integers(1, 30))
def test_the_cross_fade_is_smooth_and_independent_of_the_window(row, column, size):
    def fill_window(window, block):
        return np.full(window.shape, block.first_row + block.first_column, np.float32)

    graph = StageGraph(16)
    stage = graph.add_local("source", fill_window, WINDOW, BLOCK, grid=GRID, halo=6, overlap=8)
    values = assemble_stage(graph, stage)
    assert values[0, 11] == 0 and values[0, 20] == 16
    assert all(np.diff(values, axis=axis).min() >= 0 and np.diff(values, axis=axis).max() < 3.1 for axis in (0, 1))
    slices = np.s_[row : row + size, column : column + size]
    assert np.array_equal(assemble_stage(graph, stage, GRID.crop(*slices)), values[slices])


@pytest.mark.parametrize("is_local", [False, True])
def test_a_stage_reads_another_grid(is_local):
    def resample_window(window, coarse):
        assert coarse.grid.columns < 20
        return coarse.grid.sample_bilinear(coarse.values, *window.get_positions_m())

    graph, coarse_grid = StageGraph(16), GRID.with_cell_size(4.0, 8.0)
    coarse = Raster(coarse_grid, make_layers(coarse_grid).values)
    source = graph.add_local("coarse", make_layers, WINDOW, grid=coarse_grid) if is_local else coarse
    stage = graph.add_local("fine", resample_window, WINDOW, Window(source, 1), grid=GRID)
    expected = coarse_grid.sample_bilinear(coarse.values, *GRID.get_positions_m())
    assert np.array_equal(assemble_stage(graph, stage), expected)


def test_a_global_stage_reduces_over_tables():
    graph = StageGraph(16)
    counts = graph.add_local("count", lambda block: block.rows * block.columns, BLOCK, grid=GRID, is_table=True)
    assert Executor().run(graph, graph.add_global("total", sum, counts)) == 65 * 49


def test_skipped_blocks_and_absent_keys_are_zero():
    def mark_block(window, points_m):
        return {str(point): np.ones(window.shape, np.uint8) for point in points_m}

    graph = StageGraph(16)
    features = Features([(2.0, 2.0), (40.0, 40.0)], lambda point: point + point)
    marks = assemble_stage(graph, graph.add_local("marks", mark_block, WINDOW, features, grid=GRID, is_sparse=True))
    assert [int(values.sum()) for values in marks.values()] == [256, 256]


def test_a_single_run_frees_results_after_their_last_use():
    references = []

    def make_tracked_layers(grid):
        references.append(weakref.ref((layers := make_layers(grid)).values))
        return layers

    graph = StageGraph(16)
    stage = graph.add_local("source", make_tracked_layers, WINDOW, grid=GRID)
    stage = graph.add_local("blur", blur_layers, stage, grid=GRID, halo=1)
    output = graph.add_global("output", lambda _: [reference() is None for reference in references], stage)
    assert Executor().run(graph, output) == [True] * 12


def test_thread_pools_do_not_nest(monkeypatch):
    def count_other_threads():
        return len(set(parallel.map_parallel(lambda _: threading.get_ident(), range(4))) - {threading.get_ident()})

    monkeypatch.setattr(parallel, "get_thread_count", lambda: 3)
    graph = StageGraph(16)
    counts = graph.add_local("count", count_other_threads, grid=GRID, is_table=True)
    assert Executor().run(graph, graph.add_global("total", sum, counts)) == 0


def test_a_canceled_run_leaves_a_valid_cache(monkeypatch):
    executor, graph = Executor(is_incremental=True), StageGraph(16)

    def cancel_midway():
        if len(executor.computed_tasks) > 18:
            raise InterruptedError

    stage = declare_chain(graph)
    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr(parallel, "cancellation_checks", [cancel_midway])
        assemble_stage(graph, stage, executor=executor)
    assert np.array_equal(assemble_stage(graph, stage, executor=executor).values, assemble_stage(graph, stage).values)
    assert all(name != "source" for name, _ in executor.computed_tasks)
