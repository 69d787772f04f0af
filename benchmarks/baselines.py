"""Baseline timings of other tools at the same tasks, on 1025 samples a side and one thread each."""

import time

import numpy as np
from landwright.core.numerics.array_types import FloatArray
from timing import time_call, time_fastest_call

SAMPLES, CELL_M = 1025, 2.0


def make_fractal_m() -> FloatArray:
    radius = np.hypot(np.fft.fftfreq(SAMPLES)[:, None], np.fft.rfftfreq(SAMPLES))
    radius[0, 0] = np.inf
    white = np.random.default_rng(1).standard_normal((SAMPLES, SAMPLES))
    height_m = np.fft.irfft2(np.fft.rfft2(white) / radius**2, white.shape)
    return np.asarray(height_m * (400 / np.ptp(height_m)))


def time_fastscapelib() -> float:
    """60 stream-power steps alone."""
    import fastscapelib as peer

    height_m, grid = make_fractal_m(), peer.RasterGrid([SAMPLES] * 2, [CELL_M] * 2, peer.NodeStatus.FIXED_VALUE)
    graph = peer.FlowGraph(grid, [peer.SingleFlowRouter(), peer.MSTSinkResolver()])
    eroder = peer.SPLEroder(graph, 2e-5, 0.5, 1.0)
    started = time.perf_counter()
    for _ in range(60):
        height_m[1:-1, 1:-1] += 1.0
        graph.update_routes(height_m)
        height_m -= eroder.erode(height_m, graph.accumulate(1.0), 2500.0)
    return time.perf_counter() - started


def time_fastnoisesimd() -> float:
    """A slice of its 3-D simplex, as it has no 2-D kind; rows are padded to its vector width."""
    import pyfastnoisesimd as peer

    vars(np).setdefault("product", np.prod)  # The peer calls this alias, which NumPy 2 has removed.
    noise = peer.Noise(seed=1, numWorkers=1)
    noise.noiseType, noise.frequency, noise.fractal.octaves = peer.NoiseType.SimplexFractal, 1 / 512, 8
    return time_fastest_call(lambda: noise.genAsGrid((1, SAMPLES, 1040)))


def time_topotoolbox() -> float:
    import topotoolbox as peer

    grid = peer.GridObject()
    grid.z, grid.cellsize = make_fractal_m().astype(np.float32), CELL_M
    return time_fastest_call(lambda: peer.FlowObject(grid).flow_accumulation())


def time_blender_poisson_disk() -> float:
    """Geometry Nodes' Distribute Points on Faces, set to leave about a million."""
    import bpy
    from landwright.scene.nodes.node_builder import NodeBuilder

    builder, _ = NodeBuilder.create_group("Poisson", "GeometryNodeTree", {}, {"Points": "Geometry"})
    plane = builder.create_node("GeometryNodeMeshGrid", {0: 2048, 1: 2048, 2: 65, 3: 65})
    spacing: dict[str | int, object] = {0: plane, "Distance Min": 1.2, "Density Max": 0.45}
    points = builder.create_node("GeometryNodeDistributePointsOnFaces", spacing, distribute_method="POISSON")
    host_object = bpy.data.objects.new("Poisson", bpy.data.meshes.new("Poisson"))
    vertices = builder.create_node("GeometryNodePointsToVertices", {0: points})
    host_object.modifiers.new("Poisson", "NODES").node_group = builder.finish_tree("NodeGroupOutput", {0: vertices})
    bpy.context.scene.collection.objects.link(host_object)
    time_s = time_call(bpy.context.view_layer.update)
    count = len(host_object.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices)
    bpy.data.objects.remove(host_object)
    return time_s * 1e6 / count
