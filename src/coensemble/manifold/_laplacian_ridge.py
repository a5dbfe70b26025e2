"""Laplacian-regularised least squares."""

from numbers import Integral, Real

import numpy as np
from scipy import sparse
from sklearn.utils import check_scalar

from coensemble._linalg import at_most, blocks
from coensemble._seeds import draw_seed, make_rng
from coensemble._typing import Array, Matrix, Seed
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.forms import Chain, Kernel, Log, Softmax
from coensemble.graph import Graph, neighbor_graph
from coensemble.learners import gram, kernel_gamma, solve_positive, whitening


class SmoothBasis:
    """Nyström features of a graph's nodes, and how rough each is along the edges.

    Neither depends on the labels, so one basis serves every fold of a search.
    """

    def __init__(self, graph: Graph, width: float, n_centers: int, seed: int):
        nodes = graph.nodes.astype(np.float64)
        self.centers = nodes[at_most(nodes.shape[0], n_centers, seed)]
        self.gamma = kernel_gamma(nodes, width)
        self.whitening = whitening(self.centers, "gaussian", self.gamma)
        n_nodes, n_features = nodes.shape[0], self.centers.shape[0]
        self.features = np.empty((n_nodes, n_features), dtype=np.float32)
        for rows in blocks(n_nodes, n_features):
            similarities = gram(nodes[rows], self.centers, "gaussian", self.gamma)
            self.features[rows] = similarities @ self.whitening
        laplacian = sparse.csr_array(sparse.diags_array(graph.degrees) - graph.weights, dtype="f4")
        roughness = sum(
            self.features[rows].T.astype(np.float64) @ (laplacian[rows] @ self.features)
            for rows in blocks(n_nodes, n_features)
        )
        self.roughness = (roughness + np.transpose(roughness)) / (2 * graph.degrees.sum())

    def fit(self, mass: Array, *, ridge: float, smoothness: float) -> Kernel:
        """The least-squares model for the label `mass` on each node."""
        weight = mass.sum(axis=1)
        shares = mass.sum(axis=0) / weight.sum()
        features, mass, weight = (each[weight > 0] for each in (self.features, mass, weight))
        system = (features.T * weight) @ features + smoothness * weight.sum() * self.roughness
        system[np.diag_indices_from(system)] += ridge
        solution = solve_positive(system, features.T @ (mass - np.outer(weight, shares)))
        return Kernel(self.centers, self.whitening @ solution, shares, "gaussian", self.gamma)


class LaplacianRidgeClassifier(SemiSupervisedClassifier):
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
    n_neighbors : int, default=10
        Edges that start from each row; see `coensemble.graph.neighbor_graph`.
    n_centers : int, default=700
        The most rows that the model is built on.
    random_state : int, RandomState or None, default=None
        Seeds the choice of those rows.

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
    >>> X = [[0.0], [1.0], [2.0], [3.0], [6.0], [7.0], [8.0]]
    >>> y = ["a", None, None, None, "b", None, None]
    >>> LaplacianRidgeClassifier(n_neighbors=2).fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    def __init__(
        self,
        *,
        smoothness: float = 10.0,
        ridge: float = 0.01,
        width: float = 0.5,
        n_neighbors: int = 10,
        n_centers: int = 700,
        random_state: Seed = None,
    ):
        self.smoothness = smoothness
        self.ridge = ridge
        self.width = width
        self.n_neighbors = n_neighbors
        self.n_centers = n_centers
        self.random_state = random_state

    def _fit(self, data: TrainingSet) -> None:
        check_scalar(self.smoothness, "smoothness", Real, min_val=0)
        for name in ("ridge", "width"):
            check_scalar(getattr(self, name), name, Real, min_val=0, include_boundaries="neither")
        for name in ("n_neighbors", "n_centers"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        scale = self._unit_scale()
        self.graph_ = neighbor_graph(scale(data.X[data.rows]), self.n_neighbors)
        seed = draw_seed(make_rng(self.random_state))
        basis = SmoothBasis(self.graph_, self.width, self.n_centers, seed)
        mass = self.graph_.class_mass(
            np.arange(len(data.y)), data.y, data.weight(data.labeled), len(data.classes)
        )
        scores = basis.fit(mass, ridge=self.ridge, smoothness=self.smoothness)
        self._form = Chain([scale, scores, Log(1e-6), Softmax()])

    def _predict_proba(self, X: Matrix) -> Array:
        return self._form(X)
