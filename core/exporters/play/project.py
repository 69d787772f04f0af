"""The scene and the data files of the Godot project, while they are collected."""

from collections.abc import Callable, Mapping

import numpy as np

from ...geometry.coordinate_systems import CoordinateSystem
from ...world import World
from ..formats.godot_resource import encode_resource
from ..formats.godot_scene import Expression, SceneDocument, make_constructor
from ..formats.lazy_files import LazyFiles

NOISE_SIZE_PX = 512
PERLIN_NOISE = 3  # FastNoiseLite.NoiseType.


class PlayProject:
    def __init__(self, world: World, frame: CoordinateSystem) -> None:
        self.world, self.frame, self.scene = world, frame, SceneDocument("World")
        self.files: LazyFiles = {}
        # Data files are in export coordinates, so their nodes are at the north-west corner.
        self.corner = make_constructor("Vector3", frame.translate_points(np.zeros(3)))
        self._noise_map = self.add_noise_texture(feature_count=8)

    def add_noise_texture(self, feature_count: int, **properties: object) -> Expression:
        """Add a tileable texture with about `feature_count` of its largest features on a side."""
        noise = self.scene.add_resource(
            "FastNoiseLite", noise_type=PERLIN_NOISE, frequency=feature_count / NOISE_SIZE_PX, fractal_gain=0.6
        )
        return self.scene.add_resource(
            "NoiseTexture2D", width=NOISE_SIZE_PX, height=NOISE_SIZE_PX, seamless=True, **properties, noise=noise
        )

    def add_material(self, shader_name: str, **parameters: object) -> Expression:
        parameters["noise_map"] = self._noise_map
        return self.scene.add_resource(
            "ShaderMaterial",
            shader=self.scene.link_file("Shader", f"shaders/{shader_name}.gdshader"),
            **{f"shader_parameter/{name}": value for name, value in parameters.items()},
        )

    def link_script(self, name: str) -> Expression:
        return self.scene.link_file("Script", f"scripts/{name}.gd")

    def add_data(self, path: str, compute_entries: Callable[[], Mapping[str, object]]) -> Expression:
        """Add a data file, whose entries are computed when it is written."""
        self.files[path] = lambda: encode_resource(compute_entries())
        return self.scene.link_file("Resource", path)
