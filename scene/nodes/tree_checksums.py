"""Checksums of the content of node trees, which tell whether the user has edited a generated tree.

A checksum omits the layout, selection, order and names of nodes. It also omits values that equal Blender's defaults,
so that it is unchanged when a new Blender version adds a property or a socket to a node type.
"""

import graphlib
import hashlib
from collections import defaultdict
from functools import cache
from typing import Any

import bpy
from bpy.types import ID, FCurve, Node, NodeSocket, NodeTree

from ..data.registry import DataBlockRegistry

# The properties of the base class `Node` that are content. Its other properties are layout or derived.
COMMON_NODE_PROPERTIES = ("label", "mute", "use_custom_color")
# Editor state, and state that Blender derives.
IGNORED_PROPERTIES = ("rna_type", "active_index", "active_item", "frame_current", "interface", "is_active_output")
SCALAR_TYPES = (int, float, str, ID)
CONSTANT_NODE_TYPES = ("VALUE", "RGB")  # These store their value in the output socket.


def _hash_value(value: Any) -> str:
    return hashlib.sha1(repr(value).encode()).hexdigest()[:16]


@cache
def _list_content_properties(struct_type: Any) -> list[str]:
    is_node = issubclass(struct_type, Node)
    excluded_names = {*IGNORED_PROPERTIES, *(Node.bl_rna.properties.keys() if is_node else ())}
    names = set(struct_type.bl_rna.properties.keys()) - excluded_names
    return [*names, *(COMMON_NODE_PROPERTIES if is_node else ())]


def _flatten_value(value: Any, path: str, values: dict[str, Any]) -> None:
    """Add `value` to `values` under `path`, or its members if it is a struct or a collection."""
    if value is None or isinstance(value, SCALAR_TYPES):
        values[path] = value
    elif isinstance(value, bpy.types.bpy_struct):
        for name in _list_content_properties(value.__class__):
            _flatten_value(getattr(value, name), f"{path}.{name}", values)
    elif isinstance(value, bpy.types.bpy_prop_collection):
        for index, item in enumerate(value):
            _flatten_value(item, f"{path}[{index}]", values)
    else:
        values[path] = tuple(sorted(value) if isinstance(value, set) else value)


def _read_node_values(node: Node, linked_sockets: Any = ()) -> dict[str, Any]:
    """Return the properties and the socket values of `node` by path. Enabled, unlinked sockets only."""
    values: dict[str, Any] = {}
    _flatten_value(node, "", values)
    for socket in node.outputs if node.type in CONSTANT_NODE_TYPES else node.inputs:
        if socket.enabled and socket not in linked_sockets and hasattr(socket, "default_value"):
            _flatten_value(socket.default_value, socket.identifier, values)
    return values


@cache
def _read_type_defaults(tree_type: str, node_type: str) -> dict[str, Any]:
    """Return the values of a new node. RNA does not expose the defaults of sockets, so create one temporarily."""
    tree = bpy.data.node_groups.new(".Landwright Defaults", tree_type)
    try:
        return _read_node_values(tree.nodes.new(node_type))
    except RuntimeError:  # Blender cannot create this node type, for example that of a missing add-on.
        return {}
    finally:
        bpy.data.node_groups.remove(tree)


def _read_default_values(node: Node) -> dict[str, Any]:
    values = dict(_read_type_defaults(node.id_data.bl_idname, node.bl_idname))
    if node.type == "GROUP" and node.node_tree:
        for item in node.node_tree.interface.items_tree:
            if hasattr(item, "default_value"):
                _flatten_value(item.default_value, item.identifier, values)
    return values


def _describe_driver(fcurve: FCurve, roles: dict[ID, str]) -> tuple[Any, ...]:
    driver = fcurve.driver
    variables = [
        (variable.name, variable.type, [(target.data_path, roles.get(target.id)) for target in variable.targets])
        for variable in driver.variables
    ]
    expression = driver.expression if driver.type == "SCRIPTED" else driver.type
    return fcurve.array_index, fcurve.mute, len(fcurve.keyframe_points), len(fcurve.modifiers), expression, variables


def _read_drivers(tree: NodeTree, roles: dict[ID, str]) -> dict[Node, dict[str, Any]]:
    """Return the drivers of each node, under the paths that `_read_node_values` uses for the driven values."""
    drivers: dict[Node, dict[str, Any]] = defaultdict(dict)
    for fcurve in tree.animation_data.drivers if tree.animation_data else ():
        owner_path, _, name = fcurve.data_path.rpartition(".")
        owner = tree.path_resolve(owner_path)
        node, path = (owner.node, owner.identifier) if isinstance(owner, NodeSocket) else (owner, f".{name}")
        drivers[node].setdefault(path, []).append(_describe_driver(fcurve, roles))
    return drivers


def _hash_tree(tree: NodeTree, roles: dict[ID, str]) -> str:
    """Hash each node together with the hashes of the nodes upstream, so that no name or index identifies it."""
    incoming_links = defaultdict(list)
    for link in tree.links:
        incoming_links[link.to_node].append(link)
    upstream_nodes = {node: [link.from_node for link in incoming_links[node]] for node in tree.nodes}
    drivers, node_hashes = _read_drivers(tree, roles), dict[Node, str]()
    for node in graphlib.TopologicalSorter(upstream_nodes).static_order():
        defaults, links = _read_default_values(node), incoming_links[node]
        values = {
            path: roles.get(value, "unregistered") if isinstance(value, ID) else value
            for path, value in _read_node_values(node, {link.to_socket for link in links}).items()
            if value != defaults.get(path)
        }
        connections = [
            (
                link.to_socket.identifier,
                link.multi_input_sort_id,
                link.is_muted,
                node_hashes[link.from_node],
                link.from_socket.identifier,
            )
            for link in links
        ]
        content = sorted((values | drivers.pop(node, {})).items())
        node_hashes[node] = _hash_value((node.bl_idname, content, sorted(connections)))
    interface = [
        (item.name, getattr(item, "socket_type", ""), getattr(item, "identifier", ""))
        for item in tree.interface.items_tree
    ]
    has_keyframes = bool(tree.animation_data and (tree.animation_data.action or tree.animation_data.nla_tracks))
    return _hash_value((sorted(node_hashes.values()), interface, has_keyframes, len(drivers)))


def compute_tree_checksum(registry: DataBlockRegistry, tree: NodeTree) -> str | None:
    """Return the checksum of `tree`, or None if it has a link cycle or an unresolvable driver path.

    A referenced data-block contributes its role in `registry`, and not its name or content.
    """
    roles = {data_block: role for role in registry.list_roles("") if (data_block := registry.get(role))}
    try:
        return _hash_tree(tree, roles)
    except ValueError:
        return None
