"""Selects the channels and the lakes of a block from a network, without reading the points of all of its rivers."""

from dataclasses import dataclass, replace

import numpy as np

from ...numerics.array_types import FloatArray
from ...raster.grid import Grid
from ..features import CHANNEL_COLUMN_COUNT, X, compute_segment_ranges_m, join_segments, make_segments, select_segments
from ..lakes import LakeBasin
from .water_network import WaterNetwork, get_bounds_m, get_padded_bounds_m, intersect_bounds


@dataclass(frozen=True, eq=False)
class BlockWater:
    channels: FloatArray
    lakes: dict[int, LakeBasin]


class WaterIndex:
    """`network` must not change any more. Results are kept, so that the cache can compare them by identity."""

    def __init__(self, network: WaterNetwork) -> None:
        self.network, self._lakes = network, list(network.lakes.items())
        self._lake_bounds_m = np.array([get_bounds_m(lake.grid) for _, lake in self._lakes]).reshape(-1, 4)
        # By the window of a whole row of blocks: its segments, and their least and greatest X.
        self._strips: dict[Grid, tuple[FloatArray, FloatArray, FloatArray]] = {}
        self._blocks: dict[Grid, BlockWater] = {}

    def _select_channels(self, window: Grid) -> FloatArray:
        strip = replace(window, first_column=0, columns=round(self.network.grid.size_m[0] / window.cell_m) + 1)
        if strip not in self._strips:
            tables = [make_segments(reach.points) for reach in self.network.list_reaches_in(strip)]
            segments = join_segments(tables, CHANNEL_COLUMN_COUNT)
            self._strips[strip] = segments, *compute_segment_ranges_m(segments, X, window.cell_m)
        (segments, min_m, max_m), (west_m, _, east_m, _) = self._strips[strip], get_padded_bounds_m(window)
        return select_segments(segments[(min_m <= east_m) & (max_m >= west_m)], window)

    def select_window(self, window: Grid) -> BlockWater:
        if window not in self._blocks:
            lakes = dict(self._lakes[index] for index in np.flatnonzero(intersect_bounds(self._lake_bounds_m, window)))
            self._blocks[window] = BlockWater(self._select_channels(window), lakes)
        return self._blocks[window]
