"""Viewpoint scoring: marches a horizontal fan of rays over a low-resolution map, and rates the visible terrain."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..config.sections.rendering import OUTDOOR_SUN_ELEVATION_DEG
from ..numerics.array_math import smoothstep
from ..numerics.array_types import FloatArray
from ..world import World
from .distant_terrain import wrap_mirrored

SENSOR_SIZE_MM = 36.0  # Along the longer side of the image.
OVERVIEW_CELL_COUNT = 256
RAY_COUNT, RAY_STEP_COUNT = 11, 40
SKY_FRACTION = 0.21  # The fraction of the image height above the highest peak.
FOREGROUND_SEA_FRACTION, MAX_ZOOM = 0.14, 1.25
SIDE_LIGHT_DEG = 107.0  # The angle between the view direction and the default sun bearing.
TREE_HEIGHT_M = 20.0  # The height of a tall tree at scale 1.
MAX_WATER_FRACTION = 0.22  # Of the image.
MAX_SKYLINE_FRACTION = 0.36  # Of the image height, above the horizon.


class ScoreTerm(NamedTuple):
    """Adds `weight * (1 - exp(-measure / scale))` to the score, so each term has diminishing returns."""

    weight: float
    scale: float


SCORE_TERMS = {
    "mountains": ScoreTerm(4.5, 0.04),
    "fresh water": ScoreTerm(4.5, 0.025),
    "lowland": ScoreTerm(2.0, 0.06),
    "distant land": ScoreTerm(1.5, 0.06),
    "forest": ScoreTerm(1.0, 0.07),
    "sea": ScoreTerm(2.5, 0.12),
    "depth entropy": ScoreTerm(3.0, 2.0),
    "prominence": ScoreTerm(6.0, 0.09),
    "off-center summit": ScoreTerm(-6.0, 0.08),
    "high skyline": ScoreTerm(-8.0, 0.5),
    "near slopes": ScoreTerm(-10.0, 0.5),
    "obstruction": ScoreTerm(-6.0, 0.15),
    "cropped water": ScoreTerm(-2.5, 0.02),
    "excess water": ScoreTerm(-8.0, 0.5),
}


def get_side_light_bearings_deg(heading_rad: FloatArray | float) -> FloatArray:
    """Return the two bearings at SIDE_LIGHT_DEG from `heading_rad`, the more southerly one first."""
    bearings_deg = (np.degrees(heading_rad)[..., None] + (-SIDE_LIGHT_DEG, SIDE_LIGHT_DEG)) % 360
    return np.take_along_axis(bearings_deg, np.argsort(np.abs(bearings_deg - 180), axis=-1, kind="stable"), axis=-1)


def heading_to_vector(heading_rad: FloatArray) -> FloatArray:
    """Return the (east, south) unit vectors of `heading_rad`, which is measured clockwise from north."""
    return np.stack([np.sin(heading_rad), -np.cos(heading_rad)], axis=-1)


class OverviewMap:
    """Low-resolution maps of a world's surface and land cover. 2D positions are (east, south) in meters."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.span_m, self.size_m = world.grid.span_m, np.array(world.grid.size_m)
        step = max(1, (max(world.grid.shape) - 1) // OVERVIEW_CELL_COUNT)
        subsample, self.cell_m = np.s_[::step, ::step], step * world.grid.cell_m
        self.surface_m = np.fmax(world.height_m[subsample], world.water_m[subsample])
        self.min_height_m = float(self.surface_m.min())
        self.max_height_m = float(self.surface_m.max())
        self.relief_m = max(self.max_height_m - self.min_height_m, 1e-3 * self.span_m)
        # 1 for distinct peaks; 0 for a plateau, whose high ground is not a subject.
        self.peakedness = float(
            np.interp((self.surface_m.mean() - self.min_height_m) / self.relief_m, (0.4, 0.55), (1, 0))
        )
        self.water_mask = np.isfinite(world.water_m[subsample])
        self.sea_mask = self.water_mask & (
            self.surface_m <= (-np.inf if world.sea_level_m is None else world.sea_level_m + 0.01)
        )
        self.slope = np.hypot(*np.gradient(self.surface_m, self.cell_m))
        self.grass, self.sand = (
            world.weights[name][subsample] / np.float32(255) if name in world.weights else np.zeros_like(self.slope)
            for name in ("Grass", "Sand")
        )
        instances = world.instances
        self.is_tree = np.array([kind == "tree" for kind in world.assets.values()], bool)[instances.asset]
        self.max_tree_height_m = TREE_HEIGHT_M * float(instances.scale[self.is_tree].max(initial=0.0))
        self.forest_mask = np.zeros_like(self.water_mask)
        self.forest_mask[self.get_cell_indices(instances.position_m[self.is_tree][:, ::2])] = True

    def get_cell_indices(self, positions_m: FloatArray) -> tuple[np.ndarray, np.ndarray]:
        """Return the row and column nearest to each position. Like the distant terrain, the map repeats mirrored."""
        rows, columns = (
            np.minimum(
                wrap_mirrored(positions_m[..., axis], float(self.size_m[axis])) / self.cell_m + 0.5, sample_count - 1
            ).astype(np.intp)
            for axis, sample_count in zip((1, 0), self.water_mask.shape, strict=True)
        )
        return rows, columns

    def make_position_grid(self, count_per_side: int, margin_fraction: float) -> FloatArray:
        """Return a regular grid of 2D positions, which extends past the border if `margin_fraction` is negative."""
        fractions = np.linspace(margin_fraction, 1 - margin_fraction, count_per_side)
        return np.stack(np.meshgrid(fractions, fractions), axis=-1).reshape(-1, 2) * self.size_m

    def get_surface_point(self, position_m: FloatArray) -> FloatArray:
        """Return the 3D surface point at the 2D `position_m`."""
        return np.array([position_m[0], self.surface_m[self.get_cell_indices(position_m)], position_m[1]])

    def find_dominant_summits(self, viewpoints_m: FloatArray) -> FloatArray:
        """Return, per viewpoint, the 2D position in the top fifth of the relief with the largest elevation angle."""
        cells = np.argwhere(self.surface_m >= self.max_height_m - 0.2 * self.relief_m)
        cells = cells[:: len(cells) // 500 + 1]
        positions_m = cells[:, ::-1] * self.cell_m
        distance_m = np.linalg.norm(positions_m - viewpoints_m[:, None, ::2], axis=-1) + 0.1 * self.span_m
        return positions_m[((self.surface_m[tuple(cells.T)] - viewpoints_m[:, [1]]) / distance_m).argmax(axis=1)]

    @cached_property
    def highland_centroid_m(self) -> FloatArray:
        """The height-weighted 2D centroid of the terrain."""
        weight = (
            smoothstep(self.surface_m, self.min_height_m, self.min_height_m + 1.5 * self.relief_m).astype(np.float64)
            ** 3
            + 1e-12
        )
        marginals = (weight.sum(0), weight.sum(1))
        return (
            np.array([np.average(np.arange(len(marginal)), weights=marginal) for marginal in marginals]) * self.cell_m
        )


class VisibilitySamples:
    """Terrain samples along the rays of each viewpoint, indexed [viewpoint, ray, step].

    `oversampling` multiplies RAY_COUNT and RAY_STEP_COUNT. Elevations are tangents of the angle above the horizontal.
    """

    def __init__(
        self,
        overview: OverviewMap,
        viewpoints_m: FloatArray,
        headings_rad: FloatArray,
        lens_mm: float,
        near_m: float,
        oversampling: int,
    ) -> None:
        self.overview = overview
        self.headings_rad, self.near_m, self.oversampling = headings_rad, near_m, oversampling
        self.screen_x = np.linspace(-1, 1, oversampling * RAY_COUNT)
        ray_angles_rad = np.arctan(self.screen_x * SENSOR_SIZE_MM / 2 / lens_mm)
        self.distance_m = distance_m = np.geomspace(near_m, 1.5 * overview.span_m, oversampling * RAY_STEP_COUNT)
        directions = heading_to_vector(headings_rad[:, None] + ray_angles_rad)
        # Each coordinate is contiguous in memory, because NumPy loops slowly over an innermost axis of length 2.
        self.positions_m = np.empty((2, *directions.shape[:2], len(distance_m))).transpose(1, 2, 3, 0)
        for axis in range(2):
            self.positions_m[..., axis] = viewpoints_m[:, 2 * axis, None, None] + directions[..., [axis]] * distance_m
        self.cell_indices = cells = overview.get_cell_indices(self.positions_m.astype(np.float32))
        self.is_outside = (
            overview.world.grid.compute_border_distance_m(self.positions_m[..., 0], self.positions_m[..., 1]) < 0
        )
        self.is_open_sea = self.is_outside & (
            overview.sea_mask[[0, -1]].mean() + overview.sea_mask[:, [0, -1]].mean() > 1.9
        )
        self.is_sea = overview.sea_mask[cells] | self.is_open_sea
        self.is_forest = overview.forest_mask[cells] & ~self.is_open_sea
        self.is_fresh_water, self.slope = overview.water_mask[cells] & ~self.is_sea, overview.slope[cells]
        self.surface_m = np.where(self.is_open_sea, overview.min_height_m, overview.surface_m[cells])
        # An isolated tree occludes only a small part of a large cell.
        canopy_m = min(0.6 * overview.max_tree_height_m, 160 / overview.cell_m)
        rise_m = self.surface_m + self.is_forest * canopy_m - viewpoints_m[:, None, None, 1]
        self.elevation = rise_m / distance_m - distance_m / (2 * overview.world.recipe.planet.radius_m or math.inf)
        running_max_elevation = np.maximum.accumulate(self.elevation, axis=-1)
        self.skyline = running_max_elevation[..., -1]
        self.max_elevation = self.skyline.max(axis=1)
        self.frame_height = SENSOR_SIZE_MM * 9 / 16 / lens_mm
        self.frame_bottom = (self.max_elevation - (1 - SKY_FRACTION) * self.frame_height)[:, None, None]
        # The fraction of the image that each sample covers.
        initial_elevation = np.broadcast_to(self.frame_bottom, (*self.skyline.shape, 1))
        self.coverage = np.diff(np.maximum(running_max_elevation, self.frame_bottom), prepend=initial_elevation) / (
            self.frame_height * len(self.screen_x)
        )
        self.central_rays = np.s_[3 * oversampling : -3 * oversampling]

    def _sum_coverage(self, weight: np.ndarray) -> FloatArray:
        """Return, per viewpoint, the fraction of the image that the samples cover, weighted by `weight`."""
        return np.asarray((self.coverage * weight).sum(axis=(1, 2)))

    def compute_scores(self) -> FloatArray:
        """Return the score of each viewpoint. Higher is better."""
        measures = self._measure_coverages() | self._measure_composition()
        terms = [term.weight * (1.0 - np.exp(-measures[name] / term.scale)) for name, term in SCORE_TERMS.items()]
        return np.asarray(np.sum(terms, axis=0))

    def _measure_coverages(self) -> dict[str, FloatArray]:
        """Return the terms of SCORE_TERMS that are fractions of the image."""
        overview, is_land, distance_spans = self.overview, ~self.is_sea, self.distance_m / self.overview.span_m
        altitude = (self.surface_m - overview.min_height_m) / overview.relief_m
        center_weight = smoothstep(np.abs(self.screen_x), 0.9, 0.3)[:, None]
        is_uncropped = self.elevation - self.frame_bottom > 0.08 * self.frame_height
        steepness = smoothstep(self.slope, 0.1, 0.5) * is_land
        weights = {
            "mountains": smoothstep(altitude, 0.4, 0.9) * steepness * center_weight,
            "fresh water": self.is_fresh_water * center_weight * is_uncropped,
            "cropped water": self.is_fresh_water & ~is_uncropped,
            "obstruction": smoothstep(self.slope, 0.1, 0.25) * is_land * (self.distance_m < 6.0 * self.near_m),
            "lowland": (1.0 - steepness) * is_land * center_weight * smoothstep(altitude, 0.6, 0.3),
            "distant land": (distance_spans > 0.35) & is_land & ~self.is_outside,
            "forest": self.is_forest,
            "sea": self.is_sea,
            "near slopes": steepness * smoothstep(distance_spans, 0.25, 0.05) * (0.3 + 0.7 * overview.peakedness),
        }
        coverages = {name: self._sum_coverage(weight) for name, weight in weights.items()}
        water_coverage = self._sum_coverage(self.is_sea | self.is_fresh_water)
        return coverages | {"excess water": np.maximum(water_coverage - MAX_WATER_FRACTION, 0.0)}

    def _measure_composition(self) -> dict[str, FloatArray]:
        """Return the terms of SCORE_TERMS that describe the depths and the skyline."""
        depth_histogram = self.coverage.sum(axis=1).reshape(len(self.skyline), 8, -1).sum(axis=-1) + 1e-6
        depth_histogram /= depth_histogram.sum(axis=1, keepdims=True)
        summit_elevation = self.skyline[:, self.central_rays].max(axis=1)
        return {
            "depth entropy": -(depth_histogram * np.log(depth_histogram)).sum(axis=1),
            "prominence": np.maximum(summit_elevation - 0.4 * self.skyline[:, [0, -1]].max(axis=1), 0.0)
            * self.overview.peakedness,
            "off-center summit": (self.max_elevation - summit_elevation) * self.overview.peakedness,
            "high skyline": np.maximum(self.max_elevation / self.frame_height - MAX_SKYLINE_FRACTION, 0.0),
        }

    def select_sun_bearings(self) -> tuple[FloatArray, FloatArray]:
        """Return, per viewpoint, the side-light bearing in degrees that has the lower shadow cost, and that cost.

        The cost is the shadowed fraction of the image, with more weight on fresh water and the foreground.
        """
        overview = self.overview
        subsample, bearings_deg = np.s_[:, 1 :: self.oversampling], get_side_light_bearings_deg(self.headings_rad)
        positions_m, surface_m = self.positions_m[subsample], self.surface_m[subsample]
        importance = 1.0 + 3.0 * self.is_fresh_water + 2.0 * (self.distance_m < 0.2 * overview.span_m)
        weight = (self.coverage * importance)[subsample] * self.oversampling
        cost = np.tile([0.0, 0.03], (len(bearings_deg), 1))
        sand_coverage = self._sum_coverage(overview.sand[self.cell_indices] * ~self.is_sea)
        for side, bearing_deg in enumerate(bearings_deg.T):
            sun_direction, is_shadowed = (
                heading_to_vector(np.radians(bearing_deg))[:, None, None],
                np.zeros(surface_m.shape, bool),
            )
            for distance_m in overview.span_m * np.array([0.01, 0.025, 0.045, 0.07, 0.1, 0.14, 0.19, 0.25]):
                ray_height_m = surface_m + math.tan(math.radians(OUTDOOR_SUN_ELEVATION_DEG)) * distance_m
                is_shadowed |= (
                    overview.surface_m[overview.get_cell_indices(positions_m + sun_direction * distance_m)]
                    > ray_height_m
                )
            cost[:, side] += (weight * is_shadowed).sum(axis=(1, 2))
            # A downwind sun lights the slip faces of dunes, which removes their contrast.
            wind_angle_rad = np.radians(bearing_deg - overview.world.recipe.climate.wind_deg)
            cost[:, side] += 0.25 * sand_coverage * (1.0 - np.cos(wind_angle_rad))
        return bearings_deg[np.arange(len(cost)), cost.argmin(axis=1)], cost.min(axis=1)

    def compute_zoom(self, viewpoint_index: int) -> float:
        """Return the focal length factor that crops the foreground sea to FOREGROUND_SEA_FRACTION of the image."""
        is_foreground_sea = np.logical_and.accumulate(self.is_sea[viewpoint_index], axis=-1)
        coverage_per_ray = (self.coverage[viewpoint_index] * is_foreground_sea).sum(axis=-1)
        sea_fraction = np.quantile(coverage_per_ray, 0.25) * len(self.screen_x)
        return float(
            np.clip(
                (1 - SKY_FRACTION - FOREGROUND_SEA_FRACTION) / max(1 - SKY_FRACTION - sea_fraction, 1e-3), 1.0, MAX_ZOOM
            )
        )

    def find_central_peak(self, viewpoint_index: int) -> FloatArray:
        """Return the 3D point with the largest elevation angle on the central rays."""
        elevation = self.elevation[viewpoint_index, self.central_rays]
        peak_index = np.unravel_index(elevation.argmax(), elevation.shape)
        return np.insert(
            self.positions_m[viewpoint_index, self.central_rays][peak_index],
            1,
            self.surface_m[viewpoint_index, self.central_rays][peak_index],
        )
