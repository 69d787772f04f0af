"""Inputs of Geometry Nodes modifiers."""

from typing import Any

import bpy


def set_modifier_input(modifier: bpy.types.Modifier, name: str, value: Any) -> None:
    """Set the input `name`, unless the modifier's node group is an edited one that lacks it."""
    socket = modifier.node_group.interface.items_tree.get(name)
    if socket and get_modifier_input(modifier, name) != value:  # Any assignment reevaluates the modifier.
        getattr(modifier.properties.inputs, socket.identifier).value = value


def get_modifier_input(modifier: bpy.types.Modifier, name: str) -> Any:
    socket = modifier.node_group.interface.items_tree.get(name)
    return socket and getattr(modifier.properties.inputs, socket.identifier).value


def is_instancer(modifier: bpy.types.Modifier) -> bool:
    """Recognize Landwright Scatter by an input, because the user may have renamed or copied its node group."""
    return bool(
        modifier.type == "NODES" and modifier.node_group and "Pick One" in modifier.node_group.interface.items_tree
    )
