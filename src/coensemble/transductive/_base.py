"""The base classes of methods that give every node of a graph a value."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from coensemble._engines.transforms import Chain, Neighbors
from coensemble._utils.typing import Array, Matrix
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.graph import Graph, extend
from coensemble.meta import OnGraph, label_mass

# Beyond this many numbers a solve is bound by memory traffic, and precision is traded for time.
_MAX_PRECISE_CELLS = 50_000


@dataclass(kw_only=True, eq=False, repr=False)
class Transductive(OnGraph):
    """A method that infers values on the nodes. A new row gets the mean of its nearest nodes."""

    n_neighbors: int = 10
    construction: Any = "knn"
    weighting: Any = "local"

    _needs_features = False

    def _keep(self, graph: Graph, values: Array, is_labeled: Array) -> None:
        """Keep the nodes' `values`; those that no label reaches are treated as new rows."""
        reached = graph.reached_from(is_labeled)
        if not reached.all():
            if self._has_features:
                near = Neighbors(
                    graph.nodes[reached], values[reached], graph.n_neighbors, graph.decay
                )
                values[~reached], source = near(graph.nodes[~reached]), "their nearest nodes"
            else:
                values[~reached], source = values[is_labeled].mean(axis=0), "the labels"
            self._record_fallback(
                f"{np.sum(~reached)} nodes have no path to a label, and got the mean of {source}."
            )
        self.graph_, self._values = graph, values
        self._transform = Chain([self._unit_scale(), extend(graph, values)])

    def _transduce(self, data: TrainingSet) -> Array:
        return self._values[self.graph_.node_of_row[len(data.y) :]]


def working_precision(values: Array) -> tuple[Array, float]:
    """Return `values` in the type to solve in, and the tolerance for that type."""
    return (values, 1e-10) if values.size <= _MAX_PRECISE_CELLS else (values.astype("f4"), 3e-4)


class TransductiveClassifier(Transductive, SemiSupervisedClassifier):
    """Base class of the graph classifiers, which implement `_infer`.

    Distances are Euclidean, so put a scaler in front if the columns have different units.
    `n_neighbors`, `construction` and `weighting` are those of `coensemble.graph.neighbor_graph`.

    Attributes
    ----------
    graph_ : coensemble.graph.Graph
        The graph of the labeled rows followed by the unlabeled ones.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.
    """

    def _check_parameters(self) -> None:
        """Refuse bad settings before the graph is built."""

    @abstractmethod
    def _infer(self, graph: Graph, mass: Array, tol: float) -> Array:
        """Return each node's class probabilities, from the `mass` of its labels."""

    def _fit(self, data: TrainingSet) -> None:
        self._check_parameters()
        graph = self._build_graph(data)
        mass, tol = working_precision(label_mass(graph, data))
        shares = self._infer(graph, mass, tol).astype(np.float64)
        self._keep(graph, shares / shares.sum(axis=1, keepdims=True), mass.sum(axis=1) > 0)

    def _predict_proba(self, X: Matrix) -> Array:
        return self._transform(X)
