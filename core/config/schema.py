"""Introspection of the settings, from which validation, Blender properties and documentation are derived."""

import difflib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import msgspec
from msgspec import inspect


@dataclass(frozen=True)
class Setting:
    """The metadata of one field of a Section."""

    name: str
    label: str
    help: str
    unit: str
    type_info: Any  # A msgspec.inspect type.
    annotation: Any
    is_enabled: Callable[[Any], object]  # Takes the containing section; truthy if the setting has an effect.
    enable_condition: str  # `is_enabled` in words, such as "with a fixed range".
    choice_descriptions: Mapping[str, str]  # Choice -> tooltip.
    built_in_names: tuple[str, ...]  # The values of a file setting that are not paths.
    is_optional: bool  # The value may be None. `type_info` describes the other values.

    @cached_property
    def section_class(self) -> Any:
        """The Section class if the setting is a nested table, else None."""
        return self.type_info.cls if isinstance(self.type_info, inspect.StructType) else None

    @cached_property
    def entry_class(self) -> Any:
        """The Section class of the entries if the setting is an array of tables, else None."""
        return getattr(self._item_type, "cls", None)

    @cached_property
    def is_string_list(self) -> bool:
        """Whether the value is a variable-length tuple of strings."""
        return isinstance(self._item_type, inspect.StrType)

    @cached_property
    def is_tuple_list(self) -> bool:
        """Whether the value is a variable-length tuple of numeric tuples, such as `points_m`."""
        return isinstance(self._item_type, inspect.TupleType)

    @cached_property
    def is_number_list(self) -> bool:
        """Whether the value is a variable-length tuple of numbers."""
        return isinstance(self._item_type, inspect.FloatType)

    @cached_property
    def is_file(self) -> bool:
        return self.unit.endswith("file")

    @cached_property
    def _item_type(self) -> Any:
        return self.type_info.item_type if isinstance(self.type_info, inspect.VarTupleType) else None

    @cached_property
    def choices(self) -> tuple[str, ...]:
        """The values of a Literal setting in declaration order; empty for other types."""
        return self.annotation.__origin__.__args__ if isinstance(self.type_info, inspect.LiteralType) else ()

    @cached_property
    def limits_text(self) -> str:
        """The choices or the numeric range as text; empty if the setting has neither."""
        if self.choices:
            return ", ".join(self.choices)
        if getattr(self.type_info, "ge", None) is not None:
            return f"{self.type_info.ge:.10g} to {self.type_info.le:.10g}"
        return ""


@cache
def get_section_schema(section_class: Any) -> dict[str, Setting]:
    """Return the metadata of each field of `section_class`, by field name."""
    settings = {}
    for field in msgspec.structs.fields(section_class):
        metadata: Any = inspect.type_info(field.type)
        json_schema = metadata.extra_json_schema
        condition, predicate = metadata.extra.get("enable_when", ("", lambda section: True))
        help_text = json_schema["description"] + f". Only {condition}" * bool(condition)
        choice_descriptions = metadata.extra.get("choice_descriptions", {})
        is_optional = isinstance(metadata.type, inspect.UnionType)
        settings[field.name] = Setting(
            field.name,
            json_schema["title"],
            help_text,
            metadata.extra["unit"],
            metadata.type.types[0] if is_optional else metadata.type,
            field.type,
            predicate,
            condition,
            choice_descriptions,
            metadata.extra.get("built_in_names", ()),
            is_optional,
        )
    return settings


def iter_leaf_settings(section_class: Any, prefix: str = "") -> Iterator[tuple[str, Setting]]:
    """Recursively yield the dotted key and metadata of every setting that is not a nested table."""
    for name, setting in get_section_schema(section_class).items():
        if setting.section_class:
            yield from iter_leaf_settings(setting.section_class, f"{prefix}{name}.")
        else:
            yield prefix + name, setting


def format_suggestion(word: str, candidates: Iterable[str], min_similarity: float = 0.6) -> str:
    """Return " Did you mean X?" for the candidate closest to `word`, or "" if none reaches `min_similarity`."""
    matches = difflib.get_close_matches(word, list(candidates), 1, min_similarity)
    return f" Did you mean {matches[0]}?" if matches else ""
