"""Every target gets the centerlines, the names and the buildings."""

from dataclasses import replace

import numpy as np
import pytest
from helpers.export_readers import read_json
from helpers.reference_importers import IMPORTERS
from helpers.synthetic_worlds import PLAIN_M, make_synthetic_world
from landwright.core import export
from landwright.core.exporters import TARGETS
from landwright.core.world import Instances

RADIUS_M = 4000


def make_built_world(**overrides):
    """Return a world whose only instances are the houses of its two settlements."""
    world = make_synthetic_world(export__tiles=1, export__lods=1, **overrides)
    positions_m = np.insert([one.buildings[0].center_m for one in world.settlements], 1, PLAIN_M, axis=1)
    instances = Instances(np.zeros(2, int), positions_m, np.tile([0.0, 0, 0, 1], (2, 1)), np.ones(2))
    settlements = [replace(world.settlements[0], name='Ñandú "城"'), world.settlements[1]]
    return replace(world, assets={"House_Cottage_A": "building"}, instances=instances, settlements=settlements)


def to_generic_axes_m(points, target):
    """Return `points` in the frame of `target` as meters east, up and south of its origin."""
    points = np.array(points)
    return {"unreal": points[..., [0, 2, 1]] / 100, "unity": points * (1, 1, -1)}.get(target, points)


@pytest.mark.parametrize(
    "target", [pytest.param(target, marks=[pytest.mark.blender] * (target == "usd")) for target in TARGETS]
)
def test_target_has_the_centerlines_names_and_buildings(target, tmp_path):
    export(world := make_built_world(), tmp_path, target)
    (road,) = read_json(tmp_path / "roads/Roads.json")["roads"]
    settlements = read_json(tmp_path / "settlements/Settlements.json")["settlements"]
    assert road["points"] == world.roads[0].points.tolist() and road["spans"][0]["kind"] == "bridge"
    assert [(one["name"], len(one["buildings"])) for one in settlements] == [(one.name, 1) for one in world.settlements]
    if target != "generic":
        points = np.subtract(road["target_points"], read_json(tmp_path / "Import.json")["north_west"])
        assert to_generic_axes_m(points, target) == pytest.approx(world.roads[0].points, abs=0.001)
        instances = IMPORTERS[target](tmp_path).posed_instances
        centers_m = sorted((0.5 * (points.min(axis=0) + points.max(axis=0)))[::2].tolist() for _, points in instances)
        assert np.array(centers_m) == pytest.approx(world.instances.position_m[:, ::2], abs=1.5)


@pytest.mark.parametrize(("target", "directory"), [("gltf", ""), ("usd", ""), ("unreal", "curved")])
def test_centerlines_and_names_follow_the_planet(target, directory, tmp_path):
    export(make_built_world(planet__radius_m=RADIUS_M, export__models="no"), tmp_path, target)
    (road,) = read_json(tmp_path / directory / "roads/Roads.json")["roads"]
    settlements = read_json(tmp_path / directory / "settlements/Settlements.json")["settlements"]
    points_m = to_generic_axes_m([*road["target_points"], *(one["target_position"] for one in settlements)], target)
    radii_m = np.linalg.norm(np.add(points_m, (0, RADIUS_M, 0)), axis=1)
    assert radii_m == pytest.approx(RADIUS_M + PLAIN_M, abs=0.01)
