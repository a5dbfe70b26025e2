"""Label spreading: local and global consistency."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from scipy import sparse
from sklearn.utils import check_scalar

from coensemble._utils.typing import Array
from coensemble.graph import Graph, as_shares, solve, spread
from coensemble.transductive._base import TransductiveClassifier


@dataclass(kw_only=True, eq=False, repr=False)
class LabelSpreadingClassifier(TransductiveClassifier):
    """Labels that diffuse over a neighbour graph of all rows.

    Helps when classes form clusters or bands that near neighbours stay within. Hurts when most
    columns are noise, because neighbours are then arbitrary.

    The scores solve `(I - alpha * S) F = Y` on a sparse graph, where the paper has a full one.

    Parameters
    ----------
    alpha : float, default=0.9
        How far labels travel, between 0 and 1. The paper uses 0.99.
    balance : bool, default=False
        Whether to give every class the same total score. This helps if the classes are about
        equally common but their labels are not, and harms otherwise.
    greedy_rounds : int, default=0
        If above 0, the nodes with the highest scores are labeled for good in so many rounds, and
        each class's labels are given the same total weight whatever their number. That is graph
        transduction by alternating minimisation (GTAM; Wang, Jebara and Chang, 2008), which labels
        one node a round.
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
    Zhou, Bousquet, Lal, Weston and Schölkopf, "Learning with local and global consistency", 2004.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> LabelSpreadingClassifier(n_neighbors=2).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    alpha: float = 0.9
    balance: bool = False
    greedy_rounds: int = 0

    def _check_parameters(self) -> None:
        check_scalar(self.alpha, "alpha", Real, min_val=0, max_val=1, include_boundaries="neither")
        check_scalar(self.greedy_rounds, "greedy_rounds", Integral, min_val=0)

    def _infer(self, graph: Graph, mass: Array, tol: float) -> Array:
        if self.greedy_rounds:
            return self._label_greedily(graph, mass, tol)
        return spread(graph, mass, alpha=self.alpha, balance=self.balance, tol=tol)

    def _label_greedily(self, graph: Graph, mass: Array, tol: float) -> Array:
        system, labels = sparse.eye_array(len(mass)) - self.alpha * graph.normalized, mass.copy()
        shares = np.ones(mass.shape[1]) if self.balance else mass.sum(axis=0) / mass.sum()
        has_label = mass.sum(axis=1) > 0
        is_open = ~has_label & graph.reached_from(has_label)
        batch = -(-is_open.sum() // self.greedy_rounds)
        while True:
            sources = labels * graph.degrees[:, None]
            scores = solve(
                system, (shares * sources / sources.sum(axis=0)).astype(mass.dtype), tol=tol
            )
            if not is_open.any():
                return as_shares(scores)
            nodes = np.flatnonzero(is_open)
            nodes = nodes[np.argsort(-scores[nodes].max(axis=1), kind="stable")[:batch]]
            labels[nodes, scores[nodes].argmax(axis=1)], is_open[nodes] = 1, False
