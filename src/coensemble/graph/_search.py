"""Each node's nearest other nodes, by whichever search is fastest for their number and width."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from coensemble._utils.neighbors import nearest
from coensemble._utils.typing import Array, Matrix

#: Up to this many nodes, comparing all pairs is about as fast as building an index.
MAX_EXACT_NODES = 25_000
_MAX_TREE_COLUMNS = 6
_PROBED_CELLS = 16


def _by_cells(nodes: Array, k: int) -> tuple[Array, Array]:
    """Search the nearest k-means cells, which unlike a graph index is repeatable in threads."""
    import faiss

    nodes = np.ascontiguousarray(nodes, dtype=np.float32)
    n_nodes, width = nodes.shape
    cells = faiss.IndexIVFFlat(faiss.IndexFlatL2(width), width, int(1.5 * np.sqrt(n_nodes)))
    cells.cp.niter, cells.cp.min_points_per_centroid, cells.cp.max_points_per_centroid = 6, 1, 40
    cells.train(nodes)
    cells.add(nodes)
    cells.nprobe = _PROBED_CELLS
    # Queries of one cell read the same memory, so they go together.
    order = np.argsort(cells.quantizer.assign(nodes, 1).ravel(), kind="stable")
    index, squared = np.empty((n_nodes, k), dtype=np.int64), np.empty((n_nodes, k))
    squared[order], index[order] = cells.search(nodes[order], k)
    if (short := (index < 0).any(axis=1)).any():
        index[short], squared[short] = nearest(nodes[short], nodes, k)
    return index, np.maximum(squared, 0)


def nearest_others(nodes: Matrix, k: int) -> tuple[Array, Array]:
    """Return the indices and squared distances of each node's `k` neighbours, nearest first."""
    n_nodes, width = nodes.shape
    if sparse.issparse(nodes) or n_nodes <= MAX_EXACT_NODES:
        index, squared = nearest(nodes, nodes, k + 1)
    elif width <= _MAX_TREE_COLUMNS:
        distances, index = KDTree(nodes).query(nodes, k + 1, workers=-1)
        squared = distances**2
    else:
        index, squared = _by_cells(nodes, k + 1)
    # Rounding can rank a near twin before the node itself, so the node is looked for.
    is_self = index == np.arange(n_nodes)[:, None]
    is_self[~is_self.any(axis=1), -1] = True
    return index[~is_self].reshape(n_nodes, -1), squared[~is_self].reshape(n_nodes, -1)
