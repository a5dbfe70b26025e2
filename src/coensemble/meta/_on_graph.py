"""The base class of methods that run on a graph: their own, or the user's."""

from typing import Any, Self

import numpy as np

from coensemble._tables.labels import as_column
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array, Matrix, Table
from coensemble.base import SemiSupervisedEstimator, TrainingSet
from coensemble.graph import Graph, given_graph, neighbor_graph, read_edges


class OnGraph(SemiSupervisedEstimator):
    """A method that builds a neighbour graph, unless `fit` is given one."""

    n_neighbors: Any
    construction: Any = "knn"
    weighting: Any = "local"
    #: Whether the method can do with a graph alone.
    _needs_features = True

    def fit(self, X: Table, y: Any, sample_weight: Any = None, *, graph: Any = None) -> Self:
        """Learn from the labeled and the unlabeled rows of `X`.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_features)
            All rows, labeled or not. A purely transductive method that is given a `graph` also
            takes None, and then has `transduction_` but cannot predict new rows.
        y : array-like of shape (n_rows,)
            The labels, with gaps for the unlabeled rows.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts.
        graph : sparse matrix of shape (n_rows, n_rows) or list of edges, default=None
            Your own graph, in place of the neighbour graph. An edge is `(row, row)` or
            `(row, row, weight)`, with rows counted from 0. Direction is ignored.
        """
        edges = None if graph is None else read_edges(graph, len(as_column(y)))
        self._has_features = X is not None
        if X is None and (edges is None or self._needs_features):
            raise InputError(f"{type(self).__name__} needs the features X; got None.")
        X = np.zeros((len(as_column(y)), 1)) if X is None else X
        return self._fit_and_fill(*self._read(X, y, sample_weight, edges))

    def _check_X(self, X: Table, *, reset: bool) -> Table:
        if not reset and not self._has_features:
            raise InputError(
                "This model was fitted to a graph without features, so it cannot predict new "
                "rows. Its labels are in transduction_."
            )
        return super()._check_X(X, reset=reset)

    def _build_graph(self, data: TrainingSet, n_neighbors: int | None = None) -> Graph:
        """Return the graph of the labeled rows followed by the unlabeled ones, at unit scale."""
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        X = self._unit_scale()(data.X[data.rows])
        return training_graph(X, data, k, construction=self.construction, weighting=self.weighting)


def training_graph(X: Matrix, data: TrainingSet, n_neighbors: int, **options: Any) -> Graph:
    """Return the user's graph, or else the neighbour graph of `X`, which holds `data.rows`."""
    if data.edges is None:
        return neighbor_graph(X, n_neighbors, **options)
    return given_graph(X, data.edges[data.rows][:, data.rows], n_neighbors)


def label_mass(graph: Graph, data: TrainingSet) -> Array:
    """Return the weight of the labels of each class on each node of an `OnGraph` method's graph."""
    rows = np.arange(len(data.y))
    return graph.class_mass(rows, data.y, data.weight(data.labeled), len(data.classes))
