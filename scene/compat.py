"""The API differences between the supported Blender versions."""

import bpy

HAS_COMPOSITOR_EFFECTS = bpy.app.version >= (5, 3)  # They deprecate `Scene.compositing_node_group`.


def list_compositor_trees(scene: bpy.types.Scene) -> list[bpy.types.NodeTree]:
    if HAS_COMPOSITOR_EFFECTS:
        return [effect.node_group for effect in scene.compositor_effects if effect.node_group]
    return [scene.compositing_node_group] if scene.compositing_node_group else []


def set_compositor_tree(scene: bpy.types.Scene, tree: bpy.types.NodeTree) -> None:
    """Make `tree` the scene's only compositor tree."""
    if HAS_COMPOSITOR_EFFECTS:
        scene.compositor_effects.clear()
        scene.compositor_effects.new(tree.name).node_group = tree
    else:
        scene.compositing_node_group = tree
