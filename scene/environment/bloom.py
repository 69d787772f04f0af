"""The compositor tree that adds bloom to the render."""

import bpy
from bpy.types import NodeTree, Scene

from ...core.config.sections.rendering import EnvironmentSettings
from .. import compat
from ..data.stored_names import IS_BLOOM_PENDING_KEY, IS_GRADED_KEY, OWNER_SCENE_KEY
from ..nodes.node_builder import NodeBuilder

BLOOM_NODE_NAME = "Landwright Bloom"


def apply_changed_strength(scene: Scene, strength: float) -> None:
    """Apply a changed `look.bloom` to the bloom node. If the scene has no compositor, the next render adds one."""
    scene[IS_BLOOM_PENDING_KEY] = True
    for tree in compat.list_compositor_trees(scene):
        if glare := tree.nodes.get(BLOOM_NODE_NAME):
            glare.inputs["Type"].default_value, glare.inputs["Strength"].default_value = "Bloom", strength
            glare.mute = not strength
            scene[IS_BLOOM_PENDING_KEY] = False


def _create_bloom_tree(scene: Scene) -> NodeTree:
    builder = NodeBuilder(bpy.data.node_groups.new(BLOOM_NODE_NAME, "CompositorNodeTree"))
    builder.tree[OWNER_SCENE_KEY] = scene
    builder.tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    render_layers = builder.create_node("CompositorNodeRLayers", scene=scene)
    glare = builder.create_node("CompositorNodeGlare", {0: render_layers}, name=BLOOM_NODE_NAME, label=BLOOM_NODE_NAME)
    return builder.finish_tree("NodeGroupOutput", {0: glare})


def ensure_bloom_tree(scene: Scene, look: EnvironmentSettings) -> None:
    """Add the bloom tree, unless the user has a compositor of their own or has removed the tree since a render."""
    if trees := compat.list_compositor_trees(scene):
        # A copied scene shares the original's bloom tree, which would keep showing the original's render.
        is_required = all(tree.get(OWNER_SCENE_KEY, scene) != scene for tree in trees)
    else:
        is_required = scene.get(IS_BLOOM_PENDING_KEY) or not scene.get(IS_GRADED_KEY)
    if look.bloom and is_required:
        compat.set_compositor_tree(scene, _create_bloom_tree(scene))
        apply_changed_strength(scene, look.bloom)
