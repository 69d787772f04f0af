"""The node groups, materials and world shader that the add-on generates, and their upgrade to a new release.

Each data-block stores the version of the code that built its tree, and the tree's checksum as built. An upgrade
rebuilds in place the trees that have another version and still match their checksum, and keeps all others.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, NodeTree

from ..data.registry import DataBlockRegistry
from ..data.stored_names import TREE_CHECKSUM_KEY, TREE_VERSION_KEY
from .expressions import SocketExpression
from .node_builder import NodeBuilder
from .tree_checksums import compute_tree_checksum

PACKAGE_DIRECTORY = Path(__file__).parents[2]
# Format 1 files store no checksums. This lists those of their unedited trees, by role.
FORMAT_1_CHECKSUMS_PATH = Path(__file__).with_name("format_1_checksums.json")


@dataclass(frozen=True)
class TreeDefinition:
    """How to build the node tree of the registry role `role`."""

    role: str
    create_data_block: Callable[[], ID]  # Returns a new node group, material or world.
    add_nodes: Callable[[DataBlockRegistry, NodeBuilder], object]
    # A group's sockets, as `NodeBuilder.ensure_interface` takes them.
    inputs: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)


_definitions: dict[str, TreeDefinition] = {}  # By role.


@cache
def compute_tree_version() -> str:
    """Return a hash of the source code that trees depend on, which includes constants in core/."""
    paths = sorted(path for name in ("scene", "core") for path in (PACKAGE_DIRECTORY / name).rglob("*.py"))
    return hashlib.sha1(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


@cache
def _load_format_1_checksums() -> dict[str, list[str]]:
    return dict(json.loads(FORMAT_1_CHECKSUMS_PATH.read_bytes()))


def get_node_tree(data_block: ID) -> NodeTree:
    """Return `data_block` if it is a node group, or else its embedded tree."""
    return data_block if isinstance(data_block, NodeTree) else data_block.node_tree


def _build_tree(registry: DataBlockRegistry, definition: TreeDefinition, data_block: ID) -> ID:
    """Replace the nodes of `data_block`, and store its version and checksum."""
    builder = NodeBuilder(get_node_tree(data_block))
    builder.tree.animation_data_clear()
    builder.tree.nodes.clear()
    builder.ensure_interface(definition.inputs, definition.outputs)
    definition.add_nodes(registry, builder)
    data_block[TREE_VERSION_KEY] = compute_tree_version()
    data_block[TREE_CHECKSUM_KEY] = compute_tree_checksum(registry, builder.tree)
    return data_block


def define_tree(definition: TreeDefinition) -> Callable[[DataBlockRegistry], Any]:
    """Register `definition` for upgrades, and return a function that gets or creates its data-block in a registry."""
    _definitions[definition.role] = definition
    return lambda registry: registry.get_or_create(
        definition.role, lambda: _build_tree(registry, definition, definition.create_data_block())
    )


type GroupBody = Callable[[DataBlockRegistry, NodeBuilder, SocketExpression], list[SocketExpression]]


def define_node_group(
    name: str, inputs: dict[str, str], outputs: dict[str, str], shared: bool = True, tree_type: str = "ShaderNodeTree"
) -> Callable[[GroupBody], Callable[[DataBlockRegistry], NodeTree]]:
    """Return a decorator that turns a `GroupBody` into a function that gets or creates the group in a registry.

    The body receives the group's first input, from which it can index the others by name, and returns the outputs
    in order. The first line of its docstring becomes the group's tooltip. `name` is part of the stored registry
    role. A group that references a world's images needs `shared=False`, so that copies of a scene do not share it.
    """

    def wrap_body(body: GroupBody) -> Callable[[DataBlockRegistry], NodeTree]:
        def create_group() -> NodeTree:
            tree = bpy.data.node_groups.new(f"Landwright {name}", tree_type)
            tree.description = (body.__doc__ or "").partition("\n")[0]
            return tree

        def add_nodes(registry: DataBlockRegistry, builder: NodeBuilder) -> None:
            results = body(registry, builder, builder.add_group_input())
            builder.finish_tree("NodeGroupOutput", dict(enumerate(results)))

        role = f"{'shader ' * shared}nodes {name.lower()}"
        return define_tree(TreeDefinition(role, create_group, add_nodes, inputs, outputs))

    return wrap_body


def _is_unedited(registry: DataBlockRegistry, role: str) -> bool:
    data_block = registry.get(role)
    stored_checksum = data_block.get(TREE_CHECKSUM_KEY)
    expected_checksums = [stored_checksum] if stored_checksum else _load_format_1_checksums().get(role, [])
    return compute_tree_checksum(registry, get_node_tree(data_block)) in expected_checksums


def upgrade_trees(registry: DataBlockRegistry, role_prefix: str = "") -> None:
    """Rebuild the unedited trees of another version whose role starts with `role_prefix`.

    Data-blocks and group sockets keep their identity, so links to them and modifier inputs are preserved.
    """
    trees = {role: get_node_tree(data_block) for role in _definitions if (data_block := registry.get(role))}
    outdated_roles = [
        role
        for role in trees
        if role.startswith(role_prefix)
        and registry.get(role).is_editable
        and registry.get(role).get(TREE_VERSION_KEY) != compute_tree_version()
        and _is_unedited(registry, role)
    ]
    if not outdated_roles:
        return
    # The current code cannot link to an edited group that lacks the declared sockets, so its users are kept too.
    incompatible_groups = [
        tree
        for role, tree in trees.items()
        if role not in outdated_roles
        and not NodeBuilder(tree).has_interface(_definitions[role].inputs, _definitions[role].outputs)
    ]
    definitions = [
        _definitions[role] for role in outdated_roles if not any(map(trees[role].contains_tree, incompatible_groups))
    ]
    for definition in definitions:
        # Clear all trees first: each change to a group makes Blender update every tree that still uses it.
        trees[definition.role].nodes.clear()
        NodeBuilder(trees[definition.role]).ensure_interface(definition.inputs, definition.outputs)
    for definition in definitions:
        _build_tree(registry, definition, registry.get(definition.role))
