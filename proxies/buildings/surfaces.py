"""The building materials: a color, and the pattern of stones, tiles or planks that the shader draws on it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Surface:
    color: tuple[float, float, float]  # Linear RGB.
    unit_size_m: tuple[float, float] = (1.0, 1.0)  # The width and height of one stone, tile or plank.
    contrast: float = 0.0  # Of the joints and between the units, from 0 to 1.
    is_coursed: bool = True  # Otherwise the units vary in size, like rubble or straw.


LIMEWASH = Surface((0.54, 0.49, 0.39))
OCHER_PLASTER = Surface((0.52, 0.37, 0.19))
ROSE_PLASTER = Surface((0.48, 0.3, 0.22))
RUBBLE = Surface((0.31, 0.255, 0.175), (0.34, 0.15), 0.9, is_coursed=False)
FIELDSTONE = Surface((0.25, 0.225, 0.17), (0.34, 0.14), 1.0, is_coursed=False)
BOULDER = Surface((0.25, 0.23, 0.185), (0.5, 0.5), 0.25, is_coursed=False)
ASHLAR = Surface((0.33, 0.28, 0.205), (0.85, 0.4), 0.7)
DRESSED_STONE = Surface((0.39, 0.34, 0.255), (0.7, 0.45), 0.5)
BRICK = Surface((0.25, 0.11, 0.065), (0.28, 0.1), 0.7)
CLAY_TILE = Surface((0.18, 0.074, 0.038), (0.26, 0.24), 0.9)
BROWN_TILE = Surface((0.12, 0.068, 0.045), (0.26, 0.24), 0.9)
SLATE = Surface((0.075, 0.082, 0.095), (0.34, 0.26), 0.8)
SHINGLE = Surface((0.13, 0.1, 0.075), (0.2, 0.34), 0.9)
THATCH = Surface((0.17, 0.12, 0.055), (0.035, 0.5), 0.7, is_coursed=False)
HAY = Surface((0.33, 0.24, 0.08), (0.05, 0.6), 0.7, is_coursed=False)
PLANKS = Surface((0.19, 0.125, 0.072), (0.24, 5.0), 0.9)
PALE_WOOD = Surface((0.21, 0.155, 0.095), (0.14, 5.0), 0.5)
LOG = Surface((0.3, 0.19, 0.09))
OAK = Surface((0.075, 0.043, 0.024))
GLASS = Surface((0.022, 0.032, 0.045))
CANVAS = Surface((0.56, 0.52, 0.43))
RED_CLOTH = Surface((0.4, 0.05, 0.035))
LEAVES = Surface((0.05, 0.11, 0.025), (0.07, 0.07), 1.0, is_coursed=False)
GREEN_PAINT = Surface((0.04, 0.1, 0.06), (0.14, 5.0), 0.5)
BLUE_PAINT = Surface((0.045, 0.08, 0.11), (0.14, 5.0), 0.5)
RED_PAINT = Surface((0.14, 0.028, 0.02), (0.14, 5.0), 0.5)
