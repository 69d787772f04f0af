"""The forest floor, the banks and the meadows around the camera, on a plane that rises northward from a lake."""

from types import SimpleNamespace

import numpy as np
from helpers.scenes import record_render
from landwright.proxies.plants import understory

SLOPE, CONIFER_M = 0.1, (-14.0, 12.0)
ROAD_Y_M, LOT_M = (20.0, 24.0), ((5.0, 15.0), (8.0, 14.0))  # The lot's ranges of x and y.


def create_rectangles(blender, ranges_m, slope=SLOPE, **attributes):
    """Return an object with a face for each pair of x and y ranges, and one value of each attribute per face."""
    from landwright.scene.data.mesh_arrays import create_mesh_from_arrays, set_attribute

    corners = ((0, 0), (1, 0), (1, 1), (0, 1))
    vertices_m = np.array([(x[i], y[j], slope * y[j]) for x, y in ranges_m for i, j in corners])
    mesh = create_mesh_from_arrays("Input", vertices_m, np.arange(len(vertices_m)).reshape(-1, 4))
    for name, values in attributes.items():
        set_attribute(mesh, name, np.repeat(values, 4))
    return blender.data.objects.new("Input", mesh)


def read_cover(depsgraph):
    """Return the index of each instance's model by its position."""
    return {
        instance.matrix_world.translation[:]: round(instance.object.data.attributes["model"].data[0].value)
        for instance in depsgraph.object_instances
        if instance.is_instance and instance.parent.name == "Ground Cover"
    }


def test_cover_follows_habitats_and_avoids_roads_and_lots_in_renders_only(blender, generated_scene):
    from landwright.scene.nodes.modifier_inputs import set_modifier_input

    halves_m = [((-60, 0), (-20, 60)), ((0, 60), (-20, 60))]
    inputs = {
        "Terrain": create_rectangles(blender, halves_m, ForestFloor=[1, 0], Grass=[0, 1], moisture=[0.6, 0.6]),
        "Render Ground": None,
        "Water": create_rectangles(blender, [((-60, 0), (-20, 2))], slope=0),
        "Water Tiles": blender.data.collections.new("Tiles"),
        "Roads": create_rectangles(blender, [((-60, 60), ROAD_Y_M)]),
        "Lots": create_rectangles(blender, [LOT_M]),
        "Conifers": create_rectangles(blender, [((CONIFER_M[0],) * 2, (CONIFER_M[1],) * 2)]),
    }
    inputs["Water Tiles"].objects.link(create_rectangles(blender, [((0, 60), (-20, 2))], slope=0))
    for entry in generated_scene.objects:
        entry.hide_render = entry.type == "MESH" and entry.name != "Ground Cover"
    for name, value in inputs.items():
        set_modifier_input(blender.data.objects["Ground Cover"].modifiers[0], name, value)
    generated_scene.camera.location, generated_scene.camera.data.type = (0, 5, 2), "PANO"
    cover = record_render(blender, read_cover)
    assert not read_cover(blender.context.evaluated_depsgraph_get())

    (x_m, y_m, z_m), names = np.transpose(list(cover)), np.take(list(understory.FACTORIES), list(cover.values()))
    assert set(names) == set(understory.FACTORIES) and np.allclose(z_m, SLOPE * y_m, atol=1e-3)
    assert (x_m[np.isin(names, ["log", "branch", "sapling", "fern", "moss", "litter"])] <= 0).all()
    assert (x_m[np.isin(names, ["daisies", "buttercups", "cranesbills", "tall grass"])] >= 0).all()
    conifer_distance_m = np.hypot(x_m - CONIFER_M[0], y_m - CONIFER_M[1])
    assert conifer_distance_m[names == "needles"].max() < 9 and conifer_distance_m[names == "litter"].min() > 4.9
    is_bank_model = np.isin(names, ["reeds", "sedge", "pebbles", "wet pebbles"])
    assert (np.abs(z_m[is_bank_model]) < 0.9).all() and (z_m[~is_bank_model] > 0).all()
    road_distance_m = np.abs(y_m - np.mean(ROAD_Y_M)) - np.ptp(ROAD_Y_M) / 2
    assert road_distance_m.min() > 0.5 and road_distance_m[names == "log"].min() > understory.LOG_LENGTH_M / 2
    assert not ((LOT_M[0][0] < x_m) & (x_m < LOT_M[0][1]) & (LOT_M[1][0] < y_m) & (y_m < LOT_M[1][1])).any()

    generated_scene.camera.location = 3.3, 6.1, 2
    moved_cover = {tuple(np.round(key, 2)): index for key, index in record_render(blender, read_cover).items()}
    is_near = np.hypot(x_m, y_m - 5) < 8
    is_same = [moved_cover.get(tuple(np.round(key, 2))) == index for key, index in cover.items()]
    assert np.mean(is_same, where=is_near) > 0.99
    generated_scene.camera.data.type, generated_scene.camera.rotation_euler = "PERSP", (np.pi / 2, 0, 0)
    assert min(y_m for _, y_m, _ in record_render(blender, read_cover)) > 0
    generated_scene.camera.location = 0, 5, 100
    assert not record_render(blender, read_cover)


def test_lots_extend_footprints_by_the_margin(blender, world):
    from dataclasses import replace

    from landwright.scene.data.registry import DataBlockRegistry
    from landwright.scene.objects.details import lots

    footprint_m = np.array([(0, 0), (8, 0), (8, 6), (0, 6)]) + np.divide(world.grid.size_m, 2)
    settlement = SimpleNamespace(buildings=[SimpleNamespace(footprint=footprint_m, floor_m=7.0)])
    (registry := DataBlockRegistry(blender.context.scene)).attach_to_scene()
    lots.build_lots(registry, replace(world, settlements=[settlement]))
    vertices_m = [vertex.co for vertex in registry.get("lots").data.vertices]
    assert np.allclose(vertices_m, [(-3, 3, 7), (11, 3, 7), (11, -9, 7), (-3, -9, 7)], atol=1e-3)
    lots.build_lots(registry, world)
    assert registry.get("lots") is None
