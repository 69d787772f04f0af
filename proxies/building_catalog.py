"""The building assets and their footprints.

A model's origin is the center of its footprint, at floor level. Its door faces south: -Y in Blender, +z in exports.
"""

FOUNDATION_DEPTH_M = 4.0
HEDGE_ASSET = "Hedge"

# The width along the street, and the depth.
BUILDING_FOOTPRINTS_M: dict[str, tuple[float, float]] = {
    "House_Cottage_A": (8.0, 6.0),
    "House_Cottage_B": (10.0, 6.0),
    "House_Cottage_C": (11.0, 6.0),
    "House_Farm_A": (13.0, 10.0),
    "House_Timber_A": (9.0, 7.0),
    "House_Timber_B": (7.0, 10.0),
    "House_Stone_A": (11.0, 7.0),
    "House_Town_A": (7.0, 10.0),
    "House_Town_B": (8.0, 10.0),
    "House_Town_C": (10.0, 8.0),
    "Inn": (14.0, 9.0),
    "Barn": (14.0, 9.0),
    "Church": (26.0, 12.0),
    "Mill": (9.0, 9.0),
    "Tower": (7.0, 7.0),
    "Keep": (44.0, 44.0),
    "Well": (3.0, 3.0),
}
# The objects of yards and fields. They have no lot, and a map does not show them.
PROP_FOOTPRINTS_M: dict[str, tuple[float, float]] = {
    HEDGE_ASSET: (4.0, 1.2),
    "Fence": (2.8, 0.2),
    "Wall": (2.8, 0.5),
    "Parapet": (2.3, 0.6),
    "Woodpile": (2.4, 0.9),
    "Cart": (4.0, 1.8),
    "Stall": (2.8, 2.0),
    "Gravestone": (0.6, 0.2),
    "Haystack": (3.2, 3.2),
}
