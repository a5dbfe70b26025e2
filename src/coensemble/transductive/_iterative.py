"""Iterative classification of network data."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from coensemble._utils.checks import check_positive
from coensemble._utils.seeds import make_rng
from coensemble._utils.typing import Array, Matrix, Seed
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.graph import as_shares, extend
from coensemble.meta import OnGraph, fit_clone, label_mass, probabilities, seeded_clone


@dataclass(eq=False, repr=False)
class IterativeNetworkClassifier(OnGraph, SemiSupervisedClassifier):
    """A classifier of each row's features together with the classes of its neighbours.

    For network data, in which both a node's own features and its links tell of its class. Unlike
    propagation it learns what a neighbour's class means, so linked nodes need not be alike. Pass
    the network as `graph` to `fit`; without one, a neighbour graph is built.

    A model of the features alone gives the first guesses. Each round refits a second model on the
    neighbours' mean probabilities, and guesses again with the product of the two. The paper passes
    on classes and has a single model, which overlooks the few neighbour columns when the features
    are many.

    Parameters
    ----------
    estimator : classifier with `predict_proba`, default=None
        Fitted to the features, and to the neighbours. None means logistic regression.
    n_iter : int, default=10
        The most rounds; they end early when no class changes.
    random_state : int, RandomState or None, default=None
        Seeds the copies of `estimator`.
    n_neighbors, construction, weighting
        How the graph is built; see `coensemble.graph.neighbor_graph`.

    Attributes
    ----------
    estimators_ : list of two classifiers
        The models of the features and of the neighbours' classes.
    n_iter_ : int
        The rounds that ran.
    graph_ : coensemble.graph.Graph
        The graph of the labeled rows followed by the unlabeled ones.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Sen, Namata, Bilgic, Getoor, Gallagher and Eliassi-Rad, "Collective classification in network
    data", 2008.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> IterativeNetworkClassifier(n_neighbors=2).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    estimator: Any = None
    _: KW_ONLY
    n_iter: int = 10
    random_state: Seed = None
    n_neighbors: int = 10
    construction: Any = "knn"
    weighting: Any = "local"

    def _fit(self, data: TrainingSet) -> None:
        check_positive(self, "n_iter", kind=Integral)
        graph = self.graph_ = self._build_graph(data)
        mass = label_mass(graph, data)
        nodes, y = np.nonzero(mass)
        weight = None if np.all(mass[nodes, y] == 1) else mass[nodes, y]
        rng = make_rng(self.random_state)

        def fit(X: Matrix) -> Any:
            learner = (
                LogisticRegression(max_iter=1000) if self.estimator is None else self.estimator
            )
            return fit_clone(seeded_clone(learner, rng), X[nodes], y, weight)

        self._prior = mass.sum(axis=0) / mass.sum()
        self.estimators_ = [fit(graph.nodes), None]
        own = proba = probabilities(self.estimators_[0], graph.nodes)
        for self.n_iter_ in range(1, self.n_iter + 1):  # noqa: B020
            current = np.where(mass.any(axis=1, keepdims=True), as_shares(mass), proba)
            around = graph.transitions @ current
            self.estimators_[1] = fit(around)
            proba, previous = self._combine(own, around), proba
            if np.array_equal(proba.argmax(axis=1), previous.argmax(axis=1)):
                break
        self._proba, self._around = proba, extend(graph, current)

    def _combine(self, own: Array, around: Array) -> Array:
        joint = (own + 1e-6) * (probabilities(self.estimators_[1], around) + 1e-6) / self._prior
        return joint / joint.sum(axis=1, keepdims=True)

    def _transduce(self, data: TrainingSet) -> Array:
        return self._proba[self.graph_.node_of_row[len(data.y) :]]

    def _predict_proba(self, X: Matrix) -> Array:
        X = self._unit_scale()(X)
        return self._combine(probabilities(self.estimators_[0], X), self._around(X))
