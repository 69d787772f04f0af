"""Separates a scene from its copies, which start out with pointers to the same generated data-blocks."""

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import ID, Collection, Object, Scene

from .stored_names import REGISTRY_KEY

SHAREABLE_ROLE_PREFIXES = ("model", "shader", "mask brush")  # They do not depend on the world.


def _iter_reference_holders(block: Any) -> Iterator[Any]:
    """Yield `block` and its nested structs that can point to a generated data-block."""
    yield block
    if animation := getattr(block, "animation_data", None):
        variables = (variable for curve in animation.drivers for variable in curve.driver.variables)
        yield from (target for variable in variables for target in variable.targets)
    if isinstance(block, Object):
        yield from (*block.constraints, *block.modifiers, *block.material_slots)
        for modifier in block.modifiers:
            if modifier.type == "NODES" and modifier.node_group:
                sockets = (item for item in modifier.node_group.interface.items_tree if item.item_type == "SOCKET")
                yield from filter(None, (getattr(modifier.properties.inputs, s.identifier, None) for s in sockets))
    for node in getattr(block, "nodes", ()):
        yield from (node, *(socket for socket in node.inputs if socket.type in ("OBJECT", "IMAGE", "MATERIAL")))
    if isinstance(block, bpy.types.Material | bpy.types.World) and block.node_tree:
        yield from _iter_reference_holders(block.node_tree)


def _remap_references(block: ID, copies: dict[ID, ID]) -> None:
    for holder in _iter_reference_holders(block):
        for rna_property in holder.bl_rna.properties:
            if rna_property.type == "POINTER" and not rna_property.is_readonly and not rna_property.is_deprecated:
                value = getattr(holder, rna_property.identifier)
                if isinstance(value, ID) and value in copies:
                    setattr(holder, rna_property.identifier, copies[value])


def _relink_copies(collection: Collection, copies: dict[ID, ID], shared_collections: set[Collection]) -> None:
    """Replace originals with their copies below `collection`, copying each shared collection that has to change."""
    for child in list(collection.children):
        if child in shared_collections:
            if child not in copies and not any(member in copies for member in child.all_objects):
                continue
            copies[child] = copies.get(child) or child.copy()
            collection.children.unlink(child)
            collection.children.link(copies[child])
        _relink_copies(copies.get(child, child), copies, shared_collections)
    for member in [member for member in collection.objects if member in copies]:
        collection.objects.unlink(member)
        collection.objects.link(copies[member])


def copy_shared_blocks(scene: Scene) -> None:
    """Give `scene` its own copy, with the user's changes, of each generated data-block that another scene has too."""
    other_scenes = [other for other in bpy.data.scenes if other != scene]
    foreign_blocks = {block for other in other_scenes for block in other.get(REGISTRY_KEY, {}).values() if block}
    foreign_blocks |= {block.data for block in foreign_blocks if isinstance(block, Object)}
    blocks = {
        role: block
        for role, block in scene[REGISTRY_KEY].items()
        if block and not role.startswith(SHAREABLE_ROLE_PREFIXES)
    }
    copies = {block: block.copy() for block in blocks.values() if block in foreign_blocks}
    if not copies:
        return
    hidden = [
        (copies[member], layer)
        for layer in scene.view_layers
        for member in layer.objects
        if member in copies and member.hide_get(view_layer=layer)
    ]
    shared_collections = {child for other in other_scenes for child in other.collection.children_recursive}
    _relink_copies(scene.collection, copies, shared_collections)
    for role, original in blocks.items():
        scene[REGISTRY_KEY][role] = block = copies.get(original, original)
        if isinstance(block, Object) and block.data in foreign_blocks:
            block.data = block.data.copy()
        _remap_references(block, copies)
    _remap_references(scene, copies)
    for member, layer in hidden:
        layer.update()
        member.hide_set(True, view_layer=layer)
