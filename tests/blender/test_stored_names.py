"""Generate must keep producing the names that format 1 .blend files store."""

import pytest
from helpers.processes import REPOSITORY_ROOT

# Names that rendering or painting creates.
OTHER_NAMES = {("uniform", "landwright_graded"), ("role", "canvas material"), ("role", "mask brush")}
# Uniforms in world.blend that were removed before the first release.
OTHER_NAMES |= {("uniform", f"landwright_{name}") for name in ("focus_m", "models", "rock_color", "soil_color")}


def collect_stored_names(blender):
    scene, names = blender.context.scene, set()
    names |= {("uniform", key) for key in scene.keys() if key.startswith("landwright_")}  # noqa: SIM118
    for role, data_block in scene["landwright_blocks"].items():
        if data_block is not None:
            names.add(("role", role))
        if isinstance(data_block, blender.types.NodeTree):  # Includes the node groups of modifiers.
            names |= {("socket", role, item.in_out, item.name) for item in data_block.interface.items_tree}
        elif isinstance(data_block, blender.types.Object) and data_block.type == "MESH":
            attributes = [item for item in data_block.data.attributes if not (item.is_internal or item.is_required)]
            names |= {("attribute", role, item.name, item.data_type, item.domain) for item in attributes}
    return names


@pytest.mark.parametrize("file_name", ["world.blend", "edited.blend"])
@pytest.mark.slow
def test_generate_produces_all_format_1_names(blender, file_name):
    blender.ops.wm.open_mainfile(filepath=str(REPOSITORY_ROOT / "tests/format-1" / file_name))
    expected_names, scene = collect_stored_names(blender), blender.context.scene
    assert {name[0] for name in expected_names} == {"uniform", "role", "socket", "attribute"}
    # Keep only the settings, so that no name can survive from the file.
    blender.data.batch_remove([data_block for data_block in scene["landwright_blocks"].values() if data_block])
    scene.animation_data_clear()
    for key in [name[1] for name in expected_names if name[0] == "uniform"]:
        del scene[key]
    assert blender.ops.landwright.generate() == {"FINISHED"}
    assert sorted(expected_names - collect_stored_names(blender) - OTHER_NAMES) == []
