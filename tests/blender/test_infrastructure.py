"""Roads, fields, bridges and buildings in the scene."""

from dataclasses import replace

import numpy as np
import pytest
from helpers.synthetic_worlds import PLAIN_M, make_synthetic_world

ROLES = ("roads", "fields", "bridges")


@pytest.fixture
def registry(generated_scene):
    from landwright.scene.data.registry import DataBlockRegistry

    return DataBlockRegistry(generated_scene)


def test_objects_follow_the_planet_and_are_rebuilt_only_when_their_sources_change(registry):
    from landwright.scene.data.mesh_arrays import read_attribute
    from landwright.scene.objects.infrastructure import build_infrastructure

    def list_rebuilt_roles(world):
        previous_ids = {role: registry.get(role) and registry.get(role).data.session_uid for role in ROLES}
        build_infrastructure(registry, world)
        return [role for role in ROLES if registry.get(role).data.session_uid != previous_ids[role]]

    def raise_sample(row, column):
        height_m = world.height_m.copy()
        height_m[row, column] += 1
        return replace(world, height_m=height_m)

    world = make_synthetic_world(planet__radius_m=3000)
    assert list_rebuilt_roles(world) == list(ROLES)
    for role in ROLES:
        radii_m = np.linalg.norm(read_attribute(registry.get(role).data, "position", 3) - (0, 0, -3000), axis=1)
        assert np.median(radii_m) == pytest.approx(3000 + PLAIN_M, abs=0.5) and registry.get(role).data.materials[0]
    assert list_rebuilt_roles(raise_sample(5, 5)) == []
    assert list_rebuilt_roles(raise_sample(38, 22)) == ["roads"]
    patched_m = read_attribute(registry.get("roads").data, "position", 3)
    assert list_rebuilt_roles(world) == ["roads"]
    assert 0.5 < np.abs(patched_m - read_attribute(registry.get("roads").data, "position", 3)).max() < 2
    build_infrastructure(registry, replace(world, roads=[], settlements=[]))
    assert not any(map(registry.get, ROLES))


def test_buildings_are_never_thinned_and_take_a_custom_model(blender, registry):
    from landwright.scene.objects import instances

    world = replace(make_synthetic_world(models__viewport_share=0.1), assets={"Church": "building"})
    instances.build_instances(registry, world)

    def list_vertex_counts():
        graph = blender.context.evaluated_depsgraph_get()
        return [
            len(instance.object.data.vertices)
            for instance in graph.object_instances
            if instance.is_instance and instance.parent.name == "Church Points" and instance.object.type == "MESH"
        ]

    assert len(list_vertex_counts()) == len(world.instances) and min(list_vertex_counts()) > 1000
    blender.ops.mesh.primitive_cube_add()
    registry.scene.landwright_models["Church"].object = blender.context.object
    assert list_vertex_counts() == [8] * len(world.instances)
