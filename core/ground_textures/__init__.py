"""The tileable PBR sets of the ground layers, which `scripts/generate_ground_textures.py` draws into three atlases.

An atlas stacks the tiles from top to bottom. Each tile repeats a few of its own rows above and below it.
"""

from pathlib import Path
from typing import NamedTuple

ATLAS_DIRECTORY = Path(__file__).parent
# Color is sRGB. Normal has green toward the top. Surface has the height in red and the roughness in green.
ATLAS_NAMES = ("Color", "Normal", "Surface")
TILE_SIZE_PX, PADDING_PX = 512, 8


class GroundTexture(NamedTuple):
    size_m: float  # Of the tile's side.
    relief_m: float  # Between the heights 0 and 1. The mean height is 0.5.
    mean_color: tuple[float, float, float]  # Linear.


# By weight layer, in the order of the atlas.
GROUND_TEXTURES = {
    "Grass": GroundTexture(1.5, 0.06, (0.085, 0.115, 0.035)),
    "ForestFloor": GroundTexture(1.9, 0.08, (0.115, 0.082, 0.042)),
    "Sediment": GroundTexture(2.4, 0.16, (0.2, 0.18, 0.155)),
    "Sand": GroundTexture(2.0, 0.05, (0.44, 0.34, 0.21)),
    "Mud": GroundTexture(2.0, 0.08, (0.07, 0.055, 0.035)),
    "Rock": GroundTexture(6.0, 0.7, (0.2, 0.19, 0.175)),
    "Lava": GroundTexture(3.0, 0.3, (0.035, 0.03, 0.03)),
    "Road": GroundTexture(1.6, 0.04, (0.25, 0.2, 0.14)),
    "Snow": GroundTexture(4.0, 0.14, (0.8, 0.82, 0.86)),
}


def get_atlas_path(name: str) -> Path:
    return ATLAS_DIRECTORY / f"{name.lower()}.jpg"
