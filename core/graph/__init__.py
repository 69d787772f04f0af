"""A graph of pure stages, and its executor, which runs the local stages in blocks on all cores."""

from .executor import Executor
from .rasters import Mosaic, Raster
from .stages import (
    BLOCK,
    WINDOW,
    Bounds,
    Features,
    GlobalStage,
    LocalStage,
    PerBlock,
    Stage,
    StageGraph,
    Unassembled,
    Window,
)

__all__ = [
    "BLOCK", "WINDOW", "Bounds", "Executor", "Features", "GlobalStage", "LocalStage", "Mosaic", "PerBlock", "Raster",
    "Stage", "StageGraph", "Unassembled", "Window",
]  # fmt: skip
