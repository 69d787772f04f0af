"""Shared fixtures and the deterministic Hypothesis profile."""

import pytest
from helpers.recipes import make_small_recipe
from hypothesis import HealthCheck, settings
from landwright.core import generate
from landwright.core.pipeline.graph import Pipeline

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--render", action="store_true", help="also run the tests that render with Cycles or EEVEE")


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects by marker.
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "blender" in item.fixturenames:
            item.add_marker("blender")
        if item.get_closest_marker("render") and not config.getoption("--render"):
            item.add_marker(pytest.mark.skip(reason="needs --render"))


@pytest.fixture(scope="session")
def world():
    """The highlands preset at 257 samples. Shared between tests: do not mutate it."""
    return generate(make_small_recipe())


@pytest.fixture(scope="session")
def island():
    """The island preset at 257 samples. Shared between tests: do not mutate it."""
    return generate(make_small_recipe("island"))


@pytest.fixture(scope="session")
def pipeline():
    """A shared Pipeline, which reuses the stages of its previous run, above all erosion. Do not mutate its worlds."""
    return Pipeline()


@pytest.fixture(scope="session")
def idle_workers():
    """Worker processes by role, reused between tests because each takes seconds to start."""
    workers = {}
    yield workers
    for worker in workers.values():
        worker.stop_process()


@pytest.fixture
def blender(idle_workers):
    """The real `bpy` module with an empty file, the add-on registered and a 129-sample recipe."""
    import bpy
    import landwright
    from landwright.addon import session
    from landwright.addon.properties import recipe_binding

    bpy.ops.wm.read_factory_settings(use_empty=True)
    landwright.register()
    session.state.workers.update(idle_workers)
    recipe_binding.write_recipe(bpy.context.scene, make_small_recipe(samples=129))
    yield bpy
    idle_workers.clear()
    while session.state.workers:
        role, worker = session.state.workers.popitem()
        worker.cancel_job()
        idle_workers[role] = worker
    if hasattr(bpy.types.Scene, "landwright"):
        landwright.unregister()


@pytest.fixture
def open_generated_scene(blender, tmp_path_factory):
    """A function that opens a 65-sample scene with recipe `overrides`, generating it only once per `name`.

    Opening a file is much quicker than a first Generate. The aerial view needs no search for a viewpoint.
    """
    from landwright.addon.properties import recipe_binding

    def open_scene(name="plain", **overrides):
        path = tmp_path_factory.getbasetemp() / f"{name}.blend"
        if not path.exists():
            if overrides:  # Start from the plain scene, which has the node trees already.
                open_scene()
            recipe = make_small_recipe(**{"samples": 65, "picture__view": "aerial"} | overrides)
            recipe_binding.write_recipe(blender.context.scene, recipe)
            assert blender.ops.landwright.generate() == {"FINISHED"}
            blender.ops.wm.save_as_mainfile(filepath=str(path))
        blender.ops.wm.open_mainfile(filepath=str(path))
        return blender.context.scene

    return open_scene


@pytest.fixture
def generated_scene(open_generated_scene):
    """A scene with a 65-sample world."""
    return open_generated_scene()


@pytest.fixture
def fine_scene(open_generated_scene):
    """A scene with a 129-sample world."""
    return open_generated_scene("fine", samples=129)
