"""Plants grown from skeletons, and their levels of detail."""

import numpy as np
import pytest
from landwright import proxies
from landwright.core import Recipe
from landwright.proxies.plants import species
from landwright.proxies.plants.plant import LEVEL_COUNT
from scipy.spatial import KDTree

# (asset name, kind, name of the expected species) -> (minimum height, maximum height)
HEIGHT_RANGES_M = {
    ("Tree_Broadleaf_A", "tree", "grow_broadleaf_tree"): (11, 16),
    ("SM_SilverBirch_A", "tree", "grow_birch"): (11, 16),
    ("Tree_Pine_A", "tree", "grow_conifer"): (13, 20),
    ("Fir_A", "tree", "grow_spruce"): (13, 20),
    ("Tree_Palm_B", "tree", "grow_palm"): (10, 18),
    ("Dead_Oak", "tree", "grow_dead_tree"): (8, 14),
    ("Cactus_A", "bush", "grow_cactus"): (0.7, 2),
    ("Saguaro", "tree", "grow_columnar_cactus"): (4, 9),
    ("Reeds_B", "bush", "grow_reeds"): (1.5, 3),
    ("Bush_Dry_A", "bush", "grow_dry_bush"): (0.6, 1.6),
    ("Hedge", "building", "grow_hedge"): (1.3, 2.3),
    ("Fern", "bush", "grow_fern"): (0.8, 2.2),
    ("树", "bush", "grow_leafy_bush"): (1.3, 2.8),
}


def compute_leaf_area_m2(mesh):
    a, b, c = mesh.vertices_m[mesh.triangles[mesh.foliage[mesh.triangles[:, 0]] > 0]].swapaxes(0, 1)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


@pytest.mark.parametrize(("name", "kind", "species_name"), HEIGHT_RANGES_M)
def test_levels_are_valid_rooted_meshes_of_similar_size_and_leaf_area(name, kind, species_name):
    assert species.select_species(name, kind).__name__ == species_name
    meshes = [species.grow_plant(name, kind, 0).build_mesh(level) for level in range(LEVEL_COUNT)]
    min_height_m, max_height_m = HEIGHT_RANGES_M[name, kind, species_name]
    height_m = meshes[0].vertices_m[:, 2].max()
    assert min_height_m < height_m < max_height_m
    for mesh, max_triangle_count in zip(meshes, (260_000, 17_000, 2500, 210), strict=True):
        assert len(mesh.triangles) < max_triangle_count and mesh.triangles.max() == len(mesh.vertices_m) - 1
        assert np.isfinite(np.hstack([mesh.vertices_m, mesh.uv, mesh.bark])).all()
        assert ((mesh.colors > 0) & (mesh.colors < 1)).all()
        assert mesh.vertices_m[:, 2].min() < -4
        assert mesh.vertices_m[:, 2].max() == pytest.approx(height_m, rel=0.2, abs=0.5)
        assert compute_leaf_area_m2(mesh) == pytest.approx(compute_leaf_area_m2(meshes[0]), rel=0.4)


@pytest.mark.parametrize("name", ["Oak_A", "Birch_B", "Scots_Pine", "Spruce_C"])
def test_variants_differ_and_every_branch_and_spray_is_attached(name):
    plants = [species.grow_plant(name, "tree", variant) for variant in range(len(species.VARIANT_CROWDINGS))]
    crown_bases_m = [np.quantile(plant.poses.origins_m[:, 2], 0.05) for plant in plants]
    assert np.array_equal(np.argsort(crown_bases_m), np.argsort(species.VARIANT_CROWDINGS))
    for plant in plants:
        skeleton = plant.skeleton
        points_m = np.linspace(skeleton.points_m, skeleton.points_m[skeleton.get_neighbors(1)], 12)
        tree = KDTree(points_m.reshape(-1, 3))
        assert tree.query(plant.poses.origins_m)[0].max() < 0.1
        branches = np.tile(np.repeat(np.arange(len(skeleton.point_counts)), skeleton.point_counts), 12)
        neighbors = tree.query_ball_point(skeleton.points_m[skeleton.first_indices[1:]], 0.1)
        assert all((branches[indices] != branch).any() for branch, indices in enumerate(neighbors, 1))


def test_every_plant_of_the_default_biomes_and_layers_has_a_species():
    recipe = Recipe()
    assets = {(name, kind) for biome in recipe.biomes for kind, names in biome.assets.items() for name in names}
    assets |= {(name, "bush") for name in recipe.scatter.bushes.assets}
    assert len(assets) > 12 and all(species.is_grown(name, kind, "natural") for name, kind in assets)


def test_simple_style_uses_the_simple_proxies():
    for name, kind, style in (("Tree_Pine_A", "tree", "simple"), ("SM_Rock_00", "rock", "simple")):
        expected = proxies.make_proxy(name, kind).vertices_m
        assert np.array_equal(species.make_model(name, kind, style).vertices_m, expected)
