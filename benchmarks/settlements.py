"""Time the preset `kingdom` with 0, 12 and 120 settlements. Prints a Markdown table."""

import argparse
import statistics
import time

from landwright.core import Recipe, generate
from timing import SEEDS

SETTLEMENT_COUNTS = (0, 12, 120)
ROUND_COUNT = 4
MAX_ADDED_FRACTION, MAX_GROWTH = 0.5, 12.0


def measure_generation_s(recipe: Recipe) -> tuple[float, float]:
    """Return the elapsed and the CPU time."""
    started_s, started_cpu_s = time.perf_counter(), time.process_time()
    world = generate(recipe)
    times_s = time.perf_counter() - started_s, time.process_time() - started_cpu_s
    if len(world.settlements) < recipe.settlements.count:
        print(f"Seed {recipe.seed} has only {len(world.settlements)} of {recipe.settlements.count} settlements.")
    return times_s


def measure_counts_s(recipe: Recipe) -> list[tuple[float, float]]:
    """Return the fastest run for each count. The first two alternate, as their difference is small."""
    none, few, many = (recipe.changed({"settlements.count": count}) for count in SETTLEMENT_COUNTS)
    rounds = [(measure_generation_s(none), measure_generation_s(few)) for _ in range(ROUND_COUNT)]
    return [*map(min, zip(*rounds, strict=True)), measure_generation_s(many)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1025)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    arguments = parser.parse_args()
    preset = Recipe.preset("kingdom")
    generate(preset.changed({"grid.samples": 513, "settlements.count": 3}))  # Loads the kernels.
    recipes = [preset.changed({"seed": seed, "grid.samples": arguments.samples}) for seed in arguments.seeds]
    times_s = [measure_counts_s(recipe) for recipe in recipes]
    print(f"| Median | None | 12 add | Of the time without (goal {MAX_ADDED_FRACTION:g}) ", end="")
    print(f"| 120 add | Times what 12 add (goal {MAX_GROWTH:g}) |\n|-|-|-|-|-|-|")
    for clock_index, clock_name in enumerate(("Elapsed", "CPU")):
        base_s, few_s, many_s = (
            statistics.median(row[column][clock_index] - (row[0][clock_index] if column else 0.0) for row in times_s)
            for column in range(len(SETTLEMENT_COUNTS))
        )
        print(
            f"| {clock_name} | {base_s:.1f} s | {few_s:.1f} s | {few_s / base_s:.2f} "
            f"| {many_s:.1f} s | {many_s / few_s:.1f} |"
        )


if __name__ == "__main__":
    main()
