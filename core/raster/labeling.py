"""Connected-component labeling and bounding boxes of boolean masks."""

import numpy as np

from ..numerics.array_types import BoolArray, IntArray
from ..numerics.jit import compile_kernel


def get_bounding_window(mask: BoolArray, margin: int) -> tuple[slice, slice]:
    """Return the slices of the bounding box of a non-empty `mask`, expanded by `margin` samples."""
    rows, columns = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
    return np.s_[
        max(rows[0] - margin, 0) : rows[-1] + margin + 1, max(columns[0] - margin, 0) : columns[-1] + margin + 1
    ]


@compile_kernel
def _flood_fill_labels(unvisited: BoolArray, width: int, labels: IntArray, stack: IntArray) -> None:
    label = 0
    for start in range(unvisited.size):
        if not unvisited[start]:
            continue
        label += 1
        unvisited[start], stack[0], stack_size = False, start, 1
        while stack_size:
            stack_size -= 1
            cell = stack[stack_size]
            labels[cell] = label
            for row_offset in range(-1, 2):
                for neighbor in range(cell + row_offset * width - 1, cell + row_offset * width + 2):
                    if unvisited[neighbor]:
                        unvisited[neighbor], stack[stack_size] = False, neighbor
                        stack_size += 1


def label_components(mask: BoolArray) -> IntArray:
    """Label the 8-connected components of `mask` from 1. The background is 0."""
    unvisited = np.pad(mask, 1)
    labels = np.zeros(unvisited.shape, np.int32)
    _flood_fill_labels(unvisited.ravel(), unvisited.shape[1], labels.ravel(), np.empty(unvisited.size, np.int32))
    return labels[1:-1, 1:-1]
