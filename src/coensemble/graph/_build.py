"""The neighbour graph that every graph method shares."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from coensemble._linalg import one_hot
from coensemble._neighbors import local_weights, nearest
from coensemble._typing import Array, Matrix


@dataclass(frozen=True, eq=False)
class Graph:
    """A weighted, undirected graph with one node per distinct row.

    Attributes
    ----------
    nodes : matrix of shape (n_nodes, n_features)
        The distinct rows.
    node_of_row : ndarray of shape (n_rows,)
        The node that stands for each row.
    weights : sparse array of shape (n_nodes, n_nodes)
        Symmetric edge weights, with an empty diagonal.
    radii : ndarray of shape (n_nodes,)
        Each node's distance to the farthest of its neighbours.
    n_neighbors, decay : int, float
        How the edges were chosen and weighted.
    """

    nodes: Matrix
    node_of_row: Array
    weights: sparse.csr_array
    radii: Array
    n_neighbors: int
    decay: float

    @cached_property
    def degrees(self) -> Array:
        """The total weight of each node's edges."""
        return np.maximum(self.weights.sum(axis=1), 1e-12)

    @cached_property
    def normalized(self) -> sparse.csr_array:
        """The weights divided by the square roots of the degrees at both ends."""
        scale = sparse.diags_array(self.degrees**-0.5)
        return sparse.csr_array(scale @ self.weights @ scale)

    def class_mass(self, rows: Array, y: Array, weight: Array, n_classes: int) -> Array:
        """The weight of the labels of each class on each node."""
        mass = np.zeros((self.nodes.shape[0], n_classes))
        np.add.at(mass, self.node_of_row[rows], one_hot(y, n_classes, weight))
        return mass


def distinct_rows(X: Matrix) -> tuple[Matrix, Array]:
    """The distinct rows of `X`, in an order of their own, and each row's place among them."""
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        spans = zip(X.indptr[:-1], X.indptr[1:], strict=True)
        keys = np.array(
            [X.indices[a:b].tobytes() + X.data[a:b].tobytes() for a, b in spans], dtype=object
        )
    else:
        # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
        X = np.ascontiguousarray(X + 0.0)
        keys = X.view(f"V{X.shape[1] * X.itemsize}").ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return X[first], inverse


def neighbor_graph(X: Matrix, n_neighbors: int = 10, *, decay: float = 4.0) -> Graph:
    """Join each distinct row to its nearest neighbours.

    An edge of length `d` weighs `exp(-decay * (d / r) ** 2)`, where `r` is the row's distance
    to the farthest of its neighbours, averaged over the two directions. The width thus follows
    the local density and needs no tuning. Duplicate rows share a node, so they cannot use up
    each other's edges.

    The search is exact: memory grows linearly with the rows, and time quadratically.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_rows, n_features)
        Rows, with columns on comparable scales. Distances have the precision of `X`.
    n_neighbors : int, default=10
        Edges that start from each node.
    decay : float, default=4.0
        0 weighs all edges alike; larger values favour the nearest neighbours.

    Examples
    --------
    >>> graph = neighbor_graph(np.array([[0.0], [0.0], [1.0], [5.0]]), n_neighbors=1)
    >>> graph.weights.shape, graph.weights.nnz
    ((3, 3), 4)
    """
    nodes, node_of_row = distinct_rows(X if sparse.issparse(X) else np.asarray(X))
    n_nodes = nodes.shape[0]
    index, squared = nearest(nodes, nodes, n_neighbors + 1)
    # Rounding can rank a near twin before the node itself, so the node is looked for.
    is_self = index == np.arange(n_nodes)[:, None]
    is_self[~is_self.any(axis=1), -1] = True
    weights = local_weights(squared, decay)[~is_self]
    sources = np.repeat(np.arange(n_nodes), index.shape[1] - 1)
    directed = sparse.csr_array((weights, (sources, index[~is_self])), shape=(n_nodes, n_nodes))
    radii = np.sqrt(squared[:, -1])
    return Graph(nodes, node_of_row, (directed + directed.T) / 2, radii, n_neighbors, decay)
