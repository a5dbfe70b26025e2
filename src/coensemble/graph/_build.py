"""The neighbour graph that every graph method shares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from sklearn.utils import check_array, check_scalar

from coensemble._utils.checks import check_option
from coensemble._utils.errors import InputError
from coensemble._utils.linalg import one_hot
from coensemble._utils.typing import Array, Matrix
from coensemble.graph._construct import CONSTRUCTIONS, Edges
from coensemble.graph._weigh import WEIGHTINGS, mean_of_directions


@dataclass(frozen=True, eq=False)
class Graph:
    """A weighted, undirected graph with one node per distinct row, or per row if given.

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
        """Return the total weight of each node's edges."""
        return np.maximum(self.weights.sum(axis=1), 1e-12)

    @cached_property
    def normalized(self) -> sparse.csr_array:
        """Return the weights divided by the square roots of the degrees at both ends."""
        scale = sparse.diags_array(self.degrees**-0.5)
        return sparse.csr_array(scale @ self.weights @ scale)

    @cached_property
    def laplacian(self) -> sparse.csr_array:
        """Return the degrees on the diagonal, less the weights."""
        return sparse.csr_array(sparse.diags_array(self.degrees) - self.weights)

    @cached_property
    def transitions(self) -> sparse.csr_array:
        """Return the chances of a random walk's next step."""
        return sparse.csr_array(sparse.diags_array(1 / self.degrees) @ self.weights)

    def reached_from(self, starts: Array) -> Array:
        """Return a mask of the nodes that have a path to one of the `starts`."""
        part = csgraph.connected_components(self.weights, directed=False)[1]
        return np.isin(part, part[starts])

    def gather(self, rows: Array, values: Array) -> Array:
        """Return the sums on each node of the `values` of some rows."""
        sums = np.zeros((self.nodes.shape[0], *values.shape[1:]))
        np.add.at(sums, self.node_of_row[rows], values)
        return sums

    def class_mass(self, rows: Array, y: Array, weight: Array, n_classes: int) -> Array:
        """Return the weight of the labels of each class on each node."""
        return self.gather(rows, one_hot(y, n_classes, weight))


def distinct_rows(X: Matrix) -> tuple[Matrix, Array]:
    """Return the distinct rows of `X`, in no set order, and each row's index among them."""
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


def neighbor_graph(
    X: Matrix,
    n_neighbors: int = 10,
    *,
    construction: str | Callable[[Matrix, int], Edges] = "knn",
    weighting: str | Callable[[Matrix, Edges, float], sparse.csr_array] = "local",
    decay: float = 4.0,
    merge: bool = True,
) -> Graph:
    """Join each distinct row to its neighbours.

    By default an edge of length `d` weighs `exp(-decay * (d / r) ** 2)`, where `r` is the row's
    distance to the farthest of its neighbours, averaged over the two directions. The width thus
    follows the local density and needs no tuning. Duplicate rows share a node, so they cannot use
    up each other's edges.

    Memory is linear in the rows. The search for neighbours is exact for sparse rows, for up to
    25,000 rows and for up to 6 columns, and otherwise approximate.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_rows, n_features)
        Rows, with columns on comparable scales. Distances have the precision of `X`.
    n_neighbors : int, default=10
        Edges that start from each node.
    construction : {"knn", "mutual", "epsilon", "b-matching", "sparse-coding", "low-rank"}
        Which nodes are joined; or a function like those in `CONSTRUCTIONS`.
    weighting : {"local", "gaussian", "binary", "linear", "adaptive"}, default="local"
        What the edges weigh; or a function like those in `WEIGHTINGS`. Sparse coding finds its
        own weights, which only another choice than "local" replaces.
    decay : float, default=4.0
        0 weighs all edges alike; larger values favour the nearest neighbours.
    merge : bool, default=True
        If False, each row is a node of its own even if it has duplicates.

    Examples
    --------
    >>> graph = neighbor_graph(np.array([[0.0], [0.0], [1.0], [5.0]]), n_neighbors=1)
    >>> graph.weights.shape, graph.weights.nnz
    ((3, 3), 4)
    """
    check_scalar(n_neighbors, "n_neighbors", Integral, min_val=1)
    construct = _look_up(construction, "construction", CONSTRUCTIONS)
    weigh = _look_up(weighting, "weighting", WEIGHTINGS)
    X = X if sparse.issparse(X) else np.asarray(X)
    nodes, node_of_row = distinct_rows(X) if merge else (X, np.arange(X.shape[0]))
    edges = construct(nodes, n_neighbors)
    if edges.coefficients is not None and weighting == "local":
        weights = mean_of_directions(edges, edges.coefficients)
    else:
        weights = weigh(nodes, edges, decay)
    return Graph(nodes, node_of_row, weights, np.sqrt(edges.reach), n_neighbors, decay)


def _look_up(step: Any, name: str, known: dict[str, Any]) -> Any:
    if callable(step):
        return step
    check_option(step, name, known)
    return known[step]


def read_edges(graph: Any, n_rows: int) -> sparse.csr_array:
    """Convert a user's graph to symmetric weights without loops; the heavier direction counts.

    It is a sparse matrix, a `Graph`, or a list of `(row, row)` or `(row, row, weight)`.
    """
    if isinstance(graph, Graph):
        graph = graph.weights[graph.node_of_row][:, graph.node_of_row]
    if isinstance(graph, list):
        graph = [(*edge, 1) if len(edge) == 2 else edge for edge in graph]
    if not sparse.issparse(graph):
        table = check_array(graph, dtype=np.float64, input_name="graph")
        ends = table[:, :2].astype(np.int64)
        if table.shape[1] not in (2, 3) or (ends != table[:, :2]).any():
            raise InputError(
                "graph must be a SciPy sparse matrix, or a list of edges (row, row) or "
                f"(row, row, weight) with whole row numbers; got the shape {table.shape}."
            )
        if ends.min() < 0 or ends.max() >= n_rows:
            found = ends.min() if ends.min() < 0 else ends.max()
            raise InputError(f"graph names the row {found}, but rows count from 0 to {n_rows - 1}.")
        first = np.unique(ends, axis=0, return_index=True)[1]
        weights = table[first, 2] if table.shape[1] == 3 else np.ones(len(first))
        graph = sparse.csr_array((weights, tuple(ends[first].T)), shape=(n_rows, n_rows))
    graph = sparse.csr_array(graph, dtype=np.float64)
    if graph.shape != (n_rows, n_rows):
        raise InputError(f"graph has the shape {graph.shape}, but there are {n_rows} rows.")
    if not np.isfinite(graph.data).all() or (graph.data < 0).any():
        raise InputError("The weights of graph must be finite and not negative.")
    upper = sparse.triu(graph.maximum(graph.T), 1)
    return sparse.csr_array(upper + upper.T)


def given_graph(X: Matrix, weights: sparse.csr_array, n_neighbors: int = 10) -> Graph:
    """Build a graph of `weights` from `read_edges`; new rows join the nearest rows of `X`."""
    n_rows = X.shape[0]
    return Graph(X, np.arange(n_rows), weights, np.zeros(n_rows), n_neighbors, 4.0)
