"""The design limits of roads, and the lengths that follow from them and from the grid."""

from dataclasses import dataclass

ROAD_WIDTHS_M = {"main": 6.0, "lane": 4.0, "street": 3.5, "trail": 2.2}
SHOULDER_M = 0.7
WATER_CLEARANCE_M = 1.2  # The least height of a road above water nearby.
MIN_STEP_M, MAX_STEP_M = 8.0, 16.0
MAX_STEPS_PER_SIDE = 1500
MIN_POINT_SPACING_M = 4.0
POSITION_DECIMALS = 3


@dataclass(frozen=True)
class RoadParameters:
    max_grade: float
    min_radius_m: float
    cell_m: float  # Of the world's grid.
    size_m: tuple[float, float]

    @property
    def design_grade(self) -> float:
        """The steepest grade of a profile. The remainder covers the raster's interpolation, mostly in bends."""
        return (0.97 - 0.08 * min(max(self.cell_m / 16.0 - 1.0, 0.0), 1.0)) * self.max_grade

    @property
    def step_m(self) -> float:
        """The length of one step of the route search. A hairpin's legs must lie on different samples."""
        step_m = min(max(self.min_radius_m, MIN_STEP_M), MAX_STEP_M)
        return max(step_m, 1.25 * self.cell_m, max(self.size_m) / MAX_STEPS_PER_SIDE)

    @property
    def separation_m(self) -> float:
        """The least distance between the centerlines of two roads, except at their junction."""
        return max(16.0, 2.6 * self.cell_m, 1.2 * self.step_m)

    @property
    def min_site_distance_m(self) -> float:
        """The least distance between the centers of two settlements."""
        return max(64.0, 2.5 * self.separation_m)

    @property
    def spacing_m(self) -> float:
        """The distance between the points of a centerline."""
        return max(MIN_POINT_SPACING_M, 0.4 * self.cell_m)

    @property
    def landing_m(self) -> float:
        """The length over which a road is level where it joins another."""
        return self.get_bed_half_width_m(ROAD_WIDTHS_M["main"]) + 0.6 * self.cell_m

    def get_bed_half_width_m(self, width_m: float) -> float:
        """Return the half width of the level bed. It includes the samples that the centerline interpolates."""
        # On a coarse grid, a diagonal sample on the slope is far enough from the bed's height to matter.
        return max(0.5 * width_m + SHOULDER_M, self.cell_m + 0.3 * max(self.cell_m - 8.0, 0.0))

    def format_position(self, x_m: float, z_m: float) -> str:
        """Return a position in the coordinates of a recipe."""
        return f"east {x_m - self.size_m[0] / 2:.0f} m, north {self.size_m[1] / 2 - z_m:.0f} m"

    def to_export_position_m(self, east_m: float, north_m: float) -> tuple[float, float]:
        return round(east_m + self.size_m[0] / 2, POSITION_DECIMALS), round(
            self.size_m[1] / 2 - north_m, POSITION_DECIMALS
        )
