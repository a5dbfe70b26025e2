"""Measure propagation."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from coensemble._utils.checks import check_not_negative, check_positive
from coensemble._utils.linalg import softmax
from coensemble._utils.typing import Array
from coensemble.graph import Graph
from coensemble.transductive._base import TransductiveClassifier

_MAX_ROUNDS, _SETTLED = 1000, 1e-4


@dataclass(kw_only=True, eq=False, repr=False)
class MeasurePropagationClassifier(TransductiveClassifier):
    """Class probabilities that are close to the labels and to their neighbours' in KL divergence.

    Helps when near neighbours share a class. Squared error, which other graph methods use, barely
    notices whether a small probability is 0.1 or 0.001; this does. Two sets of probabilities are
    updated in turn, which takes hundreds of passes over the edges.

    Parameters
    ----------
    smoothness : float, default=0.1
        The weight of a typical node's edges, where a label has 1.
    entropy : float, default=0.001
        The weight of a pull towards equal odds.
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
    Subramanya and Bilmes, "Semi-supervised learning with measure propagation", JMLR 2011.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> model = MeasurePropagationClassifier(n_neighbors=2)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    smoothness: float = 0.1
    entropy: float = 0.001

    def _check_parameters(self) -> None:
        check_positive(self, "smoothness")
        check_not_negative(self, "entropy")

    def _infer(self, graph: Graph, mass: Array, tol: float) -> Array:
        # The loops tie each node's two distributions together.
        weights = self.smoothness * (
            graph.weights / graph.degrees.mean() + sparse.eye_array(len(mass))
        )
        weights, degrees = (
            weights.astype(mass.dtype),
            weights.sum(axis=1)[:, None].astype(mass.dtype),
        )
        p = q = np.full_like(mass, 1 / mass.shape[1])
        for _ in range(_MAX_ROUNDS):
            p, before = (
                softmax(weights @ np.log(np.maximum(q, 1e-30)) / (self.entropy + degrees)),
                q,
            )
            q = (mass + weights @ p) / (mass.sum(axis=1, keepdims=True) + degrees)
            if np.abs(q - before).max() < _SETTLED:
                break
        return p
