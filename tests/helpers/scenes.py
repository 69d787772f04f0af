"""Edits of a generated scene, and what the scene shows, read without the add-on's code."""

import numpy as np
from landwright.core.visualization.scene_payload import ScenePayload

from .export_readers import read_heights, read_instances, read_json


def list_point_objects(scene):
    return [entry for entry in scene.objects if "asset" in entry and entry.visible_get()]


def build_world_in_scene(bpy, world):
    from landwright.addon.properties import recipe_binding
    from landwright.scene import builder

    recipe_binding.write_recipe(bpy.context.scene, world.recipe)
    builder.build_scene(bpy.context.scene, ScenePayload.from_world(world))
    return bpy.context.scene


def get_terrain(scene):
    return scene["landwright_blocks"]["terrain"]


def delete_points(points, should_delete):
    """Delete the vertices of `points` for which `should_delete(vertex)` holds, and return their number."""
    import bmesh

    mesh = bmesh.new()
    mesh.from_mesh(points.data)
    vertices = list(filter(should_delete, mesh.verts))
    bmesh.ops.delete(mesh, geom=vertices)
    mesh.to_mesh(points.data)
    points.data.update()
    return len(vertices)


def read_shown_vertices(bpy, mesh_object):
    evaluated = mesh_object.evaluated_get(bpy.context.evaluated_depsgraph_get())
    positions = np.empty((len(evaluated.data.vertices), 3), np.float32)
    evaluated.data.vertices.foreach_get("co", positions.ravel())
    matrix = np.array(evaluated.matrix_world)
    return positions @ matrix[:3, :3].T + matrix[:3, 3]


def read_shown_instances(bpy):
    """Return the matrices of the trees, bushes and rocks in the viewport."""
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return np.array([np.array(entry.matrix_world) for entry in instances if entry.is_instance]).reshape(-1, 4, 4)


def record_render(bpy, read_depsgraph):
    """Evaluate the scene as for a render, and return the result of `read_depsgraph(depsgraph)`."""
    results = []

    class RecordingEngine(bpy.types.RenderEngine):
        bl_idname = bl_label = "RECORDER"

        def render(self, depsgraph):
            results.append(read_depsgraph(depsgraph))

    bpy.utils.register_class(RecordingEngine)
    render = bpy.context.scene.render
    render.engine, render.resolution_percentage, render.use_compositing = "RECORDER", 1, False
    bpy.ops.render.render()
    bpy.utils.unregister_class(RecordingEngine)
    return results[0]


class SceneExport:
    """A generic export of the active scene, in Blender's coordinates."""

    def __init__(self, bpy, directory):
        assert bpy.ops.landwright.export(directory=str(directory)) == {"FINISHED"}
        self.directory, self.height_m = directory, read_heights(directory)[1]
        self.size_m = np.array(read_json(directory / "World.json")["size_m"])
        self.names, self.table = read_instances(directory)
        x, y, z = self.table[:, :3].T
        self.positions_m = np.column_stack([x - self.size_m[0] / 2, self.size_m[1] / 2 - z, y])

    def sample_height_m(self, positions_m):
        """Return the heights of the samples nearest to rows of x and y."""
        fractions = np.atleast_2d(positions_m)[:, :2] * (1, -1) / self.size_m + 0.5
        columns, rows = np.rint(fractions * (np.array(self.height_m.shape[::-1]) - 1)).astype(int).T
        return self.height_m[rows, columns]

    def count_instances_near(self, center_m, radius_m):
        return int((np.hypot(*(self.positions_m[:, :2] - center_m).T) < radius_m).sum())
