"""Writer for Godot's text scenes (.tscn). Every str becomes a quoted literal, so a name is never parsed as code."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .text import format_numbers


@dataclass(frozen=True)
class Expression:
    """Text that is written verbatim."""

    text: str


def make_constructor(type_name: str, numbers: ArrayLike) -> Expression:
    """Return an expression such as `Vector3(1, 2, 3)`."""
    return Expression(f"{type_name}({format_numbers(*np.ravel(numbers).tolist())})")


def sanitize_node_name(name: str) -> str:
    """Replace the characters that Godot forbids in a node's name, and control characters."""
    return re.sub(r'[.:@/"%\x00-\x1f]', "_", name).strip() or "_"


def format_value(value: object) -> str:
    match value:
        case Expression():
            return value.text
        case bool():
            return str(value).lower()
        case int():
            return str(value)
        case float():
            return repr(float(f"{value:.7g}"))
        case str():
            return (
                '"' + re.sub(r'["\\\x01-\x1f]', lambda match: f"\\u{ord(match[0]):04x}", value.replace("\0", "")) + '"'
            )
        case Mapping():
            return "{" + ", ".join(f"{format_value(key)}: {format_value(item)}" for key, item in value.items()) + "}"
    raise TypeError(f"Cannot write a value of type {type(value).__name__} to a Godot scene.")


def _format_section(tag: str, attributes: Mapping[str, object], properties: Mapping[str, object]) -> str:
    heading = " ".join([tag, *(f"{key}={format_value(value)}" for key, value in attributes.items())])
    return f"[{heading}]\n" + "".join(f"{key} = {format_value(value)}\n" for key, value in properties.items())


class SceneDocument:
    """Builder for a scene whose root is a Node3D."""

    def __init__(self, root_name: str) -> None:
        self._external_types: dict[str, str] = {}  # By path.
        self._resources: list[str] = []
        self._nodes = [_format_section("node", {"name": root_name, "type": "Node3D"}, {})]

    def link_file(self, type_name: str, path: str) -> Expression:
        """Return a reference to the resource at `path`, which is relative to the scene."""
        self._external_types[path] = type_name
        return Expression(f'ExtResource("{list(self._external_types).index(path) + 1}")')

    def add_resource(self, type_name: str, /, **properties: object) -> Expression:
        identifier = f"{type_name}_{len(self._resources) + 1}"
        self._resources.append(_format_section("sub_resource", {"type": type_name, "id": identifier}, properties))
        return Expression(f'SubResource("{identifier}")')

    def add_node(self, type_name: str, name: str, parent: str = ".", /, **properties: object) -> None:
        """Add a node under the path `parent`. A `metadata` mapping becomes the node's metadata."""
        metadata = properties.pop("metadata", {})
        assert isinstance(metadata, Mapping)
        properties |= {f"metadata/{key}": value for key, value in metadata.items()}
        self._nodes.append(_format_section("node", {"name": name, "type": type_name, "parent": parent}, properties))

    def to_bytes(self) -> bytes:
        links = [
            _format_section("ext_resource", {"type": type_name, "path": path, "id": str(number)}, {})
            for number, (path, type_name) in enumerate(self._external_types.items(), 1)
        ]
        return "\n".join(
            [_format_section("gd_scene", {"format": 3}, {}), *links, *self._resources, *self._nodes]
        ).encode()
