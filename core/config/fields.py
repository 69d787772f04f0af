"""The base class, field metadata and constrained types with which settings are declared."""

from collections.abc import Callable
from typing import Annotated, Any

from msgspec import Meta, Struct


def define_field(
    label: str, description: str, minimum: float | None = None, maximum: float | None = None, unit: str = ""
) -> Any:
    """Return the metadata that every setting requires. `minimum` and `maximum` are inclusive."""
    return Meta(title=label, description=description, ge=minimum, le=maximum, extra={"unit": unit})


def enable_when(condition: str, predicate: Callable[[Any], object]) -> Any:
    """Mark a setting as having no effect, and gray it out, unless `predicate(section)` is truthy.

    "Only <condition>" is appended to its help text.
    """
    return Meta(extra={"enable_when": (condition, predicate)})


def describe_choices(**descriptions: str) -> Any:
    """Attach a tooltip to each choice of a Literal setting."""
    return Meta(extra={"choice_descriptions": descriptions})


def allow_built_in_names(*names: str) -> Any:
    """Let a file setting take `names`, which select bundled data and are not paths."""
    return Meta(extra={"built_in_names": names})


def define_fraction(label: str, description: str) -> Any:
    return define_field(label, description, 0, 1, "share")


def define_linear_color(label: str, description: str) -> Any:
    return define_field(label, description, unit="linear RGB")


def define_file_path(label: str, description: str) -> Any:
    return define_field(label, description, unit="file")


def define_mask_path(label: str, description: str) -> Any:
    return define_field(label, description, unit="mask file")


type UnitFloat = Annotated[float, Meta(ge=0, le=1)]
type Color = tuple[UnitFloat, UnitFloat, UnitFloat]
# Blender limits names to 63 bytes.
MAX_NAME_LENGTH = 60
type Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
type OptionalName = Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]
type AssetNames = Annotated[tuple[Name, ...], Meta(max_length=32)]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Base class of the recipe's tables. Each is also shown as a sub-panel."""

    @classmethod
    def list_unused_keys(cls, values: Any) -> list[str]:
        """Return the settings that the `kind` of `values`, an instance or its Blender property group, does not have."""
        return []
