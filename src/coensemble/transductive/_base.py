"""The base classes of methods that give every node of a graph a value."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from coensemble._engines.transforms import Chain, Neighbors
from coensemble._utils.linalg import margins, one_hot
from coensemble._utils.typing import Array, Matrix
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.graph import Graph, extend
from coensemble.meta import OnGraph, WeightedFitter, fit_clone, label_mass, probabilities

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


@dataclass(kw_only=True, eq=False, repr=False)
class TransductiveClassifier(Transductive, SemiSupervisedClassifier):
    """Base class of the graph classifiers, which implement `_infer`.

    Distances are Euclidean, so put a scaler in front if the columns have different units.

    Parameters
    ----------
    n_neighbors, construction, weighting
        How the graph is built; see `coensemble.graph.neighbor_graph`.
    inductive : classifier with `predict_proba`, default=None
        If given, it is trained on the given and the inferred labels, and predicts new rows in
        place of their nearest nodes (Kveton, Valko, Rahimi and Huang, 2010).

    Attributes
    ----------
    graph_ : coensemble.graph.Graph
        The graph of the labeled rows followed by the unlabeled ones.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.
    """

    inductive: Any = None

    def _check_parameters(self) -> None:
        """Refuse bad settings before the graph is built."""

    @abstractmethod
    def _infer(self, graph: Graph, mass: Array, tol: float) -> Array:
        """Return each node's class probabilities, from the `mass` of its labels."""

    def _fit(self, data: TrainingSet) -> None:
        self._check_parameters()
        graph = self._build_graph(data)
        mass, tol = working_precision(label_mass(graph, data))
        shares = self._infer_for(data, graph, mass, tol).astype(np.float64)
        self._keep(graph, shares / shares.sum(axis=1, keepdims=True), mass.sum(axis=1) > 0)
        if self.inductive is not None:
            self._train_inductive(data)

    def _infer_for(self, data: TrainingSet, graph: Graph, mass: Array, tol: float) -> Array:
        """Do as `_infer`; a method that needs the rows themselves overrides this."""
        return self._infer(graph, mass, tol)

    def _train_inductive(self, data: TrainingSet) -> None:
        proba = np.vstack([one_hot(data.y, len(data.classes)), self._transduce(data)])
        kept = np.flatnonzero(margins(proba) > 1e-6)
        fitter = WeightedFitter(self.inductive, np.random.RandomState(0))
        weight = (data.weight(data.rows) * proba.max(axis=1))[kept]
        rows, y = data.rows[kept], proba[kept].argmax(axis=1)
        if fitter.weight_names:
            self.inductive_ = fitter.fit(data.X, rows, y, weight)
        else:
            self.inductive_ = fit_clone(self.inductive, data.X[rows], y, data.given_weight(rows))

    def _predict_proba(self, X: Matrix) -> Array:
        return self._transform(X) if self.inductive is None else probabilities(self.inductive_, X)
