"""The recipe: the root of all settings, with validation and TOML serialization."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from ..errors import InputError
from ..storage.recipe_format import RecipeDocument, migrate_recipe
from .file_references import get_file_paths, map_file_settings
from .outside_files import BlockedPath, block_path, find_outside_path, get_blocked_paths
from .overrides import apply_overrides
from .schema import format_suggestion
from .sections.modifiers import DEFAULT_MODIFIER
from .sections.root import RecipeSettings
from .toml_reader import read_toml_file
from .toml_writer import iter_toml_lines
from .validation import validate_recipe

PRESET_DIRECTORY = Path(__file__).parent / "presets"
DEFAULT_PRESET = "highlands"
# Changing these sections does not require regeneration.
PRESENTATION_SECTIONS = ("models", "waves", "look", "picture", "export", "map")


def list_presets() -> dict[str, str]:
    """Return each preset's description (its file's first line) by name, with DEFAULT_PRESET first."""
    paths = sorted(PRESET_DIRECTORY.glob("*.toml"), key=lambda path: (path.stem != DEFAULT_PRESET, path.stem))
    return {path.stem: path.read_text("utf-8").splitlines()[0].removeprefix("# ") for path in paths}


class Recipe(RecipeSettings, frozen=True):
    """Every setting of a world. The same recipe gives the same world on every machine."""

    @classmethod
    def preset(cls, name: str) -> "Recipe":
        """Load the bundled preset `name`, ignoring case."""
        if name.lower() not in (descriptions := list_presets()):
            raise InputError(
                f"Unknown preset {name!r}.{format_suggestion(name, descriptions)} Presets: {', '.join(descriptions)}."
            )
        return cls.load(PRESET_DIRECTORY / f"{name.lower()}.toml")

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, allow_outside_files: bool = False) -> "Recipe":
        """Read and validate a recipe file. Omitted settings keep their defaults.

        Unless `allow_outside_files` is true, `generate` rejects the files that it names outside its own directory.
        """
        return cls().with_toml_file(path, allow_outside_files=allow_outside_files).as_validated()

    @classmethod
    def from_document(cls, document: object) -> "Recipe":
        """Migrate and validate a recipe that was stored as the result of `to_document`."""
        try:
            return cls().changed(migrate_recipe(document))
        except InputError as error:
            raise InputError(f"Cannot read the stored recipe. {error}") from None

    def to_document(self) -> RecipeDocument:
        """Return every setting as plain values, in the current format."""
        document: RecipeDocument = msgspec.to_builtins(self, enc_hook=str)
        for modifier, values in zip(self.modifiers, document["modifiers"], strict=True):
            # An unused key that is not at its default stays, so that validation reports it.
            for key in modifier.list_unused_keys(modifier):
                if values[key] == getattr(DEFAULT_MODIFIER, key):
                    del values[key]
        return document

    def with_toml_file(
        self, path: str | os.PathLike[str], *, preset_name: str = "", allow_outside_files: bool = False
    ) -> "Recipe":
        """Return a copy with the settings of the TOML file `path` applied.

        Each value is validated individually; constraints between settings are not. If this recipe is a preset,
        `preset_name` lets a file of an earlier version override that preset as it was then.
        """
        document, directory = read_toml_file(path), Path(path).absolute().parent
        try:
            recipe: Recipe = apply_overrides(self, migrate_recipe(document, preset_name), base_directory=directory)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        allowed_paths = {value for value in get_file_paths(self).values() if not isinstance(value, BlockedPath)}

        def block_if_outside(_: str, value: str) -> str:
            if not value or isinstance(value, BlockedPath) or value in allowed_paths:
                return value
            return block_path(value, outside_path) if (outside_path := find_outside_path(value, directory)) else value

        return recipe if allow_outside_files else map_file_settings(recipe, block_if_outside)

    def changed(self, changes: Mapping[str, Any], base_directory: Path | None = None) -> "Recipe":
        """Return a validated copy with `changes` applied, such as `{"seed": 7, "scatter.trees.count": 500}`.

        Relative file paths are resolved against `base_directory`.
        """
        recipe: Recipe = apply_overrides(self, changes, base_directory=base_directory)
        validate_recipe(recipe)
        return recipe

    def as_validated(self) -> "Recipe":
        """Return a fully validated copy. The constructor performs no validation."""
        blocked_paths = get_blocked_paths(self)
        recipe = Recipe().changed(self.to_document())
        return map_file_settings(recipe, lambda key, path: blocked_paths.get(key, path))

    def has_same_world(self, other: "Recipe") -> bool:
        """Return whether `other` equals this recipe, ignoring PRESENTATION_SECTIONS."""
        return msgspec.structs.replace(other, **{name: getattr(self, name) for name in PRESENTATION_SECTIONS}) == self

    def to_toml(self) -> str:
        """Serialize every setting, with its help text as a comment."""
        return "\n".join(["# A Landwright recipe.", *iter_toml_lines(self)]) + "\n"
