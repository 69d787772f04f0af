"""No edit is lost in random sequences of editing, generating, undoing, copying scenes, reopening and exporting."""

from dataclasses import dataclass, replace

import pytest
from helpers.scenes import SceneExport, delete_points, get_terrain, list_point_objects
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

SPIRE_HEIGHT_M = 2000  # Far above any generated ground, so that a spire is recognized in every world.
# Samples of the terrain mesh at every size and resolution that the rules choose.
SITES_M = [(x, y) for x in (-768, -256, 256, 768) for y in (-768, -256, 256, 768)]
CLEARING_RADIUS_M = 200


@dataclass(frozen=True)
class Edits:
    spires: frozenset = frozenset()
    trees: frozenset = frozenset()
    clearings: frozenset = frozenset()
    groups: frozenset = frozenset()


def make_state_machine(bpy, initial_path, directory):
    class EditSequences(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            bpy.ops.wm.open_mainfile(filepath=str(initial_path))
            self.history = []  # The expected edits by scene name, at each undo step.
            self.push_undo_step({bpy.context.scene.name: Edits()})

        @property
        def edits(self):
            return self.history[-1][bpy.context.scene.name]

        def push_undo_step(self, expected):
            self.history.append(expected)
            bpy.ops.ed.undo_push()

        def record_edit(self, scene_object, **additions):
            """A mesh is shared by linked copies of the scene until one of them generates."""
            expected = dict(self.history[-1])
            for scene in scene_object.users_scene:
                edits = expected[scene.name]
                expected[scene.name] = replace(edits, **{k: getattr(edits, k) | {v} for k, v in additions.items()})
            self.push_undo_step(expected)

        @rule(site=st.sampled_from(SITES_M))
        def sculpt_spire(self, site):
            if site not in self.edits.spires:
                terrain = get_terrain(bpy.context.scene)
                next(entry for entry in terrain.data.vertices if entry.co.xy[:] == site).co.z += SPIRE_HEIGHT_M
                self.record_edit(terrain, spires=site)

        @rule(site=st.sampled_from(SITES_M))
        def move_tree(self, site):
            if site not in self.edits.trees:
                points = max(list_point_objects(bpy.context.scene), key=lambda entry: len(entry.data.vertices))
                next(entry for entry in points.data.vertices if entry.co.xy[:] not in SITES_M).co.xy = site
                self.record_edit(points, trees=site)

        @rule(site=st.sampled_from(SITES_M))
        def clear_area(self, site):
            def is_inside(vertex):
                return 0 < (vertex.co.xy - type(vertex.co)(site)).length < CLEARING_RADIUS_M

            points = max(list_point_objects(bpy.context.scene), key=lambda entry: len(entry.data.vertices))
            if deleted_m := tuple(entry.co.xy[:] for entry in points.data.vertices if is_inside(entry)):
                delete_points(points, is_inside)
                self.record_edit(points, clearings=deleted_m)

        @rule(name=st.sampled_from("ABC"))
        def add_vertex_group(self, name):
            if name not in self.edits.groups:
                terrain = get_terrain(bpy.context.scene)
                terrain.vertex_groups.new(name=name).add(range(len(terrain.data.vertices)), 1.0, "REPLACE")
                self.record_edit(terrain, groups=name)

        @rule(size=st.sampled_from([(2048, 65), (2048, 33), (4096, 65)]), seed=st.integers(1, 2))
        def generate(self, size, seed):
            panel = bpy.context.scene.landwright
            (panel.grid.size_m, panel.grid.samples), panel.seed = size, seed
            assert bpy.ops.landwright.generate() == {"FINISHED"}
            self.push_undo_step(self.history[-1])

        @precondition(lambda self: len(self.history) > 1)
        @rule()
        def undo_last_step(self):
            bpy.ops.ed.undo()
            self.history.pop()

        @precondition(lambda self: len(bpy.data.scenes) < 3)
        @rule(copy_type=st.sampled_from(["LINK_COPY", "FULL_COPY"]))
        def copy_scene(self, copy_type):
            edits = self.edits
            bpy.ops.scene.new(type=copy_type)
            self.push_undo_step(self.history[-1] | {bpy.context.scene.name: edits})

        @precondition(lambda self: len(bpy.data.scenes) > 1)
        @rule(index=st.integers(0, 2))
        def switch_scene(self, index):
            bpy.context.window.scene = bpy.data.scenes[index % len(bpy.data.scenes)]
            self.push_undo_step(self.history[-1])

        @rule()
        def save_and_reopen(self):
            bpy.ops.wm.save_as_mainfile(filepath=str(directory / "sequence.blend"))
            bpy.ops.wm.open_mainfile(filepath=str(directory / "sequence.blend"))
            self.push_undo_step(self.history.pop())
            del self.history[:-1]

        @rule()
        def export(self):
            exported, edits = SceneExport(bpy, directory / "out"), self.edits
            spire_counts = exported.sample_height_m(SITES_M) / SPIRE_HEIGHT_M
            assert spire_counts.round().tolist() == [site in edits.spires for site in SITES_M]
            assert [exported.count_instances_near(site, 0.01) for site in SITES_M] == [
                s in edits.trees for s in SITES_M
            ]
            assert not any(
                exported.count_instances_near(position_m, 1.0) for area in edits.clearings for position_m in area
            )
            assert set(get_terrain(bpy.context.scene).vertex_groups.keys()) == edits.groups

        def teardown(self):
            assert set(bpy.data.scenes.keys()) == self.history[-1].keys()
            for name in self.history[-1]:
                bpy.context.window.scene = bpy.data.scenes[name]
                self.export()

    return EditSequences


@pytest.mark.slow
@pytest.mark.extended
def test_no_edit_is_lost(blender, generated_scene, tmp_path):
    blender.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "initial.blend"))
    options = settings(max_examples=8, stateful_step_count=16, phases=[Phase.generate])
    run_state_machine_as_test(make_state_machine(blender, path, tmp_path), settings=options)
