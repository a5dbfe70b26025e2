"""Label spreading: local and global consistency."""

from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_scalar

from coensemble._typing import Array, Matrix
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.forms import Chain
from coensemble.graph import extend, neighbor_graph, spread


class LabelSpreadingClassifier(SemiSupervisedClassifier):
    """Labels that diffuse over a neighbour graph of all rows.

    Helps when classes form clusters or bands that near neighbours stay within. Hurts when most
    columns are noise, because neighbours are then arbitrary. Distances are Euclidean, so put a
    scaler in front if the columns have different units.

    The scores solve `(I - alpha * S) F = Y` on a sparse graph, where the paper has a full one.
    A new row gets the weighted mean of its nearest training rows.

    Parameters
    ----------
    n_neighbors : int, default=10
        Edges that start from each row; see `coensemble.graph.neighbor_graph`.
    alpha : float, default=0.9
        How far labels travel, between 0 and 1. The paper uses 0.99.
    balance : bool, default=False
        Whether to give every class the same total score. This helps if the classes are about
        equally common but their labels are not, and harms otherwise.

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
    >>> X = [[0.0], [1.0], [2.0], [3.0], [6.0], [7.0], [8.0]]
    >>> y = ["a", None, None, None, "b", None, None]
    >>> LabelSpreadingClassifier(n_neighbors=2).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    def __init__(self, *, n_neighbors: int = 10, alpha: float = 0.9, balance: bool = False):
        self.n_neighbors = n_neighbors
        self.alpha = alpha
        self.balance = balance

    def _fit(self, data: TrainingSet) -> None:
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        check_scalar(self.alpha, "alpha", Real, min_val=0, max_val=1, include_boundaries="neither")
        scale = self._unit_scale()
        self.graph_ = neighbor_graph(scale(data.X[data.rows]), self.n_neighbors)
        mass = self.graph_.class_mass(
            np.arange(len(data.y)), data.y, data.weight(data.labeled), len(data.classes)
        )
        self._shares = spread(self.graph_, mass, alpha=self.alpha, balance=self.balance, tol=1e-9)
        self._form = Chain([scale, extend(self.graph_, self._shares)])

    def _predict_proba(self, X: Matrix) -> Array:
        return self._form(X)

    def _transduce(self, data: TrainingSet) -> Array:
        return self._shares[self.graph_.node_of_row[len(data.y) :]]
