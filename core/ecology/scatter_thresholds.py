"""Global stage: for each scatter layer, the point pattern that meets its count exactly."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..config.sections.scatter import ScatterLayerSettings
from ..graph.blocks import BLOCK_SIZE, BlockLayout
from ..numerics.array_types import FloatArray
from ..numerics.hashing import derive_seed
from ..numerics.parallel import map_parallel
from ..raster.grid import Grid
from ..raster.poisson_disk import (
    MIN_DENSITY,
    PACKING_DENSITY,
    RADIUS,
    DensitySummary,
    PointPattern,
    build_tile,
    find_overlaps,
    find_points_in_cells,
    get_min_spacing_mm,
    measure_density,
    sample_poisson_disk,
)

# Edits keep a layer's pattern, and so change its count only locally, until they multiply its suitable area by this.
MAX_AREA_GROWTH = 2.0
THRESHOLD_MARGIN = 1.1  # On the first estimate, so that one pass usually finds enough points.


@dataclass(frozen=True)
class LayerTarget:
    count: int
    density_km2: float
    radius_m: float

    @classmethod
    def from_layer(cls, layer: ScatterLayerSettings) -> "LayerTarget":
        return cls(layer.count, layer.density_km2, layer.radius_m)


@dataclass(frozen=True)
class LayerSolution:
    pattern: PointPattern | None  # None if the layer has no instances.
    weighted_area_m2: float
    note: str = ""

    def fits_area(self, weighted_area_m2: float) -> bool:
        """Return whether an edited world whose suitable area is `weighted_area_m2` keeps this solution."""
        return weighted_area_m2 <= MAX_AREA_GROWTH * self.weighted_area_m2


@dataclass(frozen=True, eq=False)
class Candidates:
    """The points of one layer in a window. All of them are obstacles for later layers, which bounds the reach."""

    disks_m: FloatArray  # Rows of x, z and radius.
    priorities: FloatArray
    is_placed: np.ndarray  # In the block, and clear of the earlier layers.


def get_scatter_halo(radii_m: list[float], cell_m: float) -> int:
    """Return the samples around a block that have the cells of its obstacles, and the neighbors for its normals."""
    return max(math.ceil(sum(sorted(radii_m)[-2:]) / cell_m) + 1, 2)


def find_candidates(
    pattern: PointPattern, radius_m: float, density: FloatArray, window: Grid, block: Grid, obstacles_m: FloatArray
) -> Candidates:
    """`density` is on `window`, and `obstacles_m` has rows of x, z and radius."""
    disks_m = sample_poisson_disk(pattern, density, window)
    priorities, disks_m[:, RADIUS] = disks_m[:, RADIUS].copy(), radius_m
    is_placed = find_points_in_cells(disks_m, block) & ~find_overlaps(disks_m, radius_m, obstacles_m)
    return Candidates(disks_m, priorities, is_placed)


def _estimate_pattern(seed: int, count: int, radius_m: float, summary: DensitySummary) -> PointPattern:
    """Return a pattern with about `count` points, whose tile is as large as the peak density allows."""
    density_per_m2, spacing_mm = count / summary.weighted_area_m2, get_min_spacing_mm(radius_m)
    # Powers of two, so that a small change of the count keeps the other instances.
    while density_per_m2 * summary.maximum * (2 * spacing_mm) ** 2 <= 1e6 * PACKING_DENSITY / THRESHOLD_MARGIN:
        spacing_mm *= 2
    pattern = PointPattern(seed, spacing_mm, 0.0)
    return replace(pattern, threshold=THRESHOLD_MARGIN * density_per_m2 * pattern.period_mm**2 / 1e6)


def _make_denser_pattern(
    pattern: PointPattern, factor: float, radius_m: float, max_density: float
) -> PointPattern | None:
    """Return a pattern that is `factor` times as dense, or None if `pattern` already has every point that fits."""
    threshold, rank_count = pattern.threshold * factor, len(build_tile()[0])
    if threshold * max_density > rank_count and pattern.spacing_mm > get_min_spacing_mm(radius_m):
        return replace(pattern, spacing_mm=pattern.spacing_mm // 2, threshold=threshold / 4)
    return None if pattern.threshold * MIN_DENSITY > rank_count else replace(pattern, threshold=threshold)


class _WorldScatter:
    """The blocks of the world, each with the obstacles of the layers that are already placed."""

    def __init__(self, grid: Grid, halo: int) -> None:
        layout = BlockLayout(grid, BLOCK_SIZE)
        self._grid, indices = grid, layout.find_blocks(grid)
        self._blocks = [(layout.get_block(index, halo), layout.get_block(index)) for index in indices]
        self._obstacles_m: list[FloatArray] = [np.empty((0, 3))] * len(indices)

    def measure_density(self, density: FloatArray) -> DensitySummary:
        def measure_block(block: Grid) -> DensitySummary:
            rows, columns = self._grid.get_slices(block)
            return measure_density(density[rows.start : rows.stop + 1, columns.start : columns.stop + 1], block.cell_m)

        summaries = map_parallel(measure_block, [block for _, block in self._blocks])
        return DensitySummary(
            math.fsum(summary.weighted_area_m2 for summary in summaries),
            math.fsum(summary.sample_area_m2 for summary in summaries),
            max(summary.maximum for summary in summaries),
        )

    def find_candidates(self, pattern: PointPattern, radius_m: float, density: FloatArray) -> list[Candidates]:
        def find_in_block(index: int) -> Candidates:
            (window, block), obstacles_m = self._blocks[index], self._obstacles_m[index]
            return find_candidates(
                pattern, radius_m, density[self._grid.get_slices(window)], window, block, obstacles_m
            )

        return map_parallel(find_in_block, range(len(self._blocks)))

    def add_obstacles(self, candidates: list[Candidates], threshold: float) -> None:
        def extend_obstacles(index: int) -> FloatArray:
            disks_m = candidates[index].disks_m.compress(candidates[index].priorities <= threshold, axis=0)
            return np.concatenate([self._obstacles_m[index], disks_m])

        self._obstacles_m = map_parallel(extend_obstacles, range(len(candidates)))


def _solve_layer(
    world: _WorldScatter, seed: int, name: str, target: LayerTarget, density: FloatArray, summary: DensitySummary
) -> LayerSolution:
    count, area_m2 = target.count, summary.weighted_area_m2
    if target.density_km2:
        count = min(round(target.density_km2 * summary.sample_area_m2 / 1e6), count)
    pattern, placed_count = None, 0
    if count and area_m2:
        pattern = _estimate_pattern(derive_seed(seed, name), count, target.radius_m, summary)
        while True:
            candidates = world.find_candidates(pattern, target.radius_m, density)
            priorities = np.concatenate([block.priorities[block.is_placed] for block in candidates])
            if (placed_count := len(priorities)) >= count:
                pattern = replace(pattern, threshold=float(np.partition(priorities, count - 1)[count - 1]))
                break
            shortfall = count / max(placed_count, 1)
            factor = min(THRESHOLD_MARGIN * THRESHOLD_MARGIN * shortfall * shortfall, 8.0)
            if not (denser_pattern := _make_denser_pattern(pattern, factor, target.radius_m, summary.maximum)):
                break
            pattern = denser_pattern
        world.add_obstacles(candidates, pattern.threshold)
    note = f"Only {placed_count:,} of {count:,} {name} instances fit." if placed_count < count else ""
    return LayerSolution(pattern, area_m2, note)


def solve_scatter_layers(
    seed: int,
    targets: dict[str, LayerTarget],
    densities: dict[str, FloatArray],
    grid: Grid,
    unedited: dict[str, LayerSolution] | None = None,
) -> dict[str, LayerSolution]:
    """Return the solution of each layer of `targets`, in order. `densities` are float16 rasters of the whole world.

    An edited world keeps the solutions of the `unedited` one.
    """
    world = _WorldScatter(grid, get_scatter_halo([target.radius_m for target in targets.values()], grid.cell_m))
    summaries = {name: world.measure_density(densities[name]) for name in targets}
    kept = {
        name: solution
        for name, solution in (unedited or {}).items()
        if solution.fits_area(summaries[name].weighted_area_m2)
    }
    solutions = {}
    for name, target in targets.items():
        solutions[name] = kept.get(name) or _solve_layer(world, seed, name, target, densities[name], summaries[name])
        if name in kept and (pattern := kept[name].pattern):
            world.add_obstacles(world.find_candidates(pattern, target.radius_m, densities[name]), pattern.threshold)
    return solutions
