"""Selects the steps of Kruskal's algorithm whose roads can be searched at the same time."""

import numpy as np

from ..numerics.array_types import BoolArray, IntArray


def select_batch(pairs: IntArray, components: IntArray, can_start: BoolArray) -> tuple[list[list[int]], IntArray]:
    """Return the next rows of `pairs`, each with its source first, and the rows that remain.

    `pairs` has the indices of two sites in each row, in the order of their priority. `components` labels each site.
    No search starts from a component whose first site is false in `can_start`.
    A pair waits for an earlier one that shares a site, because its road may branch off that one's.
    """
    _, first_sites, labels, sizes = np.unique(components, return_index=True, return_inverse=True, return_counts=True)
    # The search starts in the smaller component, which it exhausts sooner if there is no route.
    pairs = np.where(np.greater(*sizes[labels[pairs.T]])[:, None], pairs[:, ::-1], pairs)
    sources, targets = labels[pairs.T]
    pairs = pairs[(sources != targets) & can_start[first_sites[sources]]]
    busy_sites, selected_rows = set[int](), []
    for row, (source, target) in enumerate(pairs.tolist()):
        if labels[source] != labels[target]:
            labels[labels == labels[source]] = labels[target]
            if busy_sites.isdisjoint((source, target)):
                selected_rows.append(row)
            busy_sites |= {source, target}
    return pairs[selected_rows].tolist(), np.delete(pairs, selected_rows, axis=0)
