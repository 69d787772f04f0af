"""Every target gets the bridges, where the terrain is."""

import numpy as np
import pytest
from helpers.export_readers import read_json
from helpers.reference_importers import GlbReader
from helpers.synthetic_worlds import make_synthetic_world
from landwright.core import export
from landwright.core.exporters import TARGETS
from landwright.core.geometry.bridge_mesh import build_bridge_mesh


def read_bridge_vertices(directory, target):
    """Return the vertices in generic coordinates. Mesh files have y up and z south, around the engine's origin."""
    metadata = read_json(directory / "Import.json")
    if target == "usd":
        assert "@./roads/Bridges.usda@" in (directory / "World.usda").read_text()
        line = next(line for line in (directory / "roads/Bridges.usda").read_text().splitlines() if " points =" in line)
        vertices = np.array(line.partition("=")[2].translate(str.maketrans("[](),", "     ")).split(), float)
    elif target == "gltf":
        vertices = GlbReader(directory / "World.glb").read_vertices("Bridges")
    else:
        (path,) = metadata["structures"]
        if path.endswith(".obj"):
            lines = (directory / path).read_text().splitlines()
            vertices = np.array([line.split()[1:] for line in lines if line.startswith("v ")], float)
            vertices[:, ::2] *= -1  # The files are rotated, because Unity negates x and has z north.
        else:
            vertices = GlbReader(directory / path).read_vertices()
    offset_m = np.abs(metadata["north_west"]).max() / (100 if target == "unreal" else 1)
    return vertices.reshape(-1, 3) + np.array([offset_m, 0, offset_m])


@pytest.mark.parametrize("target", TARGETS)
def test_target_has_the_bridge_at_its_position(target, tmp_path):
    world = make_synthetic_world(export__models="no", export__tiles=1, export__lods=1)
    export(world, tmp_path, target)
    vertices_m, expected_m = read_bridge_vertices(tmp_path, target), build_bridge_mesh(world).vertices_m
    for reduce in (np.min, np.max):
        assert reduce(vertices_m, axis=0) == pytest.approx(reduce(expected_m, axis=0), abs=0.01)
