"""The speed and memory goals, each as a ratio within this run."""

import tempfile
import time
from collections.abc import Callable

import baselines
import landwright
import numpy as np
from landwright.core.ecology.scatter_thresholds import LayerTarget, solve_scatter_layers
from landwright.core.noise.fractal import FractalNoise
from landwright.core.numerics.parallel import get_thread_count
from landwright.core.raster.grid import Grid
from landwright.core.raster.poisson_disk import sample_poisson_disk
from landwright.core.routing.flow_accumulation import accumulate_flow_d8
from landwright.core.routing.priority_flood import fill_depressions, make_border_outlets
from timing import SEEDS, compute_median_over_seeds, time_call, time_command, time_fastest_call


def _print_row(label: str, measured: str, baseline: str, result: str, goal: str) -> None:
    print(f"| {label} | {measured} | {baseline} | {result} | {goal} |", flush=True)


def _print_speedup(label: str, measured_s: float, peer: str, peer_s: float, goal: float) -> None:
    _print_row(
        label, f"{measured_s:.3g} s", f"{peer}, {peer_s:.3g} s", f"{peer_s / measured_s:.1f} x as fast", f"{goal:g} x"
    )


def _measure_processes(peer_s: float, large_sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory() as cache:
        _print_row(
            "First run, compiling",
            f"{time_command('generate', '--out', 'w', NUMBA_CACHE_DIR=cache)[0]:.3g} s",
            "",
            "",
            "20 s",
        )
    time_command("generate", "--out", "w")
    runs = [time_command("generate", "--out", "w", "--seed", seed) for seed in SEEDS]
    median_s, peak = sorted(runs)[1]
    _print_speedup(f"Whole `landwright generate` ({peak / 1e6:.0f} MB)", median_s, "fastscapelib", peer_s, 12)
    for samples in large_sizes:
        area_ratio = ((samples - 1) // 1024) ** 2
        # The world grows with its samples, or the trees would not fit.
        changes = {
            "grid.samples": samples,
            "grid.size_m": 2 * (samples - 1),
            "scatter.trees.count": 15_000 * area_ratio,
        }
        time_s, peak = time_command(
            "generate", "--out", "w", *(f"--set={key}={value}" for key, value in changes.items())
        )
        _print_row(
            f"{samples} samples, {area_ratio} x the trees",
            f"{time_s:.3g} s",
            "1025 samples",
            f"{time_s / median_s:.1f} x as long",
            f"{area_ratio} x",
        )
        _print_row("Its peak memory", f"{peak / 1e9:.2f} GB", "", f"{peak / samples**2:.0f} bytes a sample", "80")


def _place_million_points(grid: Grid) -> None:
    density = np.ones(grid.shape, np.float16)
    pattern = solve_scatter_layers(1, {"": LayerTarget(1_000_000, 0.0, 0.3)}, {"": density}, grid)[""].pattern
    assert pattern and len(sample_poisson_disk(pattern, density, grid)) == 1_000_000


def _measure_kernels() -> None:
    grid, height_m = (
        Grid(baselines.SAMPLES, baselines.SAMPLES, baselines.CELL_M),
        baselines.make_fractal_m().astype(np.float32),
    )
    _print_speedup(
        "8 octaves of simplex",
        time_fastest_call(lambda: FractalNoise(1, 1024.0, 8).evaluate_on_grid(grid)),
        "FastNoiseSIMD",
        baselines.time_fastnoisesimd(),
        2,
    )
    route_s = time_fastest_call(lambda: accumulate_flow_d8(fill_depressions(height_m, make_border_outlets(height_m))))
    _print_speedup("Fill, route, accumulate (one thread)", route_s, "TopoToolbox", baselines.time_topotoolbox(), 2)
    spread_s = time_fastest_call(lambda: _place_million_points(grid))
    _print_speedup(
        "A million spaced points",
        spread_s,
        "Blender's Poisson disk",
        baselines.time_blender_poisson_disk(),
        4,
    )


def _measure_blender(peer_s: float) -> None:
    import bpy
    from landwright.addon import generation_job, live_preview, session

    settings = bpy.context.scene.landwright

    def measure_generation(seed: int) -> float:
        settings.seed = seed
        return time_call(bpy.ops.landwright.generate)

    def measure_live_update(change: Callable[[], object], done: Callable[[], object]) -> float:
        started = time.perf_counter()
        change()
        live_preview.on_timer()
        while not done():
            time.sleep(live_preview.on_timer())
        return time.perf_counter() - started

    def print_fraction(label: str, time_s: float, goal: float) -> None:
        _print_row(label, f"{time_s:.3g} s", "Generate", f"{time_s / full_s:.2f} of it", f"{goal:g}")

    def is_idle() -> bool:
        return not (live_preview.state.needs_generation or session.has_active_job())

    measure_generation(1)
    full_s = compute_median_over_seeds(measure_generation)
    _print_speedup("Generate in Blender, worker warm", full_s, "fastscapelib", peer_s, 15)
    settings.seed, stalls_s = 1, list[float]()
    run = generation_job.GenerationJob(bpy.context.scene)
    while session.has_active_job():
        stalls_s.append(time_call(run.run_time_slice) + time_call(bpy.context.view_layer.update))
        time.sleep(0.01)
    _print_row("Its longest step, without drawing", f"{max(stalls_s):.3g} s", "", "", "0.2 s")

    settings.live = True
    trees, snow, shape = settings.scatter.trees, settings.colors, settings.shape
    print_fraction(
        "Live change of a count",
        compute_median_over_seeds(lambda n: measure_live_update(lambda: setattr(trees, "count", 100 * n), is_idle)),
        0.2,
    )
    print_fraction(
        "Live change of a color",
        compute_median_over_seeds(lambda n: measure_live_update(lambda: setattr(snow, "snow", [n / 200] * 3), is_idle)),
        0.2,
    )

    def measure_preview(relief_m: int) -> float:
        return measure_live_update(
            lambda: setattr(shape, "relief_m", 4 * relief_m), lambda: not live_preview.state.is_preview_running
        )

    measure_preview(100)
    print_fraction("Live change of shape, to the preview", compute_median_over_seeds(measure_preview), 0.1)


def print_report(large_sizes: list[int]) -> None:
    print(f"Landwright on {get_thread_count()} threads unless stated; each peer but Blender on one.\n")
    print("| Work | Ours | Beside | Result | Goal |\n|-|-|-|-|-|")
    peer_s = baselines.time_fastscapelib()
    _measure_processes(peer_s, large_sizes)
    landwright.register()
    try:
        _measure_kernels()
        _measure_blender(peer_s)
    finally:
        landwright.unregister()
