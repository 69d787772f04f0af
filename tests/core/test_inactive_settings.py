"""A setting that the sidebar grays out has no effect on the generator."""

from operator import attrgetter

import numpy as np
import pytest
from helpers.recipes import make_small_recipe
from landwright.core import Recipe
from landwright.core.config.inactive_settings import RULES, get_inactive_reason
from landwright.core.config.schema import iter_leaf_settings
from landwright.core.exporters.formats.tiff import encode_float_tiff
from PIL import Image

SCENARIOS = {
    "no trees": {"scatter.trees.count": 0},
    "both masks": {"masks.land": "disc.png", "masks.mountains": "disc.png"},
    "continent with chains": {"water.ocean": 0.4, "mountains.chains": 0.3},
    "no erosion, range or rivers": {"erosion.strength": 0, "mountains.amount": 0, "water.rivers": 0, "water.sea": True},
    "heightmap": {"heightmap.file": "hills.tif"},
    "heightmap with mountains": {"heightmap.file": "hills.tif", "masks.mountains": "disc.png"},
}


def write_scenario_inputs(directory):
    south, east = np.mgrid[-1:1:65j, -1:1:65j]
    Image.fromarray((np.hypot(east, south) < 0.6).astype(np.uint8) * 255).save(directory / "disc.png")
    height_m = 100.0 + 60.0 * np.sin(4 * east) * np.cos(3 * south) + 90.0 * east
    (directory / "hills.tif").write_bytes(encode_float_tiff(height_m, 32.0))


def choose_other_value(setting, value):
    """Return a valid value of `setting` other than `value`, or None for files, names and lists."""
    if setting.choices:
        return next(choice for choice in reversed(setting.choices) if choice != value)
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        minimum, maximum = setting.type_info.ge, setting.type_info.le
        return type(value)(max(0.6 * value, minimum) if value > max(minimum, 0) else min(value + 0.4 * maximum, 100))
    return None


def list_world_arrays(world):
    return [world.height_m, world.water_m, world.color, *world.weights.values(), *vars(world.instances).values()]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_changing_every_inactive_setting_gives_the_same_world(scenario, pipeline, tmp_path):
    write_scenario_inputs(tmp_path)
    recipe = make_small_recipe(samples=65).changed(SCENARIOS[scenario], tmp_path)
    changes = {
        key: value
        for key, setting in iter_leaf_settings(Recipe)
        if "." in key
        and (get_inactive_reason(recipe, key) or not setting.is_enabled(attrgetter(key.rpartition(".")[0])(recipe)))
        and (value := choose_other_value(setting, attrgetter(key)(recipe))) is not None
    }
    assert len(changes) > 10
    expected_world, world = pipeline.run(recipe), pipeline.run(recipe.changed(changes))
    for expected, actual in zip(list_world_arrays(expected_world), list_world_arrays(world), strict=True):
        np.testing.assert_array_equal(actual, expected)


def test_rules_name_existing_settings_with_short_reasons():
    keys = {key for key, _ in iter_leaf_settings(Recipe)}
    for rule in RULES:
        assert len(rule.reason) <= 34
        assert {pattern for pattern in rule.key_patterns if "*" not in pattern} <= keys
