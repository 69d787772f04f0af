"""The time from a local edit in live mode to the updated mesh, as a fraction of a full Generate in the same run."""

import statistics
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import partial

import bpy
import landwright
import numpy as np
import psutil
from landwright.addon import live_preview, session
from landwright.addon.properties import recipe_binding
from landwright.core import Recipe
from landwright.core.config.sections.modifiers import Modifier
from landwright.scene.data.registry import DataBlockRegistry
from landwright.scene.data.stored_names import TERRAIN_CHECKSUM_KEY
from timing import SEEDS, time_call

CELL_M, EDIT_COUNT, STACK_SIZE = 2.0, 5, 200
GOALS = {1025: "1/5", 4097: "1/50"}  # By sample count.


@dataclass(frozen=True)
class UpdateTimes:
    mesh_s: float  # Until the terrain's mesh has changed and is evaluated.
    scene_s: float  # Until the images, the water, the instances and the stored world have too.
    longest_step_s: float  # On Blender's main thread.
    cpu_s: float  # Of both processes, until the scene is updated.


def _get_cpu_time_s() -> float:
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


def _get_mesh_checksum() -> str:
    return str(DataBlockRegistry(bpy.context.scene).get("terrain").data[TERRAIN_CHECKSUM_KEY])


def measure_update(apply_edit: Callable[[], object]) -> UpdateTimes:
    """Run live mode's timer and the dependency graph as Blender's event loop does, without drawing."""
    old_checksum, mesh_s, steps_s, start_s = _get_mesh_checksum(), 0.0, list[float](), time.perf_counter()
    start_cpu_s = _get_cpu_time_s()
    apply_edit()
    session.mark_dirty()
    while not steps_s or live_preview.state.needs_generation or session.has_active_job():
        time.sleep(live_preview.POLL_INTERVAL_S)
        steps_s.append(time_call(live_preview.on_timer) + time_call(bpy.context.view_layer.update))
        if session.state.error:
            raise SystemExit(session.state.error)
        if not mesh_s and _get_mesh_checksum() != old_checksum:
            mesh_s = time.perf_counter() - start_s
    return UpdateTimes(mesh_s, time.perf_counter() - start_s, max(steps_s), _get_cpu_time_s() - start_cpu_s)


def add_hills(rng: np.random.Generator, hill_count: int = 1) -> None:
    """Add modifiers that are 200 m across, at random positions."""
    settings = bpy.context.scene.landwright
    for east_m, north_m in (rng.uniform(-0.45, 0.45, (hill_count, 2)) * settings.grid.size_m).round().tolist():
        name = f"Hill {len(settings.modifiers)}"
        hill = Modifier(name=name, points_m=((east_m, north_m),), radius_m=40.0, falloff_m=60.0, height_m=30.0)
        recipe_binding.add_entry(settings.modifiers, hill)


def generate_scene(sample_count: int, seed: int) -> tuple[float, float]:
    """Return the elapsed and the CPU time of Generate for the default recipe at this size, with its cell size."""
    changes = {"seed": seed, "grid.samples": sample_count, "grid.size_m": CELL_M * (sample_count - 1)}
    recipe_binding.write_recipe(bpy.context.scene, Recipe().changed(changes))
    bpy.context.scene.landwright.live, start_cpu_s = True, _get_cpu_time_s()
    elapsed_s = time_call(bpy.ops.landwright.generate) + time_call(bpy.context.view_layer.update)
    return elapsed_s, _get_cpu_time_s() - start_cpu_s


def _print_edits(sample_count: int, generate_s: float, generate_cpu_s: float, rng: np.random.Generator) -> None:
    modifier_count = len(bpy.context.scene.landwright.modifiers)
    times = [measure_update(partial(add_hills, rng)) for _ in range(EDIT_COUNT)]
    median = UpdateTimes(*map(statistics.median, zip(*map(astuple, times), strict=True)))
    cells = [
        sample_count, modifier_count, f"{generate_s:.3g} s", f"{median.mesh_s:.2f} s",
        f"1/{generate_s / median.mesh_s:.1f}", GOALS.get(sample_count, ""),
        f"{max(entry.mesh_s for entry in times):.2f} s", f"{median.scene_s:.2f} s", f"{median.longest_step_s:.2f} s",
        f"{median.cpu_s:.2f} s of {generate_cpu_s:.3g} s",
    ]  # fmt: skip
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_report(sample_counts: list[int]) -> None:
    print(
        "| Samples | Modifiers | Generate | To the mesh | Ratio | Goal | Slowest | To the scene | Longest step | CPU |"
    )
    print("|-" * 10 + "|")
    landwright.register()
    try:
        rng = np.random.default_rng(SEEDS[0])
        generate_scene(513, 1)  # Loads the kernels.
        for _ in range(3):
            measure_update(partial(add_hills, rng))
        for sample_count in sample_counts:
            generate_times_s = generate_scene(sample_count, SEEDS[0])
            _print_edits(sample_count, *generate_times_s, rng)
            measure_update(partial(add_hills, rng, STACK_SIZE - EDIT_COUNT))
            _print_edits(sample_count, *generate_times_s, rng)
    finally:
        landwright.unregister()
