"""The stages of settlements and roads. A world without them declares none."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..config.sections.landmarks import Landmark
from ..ecology.road_proximity import ROAD_CLEARANCE_M, to_road_proximity_m
from ..graph import BLOCK, WINDOW, GlobalStage, LocalStage, PerBlock, StageGraph
from ..infrastructure import built_features, ground_fitting, land_use, planning_surface, road_grading
from ..infrastructure.alignments import Alignment
from ..infrastructure.capsules import select_capsules
from ..infrastructure.network_planning import NetworkPlan, plan_network
from ..infrastructure.network_update import update_network
from ..infrastructure.parameters import RoadParameters
from ..infrastructure.parapets import add_parapets
from ..infrastructure.props import NO_PROPS
from ..infrastructure.settlement_layout import SettlementLayout, find_layout, plan_settlements, update_layout
from ..infrastructure.site_relocation import relocate_sites
from ..infrastructure.site_selection import select_sites
from ..infrastructure.sites import Site, apply_site_entries
from ..infrastructure.surroundings import STYLES, select_surroundings
from ..infrastructure.user_paths import align_paths
from ..numerics.array_math import smoothstep
from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..raster.grid import Grid
from .water_stages import WaterStages
from .world_inputs import WorldInputs

OPEN_LAND_M = 5.0, 0.0  # Between these distances from cleared ground, the forest floor ends.
MIN_LOCK_WEIGHT = 0.5
MAX_LOT_CELL_M = 16.0  # A coarser grid cannot level a lot on any slope, so missing buildings get no note.


@dataclass(frozen=True)
class AutomaticNetwork:
    """The stages of the unedited world from which the edited one starts."""

    sites: GlobalStage
    surface: GlobalStage
    plan: GlobalStage
    layouts: GlobalStage


@dataclass(frozen=True)
class RoadStages:
    ground: LocalStage  # WaterLayers with the roads and lots graded.
    cover: LocalStage | None = None  # BuiltCover, or None in a block without roads.
    features: GlobalStage | None = None  # FittedFeatures.
    automatic: AutomaticNetwork | None = None


@dataclass(frozen=True, eq=False)
class BuiltCover:
    """Each is 0 away from the roads and settlements."""

    paved_proximity_m: FloatArray | None
    cleared_proximity_m: FloatArray | None
    openness: FloatArray  # 1 where there is no forest floor.
    crop: IntArray | None


def declare_roads(
    graph: StageGraph, inputs: WorldInputs, water: WaterStages, ground: LocalStage, lock: LocalStage | None,
    unedited: RoadStages | None,
) -> RoadStages:  # fmt: skip
    """`ground` gives WaterLayers, and `lock` the weight of the `lock` modifiers.

    `unedited` is the result of the call for the unedited world, or None in that call. That world has the
    automatic settlements, so that a world without edits has one set of stages.
    """
    recipe, grid, stored = inputs.recipe, inputs.grid, inputs.stored_features
    parameters = RoadParameters(recipe.roads.max_grade, recipe.roads.min_radius_m, grid.cell_m, grid.size_m)
    named_sites = built_features.list_named_sites(recipe.landmarks, stored, parameters)
    site_count = recipe.settlements.count + len(recipe.settlements.sites)
    if not (recipe.paths or site_count or named_sites or stored.settlements):
        return RoadStages(ground)

    sites = tuple(landmark for landmark in recipe.landmarks if landmark.kind == "site")
    is_locked = None
    if lock or sites:
        is_locked = graph.add_local("roads locks", _find_locked, WINDOW, lock, sites, parameters, grid=grid, cost=0.2)
    surface = _declare_surface(graph, ground, is_locked)
    automatic = (
        unedited.automatic if unedited else _declare_automatic_network(graph, inputs, water, surface, parameters)
    )
    plan = _declare_network(graph, inputs, surface, automatic, parameters)
    layout_list = _declare_layouts(graph, inputs, plan, surface, automatic, parameters)
    edges = graph.add_global("roads edges", built_features.list_edges, stored, plan, layout_list)
    features = graph.add_global(
        "roads features", built_features.describe_features, stored, plan, layout_list, edges, named_sites
    )
    beds = graph.add_global("roads beds", _make_beds, plan, layout_list, parameters)
    graded = graph.add_local(
        "roads grading", road_grading.grade_ground, ground,
        PerBlock(beds, partial(select_capsules, road_grading.get_slope_reach_m(grid.cell_m))), is_locked,
        inputs.sea_level_m, grid=grid, halo=road_grading.HALO, passthrough=ground,
    )  # fmt: skip
    fitted = _declare_fitting(graph, inputs, graded, features, edges, layout_list, parameters)
    fitted = graph.add_global("roads parapets", add_parapets, fitted, edges, surface, cost=0.3)
    max_radius_m = max(layer.radius_m for layer in recipe.scatter_layers.values())
    reach_m = max(max_radius_m + ROAD_CLEARANCE_M, OPEN_LAND_M[0]) + 2.0 * grid.cell_m
    shapes = graph.add_global("roads shapes", _collect_shapes, recipe.seed, fitted, grid.cell_m)
    cover = graph.add_local(
        "roads cover", _compute_cover, PerBlock(shapes, partial(land_use.select_shapes, reach_m)), WINDOW,
        reach_m, grid=grid, is_sparse=True, cost=0.5,
    )  # fmt: skip
    result = graph.add_global("roads result", _add_notes, plan, fitted, parameters, cost=0.0)
    return RoadStages(graded, cover, result, automatic)


def _declare_surface(graph: StageGraph, ground: LocalStage, is_locked: LocalStage | None) -> GlobalStage:
    grid = ground.layout.grid
    blocks = graph.add_local(
        "roads surface blocks", planning_surface.sample_block, ground, is_locked, BLOCK, grid=grid,
        halo=planning_surface.get_halo(grid.cell_m), is_table=True, cost=0.3,
    )  # fmt: skip
    return graph.add_global("roads surface", planning_surface.join_blocks, blocks)


def _declare_automatic_network(
    graph: StageGraph, inputs: WorldInputs, water: WaterStages, surface: GlobalStage, parameters: RoadParameters
) -> AutomaticNetwork | None:
    if not (site_count := inputs.recipe.settlements.count):
        return None
    sites = graph.add_global(
        "roads sites", select_sites, inputs.recipe.seed, site_count, water.coarse, water.rivers, cost=10
    )
    plan = graph.add_global(
        "roads unedited network", plan_network, sites, surface, parameters, inputs.sea_level_m, cost=4 * site_count
    )
    layouts = graph.add_global(
        "roads unedited layouts", plan_settlements, inputs.recipe.seed, plan, surface, parameters, cost=8 * site_count
    )
    return AutomaticNetwork(sites, surface, plan, layouts)


def _has_edits(inputs: WorldInputs, surface: GlobalStage, automatic: AutomaticNetwork) -> bool:
    return surface is not automatic.surface or bool(inputs.recipe.paths or inputs.recipe.settlements.sites)


def _declare_network(
    graph: StageGraph, inputs: WorldInputs, surface: GlobalStage, automatic: AutomaticNetwork | None,
    parameters: RoadParameters,
) -> GlobalStage:  # fmt: skip
    """Declare the stage of the NetworkPlan, with the paths."""
    recipe = inputs.recipe
    sites = graph.add_global(
        "roads site entries", apply_site_entries, recipe.seed, automatic.sites if automatic else [], recipe.settlements,
        parameters,
    )  # fmt: skip
    if automatic and not _has_edits(inputs, surface, automatic):
        return graph.add_global("roads network", _add_site_notes, automatic.plan, sites, cost=0.0)
    if automatic and recipe.landmarks:
        sites = graph.add_global(
            "roads relocation", relocate_sites, sites, automatic.sites, recipe.landmarks, automatic.surface, parameters
        )
    stored_roads = list(map(built_features.convert_to_alignment, inputs.stored_features.roads))
    paths = graph.add_global(
        "roads paths", align_paths, recipe.paths, inputs.stored_path_count, stored_roads, surface, parameters
    )
    return graph.add_global(
        "roads network", _plan_edited_network, automatic and automatic.plan, automatic and automatic.surface, sites,
        paths, surface, parameters, inputs.sea_level_m, cost=3,
    )  # fmt: skip


def _declare_layouts(
    graph: StageGraph, inputs: WorldInputs, plan: GlobalStage, surface: GlobalStage, automatic: AutomaticNetwork | None,
    parameters: RoadParameters,
) -> GlobalStage:  # fmt: skip
    """Declare the stage of the list of SettlementLayout."""
    if automatic and not _has_edits(inputs, surface, automatic):
        return automatic.layouts
    recipe, layouts = inputs.recipe, []
    for index in range(recipe.settlements.count + len(recipe.settlements.sites)):
        # The first stages are quick, and the last is cached until an edit changes their results.
        surroundings = graph.add_global(
            f"roads surroundings {index}", select_surroundings, recipe.seed, plan, index, surface, parameters, cost=0.2
        )
        unedited = automatic and graph.add_global(
            f"roads unedited layout {index}", find_layout, surroundings, automatic.layouts, cost=0.0
        )
        layouts.append(graph.add_global(f"roads layout {index}", update_layout, surroundings, unedited, cost=3))
    return graph.add_global("roads layouts", _list_layouts, *layouts, cost=0.0)


def _declare_fitting(
    graph: StageGraph, inputs: WorldInputs, graded: LocalStage, features: GlobalStage, edges: GlobalStage,
    layouts: GlobalStage, parameters: RoadParameters,
) -> GlobalStage:  # fmt: skip
    props = graph.add_global("roads props", _join_props, layouts, cost=0.1)
    probes = graph.add_global("roads probes", ground_fitting.list_probes, features, props)
    samples = graph.add_local(
        "roads samples", ground_fitting.sample_probes, graded, BLOCK, inputs.grid,
        PerBlock(probes, ground_fitting.select_probes), grid=inputs.grid, halo=ground_fitting.HALO, is_table=True,
        is_sparse=True, cost=0.2,
    )  # fmt: skip
    return graph.add_global(
        "roads fitting", ground_fitting.fit_features, features, edges, props, probes, samples,
        len(inputs.stored_features.settlements), parameters,
    )  # fmt: skip


def _find_locked(
    grid: Grid, lock_weight: FloatArray | None, sites: tuple[Landmark, ...], parameters: RoadParameters
) -> BoolArray | None:
    """Return where no road may change the ground: under `lock` modifiers, and on the landmarks of the kind "site"."""
    is_locked = np.zeros(grid.shape, bool) if lock_weight is None else lock_weight >= MIN_LOCK_WEIGHT
    south_m, east_m = grid.axes_m
    for site in sites:
        x_m, z_m = parameters.to_export_position_m(site.east_m, site.north_m)
        is_locked |= np.square(east_m - x_m) + np.square(south_m - z_m)[:, None] <= site.radius_m**2
    return is_locked if is_locked.any() else None


def _add_site_notes(plan: NetworkPlan, sites: tuple[list[Site], list[str]]) -> NetworkPlan:
    return replace(plan, notes=sites[1] + plan.notes)


def _plan_edited_network(
    unedited_plan: NetworkPlan | None, unedited_surface: planning_surface.PlanningSurface | None,
    sites: tuple[list[Site], list[str]], paths: tuple[list[Alignment], list[str]],
    surface: planning_surface.PlanningSurface, parameters: RoadParameters, sea_level_m: float | None,
) -> NetworkPlan:  # fmt: skip
    plan = update_network(unedited_plan, unedited_surface, sites[0], paths[0], surface, parameters, sea_level_m)
    return replace(plan, notes=sites[1] + paths[1] + plan.notes)


def _list_layouts(*layouts: SettlementLayout | None) -> list[SettlementLayout]:
    return [layout for layout in layouts if layout]


def _join_props(layouts: list[SettlementLayout]) -> FloatArray:
    return np.concatenate([NO_PROPS, *(layout.props for layout in layouts)])


def _make_beds(plan: NetworkPlan, layouts: list[SettlementLayout], parameters: RoadParameters) -> FloatArray:
    roads = plan.edges + [street for layout in layouts for street in layout.streets]
    beds = [road_grading.make_road_beds(road, parameters) for road in roads]
    beds += [road_grading.make_square_bed(site.point, STYLES[site.kind].square_radius_m) for site in plan.sites]
    beds += [road_grading.make_lot_beds(layout.lots, parameters.cell_m) for layout in layouts]
    return np.concatenate([road_grading.NO_BEDS, *beds])


def _collect_shapes(seed: int, features: ground_fitting.FittedFeatures, cell_m: float) -> land_use.LandUseShapes:
    return land_use.collect_shapes(seed, features.roads, features.settlements, cell_m)


def _compute_cover(shapes: land_use.LandUseShapes, grid: Grid, reach_m: float) -> BuiltCover:
    use = land_use.compute_land_use(shapes, grid, reach_m)
    paved_m, cleared_m = (to_road_proximity_m(m, grid.cell_m) for m in (use.paved_distance_m, use.cleared_distance_m))
    return BuiltCover(paved_m, cleared_m, smoothstep(use.cleared_distance_m, *OPEN_LAND_M), use.crop)


def _add_notes(
    plan: NetworkPlan, features: ground_fitting.FittedFeatures, parameters: RoadParameters
) -> ground_fitting.FittedFeatures:
    built_names = {one.name for one in features.settlements for building in one.buildings if building.asset != "Well"}
    empty_notes = [
        f"{site.name} has no buildings: the ground at {parameters.format_position(site.x_m, site.z_m)} is too steep, "
        "wet or locked."
        for site in plan.sites
        if site.name not in built_names and parameters.cell_m <= MAX_LOT_CELL_M
    ]
    return replace(features, notes=plan.notes + empty_notes + features.notes)
