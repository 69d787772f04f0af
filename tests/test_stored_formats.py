"""The stored formats of recipes and worlds, and their migration chains."""

import dataclasses
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from landwright.core import InputError, Recipe, World
from landwright.core.config.file_references import get_file_paths
from landwright.core.storage import recipe_format
from landwright.core.storage.migrations import migrate_document
from landwright.core.world import Building, Lake, Roadway, Settlement, Span

# The keys of world format 4. A difference from them requires a new version and a migration.
WORLD_KEYS = {
    *("recipe", "height_m", "water_m", "weights", "color", "maps", "thumbnails", "sea_level_m", "rivers", "lakes"),
    *("assets", "instances", "biomes", "inputs", "notes", "stages_s", "roads", "settlements"),
}


@pytest.fixture
def complete_world(world):
    """A world in which no field is empty."""
    ring = np.eye(3, 2, dtype=np.float32)
    return replace(
        world,
        recipe=world.recipe.changed({"masks.land": "masks.land/land.png"}),
        sea_level_m=2.5,
        lakes=[Lake(level_m=7.0, outline=ring, islands=[ring / 2])],
        inputs={"masks.land/land.png": np.arange(3, dtype=np.uint8)},
        notes=["A note."],
        roads=[Roadway("lane", 4.0, "Ashby", "junction:0", np.eye(3), [Span("bridge", 0, 2)], "Mill Lane")],
        settlements=[Settlement("Ashby", "hamlet", (1.0, 2.0, 3.0), 40.0, [Building("Barn", ring, 2.0)], [ring], ring)],
    )


def save_world(world):
    world.save(file := io.BytesIO())
    return file.getvalue()


def read_index(archive):
    return json.loads(np.load(io.BytesIO(archive))["index"].tobytes())


def load_with_index(archive, index):
    entries = dict(np.load(io.BytesIO(archive))) | {"index": np.frombuffer(json.dumps(index).encode(), np.uint8)}
    np.savez(file := io.BytesIO(), **entries)
    return World.load(io.BytesIO(file.getvalue()))


def test_every_field_of_a_world_survives_storage(complete_world):
    expected = dataclasses.asdict(complete_world)
    stored_values = [value for name, value in expected.items() if name != "region"]  # A region cannot be saved.
    assert all(isinstance(value, np.ndarray) or value for value in stored_values), "Fill it in complete_world."
    np.testing.assert_equal(dataclasses.asdict(World.load(io.BytesIO(save_world(complete_world)))), expected)


def test_world_archive_has_the_keys_of_format_4(complete_world):
    index = read_index(save_world(complete_world))
    document = index["world"]
    assert index["format"] == 4 and set(document) == WORLD_KEYS and document["recipe"]["version"] == 2
    assert set(document["rivers"][0]) == {"points", "into"}
    assert set(document["lakes"][0]) == {"level_m", "outline", "islands"}
    assert set(document["instances"]) == {"asset", "position_m", "rotation", "scale"}


def test_world_archive_has_no_absolute_path(complete_world, tmp_path):
    recipe = complete_world.recipe.changed({"masks.land": tmp_path / "land.png"})
    index = read_index(save_world(replace(complete_world, recipe=recipe)))
    assert index["world"]["recipe"]["masks"]["land"] == "masks.land/land.png"


@pytest.mark.parametrize("directory", ["/home/ada/maps/", "C:\\Users\\ada\\", "\\\\server\\share\\"])
def test_world_format_1_migration_removes_absolute_paths(directory, complete_world):
    archive = save_world(complete_world)
    index = read_index(archive) | {"format": 1}
    document = index["world"]
    document["recipe"]["masks"]["land"] = f"{directory}land.png"
    document["recipe"]["biomes"][2]["mask"] = f"{directory}biome.png"
    document["inputs"]["biomes.2.mask/biome.png"] = document["inputs"]["masks.land/land.png"]
    world = load_with_index(archive, index)
    assert get_file_paths(world.recipe) == {path.partition("/")[0]: path for path in world.inputs}
    assert len(world.inputs) == 2


@pytest.mark.parametrize(
    "index", [[], {}, {"format": 2}, {"format": 2, "world": {}}, {"format": 1, "world": {"inputs": {"a.b/c.png": ""}}}]
)
def test_damaged_world_index_is_rejected(index, complete_world):
    with pytest.raises(InputError, match="damaged"):
        load_with_index(save_world(complete_world), index)


@pytest.mark.parametrize(("version", "expected"), [(1, "ab"), (2, "b"), (3, "")])
def test_migrations_run_in_order_from_the_stored_version(version, expected):
    assert migrate_document("", version, [lambda text: text + "a", lambda text: text + "b"], "It") == expected


@pytest.mark.parametrize(
    ("line", "message_pattern"),
    [("Version = 3", "version 3; update"), ("version = 0", "invalid"), ("version = '1'", "invalid")],
)
def test_unsupported_recipe_version_is_reported_before_its_unknown_keys(line, message_pattern, tmp_path):
    (tmp_path / "r.toml").write_text(f"unknown = 1\n{line}")
    with pytest.raises(InputError, match=f"r.toml.*{message_pattern}"):
        Recipe.load(tmp_path / "r.toml")


def test_recipe_version_may_be_an_integral_float(tmp_path):
    (tmp_path / "r.toml").write_text("VERSION = 2.0")
    assert Recipe.load(tmp_path / "r.toml") == Recipe()


def test_every_stored_recipe_passes_through_the_migrations(blender, world, tmp_path, monkeypatch):
    from landwright.scene.data import world_storage
    from landwright.scene.data.stored_names import RECIPE_KEY, REGISTRY_KEY

    def rename_seed(document):
        return {"seed" if key == "old_seed" else key: value for key, value in document.items()}

    monkeypatch.setattr(recipe_format, "RECIPE_MIGRATIONS", [rename_seed])
    expected, document = Recipe().changed({"seed": 77}), {"version": 1, "old_seed": 77}
    (tmp_path / "r.toml").write_text("version = 1\nold_seed = 77")
    assert Recipe.load(tmp_path / "r.toml") == expected

    index = read_index(archive := save_world(world))
    index["world"]["recipe"] = document
    assert load_with_index(archive, index).recipe == expected

    image = blender.data.images.new("World", 1, 1)
    image[RECIPE_KEY], blender.context.scene[REGISTRY_KEY] = json.dumps(document), {"world": image}
    assert not world_storage.is_stale(blender.context.scene, expected)
