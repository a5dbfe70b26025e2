"""Similarities between rows, from the sparse neighbour graph."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
from scipy import sparse
from sklearn.utils import check_scalar

from coensemble._utils.linalg import one_hot
from coensemble._utils.typing import Array
from coensemble.base import TrainingSet
from coensemble.boosting._objective import Task
from coensemble.graph import neighbor_graph
from coensemble.meta import standardized_rows, weigh_by_labels


@dataclass(frozen=True, eq=False)
class Similarity:
    """S between unlabeled and labeled rows, and `among` the unlabeled ones; and their `radii`."""

    to_labeled: sparse.csr_array
    among: sparse.csr_array
    radii: Array

    @cached_property
    def edges(self) -> tuple[Array, Array, Array]:
        """Return each ordered pair of similar unlabeled rows, and its similarity."""
        pairs = self.among.tocoo()
        return pairs.row.astype(np.intp), pairs.col.astype(np.intp), pairs.data

    def class_similarity(self, task: Task) -> Array:
        """Return each unlabeled row's summed similarity to the labeled rows of each class."""
        return self.to_labeled @ one_hot(task.y, task.n_classes, task.weight[: task.n_labeled])


def similarity(data: TrainingSet, n_neighbors: int) -> Similarity:
    """Return the similarities of neighbours; the papers' full matrix would not fit in memory."""
    check_scalar(n_neighbors, "n_neighbors", Integral, min_val=1)
    n_labeled = len(data.y)
    if len(data.unlabeled) == 0:
        return Similarity(sparse.csr_array((0, n_labeled)), sparse.csr_array((0, 0)), np.zeros(0))
    X = standardized_rows(data)
    if not sparse.issparse(X):
        # Trees ignore a useless column; unweighted, it would still decide who is a neighbour.
        X = weigh_by_labels(X, data)
    graph = neighbor_graph(X.astype(np.float32), n_neighbors)
    weights = graph.weights + sparse.eye_array(len(graph.radii))
    # One row stands for its labeled duplicates and one for its unlabeled ones, which keeps the
    # matrices sparse. Duplicates have the same scores anyway.
    labeled, unlabeled = (
        _representatives(nodes, len(graph.radii))
        for nodes in np.split(graph.node_of_row, [n_labeled])
    )
    to_labeled = unlabeled @ weights @ labeled.T
    among = unlabeled @ graph.weights @ unlabeled.T
    return Similarity(to_labeled, among, graph.radii[graph.node_of_row[n_labeled:]])


def _representatives(nodes: Array, n_nodes: int) -> sparse.csr_array:
    """Return a matrix of rows by nodes, with a 1 for the first row on each node."""
    distinct, first = np.unique(nodes, return_index=True)
    return sparse.csr_array((np.ones(len(first)), (first, distinct)), shape=(len(nodes), n_nodes))
