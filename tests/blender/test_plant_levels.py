"""The variants and levels of detail of grown plants in renders, and the model styles."""

import numpy as np
import pytest
from helpers.scenes import record_render
from landwright import proxies
from landwright.proxies.plants import species
from scipy.spatial import KDTree

ASSET = "Bush_A"


def read_positions_m(mesh):
    positions_m = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.attributes["position"].data.foreach_get("vector", positions_m.ravel())
    return positions_m


def render_asset(blender):
    """Return the position and the mesh's vertices of each rendered instance of ASSET, from the nearest one on."""

    def read_instances(depsgraph):
        return [
            (np.array(instance.matrix_world.translation), read_positions_m(instance.object.data))
            for instance in depsgraph.object_instances
            if instance.is_instance and instance.parent.get("asset") == ASSET
        ]

    camera_m = blender.context.scene.camera.location
    return sorted(record_render(blender, read_instances), key=lambda entry: np.linalg.norm(entry[0] - camera_m))


@pytest.fixture
def scene(blender, generated_scene):
    """A scene that renders only ASSET, with the camera above its first instance."""
    for entry in generated_scene.objects:
        entry.hide_render = entry.type == "MESH" and entry.get("asset") != ASSET
    generated_scene.camera.location = read_positions_m(blender.data.objects[f"{ASSET} Points"].data)[0] + (0, 0, 3)
    return generated_scene


def test_render_assembles_the_levels_of_the_arrays_at_the_points(blender, scene):
    positions_m, meshes_m = zip(*render_asset(blender), strict=True)
    assert sorted(map(tuple, positions_m)) == sorted(
        map(tuple, read_positions_m(blender.data.objects[f"{ASSET} Points"].data))
    )
    plants = [species.grow_plant(ASSET, "bush", variant) for variant in range(len(species.VARIANT_CROWDINGS))]

    def find_variant(vertices_m, level):
        errors_m = [KDTree(plant.build_mesh(level).vertices_m).query(vertices_m[::7])[0].max() for plant in plants]
        assert min(errors_m) < 1e-4 and len(vertices_m) == len(plants[np.argmin(errors_m)].build_mesh(level).vertices_m)
        return np.argmin(errors_m)

    find_variant(meshes_m[0], 0)
    assert {find_variant(vertices_m, 3) for vertices_m in meshes_m[-15:]} == {0, 1, 2}


@pytest.mark.parametrize("edit", ["vertex", "color", "material"])
def test_render_shows_an_edited_model_in_place_of_its_levels(edit, blender, scene):
    mesh = blender.data.objects[ASSET].data
    if edit == "vertex":
        mesh.vertices[5].co.x += 0.01
    elif edit == "color":
        mesh.attributes["tint"].data[5].vector = (1, 0, 0)
    else:
        mesh.materials[0] = blender.data.materials.new("Mine")
    assert len(render_asset(blender)[0][1]) < 8 * len(mesh.vertices)  # Each leaf is split into 7.


def test_style_changes_the_unedited_models_at_once(blender, scene):
    from landwright.scene.nodes.modifier_inputs import get_modifier_input

    def get_vertex_count(asset):
        model = get_modifier_input(blender.data.objects[f"{asset} Points"].modifiers[0], "Proxy")
        return len(model.data.vertices)

    natural_counts = [get_vertex_count(asset) for asset in (ASSET, "Bush_B")]
    blender.data.objects["Bush_B"].data.vertices[0].co.x += 1
    scene.landwright.models.style = "simple"
    assert get_vertex_count(ASSET) == len(proxies.make_proxy(ASSET, "bush").vertices_m) != natural_counts[0]
    assert get_vertex_count("Bush_B") == natural_counts[1]
    assert len(render_asset(blender)[0][1]) < 8 * get_vertex_count(ASSET)
    scene.landwright.models.style = "natural"
    assert get_vertex_count(ASSET) == natural_counts[0]
