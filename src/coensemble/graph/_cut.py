"""Minimum cuts, by SciPy's maximum flow."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from coensemble._utils.typing import Array

# SciPy's flows are 32-bit integers.
_LARGEST = 2**30


def min_cut(
    weights: sparse.csr_array, sources: Array, sinks: Array, pulls: Array | None = None
) -> Array:
    """Return which nodes are on the side of the `sources` in a minimum cut from the `sinks`.

    `sources`, `sinks` and the result are masks of nodes. The two columns of `pulls` are the
    weights of further edges from each node, to the sources and to the sinks.
    """
    n_nodes, edges = weights.shape[0], weights.tocoo()
    # Merging the sources into one node and the sinks into another needs no infinite edges.
    place = np.where(sources, n_nodes, np.where(sinks, n_nodes + 1, np.arange(n_nodes)))
    start, end = (place[ends].astype(np.int32) for ends in edges.coords)
    merged = sparse.csr_array((edges.data * (start != end), (start, end)), shape=(n_nodes + 2,) * 2)
    if pulls is not None and pulls.any():
        free = np.flatnonzero(~sources & ~sinks)
        ends = (
            np.r_[np.full(len(free), n_nodes), free],
            np.r_[free, np.full(len(free), n_nodes + 1)],
        )
        merged += sparse.csr_array(
            (pulls[free].T.ravel(), tuple(np.array(ends, np.int32))), merged.shape
        )
    unit = max(merged.sum(axis=1).max() / _LARGEST, edges.data.max(initial=1e-30) / 2**16)
    merged.data = np.ceil(merged.data / unit)
    capacity = merged.astype(np.int32)
    spare = capacity - csgraph.maximum_flow(capacity, n_nodes, n_nodes + 1).flow
    reached = csgraph.breadth_first_order(spare > 0, n_nodes, return_predecessors=False)
    return np.isin(place, reached)
