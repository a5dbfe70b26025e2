"""Laplacian-regularised least squares, for classes and for numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coensemble._engines.transforms import Chain, Log, Softmax, Transform
from coensemble._utils.linalg import one_hot
from coensemble._utils.typing import Array, Matrix
from coensemble.base import SemiSupervisedClassifier, SemiSupervisedRegressor, TrainingSet
from coensemble.graph import Graph
from coensemble.manifold._base import ManifoldRegularized


class _LaplacianRidge(ManifoldRegularized):
    ridge: float

    def _regress(self, data: TrainingSet, targets: Array) -> Transform:
        self._check_parameters("ridge")
        rows, weight = np.arange(len(data.y)), data.weight(data.labeled)

        def fit(graphs: list[Graph]) -> Transform:
            sums = (graphs[0].gather(rows, each) for each in (targets * weight[:, None], weight))
            return self._basis_on(graphs[0]).fit(
                *sums, ridge=self.ridge, smoothness=self.smoothness
            )

        return self._fit_on_views(data, fit)


@dataclass(kw_only=True, eq=False, repr=False)
class LaplacianRidgeClassifier(_LaplacianRidge, SemiSupervisedClassifier):
    """Kernel ridge regression on class indicators that also changes little between neighbours.

    Helps when the rows lie on curved, low-dimensional shapes, each of one class. Distances are
    Euclidean, so put a scaler in front if the columns have different units.

    It minimises the squared error on the `l` labeled rows, plus `ridge` times the squared kernel
    norm, plus `smoothness * l` times half the mean squared change along an edge. Unlike in the
    paper, the model is built on a sample of the rows, so that memory is linear in the rows.
    Probabilities are the scores, cut off at zero and normalised.

    Parameters
    ----------
    smoothness : float, default=10.0
        Weight of the graph term. 0 gives supervised kernel ridge regression.
    ridge : float, default=0.01
        Weight of the kernel norm.
    width : float, default=0.5
        Width of the Gaussian kernel, as a share of the typical distance between two rows.
    n_centers : int, default=700
        The most rows that the model is built on.
    views : list of lists or {"random", "mutual_information", "pca", "learned"}, default=None
        If given, each view has its own model and graph. All are kept smooth on the mean of the
        graphs, and their scores are averaged (Sindhwani, Niyogi and Belkin, 2005).
    random_state : int, RandomState or None, default=None
        Seeds the choice of those rows.
    n_neighbors, construction, weighting
        How the graph is built; see `coensemble.graph.neighbor_graph`.

    Attributes
    ----------
    graph_ : coensemble.graph.Graph
        The graph of the labeled rows followed by the unlabeled ones.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Belkin, Niyogi and Sindhwani, "Manifold regularization", JMLR 2006.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> LaplacianRidgeClassifier(n_neighbors=2).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    smoothness: float = 10.0
    ridge: float = 0.01
    width: float = 0.5
    views: Any = None

    def _fit(self, data: TrainingSet) -> None:
        scores = self._regress(data, one_hot(data.y, len(data.classes)))
        self._transform = Chain([scores, Log(1e-6), Softmax()])

    def _predict_proba(self, X: Matrix) -> Array:
        return self._transform(X)


@dataclass(kw_only=True, eq=False, repr=False)
class LaplacianRidgeRegressor(_LaplacianRidge, SemiSupervisedRegressor):
    """Kernel ridge regression that also changes little between neighbours.

    Helps when the target is smooth along curved, low-dimensional shapes. The objective is that of
    `LaplacianRidgeClassifier`.

    Parameters
    ----------
    smoothness : float, default=1.0
        Weight of the graph term. 0 gives supervised kernel ridge regression.
    ridge : float, default=0.03
        Weight of the kernel norm.
    width : float, default=1.0
        Width of the Gaussian kernel, as a share of the typical distance between two rows.
    n_centers : int, default=700
        The most rows that the model is built on.
    random_state : int, RandomState or None, default=None
        Seeds the choice of those rows.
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
    Belkin, Niyogi and Sindhwani, "Manifold regularization", JMLR 2006.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [4.0]]
    >>> model = LaplacianRidgeRegressor(n_neighbors=2).fit(X, [0, None, None, None, 4])
    >>> print(model.transduction_[2].round(2))
    2.0
    """

    ridge: float = 0.03
    width: float = 1.0

    def _fit(self, data: TrainingSet) -> None:
        self._transform = self._regress(data, data.y[:, None])

    def _predict(self, X: Matrix) -> Array:
        return self._transform(X).ravel()
