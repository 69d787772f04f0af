"""The Godot project in play/, which needs no plugin.

templates/play/ has its scripts and shaders. They build the meshes and collision shapes from .res files at load time.
"""

from ...geometry.coordinate_systems import CoordinateSystem
from ...geometry.mesh import Models
from ...world import World
from ..asset_models import AssetModel
from ..formats.lazy_files import LazyFiles
from ..formats.text import TEMPLATE_DIRECTORY
from ..level_features import LevelFeatures
from .environment import add_environment
from .features import add_features
from .instances import add_instances
from .project import PlayProject
from .surfaces import add_surfaces
from .terrain import add_terrain

PLAY_DIRECTORY = "play"
TEMPLATE_PATTERNS = ("project.godot", "scripts/*.gd", "shaders/*.gdshader", "shaders/*.gdshaderinc")


def make_play_files(
    world: World, frame: CoordinateSystem, asset_models: dict[str, AssetModel], model_overrides: Models,
    features: LevelFeatures,
) -> LazyFiles:  # fmt: skip
    """Return the project for the flat `world`, at its own resolution."""
    project = PlayProject(world, frame)
    add_environment(project, features.player_start)
    add_terrain(project)
    add_surfaces(project)
    add_instances(project, asset_models, model_overrides)
    add_features(project, features)
    template_directory = TEMPLATE_DIRECTORY / PLAY_DIRECTORY
    files: LazyFiles = {
        path.relative_to(template_directory).as_posix(): path.read_bytes
        for pattern in TEMPLATE_PATTERNS
        for path in sorted(template_directory.glob(pattern))
    }
    files |= project.files | {"World.tscn": project.scene.to_bytes}
    return {f"{PLAY_DIRECTORY}/{name}": encode_content for name, encode_content in files.items()}
