"""The rebuilding of unedited node trees after an upgrade, and the detection of edited ones."""

import dataclasses

import pytest
from helpers.processes import REPOSITORY_ROOT


def open_registry(blender, file_name):
    from landwright.scene.data.registry import DataBlockRegistry

    blender.ops.wm.open_mainfile(filepath=str(REPOSITORY_ROOT / "tests/format-1" / file_name))
    return DataBlockRegistry(blender.context.scene)


def list_outdated_names(blender):
    from landwright.scene.nodes import tree_definitions

    return sorted(
        data_block.name
        for data_block in (*blender.data.node_groups, *blender.data.materials, *blender.data.worlds)
        if data_block.name.startswith("Landwright")
        and data_block.name != "Landwright Bloom"
        and data_block.get("landwright_tree_version") != tree_definitions.compute_tree_version()
    )


def find_node(tree, node_type):
    return next(node for node in tree.nodes if node.type == node_type)


@pytest.mark.parametrize("file_name", ["world.blend", "edited.blend"])
@pytest.mark.slow
def test_generate_rebuilds_only_unedited_format_1_trees(blender, file_name):
    registry = open_registry(blender, file_name)
    assert "Landwright Sky" in list_outdated_names(blender)
    for node in registry.get("shader nodes haze").nodes:
        node.location.x, node.select, node.hide, node.width, node.name = 5, True, False, 99, "Renamed"
    find_node(registry.get("shader nodes rock"), "TEX_NOISE").inputs["Distortion"].default_value = 2.0
    registry.get("terrain material").node_tree.nodes.new("ShaderNodeValue").name = "Mine"
    link_count = len(registry.get("terrain material").node_tree.links)
    blender.ops.landwright.generate()
    assert list_outdated_names(blender) == ["Landwright Rock", "Landwright Terrain"]
    assert len(registry.get("terrain material").node_tree.links) == link_count
    assert "Mine" in registry.get("terrain material").node_tree.nodes
    assert len(registry.get("sky").node_tree.nodes["Sky"].id_data.animation_data.drivers) > 2


def test_checksum_detects_each_kind_of_edit(blender):
    from landwright.scene.nodes.tree_checksums import compute_tree_checksum

    registry = open_registry(blender, "controls.blend")
    original = registry.get("nodes maps")
    expected = compute_tree_checksum(registry, original)
    assert compute_tree_checksum(registry, original.copy()) == expected
    for edit_tree in (
        lambda tree: setattr(find_node(tree, "MATH"), "use_clamp", True),
        lambda tree: setattr(find_node(tree, "MATH"), "mute", True),
        lambda tree: setattr(find_node(tree, "MATH"), "label", "Note"),
        lambda tree: setattr(find_node(tree, "TEX_IMAGE"), "image", blender.data.images.new("Mine", 1, 1)),
        lambda tree: setattr(find_node(tree, "TEX_IMAGE").texture_mapping, "scale", (2, 2, 2)),
        lambda tree: setattr(tree.links[0], "is_muted", True),
        lambda tree: setattr(tree.animation_data.drivers[0].driver.variables[0].targets[0], "data_path", "frame_end"),
        lambda tree: find_node(tree, "TEX_NOISE").inputs["Distortion"].keyframe_insert("default_value"),
        lambda tree: find_node(tree, "VALUE").outputs[0].driver_remove("default_value"),
        lambda tree: tree.links.remove(tree.links[0]),
        lambda tree: tree.links.new(find_node(tree, "MATH").outputs[0], find_node(tree, "MATH").inputs[0]),
        lambda tree: tree.nodes.new("NodeFrame"),
        lambda tree: tree.interface.new_socket("Mine"),
    ):
        edit_tree(tree := original.copy())
        assert compute_tree_checksum(registry, tree) != expected


@pytest.mark.slow
def test_upgrade_adds_sockets_and_preserves_links_and_modifier_inputs(blender, monkeypatch, tmp_path):
    from landwright.scene.data.registry import DataBlockRegistry
    from landwright.scene.nodes import modifier_inputs, tree_definitions

    registry = open_registry(blender, "controls.blend")
    tree_definitions.upgrade_trees(registry)
    assert not list_outdated_names(blender)
    user_tree = blender.data.materials.new("Mine").node_tree
    user_tree.nodes.new("ShaderNodeGroup").node_tree = registry.get("shader nodes haze")
    user_tree.links.new(find_node(user_tree, "BSDF_PRINCIPLED").outputs[0], find_node(user_tree, "GROUP").inputs[0])
    blender.data.materials["Mine"].use_fake_user = True
    modifier_inputs.set_modifier_input(blender.data.objects["Bush_A Points"].modifiers[0], "Detail", 7.0)
    registry.get("shader nodes water foam").nodes.new("NodeFrame")
    blender.context.scene.frame_set(20)  # Changes a driven value.
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "w.blend"))
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "w.blend"))

    monkeypatch.setattr(tree_definitions, "compute_tree_version", lambda: "next")
    for role in ("shader nodes scatter", "shader nodes water foam"):
        definition = tree_definitions._definitions[role]
        inputs = dict([*(items := list(definition.inputs.items()))[:1], ("Added", "Float"), *items[1:]])
        monkeypatch.setitem(tree_definitions._definitions, role, dataclasses.replace(definition, inputs=inputs))
    tree_definitions.upgrade_trees(DataBlockRegistry(blender.context.scene))
    # The water material cannot link to the edited group, which lacks the added socket.
    assert list_outdated_names(blender) == ["Landwright Water", "Landwright Water Foam"]
    assert find_node(blender.data.materials["Mine"].node_tree, "GROUP").inputs[0].is_linked
    modifier = blender.data.objects["Bush_A Points"].modifiers[0]
    sockets = modifier.node_group.interface.items_tree
    assert sockets["Added"].position == sockets["Points"].position + 1
    assert getattr(modifier.properties.inputs, sockets["Detail"].identifier).value == 7.0
    assert getattr(modifier.properties.inputs, sockets["Proxy"].identifier).value.name == "Bush_A"
