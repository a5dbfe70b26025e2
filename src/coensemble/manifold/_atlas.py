"""A support vector machine on an atlas of flat charts."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import randomized_svd

from coensemble._engines.learners import gram, kernel_gamma
from coensemble._engines.one_vs_rest import linear_svms, margin_proba, signs
from coensemble._engines.transforms import Neighbors
from coensemble._utils.checks import check_not_negative, check_positive
from coensemble._utils.linalg import at_most, by_blocks, one_hot, squared_norms
from coensemble._utils.neighbors import nearest
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.typing import Array, Seed
from coensemble.base import SemiSupervisedClassifier, TrainingSet
from coensemble.graph import distinct_rows

_MAX_NODES, _MAX_CENTERS, _ROUNDS = 5000, 2500, 20
# A chart must earn this share of the first error.
_CHART_COST = 0.01

#: A chart's mean, and its axes as columns.
Chart = tuple[Array, Array]


def _fit_chart(X: Array, counts: Array, n_axes: int) -> Chart:
    rows, counts = X[counts > 0], counts[counts > 0]
    mean = counts @ rows / counts.sum()
    offsets = (rows - mean) * np.sqrt(counts)[:, None]
    return mean, randomized_svd(offsets, min(n_axes, *offsets.shape), n_iter=2, random_state=0)[2].T


def fit_atlas(
    X: Array, k: int, n_charts: int, n_axes: int, seed: int
) -> tuple[list[Chart], Array, list[float]]:
    """Return charts, the one that suits each row's neighbourhood, and the objective by round."""
    index, norms = nearest(X, X, k + 1)[0], squared_norms(X)
    starts = np.arange(0, index.size + 1, index.shape[1])
    around = sparse.csr_array((np.ones(index.size), index.ravel(), starts), (len(X), len(X)))
    counts, history = around[at_most(len(X), n_charts, seed)].toarray(), list[float]()
    for _ in range(_ROUNDS):
        charts = [_fit_chart(X, each, n_axes) for each in counts]
        residuals = (
            norms - 2 * X @ m + m @ m - squared_norms(X @ axes - m @ axes) for m, axes in charts
        )
        errors = around @ np.maximum(np.column_stack(list(residuals)), 0)
        if not history:
            price = _CHART_COST * errors.min(axis=1).sum() + 1e-9 * norms.sum()
        while len(charts) > 1:
            best, second = np.partition(errors, 1, axis=1)[:, :2].T
            worth = np.bincount(errors.argmin(axis=1), second - best, len(charts))
            if worth.min() > price:
                break
            errors = np.delete(errors, worth.argmin(), axis=1)
            del charts[worth.argmin()]
        chart = errors.argmin(axis=1)
        history.append(float(errors.min(axis=1).sum() + price * len(charts)))
        if len(history) > 1 and history[-1] > 0.995 * history[-2]:
            break
        counts = (around.T @ one_hot(chart, len(charts))).T
    return charts, chart, history


@dataclass(kw_only=True, eq=False, repr=False)
class AtlasClassifier(SemiSupervisedClassifier):
    """An SVM whose kernel compares rows within flat, overlapping patches fitted to all rows.

    A patch, or chart, keeps only the directions along which its rows vary, so noise across them is
    ignored. Helps when the rows lie near smooth shapes of few dimensions. The papers'
    formulas were not available: the objective and the kernel are a reconstruction.

    Parameters
    ----------
    n_charts : int, default=50
        The charts to start from; those that explain too little are dropped.
    n_components : int, default=5
        The axes of each chart; at most one less than the columns.
    n_neighbors : int, default=10
        A chart must fit each of its rows together with so many neighbours.
    plain_weight : float, default=1.0
        The weight of an ordinary Gaussian kernel beside that of the charts.
    C : float, default=10.0
        The cost of a margin error.
    random_state : int, RandomState or None, default=None
        Seeds the first charts, and the choice of at most 5,000 rows for them.

    Attributes
    ----------
    charts_ : list of (ndarray, ndarray)
        Each chart's mean and axes.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    Pitelis, Russell and Agapito, "Semi-supervised learning using an unsupervised atlas", 2014.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [7.0], [8.0], [9.0]]
    >>> y = ["a", None, None, None, None, "b", None]
    >>> model = AtlasClassifier(n_neighbors=2, random_state=0)
    >>> model.fit(X, y).transduction_.tolist()
    ['a', 'a', 'a', 'a', 'b', 'b', 'b']
    """

    n_charts: int = 50
    n_components: int = 5
    n_neighbors: int = 10
    plain_weight: float = 1.0
    C: float = 10.0
    random_state: Seed = None

    _accepts_sparse = False

    def _fit(self, data: TrainingSet) -> None:
        check_positive(self, "n_charts", "n_components", "n_neighbors", kind=Integral)
        check_positive(self, "C")
        check_not_negative(self, "plain_weight")
        seed, self._scale = draw_seed(make_rng(self.random_state)), self._unit_scale()
        nodes, node_of_row = distinct_rows(self._scale(data.X[data.rows]))
        X, n_axes = (
            nodes[at_most(len(nodes), _MAX_NODES, seed)],
            min(self.n_components, max(nodes.shape[1] - 1, 1)),
        )
        self.charts_, chart, _ = fit_atlas(X, self.n_neighbors, self.n_charts, n_axes, seed)
        self._shares = Neighbors(X, one_hot(chart, len(self.charts_)), self.n_neighbors, 0.0)
        mass = np.zeros((len(nodes), len(data.classes)))
        np.add.at(mass, (node_of_row[: len(data.y)], data.y), data.weight(data.labeled))
        labeled, y = np.nonzero(mass)
        self._centers = nodes[labeled[at_most(len(labeled), _MAX_CENTERS, seed)]]
        self._gamma, self._center_shares = kernel_gamma(X, 0.8), self._shares(self._centers)
        root = linalg.cholesky(self._kernel(self._centers) + 1e-6 * np.eye(len(self._centers)))
        features = linalg.solve_triangular(root.T, self._kernel(nodes[labeled]).T, lower=True).T
        weights, self._bias = linear_svms(
            features, signs(y, len(data.classes)), self.C * mass[labeled, y]
        )
        self._weights = linalg.solve_triangular(root, weights)

    def _kernel(self, X: Array) -> Array:
        result, shares = (
            self.plain_weight * gram(X, self._centers, "gaussian", self._gamma),
            self._shares(X),
        )
        for (_, axes), own, theirs in zip(
            self.charts_, shares.T, self._center_shares.T, strict=True
        ):
            a, b = np.flatnonzero(own), np.flatnonzero(theirs)
            inside = gram(X[a] @ axes, self._centers[b] @ axes, "gaussian", self._gamma)
            result[np.ix_(a, b)] += np.outer(own[a], theirs[b]) * inside
        return result

    def _predict_proba(self, X: Array) -> Array:
        scores = by_blocks(
            lambda rows: self._kernel(rows) @ self._weights, self._scale(X), len(self._centers)
        )
        return margin_proba(scores + self._bias)
