"""The Laplacian support vector machine."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg

from coensemble._engines.learners import solve_positive
from coensemble._engines.one_vs_rest import linear_svms, margin_proba, signs
from coensemble._engines.transforms import Transform
from coensemble._utils.checks import check_option
from coensemble._utils.linalg import at_most, one_hot, softmax
from coensemble._utils.statistics import clearly_best
from coensemble._utils.typing import Array, Matrix
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.graph import Graph
from coensemble.manifold._base import ManifoldRegularized
from coensemble.meta import label_mass

_ALTERNATIONS = 3
_FACTORS, _MAX_LEFT_OUT = (1.0, 0.1, 0.01), 500


@dataclass(kw_only=True, eq=False, repr=False)
class LaplacianSVC(ManifoldRegularized, SemiSupervisedClassifier):
    """A support vector machine whose margin also changes little between neighbours.

    Helps when the rows lie on curved, low-dimensional shapes, each of one class. Distances are
    Euclidean, so put a scaler in front if the columns have different units.

    For each class against the rest, it minimises half the squared kernel norm plus `C` times the
    sum of the squared hinge loss on the `l` labeled rows and `smoothness * l` times half the mean
    squared change along an edge. Both penalties are quadratic, so a change of basis leaves an
    ordinary SVM, which liblinear solves in the primal. The model is built on a sample of the rows.

    Parameters
    ----------
    C : float, default=30.0
        The cost of a margin error.
    smoothness : float, default=1.0
        Weight of the graph term. 0 gives a supervised SVM.
    distrust_graph : bool, default=True
        Whether `smoothness` is divided by 10 or 100 if that clearly predicts more labels right when
        each is left out. Noisy columns make a graph whose neighbours do not share a class.
    width : float, default=0.8
        Width of the Gaussian kernel, as a share of the typical distance between two rows.
    n_centers : int, default=700
        The most rows that the model is built on.
    n_neighbors : int or list of int, default=10
        Edges that start from each row. A list gives several graphs, whose Laplacians are mixed: the
        model and the mixture are optimised in turn, with a penalty on the mixture's squared
        weights.
    planes : {"single", "twin"}, default="single"
        With "twin", each class has a function that is near 0 on its own rows and below -1 on the
        others, and a row gets the class whose function is nearest to 0 (Qi, Tian and Shi, 2012).
    views : list of lists or {"random", "mutual_information", "pca", "learned"}, default=None
        If given, each view has its own model and graph. All are kept smooth on the mean of the
        graphs, and their scores are averaged (Sindhwani, Niyogi and Belkin, 2005).
    random_state : int, RandomState or None, default=None
        Seeds the choice of centres.
    construction, weighting
        How the graph is built; see `coensemble.graph.neighbor_graph`.

    Attributes
    ----------
    graph_weights_ : ndarray
        Each graph's share of the mixture.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Melacci and Belkin, "Laplacian support vector machines trained in the primal", JMLR 2011; Geng,
    Tao, Xu, Yang and Hua, "Ensemble manifold regularization", 2012.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> LaplacianSVC(n_neighbors=2).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    C: float = 30.0
    distrust_graph: bool = True
    planes: str = "single"
    views: Any = None

    def _fit(self, data: TrainingSet) -> None:
        self._check_parameters("C")
        check_option(self.planes, "planes", ["single", "twin"])
        self._transform = self._fit_on_views(data, partial(self._fit_graphs, data))

    def _fit_graphs(self, data: TrainingSet, graphs: list[Graph]) -> Transform:
        basis = self._basis_on(graphs[0])
        roughness = np.array([basis.roughness, *map(basis.roughness_on, graphs[1:])])
        mass = label_mass(graphs[0], data)
        nodes, y = np.nonzero(mass)
        solve = twin_planes if self.planes == "twin" else single_planes
        self.graph_weights_ = np.full(len(graphs), 1 / len(graphs))
        features, cost = basis.features[nodes], self.C * mass[nodes, y]
        roughness *= 2 * self.smoothness * cost.sum()
        if self.distrust_graph and len(data.unlabeled):
            roughness *= best_factor(features, y, cost, roughness.mean(axis=0))
        for alternation in range(_ALTERNATIONS if len(graphs) > 1 else 1):
            penalty = np.tensordot(self.graph_weights_, roughness, 1)
            weights, bias = solve(features, y, cost, penalty)
            if len(graphs) > 1 and alternation + 1 < _ALTERNATIONS:
                self.graph_weights_ = mix(((roughness @ weights) * weights).sum(axis=(1, 2)))
        return basis.kernel.transform(weights, bias)

    def _predict_proba(self, X: Matrix) -> Array:
        scores = self._transform(X)
        return softmax(-3 * np.abs(scores)) if self.planes == "twin" else margin_proba(scores)


def best_factor(features: Array, y: Array, cost: Array, penalty: Array) -> float:
    """Return 1, or a smaller factor on `penalty` if that clearly errs less on left-out labels.

    Least squares stands in for the SVM, because its leave-one-out scores have a closed form.
    """
    rows = at_most(len(y), _MAX_LEFT_OUT, 0)
    features, targets, y = features[rows], 2 * one_hot(y, y.max() + 1)[rows] - 1, y[rows]
    errors = []
    for factor in _FACTORS:
        kernel = features @ solve_positive(np.eye(len(penalty)) + factor * penalty, features.T)
        inverse = np.linalg.inv(kernel + 1 + np.diag(1 / (2 * cost[rows])))
        left_out = targets - inverse @ targets / np.diag(inverse)[:, None]
        errors.append(left_out.argmax(axis=1) != y)
    return _FACTORS[clearly_best(np.array(errors, dtype=float), np.ones(len(y)), usual=0)]


def single_planes(features: Array, y: Array, cost: Array, penalty: Array) -> tuple[Array, Array]:
    """Return the weights and biases of SVMs whose weights also pay the quadratic `penalty`."""
    root = linalg.cholesky(penalty + np.eye(len(penalty)), lower=True)
    deformed = linalg.solve_triangular(root, features.T, lower=True).T
    weights, bias = linear_svms(deformed, signs(y, y.max() + 1), cost)
    return linalg.solve_triangular(root.T, weights), bias


def twin_planes(features: Array, y: Array, cost: Array, penalty: Array) -> tuple[Array, Array]:
    """Return each class's plane, which passes near its rows and has the others on one side."""
    features, planes = np.c_[features, np.ones(len(y))], []
    for is_own in (y == k for k in range(y.max() + 1)):
        own, n_others = features[is_own], np.sum(~is_own)
        system = np.pad(penalty, (0, 1)) + 2 * (own.T * cost[is_own]) @ own
        root = linalg.cholesky(system + np.eye(len(system)), lower=True)
        others = linalg.solve_triangular(root, features[~is_own].T, lower=True).T
        # With each row also mirrored into a second class, an SVM has no bias of its own.
        sides = np.repeat([-1.0, 1.0], n_others)[:, None]
        weights = linear_svms(np.vstack([others, -others]), sides, np.tile(cost[~is_own], 2) / 2)[0]
        planes.append(linalg.solve_triangular(root.T, weights[:, 0]))
    return np.column_stack(planes)[:-1], np.array(planes)[:, -1]


def mix(roughness: Array) -> Array:
    """Return the shares `m` with the least `m @ roughness + mean(roughness) * m @ m / 2`."""
    ordered = np.sort(wanted := -roughness / (roughness.mean() + 1e-30))[::-1]
    return np.maximum(wanted - ((np.cumsum(ordered) - 1) / np.arange(1, len(ordered) + 1)).max(), 0)
