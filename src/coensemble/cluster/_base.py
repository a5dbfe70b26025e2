"""Lloyd's k-means, with a step of assignment that a method supplies."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from coensemble._tables.labels import Labels, read_labels
from coensemble._utils.checks import check_positive
from coensemble._utils.errors import InputError
from coensemble._utils.linalg import by_blocks, dense, squared_distances
from coensemble._utils.seeds import make_rng
from coensemble._utils.typing import Array, Matrix, Seed, Table
from coensemble.base import check_weights

#: From each row's squared distances to the centres, its cluster.
Assign = Callable[[Array], Array]


class GuidedKMeans(ClusterMixin, BaseEstimator):
    """Base class of k-means with side information. Cluster `k` starts at the class `k` of `y`."""

    n_clusters: int | None
    n_init: int
    max_iter: int
    random_state: Seed

    def fit_predict(self, X: Table, y: Any = None, **arguments: Any) -> Array:
        """Fit, and return `labels_`."""
        return self.fit(X, y, **arguments).labels_

    def predict(self, X: Table) -> Array:
        """Return the index of each row's nearest centre."""
        check_is_fitted(self)
        return _distances(self._check_X(X, reset=False), self.cluster_centers_).argmin(axis=1)

    def _check_X(self, X: Table, *, reset: bool) -> Matrix:
        X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64)
        return sparse.csr_array(X) if sparse.issparse(X) else X

    def _read(self, X: Table, y: Any, sample_weight: Any) -> tuple[Matrix, Labels, Array, int]:
        check_positive(self, "n_init", "max_iter", kind=Integral)
        X = self._check_X(X, reset=True)
        labels = read_labels([None] * X.shape[0] if y is None else y)
        if labels.n_rows != X.shape[0]:
            raise InputError(f"X has {X.shape[0]} rows but y has {labels.n_rows}.")
        if self.n_clusters is not None:
            check_positive(self, "n_clusters", kind=Integral)
        n_clusters = max(self.n_clusters or len(labels.classes) or 2, len(labels.classes))
        if n_clusters > X.shape[0]:
            raise InputError(f"n_samples={X.shape[0]} is too few for {n_clusters} clusters.")
        weight = check_weights(sample_weight, X.shape[0])
        if weight is not None and not weight.any():
            raise InputError("Every sample_weight is zero.")
        return X, labels, np.ones(X.shape[0]) if weight is None else weight, n_clusters

    def _cluster(
        self,
        X: Matrix,
        labels: Labels,
        weight: Array,
        n_clusters: int,
        assign: Assign,
        violations: Callable[[Array], int] = lambda clusters: 0,
    ) -> None:
        """Keep the best of several runs: the fewest `violations`, and then the least inertia."""
        rng, runs = make_rng(self.random_state), []
        seeds = np.zeros((len(labels.classes), X.shape[1]))
        seeds = _means(X[labels.rows], weight[labels.rows], labels.codes, seeds)
        for _ in range(1 if len(seeds) == n_clusters else self.n_init):
            centers, clusters = (
                _add_centers(X, weight, seeds, n_clusters, rng),
                np.zeros(0, dtype=int),
            )
            for n_iter in range(1, self.max_iter + 1):  # noqa: B007
                distances = _distances(X, centers)
                clusters, previous = assign(distances), clusters
                if np.array_equal(clusters, previous):
                    break
                centers = _means(X, weight, clusters, centers)
            inertia = float(weight @ distances[np.arange(len(clusters)), clusters])
            runs.append((violations(clusters), inertia, n_iter, centers, clusters))
            runs = [min(runs, key=lambda run: run[:2])]
        _, self.inertia_, self.n_iter_, self.cluster_centers_, self.labels_ = runs[0]
        self.classes_ = labels.classes
        names = np.array([*labels.classes.tolist(), *[None] * (n_clusters - len(seeds))], object)
        self.transduction_ = names[self.labels_]
        self.transduction_[labels.rows] = labels.given

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _distances(X: Matrix, centers: Array) -> Array:
    # Far from the origin, the squares of the rows would swamp their differences.
    origin = 0 if sparse.issparse(X) else centers[0]
    return by_blocks(lambda rows: squared_distances(rows - origin, centers - origin), X, X.shape[1])


def _means(X: Matrix, weight: Array, clusters: Array, centers: Array) -> Array:
    """Return the mean of each cluster; an empty one keeps its centre."""
    shape = (len(centers), len(clusters))
    member = sparse.csr_array((weight, (clusters, np.arange(shape[1]))), shape=shape)
    sizes = member.sum(axis=1)[:, None]
    return np.where(sizes > 0, dense(member @ X) / np.where(sizes > 0, sizes, 1), centers)


def _add_centers(
    X: Matrix, weight: Array, centers: Array, n_clusters: int, rng: np.random.RandomState
) -> Array:
    """Add centres by k-means++, which scikit-learn cannot continue from given ones."""

    def draw(odds: Array) -> Array:
        return dense(X[[rng.choice(len(odds), p=odds / odds.sum())]])

    if len(centers) == 0:
        centers = draw(weight)
    gaps = _distances(X, centers).min(axis=1) + 1e-30
    while len(centers) < n_clusters:
        centers = np.vstack([centers, draw(weight * gaps)])
        gaps = np.minimum(gaps, _distances(X, centers[-1:])[:, 0] + 1e-30)
    return centers
