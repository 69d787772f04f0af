"""Tests of the statistical and morphological properties of generated terrain."""

import numpy as np
import pytest
from helpers.recipes import make_small_recipe
from landwright.core import generate
from landwright.core.routing.priority_flood import fill_depressions, make_border_outlets
from scipy import ndimage
from scipy.spatial import KDTree


def test_default_world_has_a_mountain_range_rivers_and_drained_lakes(world):
    assert np.ptp(world.height_m) == pytest.approx(world.recipe.shape.relief_m, rel=0.08)
    altitude = world.height_m / world.recipe.shape.relief_m
    assert altitude[-64:, :64].mean() < 0.088 and altitude[:128, 128:].mean() > 1 / 3
    assert world.rivers and world.lakes
    for lake in world.lakes:  # Each lake has an outflow river.
        assert any(river.points[0, 1] == pytest.approx(lake.level_m, abs=0.05) for river in world.rivers)


def test_dry_terrain_has_negligible_depressions(world):
    water_mask = np.isfinite(world.water_m)
    filled_m = fill_depressions(
        world.height_m, np.where(water_mask, world.height_m, make_border_outlets(world.height_m))
    ).height_m
    assert np.mean(filled_m - world.height_m > 0.9) < 0.005


@pytest.mark.slow
def test_valleys_and_lakes_are_consistent_across_resolutions(world):
    fine_world = generate(make_small_recipe(samples=1025))
    band_passed = [
        ndimage.gaussian_filter(height_m, 2) - ndimage.gaussian_filter(height_m, 8)
        for height_m in (world.height_m, fine_world.height_m[::4, ::4])
    ]
    assert np.corrcoef(band_passed[0].ravel(), band_passed[1].ravel())[0, 1] > 0.95
    lake_centers = [np.array([lake.outline.mean(axis=0) for lake in variant.lakes]) for variant in (world, fine_world)]
    assert len(lake_centers[0]) == len(lake_centers[1]) and KDTree(lake_centers[0]).query(lake_centers[1])[0].max() < 50


@pytest.mark.slow
@pytest.mark.extended
def test_valley_orientation_has_no_grid_bias():
    def measure_axis_bias(height_m):
        """Return 1 if all gradients are axis-aligned, -1 if all are diagonal, and 0 if they are isotropic."""
        high_passed = height_m - ndimage.gaussian_filter(height_m, 6)
        gradient_south, gradient_east = (
            ndimage.gaussian_filter(high_passed, 2, order=order)[6:-6, 6:-6] for order in ((1, 0), (0, 1))
        )
        return np.average(
            np.cos(4 * np.arctan2(gradient_south, gradient_east)), weights=np.hypot(gradient_south, gradient_east)
        )

    assert (
        abs(np.mean([measure_axis_bias(generate(make_small_recipe(seed=seed)).height_m) for seed in range(50, 62)]))
        < 0.022
    )


def test_pines_are_above_broadleaves_and_below_the_tree_line(world):
    asset_names, y = np.array(list(world.assets))[world.instances.asset], world.instances.position_m[:, 1]
    pine_height_m, broadleaf_height_m = (
        y[np.char.startswith(asset_names, prefix)] for prefix in ("Tree_Pine", "Tree_Broad")
    )
    assert pine_height_m.mean() > broadleaf_height_m.mean() + 50
    dry_height_m = world.height_m[np.isnan(world.water_m)]
    assert pine_height_m.max() < dry_height_m.min() + 0.62 * np.ptp(dry_height_m)


@pytest.mark.slow
@pytest.mark.extended
def test_massif_lowers_the_range_ends_relative_to_the_center():
    def measure_end_to_center_ratio(massif):
        ratios = []
        for seed in range(6):
            height_m = generate(
                make_small_recipe(
                    samples=129, seed=seed, mountains__massif=massif, mountains__bearing_deg=0, mountains__variety=0
                )
            ).height_m
            crest_m = height_m.max(axis=0)
            ratios.append(np.r_[crest_m[:25], crest_m[-25:]].mean() / crest_m[45:-45].max())
        return np.mean(ratios)

    assert measure_end_to_center_ratio(1) < measure_end_to_center_ratio(0.65) < measure_end_to_center_ratio(0) - 0.15
