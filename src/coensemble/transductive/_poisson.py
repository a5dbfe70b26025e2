"""Poisson learning."""

from dataclasses import dataclass

import numpy as np

from coensemble._utils.checks import check_not_negative, check_positive
from coensemble._utils.linalg import softmax
from coensemble._utils.typing import Array
from coensemble.graph import Graph, poisson
from coensemble.transductive._base import TransductiveClassifier


@dataclass(kw_only=True, eq=False, repr=False)
class PoissonClassifier(TransductiveClassifier):
    """Labels as sources and sinks of a potential on the graph.

    With very few labels the harmonic solution is nearly constant; this potential is not. It leans
    towards classes of equal size, so it suits balanced tables best.

    The potentials solve `(L + leak * D) U = B`, where each class's sources sum to 1 and each node's
    to 0. The paper has no leak and so needs a connected graph. Probabilities are a softmax of the
    standardised potentials, and are not calibrated.

    Parameters
    ----------
    leak : float, default=None
        The share of the flow that is lost at each step. None means the share of nodes that
        have a label, so that a label reaches about as far as the next.
    prior_weight : float, default=0.5
        The power of the labeled class shares that the probabilities are multiplied by. 0 takes the
        classes to be equally common.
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
    Calder, Cook, Thorpe and Slepčev, "Poisson learning", ICML 2020.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> PoissonClassifier(n_neighbors=2).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    leak: float | None = None
    prior_weight: float = 0.5

    def _check_parameters(self) -> None:
        if self.leak is not None:
            check_positive(self, "leak")
        check_not_negative(self, "prior_weight")

    def _infer(self, graph: Graph, mass: Array, tol: float) -> Array:
        leak = self.leak or float(np.mean(mass.sum(axis=1) > 0))
        potentials = poisson(graph, mass, alpha=1 / (1 + leak), tol=tol)
        return softmax(2 * potentials + self.prior_weight * np.log(mass.sum(axis=0)))
