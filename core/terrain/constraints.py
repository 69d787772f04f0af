"""Where land and mountains must be: from a painted mask, or from the seed."""

from dataclasses import dataclass, replace

import numpy as np

from ..noise.fractal import FractalNoise, warp_positions
from ..numerics.array_math import compute_quantile, lerp, smoothstep
from ..numerics.array_types import ArrayRef, BoolArray, FloatArray
from ..numerics.hashing import derive_seed
from ..numerics.parallel import map_row_blocks
from ..raster.distance_transform import compute_signed_distance
from ..raster.filters import apply_gaussian_blur
from ..raster.grid import Grid
from ..raster.labeling import label_components
from ..raster.resampling import resize_to_grid, sample_bicubic

GUIDE_CELL_COUNT = 512  # Masks are read on a fixed grid, so every resolution gets the same.
MOVED_FRACTION = 0.028  # Of the smaller side of a painted edge, what roughening its edge may add and take in all.
PAINTED_COAST_MOVED_FRACTION = 0.02  # Lower, because estuaries and deltas move a coast by about as much again.


def get_guide_grid(world_grid: Grid) -> Grid:
    return world_grid.with_cell_size(world_grid.span_m / GUIDE_CELL_COUNT)


@dataclass(frozen=True, eq=False)
class Shoreline:
    """The edge of a region, with coves and points that a brush does not leave."""

    seed: int
    grid: Grid
    inside_m: FloatArray
    amplitude_m: float
    aspect_ratio: float  # How much longer than deep its bays are.

    @classmethod
    def from_region(
        cls, seed: int, region: BoolArray, grid: Grid, moved_fraction: float = MOVED_FRACTION, aspect_ratio: float = 9.0
    ) -> "Shoreline":
        """As ragged as it can be while only `moved_fraction` of the region changes sides."""
        inside_m = (
            apply_gaussian_blur(np.clip(compute_signed_distance(region), -GUIDE_CELL_COUNT, GUIDE_CELL_COUNT), 0.7)
            * grid.cell_m
        )
        shoreline, allowed = (
            cls(seed, grid, inside_m, grid.span_m / 50, aspect_ratio),
            moved_fraction * min(np.count_nonzero(region), np.count_nonzero(~region)),
        )
        for _ in range(3):
            moved = np.count_nonzero((shoreline.evaluate_on_grid(grid) > 0) != region)
            if moved <= allowed:
                break
            shoreline = replace(shoreline, amplitude_m=shoreline.amplitude_m * max(0.95 * allowed / moved, 0.05))
        return shoreline

    def evaluate_at(self, east_m: FloatArray, south_m: FloatArray, cell_m: float) -> FloatArray:
        """Meters inside the edge, negative outside."""
        coves = FractalNoise(
            derive_seed(self.seed, "coves"), self.aspect_ratio * self.amplitude_m, 7, persistence=0.52
        ).evaluate_at(east_m, south_m, cell_m)
        # Most of the edge moves little, which leaves room for a few deep bays and long points.
        coves *= 0.4 + 1.3 * np.abs(coves)
        return sample_bicubic(self.inside_m, self.grid, east_m, south_m) + self.amplitude_m * coves

    def evaluate_on_grid(self, grid: Grid) -> FloatArray:
        return map_row_blocks(lambda rows: self.evaluate_at(*grid.get_positions_m(rows), grid.cell_m), grid.shape)


@dataclass(frozen=True, eq=False)
class MountainMask:
    grid: Grid
    relief_fraction: FloatArray  # The fraction of the relief that the mountains reach.

    def evaluate_at(self, east_m: FloatArray, south_m: FloatArray) -> FloatArray:
        return np.clip(sample_bicubic(self.relief_fraction, self.grid, east_m, south_m), 0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Guides:
    coast: Shoreline | None = None
    ranges: MountainMask | None = None


UNGUIDED = Guides()


def _compute_anchor_weight(grid: Grid, anchors: list[tuple[float, ...]], radii: float) -> FloatArray:
    """1 within each anchor (x, z, radius), fading to 0 this many radii from its middle."""
    (east_m, south_m), near = grid.get_positions_m(), np.zeros(grid.shape, np.float32)
    for x_m, z_m, radius_m in anchors:
        near += smoothstep(np.sqrt(np.square(east_m - x_m) + np.square(south_m - z_m)), radii * radius_m, radius_m)
    return near


def _generate_continent(
    seed: int, world_grid: Grid, grid: Grid, ocean: float, anchors: list[tuple[float, ...]]
) -> BoolArray:
    """Lobes, gulfs and islands, clear of the border and under each anchor."""
    span_m, (width_m, depth_m), plain = world_grid.span_m, world_grid.size_m, grid.get_positions_m()
    east_m, south_m = warp_positions(*plain, derive_seed(seed, "continent warp"), span_m / 3.5, span_m / 16, 3)
    x, y = np.square(2.0 * east_m / width_m - 1.0), np.square(2.0 * south_m / depth_m - 1.0)
    inward_m = world_grid.compute_border_distance_m(*plain)
    land = FractalNoise(derive_seed(seed, "continent"), span_m / 2.8, 5, persistence=0.52).evaluate_at(east_m, south_m)
    land -= 1.7 * np.sqrt(x * x + y * y) + 3.0 * smoothstep(inward_m, 0.02 * min(world_grid.size_m), 0.0)
    land -= 1.1 * smoothstep(
        np.minimum(inward_m, world_grid.compute_border_distance_m(east_m, south_m)), 0.16 * min(world_grid.size_m), 0.0
    )
    land += 1.1 * _compute_anchor_weight(grid, anchors, 3.5)
    labels = label_components(land < compute_quantile(land, ocean))
    border_labels = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    return ~np.isin(labels, border_labels[border_labels > 0])  # Only the ocean: lakes come from the rivers.


def _generate_chains(
    seed: int,
    grid: Grid,
    fraction: float,
    inland: FloatArray,
    anchors: list[tuple[float, ...]],
    offset_m: tuple[float, float],
) -> FloatArray:
    """Ranges follow the zero lines of a noise, fade in and out along them, and leave the anchors room."""
    span_m = grid.span_m
    east_m, south_m = grid.get_positions_m()
    points_m = warp_positions(
        east_m + offset_m[0], south_m - offset_m[1], derive_seed(seed, "chain warp"), span_m / 4, span_m / 30, 2
    )
    crest = FractalNoise(derive_seed(seed, "chains"), span_m / 1.25).evaluate_at(*points_m)
    vigor = FractalNoise(derive_seed(seed, "chain vigor"), span_m / 2.2).evaluate_at(*points_m)
    score = 1.0 - 1.7 * np.sqrt(crest * crest + 0.004) + 0.42 * vigor - 0.6 * (1.0 - inland)
    score -= 0.8 * _compute_anchor_weight(grid, anchors, 3.0)
    on_land = score[inland > 0]
    foot = compute_quantile(on_land, 1.0 - fraction)
    rise = np.clip((score - foot) / max(compute_quantile(on_land, 1.0 - 0.04 * fraction) - foot, 1e-6), 0.0, 1.0)
    return rise * (0.35 + 0.65 * rise)  # Foothills.


def build_guides(
    seed: int, world_grid: Grid, land: ArrayRef | None, mountains: ArrayRef | None,
    ocean: float, chains: float, anchors: list[tuple[float, ...]], chain_offset_m: tuple[float, float],
) -> Guides:  # fmt: skip
    """`land` and `mountains` are masks; where one is None, the fraction `ocean` or `chains` may draw it."""
    grid, coast = get_guide_grid(world_grid), None
    gray: FloatArray | None = None
    if land is not None:
        is_land = resize_to_grid(land.values, world_grid, grid) > 0.5
        coast = Shoreline.from_region(derive_seed(seed, "coast"), is_land, grid, PAINTED_COAST_MOVED_FRACTION)
    elif ocean:
        coast = Shoreline.from_region(
            derive_seed(seed, "coast"), _generate_continent(seed, world_grid, grid, ocean, anchors), grid
        )
    if mountains is not None:
        painted = resize_to_grid(mountains.values, world_grid, grid)
        # A hard-edged blob rises to a crest along its middle, and has foothills around it.
        soft = apply_gaussian_blur(painted, GUIDE_CELL_COUNT / 45)
        gray = lerp(apply_gaussian_blur(painted, GUIDE_CELL_COUNT / 160), soft, 0.6) * lerp(
            0.6, 1.0, soft / max(float(soft.max()), 1e-6)
        )
        gray *= compute_quantile(painted[painted > 0.1], 0.99) / max(float(gray.max()), 1e-6)
    elif chains:
        inland = smoothstep(coast.inside_m, 0.0, world_grid.span_m / 16) if coast else np.ones(grid.shape, np.float32)
        gray = _generate_chains(seed, grid, chains, inland, anchors, chain_offset_m)
    if coast is None and gray is None:
        return UNGUIDED
    return Guides(coast, None if gray is None else MountainMask(grid, gray))


def enforce_coastline(height_m: FloatArray, inside_m: FloatArray, sea_level_m: float, span_m: float) -> FloatArray:
    """Lift what has drowned inside a coast, and sink what has risen outside."""
    min_offset_m = 0.02 + np.minimum(0.03 * np.abs(inside_m), span_m / 2500)
    return np.where(
        inside_m > 0, np.maximum(height_m, sea_level_m + min_offset_m), np.minimum(height_m, sea_level_m - min_offset_m)
    )
