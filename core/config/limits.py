"""Limits on the size of a recipe and of the world that it generates."""

MIN_SAMPLES = 33
MAX_SAMPLES = 65_537
MAX_IN_MEMORY_SAMPLES = 8193  # A larger world is built on disk.
MIN_ROW_CELLS = 8
MIN_GENERATED_SIZE_M = 64
MAX_ASPECT_ERROR = 0.005  # Relative, with grid.exact_aspect.
MAX_INSTANCES = 5_000_000
MAX_INSTANCE_RADIUS_M = 50
MAX_SEED = 2**31 - 1

MAX_LANDMARKS = 256
MAX_MODIFIERS = 256
MAX_MODIFIER_POINTS = 1000
MAX_SETTLEMENTS = 256  # Automatic ones, and also entries of settlements.sites.
MAX_PATHS = 256
MAX_PATH_POINTS = 10_000
