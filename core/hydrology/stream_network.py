"""The cells of the coarse grid that carry rivers, and how those rivers join."""

from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray, IntArray
from .drainage import Drainage

SOURCE_CATCHMENT_FRACTION = 0.3  # A river starts where it drains this fraction of the minimum catchment.


@dataclass(frozen=True)
class StreamSegment:
    """One river as flat cell indices. The last cell belongs to its outlet."""

    cells: list[int]
    outlet: str  # "sea", "edge", "lake" or "river".
    outlet_index: int  # Of that lake or river.
    source_lake: int  # The index of the lake that it drains, or -1.


@dataclass(frozen=True, eq=False)
class FlowField:
    drainage: Drainage
    catchment_m2: FloatArray
    lake_id: IntArray
    is_sea: BoolArray
    is_edge: BoolArray  # Rivers end here, so that none runs along the border.
    is_painted: BoolArray  # Cells that carry a river whatever their catchment is.
    is_sink: BoolArray  # Dry closed basins, in which the flow ends.


def _find_outflows(flow: FlowField) -> dict[int, int]:
    """Return the last cell within each lake by the first cell of its outflow, in order of ascending discharge."""
    lake_id, cells = flow.lake_id.ravel(), np.flatnonzero(flow.lake_id)
    cells = cells[lake_id[flow.drainage.receiver[cells]] == 0]
    cells = cells[np.argsort(flow.catchment_m2.ravel()[cells], kind="stable")]
    last_cells = dict(zip(lake_id[cells].tolist(), cells.tolist(), strict=True))
    return {int(flow.drainage.receiver[cell]): cell for cell in last_cells.values()}


def trace_streams(flow: FlowField, min_catchment_m2: float, min_cell_count: float) -> list[StreamSegment]:
    """Return the rivers, each after the one that it joins. At a confluence, the larger branch continues the river.

    A river drains `min_catchment_m2` along `min_cell_count` cells, unless it is painted or drains a lake.
    """
    catchment_m2, lake_id, receiver = flow.catchment_m2.ravel(), flow.lake_id.ravel(), flow.drainage.receiver
    is_end = (flow.is_sea | flow.is_edge).ravel() | (lake_id > 0)
    is_channel = flow.is_painted.ravel() | (catchment_m2 >= SOURCE_CATCHMENT_FRACTION * min_catchment_m2)
    outflows, is_outflow = _find_outflows(flow), np.zeros(len(is_end), bool)
    for cell in outflows if min_catchment_m2 < np.inf or flow.is_painted.any() else ():
        is_outflow[flow.drainage.trace_downstream(cell, is_end)] = True
    cells = np.flatnonzero((is_channel | is_outflow) & ~is_end)
    cells = cells[np.argsort(-catchment_m2[cells], kind="stable")]
    receivers = dict(zip(cells.tolist(), receiver[cells].tolist(), strict=True))
    main_donors: dict[int, int] = {}
    for cell, next_cell in receivers.items():
        if next_cell not in outflows:
            main_donors.setdefault(next_cell, cell)

    streams: list[StreamSegment] = []
    stream_indices: dict[int, int] = {}
    for mouth, end in receivers.items():
        if end in receivers and main_donors.get(end) == mouth:
            continue
        chain = [mouth]
        while chain[-1] in main_donors:
            chain.append(main_donors[chain[-1]])
        if end in stream_indices:
            outlet = "river", stream_indices[end]
        elif end < 0 or not is_end[end]:
            continue  # It ends in a dry basin, or in a river that was too short to keep.
        else:
            outlet = (
                ("lake", int(lake_id[end]) - 1) if lake_id[end] else ("sea" if flow.is_sea.flat[end] else "edge", 0)
            )
        is_long = np.count_nonzero(catchment_m2[chain] >= min_catchment_m2) >= min_cell_count
        if is_long or is_outflow[mouth] or (flow.is_painted.flat[mouth] and len(chain) >= 3):
            source = [outflows[chain[-1]]] if chain[-1] in outflows else []
            stream_indices |= dict.fromkeys(chain, len(streams))
            source_lake = int(lake_id[source[0]]) - 1 if source else -1
            streams.append(StreamSegment([*source, *reversed(chain), end], *outlet, source_lake))
    return streams
