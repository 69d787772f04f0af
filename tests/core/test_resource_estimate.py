"""The mesh size limit and the memory check for large worlds."""

import tracemalloc

import pytest
from helpers.recipes import make_small_recipe
from landwright.core import InputError, Recipe, generate
from landwright.core.pipeline import recipe_resolution, resource_estimate


@pytest.mark.parametrize(("samples", "expected_step"), [(1025, 2), (2049, 2), (4097, 4), (8193, 8)])
def test_default_mesh_step_limits_vertex_count(samples, expected_step):
    assert recipe_resolution.resolve_recipe(Recipe().changed({"grid.samples": samples})).grid.mesh_step == expected_step


def test_world_exceeding_memory_is_rejected_before_generation(monkeypatch):
    assert resource_estimate.get_memory_limit_bytes() > 1e9
    monkeypatch.setattr(resource_estimate, "get_memory_limit_bytes", lambda: 2e9)
    with pytest.raises(InputError, match=r"needs about \d.* GB.*grid\.samples"):
        generate(
            Recipe().changed({"grid.samples": 8193}),
            lambda *_: pytest.fail("The progress callback was called, so generation started."),
        )


@pytest.mark.slow
def test_memory_estimate_matches_a_world_with_64_biome_layers():
    biomes = [
        {"name": f"B{i}", "layer": f"L{i}", "place": "climate", "temperature_c": 0.4 * i, "moisture": 0.3 + i % 4 / 10}
        for i in range(64)
    ]
    recipe = make_small_recipe(samples=513, biomes=biomes, climate={"biomes": True, "latitude_c": 25})
    generate(recipe)  # Compilation is not part of the estimate.
    tracemalloc.start()
    world, peak_bytes = generate(recipe), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    estimated_bytes = resource_estimate.estimate_resources(recipe, False).memory_bytes - resource_estimate.BASE_BYTES
    assert len(world.weights) > 50 and peak_bytes < 1.25 * estimated_bytes
    assert estimated_bytes < 2 * peak_bytes + resource_estimate.get_thread_count() * resource_estimate.BYTES_PER_THREAD


def test_time_estimate_grows_with_the_coarse_grid_of_a_wide_world():
    narrow_s, wide_s = (
        resource_estimate.estimate_resources(make_small_recipe(grid__size_m=size_m), False).time_s
        for size_m in (2048, 20_000)
    )
    assert wide_s > 5 * narrow_s
