"""The colors and line styles of each map style. Widths are in map units (see sheet.py)."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RoadStyle:
    label: str  # In the legend.
    color: str
    width: float
    casing: str | None = None
    dashes: str | None = None


@dataclass(frozen=True)
class MapStyle:
    is_antique: bool  # Hachures, pictorial symbols and stained paper, in place of contours and flat tints.
    min_plan_units_per_m: float  # From this scale up, streets and single buildings are drawn.
    paper: str
    ink: str
    water: str
    shore: str
    water_ink: str
    forest: str
    forest_ink: str
    field: str
    roof: str
    roads: dict[str, RoadStyle]  # By road class, in drawing order. Other classes are drawn as lanes.


STYLES = {
    "parchment": MapStyle(
        is_antique=True,
        min_plan_units_per_m=0.5,
        paper="#f1e2bd",
        ink="#38261a",
        water="#a6c0b8",
        shore="#2b4552",
        water_ink="#27485a",
        forest="#a3ab6c",
        forest_ink="#3a4524",
        field="#dfc27c",
        roof="#a8442c",
        roads={
            "trail": RoadStyle("Trail", "#6e2a18", 1.25, "#f1e2bd", "2.2 2.6"),
            "lane": RoadStyle("Lane", "#8a3620", 1.6, "#f1e2bd"),
            "main": RoadStyle("Main road", "#d4823f", 2.0, "#6e2a18"),
        },
    ),
    "topographic": MapStyle(
        is_antique=False,
        min_plan_units_per_m=0.2,
        paper="#fdfcf7",
        ink="#23211f",
        water="#c3e2f2",
        shore="#2f7db3",
        water_ink="#185f96",
        forest="#7db46c",
        forest_ink="#2c5f2d",
        field="#f6eab0",
        roof="#33302e",
        roads={
            "trail": RoadStyle("Trail", "#2b2623", 0.85, dashes="3 2.4"),
            "lane": RoadStyle("Lane", "#ffd23c", 1.6, "#14110f"),
            "main": RoadStyle("Main road", "#e8553a", 2.0, "#3d2420"),
        },
    ),
}
