"""The first step: which nodes are joined."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import optimize, sparse
from sklearn.utils.extmath import randomized_svd

from coensemble._engines.transforms import UnitRows
from coensemble._utils.limits import check_limit
from coensemble._utils.linalg import dense
from coensemble._utils.typing import Array, Matrix
from coensemble.graph._search import nearest_others

MAX_MATCHED_NODES = 10_000
# Axes below this share of the largest singular value are taken for noise.
_NOISE, _MAX_RANK = 0.1, 100


@dataclass(frozen=True, eq=False)
class Edges:
    """Each node's candidate neighbours, nearest first, and which of them are `kept`.

    `reach` is each node's squared distance to its k-th neighbour. A construction that finds
    weights along with the edges leaves them in `coefficients`.
    """

    index: Array
    squared: Array
    kept: Array
    reach: Array
    coefficients: Array | None = None

    def matrix(self, values: Array) -> sparse.csr_array:
        """Return the directed matrix of the kept edges, from one value per candidate."""
        starts = np.r_[0, np.cumsum(self.kept.sum(axis=1))]
        parts = (values[self.kept], self.index[self.kept].astype(np.int32), starts.astype(np.int32))
        return sparse.csr_array(parts, shape=(len(self.index),) * 2)

    def pairs(self) -> Array:
        """Return a key for each candidate edge that is the same from both of its ends."""
        own = np.arange(len(self.index))[:, None]
        return np.minimum(own, self.index) * len(own) + np.maximum(own, self.index)


def _candidates(nodes: Matrix, k: int, n_candidates: int) -> Edges:
    index, squared = nearest_others(nodes, n_candidates)
    return Edges(index, squared, np.ones(index.shape, bool), squared[:, :k].max(axis=1, initial=0))


def knn(nodes: Matrix, k: int) -> Edges:
    """Join two nodes if either is among the other's `k` nearest."""
    return _candidates(nodes, k, k)


def mutual(nodes: Matrix, k: int) -> Edges:
    """Join two nodes if each is among the other's `k` nearest, which avoids hubs."""
    edges = knn(nodes, k)
    _, pair, counts = np.unique(edges.pairs(), return_inverse=True, return_counts=True)
    return replace(edges, kept=counts[pair] == 2)


def epsilon(nodes: Matrix, k: int, radius: float | None = None) -> Edges:
    """Join nodes within `radius`, by default the median distance to the `k`-th neighbour.

    A node starts at most `5 * k` edges, so that a dense cluster cannot fill the memory.
    """
    edges = _candidates(nodes, k, 5 * k)
    limit = np.median(edges.reach) if radius is None else radius**2
    return replace(edges, kept=edges.squared <= limit)


def b_matching(nodes: Matrix, k: int) -> Edges:
    """Choose the shortest edges, among each node's `2 * k` nearest, that give every node `k`.

    The linear relaxation is solved and then rounded, so a few nodes get fewer.
    """
    check_limit(nodes.shape[0], MAX_MATCHED_NODES, "distinct rows for b-matching")
    edges, n_nodes = _candidates(nodes, k, 2 * k), nodes.shape[0]
    keys, first, pair = np.unique(edges.pairs(), return_index=True, return_inverse=True)
    if len(keys) == 0:
        return edges
    ends, length = np.c_[keys // n_nodes, keys % n_nodes], np.sqrt(edges.squared.ravel()[first])
    incidence = sparse.csc_array(
        (np.ones(ends.size), ends.ravel(), np.arange(0, ends.size + 1, 2)), (n_nodes, len(keys))
    )
    # Every edge earns more than a detour could save, so degrees come first and lengths second.
    cost = length / (length.max() + 1e-30) - 10
    shares = optimize.linprog(cost, incidence, np.full(n_nodes, k), bounds=(0, 1)).x
    room, chosen = np.full(n_nodes, k), np.zeros(len(keys), dtype=bool)
    for edge in np.lexsort((length, -shares.round(6))):
        if room[ends[edge]].all():
            room[ends[edge]] -= 1
            chosen[edge] = True
    return replace(edges, kept=chosen[pair])


def nonnegative_minimum(gram: Array, linear: Array, damping: float) -> Array:
    """Return the `w >= 0` that minimises `w @ gram @ w / 2 - linear @ w`, with a ridge added."""
    gram = gram + (damping * np.trace(gram) / len(gram) + 1e-12) * np.eye(len(gram))
    root = np.linalg.cholesky(gram)
    return optimize.nnls(root.T, np.linalg.solve(root, linear), maxiter=30 * len(gram))[0]


def inner_products(nodes: Matrix, node: Any, others: Array) -> Array:
    """Return the inner products of a node and some others, with the node first."""
    rows = nodes[np.r_[node, others]].astype(np.float64)
    return dense(rows @ rows.T)


def sparse_coding(nodes: Matrix, k: int, penalty: float = 0.05) -> Edges:
    """Write each node as a sparse, non-negative combination of its `3 * k` nearest.

    The lasso's `penalty` is a share of the smallest one that would leave no edge. The nearest
    neighbour always keeps a little weight, so that no node is left alone.
    """
    edges = _candidates(nodes, k, 3 * k)
    coefficients = np.zeros(edges.index.shape)
    for node, others in enumerate(edges.index if edges.index.size else []):
        products = inner_products(nodes, node, others)
        linear = products[0, 1:] - penalty * max(products[0, 1:].max(), 0)
        # In few dimensions a lasso is free to pick any neighbours; this cost favours near ones.
        linear -= edges.squared[node] / 2
        coefficients[node] = nonnegative_minimum(products[1:, 1:], linear, 0.1)
    coefficients[:, :1] += 1e-3
    return replace(edges, kept=coefficients > 1e-9, coefficients=coefficients)


def low_rank(nodes: Matrix, k: int) -> Edges:
    """Join the nodes whose low-rank codes are nearest, which keeps subspaces apart.

    The papers (Zhuang et al., 2012; Li and Fu, 2013) code each row by all others in a program with
    n² unknowns. This is its closed-form relative, with squared noise and without sparsity.
    """
    if min(nodes.shape) < 2:
        return knn(nodes, k)
    axes, sizes, _ = randomized_svd(nodes, min(_MAX_RANK, *nodes.shape), random_state=0)
    if (kept := sizes > _NOISE * sizes[0]).sum() < 2:
        return knn(nodes, k)
    return knn(UnitRows()(axes[:, kept] * np.sqrt(1 - (_NOISE * sizes[0] / sizes[kept]) ** 2)), k)


CONSTRUCTIONS: dict[str, Callable[[Matrix, int], Edges]] = {
    "knn": knn,
    "mutual": mutual,
    "epsilon": epsilon,
    "b-matching": b_matching,
    "sparse-coding": sparse_coding,
    "low-rank": low_rank,
}
