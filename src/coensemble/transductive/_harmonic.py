"""The harmonic solution of a Gaussian random field, for classes and for numbers."""

from dataclasses import dataclass

import numpy as np

from coensemble._utils.typing import Array, Matrix
from coensemble.base import SemiSupervisedRegressor, TrainingSet
from coensemble.graph import Graph, as_shares, clamp
from coensemble.transductive._base import Transductive, TransductiveClassifier, working_precision


@dataclass(kw_only=True, eq=False, repr=False)
class HarmonicClassifier(TransductiveClassifier):
    """Label propagation: each unlabeled row gets the mean of its neighbours' probabilities.

    Helps when near neighbours share a class and every cluster has a few labels. With very few
    labels the solution flattens, and one class takes everything unless its mass is normalised.
    Given labels are fixed, so a wrong one misleads its surroundings.

    Parameters
    ----------
    class_mass : bool, default=True
        Whether to scale the classes so that their total probabilities follow the labeled shares,
        with one added to each count. False is the plain harmonic solution.
    n_neighbors, construction, weighting, inductive
        See `coensemble.transductive.TransductiveClassifier`.

    Attributes
    ----------
    graph_ : coensemble.graph.Graph
        The graph of the labeled rows followed by the unlabeled ones.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Zhu, Ghahramani and Lafferty, "Semi-supervised learning using Gaussian fields and harmonic
    functions", ICML 2003.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> HarmonicClassifier(n_neighbors=2).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    class_mass: bool = True

    def _infer(self, graph: Graph, mass: Array, tol: float) -> Array:
        scores = clamp(graph, mass, mass.sum(axis=1), tol=tol)
        if self.class_mass:
            scores *= (mass.sum(axis=0) + 1) / scores.sum(axis=0)
        return as_shares(scores)


class HarmonicRegressor(Transductive, SemiSupervisedRegressor):
    """Each unlabeled row gets the mean of its neighbours' numbers.

    Helps when the target changes slowly along curved, low-dimensional shapes. It never leaves the
    range of the given numbers, and pulls towards their mean where labels are far.

    Parameters
    ----------
    n_neighbors, construction, weighting
        How the graph is built; see `coensemble.graph.neighbor_graph`.

    Attributes
    ----------
    graph_ : coensemble.graph.Graph
        The graph of the labeled rows followed by the unlabeled ones.
    transduction_ : ndarray
        See `coensemble.base.SemiSupervisedRegressor`.

    References
    ----------
    Zhu, Ghahramani and Lafferty, "Semi-supervised learning using Gaussian fields and harmonic
    functions", ICML 2003.

    Examples
    --------
    >>> chain = [(0, 1), (1, 2), (2, 3)]
    >>> model = HarmonicRegressor().fit(None, [0, None, None, 3], graph=chain)
    >>> model.transduction_.round(6).tolist()
    [0.0, 1.0, 2.0, 3.0]
    """

    def _fit(self, data: TrainingSet) -> None:
        graph, rows = self._build_graph(data), np.arange(len(data.y))
        weight = data.weight(data.labeled)
        mean, totals = np.average(data.y, weights=weight), graph.gather(rows, weight)
        sums, tol = working_precision(graph.gather(rows, weight * (data.y - mean))[:, None])
        self._keep(graph, mean + clamp(graph, sums, totals, tol=tol).astype(float), totals > 0)

    def _transduce(self, data: TrainingSet) -> Array:
        return super()._transduce(data).ravel()

    def _predict(self, X: Matrix) -> Array:
        return self._transform(X).ravel()
